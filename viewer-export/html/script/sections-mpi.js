// The sections on MPI: waiting, balance, messages and calls.

import { columnChart, lineChart } from "./chart.js";
import { choice, element, fill, note, panel, section, sideBySide } from "./dom.js";
import { capitalised, counted, formatBytes, formatCount, formatShare, formatTime } from "./format.js";
import { matrixChart } from "./matrix.js";
import { waitsFitMpiTime } from "./overview.js";
import { lineOf, sourceOf } from "./source.js";
import { column, dataTable } from "./table.js";

/** @import { Page } from "./report.js" */
/** @import { Row, Rows } from "./unpack.js" */

/** @type {Record<string, [string, string]>} */
const WAIT_KINDS = {
    late_sender: ["Late sender", "A receive waited for its send to begin"],
    late_receiver: ["Late receiver", "A send waited for its receive to begin"],
    wait_at_barrier: ["Wait at barrier", "For the last rank to reach a barrier"],
    wait_at_nxn: ["Wait at NxN", "For the last rank to reach MPI_Allreduce or its like"],
    late_broadcast: ["Late broadcast", "For the root of a broadcast or scatter"],
    early_reduce: ["Early reduce", "The root of a reduction or gather waited for the others"],
};

/** The columns that name a call site. */
export function siteColumns() {
    return [
        column("Call", "function", "text"),
        column("Called from", "caller", "text"),
        column("Line", (row) => lineOf(row), "text", { full: (row) => row.file }),
    ];
}

/**
 * The columns that say how a time is spread over the ranks, if there are several.
 * @param {Page} page
 */
export function spreadColumns({ report: { run } }) {
    const columns = [
        column("Mean rank", "rank_mean_s", "time", { help: "A rank's time here, on average" }),
        column("Slowest rank", "rank_max_s", "time", { help: "The longest that any rank spent here" }),
    ];
    return run.counted_ranks > 1 ? columns : [];
}

/** @param {Row} row */
function activityName(row) {
    const site = (/** @type {string} */ prefix) => {
        const line = lineOf(row, prefix);
        return (
            row[`${prefix}function`] &&
            `${row[`${prefix}function`]} ${line ? `at ${line}` : `in ${row[`${prefix}caller`]}`}`
        );
    };
    if (row.kind === "tracer") return "Rankline itself, or time that is not in the trace";
    if (row.kind === "mpi") return `Inside ${site("")}`;
    return `Code from ${site("") ?? "the start"} to ${site("end_") ?? "the end"}`;
}

/**
 * @param {Page} page
 * @param {Rows | undefined} rows
 * @param {string} timeTitle
 * @param {string} kind
 */
function activityTable({ sources }, rows, timeTitle, kind) {
    const columns = [
        column("What", activityName, "prose"),
        column("Hot function", "hot_function", "text"),
        column(timeTitle, "time_s", "time"),
        column("Share", "share", "share", { bar: kind }),
        column("Mostly on rank", "rank", "label"),
        column("That rank's part", "rank_s", "time"),
    ];
    return dataTable(rows, columns, (row) => sourceOf(sources, row));
}

/** @param {Row | undefined} matching */
function matchingNote(matching) {
    if (!matching) return false;
    const unmatched = matching.unmatched_sends + matching.unmatched_receives + matching.incomplete_collectives;
    return note(
        `This rests on ${counted(matching.messages, "matched message")} and ${counted(matching.collectives, "collective")}. `,
        unmatched > 0 && `The waits of ${counted(unmatched, "unmatched operation")} are unknown. `,
        matching.clock_uncertainty_s > 0 &&
            `Clocks on different hosts agree to within ${formatTime(matching.clock_uncertainty_s)}.`,
    );
}

