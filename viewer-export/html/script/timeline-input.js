// Moves the timeline's view by mouse, touch and keyboard.

import { clamp, pointerIn } from "./dom.js";

/** @import { TimelineView } from "./timeline-view.js" */

/** @type {Record<string, (view: TimelineView) => void>} */
const TIMELINE_KEYS = {
    "+": (view) => view.zoomTime(0.5),
    "=": (view) => view.zoomTime(0.5),
    "-": (view) => view.zoomTime(2),
    "]": (view) => view.zoomLanes(0.5),
    "[": (view) => view.zoomLanes(2),
    ArrowLeft: (view) => view.pan(-0.2, 0),
    ArrowRight: (view) => view.pan(0.2, 0),
    ArrowUp: (view) => view.pan(0, -0.25),
    ArrowDown: (view) => view.pan(0, 0.25),
    0: (view) => view.showAll(),
};

/**
 * The wheel scrolls the page, unless the timeline was clicked or Ctrl is held, as it is by a pinch.
 * @param {WheelEvent} event
 * @param {HTMLElement} canvas
 * @param {TimelineView} view
 */
function turnWheel(event, canvas, view) {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!sideways && !event.ctrlKey && !event.metaKey && document.activeElement !== canvas) return false;
    const { x, y } = pointerIn(event, canvas);
    const pixels = event.deltaMode ? 30 : 1;
    const factor = 2 ** clamp((event.deltaY * pixels) / 200, -1, 1);
    if (sideways) view.pan((event.deltaX * pixels) / view.width, 0);
    else if (x < view.left) view.zoomLanes(factor, view.laneAt(y) + 0.5);
    else view.zoomTime(factor, view.timeAt(x));
    return true;
}

/**
 * Dragging pans; with Shift it frames a part; on the bar at the top it moves through the whole run.
 * @param {PointerEvent} down
 * @param {HTMLElement} canvas
 * @param {HTMLElement} frame Shows the part being framed.
 * @param {TimelineView} view
 * @param {() => void} changed
 */
function drag(down, canvas, frame, view, changed) {
    const origin = pointerIn(down, canvas);
    let last = origin;
    const move = (/** @type {PointerEvent} */ event) => {
        const now = pointerIn(event, canvas);
        const { start, end } = view.timeline;
        if (down.shiftKey) {
            const [left, width] = [Math.min(origin.x, now.x), Math.abs(now.x - origin.x)];
            const [top, height] = [Math.min(origin.y, now.y), Math.abs(now.y - origin.y)];
            Object.assign(frame.style, {
                left: `${left}px`,
                top: `${top}px`,
                width: `${width}px`,
                height: `${height}px`,
            });
            frame.hidden = false;
        } else if (origin.y < view.axis.top) {
            view.showTime(start + ((now.x - view.left) / view.width) * (end - start) - view.span / 2, view.span);
        } else {
            view.pan((last.x - now.x) / view.width, (last.y - now.y) / view.body.height);
        }
        last = now;
        changed();
    };
    const finish = () => {
        canvas.removeEventListener("pointermove", move);
        frame.hidden = true;
        if (!down.shiftKey) return;
        const times = [origin.x, last.x].map((x) => view.timeAt(x));
        const lanes = [origin.y, last.y].map((y) => view.laneAt(y));
        if (Math.abs(last.x - origin.x) > 4) view.showTime(Math.min(...times), Math.abs(times[1] - times[0]));
        if (Math.abs(last.y - origin.y) > 12) view.showLanes(Math.min(...lanes), Math.abs(lanes[1] - lanes[0]) + 1);
        changed();
    };
    canvas.setPointerCapture(down.pointerId);
    canvas.addEventListener("pointermove", move);
    canvas.addEventListener("lostpointercapture", finish, { once: true });
    move(down);
}

/**
 * @param {HTMLElement} canvas
 * @param {HTMLElement} frame
 * @param {TimelineView} view
 * @param {() => void} changed
 */
export function listenToTimeline(canvas, frame, view, changed) {
    const handled = (/** @type {Event} */ event) => {
        event.preventDefault();
        changed();
    };
    canvas.addEventListener("wheel", (event) => turnWheel(event, canvas, view) && handled(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => event.button === 0 && drag(event, canvas, frame, view, changed));
    canvas.addEventListener("dblclick", (event) => {
        const { x, y } = pointerIn(event, canvas);
        if (x >= view.left) view.zoomTime(0.25, view.timeAt(x));
        if (x < view.left || view.laneHeight < 6) view.zoomLanes(0.25, view.laneAt(y) + 0.5);
        handled(event);
    });
    canvas.addEventListener("keydown", (event) => {
        if (!Object.hasOwn(TIMELINE_KEYS, event.key) || event.metaKey || (event.ctrlKey && !event.altKey)) return;
        TIMELINE_KEYS[event.key](view);
        handled(event);
    });
}
