"""Finding the items that score highest: among all, or in a large catalogue among the likely."""

from functools import cached_property

import numpy as np
from scipy import sparse

from sumparts import _fast
from sumparts.arrays import Array, Ragged, most_first, slices
from sumparts.items.recommender import Query, Scorer
from sumparts.items.weights import Sequences, places_in

_ITEMS_PER_PRODUCT = 1 << 17  # over the number of histories, so that the scores stay in cache
_MOST_KEPT_IN_ORDER = 512  # beyond this, sorting everything is quicker
_SPARE = 4  # finalists beyond those wanted, since BLAS rounds differently for each shape

_MOST_FOUND_BY_WALKING = 128
_BESTSELLERS = 1_024  # half by count, half by traits, and as many items without cooccurrences
_HOPS, _LEADERS = 2, 32
_ATTRIBUTES_FOLLOWED, _ITEMS_PER_ATTRIBUTE = 8, 32


class Search:
    def __init__(self, scorer: Scorer) -> None:
        self.scorer = scorer

    def recommend(
        self, histories: Sequences, banned: Ragged, allowed: Array | None, topn: int
    ) -> tuple[Array, Array]:
        """Each history's best items and their scores, which are the same in any batch."""
        query = self.scorer.query(histories)
        size = len(self.scorer.vectors if allowed is None else allowed)
        items = self.best(query, banned, allowed, max(1, min(topn + _SPARE, size)))
        scores = np.where(items < 0, -np.inf, self.scorer.scores(query, items))
        order = np.lexsort((items, -scores))[:, :topn]
        return np.take_along_axis(items, order, 1), np.take_along_axis(scores, order, 1)

    def best(self, query: Query, banned: Ragged, allowed: Array | None, k: int) -> Array:
        """Each history's k best among the sorted `allowed` items, or all. -1 fills a short row."""
        if not self.scorer.is_large or allowed is not None or k > _MOST_FOUND_BY_WALKING:
            return self._among_all(query, banned, allowed, k)
        found = np.array([self._by_walking(query, at, banned[at], k) for at in range(len(banned))])
        if (is_short := (found < 0).any(axis=1)).any():
            found[is_short] = self._among_all(query, banned, None, k)[is_short]
        return found

    def _among_all(self, query: Query, banned: Ragged, allowed: Array | None, k: int) -> Array:
        scorer, bans = self.scorer, np.full(len(banned.values), -np.inf, np.float32)
        boosts = sparse.csr_matrix((bans, banned.values, banned.offsets), query.boosts.shape)
        boosts = query.boosts + boosts
        boosts = (boosts if allowed is None else boosts[:, allowed]).tocoo()
        rows, size = boosts.shape
        step = max(1, size if k > _MOST_KEPT_IN_ORDER else _ITEMS_PER_PRODUCT // rows)
        blocks = slices(size, step)
        by_block = np.argsort((boosts.col // step).astype(np.uint16), kind="stable")
        ends = np.cumsum(np.bincount(boosts.col // step, minlength=len(blocks)))
        attributes = None if query.attributes is None else query.attributes.T.toarray("C")
        best, places = np.full((rows, k), -np.inf, np.float32), np.full((rows, k), -1, np.int32)
        for block, entries in zip(blocks, np.split(by_block, ends), strict=False):
            items = block if allowed is None else allowed[block]
            scores = query.vectors @ scorer.vectors[items].T
            scores *= scorer.inverse_lengths[items]
            scores += query.traits @ scorer.traits[items].T
            if attributes is not None:
                scores += (scorer.attributes[items] @ attributes).T
            scores[boosts.row[entries], boosts.col[entries] - block.start] += boosts.data[entries]
            if k <= _MOST_KEPT_IN_ORDER:
                _fast.keep_best(scores, block.start, best, places)
            else:
                order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
                places = np.where(np.take_along_axis(scores, order, 1) > -np.inf, order, -1)
        return places if allowed is None else np.append(allowed, -1)[places]

    @cached_property
    def _always_tried(self) -> Array:
        recommender = self.scorer.recommender
        unreached = np.flatnonzero(np.diff(recommender.cooccurrences.near.indptr) == 0)
        priors = np.einsum("it,t->i", self.scorer.traits, self.scorer.trait_weights)
        favoured = _highest(priors, _BESTSELLERS // 2)
        bestsellers = most_first(recommender.counts)[: _BESTSELLERS // 2]
        return _distinct(np.concatenate([bestsellers, favoured, unreached[-_BESTSELLERS:]]))

    @cached_property
    def _items_by_attribute(self) -> Ragged:
        """For each attribute, its items from the most popular down."""
        order = np.argsort(-self.scorer.traits[:, 0], kind="stable")
        columns = self.scorer.attributes[order].tocsc()
        return Ragged(order[columns.indices].astype(np.int32), columns.indptr)

    def _by_walking(self, query: Query, row: int, banned: Array, k: int) -> Array:
        """Score what has occurred with the history, the bestsellers, and the best of the history's
        attributes. Then go on to what has occurred with the items that lead."""
        scorer, near = self.scorer, self.scorer.recommender.cooccurrences.near
        own = slice(*query.boosts.indptr[row : row + 2])
        boosted, boosts = query.boosts.indices[own], query.boosts.data[own]
        tried, wanted = [boosted, self._always_tried], None
        if query.attributes is not None:
            own, lists = slice(*query.attributes.indptr[row : row + 2]), self._items_by_attribute
            present, values = query.attributes.indices[own], query.attributes.data[own]
            wanted, followed = np.zeros((1, len(lists)), np.float32), present[np.argsort(-values)]
            wanted[0, present] = values
            tried += [lists[at][:_ITEMS_PER_ATTRIBUTE] for at in followed[:_ATTRIBUTES_FOLLOWED]]

        def scored(items: Array) -> Array:
            scores = np.einsum("id,d->i", scorer.vectors.take(items, 0), query.vectors[row])
            scores *= scorer.inverse_lengths[items]
            scores += scorer.traits.take(items, 0) @ query.traits[row]
            if wanted is not None:
                scores += scorer.attribute_scores(wanted, items[None])[0]
            return scores

        items = _distinct(np.concatenate([*tried, banned]))
        scores = scored(items)
        scores[items.searchsorted(boosted)] += boosts
        scores[items.searchsorted(banned)] = -np.inf
        for _ in range(_HOPS):
            leaders = items[_highest(scores, max(k, _LEADERS))]
            found = near.indices[places_in(near.indptr[leaders], near.indptr[leaders + 1])[0]]
            found, known = _distinct(found), np.sort(items)
            found = found[known.take(known.searchsorted(found), mode="clip") != found]
            items, scores = np.append(items, found), np.append(scores, scored(found))
        best = _highest(scores, k)
        return np.append(items[best[scores[best] > -np.inf]], np.full(k, -1))[:k]


def _distinct(items: Array) -> Array:
    """As `np.unique`, which takes several times as long."""
    items = np.sort(items)
    return np.concatenate([items[:1], items[1:][items[1:] > items[:-1]]])


def _highest(scores: Array, k: int) -> Array:
    return np.argpartition(-scores, min(k, len(scores)) - 1)[:k]
