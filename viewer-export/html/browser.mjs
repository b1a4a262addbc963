// Lets the tests drive headless Chromium: each line of input is a request in JSON, and gets one line back.
//
//     ["open", URL, options]          a fresh page, with Playwright's options for a context
//     ["mouse.move", 10, 20]          any method of Playwright's page
//     ["troubles"]                    the errors and the requests for anything else since the page was opened
//
// CHROMIUM names the browser's executable.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const browser = await chromium.launch({
    executablePath: process.env.CHROMIUM,
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
});
let page;
let troubles = [];

async function open(url, options) {
    await page?.context().close();
    const context = await browser.newContext({ viewport: { width: 1280, height: 800 }, offline: true, ...options });
    page = await context.newPage();
    page.setDefaultTimeout(20000);
    troubles = [];
    page.on("console", (message) => troubles.push(`console: ${message.text()}`));
    page.on("pageerror", (error) => troubles.push(`error: ${error.stack}`));
    page.on("dialog", (dialog) => troubles.push(`dialog: ${dialog.message()}`) && dialog.dismiss());
    page.on("request", (request) => request.url() !== url && troubles.push(`request: ${request.url()}`));
    await page.goto(url);
}

async function perform(name, ...parameters) {
    if (name === "troubles") return troubles;
    let result;
    if (name === "open") {
        await open(...parameters);
    } else {
        const [part, method] = name.split(".");
        result = await (method ? page[part][method](...parameters) : page[part](...parameters));
    }
    // The page lays itself out in one frame and draws in the next.
    for (let frame = 0; frame < 3; frame++) await page.evaluate(() => new Promise(requestAnimationFrame));
    return Buffer.isBuffer(result) ? null : result;
}

for await (const line of createInterface({ input: process.stdin })) {
    const reply = await perform(...JSON.parse(line)).then(
        (result) => ({ result: result ?? null }),
        (error) => ({ error: error.message }),
    );
    console.log(JSON.stringify(reply));
}
await browser.close();
