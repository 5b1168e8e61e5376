"""Pictures of vectors and of training. They need matplotlib, which the extra `plot` installs.

Each function draws on `ax`, by default a new figure's, and returns it. Save it with
`ax.figure.savefig(path)`. `kv` is any vectors, or a model that has them as `wv`. An unknown word is
a `KeyError`, and too little to draw a `ValueError`.
"""

from collections.abc import Iterable, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from scipy.cluster import hierarchy

from sumparts.arrays import Array
from sumparts.evaluation import Recall, phrase_recall
from sumparts.evaluation.tasks import as_phrase_vectors
from sumparts.queries.vectors import Phrase
from sumparts.runtime.extras import missing_extra
from sumparts.runtime.printing import printable
from sumparts.text.trees import Tree

try:
    from matplotlib import pyplot
    from matplotlib.axes import Axes
    from matplotlib.ticker import MaxNLocator
    from matplotlib.transforms import Bbox
except ImportError as error:
    raise missing_extra("Drawing", "matplotlib", "plot") from error

_AS_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}  # "$" is a word like any other
_MOST_CHANGES = 30
_MOST_TREE_WORDS = 100
_LABEL_PLACES = [(4, 3), (4, -11), (-4, 3), (-4, -11), (4, 14), (4, -22), (-4, 14), (-4, -22)]


def _axes(ax: Axes | None, height: float = 4.5, width: float = 7.5) -> Axes:
    ax = ax or pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def _label(phrase: Phrase) -> str:
    return " ".join(map(str, phrase)) if isinstance(phrase, list | tuple) else str(phrase)


def _unit_vectors(kv: KeyedVectors, phrases: Iterable[Phrase]) -> tuple[list[str], Array]:
    if isinstance(phrases, str):
        raise TypeError("Expected a list of words or phrases, not one string.")
    by_label = {_label(phrase): phrase for phrase in phrases}
    if len(by_label) < 2:
        raise ValueError("A picture needs at least two different words or phrases.")
    vectors = as_phrase_vectors(kv).compose_many(by_label.values()).astype(np.float64)
    return list(by_label), vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-30)


