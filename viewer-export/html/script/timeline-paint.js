// Paints what the time went on, pixel by pixel, from the finest data that there is for each.

import { channels } from "./dom.js";
import { eachWithin, firstAfter, IO, LAYER_COLUMNS, MPI, RECORDED, summaryEnd, WAITING } from "./timeline-data.js";

/** @import { Summary } from "./timeline-data.js" */
/** @import { TimelineView } from "./timeline-view.js" */

/** A summary's slices are faded from this width on, lest they be taken for calls. */
const FADED_WIDTH = 24;
const STACK_WIDTH = 4;

/** One row of pixels, with each layer's share of each. */
class Band {
    /** @param {TimelineView} view */
    constructor(view) {
        this.view = view;
        this.shares = new Float32Array(4 * view.width);
        this.strength = new Float32Array(view.width);
        /** Where single calls can be told apart, stacking would fray their edges. */
        this.blended = new Uint8Array(view.width);
    }

    /** @param {number} time */
    column(time) {
        const { from, span, width } = this.view;
        return Math.max(0, Math.min(width, ((time - from) * width) / span));
    }

    /**
     * Forgets the pixels of a span of time, and returns the span that they stand for.
     * @param {number} start
     * @param {number} end
     * @param {number} strength Of their colours from now on.
     */
    clear(start, end, strength) {
        const [first, last] = [Math.ceil(this.column(start) - 1e-6), Math.floor(this.column(end) + 1e-6)];
        this.shares.fill(0, 4 * first, 4 * last);
        this.strength.fill(strength, first, last);
        this.blended.fill(0, first, last);
        return [first, Math.max(first, last)].map((column) => this.view.timeAt(this.view.left + column));
    }

    /**
     * @param {number} start
     * @param {number} end
     * @param {number} layer
     * @param {number} weight
     */
    add(start, end, layer, weight) {
        const left = this.column(start);
        const right = this.column(end);
        for (let pixel = Math.floor(left); pixel < right; pixel++)
            this.shares[4 * pixel + layer] += weight * Math.max(0, Math.min(right, pixel + 1) - Math.max(left, pixel));
    }

    /**
     * @param {Summary} summary
     * @param {number} lane
     */
    fromSummary(summary, lane) {
        const { start, slice, slices, lanes_per_row: group } = summary;
        const faded = (slice * this.view.width) / this.view.span > FADED_WIDTH;
        const [from, to] = this.clear(start, summaryEnd(summary), faded ? 0.55 : 1);
        const row = Math.floor(lane / group) * slices;
        const endSlice = Math.min(slices, (to - start) / slice);
        LAYER_COLUMNS.forEach((name, layer) => {
            const percents = summary.cells[name];
            for (let at = Math.max(0, Math.floor((from - start) / slice)); at < endSlice; at++) {
                const left = start + at * slice;
                if (percents[row + at])
                    this.add(Math.max(from, left), Math.min(to, left + slice), layer, percents[row + at] / 100);
            }
        });
    }

    /**
     * @param {number} lane
     * @param {number} start
     * @param {number} end
     */
    fromCalls(lane, start, end) {
        const { lanes, gaps, calls, waits, sites } = this.view.timeline;
        const [from, to] = this.clear(start, end, 1);
        /** @type {Band["add"]} */
        const add = (left, right, layer, weight) => this.add(Math.max(left, from), Math.min(right, to), layer, weight);
        const [first, last] = [from, to].map((time) => Math.round(this.column(time)));
        if (firstAfter(calls, lane, to) - firstAfter(calls, lane, from) < (last - first) / 4)
            this.blended.fill(1, first, last);
        add(lanes.start[lane], lanes.end[lane], RECORDED, 1);
        eachWithin(gaps, lane, from, to, (left, right) => add(left, right, RECORDED, -1));
        eachWithin(calls, lane, from, to, (left, right, at) => {
            const { layer } = sites[calls.site[at]];
            add(left, right, layer, layer === RECORDED ? -1 : calls.inside[at] / 100);
        });
        eachWithin(waits, lane, from, to, (left, right, at) => {
            add(left, right, WAITING, 1);
            add(left, right, sites[waits.site[at]].layer, -waits.inside[at] / 100);
        });
    }

    /** @param {number} lane */
    fromLane(lane) {
        const { timeline, from, to } = this.view;
        for (const summary of timeline.summaries) this.fromSummary(summary, lane);
        eachWithin(timeline.exact, lane, from, to, (start, end) => this.fromCalls(lane, start, end));
    }

    /** Averages stacks over a few pixels, since stacks one pixel wide look like noise. */
    widenStacks() {
        const { shares, blended } = this;
        for (let x = 0; x + STACK_WIDTH <= blended.length; x += STACK_WIDTH) {
            if (blended[x] || blended[x + STACK_WIDTH - 1]) continue;
            for (let first = 4 * x; first < 4 * x + 4; first++) {
                let sum = 0;
                for (let step = 0; step < STACK_WIDTH; step++) sum += shares[first + 4 * step];
                for (let step = 0; step < STACK_WIDTH; step++) shares[first + 4 * step] = sum / STACK_WIDTH;
            }
        }
    }

