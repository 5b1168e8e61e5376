"""Noticing that a tokeniser doesn't suit the text, from what one reading of it shows."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy as np
import regex

from sumparts.arrays import Array, Ragged
from sumparts.runtime.warning import warn
from sumparts.text.tokenizer import Tokenizer

_PIECES_KEPT = 500
# Wikipedia, news and novels are well under this share, and biomedical text is well over it.
_LEAST_SHARE_OF_TERMS = 0.004
_LEAST_MERGED_TERMS = 10
_TERM = regex.compile(r"(?<![\p{L}\p{Nd}])\p{L}+-?\p{Nd}[\p{L}\p{Nd}]*")
_DIGITS = regex.compile(r"\p{Nd}+")

# A run of letters that is longer than words are in a script that is written without spaces.
_UNSEGMENTED = regex.compile(
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー]{6}|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]{16}"
)
_LEAST_UNSEGMENTED_BYTES = 18
_LEAST_UNSEGMENTED_SHARE = 0.2
_LONG_WORDS_CHECKED = 2_000


@dataclass(frozen=True)
class NumberedTerms:
    """The repeated pieces of a text, such as ``(IL-6)``, in which a digit follows a letter."""

    occurrences: int = 0
    most_frequent: Counter[bytes] = field(default_factory=Counter)

    @classmethod
    def among(cls, pieces: Ragged, counts: Array) -> "NumberedTerms":
        text = pieces.values
        digits = np.flatnonzero(text - np.uint8(ord("0")) < 10)
        before = digits - 1 - (text[digits - 1] == ord("-"))
        rows = np.searchsorted(pieces.offsets, digits, "right") - 1
        after_letter = (text[before.clip(0)] | 32) - np.uint8(ord("a")) < 26
        rows = np.unique(rows[after_letter & (before >= pieces.offsets[rows]) & (counts[rows] > 1)])
        kept = rows[np.argsort(-counts[rows], kind="stable")[:_PIECES_KEPT]]
        frequent = dict(zip(pieces.take(kept).strings(), counts[kept].tolist(), strict=True))
        return cls(int(counts[rows].sum()), Counter(frequent))

    def plus(self, other: "NumberedTerms") -> "NumberedTerms":
        if not other.occurrences:
            return self
        frequent = (self.most_frequent + other.most_frequent).most_common(_PIECES_KEPT)
        return NumberedTerms(self.occurrences + other.occurrences, Counter(dict(frequent)))

    def merged_groups(self) -> list[list[str]]:
        """Terms that differ only in their digits, the most frequent first."""
        groups: dict[str, dict[str, str]] = defaultdict(dict)
        for piece, _ in self.most_frequent.most_common():
            for term in _TERM.findall(piece.decode()):
                groups[_DIGITS.sub("0", term.lower())].setdefault(term.lower(), term)
        return [list(terms.values()) for terms in groups.values() if len(terms) > 1]


def warn_if_misread(
    words: Ragged, counts: Array, terms: NumberedTerms, tokenizer: Tokenizer | None
) -> None:
    """Warn if distinct terms became one word, or if whole clauses did."""
    for message in (
        _merged_terms(terms, int(counts.sum())),
        _unsegmented(words, counts, tokenizer),
    ):
        if message:
            warn(message)


def _merged_terms(terms: NumberedTerms, tokens: int) -> str | None:
    if terms.occurrences <= _LEAST_SHARE_OF_TERMS * tokens:
        return None
    groups = terms.merged_groups()
    if (merged := sum(map(len, groups))) < _LEAST_MERGED_TERMS:
        return None
    examples = "; ".join(f"{first!r:.30} and {second!r:.30}" for first, second, *_ in groups[:3])
    return (
        f'The "paper" tokenizer reads all digits as NUMBER, which merges at least {merged:,} '
        f"distinct terms of this text with others, such as {examples}. To keep them apart, train "
        'a new model on RawText(..., tokenizer="technical"), or with --tokenizer technical.'
    )


def _unsegmented(words: Ragged, counts: Array, tokenizer: Tokenizer | None) -> str | None:
    text_bytes = words.lengths * counts
    is_long = words.lengths >= _LEAST_UNSEGMENTED_BYTES
    if tokenizer is None:  # ready tokens that recur are meant, as the names of products are
        is_long &= counts < 5
    long_words = np.flatnonzero(is_long)
    long_share = text_bytes[long_words].sum() / max(1, text_bytes.sum())
    if long_share < _LEAST_UNSEGMENTED_SHARE:
        return None
    rows = long_words[:: 1 + len(long_words) // _LONG_WORDS_CHECKED]
    sample = [word.decode(errors="replace") for word in words.take(rows).strings()]
    found = np.array([bool(_UNSEGMENTED.search(word)) for word in sample])
    share = long_share * np.average(found, weights=text_bytes[rows])
    if share < _LEAST_UNSEGMENTED_SHARE:
        return None
    return (
        f"About {share:.0%} of this text is unsegmented: it has no spaces between its words, so "
        f"whole clauses such as {sample[found.argmax()][:20]!r} count as one word, and the vectors "
        'will be useless. To split it, train a new model on RawText(..., tokenizer="icu"), or '
        'with --tokenizer icu, after pip install "sumparts[icu]".'
    )
