// The communication matrix as a heat map.

import { channels, choice, colour, element, fill, freshContext, note, whenShown } from "./dom.js";
import { capitalised, formatBytes, formatCount, numbered } from "./format.js";
import { onHover } from "./tooltip.js";
import { unpackColumns } from "./unpack.js";

/**
 * @typedef {object} Matrix
 * @property {"rank" | "host"} of
 * @property {number} members
 * @property {number} group
 * @property {number} side
 * @property {string[]} [names] Of each group's first host.
 * @property {Record<"bytes" | "messages", Float64Array>} cells
 */

const MATRIX_MARGIN = { left: 62, top: 38 };
const MATRIX_SIZE = 384;

/**
 * @param {Matrix} matrix
 * @param {number} index
 */
function memberName({ of, members, group, names }, index) {
    const last = Math.min(members, (index + 1) * group) - 1;
    if (!names) return numbered(of, index * group, last);
    return last > index * group ? `${names[index]} and ${last - index * group} more` : names[index];
}

/**
 * Maps values to the range 0 to 1: by their logarithm if they differ so much that most would look alike.
 * @param {Float64Array} values
 */
function heatScale(values) {
    const most = values.reduce((a, b) => Math.max(a, b), 0);
    const least = values.reduce((a, b) => (b ? Math.min(a, b) : a), most);
    const logarithmic = most > 100 * least;
    const heat = (/** @type {number} */ value) =>
        logarithmic ? Math.log(value / least) / Math.log(most / least) : value / most;
    return { low: logarithmic ? least : 0, most, logarithmic, heat };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Matrix} matrix
 * @param {number} cell Its side in pixels.
 */
function drawMatrixAxes(context, matrix, cell) {
    const { left, top } = MATRIX_MARGIN;
    const middle = (cell * matrix.side) / 2;
    const stride = 2 ** Math.max(0, Math.ceil(Math.log2((matrix.members > 99 ? 40 : 22) / cell)));
    context.fillStyle = colour("muted");
    for (let index = 0; index < matrix.side; index += stride) {
        context.textAlign = "right";
        context.fillText(String(index * matrix.group), left - 8, top + (index + 0.5) * cell);
        context.textAlign = "center";
        context.fillText(String(index * matrix.group), left + (index + 0.5) * cell, top - 10);
    }
    context.fillText(`receiving ${matrix.of}`, left + middle, 8);
    context.rotate(-Math.PI / 2);
    context.fillText(`sending ${matrix.of}`, -top - middle, 8);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Matrix} matrix
 * @param {Float64Array} values
 * @param {number} cell
 */
function drawMatrixCells(context, { side }, values, cell) {
    const { heat } = heatScale(values);
    const [cold, hot, track] = [channels("cold"), channels("hot"), colour("track")];
    const size = cell - (cell >= 8 ? 1 : 0);
    values.forEach((value, at) => {
        context.fillStyle = value
            ? `rgb(${cold.map((part, k) => Math.round(part + (hot[k] - part) * heat(value)))})`
            : track;
        context.fillRect(
            MATRIX_MARGIN.left + (at % side) * cell,
            MATRIX_MARGIN.top + Math.floor(at / side) * cell,
            size,
            size,
        );
    });
}

/** @param {any[]} packed */
export function matrixChart(packed) {
    /** @type {Matrix[]} */
    const matrices = packed.map((matrix) => ({ ...matrix, cells: unpackColumns(matrix.cells) }));
    let [matrix] = matrices;
    let byBytes = true;
    let cell = 1;
    const canvas = element("canvas", { role: "img", "aria-label": "Communication matrix" });
    const stage = element("div", { class: "matrix" }, canvas);
    const key = element("div", { class: "legend" });
    const draw = () => {
        const values = byBytes ? matrix.cells.bytes : matrix.cells.messages;
        const format = byBytes ? formatBytes : formatCount;
        const room = Math.min(MATRIX_SIZE, stage.clientWidth - MATRIX_MARGIN.left - 12);
        cell = Math.max(1, Math.min(80, Math.floor(room / matrix.side)));
        const width = MATRIX_MARGIN.left + cell * matrix.side + 12;
        const context = freshContext(canvas, width, MATRIX_MARGIN.top + cell * matrix.side);
        canvas.style.width = `${width}px`;
        drawMatrixCells(context, matrix, values, cell);
        drawMatrixAxes(context, matrix, cell);
        const { low, most, logarithmic } = heatScale(values);
        const remarks = [logarithmic && "logarithmic", matrix.group > 1 && `${matrix.group} ${matrix.of}s to a row`];
        const ramp = element("span", { class: "keyed" }, format(low), element("i", { class: "ramp" }), format(most));
        fill(key, ramp, note(capitalised(remarks.filter(Boolean).join("; "))));
    };
    whenShown(stage, draw);
    onHover(canvas, (x, y) => {
        const [to, from] = [x - MATRIX_MARGIN.left, y - MATRIX_MARGIN.top].map((offset) => Math.floor(offset / cell));
        if (Math.min(to, from) < 0 || Math.max(to, from) >= matrix.side) return undefined;
        return [
            `From ${memberName(matrix, from)} to ${memberName(matrix, to)}`,
            ["Sent", formatBytes(matrix.cells.bytes[from * matrix.side + to])],
            ["Messages", formatCount(matrix.cells.messages[from * matrix.side + to])],
        ];
    });
    const toolbar = element(
        "div",
        { class: "toolbar" },
        choice(["Bytes", "Messages"], (index) => ((byBytes = !index), draw())),
        choice(
            matrices.map(({ of }) => `By ${of}`),
            (index) => ((matrix = matrices[index]), draw()),
        ),
    );
    return element("div", {}, toolbar, stage, key);
}
