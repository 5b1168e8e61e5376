"""The methods of `SumModel` that recommend items."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Key, Ragged
from sumparts.items.capability import ItemsPart
from sumparts.items.fitting import untuned_recommender
from sumparts.items.recommender import HISTORIES_PER_TASK, Recommender, Scorer
from sumparts.items.top_cooccurrences import TopCooccurrences
from sumparts.limits import whole_number
from sumparts.pipeline.base import BaseModel
from sumparts.queries.caches import fingerprint
from sumparts.queries.histories import as_history, known_rows
from sumparts.queries.lookup import float32_vectors
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.guard import reads
from sumparts.runtime.pool import Pool
from sumparts.state import ModelState

Ranking = list[tuple[Key, float]]

_FINALISTS_PER_TASK = 1 << 16  # their vectors are gathered


class ItemMethods(BaseModel):
    def recommend(
        self,
        history: Iterable[Key],
        topn: int = 10,
        exclude_seen: bool = True,
        candidates: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
    ) -> Ranking:
        """Recommend what comes next in a sequence, or what else belongs in a basket.

        Args:
            history: Items, with the latest last. Unknown ones are ignored, and a history with no
                known item gets the most popular items.
            topn: How many items to return, at most.
            exclude_seen: Whether to leave out the history's own items.
            candidates: Choose only among these, such as what is in stock. Unknown ones are ignored.
            exclude: Leave these out.

        Returns:
            The best items as ``(key, score)``. A score is a log of odds, so it can be compared only
            with others for the same history.

        Raises:
            TypeError: If `history` is a string and not a list.
            RuntimeError: If the model is not trained, or is of text and was saved with
                ``trainable=False``.

        Example:
            >>> from sumparts import SumModel
            >>> visits = [list(range(start, start + 5)) for start in range(100)] * 25
            >>> model = SumModel(visits, recipe="items", vector_size=16)
            >>> model.recommend([40, 41])[0][0]
            42
            >>> [key for key, score in model.recommend([40, 41], candidates=[7, 43])]
            [43, 7]
        """
        return self.recommend_many([history], topn, exclude_seen, candidates, exclude)[0]

    @reads
    def recommend_many(
        self,
        histories: Iterable[Iterable[Key]],
        topn: int = 10,
        exclude_seen: bool = True,
        candidates: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
    ) -> list[Ranking]:
        """Do `recommend` for many histories, on the model's `workers` threads.

        It gives the same answers, many times faster, and never holds a score for every user and
        item at once.

        Args:
            histories: Lists of items, or `Sessions`.
            topn: How many items each history gets, at most.
            exclude_seen: Whether to leave out each history's own items.
            candidates: Choose only among these, for every history.
            exclude: Leave these out, for every history.

        Returns:
            A list of ``(key, score)`` for each history.

        Raises:
            TypeError: If a history is a string and not a list.
            RuntimeError: As for `recommend`.

        Example:
            >>> from sumparts import SumModel
            >>> visits = [list(range(start, start + 5)) for start in range(100)] * 25
            >>> model = SumModel(visits, recipe="items", vector_size=16)
            >>> [answer[0][0] for answer in model.recommend_many([[40, 41], [7]])]
            [42, 8]
        """
        state, wv, topn = self._trained(), self._phrase_vectors(), whole_number("topn", topn, 0)
        version = state.part(ItemsPart).recommender or state.statistics, fingerprint(wv.vectors)
        scorer = wv._caches.get("scorer", lambda: _scorer(state, wv, self.workers), version)
        allowed, keys = _allowed_rows(wv, candidates, exclude), wv.index_to_key
        size = max(1, min(HISTORIES_PER_TASK, _FINALISTS_PER_TASK // max(1, min(topn, len(wv)))))

        def answer(rows: Ragged) -> list[Ranking]:
            banned = rows if exclude_seen else Ragged.of_ids([[]] * len(rows))
            items, scores = scorer.recommend(rows, banned, allowed, topn)
            return [
                [(keys[item], score) for item, score in zip(*row, strict=True) if item >= 0]
                for row in zip(items.tolist(), scores.tolist(), strict=True)
            ]

        batches = list(_batches(histories, size, wv))
        if len(batches) == 1:  # starting threads would take longer than one answer
            return answer(batches[0])
        with Pool(self.workers) as pool, serial_blas():
            return [ranking for rankings in pool.map(answer, batches) for ranking in rankings]


def _rows(lists: list[list[Key]], wv: PhraseVectors) -> Ragged:
    return known_rows(lists, wv.key_to_index, len(wv.vectors))


def _batches(histories: Iterable[Iterable[Key]], size: int, wv: PhraseVectors) -> Iterator[Ragged]:
    remaining = map(as_history, histories)
    while batch := list(islice(remaining, size)):
        yield _rows(batch, wv)


def _allowed_rows(
    wv: PhraseVectors, candidates: Iterable[Key] | None, exclude: Iterable[Key] | None
) -> Array | None:
    if candidates is None and exclude is None:
        return None
    allowed = np.full(len(wv), candidates is None)
    for name, keys in (("candidates", candidates), ("exclude", exclude)):
        if keys is not None:
            allowed[_rows([as_history(keys, name)], wv).values] = name == "candidates"
    return np.flatnonzero(allowed)


def _scorer(state: ModelState, wv: PhraseVectors, workers: int) -> Scorer:
    """A model of text, or one in mid-training, has no recommender, so one is made from counts."""
    recommender = state.part(ItemsPart).recommender
    if recommender is None:
        if state.statistics.count_blocks is None:
            raise RuntimeError(
                "recommend needs counts, and this model was saved without them. Train with "
                "recipe='items', which keeps what it needs even with trainable=False."
            )
        with Pool(workers) as pool:
            recommender = untuned_recommender(state.statistics, pool)
    keys = state.statistics.vocabulary.keys[: len(recommender.counts)]
    if keys != wv.index_to_key:
        recommender = _in_rows_of(wv, recommender, keys)
    return Scorer(recommender, float32_vectors(wv))


def _in_rows_of(wv: PhraseVectors, recommender: Recommender, keys: list[Key]) -> Recommender:
    """For a `wv` that has been added to, sorted or pruned. An added item has only its vector."""
    rows = np.array([wv.key_to_index.get(key, -1) for key in keys])
    kept = np.flatnonzero(rows >= 0)
    moves = sparse.csr_matrix(
        (np.ones(len(kept), np.int8), (rows[kept], kept)), (len(wv), len(keys))
    )
    tables = (moves @ table @ moves.T for table in recommender.cooccurrences.tables.values())
    return replace(
        recommender, cooccurrences=TopCooccurrences(*tables), counts=moves @ recommender.counts
    )
