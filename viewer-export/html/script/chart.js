// Column and line charts, on one kind of frame.

import { clamp, element, fill, keyed, shape, whenShown } from "./dom.js";
import { formatCount, roundStep } from "./format.js";
import { onHover } from "./tooltip.js";

/** @import { Details } from "./tooltip.js" */

/**
 * @typedef {object} Series
 * @property {string} name
 * @property {string} kind The class that gives the colour.
 * @property {(number | undefined)[]} values
 *
 * @typedef {object} Chart Values in equal slots from left to right.
 * @property {Series[]} series
 * @property {(value: number) => string} format
 * @property {(slot: number) => string} label Under a slot.
 * @property {(slot: number) => string} title Over a slot's details.
 * @property {string} axis What the labels are.
 * @property {boolean} [binary] Whether round values are powers of two, as for bytes.
 *
 * @typedef {object} Frame
 * @property {(slot: number) => number} x Of a slot's left edge.
 * @property {(value: number) => number} y
 * @property {number} slotWidth
 */

const compact = new Intl.NumberFormat("en-US", { notation: "compact", maximumSignificantDigits: 3 });
const PLOT = { left: 62, right: 10, top: 10, height: 160, bottom: 40 };

/**
 * @param {Chart} chart
 * @param {Frame} frame
 * @param {number} step Between the lines of the grid.
 * @param {number} top
 */
function chartAxes(chart, { x, y, slotWidth }, step, top) {
    const count = chart.series[0].values.length;
    const marks = [];
    for (let value = 0; value < top + step / 2; value += step) {
        marks.push(shape("line", { class: "grid", x1: x(0), x2: x(count), y1: y(value), y2: y(value) }));
        const text = value
            ? (chart.format === formatCount ? compact.format(value) : chart.format(value)).replace(
                  /(\.\d*[1-9])0+\b|\.0+\b/,
                  "$1",
              )
            : "0";
        marks.push(shape("text", { x: x(0) - 8, y: y(value) + 4, "text-anchor": "end" }, text));
    }
    const room = 14 + 6.5 * Math.max(...[0, count >> 1, count - 1].map((slot) => chart.label(slot).length));
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2(room / slotWidth)));
    const centred = { "text-anchor": "middle" };
    for (let slot = 0; slot < count; slot += stride)
        marks.push(shape("text", { x: x(slot + 0.5), y: y(0) + 16, ...centred }, chart.label(slot)));
    return [...marks, shape("text", { x: x(count / 2), y: y(0) + 34, ...centred }, chart.axis)];
}

/**
 * @param {Chart} chart
 * @param {number} highest
 * @param {(frame: Frame) => SVGElement[]} marks
 * @param {(slot: number, frame: Frame) => number} [shownSlot] The slot that is drawn in place of another.
 */
function framedChart(chart, highest, marks, shownSlot = (slot) => slot) {
    const count = chart.series[0].values.length;
    const step = chart.binary ? 2 ** Math.ceil(Math.log2((highest || 1) / 4)) : roundStep(highest || 1, 5);
    const top = step * Math.max(1, Math.ceil(highest / step - 1e-6));
    const plot = element("div", { class: "plot" });
    /** @type {Frame} */
    const frame = {
        slotWidth: 1,
        x: (slot) => PLOT.left + slot * frame.slotWidth,
        y: (value) => PLOT.top + PLOT.height * (1 - value / top),
    };
    whenShown(plot, () => {
        frame.slotWidth = (plot.clientWidth - PLOT.left - PLOT.right) / count;
        const viewBox = `0 0 ${plot.clientWidth} ${PLOT.top + PLOT.height + PLOT.bottom}`;
        const label = `${chart.series.map(({ name }) => name).join(", ")} by ${chart.axis}`;
        const axes = chartAxes(chart, frame, step, top);
        fill(plot, shape("svg", { viewBox, role: "img", "aria-label": label }, ...axes, ...marks(frame)));
    });
    onHover(plot, (x) => {
        if (x < PLOT.left) return undefined;
        const slot = shownSlot(clamp(Math.floor((x - PLOT.left) / frame.slotWidth), 0, count - 1), frame);
        /** @type {Details} */
        const details = [chart.title(slot)];
        for (const { name, kind, values } of chart.series) {
            const value = values[slot];
            if (value !== undefined) details.push([keyed(kind, name), chart.format(value)]);
        }
        return details;
    });
    const legend = chart.series.length > 1 && chart.series.map(({ name, kind }) => keyed(kind, name));
    return element("div", { class: "chart" }, plot, legend && element("div", { class: "legend" }, ...legend));
}

/**
 * Stacked columns. Where several share a pixel, the one whose first series is highest is drawn, so that one
 * outlier among thousands still shows.
 * @param {Chart} chart
 */
export function columnChart(chart) {
    const first = chart.series[0].values;
    const heights = first.map((_, slot) => chart.series.reduce((sum, { values }) => sum + (values[slot] ?? 0), 0));
    const crowd = (/** @type {Frame} */ frame) => Math.ceil(2 / frame.slotWidth);
    const shownSlot = (/** @type {number} */ slot, /** @type {Frame} */ frame) => {
        const from = slot - (slot % crowd(frame));
        const neighbours = first.slice(from, from + crowd(frame)).map((value) => value ?? 0);
        return from + neighbours.indexOf(Math.max(...neighbours));
    };
    const marks = (/** @type {Frame} */ frame) => {
        const paths = chart.series.map(() => "");
        const full = frame.slotWidth * crowd(frame);
        const width = full < 5 ? full : Math.min(full * 0.8, 56);
        for (let slot = 0; slot < first.length; slot += crowd(frame)) {
            const shown = shownSlot(slot, frame);
            let base = 0;
            chart.series.forEach(({ values }, index) => {
                const value = values[shown] ?? 0;
                const height = Math.max(frame.y(0) - frame.y(value), value && !base ? 1 : 0);
                paths[index] +=
                    `M${frame.x(slot) + (full - width) / 2} ${frame.y(base)}h${width}v${-height}h${-width}z`;
                base += value;
            });
        }
        return paths.map((d, index) => shape("path", { d, class: `area ${chart.series[index].kind}` }));
    };
    return framedChart(
        chart,
        heights.reduce((a, b) => Math.max(a, b), 0),
        marks,
        shownSlot,
    );
}

/**
 * A line is broken where it has no value.
 * @param {Chart} chart
 */
export function lineChart(chart) {
    const highest = Math.max(...chart.series.flatMap(({ values }) => values.map((value) => value ?? 0)));
    return framedChart(chart, highest, (frame) =>
        chart.series.flatMap(({ kind, values }) => {
            const has = (/** @type {number} */ slot) => values[slot] !== undefined;
            const points = values.flatMap((value, slot) =>
                value === undefined ? [] : [{ slot, cx: frame.x(slot + 0.5), cy: frame.y(value) }],
            );
            const dotted = frame.slotWidth > 24 && kind !== "ideal";
            const d = points.map(({ slot, cx, cy }) => `${has(slot - 1) ? "L" : "M"}${cx} ${cy}`).join("");
            const dots = points.filter(({ slot }) => dotted || !(has(slot - 1) || has(slot + 1)));
            return [
                shape("path", { class: `line ${kind}`, d }),
                ...dots.map(({ cx, cy }) => shape("circle", { class: `area ${kind}`, r: dotted ? 3.5 : 2, cx, cy })),
            ];
        }),
    );
}
