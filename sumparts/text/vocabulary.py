"""Which words get a vector."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from gensim.utils import RULE_DISCARD, RULE_KEEP

from sumparts.arrays import Array, Key, Ragged, most_first
from sumparts.limits import MAX_VOCABULARY
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.hashing import HashedCounts, salt_of, salted
from sumparts.text.keys import keys_of

TrimRule = Callable[[Any, int, int], Any]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words with a vector, and the others, which an update may still admit."""

    words: Ragged
    counts: Array
    salt: int  # of all the hashes that the model keeps
    left_out: HashedCounts = field(default_factory=HashedCounts)
    least_count: int = 0  # that a word needed, which max_final_vocab may have raised
    # Those of the latest text's words that are left out, and their counts in it. Never saved.
    rare_words: Ragged = field(default_factory=lambda: Ragged.of_bytes([]))
    rare_counts: Array = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls.of(Ragged.of_bytes([]), np.zeros(0, np.int64))

    @classmethod
    def of(cls, words: Ragged, counts: Array) -> "Vocabulary":
        """Exactly these words, in this order."""
        return cls(words, counts, salt_of_words(words, counts))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def keys(self) -> list[Key]:
        return keys_of(self.words)

    @property
    def all_words(self) -> Ragged:
        """The words, and then the rare ones."""
        return Ragged.joined([self.words, self.rare_words])

    def beside(self, text: EncodedCorpus) -> "Vocabulary":
        """The same, with the rare words of `text`."""
        rare = np.flatnonzero(text.ids_among(self.words)[:-1] < 0)
        return replace(self, rare_words=text.words.take(rare), rare_counts=text.counts[rare])

    def grown(
        self, text: EncodedCorpus, min_count: int, max_size: int | None, trim_rule: TrimRule | None
    ) -> "Vocabulary":
        """With `text` counted too. Old words keep their ids, and new ones follow by frequency.

        Only a word of `text` can join, since the others are known by their hashes alone.
        """
        salt = self.salt if len(self) else salt_of_words(text.words, text.counts)
        ids, old_counts = text.ids_among(self.words)[:-1], self.counts.copy()
        old_counts[ids[ids >= 0]] += text.counts[ids >= 0]
        words, in_text = text.words.take(np.flatnonzero(ids < 0)), text.counts[ids < 0]
        hashes = salted(words, salt)
        earlier = self.left_out.counts_of(hashes)
        counts, least = earlier + in_text, min_count
        if max_size is not None and len(self) + len(words) > max_size and len(words):
            # As in gensim, words that tie at the boundary are all left out.
            room = max(0, max_size - len(self))
            least = max(least, int(-np.sort(-counts)[room]) + 1)
        admitted = counts >= least
        if trim_rule:
            pairs = zip(keys_of(words), counts.tolist(), strict=True)
            verdicts = [trim_rule(key, count, least) for key, count in pairs]
            admitted |= np.array([verdict == RULE_KEEP for verdict in verdicts], bool)
            admitted &= np.array([verdict != RULE_DISCARD for verdict in verdicts], bool)
        new, rare = np.flatnonzero(admitted & (counts > 0)), np.flatnonzero(~admitted)

        if len(self) + len(new) > MAX_VOCABULARY:
            raise ValueError(
                f"The vocabulary is past the limit of {MAX_VOCABULARY:,} words. Raise min_count."
            )
        if not len(self) + len(new):
            most = int(counts.max())
            cause = "trim_rule" if most >= least else f"min_count={min_count}"
            cause = f"max_final_vocab={max_size}" if min_count <= most < least else cause
            raise ValueError(f"{cause} leaves no word: the most frequent one occurs {most} times.")

        new = new[_ranking(words.take(new), counts[new])]
        return Vocabulary(
            Ragged.joined([self.words, words.take(new)]),
            np.append(old_counts, counts[new]),
            salt,
            self.left_out.plus(hashes, np.where(admitted, -earlier, in_text)),
            least,
            words.take(rare),
            in_text[rare],
        )


def salt_of_words(words: Ragged, counts: Array) -> int:
    """It doesn't depend on their order."""
    return salt_of((words.hashes() * counts.astype(np.uint64)).sum(keepdims=True))


def _ranking(words: Ragged, counts: Array) -> Array:
    """Most frequent first. Ties go by spelling, so that the order of the text doesn't matter."""
    padded, places = np.append(words.values, np.zeros(8, np.uint8)), np.arange(8)
    heads = padded[words.offsets[:-1, None] + places] * (places < words.lengths[:, None])
    order = np.argsort(heads := heads.view(">u8")[:, 0].astype(np.uint64))
    order = order[most_first(counts[order])]
    same = (np.diff(counts[order]) == 0) & (np.diff(heads[order]) == 0)
    tied = np.flatnonzero(
        np.append(same, False)[: len(order)] | np.append(False, same)[: len(order)]
    )
    rows = order[tied]
    keys = zip((-counts[rows]).tolist(), words.take(rows).strings(), rows.tolist(), strict=True)
    order[tied] = [row for *_, row in sorted(keys)]
    return order
