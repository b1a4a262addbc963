"""Headless Chromium, through viewer-export/html/browser.mjs."""

import json
import shutil
import subprocess
from pathlib import Path

import harness

PAGE = harness.ROOT / "viewer-export" / "html"
CHROMIUM = shutil.which("chromium")
AVAILABLE = CHROMIUM and (PAGE / "node_modules" / "playwright-core").exists()


class Browser:
    def __init__(self):
        command = ["node", PAGE / "browser.mjs"]
        self.process = harness.start(command, {"CHROMIUM": CHROMIUM}, stdin=subprocess.PIPE, stderr=None)

    def close(self):
        self.process.communicate("", 60)

    def __call__(self, method, *parameters):
        """Calls a method of Playwright's page, and returns once the page has drawn the outcome."""
        print(json.dumps([method, *parameters]), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert "error" not in reply, f"{reply['error']}\n{self('troubles')}"
        return reply["result"]

    def open(self, path, **options):
        self("open", Path(path).resolve().as_uri(), options)

    def text(self, selector):
        return self("innerText", selector).replace("\N{NO-BREAK SPACE}", " ")

    def box(self, selector):
        """Scrolls an element into view, and gives its x, y, width and height in the window."""
        element = f"document.querySelector({json.dumps(selector)})"
        self("evaluate", f"{element}.scrollIntoView({{block: 'center'}})")
        box = self("evaluate", f"{element}.getBoundingClientRect().toJSON()")
        return box["x"], box["y"], box["width"], box["height"]

    def hover(self, x, y):
        """The tooltip's text at a point, on one line."""
        self("mouse.move", x, y)
        return " ".join(self.text("#tooltip").split()) if self("isVisible", "#tooltip") else ""
