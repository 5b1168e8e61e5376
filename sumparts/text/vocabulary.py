"""Which words get a vector."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from gensim.utils import RULE_DISCARD, RULE_KEEP

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged, most_first
from sumparts.limits import MAX_VOCABULARY
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import keys_of

TrimRule = Callable[[Any, int, int], Any]


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """The words with a vector, and the others, which an update may still admit."""

    words: Ragged
    counts: Array
    rare_words: Ragged
    rare_counts: Array
    discarded: Array  # for each rare word, whether a trim_rule refused it

    @classmethod
    def empty(cls) -> "Vocabulary":
        return cls.of(Ragged.of_bytes([]), np.zeros(0, np.int64))

    @classmethod
    def of(cls, words: Ragged, counts: Array) -> "Vocabulary":
        """Exactly these words, in this order."""
        return cls(words, counts, Ragged.of_bytes([]), np.zeros(0, np.int64), np.zeros(0, bool))

    def __len__(self) -> int:
        return len(self.words)

    @cached_property
    def keys(self) -> list[Key]:
        return keys_of(self.words)

    @property
    def all_words(self) -> Ragged:
        """The words, and then the rare ones."""
        return Ragged.joined([self.words, self.rare_words])

    def lacks_any(self, words: Ragged) -> bool:
        """Whether any of `words` has never been seen, even as a rare one."""
        seen = self.all_words.table()
        return bool((seen.find(*words.spans) < 0).any())

    def grown(
        self, text: EncodedCorpus, min_count: int, max_size: int | None, trim_rule: TrimRule | None
    ) -> "Vocabulary":
        """With `text` counted too. Old words keep their ids, and new ones follow by frequency.

        Without a `trim_rule`, the words that an earlier one discarded stay out.
        """
        words, counts = text.words, text.counts
        if len(self):
            table = _fast.Table()
            table.add(*self.words.spans, self.counts)
            table.add(*self.rare_words.spans, self.rare_counts)
            table.add(*words.spans, counts)
            words, counts = Ragged.of_table(table)
        discarded = np.zeros(len(words), bool)
        known = discarded[len(self) : len(self) + len(self.discarded)]
        known[:] = self.discarded[: len(known)]
        candidates = len(self) + np.flatnonzero(counts[len(self) :])
        least = min_count
        if max_size is not None and len(self) + len(candidates) > max_size:
            # As in gensim, words that tie at the boundary are all left out.
            room = max(0, max_size - len(self))
            least = max(least, int(-np.sort(-counts[candidates])[room]) + 1)
        admitted = counts[candidates] >= least
        if trim_rule:
            pairs = zip(keys_of(words.take(candidates)), counts[candidates].tolist(), strict=True)
            verdicts = [trim_rule(key, count, least) for key, count in pairs]
            discarded[candidates] = [verdict == RULE_DISCARD for verdict in verdicts]
            admitted |= np.array([verdict == RULE_KEEP for verdict in verdicts], bool)
        admitted &= ~discarded[candidates]
        new, rare = candidates[admitted], candidates[~admitted]

        if len(self) + len(new) > MAX_VOCABULARY:
            raise ValueError(
                f"The vocabulary is past the limit of {MAX_VOCABULARY:,} words. Raise min_count."
            )
        if not len(self) + len(new):
            most = int(counts.max())
            cause = "trim_rule" if most >= least else f"min_count={min_count}"
            cause = f"max_final_vocab={max_size}" if min_count <= most < least else cause
            raise ValueError(f"{cause} leaves no word: the most frequent one occurs {most} times.")

        kept = np.concatenate([np.arange(len(self)), new[_ranking(words.take(new), counts[new])]])
        return Vocabulary(
            words.take(kept), counts[kept], words.take(rare), counts[rare], discarded[rare]
        )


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
