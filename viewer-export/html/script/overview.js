// The first screen: what ran, how it ended, where the time went and what to fix.

import { element, keyed, note, panel } from "./dom.js";
import { baseName, capitalised, commandLine, counted, formatShare, formatTime } from "./format.js";
import { foldedSource } from "./source.js";
import { shareRow } from "./table.js";

/** @import { Page } from "./report.js" */
/** @import { Row } from "./unpack.js" */

const FIRST_ITEMS = 6;
const FIRST_FINDINGS = 3;

/** @param {Row} run */
export function programName(run) {
    return baseName(run.command?.[0] ?? "") || "Unnamed program";
}

/** @param {Page} page */
function runHeading({ report: { run, ranks } }) {
    const hosts = run.hosts === 1 && ranks?.[0]?.host ? ranks[0].host : counted(run.hosts, "host");
    const size = counted(run.ranks, "calls" in run ? "rank" : "task");
    const facts = [
        `${run.counted_ranks === run.ranks ? size : `${run.counted_ranks} of ${size}`} on ${hosts}`,
        formatTime(run.wall_s),
        "calls" in run && counted(run.calls, "MPI call"),
        `${run.started.slice(0, 16).replace("T", " ")} UTC`,
    ];
    return [
        element(
            "div",
            { class: "title" },
            element("h1", {}, programName(run)),
            note(facts.filter(Boolean).join(" · ")),
        ),
        element("code", { class: "ran" }, commandLine(run.command ?? [])),
        run.note && element("p", {}, run.note),
    ];
}

/**
 * The first items of a list, with the others folded away.
 * @param {HTMLElement[]} items
 * @param {string} noun
 */
function foldedList(items, noun, shown = FIRST_ITEMS) {
    const rest = items.slice(shown);
    const summary = element("summary", {}, counted(rest.length, `more ${noun}`));
    return [
        items.length > 0 && element("ul", {}, ...items.slice(0, shown)),
        rest.length > 0 && element("details", {}, summary, element("ul", {}, ...rest)),
    ];
}

/** @param {Page} page */
function stoppedAlert({ status, report, sources }) {
    if (!status) return false;
    const [first, ...others] = report.diagnoses ?? [];
    const places = (report.places ?? []).map((place) =>
        element(
            "li",
            {},
            element("b", {}, capitalised(place.text)),
            ...place.details.map((/** @type {string} */ text) => note(capitalised(text))),
            foldedSource(sources, place),
        ),
    );
    return element(
        "div",
        { class: "alert", id: "stopped" },
        element("h2", {}, status.headline),
        first && element("p", { class: "diagnosis" }, first.text),
        note(
            (report.endings ?? []).map(({ text }) => capitalised(text.replace(/\.?$/, "."))).join(" "),
            " ",
            report.freshness,
        ),
        places.length > 0 && element("h3", {}, status.live ? "Where each rank is" : "Where each rank stopped"),
        ...foldedList(places, "place"),
        others.length > 0 &&
            element(
                "details",
                {},
                element("summary", {}, counted(others.length, "more clue")),
                ...others.map(({ text }) => element("p", {}, text)),
            ),
    );
}

/** @param {Page} page */
function gapsAlert({ report: { gaps } }) {
    if (!gaps?.length) return false;
    const items = gaps.map(({ ranks, from_s, text }) => {
        const who = ranks.length > 4 ? `Ranks ${ranks.slice(0, 4).join(", ")} and more` : `Rank ${ranks.join(", ")}`;
        return element("li", {}, `${who}${from_s ? `, from ${formatTime(from_s)}` : ""}: ${text.replace(/\.?$/, ".")}`);
    });
    return element(
        "div",
        { class: "alert" },
        element("h2", {}, "What the recording lacks"),
        ...foldedList(items, "gap"),
    );
}

/**
 * Whether the main threads' MPI time can be split into waiting and the rest. Waits are known only for traced calls
 * that returned, and include those of other threads.
 * @param {Page["report"]} report
 */
export function waitsFitMpiTime({ efficiency, ranks }) {
    return efficiency?.transfer !== undefined && !ranks?.some((rank) => rank.other_threads_mpi_s || rank.unfinished_s);
}

