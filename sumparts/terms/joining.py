"""Text with each term made into one token, as gensim's `Phrases` gives it."""

import copy
from collections.abc import Iterable, Iterator
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import UNKNOWN, Key, Ragged
from sumparts.terms.term_list import TermList, key_of
from sumparts.text.keys import keys_of
from sumparts.text.rawtext import RawText
from sumparts.text.tokenizer import Tokenizer


class Joiner:
    """Where terms overlap, the one that begins first is taken, and of those the longest."""

    def __init__(self, terms: TermList, ignores_case: bool) -> None:
        self.terms, self.ignores_case = terms, ignores_case
        ids = terms.numbered(words := _fast.Table())
        self.id_of = {key: number for number, key in enumerate(keys_of(Ragged.of_table(words)[0]))}
        self.matcher, self.lengths = _fast.TermMatcher(ids.values, ids.offsets), ids.lengths

    def __reduce__(self) -> tuple[Any, ...]:
        return Joiner, (self.terms, self.ignores_case)

    def join(self, sentence: Iterable[Key], delimiter: str) -> list[Key]:
        if isinstance(sentence, str | bytes) or not isinstance(sentence, Iterable):
            raise TypeError(f"Each sentence must be a list of tokens, not {sentence!r:.60}.")
        tokens = sought = list(sentence)
        if self.ignores_case:
            sought = [
                t.lower() if isinstance(t, str) and t not in self.id_of else t for t in tokens
            ]
        ids = np.array([self.id_of.get(token, UNKNOWN) for token in sought], np.int32)
        terms, starts = self.matcher.find(ids)
        # The longest at each start is found last.
        stops = dict(zip(starts.tolist(), (starts + self.lengths[terms]).tolist(), strict=True))
        joined, done = list[Key](), 0
        for start, stop in stops.items():
            if start >= done:
                joined += [*tokens[done:start], key_of(tokens[start:stop], delimiter)]
                done = stop
        return joined + tokens[done:]


class JoinedCorpus:
    """It is joined as it is read, and can be read as often as the corpus itself."""

    def __init__(self, corpus: Any, joiner: Joiner, delimiter: str) -> None:
        self.corpus, self.joiner, self.delimiter = corpus, joiner, delimiter

    def __iter__(self) -> Iterator[list[Key]]:
        return (self.joiner.join(sentence, self.delimiter) for sentence in self.corpus)

    def __len__(self) -> int:
        return len(self.corpus)

    def __bool__(self) -> bool:
        return True  # without asking for a length, which a stream lacks

    def __getitem__(self, number: int) -> list[Key]:
        return self.joiner.join(self.corpus[number], self.delimiter)


def join_terms(text: Any, joiner: Joiner, delimiter: str, tokenizer: Tokenizer | None) -> Any:
    """`text` is one sentence if it begins with a token, and otherwise a corpus."""
    if isinstance(text, RawText):  # which may be readable only once
        if tokenizer:
            text, wanted = copy.copy(text), tokenizer.as_asked(text.tokenizer, text.lowercase)
            text.tokenizer, text.lowercase = wanted.rule, wanted.lowercase
        return JoinedCorpus(text, joiner, delimiter)
    first = next(rest := iter(text), None)
    whole = text if rest is not text or first is None else chain([first], rest)
    if first is None or isinstance(first, str | Integral):
        tokens = list(whole)
        if len(tokens) > 1 and all(" " in str(token) for token in tokens):
            raise TypeError("These are texts, not tokens. Pass RawText.from_texts(texts).")
        return joiner.join(tokens, delimiter)
    if rest is text:  # so that whoever needs two passes sees that it has only one
        return (joiner.join(sentence, delimiter) for sentence in whole)
    return JoinedCorpus(text, joiner, delimiter)
