// Undoes the packing of pack.c, whose header describes it.

const DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const DIGIT_VALUES = new Uint8Array(128).map((_, code) => DIGITS.indexOf(String.fromCharCode(code)));

/**
 * @typedef {[number, string]} Packed
 * @param {Packed} packed
 */
export function unpack([count, text]) {
    const numbers = new Float64Array(count);
    let at = 0;
    const next = () => {
        // Multiplies, because shifts would stop at 32 bits.
        for (let value = 0, scale = 1; ; scale *= 32) {
            const digit = DIGIT_VALUES[text.charCodeAt(at++)];
            value += (digit & 31) * scale;
            if (!(digit & 32)) return value;
        }
    };
    for (let index = 0, value = 0; index < count;) {
        const step = next();
        value += step % 2 ? -(step + 1) / 2 : step / 2;
        if (step) numbers[index++] = value;
        else numbers.fill(value, index, (index += next()));
    }
    return numbers;
}

/**
 * @template {string} Name
 * @param {Record<Name, Packed>} columns
 */
export function unpackColumns(columns) {
    const entries = Object.entries(columns).map(([name, packed]) => [name, unpack(/** @type {Packed} */ (packed))]);
    return /** @type {Record<Name, Float64Array>} */ (Object.fromEntries(entries));
}

/**
 * One row of a table of the JSON report. docs/reports.md lists the members.
 * @typedef {Record<string, any>} Row
 * @typedef {Row[] & {omitted?: number}} Rows
 */

/**
 * Makes the packed tables of a report arrays of objects again.
 * @param {Record<string, any>} report
 */
export function reviveTables(report) {
    for (const [name, table] of Object.entries(report)) {
        if (!table?.packed_keys) continue;
        const rows = table.rows.map((/** @type {unknown[]} */ cells) => {
            /** @type {Row} */
            const row = {};
            cells.forEach((cell, at) => cell !== null && (row[table.packed_keys[at]] = cell));
            return row;
        });
        report[name] = Object.assign(rows, { omitted: table.omitted });
    }
}
