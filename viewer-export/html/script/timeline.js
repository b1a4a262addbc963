// The timeline with its controls, and the words that say what it is showing.

import { button, command, element, fill, freshContext, keyed, note, whenShown } from "./dom.js";
import { capitalised, commandLine, counted, formatTime } from "./format.js";
import { laneName, summaryAt, unpackTimeline } from "./timeline-data.js";
import { describePoint, siteName } from "./timeline-hover.js";
import { listenToTimeline } from "./timeline-input.js";
import { drawMarks } from "./timeline-marks.js";
import { paintActivity } from "./timeline-paint.js";
import { ALL_EXACT, TimelineView } from "./timeline-view.js";
import { onHover } from "./tooltip.js";

/** @typedef {(label: string, action: () => void, help?: string) => HTMLElement} Control A button that redraws. */

/**
 * Says whether the view has exact calls or a summary.
 * @param {TimelineView} view
 */
function detailShown(view) {
    const share = view.exactShare;
    const { slice, lanes_per_row: group } = summaryAt(view.timeline, view.from + view.span / 2);
    const shares = `Shares of time in slices of ${formatTime(slice / 1e9)}${group > 1 ? ` and ${group} rows` : ""}.`;
    const badge = (/** @type {string} */ name) => element("b", { class: "badge" }, name);
    if (share > ALL_EXACT) return [badge("Exact calls"), "Every call in view is drawn as it was recorded."];
    return [
        badge(share > 0.5 ? "Partly exact" : "Summary"),
        shares,
        share > 0 && " The blue marks above the rows show where exact calls are kept.",
    ];
}

/**
 * What a reader of this view could get wrong.
 * @param {TimelineView} view
 */
function viewRemarks(view) {
    const { lanes, threads_left_out: leftOut } = view.timeline;
    return [
        !view.stacksLanes && "Stronger colour is more time in calls. ",
        view.laneHeight < 1 && "Of rows that share a line, the most unusual is drawn. ",
        view.showsCritical && view.blursCritical && "At this zoom, the critical path is only approximate. ",
        lanes.sampled.some(Boolean) && "A thread that calls no MPI is coloured where samples found it using a core. ",
        view.timeline.untraced && "Calls that were left out of the trace look like compute. ",
        leftOut > 0 && `Only each rank's busiest threads have rows; ${counted(leftOut, "other")} are left out.`,
    ];
}

/**
 * @param {TimelineView["timeline"]} timeline
 * @param {number} at
 */
function momentText(timeline, at) {
    const { lane, other, site, length } = timeline.moments;
    const late = other[at] >= 0 ? ` for ${laneName(timeline, other[at])}` : "";
    return `${capitalised(laneName(timeline, lane[at]))} waited ${formatTime(length[at] / 1e9)}${late} in ${siteName(timeline.sites[site[at]])}.`;
}

/**
 * Tells of the wait that was framed, with ways to its two threads where they are out of view.
 * @param {TimelineView} view
 * @param {Control} control
 */
function momentShown(view, control) {
    const { timeline, moment } = view;
    const { start, length, lane, other } = timeline.moments;
    if (moment < 0 || start[moment] > view.to || start[moment] + length[moment] < view.from) return [];
    const away = [lane[moment], other[moment]].filter((one) => one >= 0 && !view.hasLane(one));
    const ways = away.map((one) => control(`Show ${laneName(timeline, one)}`, () => view.showAround(one)));
    return [element("span", { class: "moment" }, momentText(timeline, moment)), ...ways];
}

/**
 * The command that exports every call in view.
 * @param {TimelineView} view
 * @param {string} directory
 */
function windowCommand(view, directory) {
    const digits = Math.min(9, Math.max(0, Math.ceil(11 - Math.log10(view.span))));
    const seconds = (/** @type {number} */ time, /** @type {(value: number) => number} */ round) =>
        (round(time / 10 ** (9 - digits)) / 10 ** digits).toFixed(digits);
    const { rank } = view.timeline.lanes;
    const ranks = `${rank[view.firstLane]}-${rank[view.firstLane + view.laneCount - 1]}`;
    return commandLine([
        ...["rankline", "export", directory, "--format", "perfetto"],
        ...["--from", seconds(view.from, Math.floor), "--to", seconds(view.to, Math.ceil)],
        ...(view.laneCount < view.laneTotal ? ["--ranks", ranks] : []),
    ]);
}

