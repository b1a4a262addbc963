#include "status_report.h"

enum { PLACES_IN_TEXT = 40, MISUSES_IN_TEXT = 20 };

static void write_text(struct writer *writer, const struct status *status)
{
    if (status_is_clean(status)) return;
    writer_title(writer, status->live ? "Where each rank is" : "Where each rank stopped");
    writer_paragraph(writer, "%s", status->headline);
    for (size_t at = 0; at < status->endings.count; at++)
        writer_paragraph(writer, "  %s", status->endings.items[at].text);
    if (status->freshness) writer_paragraph(writer, "%s", status->freshness);
    /* Unwrapped, so that grep finds a whole statement. */
    if (status->diagnoses.count) writer_blank_line(writer);
    for (size_t at = 0; at < status->diagnoses.count; at++)
        writer_line(writer, "%s", status->diagnoses.items[at].text);
    if (status->places.count) writer_blank_line(writer);
    for (size_t at = 0; at < status->places.count && at < PLACES_IN_TEXT; at++) {
        const struct status_place *place = &status->places.items[at];
        writer_line(writer, "%s", place->text);
        for (uint32_t line = 0; line < place->detail_count; line++)
            writer_line(writer, "    %s", place->details[line]);
    }
    if (status->places.count > PLACES_IN_TEXT)
        writer_line(writer, "and %zu more places: see --format json", status->places.count - PLACES_IN_TEXT);
}

static void write_endings(struct writer *writer, const struct status *status)
{
    static const struct column columns[] = {{NULL, "ending", COLUMN_TEXT},
                                            {NULL, "status", COLUMN_INTEGER},
                                            {NULL, "ranks", COLUMN_TEXT},
                                            {NULL, "text", COLUMN_TEXT}};
    sheet_begin(writer, &(struct sheet){.key = "endings", SHEET_COLUMNS(columns)});
    for (size_t at = 0; at < status->endings.count; at++) {
        const struct status_ending *ending = &status->endings.items[at];
        bool has_status = ending->ending == RANKLINE_EXITED || ending->ending == RANKLINE_ABORTED;
        SHEET_ROW(writer, cell_text(status_ending_name(ending->ending)),
                  cell_if(has_status, cell_real(ending->status)), cell_text(ending->ranks),
                  cell_text(ending->text));
    }
    sheet_end(writer);
}

static void write_thread(struct writer *writer, const struct status_thread *thread,
                         const struct rankline_recording *recording)
{
    const struct rankline_position *position = thread->position;
    bool inside = thread->activity != STATUS_OUTSIDE;
    static const struct rankline_intent none = {.kind = RANKLINE_OP_IO, .peer = RANKLINE_PEER_NONE};
    const struct rankline_intent *intent = inside && position->intent_count ? position->intents : &none;
    bool tagged = intent->kind == RANKLINE_OP_SEND || intent->kind == RANKLINE_OP_RECEIVE ||
                  intent->kind == RANKLINE_OP_PROBE;
    const char *object = recording->objects[intent->object].name;
    SHEET_ROW(writer, cell_number(thread->rank), cell_number(thread->thread),
              cell_text(status_activity_name(thread->activity)), cell_number(inside ? position->site : 0),
              cell_number(inside ? 0 : position->site), cell_number(position->since),
              cell_number(thread->duration), cell_if(intent->peer >= 0, cell_real(intent->peer)),
              cell_if(tagged && intent->tag >= 0, cell_real(intent->tag)),
              cell_if(intent->object && *object, cell_text(object)),
              cell_ranks(thread->waits_for, status_listed_waits(thread)),
              cell_number(thread->waits_for_count));
}

/* `unfinished` has the calls that never returned; `outside_mpi` has the other threads. */
static void write_threads(struct writer *writer, const struct status *status,
                          const struct rankline_recording *recording, bool inside)
{
    static const struct column columns[] = {
        {NULL, "rank", COLUMN_INTEGER},    {NULL, "thread", COLUMN_INTEGER},
        {NULL, "state", COLUMN_TEXT},      {NULL, "", COLUMN_SITE},
        {NULL, "last_", COLUMN_SITE},      {NULL, "since_s", COLUMN_TIME},
        {NULL, "duration_s", COLUMN_TIME}, {NULL, "peer", COLUMN_INTEGER},
        {NULL, "tag", COLUMN_INTEGER},     {NULL, "communicator", COLUMN_TEXT},
        {NULL, "waits_for", COLUMN_RANKS}, {NULL, "waits_for_count", COLUMN_COUNT}};
    sheet_begin(writer,
                &(struct sheet){.key = inside ? "unfinished" : "outside_mpi", SHEET_COLUMNS(columns)});
    for (size_t at = 0; at < status->threads.count; at++)
        if ((status->threads.items[at].activity != STATUS_OUTSIDE) == inside)
            write_thread(writer, &status->threads.items[at], recording);
    sheet_end(writer);
}

static void write_diagnoses(struct writer *writer, const struct status *status)
{
    static const struct column columns[] = {{NULL, "cause", COLUMN_TEXT},
                                            {NULL, "certain", COLUMN_BOOLEAN},
                                            {NULL, "ranks", COLUMN_TEXT},
                                            {NULL, "text", COLUMN_TEXT}};
    sheet_begin(writer, &(struct sheet){.key = "diagnoses", SHEET_COLUMNS(columns)});
    for (size_t at = 0; at < status->diagnoses.count; at++) {
        const struct status_diagnosis *diagnosis = &status->diagnoses.items[at];
        SHEET_ROW(writer, cell_text(status_cause_name(diagnosis->cause)), cell_number(diagnosis->certain),
                  cell_text(diagnosis->ranks), cell_text(diagnosis->text));
    }
    sheet_end(writer);
}

void status_report(struct writer *writer, const struct status *status,
                   const struct rankline_recording *recording)
{
    write_text(writer, status);
    write_endings(writer, status);
    write_threads(writer, status, recording, true);
    write_threads(writer, status, recording, false);
    write_diagnoses(writer, status);
    if (status->freshness) writer_json(writer, "freshness", json_text(status->freshness));
}

void misuse_report(struct writer *writer, const struct misuse *misuse)
{
    static const struct column columns[] = {{NULL, "kind", COLUMN_TEXT},
                                            {NULL, "", COLUMN_SITE},
                                            {NULL, "count", COLUMN_COUNT},
                                            {NULL, "ranks", COLUMN_TEXT},
                                            {NULL, "text", COLUMN_TEXT}};
    size_t count = misuse->findings.count;
    if (count) writer_title(writer, "MPI misuse");
    for (size_t at = 0; at < count && at < MISUSES_IN_TEXT; at++)
        writer_line(writer, "- %s", misuse->findings.items[at].text);
    if (count > MISUSES_IN_TEXT)
        writer_line(writer, "and %zu more: see --format json", count - MISUSES_IN_TEXT);

    sheet_begin(writer, &(struct sheet){.key = "misuse", SHEET_COLUMNS(columns)});
    for (size_t at = 0; at < count; at++) {
        const struct misuse_finding *finding = &misuse->findings.items[at];
        SHEET_ROW(writer, cell_text(misuse_kind_name(finding->kind)), cell_number(finding->site),
                  cell_number(finding->count), cell_text(finding->ranks), cell_text(finding->text));
    }
    sheet_end(writer);
}
