// Describes what is under the pointer on the timeline.

import { clamp, keyed } from "./dom.js";
import { capitalised, counted, formatBytes, formatTime } from "./format.js";
import { firstAfter, laneName, longestWithin, RECORDED, summaryAt } from "./timeline-data.js";
import { arrowOf, formatClock, messagesInView } from "./timeline-marks.js";

/** @import { Summary, TimelineSite } from "./timeline-data.js" */
/** @import { TimelineView } from "./timeline-view.js" */
/** @import { Details } from "./tooltip.js" */

/** @param {TimelineSite} site */
export function siteName({ name, place, layer }) {
    return layer === RECORDED || !place ? name : `${name} ${place}`;
}

/**
 * @param {TimelineView} view
 * @param {number} time
 */
function clockIn(view, time) {
    return formatClock(time, view.span / 1000, view.to);
}

/**
 * @param {TimelineView} view
 * @param {Summary} summary
 * @param {number} lane
 * @param {number} time
 * @returns {Details}
 */
function describeSlice(view, summary, lane, time) {
    const { timeline } = view;
    const { cells, lanes_per_row: group } = summary;
    const row = Math.floor(lane / group);
    const slice = clamp(Math.floor((time - summary.start) / summary.slice), 0, summary.slices - 1);
    const at = row * summary.slices + slice;
    const compute = Math.max(0, cells.recorded[at] - cells.mpi[at] - cells.waiting[at] - cells.io[at]);
    /** @type {(kind: string, name: string, percent: number) => [Node, string] | false} */
    const share = (kind, name, percent) => percent > 0 && [keyed(kind, name), `${percent}%`];
    return [
        capitalised(laneName(timeline, row * group, (row + 1) * group - 1)),
        `Summary of ${formatTime(summary.slice / 1e9)} from ${clockIn(view, summary.start + slice * summary.slice)}`,
        share("compute", "Compute", compute),
        share("io", "I/O", cells.io[at]),
        share("mpi", "MPI", cells.mpi[at]),
        share("waiting", "Waiting in MPI", cells.waiting[at]),
        share("nothing", timeline.lanes.sampled[lane] ? "Idle" : "Not recorded", 100 - cells.recorded[at]),
        cells.site[at] > 0 && `Main call: ${siteName(timeline.sites[cells.site[at]])}`,
        cells.sample[at] > 0 && `Sampled: ${timeline.sites[cells.sample[at]].name}`,
    ];
}

/**
 * @param {TimelineView} view
 * @param {number} index
 * @returns {Details}
 */
function describeCall(view, index) {
    const { timeline } = view;
    const { calls, waits } = timeline;
    const [lane, start, length] = [calls.lane[index], calls.start[index], calls.length[index]];
    const wait = longestWithin(waits, lane, start, start + length);
    return [
        siteName(timeline.sites[calls.site[index]]),
        `${capitalised(laneName(timeline, lane))}, from ${clockIn(view, start)}`,
        [calls.unfinished[index] ? "Never returned; seen for" : "Took", formatTime(length / 1e9)],
        calls.polls[index] > 0 &&
            `${counted(calls.polls[index], "failed poll")}, ${calls.inside[index]}% of the time in MPI`,
        wait >= 0 && [
            keyed("waiting", capitalised(timeline.wait_kinds[waits.kind[wait]])),
            formatTime(waits.length[wait] / 1e9),
        ],
        wait >= 0 && waits.other[wait] >= 0 && `Waited for ${laneName(timeline, waits.other[wait])}`,
    ];
}

/**
 * @param {TimelineView} view
 * @param {number} lane
 * @param {number} time
 * @returns {Details}
 */
function describeCompute(view, lane, time) {
    const { timeline } = view;
    const { calls, sites, lanes } = timeline;
    if (time < lanes.start[lane] || time > lanes.end[lane] || longestWithin(timeline.gaps, lane, time, time + 1) >= 0)
        return ["Not recorded", capitalised(laneName(timeline, lane))];
    const next = firstAfter(calls, lane, time);
    const stretch = longestWithin(timeline.exact, lane, time, time + 1);
    const within = (/** @type {number} */ at) =>
        calls.lane[at] === lane &&
        longestWithin(timeline.exact, lane, calls.start[at], calls.start[at] + 1) === stretch;
    const [after, before] = [within(next - 1), within(next)];
    return [
        "Compute",
        capitalised(laneName(timeline, lane)),
        after &&
            before && ["Took", formatTime((calls.start[next] - calls.start[next - 1] - calls.length[next - 1]) / 1e9)],
        after && `After ${siteName(sites[calls.site[next - 1]])}`,
        before && `Before ${siteName(sites[calls.site[next]])}`,
        describeSlice(view, summaryAt(timeline, time), lane, time).at(-1),
    ];
}

/**
 * @param {TimelineView} view
 * @param {number} x
 * @param {number} y
 * @returns {Details | undefined}
 */
function describeMessage(view, x, y) {
    const index = messagesInView(view).find((one) => {
        const [fromX, fromY, toX, toY] = arrowOf(view, one);
        const [across, down] = [toX - fromX, toY - fromY];
        const along = clamp(((x - fromX) * across + (y - fromY) * down) / (across ** 2 + down ** 2), 0, 1);
        return Math.hypot(fromX + along * across - x, fromY + along * down - y) < 2.5;
    });
    if (index === undefined) return undefined;
    const { timeline } = view;
    const { other, lane, bytes, tag, length } = timeline.messages;
    return [
        `Message from ${laneName(timeline, other[index])} to ${laneName(timeline, lane[index])}`,
        ["Size", formatBytes(bytes[index])],
        ["Tag", String(tag[index])],
        ["Received after", formatTime(length[index] / 1e9)],
    ];
}

/**
 * @param {TimelineView} view
 * @param {number} time
 * @returns {Details | undefined}
 */
function describeMemory(view, time) {
    const { memory, start, end } = view.timeline;
    const at = Math.floor(((time - start) / (end - start)) * memory.mean.length);
    if (!memory.mean[at]) return undefined;
    return [
        `Resident memory at ${clockIn(view, time)}`,
        [keyed("memory", "Mean rank"), formatBytes(memory.mean[at])],
        [keyed("memory-most", "Largest rank"), formatBytes(memory.most[at])],
    ];
}

/**
 * @param {TimelineView} view
 * @param {number} x
 * @param {number} y
 * @returns {Details | undefined}
 */
export function describePoint(view, x, y) {
    const { timeline } = view;
    const [time, lane] = [view.timeAt(x), view.laneAt(y)];
    const over = (/** @type {{top: number, height: number}} */ { top, height }) => y >= top && y < top + height;
    if (x < view.left) return undefined;
    if (over(view.overall)) return describeSlice(view, timeline.overall, 0, time);
    if (over(view.memory)) return describeMemory(view, time);
    if (!over(view.body)) return undefined;
    const message = describeMessage(view, x, y);
    if (message) return message;
    if (longestWithin(timeline.exact, lane, time, time + 1) < 0)
        return describeSlice(view, summaryAt(timeline, time), lane, time);
    const call = longestWithin(timeline.calls, lane, view.timeAt(x - 1), view.timeAt(x + 1));
    return call < 0 ? describeCompute(view, lane, time) : describeCall(view, call);
}
