// The sections on the program itself: its code, files and machine.

import { command, element, note, panel, section, sideBySide } from "./dom.js";
import { flameGraph } from "./flame.js";
import { capitalised } from "./format.js";
import { spreadColumns } from "./sections-mpi.js";
import { lineOf, sourceOf } from "./source.js";
import { column, dataTable, factList, shareRow } from "./table.js";

/** @import { Page } from "./report.js" */
/** @import { Row, Rows } from "./unpack.js" */

/** @param {Page} page */
function regionTable(page) {
    const { regions, region_efficiency } = page.report;
    const byNumber = new Map(regions?.map((row) => [row.region, row]));
    const efficiency = new Map(region_efficiency?.map((row) => [row.region, row]));
    /** @type {(row: Row, depth: number) => string} */
    const path = (row, depth) => {
        const parent = byNumber.get(row.parent);
        return parent ? `${depth < 8 ? path(parent, depth + 1) : "…"} › ${row.name}` : row.name;
    };
    return dataTable(regions, [
        column("Region", (row) => path(row, 0), "prose"),
        column("Time", "time_s", "time"),
        column("Of the run", "app_share", "share", { bar: "plain" }),
        column("In MPI", "mpi_share", "share"),
        column("Load balance", (row) => efficiency.get(row.region)?.load_balance, "share"),
        column("Visits", "calls", "count"),
        ...spreadColumns(page),
    ]);
}

/**
 * @param {Page} page
 * @param {Rows | undefined} rows
 */
function hotTable(page, rows) {
    const columns = [
        column("Function", "function", "prose"),
        column("Line", (row) => lineOf(row), "text", { full: (row) => row.file }),
        column("CPU time", "self_s", "time"),
        column("Share", "share", "share", { bar: "plain" }),
        column("With what it calls", "total_s", "time"),
        ...spreadColumns(page),
    ];
    return dataTable(rows, columns, (row) => sourceOf(page.sources, row));
}

/** @param {Page} page */
function instructionPanel({ report: { instructions } }) {
    if (!instructions) return false;
    const shares = [
        shareRow("Vector arithmetic", instructions.vector, "On several numbers at once"),
        shareRow("Scalar arithmetic", instructions.scalar, "On one number at a time"),
        shareRow("Memory access", instructions.memory, "Loads and stores"),
        shareRow("Other", instructions.other, "Branches, comparisons and the rest"),
    ];
    return panel("What the processor does", instructions.note, element("div", { class: "shares" }, ...shares));
}

/** @param {Page} page */
export function codeSection(page) {
    const { hotspots, hot_lines, call_graph } = page.report;
    const flame = flameGraph(call_graph);
    const hint =
        hotspots?.length &&
        !flame &&
        note("For a flame graph of the callers, record with ", command("RANKLINE_STACK_DEPTH=16"), ".");
    return section(
        "code",
        "Code",
        panel(
            "Hot functions",
            "Where samples found the program's own code running, summed over ranks and threads.",
            hotTable(page, hotspots),
            hint,
        ),
        panel(
            "Flame graph",
            "Each function stands under its caller, as wide as its CPU time with all that it calls. Click one to widen it.",
            flame,
        ),
        panel("Hot lines", "The same by source line.", hotTable(page, hot_lines)),
        instructionPanel(page),
        panel(
            "Regions",
            "The phases that the program names. A region's time includes those inside it, and is summed over ranks.",
            regionTable(page),
        ),
    );
}

/** @param {Page} page */
export function filesSection({ report }) {
    const columns = [
        column("File", "path", "prose"),
        column("Time", "time_s", "time", { bar: "io" }),
        column("Read", "read_bytes", "bytes"),
        column("Read a second", "read_bytes_per_s", "bytes"),
        column("Written", "written_bytes", "bytes"),
        column("Written a second", "written_bytes_per_s", "bytes"),
        column("Metadata", "metadata_s", "time", { help: "Opening, closing and looking up" }),
        column("Ranks", "ranks", "count"),
    ];
    return section(
        "files",
        "Files",
        panel("Through MPI-IO", "Time is summed over ranks.", dataTable(report.mpi_files, columns)),
        panel(
            "Through POSIX and stdio",
            "Time is summed over ranks. Metadata is opening, closing and looking up.",
            dataTable(report.posix_files, columns),
        ),
    );
}

/** @param {Page} page */
function counterPanels({ report: { counters, counter_rates } }) {
    const region = column("Region", (row) => row.region_path ?? "Whole run", "prose");
    const counts = dataTable(counters, [
        column("Counter", "name", "text"),
        region,
        column("Events", "count", "count"),
        column("Least on a rank", "rank_min", "count"),
        column("Most on a rank", "rank_max", "count"),
    ]);
    const rates = dataTable(counter_rates, [
        region,
        column("Instructions a cycle", "instructions_per_cycle", "real"),
        column("Operations a cycle", "operations_per_cycle", "real"),
        column("MFLOPS", "wall_mflops", "real"),
        column("L1 misses", "l1_miss_ratio", "share"),
        column("L2 misses", "l2_miss_ratio", "share"),
        column("L3 misses", "l3_miss_ratio", "share"),
        column("Branch misses", "branch_miss_ratio", "share"),
    ]);
    return [
        panel("Counters", "Events that the processor or the kernel counted, summed over ranks.", counts),
        panel("Rates", "Operations are floating-point ones; MFLOPS is millions of them a second.", rates),
    ];
}

/** @param {Page} page */
export function resourcesSection(page) {
    const { threads, memory, energy, machines, facts = [] } = page.report;
    const cores = factList(threads, [
        column("Working threads, at most", "threads", "count"),
        column("Cores kept busy", "busy_cores", "real"),
        column("Use of the hosts' cores", "core_use", "share"),
        column("Ready to run, but with no core", "queued_s", "time"),
        column("With one thread working", "serial_s", "time"),
        column("With several", "parallel_s", "time"),
        column("Of that, synchronising or idle", "synchronising_share", "share"),
    ]);
    const resident = factList({ ...memory, ...energy }, [
        column("Peak of the largest rank", "peak_rss_bytes", "bytes"),
        column("Mean over ranks and time", "mean_rss_bytes", "bytes"),
        column("Use of the fullest host's memory", "host_share", "share"),
        column("Ranks whose memory keeps growing", (row) => row.growing_ranks || undefined, "count"),
        column("Energy of the hosts, in joules", "joules", "real"),
    ]);
    const hosts = dataTable(machines, [
        column("Host", "host", "text"),
        column("Processor", "processor", "prose"),
        column("Logical cores", "logical_cores", "count"),
        column("Memory", "memory_bytes", "bytes"),
        column("Caches", "caches", "prose"),
        column("Kernel", "kernel", "text"),
    ]);
    const recorded = factList(
        {},
        facts.map(({ name, text }) => column(capitalised(name.replace(/[._]/g, " ")), () => text, "text")),
    );
    return section(
        "resources",
        "Resources",
        sideBySide(
            panel("Threads and cores", "For a mean rank.", cores),
            panel("Memory", "Resident size: what is in physical memory.", resident),
        ),
        ...counterPanels(page),
        panel("Machines", "", hosts),
        panel("About the recording", "", recorded),
    );
}
