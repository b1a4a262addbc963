// Sortable, searchable tables.

import { button, element, fill, meter, note } from "./dom.js";
import { counted, formatBytes, formatCount, formatReal, formatShare, formatTime } from "./format.js";

/** @import { Child } from "./dom.js" */
/** @import { Row, Rows } from "./unpack.js" */

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string | ((row: Row) => string | number | undefined)} value A member's name, or a way to the value.
 * @property {keyof typeof CELL_FORMATS} kind
 * @property {string} [bar] The colour of a bar beside each value.
 * @property {string} [help] What the title means.
 * @property {(row: Row) => string | undefined} [full] The text of which the value is a short form.
 */

const FIRST_ROWS = 8;
const MORE_ROWS = 200;

const CELL_FORMATS = {
    text: String,
    prose: String,
    label: String,
    count: (/** @type {number} */ value) => formatCount(value),
    real: (/** @type {number} */ value) => formatReal(value),
    time: (/** @type {number} */ value) => formatTime(value),
    change: (/** @type {number} */ value) => (value > 0 ? "+" : value < 0 ? "−" : "") + formatTime(Math.abs(value)),
    bytes: (/** @type {number} */ value) => formatBytes(value),
    share: (/** @type {number} */ value) => formatShare(value),
};

/**
 * @param {string} title
 * @param {Column["value"]} value
 * @param {Column["kind"]} kind
 * @param {Partial<Column>} [more]
 * @returns {Column}
 */
export function column(title, value, kind, more) {
    return { title, value, kind, ...more };
}

/**
 * @param {Column} column
 * @param {Row} row
 */
function cellValue({ value }, row) {
    return typeof value === "string" ? row[value] : value(row);
}

/** @param {Column} column */
function isWords({ kind }) {
    return kind === "text" || kind === "prose";
}

class Table {
    /**
     * @param {Rows} rows
     * @param {Column[]} columns
     * @param {(row: Row) => Child} detail
     */
    constructor(rows, columns, detail) {
        this.rows = rows;
        this.detail = detail;
        this.columns = columns.filter((column) => rows.some((row) => (cellValue(column, row) ?? "") !== ""));
        this.largest = this.columns.map((column) =>
            column.bar ? rows.reduce((most, row) => Math.max(most, Math.abs(cellValue(column, row) ?? 0)), 0) : 0,
        );
        this.sorted = [...rows];
        this.query = "";
        this.limit = rows.length > FIRST_ROWS + 2 ? FIRST_ROWS : rows.length;
        this.headings = this.columns.map((column, index) => {
            const sort = button(column.title, () => this.sort(index), column.help ? { title: column.help } : {});
            return element("th", { scope: "col", class: isWords(column) ? "" : "number" }, sort);
        });
        this.body = element("tbody", {});
        this.footer = element("div", { class: "table-footer" });
        this.show();
    }

    /** @param {number} index */
    sort(index) {
        const column = this.columns[index];
        const before = this.headings[index].getAttribute("aria-sort");
        const rising = before ? before === "descending" : isWords(column) || column.kind === "label";
        for (const heading of this.headings) heading.removeAttribute("aria-sort");
        this.headings[index].setAttribute("aria-sort", rising ? "ascending" : "descending");
        const words = new Intl.Collator("en", { numeric: true });
        this.sorted.sort((one, other) => {
            const [a, b] = [cellValue(column, one), cellValue(column, other)];
            if (a === undefined || b === undefined) return Number(a === undefined) - Number(b === undefined);
            return (isWords(column) ? words.compare(a, b) : a - b) * (rising ? 1 : -1);
        });
        this.show();
    }

    /** @param {Row} row */
    matches(row) {
        const named = this.columns.filter((column) => isWords(column) || column.kind === "label");
        const text = named.map((column) => `${cellValue(column, row) ?? ""} ${column.full?.(row) ?? ""}`).join(" ");
        return this.query.split(/\s+/).every((word) => text.toLowerCase().includes(word));
    }

