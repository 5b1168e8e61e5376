"""`Translator`: from sentences in one language to sentences in another."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from typing import Any

import numpy as np
from sacrebleu.metrics import BLEU

from sumparts.arrays import Array
from sumparts.files.opening import shown_name
from sumparts.limits import whole_number
from sumparts.nn.beam import beam_search
from sumparts.nn.layers import frequent
from sumparts.nn.model import Model, Vocabularies, in_batches, one_of
from sumparts.nn.reading import composed, folded, is_file, pair_of, placed, to_predict, tokens_of
from sumparts.nn.training import Schedule
from sumparts.nn.translation_network import TranslationNetwork
from sumparts.runtime.guard import reads
from sumparts.runtime.warning import warn
from sumparts.text.tokenizer import Tokenizer

Pair = tuple[list[str], list[str]]

_WIDEST_BEAM = 100
_SEARCHED_TOKENS = 4_000  # source tokens times beams, in a batch
_LEAST_USEFUL_BLEU = 3.0
_ENDS = (".", "!", "?", "。")
_FEW_INNER_ENDS = 0.1  # for each source: with fewer, the network learns to stop at one
_ATTACHED_PUNCTUATION = re.compile(r"\w\w[.,!?](?!\S)")
_SPACED_PUNCTUATION = re.compile(r"\s[.,!?](?!\S)")


class Translator(Model):
    """Translates sentences, with a GRU encoder and decoder and beam search.

    Its data is two line-aligned files, as `(source_path, target_path)`, or a list of
    `(source, target)` pairs. Each sentence is a list of tokens, or a string. If the strings have
    punctuation attached to their words, it is split off. A tuple of two equally long lists,
    `(sources, targets)`, works too.

    Args:
        source_wv: Word vectors of the language to translate from.
        target_wv: Word vectors of the language to translate into.
        attention: Whether the decoder looks back at the source's words. Without it, the whole
            sentence passes through one vector, and translations are much worse.
        hidden_size: The size of the decoder's state. Raise it for far more than 30,000 pairs.
        dropout: The share of values that training drops. Raise it if validation peaks early.
        seed: The same seed repeats a run.

    Example:
        >>> from gensim.models import KeyedVectors
        >>> wv = KeyedVectors(4)
        >>> wv.add_vectors(["ja", "nein", "yes", "no"], np.eye(4))
        >>> pairs = [("ja", "yes"), ("nein", "no")] * 20
        >>> translator = Translator(wv, wv, hidden_size=32).fit(pairs, epochs=5, progress=False)
        >>> translator.predict("nein")
        'no'
    """

    _schedule = Schedule(epochs=5, learning_rate=4e-3, batch_tokens=1_000)

    def __init__(
        self,
        source_wv: Any,
        target_wv: Any,
        attention: bool = True,
        *,
        hidden_size: int = 256,
        dropout: float = 0.2,
        seed: int = 1,
    ) -> None:
        attention = one_of("attention", attention, (True, False))
        super().__init__([source_wv, target_wv], hidden_size, dropout, seed, attention=attention)

    @reads
    def predict(self, sentences: Any, beam_size: int = 5, *, encoding: str = "utf-8") -> Any:
        """Translate sentences.

        A line of several sentences, or one longer than any in training, is translated in parts.

        Args:
            sentences: One string, a list of sentences, or a `pathlib.Path` with one on each line.
                A string is split into words and punctuation as the training data was.
            beam_size: How many translations the search keeps. 1 is quickest.

        Returns:
            For each sentence, a string of tokens between spaces, which is empty if the sentence
            is. One string gives one string.
        """
        found = self._translated(self._sources(sentences, encoding), beam_size)
        texts = [" ".join(tokens) for tokens in found]
        return texts[0] if isinstance(sentences, str) else texts

    @reads
    def encode(self, sentences: Any, *, encoding: str = "utf-8") -> Array:
        """Give each sentence the vector that the decoder starts from.

        With `attention=False`, it is all that the decoder knows of the sentence.

        Args:
            sentences: As for `predict`.

        Returns:
            A row of `hidden_size` numbers for each sentence, or one vector for one string. An
            empty sentence gets zeros.
        """
        sources, network = self._sources(sentences, encoding), self.network
        rows = in_batches(lambda some: network.encode(some).summary, sources, [*map(len, sources)])
        vectors = np.zeros((len(sources), network.start.in_features), np.float32)
        for vector, row in zip(vectors, rows, strict=True):
            vector[: len(row)] = row
        return vectors[0] if isinstance(sentences, str) else vectors

    @reads
    def score(self, data: Any, beam_size: int = 5, *, encoding: str = "utf-8") -> float:
        """Measure BLEU, from 0 to 100, on the tokens as they are given.

        Args:
            data: Sentences and their right translations, as for `fit`.
            beam_size: As for `predict`.

        Returns:
            sacreBLEU's score of the whole set.
        """
        self._trained()
        sources, targets = zip(*self._examples(data, encoding, "test"), strict=True)
        return bleu(self._translated(sources, beam_size), targets)

    def _translated(self, sources: Sequence[list[str]], beam_size: int) -> list[list[str]]:
        """The network stops where the sources of training did, so it is given no more at once."""
        (longest,), ends = self._vocabularies["longest"], self._vocabularies.get("ends", [])
        parts = [_parts(source, longest, ends) for source in sources]
        found = iter(_translate(self.network, [*chain.from_iterable(parts)], beam_size))
        return [[token for _ in some for token in next(found)] for some in parts]

    def _sources(self, sentences: Any, encoding: str) -> list[list[str]]:
        split = self._trained().source.split
        return [tokens_of(item, place, split) for place, item in to_predict(sentences, encoding)]

    def _read(self, data: Any, encoding: str, training: bool = False) -> list[Pair]:
        pairs, half_empty, aligned = [], [], _aligned(data, encoding)
        sources, targets = (
            _split([pair[side] for pair in aligned], lexicon.tokenizer)
            for side, lexicon in enumerate(self._lexicons)
        )
        for ((place, _), (target_place, _)), source, target in zip(
            aligned, sources, targets, strict=True
        ):
            pair = source, [*map(composed, target)]
            if any(pair) and not all(pair):
                half_empty.append(target_place if pair[0] else place)
            if all(pair) or (any(pair) and not training):
                pairs.append(pair)
        if half_empty:
            warn(
                f"{half_empty[0]} is empty on one side only. Pairs like that, {len(half_empty):,} "
                f"in all, are {'left out' if training else 'scored'}. Check that the sides align."
            )
        return pairs

    def _sides(self, example: Pair) -> Pair:
        return example

    def _collect(self, examples: list[Pair]) -> Vocabularies:
        inner = Counter(token for source, _ in examples for token in source[:-1])
        targets = [token for _, target in examples for token in target]
        # Rare words teach the network when to copy, unless they are most of what there is.
        target_words = frequent(targets, 2)
        if 2 * sum(map(set(target_words).__contains__, targets)) < len(targets):
            target_words = frequent(targets, 1)
        return {
            "source": frequent((folded(token) for source, _ in examples for token in source), 2),
            "target": target_words,
            "longest": [max(len(source) for source, _ in examples)],
            "ends": [end for end in _ENDS if inner[end] < _FEW_INNER_ENDS * len(examples)],
        }

    def _build(self, vocabularies: Vocabularies) -> TranslationNetwork:
        words = vocabularies["source"], vocabularies["target"]
        return TranslationNetwork(self._lexicons, *words, **self._settings)

    def _validate(self, network: Any, examples: list[Pair]) -> float:
        found = _translate(network, [source for source, _ in examples], 1)
        return bleu(found, [target for _, target in examples])

    def _trivial_score(self, examples: list[Pair]) -> float:
        return _LEAST_USEFUL_BLEU


def bleu(found: Sequence[Sequence[str]], wanted: Sequence[Sequence[str]]) -> float:
    # The effective order matters only if no translation has four words, which would score 0.
    metric = BLEU(tokenize="none", force=True, effective_order=True)
    score = metric.corpus_score([*map(" ".join, found)], [[*map(" ".join, wanted)]]).score
    return min(100.0, score)


def _translate(network: Any, sources: list[list[str]], beam_size: int) -> list[list[str]]:
    width = whole_number("beam_size", beam_size, 1, _WIDEST_BEAM)
    # A short sentence costs as much as a long one at the output layer.
    costs = [len(source) and len(source) + 5 for source in sources]
    return in_batches(
        lambda some: beam_search(network, some, width), sources, costs, _SEARCHED_TOKENS // width
    )


def _split(sentences: list[tuple[str, Any]], tokenizer: Tokenizer) -> list[list[str]]:
    """One side's tokens. Text that someone has tokenised keeps its tokens, such as `mr.`."""
    text = "\n".join(sentence for _, sentence in sentences if isinstance(sentence, str))
    is_raw = len(_ATTACHED_PUNCTUATION.findall(text)) > len(_SPACED_PUNCTUATION.findall(text))
    return [
        tokens_of(sentence, place, tokenizer if is_raw else str.split)
        for place, sentence in sentences
    ]


