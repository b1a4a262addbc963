/* Notes: definitions and facts, written when first known. A note is a header, the struct of its type, and a
 * tail of further items or NUL-ended strings, padded with zeros to a multiple of 8 bytes. Readers skip types
 * that they do not know. Numbers of sites, modules, objects, regions and metrics are the rank's own, count up
 * from 1, and are defined before use. Times are clock counts. */
#ifndef NOTES_H
#define NOTES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum note_type {
    NOTE_RANK,
    NOTE_COMMAND,
    NOTE_FACT,
    NOTE_ANCHOR,
    NOTE_OFFSET,
    NOTE_MODULE,
    NOTE_SITE,
    NOTE_OBJECT,
    NOTE_NAME,
    NOTE_CARTESIAN,
    NOTE_REGION,
    NOTE_METRIC,
    NOTE_STREAM,
    NOTE_MARK,
    NOTE_LEAK,
    NOTE_STATE, /* a rank_state (layout.h), when the log is closed; else the live file has it */
    NOTE_LAUNCHER
};

struct note_header {
    uint32_t type;
    uint32_t size; /* of the struct and the tail, without the padding */
};

/* A rank's first note. Tail: the host's name. */
struct note_rank {
    uint64_t run;            /* the same on all ranks of a run */
    uint64_t clock_identity; /* the same on ranks that read one clock */
    uint64_t boot_identity;  /* process_boot_identity(): where `process_id` has a meaning */
    uint64_t process_start;  /* process_start_time(): tells a recycled process ID */
    uint32_t rank, rank_count;
    uint32_t process_id;
    uint8_t traced, uses_mpi;
    uint8_t cycle_counter; /* else clock counts are nanoseconds of CLOCK_MONOTONIC */
    uint8_t filtered;      /* a setting leaves some of this rank's calls out of the trace */
};

/* NOTE_COMMAND has no struct. Tail: the program's arguments. */

enum fact_scope { FACT_OF_RUN, FACT_OF_HOST, FACT_OF_RANK };

/* Tail: key, value. A later value replaces an earlier one. */
struct note_fact {
    uint64_t scope;
};

/* Three clocks read together. The first two anchors are far enough apart to give the rate. */
struct note_anchor {
    uint64_t count, monotonic_ns, unix_ns;
};

/* One rank on each clock compares it with a lower rank's, at the start and, if it gets there, at the end.
 * `monotonic_ns` here was `reference_ns` there, give or take half the round trip. */
struct note_offset {
    uint64_t reference_rank;
    uint64_t monotonic_ns, reference_ns, round_trip_ns;
};

/* Tail: path, build ID in hexadecimal. The size and time stand in where there is no build ID. */
struct note_module {
    uint64_t module;
    uint64_t file_size, file_time_ns;
};

/* `offset` is an address as the ELF file numbers them: a return address, but the instruction itself in the
 * first frame of a sample. With module 0 it is the address in the process. */
struct note_frame {
    uint64_t module, offset;
};

/* Tail: the frames, caller first, and then the function's name. */
struct note_site {
    uint32_t site;
    uint16_t role;
    uint16_t frame_count;
};

/* `count` members: first, first + stride, ... */
struct note_run {
    int32_t first, stride;
    uint32_t count;
};

/* Tail: the runs of the rank's own group, then those of the remote one. With no runs at all, it has the
 * groups of its parent, or none if it has no parent. */
struct note_object {
    uint64_t identity; /* the same on all members, and on no other object */
    uint32_t object;
    uint32_t kind; /* rankline_object_kind */
    uint32_t parent, site;
    uint32_t run_count, remote_run_count;
};

/* Tail: the object's name or path. A later one replaces an earlier one. */
struct note_name {
    uint64_t object;
};

struct note_dimension {
    uint32_t size, periodic;
};

/* Tail: the dimensions. */
struct note_cartesian {
    uint32_t object, dimension_count;
};

/* Tail: the name. */
struct note_region {
    uint32_t region, parent;
};

/* Tail: name, unit. */
struct note_metric {
    uint32_t metric, accumulates;
};

/* Streams with one `thread` belong to one thread. Thread 0 started the recording; later numbers may have
 * gaps. */
struct note_stream {
    uint32_t stream, kind;
    uint32_t thread, system_thread_id;
};

enum mark_kind {
    MARK_BEGIN, /* the application's time begins: the end of MPI_Init */
    MARK_END,   /* and ends: the start of MPI_Finalize */
    MARK_PAUSE,
    MARK_RESUME,
    MARK_RESET /* the folded totals were cleared */
};

struct note_mark {
    uint64_t kind, time;
};

/* What was still open at MPI_Finalize. */
struct note_leak {
    uint32_t kind; /* rankline_leak */
    uint32_t site;
    uint64_t count;
};

struct note_launcher {
    int32_t status, signal;
    uint64_t unix_ns;
};

/* A note is written from pieces: its struct, then each part of its tail. */
struct piece {
    const void *bytes;
    size_t size;
};
#define PIECE(value) ((struct piece){&(value), sizeof(value)})
/* A string with its NUL. */
struct piece piece_text(const char *text);
/* Expands to the two arguments `pieces, count`. */
#define PIECES(...)                                                                                          \
    (const struct piece[]){__VA_ARGS__}, sizeof((const struct piece[]){__VA_ARGS__}) / sizeof(struct piece)

/* The bytes that note_write will fill, header and padding included. */
size_t note_size(const struct piece *pieces, size_t count);
void note_write(void *to, enum note_type type, const struct piece *pieces, size_t count);

/* Takes the next note off the front of `notes`. False at the end, or where a note overruns it. */
bool note_next(struct piece *notes, uint32_t *type, struct piece *body);
/* Take an item or a string off the front of a note's body. NULL if it is not all there. */
const void *note_take(struct piece *body, size_t size);
const char *note_take_text(struct piece *body);

#endif
