// Builds the page's elements. Text only ever enters the document as text nodes, never as markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */

/**
 * @param {Element} parent
 * @param {Child[]} children Those that are false or absent are skipped.
 */
export function fill(parent, ...children) {
    parent.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes, ...children) {
    const node = document.createElement(tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
    fill(node, ...children);
    return node;
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, String(value));
    fill(node, ...children);
    return node;
}

/**
 * Explains what stands beside it.
 * @param {Child[]} children
 */
export function note(...children) {
    return element("p", { class: "note" }, ...children);
}

/**
 * Something to type, which one click selects.
 * @param {string} text
 */
export function command(text) {
    return element("code", { class: "command" }, text);
}

/**
 * A part of the page, which the navigation lists. Absent if it has no content.
 * @param {string} id
 * @param {string} title
 * @param {Child[]} children
 */
export function section(id, title, ...children) {
    return children.some(Boolean) && element("section", { id }, element("h2", {}, title), ...children);
}

/**
 * A chart or table under its title and explanation. Absent if it has no content.
 * @param {string} title
 * @param {string} explanation
 * @param {Child[]} children
 */
export function panel(title, explanation, ...children) {
    const heading = [element("h3", {}, title), explanation && note(explanation)];
    return children.some(Boolean) && element("div", { class: "panel" }, ...heading, ...children);
}

/**
 * Panels side by side, where there is room.
 * @param {Child[]} children
 */
export function sideBySide(...children) {
    return children.some(Boolean) && element("div", { class: "side-by-side" }, ...children);
}

/**
 * @param {Child} label
 * @param {() => void} action
 * @param {Record<string, string>} [attributes]
 */
export function button(label, action, attributes) {
    const node = element("button", { type: "button", ...attributes }, label);
    node.addEventListener("click", action);
    return node;
}

/**
 * Buttons of which one is pressed, the first to begin with. Absent if there is nothing to choose.
 * @param {string[]} labels
 * @param {(index: number) => void} choose
 */
export function choice(labels, choose) {
    const buttons = labels.map((label, index) => {
        const press = () => {
            buttons.forEach((other, at) => other.setAttribute("aria-pressed", String(at === index)));
            choose(index);
        };
        return button(label, press, { "aria-pressed": String(index === 0) });
    });
    return labels.length > 1 && element("div", { class: "choice", role: "group" }, ...buttons);
}

/**
 * @param {string} kind The class that gives the colour.
 * @param {Child[]} children
 */
export function keyed(kind, ...children) {
    return element("span", { class: "keyed" }, element("i", { class: `swatch ${kind}` }), ...children);
}

/**
 * A bar on a track.
 * @param {number} share From 0 to 1.
 * @param {string} kind The class that gives the colour.
 */
export function meter(share, kind) {
    const bar = element("i", { class: kind });
    bar.style.width = `${100 * clamp(share, 0, 1)}%`;
    return element("span", { class: "meter" }, bar);
}

/**
 * @param {number} value
 * @param {number} low
 * @param {number} high
 */
export function clamp(value, low, high) {
    return Math.max(low, Math.min(value, high));
}

/**
 * Calls `draw` once `node` has a width, and again when that or the colours change.
 * @param {HTMLElement} node
 * @param {() => void} draw
 */
export function whenShown(node, draw) {
    let width = 0;
    new ResizeObserver(() => {
        if (node.clientWidth === width) return;
        width = node.clientWidth;
        if (width) requestAnimationFrame(draw);
    }).observe(node);
    for (const query of ["print", "(prefers-color-scheme: dark)"])
        matchMedia(query).addEventListener("change", () => width && draw());
}

/**
 * A colour of the style sheet, for canvases.
 * @param {string} name
 */
export function colour(name) {
    return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

/**
 * The same as red, green and blue.
 * @param {string} name
 */
export function channels(name) {
    const text = colour(name);
    return [1, 3, 5].map((at) => parseInt(text.slice(at, at + 2), 16));
}

/**
 * Clears a canvas and sizes it for the screen's density. Drawing is then in CSS pixels.
 * @param {HTMLCanvasElement} canvas
 * @param {number} width
 * @param {number} height
 */
export function freshContext(canvas, width, height) {
    canvas.width = Math.round(width * devicePixelRatio);
    canvas.height = Math.round(height * devicePixelRatio);
    const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    context.scale(devicePixelRatio, devicePixelRatio);
    context.font = `11px ${getComputedStyle(canvas).fontFamily}`;
    context.textBaseline = "middle";
    context.imageSmoothingEnabled = false;
    return context;
}

/**
 * Where the pointer is within `node`.
 * @param {MouseEvent} event
 * @param {Element} node
 */
export function pointerIn(event, node) {
    const box = node.getBoundingClientRect();
    return { x: event.clientX - box.left, y: event.clientY - box.top };
}