def _parts(source: list[str], longest: int, ends: Sequence[str]) -> list[list[str]]:
    """Cut after each sentence, and then evenly where a sentence is still too long."""
    ends = _ENDS if len(source) > longest else ends
    cuts = [  # not after an initial or a short title, such as "Dr ."
        place
        for place, (token, following) in enumerate(pairwise(source), 1)
        if token in ends and following[0].isalnum() and place > 1 and len(source[place - 2]) > 2
    ]
    parts = []
    for start, stop in pairwise([0, *cuts, len(source)]):
        bounds = np.linspace(start, stop, -((start - stop) // longest) + 1).round().astype(int)
        parts += [source[first:last] for first, last in pairwise(bounds)]
    return parts


def _aligned(data: Any, encoding: str) -> list[tuple[tuple[str, Any], tuple[str, Any]]]:
    """Each source and its target, with their places."""
    if is_file(data):
        raise TypeError("A translator needs two files. Pass them as (source_path, target_path).")
    is_two = isinstance(data, tuple | list) and len(data) == 2
    is_two_lists = isinstance(data, tuple) and not any(isinstance(side, tuple) for side in data)
    if not (is_two and (is_two_lists or all(map(is_file, data)))):
        pairs = [(at, pair_of(item, at, "sentences")) for at, item in placed(data, "pair")]
        return [((at, source), (at, target)) for at, (source, target) in pairs]
    sides = [placed(side, "sentence", encoding) for side in data]
    shorter, longer = sorted(sides, key=len)
    for place, extra in longer[len(shorter) :]:
        if tokens_of(extra, place):  # blank lines at the end of one file do no harm
            names = [shown_name(side) if is_file(side) else "the list" for side in data]
            raise ValueError(
                f"{place} has no counterpart: {names[0]} has {len(sides[0]):,} lines, and "
                f"{names[1]} has {len(sides[1]):,}. The two must be aligned line by line."
            )
    return list(zip(*sides, strict=False))
