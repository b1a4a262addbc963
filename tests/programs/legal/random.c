/* A random legal MPI program: `random run SEED STEPS`. All ranks draw the same plan, and each does its part.
 * Each writes what it did to "ledger.<rank>", as lines of
 *     call FUNCTION SENT RECEIVED
 *     message FROM TO BYTES */
#include "../cases.h"
#include <stdint.h>

enum { MOST_RANKS = 8, MOST_GROUPS = 6, MOST_MESSAGES = 8, MOST_INTS = 20000 };

static uint64_t seed;
static FILE *ledger;
static int data[MOST_INTS], inboxes[MOST_MESSAGES][MOST_INTS];

static struct group {
    MPI_Comm communicator; /* null where this rank is no member */
    int size, own;
    int members[MOST_RANKS];
} groups[MOST_GROUPS];
static int group_count;

struct message {
    const struct group *group;
    int from, to; /* in the group */
    int tag, count;
    int source, wanted_tag;
    unsigned send_way, receive_way;
};

static int draw(int limit)
{
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (int)((seed >> 33) % (unsigned)limit);
}

static void enter(const char *function, int sent_ints, int received_ints)
{
    fprintf(ledger, "call %s %zu %zu\n", function, sent_ints * sizeof(int), received_ints * sizeof(int));
}

#define MOVE(function, sent, received, ...) (enter(#function, sent, received), (void)function(__VA_ARGS__))
#define CALL(function, ...) MOVE(function, 0, 0, __VA_ARGS__)

/* Tags never repeat and receives are posted in the order of the sends, so either wildcard is safe. */
static struct message draw_message(void)
{
    static int next_tag;
    struct message message = {.group = &groups[draw(group_count)], .tag = next_tag++ % 30000};
    message.from = draw(message.group->size);
    message.to = draw(message.group->size);
    message.count = draw(8) ? draw(20) : draw(MOST_INTS);
    int wildcard = draw(4);
    message.source = wildcard == 1 ? MPI_ANY_SOURCE : message.from;
    message.wanted_tag = wildcard == 2 ? MPI_ANY_TAG : message.tag;
    message.send_way = draw(7);
    message.receive_way = draw(4);
    if (message.group->own == message.from)
        fprintf(ledger, "message %d %d %zu\n", rank, message.group->members[message.to],
                message.count * sizeof(int));
    return message;
}

struct pending {
    MPI_Request requests[2 * MOST_MESSAGES], persistent[2 * MOST_MESSAGES];
    int count, persistent_count;
};

static void start_persistent(struct pending *pending, int sent, int received)
{
    MPI_Request *request = &pending->requests[pending->count - 1];
    MOVE(MPI_Start, sent, received, request);
    pending->persistent[pending->persistent_count++] = *request;
}

static void send_message(const struct message *message, struct pending *pending)
{
    int count = message->count;
#define ARGUMENTS data, count, MPI_INT, message->to, message->tag, message->group->communicator
    MPI_Request *request = &pending->requests[pending->count];
    pending->count += message->send_way >= 3;
    switch (message->send_way) {
    case 0: MOVE(MPI_Send, count, 0, ARGUMENTS); break;
    case 1: MOVE(MPI_Ssend, count, 0, ARGUMENTS); break;
    case 2: MOVE(MPI_Bsend, count, 0, ARGUMENTS); break;
    case 3: MOVE(MPI_Isend, count, 0, ARGUMENTS, request); break;
    case 4: MOVE(MPI_Issend, count, 0, ARGUMENTS, request); break;
    case 5: MOVE(MPI_Ibsend, count, 0, ARGUMENTS, request); break;
    default: CALL(MPI_Send_init, ARGUMENTS, request), start_persistent(pending, count, 0); break;
    }
#undef ARGUMENTS
}

static void post_receive(const struct message *message, int *inbox, struct pending *pending)
{
    MPI_Request *request = &pending->requests[pending->count++];
    MPI_Comm communicator = message->group->communicator;
    if (message->receive_way) {
        MOVE(MPI_Irecv, 0, message->count, inbox, MOST_INTS, MPI_INT, message->source, message->wanted_tag,
             communicator, request);
        return;
    }
    CALL(MPI_Recv_init, inbox, MOST_INTS, MPI_INT, message->source, message->wanted_tag, communicator,
         request);
    start_persistent(pending, 0, message->count);
}

static void receive_message(const struct message *message, struct pending *pending)
{
    MPI_Comm communicator = message->group->communicator;
    MPI_Message matched;
    int count = message->count, source = message->source, tag = message->wanted_tag;
    if (message->receive_way == 1) CALL(MPI_Probe, source, tag, communicator, MPI_STATUS_IGNORE);
    if (message->receive_way <= 1) {
        MOVE(MPI_Recv, 0, count, inboxes, MOST_INTS, MPI_INT, source, tag, communicator, MPI_STATUS_IGNORE);
        return;
    }
    CALL(MPI_Mprobe, source, tag, communicator, &matched, MPI_STATUS_IGNORE);
    if (message->receive_way == 2)
        MOVE(MPI_Mrecv, 0, count, inboxes, MOST_INTS, MPI_INT, &matched, MPI_STATUS_IGNORE);
    else
        MOVE(MPI_Imrecv, 0, count, inboxes, MOST_INTS, MPI_INT, &matched,
             &pending->requests[pending->count++]);
}

