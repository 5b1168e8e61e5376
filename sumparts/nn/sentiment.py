"""`TreeSentiment`: a label for a sentence and for each of its phrases."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from sumparts.arrays import Array
from sumparts.nn.layers import frequent
from sumparts.nn.model import Model, Vocabularies, commonest_share, in_batches, label_list, one_of
from sumparts.nn.reading import folded, labels_of, placed, to_predict, tokens_of
from sumparts.nn.training import Schedule
from sumparts.nn.tree_building import join_best_first
from sumparts.nn.tree_network import CELLS, TreeNetwork
from sumparts.runtime.warning import warn
from sumparts.text.trees import Tree

_START_OF_TREE = re.compile(r"\s*\(\s*([^\s()]+)\s*(\()?")


class TreeSentiment(Model):
    """Labels sentences by joining their words and phrases, two at a time, up a tree.

    Its data is a file with a bracketed binary tree on each line, such as `(1 (2 not) (3 good))`,
    or a list of such strings or of `Tree`s. The labels may be any numbers or words.

    Args:
        wv: Word vectors, or a model that has them as `wv`.
        cell: How two parts are joined. `"lstm"` is the most accurate. `"recursive"` is one tanh
            layer, and `"mean"` the mean of the words, which is blind to their order.
        hidden_size: The size of a phrase's vector.
        dropout: The share of values that training drops. Raise it if validation peaks early.
        seed: The same seed repeats a run.

    Example:
        >>> from gensim.models import KeyedVectors
        >>> wv = KeyedVectors(3)
        >>> wv.add_vectors(["good", "bad", "film"], np.eye(3))
        >>> trees = ["(4 (4 good) (2 film))", "(0 (0 bad) (2 film))"] * 20
        >>> model = TreeSentiment(wv).fit(trees, epochs=5, progress=False)
        >>> model.predict("good film")
        4
        >>> print(model.parse("bad film"))
        (0 (0 bad) (2 film))
    """

    _schedule = Schedule(epochs=8, learning_rate=7e-3, batch_tokens=1_200)

    def __init__(
        self,
        wv: Any,
        cell: str = "lstm",
        *,
        hidden_size: int = 100,
        dropout: float = 0.45,
        seed: int = 1,
    ) -> None:
        super().__init__([wv], hidden_size, dropout, seed, cell=one_of("cell", cell, list(CELLS)))

    @property
    def labels(self) -> list[Any]:
        """The labels that training had, in order."""
        return list(self._trained().labels)

    def parse(self, sentences: Any, *, encoding: str = "utf-8") -> Any:
        """Label every word and phrase.

        Args:
            sentences: One sentence, a list of them, or a `pathlib.Path` with one on each line.
                A sentence is a `Tree`, a bracketed tree whose labels are ignored, plain text, or
                in a list, a list of tokens. For the last two, a tree is built by joining the
                best-fitting neighbours first.

        Returns:
            A `Tree` for each sentence, or one for one. An empty sentence gets None.

        Raises:
            ValueError: If a tree is malformed, or a sentence has more than 1,000 tokens.
        """
        labels, is_one = self.labels, isinstance(sentences, str | Tree)
        items = (
            [("", sentences)] if isinstance(sentences, Tree) else to_predict(sentences, encoding)
        )
        trees = self._with_trees([self._tree_or_tokens(item, place) for place, item in items])
        results = [
            replace(tree, labels=tuple(labels[n] for n in rows.argmax(1))) if tree else None
            for tree, rows in zip(trees, _probabilities(self.network, trees), strict=True)
        ]
        return results[0] if is_one else results

    def predict(self, sentences: Any, *, encoding: str = "utf-8") -> Any:
        """Label whole sentences.

        Args:
            sentences: As for `parse`.

        Returns:
            A label for each sentence, or one for one. An empty sentence gets None.

        Raises:
            ValueError: If a tree is malformed, or a sentence has more than 1,000 tokens.
        """
        trees = self.parse(sentences, encoding=encoding)
        if isinstance(trees, list):
            return [tree and tree.label for tree in trees]
        return trees and trees.label

    def score(
        self, data: Any, *, binary: bool = False, given_trees: bool = True, encoding: str = "utf-8"
    ) -> float:
        """Measure the share of whole sentences that get the right label.

        Args:
            data: Labelled trees, as for `fit`.
            binary: Whether to ask only if a sentence is below or above the middle of the labels,
                which must be numbers. Sentences at the middle are left out.
            given_trees: Whether to use the data's trees. If not, the model builds its own, as it
                does for plain sentences.

        Returns:
            The accuracy, from 0 to 1.
        """
        network, trees = self._trained(), self._examples(data, encoding, "test")
        wanted = [tree.label for tree in trees]
        if strange := set(wanted) - set(network.labels):
            warn(f"Training had no label {min(strange, key=str)!r:.40}, so it is never predicted.")
        if not given_trees:
            trees = self._with_trees([list(tree.words) for tree in trees])
        if not binary:
            return _accuracy(network, trees, wanted)
        if not all(isinstance(label, int) for label in (*network.labels, *wanted)):
            raise ValueError("binary=True needs labels that are whole numbers, such as 0 to 4.")
        middle = (network.labels[0] + network.labels[-1]) / 2
        sides = np.sign(np.array(wanted) - middle)
        if not sides.any():
            raise ValueError("Every sentence is neutral, so binary=True has nothing to score.")
        roots = np.array([rows[-1] for rows in _probabilities(network, trees)])
        leanings = roots @ np.sign(np.array(network.labels) - middle)
        return float((np.sign(leanings) == sides)[sides != 0].mean())

    def _tree_or_tokens(self, item: Any, place: str) -> Tree | list[str]:
        start = isinstance(item, str) and _START_OF_TREE.match(item)
        if isinstance(item, Tree):
            return item
        # Plain text may begin with a bracket too, as in "(2 stars) Dull."
        if start and item.rstrip().endswith(")"):
            is_leaf = len(item.split()) == 2 and start[1] in map(str, self.labels)
            if is_leaf or start[2] or re.search(r"\)\s*\)", item):
                return _tree(item, place)
        elif start and start[2]:
            return _tree(item, place)
        return tokens_of(item, place, self.network.words.split)

    def _with_trees(self, sentences: list[Any]) -> list[Any]:
        """Trees stay as they are, tokens get one, and an empty sentence becomes an empty list."""

        def build(some: list[list[str]]) -> list[Tree]:
            lengths, words = [*map(len, some)], [token for tokens in some for token in tokens]
            fits = self.network.neighbours(self.network.words(words), lengths).split(lengths)
            return [join_best_first(s, fit.tolist()) for s, fit in zip(some, fits, strict=True)]

        lengths = [0 if isinstance(item, Tree) else len(item) for item in sentences]
        built = in_batches(build, sentences, lengths)
        return [new or old for new, old in zip(built, sentences, strict=True)]

    def _read(self, data: Any, encoding: str, training: bool = False) -> list[Tree]:
        items = placed(data, "tree", encoding)
        return [_labelled(it, at) for at, it in items if not isinstance(it, str) or it.strip()]

    def _sides(self, example: Tree) -> list[tuple[str, ...]]:
        return [example.words]

    def _collect(self, examples: list[Tree]) -> Vocabularies:
        words = [folded(word) for tree in examples for word in tree.words]
        # A word that occurs once may be private, unless the vectors have it already.
        repeated, lexicon = set(frequent(words, 2)), self._lexicons[0]
        return {
            "words": [w for w in frequent(words, 1) if w in repeated or lexicon.row(w) is not None],
            "labels": label_list(label for tree in examples for label in tree.labels),
        }

    def _build(self, vocabularies: Vocabularies) -> TreeNetwork:
        words, labels = vocabularies["words"], vocabularies["labels"]
        return TreeNetwork(self._lexicons[0], words, labels, **self._settings)

    def _validate(self, network: Any, examples: list[Tree]) -> float:
        return _accuracy(network, examples, [tree.label for tree in examples])

    def _trivial_score(self, examples: list[Tree]) -> float:
        return commonest_share([tree.label for tree in examples])


def _tree(item: Any, place: str) -> Tree:
    if not isinstance(item, str | Tree):
        raise TypeError(f"{place} must be a Tree or a bracketed string, not {item!r:.60}.")
    try:
        return item if isinstance(item, Tree) else Tree.from_string(item)
    except ValueError as error:
        raise ValueError(f"{place}: {error}") from None


def _labelled(item: Any, place: str) -> Tree:
    tree = _tree(item, place)
    tokens_of(tree.words, place)
    return replace(tree, labels=tuple(labels_of(tree.labels, place)))


def _probabilities(network: Any, trees: list[Any]) -> list[Array]:
    lengths = [len(tree.words) if tree else 0 for tree in trees]
    return in_batches(lambda some: [rows.numpy() for rows in network(some)], trees, lengths)


def _accuracy(network: Any, trees: list[Tree], wanted: list[Any]) -> float:
    found = [network.labels[rows[-1].argmax()] for rows in _probabilities(network, trees)]
    return sum(a == b for a, b in zip(found, wanted, strict=True)) / len(wanted)
