"""`Tagger`: a label for each token."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from sumparts.files.saving import open_output
from sumparts.nn import spans, tagged_files
from sumparts.nn.layers import (
    Bidirectional,
    SpellingInput,
    WordInput,
    dropout,
    frequent,
    spelling_features,
)
from sumparts.nn.lexicon import Lexicon
from sumparts.nn.model import Model, Vocabularies, commonest_share, in_batches, label_list, one_of
from sumparts.nn.reading import folded, is_file, labels_of, pair_of, placed, to_predict, tokens_of
from sumparts.nn.tagged_files import ConlluSentence
from sumparts.nn.token_columns import column_tokens
from sumparts.nn.training import Schedule
from sumparts.runtime.warning import warn

Tagged = tuple[list[str], list[Any]]

_CELLS: dict[str, type[nn.RNN | nn.LSTM]] = {"lstm": nn.LSTM, "elman": nn.RNN}
_SPELLING_SIZE = 48


class TaggerNetwork(nn.Module):
    def __init__(
        self,
        lexicon: Lexicon,
        vocabularies: Vocabularies,
        cell: str,
        hidden_size: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.labels, self.dropout = vocabularies["labels"], dropout
        self.label_ids = {label: number for number, label in enumerate(self.labels)}
        self.words = WordInput(lexicon, vocabularies["words"])
        self.spelling = SpellingInput(vocabularies["spelling"], _SPELLING_SIZE)
        self.context = Bidirectional(_CELLS[cell], lexicon.size + _SPELLING_SIZE, hidden_size)
        self.hidden = nn.Linear(2 * hidden_size, hidden_size)
        self.output = nn.Linear(hidden_size, len(self.labels))

    def forward(self, sentences: Sequence[Sequence[str]]) -> Tensor:
        tokens = [token for sentence in sentences for token in sentence]
        rows = torch.cat([self.words(tokens), self.spelling(tokens)], 1)
        rows = self.context(dropout(rows, self.dropout, self.training), [*map(len, sentences)])
        return self.output(self.hidden(dropout(rows, self.dropout / 2, self.training)).relu())

    def loss(self, examples: Sequence[Tagged]) -> Tensor:
        wanted = torch.tensor([self.label_ids[label] for _, labels in examples for label in labels])
        scores = self([tokens for tokens, _ in examples])
        return functional.cross_entropy(scores, wanted, label_smoothing=0.05)

    def tag(self, sentences: Sequence[Sequence[str]]) -> list[list[Any]]:
        def tag_batch(some: list[Sequence[str]]) -> list[list[Any]]:
            numbers = self(some).argmax(1).split([*map(len, some)])
            return [[self.labels[number] for number in row.tolist()] for row in numbers]

        return in_batches(tag_batch, sentences, [*map(len, sentences)])


class Tagger(Model):
    """Labels each token, such as with its part of speech, by reading the sentence both ways.

    Its data is a CoNLL-U file, or a file with a token and its label on each line and a blank line
    after each sentence. It may also be a list in which each sentence is `(tokens, labels)`, as two
    lists, or a list of `(token, label)` pairs.

    Args:
        wv: Word vectors, or a model that has them as `wv`.
        cell: `"lstm"`, or `"elman"` for the simple recurrent network.
        field: The field of CoNLL-U to learn and write: `"upos"`, `"xpos"`, `"feats"`, `"deprel"`
            or `"misc"`.
        hidden_size: The size of the state in each direction.
        dropout: The share of values that training drops. Raise it if validation peaks early.
        seed: The same seed repeats a run.

    Example:
        >>> from gensim.models import KeyedVectors
        >>> wv = KeyedVectors(2)
        >>> wv.add_vectors(["dogs", "bark"], [[1, 0], [0, 1]])
        >>> sentences = [(["dogs", "bark"], ["NOUN", "VERB"])] * 40
        >>> Tagger(wv).fit(sentences, epochs=3, progress=False).predict("dogs bark")
        ['NOUN', 'VERB']
    """

    _schedule = Schedule(epochs=6, learning_rate=4e-3, batch_tokens=800)

    def __init__(
        self,
        wv: Any,
        cell: str = "lstm",
        *,
        field: str = "upos",
        hidden_size: int = 128,
        dropout: float = 0.35,
        seed: int = 1,
    ) -> None:
        cell = one_of("cell", cell, list(_CELLS))
        field = one_of("field", field, tagged_files.LABEL_FIELDS)
        super().__init__([wv], hidden_size, dropout, seed, cell=cell, field=field)

    @property
    def labels(self) -> list[Any]:
        """The labels that training had, in order."""
        return list(self._trained().labels)

    def predict(self, sentences: Any, *, encoding: str = "utf-8") -> Any:
        """Label the tokens of sentences.

        Args:
            sentences: One string, a list of sentences, or a `pathlib.Path` to a file as for `fit`
                or to text with a sentence on each line. A sentence is a list of tokens, or a
                string, which `tokens` splits.

        Returns:
            A list of labels for each sentence, or one list for one string.
        """
        labels = self._trained().tag([tokens for tokens, _ in self._untagged(sentences, encoding)])
        return labels[0] if isinstance(sentences, str) else labels

    def tokens(self, text: str) -> list[str]:
        """Split a sentence as `predict` does: into words and punctuation, as in training."""
        return tokens_of(text, "The sentence", self._trained().words.split)

    def write_conllu(self, sentences: Any, path: Any, *, encoding: str = "utf-8") -> None:
        """Label sentences, and write them as CoNLL-U, in UTF-8.

        Args:
            sentences: As for `predict`. A CoNLL-U file keeps its comments and its other fields.
            path: A path, a URL or an open binary file.
        """
        untagged = [pair for pair in self._untagged(sentences, encoding) if pair[0]]
        labels = self.network.tag([tokens for tokens, _ in untagged])
        with open_output(path) as file:
            for (tokens, sentence), row in zip(untagged, labels, strict=True):
                text = (sentence or ConlluSentence.of(tokens)).text_with(
                    self._settings["field"], row
                )
                file.write(text.encode(errors="replace"))

    def score(self, data: Any, *, encoding: str = "utf-8") -> float:
        """Measure the share of tokens that get the right label.

        Args:
            data: Labelled sentences, as for `fit`.

        Returns:
            The accuracy, from 0 to 1.
        """
        return _accuracy(*self._found_and_wanted(data, encoding))

    def span_f1(self, data: Any, *, encoding: str = "utf-8") -> float:
        """Measure F1 over the spans that labels such as `B-PER`, `I-PER` and `O` mark.

        Args:
            data: Labelled sentences, as for `fit`.

        Returns:
            F1, from 0 to 1. A span counts only if its ends and its kind are right.

        Raises:
            ValueError: If the data is empty or malformed, or its labels don't mark spans.
        """
        return spans.span_f1(*self._found_and_wanted(data, encoding))

    def _found_and_wanted(self, data: Any, encoding: str) -> tuple[list[Any], list[Any]]:
        network, examples = self._trained(), self._examples(data, encoding, "test")
        wanted = [label for _, labels in examples for label in labels]
        strange = [label for label in wanted if label not in network.label_ids]
        if 10 * len(strange) > len(wanted):
            warn(
                f"{len(strange) / len(wanted):.0%} of these labels, such as {strange[0]!r:.40}, "
                "were not in training. Check that the data uses the same set of labels."
            )
        return network.tag([tokens for tokens, _ in examples]), [labels for _, labels in examples]

    def _untagged(self, given: Any, encoding: str) -> list[tuple[list[str], ConlluSentence | None]]:
        split, items = self._trained().words.split, to_predict(given, encoding)
        if is_file(given) and not isinstance(given, str):
            if tagged_files.is_conllu(given, items):
                return [(found.tokens, found) for found in tagged_files.conllu_sentences(items)]
            if (columns := column_tokens(items, self.labels)) is not None:
                return [(tokens, None) for tokens in columns]
        sentences = [tokens_of(item, place, split) for place, item in items]
        words = [item for _, item in items if isinstance(item, str) and item.strip()]
        if len(words) > 2 and all(len(word.split()) == 1 for word in words):
            warn(
                f"Each of the {len(words):,} sentences is one word, so it is tagged without "
                "context. To tag the words of one sentence, put their list in a list."
            )
        return [(tokens, None) for tokens in sentences]

    def _read(self, data: Any, encoding: str, training: bool = False) -> list[Tagged]:
        if is_file(data):
            return tagged_files.read_tagged(data, self._settings["field"], encoding)
        examples = [_tagged(item, place) for place, item in placed(data, "sentence")]
        return [example for example in examples if example[0]]

    def _sides(self, example: Tagged) -> list[list[str]]:
        return [example[0]]

    def _collect(self, examples: list[Tagged]) -> Vocabularies:
        tokens = [token for sentence, _ in examples for token in sentence]
        return {
            "words": frequent(map(folded, tokens), 2),
            "spelling": frequent((f for token in tokens for f in spelling_features(token)), 4),
            "labels": label_list(label for _, labels in examples for label in labels),
        }

    def _build(self, vocabularies: Vocabularies) -> TaggerNetwork:
        settings = {name: value for name, value in self._settings.items() if name != "field"}
        return TaggerNetwork(self._lexicons[0], vocabularies, **settings)

    def _validate(self, network: Any, examples: list[Tagged]) -> float:
        found, wanted = network.tag([e[0] for e in examples]), [e[1] for e in examples]
        if _mark_spans(examples) and spans.mark_spans(network.labels):
            return spans.span_f1(found, wanted)  # accuracy would reward finding nothing
        return _accuracy(found, wanted)

    def _trivial_score(self, examples: list[Tagged]) -> float:
        if _mark_spans(examples):
            return 0.0
        return commonest_share([label for _, labels in examples for label in labels])


def _mark_spans(examples: list[Tagged]) -> bool:
    return spans.mark_spans({label for _, labels in examples for label in labels})


def _accuracy(found: list[list[Any]], wanted: list[list[Any]]) -> float:
    pairs = [pair for rows in zip(found, wanted, strict=True) for pair in zip(*rows, strict=True)]
    return sum(ours == theirs for ours, theirs in pairs) / len(pairs)


def _tagged(item: Any, place: str) -> Tagged:
    if isinstance(item, str) or not isinstance(item, Iterable):
        raise TypeError(f"{place} must be (tokens, labels) or (token, label) pairs: {item!r:.60}.")
    parts = list(item)
    # Two tokens with their labels look like (tokens, labels), so only tuples are taken for pairs.
    are_pairs = not isinstance(item, tuple) and all(isinstance(part, tuple) for part in parts)
    if len(parts) == 2 and not are_pairs:
        tokens, labels = (part.split() if isinstance(part, str) else part for part in parts)
    else:
        pairs = [pair_of(part, f"Each item of {place}", "a token and a label") for part in parts]
        tokens, labels = [token for token, _ in pairs], [label for _, label in pairs]
    tokens, labels = tokens_of(tokens, place), labels_of(labels, place)
    if len(tokens) != len(labels):
        raise ValueError(f"{place} has {len(tokens)} tokens, but {len(labels)} labels.")
    return tokens, labels
