"""How far to trust a text that is shorter than nearly all those of training.

Every text's row has unit length, so one word would otherwise speak as loudly as a page.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize_scalar

from sumparts.arrays import Array, Ragged, offsets_of
from sumparts.classifier.calibration import Curve, log_loss
from sumparts.classifier.examples import Examples, token_rows
from sumparts.classifier.features import Features, stacked
from sumparts.documents.collection import Collection
from sumparts.documents.sums import SparseRows
from sumparts.documents.tokens import Texts, split_compounds

_SHORT_SHARE = 0.1  # of the training texts
_SNIPPETS, _SNIPPET_SCORES = 1500, 200_000
_USUAL_POWER = 1.0  # at which the words' evidence adds up
_PULL = 0.5  # towards that power, which is what decides with very few texts


@dataclass(frozen=True)
class Brevity:
    """Lengths are those of the texts' TF-IDF, before it is scaled."""

    full_length: float
    power: float = _USUAL_POWER

    @classmethod
    def of(cls, examples: Examples) -> "Brevity":
        return cls(float(np.quantile(examples.lengths[examples.lengths > 0], _SHORT_SHARE)))

    def trust(self, lengths: Array) -> Array:
        """The share of their way from the base rates that the texts' scores keep."""
        return (lengths / np.float32(self.full_length)).clip(max=1) ** np.float32(self.power)

    def fitted(
        self, scores: Array, snippets: "Snippets", truth: Array, weights: Array, curve: Curve,
        rates: Array, exclusive: bool,
    ) -> "Brevity":  # fmt: skip
        """With the power that suits some snippets of held-out texts."""
        resting = curve.scores_for(rates, exclusive)
        leads = scores - exclusive * scores.mean(axis=1, keepdims=True) - resting
        weights = weights * (snippets.lengths < self.full_length)
        weights = weights / np.bincount(snippets.texts)[snippets.texts]

        def loss(power: float) -> float:
            trust = Brevity(self.full_length, power).trust(snippets.lengths)
            log_odds = curve.log_odds(resting + trust[:, None] * leads)
            pull = _PULL * (power - _USUAL_POWER) ** 2
            return log_loss(log_odds, truth, weights, exclusive)[0] + pull

        best = minimize_scalar(loss, bounds=(0, 3), options={"xatol": 0.02})
        return Brevity(self.full_length, float(best.x))


@dataclass(frozen=True)
class Snippets:
    """Runs of words, of all sizes, cut from labelled texts."""

    texts: Array  # the example that each is from
    rows: SparseRows
    lengths: Array

    @classmethod
    def cut(
        cls, collection: Collection, features: Features, examples: Examples, allowed: Array,
        labels: int, seed: int,
    ) -> "Snippets":  # fmt: skip
        """From the examples whose places are `allowed`."""
        random = np.random.default_rng([seed, 3])
        texts = random.choice(allowed, min(_SNIPPETS, _SNIPPET_SCORES // labels, 5 * len(allowed)))
        texts = texts[np.argsort(examples.order[texts])]
        given, found, done = examples.order[texts], [], 0
        for block in collection.blocks:
            whole = collection.texts(block)
            rows = whole.rows.take(given[(given >= done) & (given < done + len(whole.rows))] - done)
            sizes = (rows.lengths ** random.random(len(rows))).astype(int).clip(max=rows.lengths)
            starts = rows.offsets[:-1] + random.integers(0, rows.lengths - sizes + 1)
            offsets = offsets_of(sizes)
            ids = rows.values[np.repeat(starts - offsets[:-1], sizes) + np.arange(offsets[-1])]
            if len(rows):
                cut = split_compounds(Texts(whole.words, Ragged(ids, offsets)))
                found.append(token_rows(cut, features))
            done += len(whole.rows)
        rows_of_blocks, lengths = zip(*found, strict=True)
        return cls(texts, stacked(rows_of_blocks), np.concatenate(lengths))