/** @param {Page} page */
function timeSplit({ report }) {
    const { run, verdict, waits } = report;
    if (!run.app_s) return [];
    const waited = waitsFitMpiTime(report) ? (waits ?? []) : [];
    const waiting = Math.min(verdict.mpi_share ?? 0, waited.reduce((sum, wait) => sum + wait.time_s, 0) / run.app_s);
    /** @type {Row} */
    const split = {
        compute: verdict.compute_share,
        waiting,
        mpi: verdict.mpi_share - waiting,
        io: verdict.io_share,
        tracer: verdict.tracer_share,
    };
    const parts = [
        ["compute", "Compute", "calls" in run ? "the program's own work, outside MPI" : "the program's own work"],
        ["waiting", "Waiting in MPI", "until another rank is ready"],
        [
            "mpi",
            ...(waiting
                ? ["Other MPI", "moving data, and MPI's own work"]
                : ["MPI", "moving data and waiting for other ranks"]),
        ],
        ["io", "I/O", "reading and writing files"],
        ["tracer", "Rankline", "storing this recording"],
    ].filter(([kind]) => split[kind] >= 0.0005);
    const bars = parts.map(([kind]) => {
        const bar = element("i", { class: kind });
        bar.style.flex = String(100 * split[kind]);
        return bar;
    });
    const legend = parts.map(([kind, name, meaning]) =>
        element("div", {}, keyed(kind, name, element("b", {}, formatShare(split[kind]))), note(meaning)),
    );
    return [element("div", { class: "split" }, ...bars), element("div", { class: "split-legend" }, ...legend)];
}

/** @param {Page} page */
function findingsPanel({ report: { findings, run, hotspots, what_if }, all_clear, sources }) {
    if (!findings?.length) {
        const hottest = hotspots?.slice(0, 3).filter(({ share }) => share >= 0.05) ?? [];
        const names = hottest.map((row) => `${row.function} (${formatShare(row.share)})`).join(", ");
        const verdict = all_clear && element("p", { class: "all-clear" }, all_clear);
        return panel("What to fix", "", verdict, names && note(`The most CPU time goes to ${names}.`));
    }
    const items = findings.map((finding) => {
        const gain = finding.gain_s
            ? [
                  element("b", {}, formatTime(finding.gain_s)),
                  note(`${formatShare(finding.gain_s / (what_if?.measured_s ?? run.wall_s))} of the run`),
              ]
            : [element("b", {}, "Warning")];
        const culprit = hotspots?.find((row) => row.function === finding.hot_function);
        const story = [
            element("strong", {}, finding.title),
            note(finding.evidence),
            element("p", {}, finding.remedy),
            (culprit && foldedSource(sources, culprit)) || foldedSource(sources, finding),
        ];
        return element("li", {}, element("div", { class: "gain" }, ...gain), element("div", {}, ...story));
    });
    return panel(
        "What to fix",
        "By the most run time that each could save. The gains overlap.",
        element("div", { class: "findings" }, ...foldedList(items, "finding", FIRST_FINDINGS)),
    );
}

/** @param {Page} page */
function efficiencyPanel({ report: { efficiency, run } }) {
    if (!efficiency || run.ranks < 2) return false;
    /** @type {(key: string, name: string, meaning: string) => HTMLElement | undefined} */
    const ratio = (key, name, meaning) => shareRow(name, efficiency[key], meaning);
    const factors = (/** @type {(HTMLElement | undefined)[]} */ ...rows) =>
        element("div", { class: "factors" }, ...rows);
    return panel(
        "Efficiency",
        "100% is ideal; below 80% is worth a look.",
        ratio("parallel", "Parallel", "Time outside MPI; the product of the next two"),
        factors(
            ratio("load_balance", "Load balance", "The mean rank's work against the busiest's"),
            ratio("communication", "Communication", "The busiest rank's work against the run time"),
            factors(
                ratio("serialization", "Serialization", "Low when ranks take turns"),
                ratio("transfer", "Transfer", "Low when moving data takes long"),
            ),
        ),
    );
}

/** @param {Page} page */
function misusePanel({ report: { misuse }, sources }) {
    const items = misuse?.map((row) => element("li", {}, row.text, foldedSource(sources, row)));
    return (
        items?.length &&
        panel("Mistakes in the use of MPI", "", element("div", { class: "mistakes" }, ...foldedList(items, "mistake")))
    );
}

/** @param {Page} page */
export function overview(page) {
    const { report } = page;
    const [, bound, reason] = report.verdict.text.match(/^([^:]*:)?(.*)$/s);
    return element(
        "header",
        {},
        ...runHeading(page),
        stoppedAlert(page),
        gapsAlert(page),
        element("p", { class: "verdict" }, element("strong", {}, bound), reason),
        ...timeSplit(page),
        report.caveats?.length &&
            element("p", { class: "note caveats" }, report.caveats.map(({ text }) => text).join(" ")),
        element("div", { class: "advice" }, findingsPanel(page), efficiencyPanel(page)),
        misusePanel(page),
    );
}
