// The comparison of runs: before and after, or a scaling series.

import { columnChart, lineChart } from "./chart.js";
import { element, note, panel, section, sideBySide } from "./dom.js";
import { commandLine, counted, formatCount, formatReal, formatShare, formatTime } from "./format.js";
import { programName } from "./overview.js";
import { siteColumns } from "./sections-mpi.js";
import { lineOf } from "./source.js";
import { column, dataTable } from "./table.js";

/** @import { Series } from "./chart.js" */
/** @import { Row, Rows } from "./unpack.js" */

/**
 * The comparison's JSON, which docs/reports.md describes.
 * @typedef {object} Comparison
 * @property {"change" | "weak_scaling" | "strong_scaling"} kind
 * @property {Rows} runs
 * @property {Rows} functions
 * @property {Rows} callsites
 * @property {Rows} [remarks]
 */

/**
 * Joins the rows of one function or site, of which there is one for each run.
 * @param {Rows} rows
 */
function acrossRuns(rows) {
    /** @type {Map<number, Row>} */
    const joined = new Map();
    for (const row of rows) {
        const before = joined.get(row.id);
        joined.set(row.id, { ...before, ...row, runs: [...(before?.runs ?? []), row] });
    }
    return Object.assign([...joined.values()], { omitted: rows.omitted });
}

/**
 * What charts with a slot for each run have in common.
 * @param {Comparison} comparison
 */
function runAxis({ kind, runs }) {
    return {
        label: (/** @type {number} */ slot) => formatCount(kind === "change" ? slot + 1 : runs[slot].ranks),
        title: (/** @type {number} */ slot) => `${runs[slot].directory}, ${counted(runs[slot].ranks, "rank")}`,
        axis: kind === "change" ? "run" : "ranks",
    };
}

/**
 * @param {Rows} runs
 * @param {[string, string, string][]} members The name, colour and key of each series.
 * @returns {Series[]} Those that have any value.
 */
function runSeries(runs, ...members) {
    const series = members.map(([name, kind, key]) => ({ name, kind, values: runs.map((run) => run[key]) }));
    return series.filter(({ values }) => values.some(Boolean));
}

/** @param {Comparison} comparison */
function runPlots(comparison) {
    const { kind, runs } = comparison;
    /** @type {(draw: typeof lineChart, series: Series[], format: (value: number) => string) => HTMLElement | false} */
    const plot = (draw, series, format) => series.length > 0 && draw({ series, format, ...runAxis(comparison) });
    const times = runSeries(
        runs,
        ["Compute", "compute", "rank_compute_s"],
        ["I/O", "io", "rank_io_s"],
        ["MPI", "mpi", "rank_mpi_s"],
    );
    const ratios = runSeries(
        runs,
        ["Load balance", "waiting", "load_balance"],
        ["Communication", "mpi", "communication"],
        ["Computation", "io", "computation_scaling"],
        kind === "change" ? ["Parallel", "plain", "parallel"] : ["Scaling", "plain", "efficiency"],
    );
    const speedups = runSeries(runs, ["Measured", "mpi", "speedup"], ["Ideal", "ideal", "ideal_speedup"]);
    const costliest = acrossRuns(comparison.callsites)
        .sort((a, b) => b.rank_mean_s - a.rank_mean_s)
        .slice(0, 4)
        .map((site, index) => ({
            name: `${site.function} ${lineOf(site) ?? site.caller}`,
            kind: ["mpi", "waiting", "io", "plain"][index],
            values: runs.map((_, run) => site.runs[run]?.rank_mean_s),
        }));
    const meanings =
        "Load balance is the mean rank's work against the busiest's; communication is the busiest's against the run time. " +
        (kind === "change"
            ? "Parallel is their product."
            : "Computation falls if work grows with the ranks. Scaling is speed-up against the ideal.");
    return sideBySide(
        kind !== "change" &&
            panel(
                "Speed-up",
                "The first run's time divided by each run's.",
                plot(lineChart, speedups, (value) => `${formatReal(value)}×`),
            ),
        panel("Where the time went", "For a mean rank.", plot(columnChart, times, formatTime)),
        ratios.length > 0 &&
            panel("Efficiency", "100% is ideal.", plot(lineChart, ratios, formatShare), note(meanings)),
        kind !== "change" &&
            panel("Costliest call sites", "The time of a mean rank in each.", plot(lineChart, costliest, formatTime)),
    );
}

/**
 * @param {Comparison} comparison
 * @param {Rows} rows
 */
function changeTable({ kind, runs }, rows) {
    const changed = kind === "change";
    const times = runs.map((run, index) =>
        column(
            changed ? `Run ${run.run}` : counted(run.ranks, "rank"),
            (row) => (row.runs[index]?.calls ? row.runs[index].rank_mean_s : undefined),
            "time",
        ),
    );
    const outcome = changed
        ? [
              column("Change", "change_s", "change", { bar: "plain" }),
              column("Calls before", (row) => row.runs[0].calls, "count"),
              column("Calls after", "calls", "count"),
          ]
        : [column("Lost", "lost_s", "change", { bar: "plain" }), column("Stops scaling at", "stops_at_ranks", "count")];
    return dataTable(acrossRuns(rows), [...siteColumns(), ...times, ...outcome]);
}

/** @param {Comparison} comparison */
export function comparisonParts(comparison) {
    const { kind, runs, remarks = [] } = comparison;
    const subject = { change: "Before and after", weak_scaling: "Weak scaling", strong_scaling: "Strong scaling" }[
        kind
    ];
    document.title = `${programName(runs[0])} · ${subject} · Rankline`;
    const meaning = `The time of a mean rank. ${kind === "change" ? "" : "Lost is what the last run takes beyond ideal scaling."}`;
    const runTable = dataTable(runs, [
        column("Run", "run", "label"),
        column("Recording", (run) => run.directory + (run.complete ? "" : " (incomplete)"), "prose"),
        column("Command", (run) => commandLine(run.command ?? []), "text"),
        column("Ranks", "ranks", "count"),
        column("Run time", "wall_s", "time", { bar: "plain" }),
        column("Speed-up", "speedup", "real"),
        column("Scaling efficiency", "efficiency", "share"),
        column("Parallel efficiency", "parallel", "share"),
    ]);
    return [
        element(
            "header",
            {},
            element(
                "div",
                { class: "title" },
                element("h1", {}, programName(runs[0])),
                note(`${subject} · ${counted(runs.length, "run")}`),
            ),
            ...remarks.map(({ text }, index) => element("p", index ? {} : { class: "verdict" }, text)),
            element("div", { class: "below" }, runPlots(comparison)),
        ),
        section(
            "runs",
            "Runs",
            panel(
                "Recordings",
                "Speed-up and scaling are against the first; parallel efficiency is the share of time outside MPI.",
                runTable,
            ),
        ),
        section(
            "calls",
            "MPI calls",
            panel("Call sites", meaning, changeTable(comparison, comparison.callsites)),
            panel("Functions", meaning, changeTable(comparison, comparison.functions)),
        ),
    ];
}
