/* What a recording lacks through damage and the tracer's own troubles. */
#include "report.h"

#include "must.h"

enum { DAMAGES_IN_TEXT = 10 };

static const struct trouble {
    enum rankline_trouble bit;
    const char *key, *text;
} troubles[] = {
    {RANKLINE_TROUBLE_SIZE_LIMIT, "size_limit",
     "the trace reached RANKLINE_MAX_SIZE. Totals cover the whole run, but waits, timelines and exports stop "
     "there"},
    {RANKLINE_TROUBLE_WRITE, "write_failed",
     "the trace could not be written. Later calls are in the totals only, not in waits, timelines or "
     "exports"},
    {RANKLINE_TROUBLE_NO_MAPPING, "no_mapping",
     "the latest calls could not be kept in a file while the program ran. A rank that ended cleanly lost "
     "nothing; any other lacks its last calls and its last position"},
    {RANKLINE_TROUBLE_LOST_CALLS, "lost_calls",
     "some calls could not be stored at all. Counts, bytes and MPI times are too low, and compute time too "
     "high"},
    {RANKLINE_TROUBLE_LOST_NOTES, "lost_definitions",
     "some definitions could not be stored, so call sites or communicators may appear as unknown"},
    {RANKLINE_TROUBLE_REMOVED, "folder_removed",
     "the recording's folder was removed during the run, and written again from what the ranks still held"},
};

struct gap {
    const char *kind;
    const int32_t *ranks;
    size_t rank_count;
    struct cell from, to;
    const char *text;
};

struct gap_list {
    struct writer *writer;
    size_t count;
};

static void write_gap(struct gap_list *list, struct gap gap)
{
    if (!list->count++) writer_title(list->writer, "What the Recording Lacks");
    SHEET_ROW(list->writer, cell_text(gap.kind), cell_ranks(gap.ranks, gap.rank_count), gap.from, gap.to,
              cell_text(gap.text));
}

static void write_missing_ranks(struct gap_list *list, const struct rankline_recording *recording,
                                int32_t *ranks)
{
    static const char text[] = "nothing could be read, so no figure includes them";
    size_t count = 0;
    for (uint32_t rank = 0; rank < recording->rank_count; rank++)
        if (recording->ranks[rank].selected && recording->ranks[rank].ending == RANKLINE_MISSING)
            ranks[count++] = (int32_t)rank;
    if (!count) return;
    write_gap(list, (struct gap){"missing_ranks", ranks, count, .text = text});
    writer_paragraph(list->writer, "- Missing %s: %s.", phrase_ranks(ranks, count).text, text);
}

static void write_trouble(struct gap_list *list, const struct rankline_recording *recording,
                          const struct trouble *trouble, int32_t *ranks)
{
    size_t count = 0;
    uint64_t from = UINT64_MAX;
    int error = 0;
    for (uint32_t number = 0; number < recording->rank_count; number++) {
        const struct rankline_rank *rank = &recording->ranks[number];
        if (!rank->selected || !(rank->troubles & trouble->bit)) continue;
        ranks[count++] = (int32_t)number;
        if (trouble->bit <= RANKLINE_TROUBLE_WRITE && rank->trace_end < from) from = rank->trace_end;
        if (!error && trouble->bit != RANKLINE_TROUBLE_SIZE_LIMIT) error = rank->trouble_errno;
    }
    if (!count) return;
    struct phrase text =
        error ? phrase_format("%s (%s)", trouble->text, strerror(error)) : phrase_format("%s", trouble->text);
    bool timed = from != UINT64_MAX;
    write_gap(list,
              (struct gap){trouble->key, ranks, count, cell_if(timed, cell_number(from)), .text = text.text});
    writer_paragraph(list->writer, "- On %s%s%s, %s.", phrase_ranks(ranks, count).text,
                     timed ? ", from " : "", timed ? phrase_time((double)from).text : "", text.text);
}

static void write_damages(struct gap_list *list, const struct rankline_recording *recording)
{
    for (uint32_t index = 0; index < recording->damage_count; index++) {
        const struct rankline_damage *damage = &recording->damages[index];
        struct rankline_span lost = damage->lost;
        bool timed = lost.end > lost.start, ends = lost.end != UINT64_MAX;
        write_gap(list, (struct gap){"damage", &(int32_t){(int32_t)damage->rank}, 1,
                                     cell_if(timed, cell_number(lost.start)),
                                     cell_if(timed && ends, cell_number(lost.end)), damage->text});
        if (index >= DAMAGES_IN_TEXT) continue;
        if (!timed || recording->ranks[damage->rank].ending == RANKLINE_MISSING)
            writer_paragraph(list->writer, "- Damage: %s", damage->text);
        else
            writer_paragraph(list->writer, "- Damage: %s Rank %u may lack calls from %s to %s.", damage->text,
                             damage->rank, phrase_time((double)lost.start).text,
                             ends ? phrase_time((double)lost.end).text : "its end");
    }
    if (recording->damage_count > DAMAGES_IN_TEXT)
        writer_paragraph(
            list->writer, "- %s; --format json lists them all.",
            phrase_counted(recording->damage_count - DAMAGES_IN_TEXT, "more damaged place").text);
}

void report_gaps(struct writer *writer, const struct rankline_recording *recording)
{
    static const struct column columns[] = {
        {NULL, "kind", COLUMN_TEXT}, {NULL, "ranks", COLUMN_RANKS}, {NULL, "from_s", COLUMN_TIME},
        {NULL, "to_s", COLUMN_TIME}, {NULL, "text", COLUMN_TEXT},
    };
    struct gap_list list = {writer, 0};
    int32_t *ranks = must(calloc(recording->rank_count + 1, sizeof *ranks));
    sheet_begin(writer, &(struct sheet){.key = "gaps", SHEET_COLUMNS(columns)});
    write_missing_ranks(&list, recording, ranks);
    write_damages(&list, recording);
    for (size_t index = 0; index < LENGTH(troubles); index++)
        write_trouble(&list, recording, &troubles[index], ranks);
    sheet_end(writer);
    free(ranks);
}
