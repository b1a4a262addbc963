// The report's sections, in order.

import { command, note, section } from "./dom.js";
import { commandLine } from "./format.js";
import { overview, programName } from "./overview.js";
import { callsSection, messagesSection, ranksSection, waitingSection } from "./sections-mpi.js";
import { codeSection, filesSection, resourcesSection } from "./sections-program.js";
import { timelinePanel } from "./timeline.js";

/** @import { Row, Rows } from "./unpack.js" */

/**
 * The members of the JSON report, which docs/reports.md describes.
 * @typedef {"efficiency" | "what_if" | "matching" | "instructions" | "energy" | "threads" | "memory"} SingleKey
 * @typedef {"ranks" | "functions" | "callsites" | "regions" | "region_efficiency" | "efficiency_over_time" | "findings"
 *     | "waits" | "callsite_waits" | "rank_waits" | "causes" | "rank_causes" | "critical_path_parts" | "message_sizes"
 *     | "collective_sizes" | "mpi_files" | "posix_files" | "hotspots" | "hot_lines" | "call_graph" | "counters" | "facts"
 *     | "places" | "endings" | "diagnoses" | "misuse" | "gaps" | "caveats" | "counter_rates" | "machines" | "callsite_stacks"} TableKey
 * @typedef {{run: Row, verdict: Row, freshness?: string} & Partial<Record<SingleKey, Row> & Record<TableKey, Rows>>} Report
 *
 * @typedef {object} Page What html.c writes for a report.
 * @property {Report} report
 * @property {string} directory
 * @property {string} [all_clear] What to say if there are no findings.
 * @property {{headline: string, live: boolean}} [status]
 * @property {import("./source.js").Sources} sources
 * @property {unknown[]} matrices
 * @property {unknown} [timeline]
 */

/** @param {Page} page */
function timelineSection({ timeline, directory, report, status }) {
    if (timeline) return section("timeline", "Timeline", timelinePanel(timeline, directory, Boolean(status)));
    const advice =
        report.run.mode === "profile"
            ? note(
                  "This run kept totals only. To see each rank over time, and who waited for whom, run it again with ",
                  command("RANKLINE_MODE=trace"),
                  ".",
              )
            : note(
                  "This page was written from the totals alone. For the timeline and the waits, run ",
                  command(commandLine(["rankline", "summarise", directory])),
                  ".",
              );
    return report.run.app_s > 0 && section("timeline", "Timeline", advice);
}

/** @param {Page} page */
export function reportParts(page) {
    document.title = `${programName(page.report.run)} · Rankline`;
    const parts = [overview, timelineSection, waitingSection, ranksSection, messagesSection, callsSection];
    return [...parts, codeSection, filesSection, resourcesSection].map((part) => part(page));
}
