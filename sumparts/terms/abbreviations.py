"""A term's abbreviation: a word that is made of its initials, and keeps occurring beside it."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from sumparts import _fast
from sumparts.arrays import BREAK, Array, Key, Ragged
from sumparts.counts.cooccurrence import Window
from sumparts.phrases.english import load_lexicon
from sumparts.terms.term_list import TOKEN_END
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.keys import words_of
from sumparts.text.pieces import token_lines
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.vocabulary import Vocabulary

NONE = -1

_LONGEST_BYTES = 16
_LEAST_NEAR = 1.2  # in direct neighbours, which takes at least two occurrences
_LEAST_LIFT = 10  # and so many times what chance gives, which "no" passes for "nitric oxide"
_MOST_INNER_LETTERS = 2  # as the "na" of "mRNA", for "messenger RNA"
_LEAST_SHARE_IF_INNER = 0.05  # with less, its letters fit by chance
# It may stand for something longer, as "PKA" does beside "protein kinase", or be a plain word, as
# "star" is beside "surface temperature".
_LEAST_SHARE_IF_DOUBTFUL = 0.2
_LONGEST_LEFT_OUT = 3  # letters, of an inner word such as "of" or "and"
_LEAST_SHARE_IN_CAPITALS = 0.03  # beside the commonest spelling; less is a headline's "MRNA"
_WORD = re.compile(r"[^\W_]+")
# For each byte that is an ASCII letter or digit, a bit that doesn't depend on its case.
_LETTER_BITS = np.array([bytes([n]).isalnum() << (n | 32) % 64 for n in range(256)], np.uint64)


class AbbreviationFinder:
    def __init__(self, vocabulary: Vocabulary, window: Window) -> None:
        contexts, words, weights = window.contexts[0], vocabulary.words, window.weights[0]
        self.keys, self.neighbour = vocabulary.keys, float(weights.max())
        self.least = _LEAST_NEAR * self.neighbour
        self.by_chance = vocabulary.counts[:contexts] / vocabulary.counts.sum() * weights.sum()
        self.initials = np.full(window.columns, NONE, np.int16)  # of the words that are short
        short = np.flatnonzero((words.lengths > 1) & (words.lengths <= _LONGEST_BYTES))
        short = short[short < contexts]
        self.initials[short] = _initials(words)[short]
        self.words, self.is_short = words, (self.initials != NONE).astype(np.float32)

    def find(self, packed: tuple[Array, Array], spellings: Ragged, counts: Array) -> Array:
        """For some terms' rows of counts, each one's abbreviation as a word's id, or NONE."""
        near, words, offsets = _fast.large_counts(*packed, self.is_short, self.least, 0)
        rows = np.repeat(np.arange(len(counts)), np.diff(offsets))
        hits = np.flatnonzero(self.initials[words] == _initials(spellings)[rows])
        by_chance = counts[rows[hits]] * self.by_chance[words[hits]]
        hits = hits[near[hits] >= self.least + _LEAST_LIFT * by_chance]
        hits = hits[_may_abbreviate(self.words.take(words[hits]), spellings.take(rows[hits]))]
        hits = hits[np.argsort(near[hits], kind="stable")]
        shares = near[hits] / self.neighbour / counts[rows[hits]]
        plain, with_inner = np.full(len(counts), NONE), np.full(len(counts), NONE)
        for row, word, share in zip(rows[hits], words[hits], shares.tolist(), strict=True):
            short = str(self.keys[word])
            term = spellings[row].tobytes().replace(TOKEN_END, b" ").decode(errors="replace")
            if abbreviates(short, term, 0):
                plain[row] = word
            elif share >= _least_share(short, term) and abbreviates(short, term):
                with_inner[row] = word
        # Plain initials come first: beside "tumor necrosis factor", "TNFR" has one word more.
        return np.where(plain == NONE, with_inner, plain)


def _least_share(short: str, term: str) -> float:
    """Of nearness for each occurrence of the term, if `short` has more than its initials."""
    initials = "".join(word[0] for word in term.lower().split())
    is_plural = term.endswith("s") and short.lower() == f"{initials}s"
    goes_on = short.lower().startswith(initials) and not is_plural
    is_english = load_lexicon()[0].find(*words_of([short]).spans)[0] >= 0
    return _LEAST_SHARE_IF_DOUBTFUL if goes_on or is_english else _LEAST_SHARE_IF_INNER


