"""The explorer's page: how long it takes to write, to open and to answer, and how right it is."""

import os
import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np

from benchmarks.harness import NOT_MEASURED, Bench, Cells, Job, Table
from sumparts import SumModel

NEEDS = ("openTSNE", "playwright")

# From Enter until the frame with the answer has been drawn.
_ASK = """async (text) => {
  const box = document.getElementById("query"), began = performance.now();
  box.value = text;
  box.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter" }));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
  const milliseconds = performance.now() - began;
  const texts = (row, selector) => [...row.querySelectorAll(selector)].map((e) => e.textContent);
  const rows = [...document.querySelectorAll("#neighbours li")].slice(0, 10);
  return [milliseconds, rows.map((row) => [texts(row, ".key")[0], texts(row, ".why bdi")])];
}"""


def write(job: Job, model_file: Path, workers: int) -> None:
    model = SumModel.load(model_file, workers=workers)
    with job.timed():
        model.explore(job.folder / "page.html")


def _cpu_seconds(tools: Any) -> float:
    metrics = tools.send("Performance.getMetrics")["metrics"]
    return next(one["value"] for one in metrics if one["name"] == "TaskDuration")


def in_browser(path: Path, model: SumModel, queries: int, rounds: int) -> Cells:
    from playwright.sync_api import sync_playwright

    terms, random = model.terms, np.random.default_rng(1)
    keys = [key for key in terms.index_to_key if key.replace(" ", "").isalpha()]
    sums = [[key] for key in random.choice(keys, queries).tolist()]
    sums += random.choice(keys[:5_000], (queries // 4, 3)).tolist()
    opening: list[float] = []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for _ in range(rounds):
            for context in browser.contexts:
                context.close()
            page = browser.new_context(offline=True, reduced_motion="reduce").new_page()
            tools = page.context.new_cdp_session(page)
            tools.send("Performance.enable", {"timeDomain": "threadTicks"})
            began = time.perf_counter()
            page.goto(path.resolve().as_uri())
            page.wait_for_selector("#query:enabled")
            page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
            opening.append(time.perf_counter() - began)
        cpu_to_open = _cpu_seconds(tools)
        texts = [one[0] if len(one) == 1 else "{} + {} − {}".format(*one) for one in sums]
        milliseconds, answers = zip(*(page.evaluate(_ASK, text) for text in texts), strict=True)
        cpu_per_query = (_cpu_seconds(tools) - cpu_to_open) / len(texts)
    agreed: list[bool] = []
    for one, answer in zip(sums, answers, strict=True):
        found = {key for key, _ in answer}
        agreed += [key in found for key, _ in terms.most_similar(one[:2], one[2:])]
    reasons = [why for answer in answers[:queries] for _, why in answer]
    leading: list[bool] = []
    for (key,), answer in zip(sums[: queries // 2], answers, strict=False):
        neighbour, why = answer[random.integers(len(answer))]
        contexts = {word for row in model.explain(key, neighbour)[:3] for word in row["contexts"]}
        leading += [word in contexts for word in why]
    return {
        "seconds to open, median": f"{median(opening):.1f}",
        "CPU seconds to open, main thread": f"{cpu_to_open:.1f}",
        "CPU milliseconds for a query, main thread, mean": f"{1000 * cpu_per_query:.0f}",
        "milliseconds for a query, median": f"{median(milliseconds):.0f}",
        "milliseconds for a query, 95th percentile": f"{np.quantile(milliseconds, 0.95):.0f}",
        "Python's top ten that the page finds": f"{np.mean(agreed):.1%}",
        "top ten neighbours that have a reason": f"{np.mean(list(map(bool, reasons))):.1%}",
        "reasons that are in explain's first three groups": f"{np.mean(leading):.1%}",
    }


def page(bench: Bench) -> Table:
    file = bench.model_file("wiki-small")
    run = bench.ours(partial(write, model_file=file, workers=bench.workers))
    model, path = SumModel.load(file), run.folder / "page.html"
    figures = {
        "words and terms": f"{len(model.terms):,}",
        "seconds to write": f"{run.seconds:.0f}",
        "CPU seconds to write": f"{run.cpu_seconds:.0f}",
        "MB": f"{path.stat().st_size / 1e6:.1f}",
    }
    if shutil.which("chromium"):
        figures |= in_browser(path, model, bench.size(200, 4), bench.rounds)
    else:
        figures["in Chromium"] = NOT_MEASURED
    note = f"The machine's load average was {os.getloadavg()[0]:.0f}."
    return replace(Table.of_figures(figures, "wiki-small"), note=note)


TABLES = {"page": page}
