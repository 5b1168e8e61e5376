"""From texts and labels to a `Scorer`: fit the members on folds, blend them, and fit on all."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array
from sumparts.classifier.blending import Blend, blend
from sumparts.classifier.brevity import Brevity, Snippets
from sumparts.classifier.examples import CONSTANT, Examples, as_scipy, make_examples, token_parts
from sumparts.classifier.features import (
    MOST_WORDS,
    Features,
    Vocabulary,
    choose_features,
    only,
    stacked,
    taken,
)
from sumparts.classifier.labels import Classes
from sumparts.classifier.members import LANES, Lesson, Member, NaiveBayes, sparse_members
from sumparts.classifier.ridge import MOST_UNLABELLED, Ridge, SelfTaught, Space
from sumparts.classifier.vectors import WordRows
from sumparts.classifier.weights import Scorer, WeightTable, pruned
from sumparts.documents.collection import Collection
from sumparts.documents.sums import SparseRows
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import BYTES_PER_WORKER, Need
from sumparts.runtime.pool import Pool

FOLDS = 5
_ENOUGH_HELD_OUT = 10_000
_MOST_HELD_OUT_SCORES = 2_000_000
_WORK_FOR_FOLDS = 1_500_000  # entries times groups of labels; one fold is used however large
_WEIGHTS_AT_ONCE = 4_000_000
_MOST_LANES = 64
_WHOLE_WORD_WEIGHTS = 1_000_000
_TOLERANCE = 0.1  # of pruning, in a score
_FEW_WEIGHTS = 1_000_000  # a smaller model is pruned less
_LEANINGS: dict[type, float] = {NaiveBayes: 0.3, Ridge: 2, SelfTaught: 7}  # beside an SVM's share
_MOST_GUESSED_LABELS = 500
_FEWEST_UNLABELLED = 10  # for each label


def choose_folds(labels: Any, weights: Array, entries: int) -> Array:
    """Each text's fold, or -1 if it is never held out, as the only text of a label is not.

    A fold is a run of each label's texts in their given order, the last run first. Neighbours are
    often near copies, and holding out one without the other would make the model too sure.
    """
    sizes, classes = labels.T @ (weights > 0), labels.shape[1]
    rarest = np.asarray(labels.multiply(1 / sizes.clip(1)).tocsr().argmax(axis=1)).ravel()
    groups = np.where(weights > 0, np.where(np.diff(labels.indptr), rarest, classes), classes + 1)
    counts, order = np.bincount(groups), np.argsort(groups, kind="stable")
    from_end = np.empty(len(groups), np.int64)
    from_end[order] = np.cumsum(counts)[groups[order]] - 1 - np.arange(len(groups))
    wanted = min(_ENOUGH_HELD_OUT, _MOST_HELD_OUT_SCORES // classes)
    parts = max(FOLDS, np.count_nonzero(weights) // wanted)
    # Small groups start in different folds, or the first fold would hold all of them.
    folds = ((from_end + (groups * 0.618) % 1) * parts / counts[groups]).astype(np.int64)
    affordable = _WORK_FOR_FOLDS // (entries * -(-classes // _MOST_LANES))
    used = max(1, min(affordable, wanted * parts // np.count_nonzero(weights)))
    is_alone = np.append(sizes < 2, [False, True])[groups] | (np.count_nonzero(weights) < FOLDS)
    return np.where(is_alone | (folds >= used), -1, folds)


@dataclass(frozen=True)
class _Run:
    examples: Examples
    parts: SparseRows
    labels: Any  # in the examples' order, as the next two are
    weights: Array
    folds: Array
    seed: int
    resources: Resources
    pool: Pool

    @property
    def label_groups(self) -> list[slice]:
        classes, rows = self.labels.shape[1], max(self.parts.columns, len(self.examples))
        most = min(_MOST_LANES, max(LANES, _WEIGHTS_AT_ONCE // rows))
        bounds = np.linspace(0, classes, max(1, classes // most) + 1).astype(int).tolist()
        return [slice(start, stop) for start, stop in pairwise(bounds)]

    def lesson(self, labels: slice, fold: int) -> Lesson:
        weights = self.weights * (self.folds != fold) if fold >= 0 else self.weights
        return Lesson(self.examples, self.labels[:, labels], labels, weights, fold, self.seed)

    def fit(self, member: Member, labels: slice, fold: int) -> Array:
        self.resources.budget.trim()  # what the last fit freed would count beside this one's
        return member.fit(self.lesson(labels, fold))

    def by_token(self, weights: Array) -> Array:
        if len(weights) == len(self.parts):
            return weights
        return only(self.parts, self.parts.ids < len(weights)).times(weights)

    def map(self, work: Any, tasks: Any) -> Iterator[Any]:
        width = max(LANES, *(group.stop - group.start for group in self.label_groups))
        table = 4 * width * self.parts.columns
        own = 2 * table + 12 * len(self.parts.ids) + (5 * width + 30) * len(self.examples)
        own += BYTES_PER_WORKER  # a shard that is read, and the copies that a member makes of it
        need = Need(2 * table, own, f"for {self.parts.columns:,} features")
        at_once = self.resources.budget.grant(need, self.pool.workers)
        return self.pool.map(work, tasks, min(at_once, self.pool.workers))


def _vector_members(
    run: _Run, space: Space, more: Sequence[Collection], features: Features, exclusive: bool
) -> list[Member]:
    """`more` has the unlabelled texts, if there are any."""
    labels, size = run.labels.shape[1], space.table.shape[1]
    unlabelled = np.zeros((0, size), np.float32)
    if any(map(len, more)):
        floats = min(MOST_UNLABELLED, len(more[0])) * (size + min(labels, _MOST_GUESSED_LABELS))
        run.resources.budget.grant(Need(12 * floats), run.pool.workers)
        unlabelled = space.sample(more[0], features, run.seed)
    ridge = Ridge(space, run.examples, run.weights, run.folds, unlabelled)
    if not exclusive or labels > min(_MOST_GUESSED_LABELS, len(unlabelled) / _FEWEST_UNLABELLED):
        return [ridge]
    starts = {
        fold: np.hstack([ridge.solve(run.lesson(some, fold)) for some in run.label_groups])
        for fold in range(-1, run.folds.max() + 1)
    }
    return [ridge, SelfTaught(space, unlabelled, starts)]


def _held_out_scores(run: _Run, members: Sequence[Member], rows: SparseRows, folds: Array) -> Array:
    """Members by rows by labels. Each row is scored by a fit that left out its fold."""
    by_fold = {fold: taken(rows, np.flatnonzero(folds == fold)) for fold in np.unique(folds)}
    scores = np.empty((len(members), len(rows), run.labels.shape[1]), np.float32)

    def judge(task: tuple[int, int, slice]) -> None:
        member, fold, labels = task
        weights = run.by_token(run.fit(members[member], labels, fold))
        scores[member, folds == fold, labels] = by_fold[fold].times(weights)

    tasks = list(product(range(len(members)), by_fold, run.label_groups))
    with run.pool.bar("choosing", len(tasks), " fits") as bar:
        for _ in run.map(judge, tasks):
            bar.update()
    return scores


def _blend(
    run: _Run, members: Sequence[Member], collection: Collection, features: Features,
    rates: Array, exclusive: bool,
) -> tuple[Blend, Brevity]:  # fmt: skip
    """With too few texts to hold any out, the members are judged on those that they learnt."""
    is_judged = run.folds >= 0
    if not (holds_out := is_judged.any()):
        is_judged = run.weights > 0
        is_judged &= np.cumsum(is_judged) * len(rates) <= _MOST_HELD_OUT_SCORES
    texts = np.flatnonzero(is_judged)
    snippets = Snippets.cut(collection, features, run.examples, texts, len(rates), run.seed)
    rows = stacked([run.examples.take(is_judged), snippets.rows])
    scores = _held_out_scores(run, members, rows, run.folds[np.append(texts, snippets.texts)])
    whole, short = np.split(scores, [len(texts)], axis=1)
    leanings = np.array([_LEANINGS.get(type(own), 1) for own in members])
    truth = run.labels[texts].toarray() > 0
    found = blend(whole, leanings, truth, run.weights[texts], rates, exclusive)
    brevity = Brevity.of(run.examples)
    if holds_out:
        judged_on = np.mean(run.folds[run.weights > 0] != run.folds.max())
        found = replace(found, curve=found.curve.for_more_texts(1 / judged_on, exclusive))
        blended = np.tensordot(found.factors.astype(np.float32), short, 1) + found.intercepts
        truth, weights = run.labels[snippets.texts].toarray(), run.weights[snippets.texts]
        brevity = brevity.fitted(blended, snippets, truth, weights, found.curve, rates, exclusive)
    return found, brevity


def _final_weights(
    run: _Run, members: Sequence[Member], factors: Array, vocabulary: Vocabulary, whole_words: int
) -> tuple[Any, Array]:
    """The blend on all the texts: a sparse matrix of parts by labels, and the intercepts."""
    parts, words, tokens = run.parts, len(vocabulary.words), len(run.parts)
    features, squares = vocabulary.features, run.examples.squares.copy()
    # New texts have a word as often as all the texts did, or half a time if none did.
    per_use = squares[:words].sum() / (vocabulary.frequencies @ features.words.rarities**2)
    squares[:words] = per_use * vocabulary.frequencies.clip(0.5) * features.words.rarities**2
    spelt = np.where(np.arange(tokens) < whole_words, 0, squares)
    spelt[:whole_words] = squares[words - 1] / 10  # for new words that resemble them
    squares = np.append(squares, (as_scipy(parts).T.power(2) @ spelt)[tokens:])
    squares[tokens - 1] = 0
    whole = SparseRows(parts.values, parts.ids, parts.offsets[: whole_words + 1], parts.columns)

    tolerance = _TOLERANCE * min(1, parts.columns * run.labels.shape[1] / _FEW_WEIGHTS)

    chosen, groups = np.flatnonzero(factors), run.label_groups
    fits = run.map(lambda task: run.fit(members[task[1]], task[0], -1), product(groups, chosen))
    columns, intercepts = [], []
    with run.pool.bar("training", len(groups) * len(chosen), " fits") as bar:
        for labels in groups:
            total = np.zeros((parts.columns, labels.stop - labels.start), np.float32)
            for member in chosen:
                weights = next(fits)
                weights *= np.float32(factors[member])
                total[: len(weights)] += weights
                del weights
                bar.update()
            total[:whole_words] = whole.times(total)
            intercepts.append(CONSTANT * total[tokens - 1])
            columns.append(pruned(total, squares, tolerance))
    return sparse.hstack(columns, "csc").tocsr(), np.concatenate(intercepts)


def train(
    collections: Sequence[Collection],
    classes: Classes,
    labels: Any,
    weights: Array,
    vectors: WordRows | None,
    seed: int,
    resources: Resources,
) -> Scorer:
    """The first collection has the `labels`. `vectors` are those of all the collections' words."""
    distinct, budget = sum(len(own.words) for own in collections), resources.budget
    setting_up = 100 * distinct + 600 * min(distinct, MOST_WORDS) + 40 * len(weights)
    need = Need(setting_up, purpose=f"for {distinct:,} distinct words")
    rates = labels.T @ weights.astype(float) / weights.sum(dtype=float)
    with serial_blas(), resources.pool(need) as pool:
        budget.grant(need, pool.workers)
        vocabulary = choose_features(collections, vectors.more_words if vectors else None, pool)
        features, parts = vocabulary.features, token_parts(vocabulary, pool)
        budget.grant(Need(40 * len(weights)), pool.workers)
        examples = make_examples(collections[0], features, seed, pool, budget)
        order = examples.order
        folds = choose_folds(labels, weights, examples.entries)[order]
        run = _Run(examples, parts, labels[order], weights[order], folds, seed, resources, pool)
        members = sparse_members(vocabulary, parts, classes)
        if folds.max() < 0:  # on the texts that it learnt, naive Bayes' noise looks like skill
            members = [own for own in members if not isinstance(own, NaiveBayes)]
        if vectors:
            space = Space.of(vectors, vocabulary)
            members += _vector_members(run, space, collections[1:], features, classes.exclusive)
        found, brevity = _blend(run, members, collections[0], features, rates, classes.exclusive)
        common = int(np.count_nonzero(vocabulary.frequencies > 1))
        whole_words = min(common, _WHOLE_WORD_WEIGHTS // len(classes))
        matrix, intercepts = _final_weights(run, members, found.factors, vocabulary, whole_words)

    # A pair without weights can go. Words and n-grams count in the lengths of rows, so they stay.
    words, tokens = len(features.words), len(parts)
    pairs = np.flatnonzero(np.diff(matrix.indptr[words:tokens]))
    ngrams = np.arange(tokens, parts.columns if matrix[tokens:].nnz else tokens)
    table = WeightTable.of(matrix[np.concatenate([np.arange(words), words + pairs, ngrams])])
    kept = features.pairs.take(pairs), features.ngrams.take(ngrams - tokens)
    features = replace(features, pairs=kept[0], ngrams=kept[1])
    shares = {own.name: float(share) for own, share in zip(members, found.shares, strict=True)}
    intercepts += found.intercepts
    return Scorer(
        classes, features, table, whole_words, intercepts, found.curve, brevity, rates, shares
    )
