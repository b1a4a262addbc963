// Source lines around a place in the program.

import { element, note } from "./dom.js";
import { baseName } from "./format.js";

/** @import { Row } from "./unpack.js" */
/** @typedef {Record<string, {first: number, text: string}>} Sources By "file:line". */

/**
 * "halo.c:40", or undefined where the line is unknown.
 * @param {Row} row
 * @param {string} [prefix] Of its members `file` and `line`.
 */
export function lineOf(row, prefix = "") {
    return row[`${prefix}line`] ? `${baseName(row[`${prefix}file`] ?? "")}:${row[`${prefix}line`]}` : undefined;
}

/**
 * @param {Sources} sources
 * @param {string} file
 * @param {number} line
 */
function sourceExcerpt(sources, file, line) {
    const excerpt = sources[`${file}:${line}`];
    if (!excerpt) return false;
    const lines = excerpt.text
        .split("\n")
        .slice(0, -1)
        .map((text, index) => {
            const number = excerpt.first + index;
            return element(number === line ? "mark" : "span", { "data-line": String(number) }, text);
        });
    return element("div", { class: "source" }, note(file), element("pre", {}, ...lines));
}

/**
 * The lines around a row's place, and around its end if it is a stretch of code. Absent if none is at hand.
 * @param {Sources} sources
 * @param {Row} row
 */
export function sourceOf(sources, row) {
    const first = sourceExcerpt(sources, row.file, row.line);
    const last = lineOf(row, "end_") !== lineOf(row) && sourceExcerpt(sources, row.end_file, row.end_line);
    return (first || last) && element("div", {}, first, last);
}

/**
 * A row's place, which opens to its source if that is at hand.
 * @param {Sources} sources
 * @param {Row} row
 */
export function foldedSource(sources, row) {
    const place = [...new Set([lineOf(row), lineOf(row, "end_")])].filter(Boolean).join(" to ");
    const source = sourceOf(sources, row);
    return source && element("details", {}, element("summary", {}, `Source: ${place}`), source);
}
