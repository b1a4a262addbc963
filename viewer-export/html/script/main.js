// Builds the page from its data.

import { comparisonParts } from "./comparison.js";
import { element, fill, note } from "./dom.js";
import { reportParts } from "./report.js";
import { reviveTables } from "./unpack.js";

function buildPage() {
    const part = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));
    const data = JSON.parse(part("data").textContent);
    reviveTables(data.report ?? data.comparison);
    const parts = data.report ? reportParts(data) : comparisonParts(data.comparison);
    const quotesSource = Object.keys(data.sources ?? {}).length > 0;
    const footer = note(
        `Made by Rankline ${data.version}. This file loads nothing from anywhere. `,
        quotesSource &&
            "It quotes a few lines of source code; rankline report --format html --no-source leaves them out.",
    );
    fill(part("main"), ...parts, element("footer", {}, footer));
    const links = [...document.querySelectorAll("section")].map(({ id, firstChild }) =>
        element("a", { href: `#${id}` }, firstChild?.textContent),
    );
    fill(part("links"), ...links);
}

buildPage();
