"""A list of terms."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged
from sumparts.text.encoded import MARGIN
from sumparts.text.keys import key_to_bytes, keys_of
from sumparts.text.rules import UNSPACED_RUN

LONGEST_LISTED = MARGIN

TOKEN_END = b"\xfe"  # no key has this byte


@dataclass(frozen=True, eq=False)
class TermList:
    """Distinct terms. They are spelt out, since a listed one may hold a word that has no id."""

    spellings: Ragged  # each token's bytes, and then TOKEN_END

    @classmethod
    def of(cls, terms: Iterable[Sequence[Key]]) -> "TermList":
        spelt = (TOKEN_END.join(map(key_to_bytes, term)) + TOKEN_END for term in terms)
        return cls(Ragged.of_bytes(dict.fromkeys(spelt)))

    @classmethod
    def of_ids(cls, terms: Ragged, words: Ragged) -> "TermList":
        """Distinct `terms`, as ids into `words`."""
        tokens = words.take(terms.values)
        data = np.insert(tokens.values, tokens.offsets[1:], TOKEN_END[0])
        return cls(Ragged(data, tokens.offsets[terms.offsets] + terms.offsets))

    def __len__(self) -> int:
        return len(self.spellings)

    def take(self, rows: Array) -> "TermList":
        return TermList(self.spellings.take(rows))

    def __add__(self, other: "TermList") -> "TermList":
        return TermList(Ragged.joined([self.spellings, other.spellings]))

    def has(self, other: "TermList") -> Array:
        return self.spellings.table().find(*other.spellings.spans) >= 0

    def numbered(self, words: _fast.Table) -> Ragged:
        """Each term as ids in `words`, to which its words are added if they are missing."""
        data, (stops, offsets) = self.spellings.values, self._token_ends()
        ids = words.add(data, np.append(0, stops + 1)[:-1], stops, np.zeros(len(stops), np.int64))
        return Ragged(ids, offsets)

    def _token_ends(self) -> tuple[Array, Array]:
        """Where each token ends in the spellings, and the offsets of each term's tokens."""
        stops = np.flatnonzero(self.spellings.values == TOKEN_END[0])
        return stops, np.searchsorted(stops, self.spellings.offsets)

    def tokens(self) -> list[list[Key]]:
        ids = self.numbered(words := _fast.Table())
        return tokens_of(ids, keys_of(Ragged.of_table(words)[0]))

    def is_well_formed(self) -> bool:
        """A file's may not be."""
        data, offsets = self.spellings.values, self.spellings.offsets
        lengths = np.diff(self._token_ends()[1])
        fitting = ((lengths > 1) & (lengths <= LONGEST_LISTED)).all()
        return bool(fitting and (data[offsets[1:] - 1] == TOKEN_END[0]).all())


def key_of(tokens: Sequence[Key], delimiter: str = " ") -> str:
    """A term as it is written. Between two words of an unspaced script there is no delimiter."""
    words = list(map(str, tokens))
    if (key := delimiter.join(words)).isascii():
        return key
    unspaced = [bool(UNSPACED_RUN.fullmatch(word)) for word in words]
    joints = ["" if all(pair) else delimiter for pair in pairwise(unspaced)]
    return "".join(word + joint for word, joint in zip(words, [*joints, ""], strict=False))


def tokens_of(ids: Ragged, keys: list[Key]) -> list[list[Key]]:
    tokens, offsets = [keys[word] for word in ids.values.tolist()], ids.offsets.tolist()
    return [tokens[start:stop] for start, stop in pairwise(offsets)]
