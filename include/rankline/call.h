/* What a recorded call did. These types are the same in the tracer, in the files and in the reader, so every
 * number here is part of the recording format: add at the end of an enum, never renumber. */
#ifndef RANKLINE_CALL_H
#define RANKLINE_CALL_H

#include <stdint.h>

/* What sort of function a site calls. */
enum rankline_role {
    RANKLINE_ROLE_OTHER,          /* an MPI call that moves no data */
    RANKLINE_ROLE_INIT,           /* MPI_Init, MPI_Init_thread, MPI_Session_init */
    RANKLINE_ROLE_FINALIZE,       /* MPI_Finalize, MPI_Session_finalize */
    RANKLINE_ROLE_POINT_TO_POINT, /* sends, receives, their persistent forms, MPI_Start */
    RANKLINE_ROLE_PROBE,          /* blocking probes */
    RANKLINE_ROLE_WAIT,
    RANKLINE_ROLE_POLL, /* the MPI_Test family and non-blocking probes */
    RANKLINE_ROLE_BARRIER,
    RANKLINE_ROLE_ONE_TO_ALL,
    RANKLINE_ROLE_ALL_TO_ONE,
    RANKLINE_ROLE_ALL_TO_ALL,
    RANKLINE_ROLE_COLLECTIVE_OTHER, /* scans, neighbourhoods, making and freeing communicators and windows */
    RANKLINE_ROLE_RMA,
    RANKLINE_ROLE_ATOMIC,
    RANKLINE_ROLE_FILE_IO,
    RANKLINE_ROLE_FILE_METADATA,
    /* The roles from here on are not MPI calls. */
    RANKLINE_ROLE_POSIX_IO,
    RANKLINE_ROLE_POSIX_METADATA,
    RANKLINE_ROLE_REGION, /* an instant at which a user region begins or ends */
    RANKLINE_ROLE_TRACER, /* time that the tracer took for itself */
    RANKLINE_ROLE_SAMPLE, /* an instant; the site's first frame is the sampled instruction */
    RANKLINE_ROLE_METRIC, /* an instant at which metrics were read */
    RANKLINE_ROLE_COUNT
};

/* Peers and roots are world ranks, or one of these. */
enum {
    RANKLINE_PEER_NONE = -1,       /* no root; every target of a window */
    RANKLINE_PEER_ANY = -2,        /* a receive that was posted with a wildcard */
    RANKLINE_PEER_OUTSIDE = -3,    /* a process of another job, after MPI_Comm_spawn or MPI_Comm_connect */
    RANKLINE_PEER_THIS_GROUP = -4, /* on an inter-communicator: the root is another rank of our own side */
    RANKLINE_TAG_ANY = -1
};

/* Each kind names the fields that it uses; the others are 0. `object` is a communicator, window or file.
 * Traffic with MPI_PROC_NULL has no operation, and a call that failed has RANKLINE_OP_ERROR. */
enum rankline_operation_kind {
    /* object, peer, tag, bytes; request if non-blocking. */
    RANKLINE_OP_SEND,
    /* object, peer, tag, bytes, all from the status. If non-blocking: request and posted_site. */
    RANKLINE_OP_RECEIVE,
    /* object, request, and peer and tag as posted. A matched probe posts a receive too, because that is
     * when MPI matches: MPI_Mrecv, or the wait after MPI_Imrecv, completes it. */
    RANKLINE_OP_RECEIVE_POST,
    /* request, posted_site: a non-blocking send ended. */
    RANKLINE_OP_SEND_DONE,
    /* request, posted_site: it was cancelled. `variant` is the kind that posted it. A cancelled send also
     * repeats object, peer and bytes, so that totals can take them back. */
    RANKLINE_OP_CANCELLED,
    /* object, peer, tag from the status: a probe that found a message and left it. */
    RANKLINE_OP_PROBE,
    /* object, variant (rankline_collective), peer (root), ordinal. `bytes` is the payload that this rank
     * contributes and `received` what it obtains, each block counted once (an 8-byte MPI_Allreduce has 8
     * and 8; a root of MPI_Bcast has 8 and 0). Its own block is included even in place, except by the
     * in-place all-to-alls. If flagged non-blocking, the next operation is its COLLECTIVE_POST. */
    RANKLINE_OP_COLLECTIVE,
    /* object, request. */
    RANKLINE_OP_COLLECTIVE_POST,
    /* request, and all that the COLLECTIVE had but its ordinal. */
    RANKLINE_OP_COLLECTIVE_DONE,
    /* object: made or freed by this call. Follows the call's COLLECTIVE, if it has one. */
    RANKLINE_OP_CREATE,
    RANKLINE_OP_DESTROY,
    /* object, peer, variant (rankline_access), bytes to the target, received from it; request if any. */
    RANKLINE_OP_ACCESS,
    /* object, request: MPI_Rput or its like ended. */
    RANKLINE_OP_ACCESS_DONE,
    /* object, variant (rankline_synchronisation), peer. Group forms have one operation per peer. */
    RANKLINE_OP_SYNCHRONISE,
    /* object, variant (rankline_io), bytes transferred. With a request, the bytes that were asked for. */
    RANKLINE_OP_IO,
    /* object, variant, request, posted_site, bytes transferred. */
    RANKLINE_OP_IO_DONE,
    /* value: the MPI error class that the call returned. */
    RANKLINE_OP_ERROR,
    /* Failed polls at one site of a folded run: site, count, inside, shortest, longest. */
    RANKLINE_OP_POLLS,
    /* object is a region. An end has `elapsed` since the begin and the MPI time `inside` it. */
    RANKLINE_OP_REGION_BEGIN,
    RANKLINE_OP_REGION_END,
    /* object is a metric; value. */
    RANKLINE_OP_METRIC,
    RANKLINE_OP_COUNT
};