def _may_abbreviate(words: Ragged, terms: Ragged) -> Array:
    """Whether each word has few enough letters, and only its term's. It spares `abbreviates`."""
    own, theirs = _LETTER_BITS[words.values], _LETTER_BITS[terms.values]
    starts, term_starts = words.offsets[:-1], terms.offsets[:-1]
    lacking = np.bitwise_or.reduceat(own, starts) & ~np.bitwise_or.reduceat(theirs, term_starts)
    most_letters = np.add.reduceat(theirs == 0, term_starts) + _MOST_INNER_LETTERS
    return (lacking == 0) & (np.add.reduceat(own != 0, starts) <= most_letters)


def _initials(words: Ragged) -> Array:
    """Each one's first byte, in lower case if it is ASCII."""
    return np.append(words.values, np.uint8(0))[words.offsets[:-1]] | 32


def abbreviates(short: str, term: str, inner: int = _MOST_INNER_LETTERS) -> bool:
    """Whether `short` is the term's initials, with up to `inner` more of its letters in order."""
    letters, words = "".join(_WORD.findall(short.lower())), _WORD.findall(term.lower())
    if not 1 < len(letters) <= len(words) + inner or len(words) < 2:
        return False
    if any(word.startswith(letters) or word == letters.removesuffix("s") for word in words):
        return False  # "gene expression" isn't "gen" or "genes"
    if short in term.split():
        return False  # nor is "t-cell lines" "t-cell"
    # Of "insulin-like growth factor", "like" may be left out. A term's last word may not.
    optional = {*_WORD.findall(" ".join(re.findall(r"-\w+", term.lower())))}
    spelt = {0}  # how many of the letters the words so far can give
    for place, word in enumerate(words):
        may_skip = 0 < place < len(words) - 1 and (
            len(word) <= _LONGEST_LEFT_OUT or word in optional
        )
        further = {stop for start in spelt for stop in _stops(letters, start, word)}
        spelt = further | spelt if may_skip else further
    return len(letters) in spelt


def _stops(letters: str, start: int, word: str) -> Iterator[int]:
    """How far `word` can spell the letters from `start` on, beginning with its initial."""
    if letters[start : start + 1] == word[0]:
        rest = iter(word)
        for stop, letter in enumerate(letters[start:], start + 1):
            if letter not in rest:
                return
            yield stop


def with_capitals_of(
    known: Sequence[str], text: EncodedCorpus, tokenizer: Tokenizer | None, keys: list[Key]
) -> list[str]:
    """The `known` spellings, and the text's likeliest for other words that it lower-cased.

    Only repeated spellings of the vocabulary's words are taken, so no one-off text is kept.
    """
    pieces, counts = text.capitalised
    if not len(pieces) or tokenizer is None or not tokenizer.is_builtin:
        return list(known)
    split = token_lines(pieces, Tokenizer(tokenizer.rule, lowercase=False))
    if split is not None:
        (lines, line_of), table = split, _fast.Table()
        ids = table.split(lines)
        line_at = np.cumsum(ids == BREAK)
        line_counts = np.bincount(line_of, counts, line_at[-1])
        counts = np.bincount(ids[ids != BREAK], line_counts[line_at[ids != BREAK]])
        pieces = Ragged.of_table(table)[0]
    spellings, wanted = {spelt.lower(): spelt for spelt in known}, set(keys)
    repeated = np.flatnonzero(counts > 1)
    found = zip(counts[repeated], map(bytes.decode, pieces.take(repeated).strings()), strict=True)
    # "pH" may be commoner, but it is "PH" that stands for "pulmonary hypertension".
    ranked = sorted(
        (-count if spelt.removesuffix("s").isupper() else -count * _LEAST_SHARE_IN_CAPITALS, spelt)
        for count, spelt in found
        if spelt.lower() in wanted and spelt not in wanted
    )
    for _, spelt in ranked:
        spellings.setdefault(spelt.lower(), spelt)
    return sorted(spellings.values())
