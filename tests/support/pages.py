"""Reading an explorer's page: what it stores, and what a browser shows of it."""

import gzip
import json
import re
from base64 import b64decode
from urllib.parse import urlencode

import numpy as np

# Notes the ink of each text that the map's latest frame drew.
WATCH_LABELS = """
const canvas = CanvasRenderingContext2D.prototype, { fillText, scale } = canvas;
canvas.scale = function (...sizes) { window.drawn = []; scale.apply(this, sizes); };
canvas.fillText = function (text, x, y) {
  const ink = this.measureText(text);
  drawn.push([text.slice(1, -1), x - ink.actualBoundingBoxLeft, y - ink.actualBoundingBoxAscent,
    x + ink.actualBoundingBoxRight, y + ink.actualBoundingBoxDescent]);
  fillText.call(this, text, x, y);
};
"""


def stored_in(html):
    stored = {}
    for name, kind, text in re.findall(r'data-name="(\w+)" data-type="(\w+)">([^<]*)', html):
        content = gzip.decompress(b64decode(text))
        stored |= json.loads(content) if kind == "json" else {name: np.frombuffer(content, kind)}
    return stored


class Visitor:
    """Someone who opens pages from disk with the network off. `trouble` must stay empty."""

    def __init__(self, browser, **settings):
        settings = {"offline": True, "reduced_motion": "reduce"} | settings
        self.page, self.trouble = browser.new_context(**settings).new_page(), []
        self.page.add_init_script(WATCH_LABELS)
        self.page.on("pageerror", self.trouble.append)
        self.page.on("console", self.trouble.append)
        self.page.on("dialog", self.trouble.append)
        self.page.on("request", self._note_request)

    def _note_request(self, request):
        if not request.url.startswith(("file:", "data:", "blob:")):
            self.trouble.append(request.url)

    def open(self, path, **fragment):
        self.page.goto("about:blank")
        self.page.goto(f"{path.as_uri()}#{urlencode(fragment, doseq=True)}")
        self.page.wait_for_selector("#query:enabled")
        return self.page

    def ask(self, text):
        self.page.fill("#query", text)
        self.page.press("#query", "Enter")
        return self.texts("#neighbours .key")

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def labels(self):
        """Each as its text, and its left, top, right and bottom."""
        return self.page.evaluate(
            "new Promise(done => requestAnimationFrame(() => setTimeout(() => done(drawn))))"
        )