/**
 * @param {TimelineView} view
 * @param {Control} control
 * @param {boolean} stopped
 */
function timelineToolbar(view, control, stopped) {
    const { timeline } = view;
    /** @type {(name: string, ...controls: HTMLElement[]) => HTMLElement} */
    const group = (name, ...controls) =>
        element(
            "div",
            { class: "controls" },
            element("span", {}, name),
            element("div", { class: "choice" }, ...controls),
        );
    const waits = Array.from(timeline.moments.length, (time, at) =>
        control(formatTime(time / 1e9), () => view.showMoment(at), momentText(timeline, at)),
    );
    return element(
        "div",
        { class: "toolbar" },
        group(
            "Time",
            control("−", () => view.zoomTime(2), "Zoom out"),
            control("+", () => view.zoomTime(0.5), "Zoom in"),
        ),
        view.laneHeight < 30 &&
            group(
                "Rows",
                control("−", () => view.zoomLanes(2), "More rows"),
                control("+", () => view.zoomLanes(0.5), "Fewer rows"),
            ),
        control("Whole run", () => view.showAll()),
        stopped && timeline.calls.lane.length > 0 && control("Last calls", () => view.showLastCalls()),
        waits.length > 0 && group("Longest waits", ...waits),
    );
}

/**
 * @param {TimelineView} view
 * @param {() => void} changed
 */
function timelineLegend(view, changed) {
    const { overall, critical, messages } = view.timeline;
    /** @type {(kind: string, name: string, member: "showsCritical" | "showsMessages") => HTMLElement} */
    const toggle = (kind, name, member) => {
        const box = element("input", { type: "checkbox", checked: "" });
        box.addEventListener("change", () => {
            view[member] = box.checked;
            changed();
        });
        return element("label", {}, box, keyed(kind, name));
    };
    return element(
        "div",
        { class: "legend" },
        keyed("compute", "Compute"),
        overall.cells.io.some(Boolean) && keyed("io", "I/O"),
        overall.cells.mpi.some(Boolean) && keyed("mpi", "MPI"),
        overall.cells.waiting.some(Boolean) && keyed("waiting", "Waiting in MPI for another rank"),
        critical.lane.length > 0 &&
            view.laneTotal > 1 &&
            toggle("critical", "Critical path: the chain of work that sets the run time", "showsCritical"),
        messages.lane.length > 0 && toggle("arrow", "Messages, when close", "showsMessages"),
    );
}

/**
 * @param {unknown} packed
 * @param {string} directory
 * @param {boolean} stopped Whether the run did not end.
 */
export function timelinePanel(packed, directory, stopped) {
    const view = new TimelineView(unpackTimeline(packed));
    const canvas = element("canvas", { tabindex: "0", role: "img", "aria-label": "Timeline of ranks and threads" });
    const frame = element("div", { class: "framing", hidden: "" });
    const stage = element("div", { class: "stage" }, canvas, frame);
    const status = element("p", { class: "showing" });
    const remarks = note();
    const exporting = command("");
    stage.style.minHeight = `${view.height}px`;
    let pending = 0;
    const draw = () => {
        const start = performance.now();
        pending = 0;
        view.width = Math.max(1, stage.clientWidth - view.left);
        const context = freshContext(canvas, view.left + view.width, view.height);
        paintActivity(context, view);
        drawMarks(context, view);
        fill(status, ...detailShown(view), ...momentShown(view, control));
        fill(remarks, ...viewRemarks(view));
        fill(exporting, windowCommand(view, directory));
        performance.measure("timeline", { start });
    };
    const changed = () => (pending ||= requestAnimationFrame(draw));
    /** @type {Control} */
    const control = (label, action, help) => button(label, () => (action(), changed()), help ? { title: help } : {});
    whenShown(stage, draw);
    listenToTimeline(canvas, frame, view, changed);
    onHover(canvas, (x, y) => describePoint(view, x, y));

    return element(
        "div",
        { class: "timeline" },
        timelineToolbar(view, control, stopped),
        status,
        stage,
        timelineLegend(view, changed),
        remarks,
        element(
            "p",
            { class: "note screen-only" },
            "Drag to pan, double-click to zoom, Shift-drag to frame a part. After a click, the wheel or + and − zoom, " +
                "[ and ] zoom the rows, the arrow keys pan, and 0 shows the whole run.",
        ),
        note("Every call in this view, for Perfetto: ", exporting),
    );
}