    /**
     * @param {Row} row
     * @param {number} index
     */
    cell(row, index) {
        const column = this.columns[index];
        const value = cellValue(column, row);
        const text = value === undefined ? "–" : CELL_FORMATS[column.kind](value);
        if (isWords(column)) return element("td", { class: column.kind, title: column.full?.(row) ?? text }, text);
        const bar = column.bar && meter(Math.abs(value ?? 0) / (this.largest[index] || 1), column.bar);
        return element("td", { class: value || column.kind === "label" ? "number" : "number nothing" }, text, bar);
    }

    /** @param {Row} row */
    line(row) {
        const line = element("tr", {}, ...this.columns.map((_, index) => this.cell(row, index)));
        const detail = this.detail(row);
        if (!detail) return line;
        const below = element("tr", { class: "detail" }, element("td", { colspan: `${this.columns.length}` }, detail));
        const toggle = button("", () => {}, { class: "disclose", "aria-expanded": "false", "aria-label": "Details" });
        line.firstElementChild?.prepend(toggle);
        line.className = "opens";
        line.addEventListener("click", () => {
            if (below.isConnected) below.remove();
            else line.after(below);
            toggle.setAttribute("aria-expanded", String(below.isConnected));
        });
        return line;
    }

    show() {
        const found = this.query ? this.sorted.filter((row) => this.matches(row)) : this.sorted;
        fill(this.body, ...found.slice(0, this.limit).map((row) => this.line(row)));
        const hidden = found.length - this.limit;
        const more = () => {
            this.limit += MORE_ROWS;
            this.show();
        };
        const omitted = this.rows.omitted;
        fill(
            this.footer,
            !found.length && note("No row matches."),
            hidden > 0 && note(`${formatCount(this.limit)} of ${counted(found.length, "row")}`),
            hidden > 0 && button(hidden > MORE_ROWS ? `Show ${MORE_ROWS} more` : "Show all", more),
            omitted &&
                note(`To keep this page small, the last ${counted(omitted, "row")} are only in the JSON report.`),
        );
    }

    searchBox() {
        const box = element("input", { type: "search", placeholder: "Search", "aria-label": "Search this table" });
        box.addEventListener("input", () => {
            this.query = box.value.trim().toLowerCase();
            this.show();
        });
        return box;
    }
}

/**
 * Absent if there are no rows. A column in which no row has a value is left out.
 * @param {Rows | undefined} rows
 * @param {Column[]} columns
 * @param {(row: Row) => Child} [detail] What opens under a row.
 */
export function dataTable(rows, columns, detail = () => false) {
    if (!rows?.length) return false;
    const table = new Table(rows, columns, detail);
    const grid = element("table", {}, element("thead", {}, element("tr", {}, ...table.headings)), table.body);
    const search = rows.length > 6 && table.searchBox();
    return element("div", { class: "table" }, search, element("div", { class: "scrolls" }, grid), table.footer);
}

/**
 * One row as a list of names and values. Absent if it has none of them.
 * @param {Row | undefined} row
 * @param {Column[]} columns
 */
export function factList(row = {}, columns) {
    const items = columns.flatMap((column) => {
        const value = cellValue(column, row) ?? "";
        return value === ""
            ? []
            : [element("dt", {}, column.title), element("dd", {}, CELL_FORMATS[column.kind](value))];
    });
    return items.length > 0 && element("dl", { class: "facts" }, ...items);
}

/**
 * A named share with its bar. Absent if it was not measured.
 * @param {string} name
 * @param {number | undefined} share
 * @param {string} meaning
 */
export function shareRow(name, share, meaning) {
    if (share === undefined) return undefined;
    return element(
        "div",
        { class: "ratio" },
        name,
        meter(share, "plain"),
        element("b", {}, formatShare(share)),
        note(meaning),
    );
}
