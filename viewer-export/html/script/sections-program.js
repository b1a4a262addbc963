// The sections on the program itself: its code, files and machine.

import { element, panel, section } from "./dom.js";
import { column, dataTable } from "./table.js";

/** @import { Page } from "./report.js" */
/** @import { Row } from "./unpack.js" */

/** @param {Page} page */
function regionTable({ report: { regions, region_efficiency } }) {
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
        column("Mean rank", "rank_mean_s", "time"),
        column("Slowest rank", "rank_max_s", "time"),
    ]);
}

/** @param {Page} page */
export function codeSection(page) {
    return section(
        "code",
        "Code",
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
        column("Reads", "reads", "count"),
        column("Written", "written_bytes", "bytes"),
        column("Writes", "writes", "count"),
        column("Ranks", "ranks", "count"),
    ];
    return section(
        "files",
        "Files",
        panel("Through MPI-IO", "Time is summed over ranks.", dataTable(report.mpi_files, columns)),
    );
}

/** @param {[string, string | false | undefined][]} facts */
export function factList(facts) {
    const items = facts.flatMap(([name, text]) => (text ? [element("dt", {}, name), element("dd", {}, text)] : []));
    return items.length > 0 && element("dl", { class: "facts" }, ...items);
}

/** @param {Page} page */
export function detailsSection({ report }) {
    return section("details", "Details", factList((report.facts ?? []).map(({ name, text }) => [name, text])));
}