static void complete(struct pending *pending, int way)
{
    MPI_Request *requests = pending->requests;
    MPI_Status statuses[2 * MOST_MESSAGES];
    int count = pending->count, done, index, indices[2 * MOST_MESSAGES];
    for (int left = count; left; left -= done) {
        switch (way) {
        case 0: CALL(MPI_Wait, &requests[left - 1], statuses), done = 1; break;
        case 1: CALL(MPI_Waitall, count, requests, MPI_STATUSES_IGNORE), done = count; break;
        case 2: CALL(MPI_Waitany, count, requests, &index, MPI_STATUS_IGNORE), done = 1; break;
        case 3: CALL(MPI_Waitsome, count, requests, &done, indices, statuses); break;
        case 4: CALL(MPI_Test, &requests[count - left], &done, MPI_STATUS_IGNORE); break;
        case 5: CALL(MPI_Testall, count, requests, &done, statuses), done *= count; break;
        case 6: CALL(MPI_Testany, count, requests, &index, &done, statuses); break;
        default: CALL(MPI_Testsome, count, requests, &done, indices, MPI_STATUSES_IGNORE); break;
        }
    }
    for (int at = 0; at < pending->persistent_count; at++) CALL(MPI_Request_free, &pending->persistent[at]);
}

/* All receives are posted before any send, so no send mode can deadlock. */
static void step_batch(struct pending *pending)
{
    struct message messages[MOST_MESSAGES];
    int count = 1 + draw(MOST_MESSAGES);
    for (int at = 0; at < count; at++) {
        messages[at] = draw_message();
        if (messages[at].group->own == messages[at].to) post_receive(&messages[at], inboxes[at], pending);
    }
    for (int at = 0; at < count; at++)
        if (messages[at].group->own == messages[at].from) send_message(&messages[at], pending);
}

static void step_single(struct pending *pending)
{
    struct message message = draw_message();
    if (message.from == message.to) message.send_way = 3;
    if (message.group->own == message.from) send_message(&message, pending);
    if (message.group->own == message.to) receive_message(&message, pending);
}

static void step_collective(struct pending *pending)
{
    const struct group *group = &groups[draw(group_count)];
    int way = draw(7), count = draw(50), root = draw(group->size), all = count * group->size;
    MPI_Comm on = group->communicator;
    if (on == MPI_COMM_NULL) return;
    int at_root = group->own == root;
    MPI_Request *request = &pending->requests[pending->count];
    pending->count += way >= 5;
    switch (way) {
    case 0: CALL(MPI_Barrier, on); break;
    case 1: MOVE(MPI_Bcast, at_root * count, !at_root * count, inboxes, count, MPI_INT, root, on); break;
    case 2: MOVE(MPI_Allreduce, count, count, data, inboxes, count, MPI_INT, MPI_MAX, on); break;
    case 3:
        MOVE(MPI_Gather, count, at_root * all, data, count, MPI_INT, inboxes, count, MPI_INT, root, on);
        break;
    case 4: MOVE(MPI_Alltoall, all, all, data, count, MPI_INT, inboxes, count, MPI_INT, on); break;
    case 5: CALL(MPI_Ibarrier, on, request); break;
    default: MOVE(MPI_Iallreduce, count, count, data, inboxes, count, MPI_INT, MPI_MAX, on, request); break;
    }
}

static void free_group(struct group *group)
{
    if (group->communicator != MPI_COMM_NULL) CALL(MPI_Comm_free, &group->communicator);
    *group = groups[--group_count];
}

/* Makes a communicator of some of another's ranks in a shuffled order, having freed one if there is no room.
 */
static void step_communicator(void)
{
    if (group_count == MOST_GROUPS) free_group(&groups[1 + draw(group_count - 1)]);
    const struct group *parent = &groups[draw(group_count)];
    struct group *group = &groups[group_count++];
    *group = *parent;
    for (int at = group->size - 1; at > 0; at--) {
        int other = draw(at + 1), member = group->members[at];
        group->members[at] = group->members[other];
        group->members[other] = member;
    }
    if (group->size > 1) group->size -= draw(2);
    group->own = -1;
    for (int at = 0; at < group->size; at++)
        if (group->members[at] == rank) group->own = at;
    if (parent->communicator != MPI_COMM_NULL)
        CALL(MPI_Comm_split, parent->communicator, group->own < 0 ? MPI_UNDEFINED : 0, group->own,
             &group->communicator);
}

CASE(run)
{
    char name[32];
    snprintf(name, sizeof name, "ledger.%d", rank);
    ledger = fopen(name, "w");
    REQUIRE(ledger && size <= MOST_RANKS);
    seed = strtoull(arguments[2], NULL, 10);
    groups[group_count++] = (struct group){WORLD, size, rank, {0, 1, 2, 3, 4, 5, 6, 7}};
    static char pool[256 * sizeof data];
    CALL(MPI_Buffer_attach, pool, sizeof pool);
    for (long steps = strtol(arguments[3], NULL, 10); steps; steps--) {
        struct pending pending = {0};
        int kind = draw(10);
        if (kind < 3)
            step_batch(&pending);
        else if (kind < 6)
            step_single(&pending);
        else if (kind < 9)
            step_collective(&pending);
        else
            step_communicator();
        complete(&pending, draw(8));
    }
    while (group_count > 1) free_group(&groups[group_count - 1]);
    void *detached;
    int detached_size;
    CALL(MPI_Buffer_detach, &detached, &detached_size);
    fclose(ledger);
}