enum rankline_operation_flag {
    RANKLINE_FLAG_NONBLOCKING = 1,
    RANKLINE_FLAG_SYNCHRONOUS = 2, /* a send that cannot end before its receive starts */
    RANKLINE_FLAG_BUFFERED = 4,    /* a send that never waits for its receive */
    RANKLINE_FLAG_IN_PLACE = 8,
    RANKLINE_FLAG_COLLECTIVE = 16, /* I/O that all ranks of the file take part in */
    RANKLINE_FLAG_RELEASED = 32,   /* ended by MPI_Request_free: its outcome is unknown */
    RANKLINE_FLAG_WILDCARD = 64    /* a receive that was posted with a wildcard source or tag */
};

enum rankline_collective {
    RANKLINE_BARRIER,
    RANKLINE_BCAST,
    RANKLINE_GATHER,
    RANKLINE_GATHERV,
    RANKLINE_SCATTER,
    RANKLINE_SCATTERV,
    RANKLINE_ALLGATHER,
    RANKLINE_ALLGATHERV,
    RANKLINE_ALLTOALL,
    RANKLINE_ALLTOALLV,
    RANKLINE_ALLTOALLW,
    RANKLINE_ALLREDUCE,
    RANKLINE_REDUCE,
    RANKLINE_REDUCE_SCATTER,
    RANKLINE_REDUCE_SCATTER_BLOCK,
    RANKLINE_SCAN,
    RANKLINE_EXSCAN,
    RANKLINE_NEIGHBOR_ALLGATHER, /* also its v form */
    RANKLINE_NEIGHBOR_ALLTOALL,  /* also its v and w forms */
    /* On the parent if all of the parent takes part, else on the new object. */
    RANKLINE_CREATE_HANDLE,
    RANKLINE_DESTROY_HANDLE,
    RANKLINE_FENCE, /* on a window; completes its accesses */
    RANKLINE_COLLECTIVE_COUNT
};

enum rankline_access {
    RANKLINE_PUT,
    RANKLINE_GET,
    RANKLINE_ACCUMULATE,
    RANKLINE_GET_ACCUMULATE,
    RANKLINE_FETCH_AND_OP,
    RANKLINE_COMPARE_AND_SWAP
};

enum rankline_synchronisation {
    RANKLINE_LOCK_SHARED,
    RANKLINE_LOCK_EXCLUSIVE,
    RANKLINE_UNLOCK,
    RANKLINE_FLUSH,
    RANKLINE_FLUSH_LOCAL,
    RANKLINE_SYNC,
    RANKLINE_POST,
    RANKLINE_START,
    RANKLINE_COMPLETE,
    RANKLINE_WAIT
};

enum rankline_io { RANKLINE_READ, RANKLINE_WRITE, RANKLINE_IO_FLUSH, RANKLINE_IO_METADATA };

/* One thing that a call did: 32 bytes. */
struct rankline_operation {
    uint8_t kind;       /* rankline_operation_kind */
    uint8_t flags;      /* rankline_operation_flag */
    uint8_t variant;    /* by kind */
    uint8_t size_class; /* of a communicator's size n: the bits that n needs, so 3 for 4 to 7 ranks */
    union {
        uint32_t object; /* 0 if unknown */
        uint32_t site;
    };
    union {
        int32_t peer;
        uint32_t longest;
    };
    union {
        uint32_t request; /* unique among a rank's open requests, on all its threads; 0 for none */
        uint32_t ordinal; /* counts this rank's recorded collectives on the object, from 1 */
        uint32_t shortest;
    };
    union {
        uint64_t bytes;
        uint64_t count;
        uint64_t elapsed;
        uint64_t value;
    };
    union {
        struct {
            int32_t tag;
            uint32_t posted_site;
        };
        uint64_t received;
        uint64_t inside;
    };
};

