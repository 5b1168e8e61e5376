"""Pictures. Each function takes an `Axes`, or makes one, and returns it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from scipy.cluster import hierarchy

from sumparts.arrays import Array
from sumparts.evaluation import Recall, phrase_recall
from sumparts.evaluation.tasks import with_helpers
from sumparts.queries.vectors import Phrase

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator
    from matplotlib.transforms import Bbox
except ImportError as error:
    raise ImportError('pictures need matplotlib: pip install "sumparts[plot]"') from error

_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" is a word like any other
_LABEL_PLACES = [(4, 3), (4, -11), (-4, 3), (-4, -11), (4, 14), (4, -22), (-4, 14), (-4, -22)]


def _axes(ax: Axes | None, height: float = 4.5) -> Axes:
    ax = ax or pyplot.subplots(figsize=(7.5, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _label(phrase: Phrase) -> str:
    return " ".join(map(str, phrase)) if isinstance(phrase, list | tuple) else str(phrase)


def _unit_vectors(kv: KeyedVectors, phrases: Iterable[Phrase]) -> tuple[list[str], Array]:
    if isinstance(phrases, str):
        raise TypeError("expected a list of words or phrases, not one string")
    by_label = {_label(phrase): phrase for phrase in phrases}
    if len(by_label) < 2:
        raise ValueError("a picture needs at least two words or phrases")
    vectors = with_helpers(kv).compose_many(by_label.values()).astype(np.float64)
    return list(by_label), vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)


def word_map(
    kv: KeyedVectors,
    words: Iterable[Phrase] = (),
    pairs: Iterable[tuple[Phrase, Phrase]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Words and phrases on their first two principal components, with an arrow for each pair."""
    pairs = list(pairs)
    paired = [phrase for first, second in pairs for phrase in (first, second)]
    labels, vectors = _unit_vectors(kv, words if isinstance(words, str) else [*words, *paired])
    left, values, _ = np.linalg.svd(vectors - vectors.mean(axis=0), full_matrices=False)
    points = np.pad(left * values, ((0, 0), (0, 1)))[:, :2]
    ax = _axes(ax, 5.5)
    ax.scatter(points[:, 0], points[:, 1], s=16, zorder=3)
    ax.set(xticks=[], yticks=[], xlabel="first component", ylabel="second component")
    ax.margins(0.15)
    for pair in pairs:
        start, end = (points[labels.index(_label(phrase))] for phrase in pair)
        ax.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": "0.6"})

    ax.figure.canvas.draw()  # the layout must be settled before labels are measured
    taken = [Bbox([centre - 3, centre + 3]) for centre in ax.transData.transform(points)]
    for label, point in zip(labels, points, strict=True):
        text = ax.annotate(label, point, (0, 0), textcoords="offset points", size=9, **_AS_TEXT)
        for right, up in [*_LABEL_PLACES, _LABEL_PLACES[0]]:  # the first place that is free
            text.set(position=(right, up), horizontalalignment="left" if right > 0 else "right")
            if not text.get_window_extent().count_overlaps(taken):
                break
        taken.append(text.get_window_extent())
    return ax


def dendrogram(kv: KeyedVectors, words: Iterable[Phrase], ax: Axes | None = None) -> Axes:
    """Words and phrases clustered by average cosine distance."""
    labels, vectors = _unit_vectors(kv, words)
    ax = _axes(ax, max(3, 0.25 * len(labels)))
    links = hierarchy.linkage(vectors, "average", "cosine")
    hierarchy.dendrogram(links, labels=labels, orientation="right", leaf_font_size=9, ax=ax)
    for text in ax.get_yticklabels():
        text.set(**_AS_TEXT)
    ax.set_xlabel("cosine distance")
    return ax


def recall_by_length(
    systems: Any, phrases: Iterable[Phrase] | None = None, k: int = 1, ax: Axes | None = None
) -> Axes:
    """The paper's Figure 2, with 95% intervals.

    `systems` is vectors, a model or a `Recall`, or a dictionary of them by name. A model is scored
    on its validation phrases unless `phrases` are given.
    """
    given = None if phrases is None else list(phrases)
    has_names = isinstance(systems, Mapping) and not isinstance(systems, Recall)
    named = systems if has_names else {"": systems}
    ax, lines = _axes(ax), []
    for system in named.values():
        if not isinstance(system, Recall):
            scored = getattr(system, "validation_phrases", []) if given is None else given
            system = phrase_recall(system, scored, [k])
        scores = [by_k[k] for by_k in system.by_length.values()]
        lengths = list(system.by_length)
        lines += ax.plot(lengths, [100 * score.value for score in scores], marker="o", markersize=4)
        low, high = 100 * np.array([score.interval for score in scores]).T
        ax.fill_between(lengths, low, high, color=lines[-1].get_color(), alpha=0.12, linewidth=0)
    ax.set(xlabel="words in the phrase", ylabel=f"Recall@{k} (%)", ylim=(0, 101))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    if has_names:
        legend = ax.legend(lines, ["name"] * len(lines), frameon=False, bbox_to_anchor=(1, 1))
        for text, name in zip(legend.get_texts(), named, strict=True):
            text.set(text=str(name), **_AS_TEXT)
    return ax


def training_curves(history: Any, ax: Axes | None = None) -> Axes:
    """Both losses, as shares of their highest value, and validation recall, by epoch.

    `history` is a model or its `history`.
    """
    records: Sequence[dict[str, Any]] = getattr(history, "history", history)
    if not records:
        raise ValueError("the model has no history: it has trained no epoch")
    ax = _axes(ax)
    for name in ("reconstruction_loss", "ranking_loss", "validation_recall"):
        values = np.array([record[name] for record in records], float)
        label = name.replace("_", " ")
        if name.endswith("loss"):
            label, values = f"{label} ÷ {values.max():.3g}", values / (values.max() or 1)
        ax.plot([record["epoch"] for record in records], values, marker="o", label=label)
    ax.set(xlabel="epoch", ylim=(0, 1.05))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.legend(frameon=False)
    return ax
