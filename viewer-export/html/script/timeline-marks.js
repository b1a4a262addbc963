// What is drawn around and over the timeline's colours: axes, names, messages, the critical path and memory.

import { clamp, colour } from "./dom.js";
import { formatBytes, roundStep, timeUnit } from "./format.js";
import { eachWithin, MPI, RECORDED } from "./timeline-data.js";
import { laneGap } from "./timeline-paint.js";
import { ALL_EXACT } from "./timeline-view.js";

/** @import { TimelineView } from "./timeline-view.js" */
/** @typedef {CanvasRenderingContext2D} Context */

/** More arrows than this, or than one to so many pixels of a lane, would hide what they explain. */
const ARROW_LIMIT = 600;
const PIXELS_PER_ARROW = 14;

/**
 * A time on the run's clock, with the digits that tell apart times `step` apart.
 * @param {number} time
 * @param {number} step
 * @param {number} largest Chooses the unit.
 */
export function formatClock(time, step, largest) {
    const [unit, scale] = timeUnit(largest / 1e9);
    const digits = Math.max(0, Math.ceil(-Math.log10(step / 1e9 / scale) - 1e-9));
    return `${(time / 1e9 / scale).toFixed(digits)}\u00a0${unit}`;
}

/**
 * The whole run as a thin bar, with the part in view.
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawMap(context, view) {
    const { start, end } = view.timeline;
    const width = Math.max(4, (view.width * view.span) / (end - start));
    const left = Math.min((view.width * (view.from - start)) / (end - start), view.width - width);
    context.fillStyle = colour("track");
    context.fillRect(view.left, view.map.top + 2, view.width, 5);
    context.fillStyle = colour(width < view.width ? "muted" : "rule");
    context.fillRect(view.left + left, view.map.top + 2, width, 5);
}

/**
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawAxis(context, view) {
    const step = roundStep(view.span, view.width / 110);
    context.textAlign = "left";
    for (let tick = Math.ceil(view.from / step); tick * step <= view.to; tick++) {
        const x = Math.round(view.x(tick * step));
        const label = formatClock(tick * step, step, view.to);
        context.fillRect(x, view.axis.top + 4, 1, view.axis.height - 6);
        if (x + 5 + context.measureText(label).width < view.left + view.width)
            context.fillText(label, x + 5, view.axis.top + 10);
    }
}

/**
 * Underlines the times for which a lane in view has exact calls, unless that is all of them.
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawExactTimes(context, view) {
    if (view.exactShare > ALL_EXACT) return;
    context.fillStyle = colour("accent");
    view.eachExact((start, end) => {
        context.fillRect(view.x(start), view.body.top - 5, Math.max(2, view.x(end) - view.x(start)), 2);
    });
}

/**
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawNames(context, view) {
    const {
        lanes: { rank, thread },
        moments,
    } = view.timeline;
    const right = view.left - 10;
    context.textAlign = "right";
    if (view.overall.height) context.fillText("All rows", right, view.overall.top + view.overall.height / 2);
    const stride = view.laneHeight >= 13 ? 1 : 2 ** Math.ceil(Math.log2(24 / view.laneHeight));
    for (let lane = Math.ceil(view.firstLane / stride) * stride; view.hasLane(lane); lane += stride) {
        const name = thread[lane] ? `${rank[lane]} · thread ${thread[lane]}` : `Rank ${rank[lane]}`;
        context.fillStyle = colour(
            lane === moments.lane[view.moment] || lane === moments.other[view.moment] ? "accent" : "muted",
        );
        context.fillText(name, right, view.y(lane + 0.5) - laneGap(view) / 2, right);
    }
}

/**
 * Names the calls that are wide enough, and parts those that touch.
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawCalls(context, view) {
    const { calls, waits, sites } = view.timeline;
    const height = view.laneHeight - laneGap(view);
    const [onStrong, onWaiting, ink, paper] = ["on-strong", "on-waiting", "ink", "paper"].map(colour);
    context.textAlign = "left";
    for (let lane = view.firstLane; height >= 11 && view.hasLane(lane); lane++) {
        eachWithin(calls, lane, view.from, view.to, (start, end, at) => {
            const [left, right] = [view.x(Math.max(start, view.from)), view.x(Math.min(end, view.to))];
            if (right - left < 8) return;
            context.fillStyle = paper;
            const touches =
                calls.lane[at - 1] === lane && view.x(start) - view.x(calls.start[at - 1] + calls.length[at - 1]) < 1;
            if (touches && view.x(start) - view.x(calls.start[at - 1]) > 4)
                context.fillRect(Math.round(view.x(start)) - 0.5, Math.round(view.y(lane)), 0.5, height);
            const { name, layer } = sites[calls.site[at]];
            const label = calls.unfinished[at]
                ? `${name}, never returned`
                : layer === MPI
                  ? name.replace(/^MPI_/, "")
                  : name;
            const width = context.measureText(label).width;
            if (width + 8 > right - left) return;
            const middle = view.timeAt(left + 4 + width / 2);
            context.fillStyle = layer === RECORDED || calls.inside[at] < 50 ? ink : onStrong;
            eachWithin(waits, lane, middle, middle + 1, () => (context.fillStyle = onWaiting));
            context.fillText(label, left + 4, view.y(lane) + Math.min(height / 2, 10));
        });
    }
}

/**
 * Names the function that samples found, where a lane keeps computing in one for long enough.
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawSampled(context, view) {
    const { summaries, sites } = view.timeline;
    const { start, slice, slices, lanes_per_row: group, cells } = summaries[0];
    const height = view.laneHeight - laneGap(view);
    const [first, end] = [
        Math.floor((view.from - start) / slice),
        Math.min(slices, Math.ceil((view.to - start) / slice)),
    ];
    const x = (/** @type {number} */ at) => view.x(clamp(start + at * slice, view.from, view.to));
    context.fillStyle = colour("ink");
    context.textAlign = "left";
    for (let lane = view.firstLane; group === 1 && height >= 11 && view.hasLane(lane); lane++) {
        const siteAt = (/** @type {number} */ at) => {
            const cell = lane * slices + at;
            return cells.recorded[cell] - cells.mpi[cell] - cells.waiting[cell] - cells.io[cell] > 90
                ? cells.sample[cell]
                : 0;
        };
        for (let from = first, to = from + 1; from < end; from = to++) {
            const site = siteAt(from);
            while (to < end && siteAt(to) === site) to++;
            // One slice alone is too little to go by.
            if (site && to - from > 1 && context.measureText(sites[site].name).width + 8 < x(to) - x(from))
                context.fillText(sites[site].name, x(from) + 4, view.y(lane) + Math.min(height / 2, 10));
        }
    }
}

