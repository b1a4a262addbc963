// The call graph as a flame graph, with callers above what they call.

import { button, element, fill, note } from "./dom.js";
import { formatShare, formatTime } from "./format.js";
import { onHover } from "./tooltip.js";

/** @import { Rows } from "./unpack.js" */

/**
 * @typedef {object} FlameNode
 * @property {string} name
 * @property {number} total
 * @property {number} self
 * @property {FlameNode[]} children
 * @property {FlameNode} [parent]
 *
 * @typedef {{node: FlameNode, left: number, width: number, depth: number}} FlameBox In shares of the width.
 */

const FLAME_ROW = 21;
const NARROWEST_BOX = 0.002;
const NARROWEST_NAMED = 0.04;

/** @param {Rows} rows Each after its parent. */
function flameTree(rows) {
    /** @type {FlameNode} */
    const root = { name: "All of the program's code", total: 0, self: 0, children: [] };
    /** @type {Map<number, FlameNode>} */
    const nodes = new Map();
    for (const row of rows) {
        const parent = nodes.get(row.parent) ?? root;
        const node = { name: row.function, total: row.total_s, self: row.self_s, children: [], parent };
        nodes.set(row.id, node);
        parent.children.push(node);
        if (parent === root) root.total += node.total;
    }
    return root;
}

/**
 * The boxes of a node, of its callers, and of what it calls.
 * @param {FlameNode} focus
 */
function flameBoxes(focus) {
    const callers = [];
    for (let node = focus.parent; node; node = node.parent) callers.unshift(node);
    /** @type {FlameBox[]} */
    const boxes = [...callers, focus].map((node, depth) => ({ node, left: 0, width: 1, depth }));
    for (let at = callers.length; at < boxes.length; at++) {
        let { left } = boxes[at];
        for (const node of [...boxes[at].node.children].sort((a, b) => b.total - a.total)) {
            const width = node.total / focus.total;
            if (width >= NARROWEST_BOX) boxes.push({ node, left, width, depth: boxes[at].depth + 1 });
            left += width;
        }
    }
    return boxes;
}

/** @param {Rows | undefined} rows */
export function flameGraph(rows) {
    if (!rows?.some((row) => row.parent)) return false;
    const root = flameTree(rows);
    const graph = element("div", { class: "flame" });
    let boxes = flameBoxes(root);
    const draw = () => {
        const buttons = boxes.map(({ node, left, width, depth }) => {
            const widen = () => {
                boxes = flameBoxes(node);
                draw();
                /** @type {HTMLElement} */ (graph.children[depth]).focus();
            };
            const kind = /^P?MPI_/.test(node.name) ? "mpi" : "compute";
            const box = button(width > NARROWEST_NAMED && node.name, widen, { class: kind, "aria-label": node.name });
            Object.assign(box.style, {
                left: `${100 * left}%`,
                width: `${100 * width}%`,
                top: `${depth * FLAME_ROW}px`,
            });
            return box;
        });
        fill(graph, ...buttons);
        graph.style.height = `${(boxes[boxes.length - 1].depth + 1) * FLAME_ROW}px`;
    };
    draw();
    onHover(graph, (x, y) => {
        const [across, level] = [x / graph.clientWidth, Math.floor(y / FLAME_ROW)];
        const node = boxes.find(
            ({ left, width, depth }) => depth === level && left <= across && across < left + width,
        )?.node;
        const time = (/** @type {number} */ seconds) => `${formatTime(seconds)}, ${formatShare(seconds / root.total)}`;
        return node && [node.name, ["With what it calls", time(node.total)], ["In itself", time(node.self)]];
    });
    return element("div", {}, graph, rows.omitted && note("The smallest branches are only in the JSON report."));
}
