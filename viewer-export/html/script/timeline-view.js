// Which part of the timeline is in view, and where things are on its canvas.

import { clamp } from "./dom.js";
import { eachWithin } from "./timeline-data.js";

/** @import { Timeline } from "./timeline-data.js" */

/** The share of a view from which on it counts as exact. */
export const ALL_EXACT = 0.995;
const SHORTEST_SPAN = 200;
const LAST_CALLS = 12;
const FEWEST_LANES = 4;
const TALLEST_LANE = 44;
const TALLEST_BODY = 448;

export class TimelineView {
    /** @param {Timeline} timeline */
    constructor(timeline) {
        this.timeline = timeline;
        this.from = timeline.start;
        this.to = timeline.end;
        this.laneTotal = timeline.lanes.rank.length;
        /** The top of the view, in lanes; it has a fraction while being dragged. */
        this.laneOffset = 0;
        this.laneCount = this.laneTotal;
        /** @type {number[]} The lane that each line of pixels shows, where several share one. */
        this.drawnLanes = [];
        /** The longest wait that was last framed, or -1. */
        this.moment = -1;
        this.showsCritical = true;
        this.showsMessages = true;

        this.left = timeline.lanes.thread.some(Boolean) ? 104 : 76;
        this.width = 1;
        this.map = { top: 0, height: 10 };
        this.axis = { top: 16, height: 22 };
        this.overall = { top: 38, height: this.laneTotal > 1 ? 44 : 0 };
        const below = this.overall.top + this.overall.height + (this.overall.height ? 12 : 0);
        this.body = { top: below, height: Math.min(TALLEST_BODY, this.laneTotal * TALLEST_LANE) };
        this.memory = { top: below + this.body.height + 12, height: timeline.memory.mean.length ? 36 : 0 };
        this.height = this.memory.top + this.memory.height;
    }

    get span() {
        return this.to - this.from;
    }

    get firstLane() {
        return Math.round(this.laneOffset);
    }

    /** Thinner lanes have no room for a stack of colours, and are shaded instead. */
    get stacksLanes() {
        return this.laneHeight >= 6;
    }

    /** Whether the visits that the critical path leaves out could be seen. */
    get blursCritical() {
        return (this.timeline.critical_resolution * this.width) / this.span > 20;
    }

    get laneHeight() {
        return this.body.height / this.laneCount;
    }

    /** How much of the view has exact calls, of the lanes that made any. */
    get exactShare() {
        let exact = 0;
        this.eachExact((start, end) => (exact += end - start));
        const sampled = this.timeline.lanes.sampled.subarray(this.firstLane, this.firstLane + this.laneCount);
        return exact && exact / this.span / sampled.filter((one) => !one).length;
    }

    /**
     * Visits what is in view of the stretches that have exact calls.
     * @param {(start: number, end: number) => void} visit
     */
    eachExact(visit) {
        const { timeline, from, to } = this;
        for (let lane = this.firstLane; this.hasLane(lane); lane++)
            eachWithin(timeline.exact, lane, from, to, (start, end) => visit(Math.max(start, from), Math.min(end, to)));
    }

    /** @param {number} lane */
    hasLane(lane) {
        return lane >= this.firstLane && lane < this.firstLane + this.laneCount;
    }

    /** @param {number} time */
    x(time) {
        return this.left + ((time - this.from) * this.width) / this.span;
    }

    /** @param {number} x */
    timeAt(x) {
        return this.from + ((x - this.left) * this.span) / this.width;
    }

    /** @param {number} lane Its top; add a half for its middle. */
    y(lane) {
        return this.body.top + (lane - this.firstLane) * this.laneHeight;
    }

    /** @param {number} y */
    laneAt(y) {
        const drawn = this.laneHeight < 1 ? this.drawnLanes[Math.floor(y)] : undefined;
        if (drawn !== undefined) return drawn;
        return this.firstLane + clamp(Math.floor((y - this.body.top) / this.laneHeight), 0, this.laneCount - 1);
    }

    /**
     * @param {number} from
     * @param {number} span
     */
    showTime(from, span) {
        const { start, end } = this.timeline;
        const length = Math.min(Math.max(span, SHORTEST_SPAN), end - start);
        this.from = clamp(from, start, end - length);
        this.to = this.from + length;
    }

    /**
     * @param {number} first
     * @param {number} count
     */
    showLanes(first, count) {
        const fewest = Math.max(FEWEST_LANES, Math.floor(this.body.height / TALLEST_LANE));
        this.laneCount = Math.min(Math.max(Math.round(count), fewest), this.laneTotal);
        this.laneOffset = clamp(first, 0, this.laneTotal - this.laneCount);
    }

    /**
     * @param {number} factor Below 1 to come closer.
     * @param {number} [anchor] The time that stays in place.
     */
    zoomTime(factor, anchor = this.from + this.span / 2) {
        const scale = Math.max(factor, SHORTEST_SPAN / this.span);
        this.showTime(anchor - (anchor - this.from) * scale, this.span * scale);
    }

    /**
     * @param {number} factor
     * @param {number} [anchor]
     */
    zoomLanes(factor, anchor = this.laneOffset + this.laneCount / 2) {
        const place = (anchor - this.laneOffset) / this.laneCount;
        this.showLanes(0, this.laneCount * factor);
        this.showLanes(anchor - place * this.laneCount, this.laneCount);
    }

    /**
     * @param {number} across In widths of the view.
     * @param {number} down In its heights.
     */
    pan(across, down) {
        this.showTime(this.from + across * this.span, this.span);
        this.showLanes(this.laneOffset + down * this.laneCount, this.laneCount);
    }

    showAll() {
        this.moment = -1;
        this.showTime(0, Infinity);
        this.showLanes(0, this.laneTotal);
    }

    /**
     * Frames one of the longest waits, with the thread that waited and, if it is near, the late one.
     * @param {number} index
     */
    showMoment(index) {
        const { start, length, lane, other } = this.timeline.moments;
        this.showTime(start[index] - length[index] / 2, 2 * length[index]);
        this.moment = index;
        const near = other[index] >= 0 && Math.abs(other[index] - lane[index]) < 20;
        this.showAround(near ? (lane[index] + other[index]) / 2 : lane[index]);
    }

    /** Frames the last call to begin, and those that led up to it. */
    showLastCalls() {
        const { start, lane } = this.timeline.calls;
        const last = start.reduce((latest, time, at) => (time > start[latest] ? at : latest), 0);
        let first = last;
        while (last - first < LAST_CALLS && lane[first - 1] === lane[last]) first--;
        this.showTime(start[first], 1.3 * (start[last] - start[first]) || Infinity);
        this.showAround(lane[last]);
    }

    /** @param {number} lane */
    showAround(lane) {
        const count = this.laneTotal <= 32 ? this.laneTotal : 24;
        this.showLanes(lane - count / 2, count);
    }
}
