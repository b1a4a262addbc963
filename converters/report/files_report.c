/* Input and output in all and by file, for every format. */
#include "sections.h"

static struct cell cell_rate(const struct file_transfers *transfers)
{
    return cell_if(transfers->bytes && transfers->time,
                   cell_real(share_of(1e9 * (double)transfers->bytes, (double)transfers->time)));
}

static void write_files(const struct report *report, struct sheet sheet, bool posix)
{
    static const struct column columns[] = {
        {"Time", "time_s", COLUMN_TIME},
        {"Reads", "reads", COLUMN_COUNT},
        {"Read", "read_bytes", COLUMN_BYTES},
        {NULL, "read_s", COLUMN_TIME},
        {"Read/s", "read_bytes_per_s", COLUMN_BYTES},
        {"Writes", "writes", COLUMN_COUNT},
        {"Written", "written_bytes", COLUMN_BYTES},
        {NULL, "write_s", COLUMN_TIME},
        {"Written/s", "written_bytes_per_s", COLUMN_BYTES},
        {NULL, "flush_s", COLUMN_TIME},
        {NULL, "metadata_calls", COLUMN_COUNT},
        {"Metadata", "metadata_s", COLUMN_TIME},
        {"Ranks", "ranks", COLUMN_COUNT},
        {"File", "path", COLUMN_TEXT},
    };
    sheet.columns = columns;
    sheet.column_count = LENGTH(columns);
    sheet.text_rows = TOP_ROWS;
    bool shown = sheet_begin(report->writer, &sheet);
    for (size_t index = 0; shown && index < report->totals->files.count; index++) {
        const struct file_totals *file = &report->totals->files.items[index];
        const struct file_transfers *read = &file->by_kind[RANKLINE_READ],
                                    *write = &file->by_kind[RANKLINE_WRITE];
        const struct file_transfers *metadata = &file->by_kind[RANKLINE_IO_METADATA];
        if (file->posix != posix) continue;
        SHEET_ROW(report->writer, cell_number(file->time), cell_number(read->calls), cell_number(read->bytes),
                  cell_number(read->time), cell_rate(read), cell_number(write->calls),
                  cell_number(write->bytes), cell_number(write->time), cell_rate(write),
                  cell_number(file->by_kind[RANKLINE_IO_FLUSH].time), cell_number(metadata->calls),
                  cell_number(metadata->time), cell_number(file->ranks), cell_text(file->path));
    }
    sheet_end(report->writer);
}

static void write_all_io(const struct report *report, bool with_posix)
{
    static const struct column columns[] = {
        {NULL, "read_bytes", COLUMN_BYTES}, {NULL, "written_bytes", COLUMN_BYTES},
        {NULL, "time_s", COLUMN_TIME},      {NULL, "read_s", COLUMN_TIME},
        {NULL, "write_s", COLUMN_TIME},     {NULL, "flush_s", COLUMN_TIME},
        {NULL, "metadata_s", COLUMN_TIME},  {NULL, "with_posix", COLUMN_BOOLEAN},
    };
    const struct file_totals *io = &report->totals->io;
    const struct file_transfers *of = io->by_kind;
    sheet_begin(report->writer, &(struct sheet){.key = "io", SHEET_COLUMNS(columns), .single = true});
    SHEET_ROW(report->writer, cell_number(of[RANKLINE_READ].bytes), cell_number(of[RANKLINE_WRITE].bytes),
              cell_number(io->time), cell_number(of[RANKLINE_READ].time),
              cell_number(of[RANKLINE_WRITE].time), cell_number(of[RANKLINE_IO_FLUSH].time),
              cell_number(of[RANKLINE_IO_METADATA].time), cell_number(with_posix));
    sheet_end(report->writer);
}

void report_files(const struct report *report)
{
    bool posix = report->analysis->resources.has_posix_io;
    /* With no file seen and POSIX calls not watched, 0 would pass for a measurement. */
    if (posix || report->totals->files.count) write_all_io(report, posix);
    write_files(report, (struct sheet){.title = "MPI-IO Files", .key = "mpi_files"}, false);
    if (posix)
        write_files(report, (struct sheet){.title = "POSIX and stdio Files", .key = "posix_files"}, true);
}
