// The timeline's data, as page_timeline.c writes it, and ways to look things up in it. Times are nanoseconds.

import { numbered } from "./format.js";
import { unpackColumns } from "./unpack.js";

/** The columns of a summary that hold shares, in the order of enum timeline_layer. */
export const LAYER_COLUMNS = /** @type {const} */ (["recorded", "mpi", "waiting", "io"]);
export const [RECORDED, MPI, WAITING, IO] = [0, 1, 2, 3];

/**
 * @template {string} Name
 * @typedef {Record<Name, Float64Array>} Columns
 */

/**
 * @typedef {"lane" | "start" | "length"} Stretch
 * @typedef {Columns<Stretch | "site" | "inside" | "polls" | "unfinished">} Calls
 * @typedef {Columns<Stretch | "site" | "inside" | "kind" | "other">} Waits `other` is the late lane, or -1.
 *
 * @typedef {object} Summary
 * @property {number} start
 * @property {number} slice
 * @property {number} slices
 * @property {number} lanes_per_row
 * @property {Columns<typeof LAYER_COLUMNS[number] | "site" | "sample">} cells
 *
 * @typedef {object} TimelineSite
 * @property {string} name
 * @property {string} place
 * @property {number} layer
 *
 * @typedef {object} Timeline
 * @property {number} start
 * @property {number} end
 * @property {boolean} untraced Whether settings left calls out of the trace.
 * @property {number} threads_left_out
 * @property {Columns<"rank" | "thread" | "start" | "end" | "sampled">} lanes
 * @property {Summary} overall
 * @property {Summary[]} summaries The overview, then the close-ups.
 * @property {Columns<Stretch>} gaps
 * @property {Columns<Stretch>} exact
 * @property {Columns<Stretch>} critical In order of time.
 * @property {number} critical_resolution Shorter visits to a lane may be left out of `critical`.
 * @property {Calls} calls
 * @property {Waits} waits
 * @property {Waits} moments
 * @property {Columns<Stretch | "other" | "bytes" | "tag">} messages `other` sent it.
 * @property {Columns<"mean" | "most">} memory
 * @property {TimelineSite[]} sites
 * @property {string[]} wait_kinds
 */

/**
 * @param {any} packed
 * @returns {Timeline}
 */
export function unpackTimeline(packed) {
    const timeline = { ...packed };
    for (const name of ["lanes", "gaps", "exact", "critical", "calls", "waits", "moments", "messages", "memory"])
        timeline[name] = unpackColumns(packed[name]);
    for (const summary of [timeline.overall, ...timeline.summaries]) summary.cells = unpackColumns(summary.cells);
    return timeline;
}

/**
 * The first of a lane's stretches that ends after `time`, or where it would be.
 * @param {Columns<Stretch>} list By lane, then time.
 * @param {number} lane
 * @param {number} time
 */
export function firstAfter(list, lane, time) {
    let [low, high] = [0, list.lane.length];
    while (low < high) {
        const at = (low + high) >> 1;
        if (list.lane[at] < lane || (list.lane[at] === lane && list.start[at] + list.length[at] <= time)) low = at + 1;
        else high = at;
    }
    return low;
}

/**
 * Visits a lane's stretches that overlap a span of time.
 * @param {Columns<Stretch>} list By lane, then time.
 * @param {number} lane
 * @param {number} from
 * @param {number} to
 * @param {(start: number, end: number, index: number) => void} visit
 */
export function eachWithin(list, lane, from, to, visit) {
    for (let at = firstAfter(list, lane, from); list.lane[at] === lane && list.start[at] < to; at++)
        visit(list.start[at], list.start[at] + list.length[at], at);
}

/**
 * The longest of a lane's stretches that overlap a span of time, or -1.
 * @param {Columns<Stretch>} list
 * @param {number} lane
 * @param {number} from
 * @param {number} to
 */
export function longestWithin(list, lane, from, to) {
    let longest = -1;
    eachWithin(list, lane, from, to, (start, end, index) => {
        if (longest < 0 || end - start > list.length[longest]) longest = index;
    });
    return longest;
}

/** @param {Summary} summary */
export function summaryEnd({ start, slice, slices }) {
    return start + slice * slices;
}

/**
 * The finest summary that covers a time.
 * @param {Timeline} timeline
 * @param {number} time
 */
export function summaryAt({ summaries }, time) {
    return summaries.slice(1).find((summary) => summary.start <= time && time < summaryEnd(summary)) ?? summaries[0];
}

/**
 * "rank 3", "rank 3, thread 1" or "ranks 8–15".
 * @param {Timeline} timeline
 * @param {number} first
 * @param {number} [last]
 */
export function laneName({ lanes }, first, last = first) {
    const ranks = numbered("rank", lanes.rank[first], lanes.rank[Math.min(last, lanes.rank.length - 1)]);
    return first === last && lanes.thread[first] ? `${ranks}, thread ${lanes.thread[first]}` : ranks;
}