    /** Gives the time in calls all to its largest part, since a blend of several colours reads as none. */
    keepLargest() {
        const { shares } = this;
        for (let at = 0; at < shares.length; at += 4) {
            const mpi = shares[at + MPI],
                waiting = shares[at + WAITING],
                io = shares[at + IO];
            shares[at + MPI] = shares[at + WAITING] = shares[at + IO] = 0;
            shares[at + (io > Math.max(mpi, waiting) ? IO : waiting > mpi ? WAITING : MPI)] = mpi + waiting + io;
        }
    }

    /**
     * Stacks the shares from the bottom up: waiting, MPI, I/O, compute.
     * @param {ImageData} image
     * @param {number} top
     * @param {number} height
     * @param {number[][]} colours In that order, then the background.
     * @param {boolean} stacked
     */
    paint(image, top, height, colours, stacked) {
        const { data, width } = image;
        const { shares } = this;
        const pixels = new Uint32Array(data.buffer);
        if (stacked) this.widenStacks();
        else this.keepLargest();
        const [waiting, mpi, io, compute, ground] = colours;
        for (let x = 0; x < width; x++) {
            const levels = stacked && !this.blended[x] ? height : 1;
            const a = levels * Math.max(0, shares[4 * x + WAITING]);
            const b = a + levels * Math.max(0, shares[4 * x + MPI]);
            const c = b + levels * Math.max(0, shares[4 * x + IO]);
            const d = Math.max(c, levels * shares[4 * x + RECORDED]);
            let before = -1;
            for (let row = 0, at = (top + height - 1) * width + x; row < height; row++, at -= width) {
                const level = levels > 1 ? row : 0;
                const p = unit(a - level),
                    q = unit(b - level),
                    r = unit(c - level),
                    s = unit(d - level);
                if (p + q + r + s === before) {
                    pixels[at] = pixels[at + width];
                    continue;
                }
                before = p + q + r + s;
                for (let k = 0; k < 3; k++)
                    data[4 * at + k] =
                        p * waiting[k] +
                        (q - p) * mpi[k] +
                        (r - q) * io[k] +
                        (s - r) * compute[k] +
                        (1 - s) * ground[k];
                data[4 * at + 3] = 255 * this.strength[x];
            }
        }
    }
}

/** @param {number} value */
function unit(value) {
    return value < 0 ? 0 : value > 1 ? 1 : value;
}

/**
 * The space under each lane.
 * @param {TimelineView} view
 */
export function laneGap({ laneHeight }) {
    return laneHeight >= 24 ? 4 : laneHeight >= 12 ? 2 : laneHeight >= 6 ? 1 : 0;
}

/**
 * How far each lane's computing in view is from the mean. Of lanes that share a line of pixels, the farthest is
 * drawn, because their mean would hide the one rank that matters.
 * @param {TimelineView} view
 * @returns {(lane: number) => number}
 */
function unusualness({ timeline, from, to, laneHeight }) {
    if (laneHeight >= 1) return () => 0;
    const { start, slice, slices, lanes_per_row: group, cells } = timeline.summaries[0];
    const rows = new Float64Array(cells.mpi.length / slices).map((_, row) => {
        let sum = 0;
        for (let at = row * slices + Math.floor((from - start) / slice); at < row * slices + (to - start) / slice; at++)
            sum += cells.recorded[at] - cells.mpi[at] - cells.waiting[at] - cells.io[at];
        return sum;
    });
    const mean = rows.reduce((a, b) => a + b) / rows.length;
    return (lane) => Math.abs(rows[Math.floor(lane / group)] - mean);
}

/**
 * Paints the strip for all ranks, and the lanes.
 * @param {CanvasRenderingContext2D} context
 * @param {TimelineView} view
 */
export function paintActivity(context, view) {
    const image = new ImageData(view.width, view.body.top + view.body.height);
    const colours = ["waiting", "mpi", "io", "compute", "track"].map(channels);
    const band = new Band(view);
    band.fromSummary(view.timeline.overall, 0);
    band.paint(image, view.overall.top, view.overall.height, colours, true);
    // Shades of one colour need a pale ground to differ in lightness.
    if (!view.stacksLanes) colours.splice(3, 2, channels("track"), channels("paper"));
    const endLane = view.firstLane + view.laneCount;
    const unusual = unusualness(view);
    for (let lane = view.firstLane, next = lane + 1; lane < endLane; lane = next++) {
        const top = Math.round(view.y(lane));
        let drawn = lane;
        for (; next < endLane && Math.round(view.y(next)) === top; next++)
            if (unusual(next) > unusual(drawn)) drawn = next;
        view.drawnLanes[top] = drawn;
        band.fromLane(drawn);
        band.paint(image, top, Math.round(view.y(next)) - top - laneGap(view), colours, view.stacksLanes);
    }
    const pixels = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    pixels.getContext("2d")?.putImageData(image, 0, 0);
    context.drawImage(pixels, view.left, 0);
}
