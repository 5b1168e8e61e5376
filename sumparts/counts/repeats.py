"""Whether a call's text is new to the model, or has been counted already.

The decision is for the whole call. Sentences repeat, and baskets repeat all the time, so one that
was seen before proves nothing. But a text in which every sentence was seen before is a part of the
old one, unless the old one is so repetitive that new text would look the same.
"""

from dataclasses import dataclass, field

from sumparts.text.encoded import EncodedCorpus
from sumparts.text.sample import SentenceSample

_CHANCE = 0.01  # that new text would have only old sentences; below it, the text is old


@dataclass(frozen=True)
class Verdict:
    is_new: bool
    reason: str
    repeated_share: float = 0.0  # of a new text's sentences, where they can't be chance repeats


@dataclass(frozen=True, eq=False)
class CountedText:
    """What a model remembers of the text that it has counted."""

    fingerprints: tuple[int, ...] = ()
    sample: SentenceSample = field(default_factory=SentenceSample.empty)
    awaited: bool = False  # build_vocab counted the last text, and train hasn't been given it whole

    def plus(self, text: EncodedCorpus, awaited: bool) -> "CountedText":
        fingerprints = (*self.fingerprints, text.fingerprint)
        return CountedText(fingerprints, self.sample.plus(text.sample), awaited)

    def judge(self, text: EncodedCorpus, has_new_words: bool) -> Verdict:
        if text.fingerprint in self.fingerprints:
            return Verdict(False, "it has the same sentences as an earlier corpus")
        limit = min(self.sample.limit, text.sample.limit)
        given = text.sample.up_to(limit)
        known = self.sample.counts_of(given.hashes)
        # By Good and Turing's rule, this share of fresh sentences would be unknown.
        novelty = (self.sample.counts == 1).sum() / max(1, self.sample.counts.sum())
        if has_new_words or not known.all() or not len(self.sample.hashes):
            repeated = float((known > 0).mean()) if len(known) >= 20 and novelty > 0.5 else 0.0
            return Verdict(True, "it has sentences that the model hasn't seen", repeated)
        # A sample drawn with replacement, or a corpus given twice, has some sentences too often.
        if 2 * given.counts.clip(max=known).sum() < given.counts.sum():
            return Verdict(True, "its sentences occur more often than the model has counted them")
        if (1 - novelty) ** len(known) < _CHANCE:
            return Verdict(False, "all its sentences are among those counted")
        if self.awaited:
            return Verdict(False, "it looks like a part of what build_vocab counted")
        return Verdict(True, "its sentences were seen before, but in this corpus sentences repeat")