/**
 * The messages to draw: those in view; if they are too dense, the slow ones; or none.
 * @param {TimelineView} view
 */
export function messagesInView(view) {
    if (!view.showsMessages || !view.stacksLanes) return [];
    const { start, length, lane, other } = view.timeline.messages;
    const limit = Math.min(ARROW_LIMIT, (view.laneCount * view.width) / PIXELS_PER_ARROW);
    const found = [];
    for (let at = 0; at < lane.length; at++) {
        const inTime = start[at] <= view.to && start[at] + length[at] >= view.from;
        if (inTime && view.hasLane(lane[at]) && other[at] !== lane[at]) found.push(at);
    }
    const drawn = found.length > limit ? found.filter((at) => length[at] > view.span / 16) : found;
    return drawn.length > limit ? [] : drawn;
}

/**
 * Where a message's arrow begins and ends.
 * @param {TimelineView} view
 * @param {number} index
 */
export function arrowOf(view, index) {
    const { start, length, lane, other } = view.timeline.messages;
    const middle = (/** @type {number} */ one) => view.y(one + 0.5) - laneGap(view) / 2;
    return [view.x(start[index]), middle(other[index]), view.x(start[index] + length[index]), middle(lane[index])];
}

/**
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawMessages(context, view) {
    context.strokeStyle = context.fillStyle = colour("ink");
    context.globalAlpha = 0.7;
    context.lineWidth = 0.8;
    for (const index of messagesInView(view)) {
        const [fromX, fromY, x, y] = arrowOf(view, index);
        const angle = Math.atan2(y - fromY, x - fromX);
        context.beginPath();
        context.moveTo(fromX, fromY);
        context.lineTo(x, y);
        context.stroke();
        context.beginPath();
        context.moveTo(x, y);
        for (const turn of [-0.4, 0.4]) context.lineTo(x - 7 * Math.cos(angle + turn), y - 7 * Math.sin(angle + turn));
        context.fill();
    }
    context.globalAlpha = 1;
}

/**
 * Draws a line along the lanes that the critical path is on.
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawCriticalPath(context, view) {
    const { lane, start, length } = view.timeline.critical;
    const thickness = view.laneHeight < 12 ? 1.5 : 2;
    const inset = laneGap(view) + thickness + (view.laneHeight < 24 ? 0 : 5);
    context.globalAlpha = view.blursCritical ? 0.35 : 1;
    context.fillStyle = colour("critical");
    for (let at = 0; at < lane.length && view.showsCritical && view.laneTotal > 1; at++) {
        const [from, to] = [Math.max(start[at], view.from), Math.min(start[at] + length[at], view.to)];
        const top = Math.round(view.y(lane[at] + 1)) - inset;
        const width = view.x(to) - view.x(from);
        // Among thin lanes, short visits would be mere specks.
        if (width > (view.stacksLanes ? 0 : 4)) context.fillRect(view.x(from), top, width, thickness);
    }
    context.globalAlpha = 1;
}

/**
 * @param {Context} context
 * @param {TimelineView} view
 */
function drawMemory(context, view) {
    const { memory, start, end } = view.timeline;
    const { top, height } = view.memory;
    const peak = Math.max(...memory.most);
    context.fillStyle = colour("muted");
    context.textAlign = "right";
    context.fillText("Memory", view.left - 10, top + height / 2 - 7);
    context.fillText(formatBytes(peak), view.left - 10, top + height / 2 + 8);
    for (const [values, name] of /** @type {const} */ ([
        [memory.most, "memory-most"],
        [memory.mean, "memory"],
    ])) {
        context.fillStyle = colour(name);
        values.forEach((bytes, at) => {
            const [left, right] = [at, at + 1].map((edge) =>
                Math.round(view.x(clamp(start + (edge * (end - start)) / values.length, view.from, view.to))),
            );
            context.fillRect(left, top + height, right - left, (-height * bytes) / peak);
        });
    }
}

/**
 * @param {Context} context
 * @param {TimelineView} view
 */
export function drawMarks(context, view) {
    drawMap(context, view);
    context.fillStyle = colour("muted");
    drawAxis(context, view);
    drawNames(context, view);
    drawExactTimes(context, view);
    if (view.memory.height) drawMemory(context, view);
    context.save();
    context.beginPath();
    context.rect(view.left, view.body.top, view.width, view.body.height);
    context.clip();
    drawCriticalPath(context, view);
    drawMessages(context, view);
    drawCalls(context, view);
    drawSampled(context, view);
    context.restore();
}
