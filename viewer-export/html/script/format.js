// Figures and places, worded for people.

/**
 * Three significant digits, without exponents.
 * @param {number} value
 */
export function formatReal(value) {
    const size = Math.abs(value);
    if (size >= 99.95 || size === 0) return formatCount(value);
    return size < 1e-4 ? value.toExponential(1) : value.toPrecision(3);
}

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });

/** @param {number} value */
export function formatCount(value) {
    return grouped.format(value);
}

/**
 * The unit that suits a time, and the seconds in it.
 * @param {number} seconds
 * @returns {[string, number]}
 */
export function timeUnit(seconds) {
    const size = Math.abs(seconds);
    if (size >= 0.9995 || size === 0) return ["s", 1];
    if (size >= 0.9995e-3) return ["ms", 1e-3];
    return size >= 0.9995e-6 ? ["µs", 1e-6] : ["ns", 1e-9];
}

/** @param {number} seconds */
export function formatTime(seconds) {
    const [unit, scale] = timeUnit(seconds);
    return `${unit === "ns" ? formatCount(seconds / scale) : formatReal(seconds / scale)}\u00a0${unit}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
    const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
    const power = Math.max(0, Math.floor(Math.log2(Math.abs(bytes)) / 10));
    const value = bytes / 1024 ** power;
    return `${!power || Number.isInteger(value) ? formatCount(value) : formatReal(value)}\u00a0${units[power]}`;
}

/** @param {number} share */
export function formatShare(share) {
    if (share > 0 && share < 0.0005) return "<0.1%";
    return `${(100 * share).toFixed(share === 0 || Math.abs(share - 1) < 0.0005 ? 0 : 1)}%`;
}

/**
 * "1 rank", "1,024 ranks".
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
    return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/**
 * "rank 3", "ranks 8–15".
 * @param {string} noun
 * @param {number} first
 * @param {number} last
 */
export function numbered(noun, first, last) {
    return first === last ? `${noun} ${first}` : `${noun}s ${first}–${last}`;
}

/** @param {string} text */
export function capitalised(text) {
    return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} path */
export function baseName(path) {
    return path.slice(path.lastIndexOf("/") + 1);
}

/**
 * Words as a shell would take them.
 * @param {string[]} words
 */
export function commandLine(words) {
    return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}

/**
 * A round step that cuts `span` into at most `count` parts.
 * @param {number} span
 * @param {number} count
 */
export function roundStep(span, count) {
    const least = span / Math.max(1, count);
    const power = 10 ** Math.floor(Math.log10(least));
    return power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
}