def word_map(
    kv: KeyedVectors,
    words: Iterable[Phrase] = (),
    pairs: Iterable[tuple[Phrase, Phrase]] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draw words and phrases as points, so that similar ones lie close together.

    The two axes are the principal components of the chosen vectors.

    Args:
        words: The words and phrases to show.
        pairs: More of them, each pair joined by an arrow, such as `("paris", "france")`.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> ax = word_map(kv, ["cat", "big car"], pairs=[("big", "large")])
        >>> ax.figure.savefig("map.png")
    """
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
        text = ax.annotate(
            printable(label), point, (0, 0), textcoords="offset points", size=9, **_AS_TEXT
        )
        for right, up in [*_LABEL_PLACES, _LABEL_PLACES[0]]:  # the first place that is free
            text.set(position=(right, up), horizontalalignment="left" if right > 0 else "right")
            if not text.get_window_extent().count_overlaps(taken):
                break
        taken.append(text.get_window_extent())
    return ax


def dendrogram(kv: KeyedVectors, words: Iterable[Phrase], ax: Axes | None = None) -> Axes:
    """Draw a tree that joins the most similar words and phrases first.

    Groups are joined by their average cosine distance.

    Args:
        words: The words and phrases to show.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> dendrogram(kv, ["big", "large", "cat", "car"]).figure.savefig("tree.png")
    """
    labels, vectors = _unit_vectors(kv, words)
    ax = _axes(ax, max(3, 0.25 * len(labels)))
    links = hierarchy.linkage(vectors, "average", "cosine")
    labels = list(map(printable, labels))
    hierarchy.dendrogram(links, labels=labels, orientation="right", leaf_font_size=9, ax=ax)
    for text in ax.get_yticklabels():
        text.set(**_AS_TEXT)
    ax.set_xlabel("cosine distance")
    return ax


def recall_by_length(
    systems: Any, phrases: Iterable[Phrase] | None = None, k: int = 1, ax: Axes | None = None
) -> Axes:
    """Draw how many of a phrase's words are found again from its mean, for each length of phrase.

    This is the paper's Figure 2, with 95% intervals. See `sumparts.evaluation.phrase_recall`.

    Args:
        systems: A model, its vectors or a `Recall`. For several lines, a dict of them by name.
        phrases: The phrases to measure on. By default, each model's `validation_phrases`.
        k: Which Recall@k to show.

    Example:
        >>> kv = KeyedVectors(2)
        >>> kv.add_vectors(["big", "large", "cat", "car"], [[1, 0], [1, 0.1], [0, 1], [-1, 1]])
        >>> recall_by_length(kv, ["big cat", "big large car"]).get_ylabel()
        'Recall@1 (%)'
    """
    given = None if phrases is None else list(phrases)
    has_names = isinstance(systems, Mapping) and not isinstance(systems, Recall)
    named = systems if has_names else {"": systems}
    ax, lines = _axes(ax), []
    for system in named.values():
        if not isinstance(system, Recall):
            scored = getattr(system, "validation_phrases", []) if given is None else given
            if not scored:
                raise ValueError(
                    "There are no phrases to measure recall on. Pass some as phrases=[...], "
                    "or use a model that has validation_phrases."
                )
            system = phrase_recall(system, scored, [k])
        elif any(k not in by_k for by_k in system.by_length.values()):
            raise ValueError(f"This Recall has no k={k}. It was measured for {list(system)}.")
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
            text.set(text=printable(str(name)), **_AS_TEXT)
    return ax


def training_curves(history: Any, ax: Axes | None = None) -> Axes:
    """Draw the two losses and the validation recall after each epoch.

    Each loss is divided by its highest value, so that all three curves fit on one scale.

    Args:
        history: A model, or its `history`.

    Example:
        >>> from gensim.test.utils import datapath
        >>> from sumparts import RawText, SumModel
        >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=20, epochs=1)
        >>> training_curves(model).figure.savefig("training.png")
    """
    records: Sequence[dict[str, Any]] = getattr(history, "history", history)
    if not records:
        raise ValueError(
            "There are no curves to draw, since the model has not trained for any epoch."
        )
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


def changes(records: Iterable[Mapping[str, Any]], ax: Axes | None = None) -> Axes:
    """Draw a bar for each changed word, beside its nearest words in the two corpora.

    Args:
        records: What `model.compare` returned, or a slice of it. The first 30 are drawn.

    Example:
        >>> record = {"word": "cell", "change": 9, "nearest_a": ["jail"], "nearest_b": ["phone"]}
        >>> changes([record]).figure.savefig("changes.png")
    """
    shown = list(islice(records, _MOST_CHANGES))
    if not shown:
        raise ValueError("There are no records to draw. Pass what model.compare returned.")
    ax, rows = _axes(ax, 1 + 0.3 * len(shown)), range(len(shown))
    ax.barh(rows, [record["change"] for record in shown], color="#c6dbef")
    ax.set_yticks(rows, [printable(str(record["word"])) for record in shown], **_AS_TEXT)
    for row, record in enumerate(shown):
        sides = (", ".join(map(str, record[side][:3])) for side in ("nearest_a", "nearest_b"))
        label, place = printable("  →  ".join(sides)), ax.get_yaxis_transform()
        ax.text(0.01, row, label, transform=place, va="center", size=9, clip_on=True, **_AS_TEXT)
    ax.set(xlabel="change beyond chance", ylim=(len(shown) - 0.4, -0.6))
    ax.set_title("nearest words in the first corpus  →  in the second", loc="left", size=9)
    return ax


def sentiment_tree(
    tree: Tree | str, labels: Sequence[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a sentence's tree, with the sentiment of each word and phrase.

    Args:
        tree: What `TreeSentiment.parse` returned, or a tree in brackets, of up to 100 words.
        labels: Every label, from the most negative (red) to the most positive (blue). By default
            they are 0 to 4. A tree with other labels is then drawn without colours.

    Example:
        >>> sentiment_tree("(1 (2 not) (4 (2 very) (3 good)))").figure.savefig("sentiment.png")
    """
    tree = Tree.from_string(tree) if isinstance(tree, str) else tree
    if not isinstance(tree, Tree):
        raise TypeError(f"Expected one tree, as from model.parse(sentence), not {tree!r:.60}.")
    if len(tree.words) > _MOST_TREE_WORDS:
        raise ValueError(f"A tree of more than {_MOST_TREE_WORDS} words is too large to draw.")
    scale = list(range(5) if labels is None else labels)
    strange = [label for label in tree.labels if label not in scale]
    if strange and labels is not None:
        raise ValueError(f"The tree has the label {strange[0]!r:.40}, which is not in labels.")
    colours = pyplot.get_cmap("RdBu")(np.linspace(0.2, 0.8, len(scale)))

    words, heights = list(map(printable, tree.words)), tree.heights
    widths = np.array([0.25 + 0.08 * min(max(len(word), 2), 40) for word in words])  # in inches
    ax = _axes(ax, 1.2 + 0.4 * heights[-1], 0.5 + widths.sum())
    places = list(widths.cumsum() - widths / 2)
    for node, parts in enumerate(tree.joins, len(words)):
        places.append(np.mean([places[part] for part in parts]))
        for part in parts:
            across = [places[node], places[part], places[part]]
            ax.plot(across, [heights[node], heights[node], heights[part]], color="0.6", linewidth=1)
    style = {"ha": "center", "va": "center", "size": 9, **_AS_TEXT}
    for label, place, height in zip(tree.labels, places, heights, strict=True):
        colour = "white" if strange else colours[scale.index(label)]
        box = {"boxstyle": "round,pad=0.35", "facecolor": colour, "edgecolor": "0.4"}
        ax.text(place, height, printable(str(label)), bbox=box, **style)
    for word, place in zip(words, places, strict=False):
        ax.text(place, -0.7, word, **style)
    ax.set(xlim=(0, widths.sum()), ylim=(-1, heights[-1] + 0.5))
    ax.set_axis_off()
    return ax
