"""Which parts of a corpus a model has counted already.

A text's fingerprint is the sum of its sentences' hashes. So a file is known by what it says, under
any name or compression, and so is the old start of a file that has grown. A single sentence proves
nothing, since baskets repeat all the time. `CountedLines` knows a file that has changed otherwise.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from sumparts.arrays import Array
from sumparts.text.counted_lines import LINES_THAT_TELL, CountedLines
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.hashing import HashedCounts, salted


@dataclass(frozen=True, eq=False)
class CountedText:
    """What a model remembers of the text that it has counted, all as salted hashes."""

    corpora: tuple[int, ...] = ()  # a fingerprint for each call that counted text
    parts: Array = field(default_factory=lambda: np.zeros(0, np.uint64))  # of files, and corpora
    # The sentences that build_vocab has counted, until train has been given all of them.
    awaited: HashedCounts = field(default_factory=HashedCounts)
    lines: CountedLines = field(default_factory=CountedLines)

    def has_corpus(self, text: EncodedCorpus, salt: int) -> bool:
        return salted_fingerprint(text.fingerprint, salt) in self.corpora

    def with_corpus(self, text: EncodedCorpus, salt: int) -> "CountedText":
        return replace(self, corpora=(*self.corpora, salted_fingerprint(text.fingerprint, salt)))

    def with_files_of(self, text: EncodedCorpus, salt: int) -> "CountedText":
        starts, stops = _file_bounds(text)
        # A log may be read in mid-line, so a long one is known without its last line too.
        long = stops - starts > LINES_THAT_TELL
        starts = np.concatenate([starts, starts[long], starts[:1]])
        stops = np.concatenate([stops, stops[long] - 1, stops[-1:]])
        fingerprints = _sums_before(text, stops) - _sums_before(text, starts)
        return replace(self, parts=np.union1d(self.parts, salted(fingerprints, salt)))

    def new_sentences(self, text: EncodedCorpus, salt: int) -> Array:
        """A flag for each sentence: false in the longest counted start of its file or corpus."""
        known = np.union1d(self.parts, np.array(self.corpora, np.uint64))
        table = HashedCounts(known, np.ones(len(known), np.int8))
        starts, stops = _file_bounds(text)
        bases, first_new, counted_start = _sums_before(text, starts), starts.copy(), 0
        for first, sums in _running_sums(text):
            ends = first + 1 + np.arange(len(sums))
            files = np.searchsorted(stops, ends)
            found = table.rows_of(salted(sums - bases[files], salt)) >= 0
            np.maximum.at(first_new, files[found], ends[found])
            if len(starts) > 1:  # files that were counted only as one corpus
                found = table.rows_of(salted(sums, salt)) >= 0
                counted_start = ends[found].max(initial=counted_start)
        old = first_new.clip(counted_start, None).clip(None, stops) - starts
        runs = np.column_stack([old, stops - starts - old]).ravel()
        return np.repeat(np.tile([False, True], len(starts)), runs)

    def old_lines(self, text: EncodedCorpus, salt: int, is_new: Array) -> Array:
        """The places of sentences that pass for new, but are in a changed copy of earlier text."""
        return self.lines.found_in(text, salt, _file_bounds(text)[0], is_new)

    def awaiting(self, text: EncodedCorpus, salt: int) -> "CountedText":
        hashes = _sentences(text, salt)
        return replace(self, awaited=self.awaited.plus(hashes, np.ones(len(hashes), np.int8)))

    def awaits(self, text: EncodedCorpus, salt: int) -> bool:
        """Whether `text` is a part of what build_vocab has counted."""
        return bool(self.awaited and (self.awaited.rows_of(_sentences(text, salt)) >= 0).all())

    def given(self, text: EncodedCorpus, salt: int) -> "CountedText":
        """After train was given `text`. Parts may overlap, so all sentences stay until the end."""
        if not self.awaited:
            return self
        rows = self.awaited.rows_of(_sentences(text, salt))
        left = self.awaited.counts - np.bincount(rows[rows >= 0], minlength=len(self.awaited))
        awaited = HashedCounts(self.awaited.hashes, left.clip(0))
        return replace(self, awaited=awaited if awaited.counts.any() else HashedCounts())


def salted_fingerprint(fingerprint: int, salt: int) -> int:
    return int(salted(np.array([fingerprint], np.uint64), salt)[0])


def _sentences(text: EncodedCorpus, salt: int) -> Array:
    return salted(np.concatenate([part.read() for part in text.sentence_hashes]), salt)


def _file_bounds(text: EncodedCorpus) -> tuple[Array, Array]:
    """The first sentence of each file that has any, and the one after its last."""
    bounds = np.union1d(text.file_starts, [0, sum(map(len, text.sentence_hashes))])
    bounds = bounds.astype(np.int64)
    return bounds[:-1], bounds[1:]


def _running_sums(text: EncodedCorpus) -> Iterator[tuple[int, Array]]:
    """The fingerprint of the text up to each sentence's end, in parts, and where each begins."""
    first, total = 0, np.zeros(1, np.uint64)
    for part in filter(len, text.sentence_hashes):
        yield first, (sums := np.cumsum(part.read()) + total)
        first, total = first + len(sums), sums[-1:]


def _sums_before(text: EncodedCorpus, sentences: Array) -> Array:
    found = np.zeros(len(sentences), np.uint64)
    for first, sums in _running_sums(text):
        here = (sentences > first) & (sentences <= first + len(sums))
        found[here] = sums[sentences[here] - first - 1]
    return found