/** @param {Page} page */
export function waitingSection(page) {
    const { waits, callsite_waits, causes, critical_path_parts, matching } = page.report;
    const kinds = waits?.filter((row) => row.time_s > 0).sort((a, b) => b.time_s - a.time_s);
    if (!kinds?.length) return false;
    const mainKind = (/** @type {Row} */ row) =>
        WAIT_KINDS[Object.keys(WAIT_KINDS).reduce((a, b) => (row[`${b}_s`] > row[`${a}_s`] ? b : a))][0];
    const kindTable = dataTable(kinds, [
        column("Kind", (row) => WAIT_KINDS[row.kind][0], "text"),
        column("Meaning", (row) => WAIT_KINDS[row.kind][1], "prose"),
        column("Waiting", "time_s", "time", { bar: "waiting" }),
        column("Calls", "calls", "count"),
    ]);
    const siteTable = dataTable(
        callsite_waits?.filter((row) => row.waiting_s > 0),
        [
            ...siteColumns(),
            column("Mostly", mainKind, "text"),
            column("Waiting", "waiting_s", "time", { bar: "waiting" }),
            column("Transfer", "transfer_s", "time"),
            column("Longest on rank", "max_rank", "label"),
        ],
        (row) => sourceOf(page.sources, row),
    );
    return section(
        "waiting",
        "Waiting",
        panel(
            "What made others wait",
            "Each wait is charged to what delayed it, at the origin of its chain. Times are summed over the ranks that waited.",
            activityTable(page, causes, "Waiting caused", "waiting"),
        ),
        panel("Where they waited", "Transfer is the rest of a call's time, once both sides were ready.", siteTable),
        panel("Kinds of wait", "", kindTable, matchingNote(matching)),
        panel(
            "Critical path",
            "The chain of work, from rank to rank, that sets the run time. The run gets shorter only if something here does.",
            activityTable(page, critical_path_parts, "Time", "plain"),
        ),
    );
}

/** @param {Page} page */
function balanceChart({ report }) {
    const { ranks, rank_waits } = report;
    if (!ranks || ranks.length < 2) return false;
    const waited = new Map(rank_waits?.map((row) => [row.rank, row.waiting_s]));
    const mpi = (/** @type {Row} */ row) => (row.mpi_s ?? 0) - (row.mpi_io_s ?? 0);
    const waiting = (/** @type {Row} */ row) => Math.min(waited.get(row.rank) ?? 0, mpi(row));
    const split = waited.size === ranks.length && waitsFitMpiTime(report);
    const series = [
        { name: "Compute", kind: "compute", values: ranks.map((row) => row.compute_s) },
        { name: "I/O", kind: "io", values: ranks.map((row) => (row.mpi_io_s ?? 0) + (row.posix_io_s ?? 0)) },
        { name: "MPI", kind: "mpi", values: ranks.map((row) => mpi(row) - (split ? waiting(row) : 0)) },
        { name: "Waiting", kind: "waiting", values: split ? ranks.map(waiting) : [] },
    ];
    return columnChart({
        series: series.filter(({ kind, values }) => kind === "compute" || values.some(Boolean)),
        format: formatTime,
        label: (slot) => String(ranks[slot].rank),
        title: (slot) => `Rank ${ranks[slot].rank} on ${ranks[slot].host}`,
        axis: ranks.length > 200 ? "rank (the busiest, where several share a column)" : "rank",
    });
}

/** @param {Rows | undefined} parts */
function efficiencyChart(parts) {
    if (!parts || parts.length < 2) return false;
    const series = [
        ["Parallel", "plain", "parallel"],
        ["Load balance", "waiting", "load_balance"],
        ["Communication", "mpi", "communication"],
    ];
    return lineChart({
        series: series.map(([name, kind, key]) => ({ name, kind, values: parts.map((row) => row[key]) })),
        format: formatShare,
        label: (slot) => formatTime(parts[slot].from_s),
        title: (slot) => `From ${formatTime(parts[slot].from_s)} to ${formatTime(parts[slot].to_s)}`,
        axis: "time",
    });
}

/** @param {Row | undefined} whatIf */
function whatIfNote(whatIf) {
    if (!whatIf) return false;
    const network = "ideal_network_s" in whatIf ? `, ${formatTime(whatIf.ideal_network_s)} on an ideal network` : "";
    return element(
        "p",
        { class: "lead" },
        `The run took ${formatTime(whatIf.measured_s)}. It would take ${formatTime(whatIf.perfect_balance_s)} with the ` +
            `work spread evenly${network}, and ${formatTime(whatIf.both_s)} with even work and no time in MPI.`,
    );
}

