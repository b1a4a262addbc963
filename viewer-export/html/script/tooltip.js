// The one box of details that follows the pointer.

import { clamp, element, fill, pointerIn } from "./dom.js";

/**
 * A title, then lines of text or of a label and its value.
 * @typedef {[string, ...(string | [import("./dom.js").Child, string] | false | undefined)[]]} Details
 */

/**
 * @param {Details | undefined} details
 * @param {MouseEvent} event
 */
function showTooltip(details, event) {
    const box = /** @type {HTMLElement} */ (document.getElementById("tooltip"));
    box.hidden = !details;
    if (!details) return;
    const [title, ...lines] = details;
    const rows = lines.map((line) => {
        if (!Array.isArray(line)) return line && element("p", {}, line);
        return element("div", {}, element("span", {}, line[0]), element("b", {}, line[1]));
    });
    fill(box, element("strong", {}, title), ...rows);
    const { clientWidth, clientHeight } = document.documentElement;
    const fits = event.clientX + 16 + box.offsetWidth < clientWidth;
    box.style.left = `${Math.max(4, fits ? event.clientX + 16 : event.clientX - 12 - box.offsetWidth)}px`;
    box.style.top = `${clamp(event.clientY + 14, 4, clientHeight - box.offsetHeight - 4)}px`;
}

/**
 * Shows what `describe` says of the point under the pointer.
 * @param {HTMLElement} node
 * @param {(x: number, y: number) => Details | undefined} describe
 */
export function onHover(node, describe) {
    node.addEventListener("pointermove", (event) => {
        const { x, y } = pointerIn(event, node);
        showTooltip(event.buttons ? undefined : describe(x, y), event);
    });
    node.addEventListener("pointerleave", (event) => showTooltip(undefined, event));
    node.addEventListener("wheel", (event) => showTooltip(undefined, event), { passive: true });
}