enum rankline_call_flag {
    /* A run of failed polls. Its operations are all RANKLINE_OP_POLLS and carry the counts and the time
     * inside; the rest of its span is the application's. */
    RANKLINE_CALL_POLLS = 1,
    /* More of a call that was already counted: after a callback that called MPI itself, or because its
     * operations did not fit one chunk. */
    RANKLINE_CALL_CONTINUED = 2,
    /* Its operations go on in the next row. The reader joins such rows and never shows this flag. */
    RANKLINE_CALL_SPLIT = 4,
    /* Left out of the trace by a setting; only its totals are kept. The reader never shows such a call. */
    RANKLINE_CALL_UNTRACED = 8,
    /* Set by the reader on the call that a thread was in when it was last seen. It has no operations. */
    RANKLINE_CALL_UNFINISHED = 16
};

/* A call and its operations. The calls of one thread never overlap. */
struct rankline_call {
    uint64_t start, end; /* clock counts in files; nanoseconds since the run began from the reader */
    uint32_t site;       /* from 1 */
    uint32_t flags : 8;  /* rankline_call_flag */
    uint32_t operation_count : 24;
    struct rankline_operation operations[];
};

enum rankline_object_kind {
    RANKLINE_COMMUNICATOR,
    RANKLINE_INTERCOMMUNICATOR,
    RANKLINE_WINDOW,
    RANKLINE_MPI_FILE,
    RANKLINE_POSIX_FILE
};

enum rankline_stream_kind {
    RANKLINE_STREAM_CALLS,   /* what one thread called */
    RANKLINE_STREAM_SAMPLES, /* CPU samples */
    RANKLINE_STREAM_METRICS
};

/* What a thread's current call is waiting for. */
struct rankline_intent {
    /* RANKLINE_OP_SEND, _RECEIVE, _PROBE, _COLLECTIVE, _SYNCHRONISE, _ACCESS or _IO */
    uint8_t kind;
    uint8_t flags;
    uint8_t variant;
    uint8_t unused;
    uint32_t object;
    int32_t peer;
    union {
        int32_t tag;
        uint32_t ordinal; /* of a collective */
    };
};

enum rankline_leak {
    RANKLINE_LEAK_REQUEST,
    RANKLINE_LEAK_COMMUNICATOR,
    RANKLINE_LEAK_DATATYPE,
    RANKLINE_LEAK_WINDOW,
    RANKLINE_LEAK_FILE
};

/* The tracer's own troubles, as bits. */
enum rankline_trouble {
    RANKLINE_TROUBLE_SIZE_LIMIT = 1,  /* RANKLINE_MAX_SIZE was reached: only totals from then on */
    RANKLINE_TROUBLE_WRITE = 2,       /* the log could not grow: only totals from then on */
    RANKLINE_TROUBLE_NO_MAPPING = 4,  /* an open chunk was in private memory, which a kill loses */
    RANKLINE_TROUBLE_LOST_CALLS = 8,  /* some calls are not even in the totals */
    RANKLINE_TROUBLE_LOST_NOTES = 16, /* some definitions could not be stored */
    RANKLINE_TROUBLE_REMOVED = 32     /* the folder was removed during the run, and written again */
};

/* One line of a rank's totals: `count` values with their sum and extremes. */
enum rankline_total_family {
    /* subject: a site. Values: durations. `other`: the part of the sum spent on threads other than 0.
     * Failed polls count at their own sites. */
    RANKLINE_TOTAL_CALLS,
    /* subject: a site, which is the posting site for what was non-blocking. Also keyed by operation kind
     * (SEND, RECEIVE, COLLECTIVE, ACCESS, IO), variant, size_class and bytes_class. Values: bytes.
     * `other`: the duration of the calls for COLLECTIVE, else 0. Bytes obtained by collectives and accesses
     * are under RECEIVE with variant 1. CANCELLED holds sends to subtract from SEND. ERROR has the error
     * class as its variant, and POLLS counts the polls that failed. */
    RANKLINE_TOTAL_OPERATIONS,
    /* subject: a world rank. Kind SEND, RECEIVE or CANCELLED. Values: bytes of point-to-point messages. */
    RANKLINE_TOTAL_TRAFFIC,
    /* subject: a region. Values: elapsed times. `other`: MPI time inside. */
    RANKLINE_TOTAL_REGION,
    /* subject: a file object; variant: rankline_io. Values: bytes. `other`: the duration of the calls. */
    RANKLINE_TOTAL_FILE,
    /* subject: a metric. Values: its readings. */
    RANKLINE_TOTAL_METRIC
};

struct rankline_total {
    union {
        uint64_t key;
        struct {
            uint32_t subject;
            uint32_t family : 4, kind : 6, variant : 8, size_class : 6;
            uint32_t bytes_class : 8; /* the bits that the byte count needs: 0 for 0, 4 for 8 to 15 */
        };
    };
    uint64_t count, sum, minimum, maximum, other;
};

#endif