/** @param {Page} page */
export function ranksSection(page) {
    const { ranks, rank_causes, efficiency_over_time, what_if } = page.report;
    if (!ranks || ranks.length < 2) return false;
    const causes = new Map(rank_causes?.map((row) => [row.rank, row]));
    const busiest = Object.assign(
        [...ranks].sort((a, b) => b.compute_s - a.compute_s),
        { omitted: ranks.omitted },
    );
    const table = dataTable(busiest, [
        column("Rank", "rank", "label"),
        column("Host", "host", "text"),
        column("Compute", "compute_s", "time", { bar: "compute" }),
        column("In MPI", "mpi_s", "time", { bar: "mpi" }),
        column("Waiting caused", (row) => causes.get(row.rank)?.caused_waiting_s, "time", { bar: "waiting" }),
        column("MPI calls", "calls", "count"),
        column("Sent", "sent_bytes", "bytes"),
        column("Received", "received_bytes", "bytes"),
        column("Peak memory", "peak_rss_bytes", "bytes"),
    ]);
    return section(
        "balance",
        "Balance",
        whatIfNote(what_if),
        sideBySide(
            panel("Time by rank", "In a balanced run, every rank computes for as long.", balanceChart(page)),
            panel(
                "Efficiency over time",
                "A dip marks a phase to look at in the timeline.",
                efficiencyChart(efficiency_over_time),
            ),
        ),
        panel("Ranks", "The busiest first.", table),
    );
}

/**
 * @param {Rows} bins Those of the powers of two that hold anything.
 * @param {string} noun
 */
function sizeHistogram(bins, noun) {
    const classOf = (/** @type {Row} */ bin) => (bin.min_bytes ? Math.round(Math.log2(bin.min_bytes)) + 1 : 0);
    const first = Math.max(0, classOf(bins[0]) - 1);
    const slots = Array.from(
        { length: Math.max(8, classOf(bins[bins.length - 1]) + 2 - first) },
        (_, at) => first + at,
    );
    const lowest = (/** @type {number} */ slot) => formatBytes(Math.floor(2 ** (slots[slot] - 1)));
    const holder = element("div", {});
    const show = (/** @type {number} */ byBytes) => {
        const values = slots.map(
            (size) => bins.find((bin) => classOf(bin) === size)?.[byBytes ? "bytes" : "count"] ?? 0,
        );
        const chart = columnChart({
            series: [{ name: byBytes ? "Bytes" : capitalised(noun), kind: "mpi", values }],
            format: byBytes ? formatBytes : formatCount,
            binary: Boolean(byBytes),
            label: lowest,
            title: (slot) => (slots[slot] ? `From ${lowest(slot)} to under ${formatBytes(2 ** slots[slot])}` : "Empty"),
            axis: "size, at least",
        });
        fill(holder, chart);
    };
    show(0);
    return element("div", {}, element("div", { class: "toolbar" }, choice([capitalised(noun), "Bytes"], show)), holder);
}

/** @param {Page} page */
export function messagesSection({ matrices, report: { message_sizes: messages, collective_sizes: collectives } }) {
    const sizes = [
        panel(
            "Message sizes",
            "Small messages pay for latency, large ones for bandwidth.",
            messages?.length && sizeHistogram(messages, "messages"),
        ),
        panel(
            "Collective sizes",
            "What a rank gives to an operation that many take part in.",
            collectives?.length && sizeHistogram(collectives, "calls"),
        ),
    ];
    const matrix = panel(
        "Who sends to whom",
        "Point-to-point messages; collectives are not included.",
        matrices.length && matrixChart(matrices),
    );
    return section(
        "messages",
        "Messages",
        matrix ? sideBySide(matrix, element("div", {}, ...sizes)) : sideBySide(...sizes),
    );
}

/**
 * A call site's further callers and its source, as far as they are known.
 * @param {Page} page
 * @param {Row} row
 */
function siteDetail({ report: { callsite_stacks = [] }, sources }, row) {
    const frames = callsite_stacks.filter(({ site }) => site === row.site);
    const callers = frames.map((frame) => note(`called from ${frame.caller} ${lineOf(frame) ?? ""}`));
    const source = sourceOf(sources, row);
    return (source || callers.length) && element("div", {}, source, ...callers);
}

/** @param {Page} page */
export function callsSection(page) {
    const { callsites, functions } = page.report;
    const figures = [
        column("Time", "time_s", "time"),
        column("Of MPI time", "mpi_share", "share", { bar: "mpi" }),
        column("Calls", "calls", "count"),
        ...spreadColumns(page),
        column("Sent", "sent_bytes", "bytes"),
        column("Failed polls", "failed_polls", "count"),
    ];
    return section(
        "calls",
        "MPI calls",
        panel(
            "Call sites",
            "The places in the program that call MPI. Time is summed over ranks; starting and ending MPI are not MPI time.",
            dataTable(callsites, [...siteColumns(), ...figures], (row) => siteDetail(page, row)),
        ),
        panel(
            "Functions",
            "",
            dataTable(functions, [
                column("Function", "name", "text"),
                ...figures,
                column("Received", "received_bytes", "bytes"),
            ]),
        ),
    );
}
