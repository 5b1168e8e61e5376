"""The comparison's pictures."""

from pathlib import Path
from typing import Any

from matplotlib import pyplot
from matplotlib.ticker import FormatStrFormatter, NullFormatter

from benchmarks.report import file_name
from benchmarks.scoring import SIMILARITY, Result
from sumparts import plot
from sumparts.evaluation import Recall, Score

_MARKERS = "o.s.DdP^v<>Xh"
_LEAST_PHRASES = 20  # a length with fewer is mostly noise


def _recall(result: Result, suffix: str) -> Recall:
    scores = result.scores[0]
    by_length = {n: scores.get(f"R@1{suffix}, {n} words") for n in range(2, 9)}
    enough = {n: s for n, s in by_length.items() if s and (n == 2 or s["used"] >= _LEAST_PHRASES)}
    return Recall({}, {n: {1: Score(**s)} for n, s in enough.items()})


def _draw_recall(results: dict[str, Result], axes: Any) -> None:
    shown = {k: r for k, r in results.items() if "warm" not in k and "sample" not in k}
    for ax, suffix, title in zip(
        axes, ("", " centred"), ("as trained", "centred, unit length"), strict=True
    ):
        plot.recall_by_length({label: _recall(r, suffix) for label, r in shown.items()}, ax=ax)
        ax.set_title(title)
    axes[0].get_legend().remove()


def _draw_time(results: dict[str, Result], axes: Any) -> None:
    row_blocks = {
        "word similarity (mean Spearman)": lambda r: r.value(SIMILARITY),
        "analogies (%)": lambda r: 100 * r.value("all"),
        "Recall@1 (%), the better way": lambda r: 100 * max(r.value("R@1"), r.value("R@1 centred")),
    }
    for ax, (title, value) in zip(axes, row_blocks.items(), strict=True):
        for (label, result), marker in zip(results.items(), _MARKERS, strict=False):
            is_ours = "tuned" in label or "paper" in label
            colour = ("C3" if "tuned" in label else "C1") if is_ours else "0.5"
            colour = "C0" if label.startswith(("skip-gram", "CBOW", "FastText")) else colour
            ax.scatter(
                result.mean("seconds"), value(result), 55, colour, marker=marker, label=label
            )
        ax.set(xscale="log", xlabel="seconds", title=title)
        ax.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
        ax.spines[["top", "right"]].set_visible(False)
        ax.grid(alpha=0.25)
    axes[-1].legend(frameon=False, bbox_to_anchor=(1, 1), loc="upper left", fontsize=9)


def draw(name: str, results: dict[str, Result], out: Path) -> dict[str, str]:
    """Write the pictures, and return their paths from `out`."""
    pyplot.switch_backend("agg")
    (out / "figures").mkdir(parents=True, exist_ok=True)
    paths = {}
    for kind, row_blocks, painter in (("recall", 2, _draw_recall), ("time", 3, _draw_time)):
        figure, axes = pyplot.subplots(1, row_blocks, figsize=(11.5, 3.9), layout="constrained")
        painter(results, axes)
        figure.suptitle(name, parse_math=False)
        paths[kind] = f"figures/{file_name(name)}-{kind}.png"
        figure.savefig(out / paths[kind], dpi=100)
        pyplot.close(figure)
    return paths
