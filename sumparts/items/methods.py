"""The methods of `SumModel` that recommend items."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, Key, Ragged, offsets_of
from sumparts.items.attributes import AttributeModel
from sumparts.items.capability import ItemsPart, is_of_items
from sumparts.items.descriptions import Descriptions
from sumparts.items.fitting import untuned_recommender
from sumparts.items.histories import History, history_batches
from sumparts.items.recommender import HISTORIES_PER_TASK, LARGE_CATALOGUE, Recommender, Scorer
from sumparts.items.search import Search
from sumparts.items.top_cooccurrences import TopCooccurrences
from sumparts.items.weights import Sequences
from sumparts.limits import whole_number
from sumparts.pipeline.base import BaseModel
from sumparts.queries.caches import fingerprint
from sumparts.queries.histories import as_history
from sumparts.queries.lookup import float32_vectors
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.state import ModelState

Ranking = list[tuple[Key, float]]

_FINALISTS_PER_TASK = 1 << 16  # their vectors are gathered
_ROWS_WATCHED = 256  # of a large catalogue, for edits in place
_MOST_BANNED = 1_000


class ItemMethods(BaseModel):
    def recommend(
        self,
        history: History,
        topn: int = 10,
        exclude_seen: bool = True,
        candidates: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
    ) -> Ranking:
        """Recommend what comes next in a sequence, or what else belongs in a basket.

        Args:
            history: Items with the latest last, or a dict or Series from them to their weights.
                Unknown ones are ignored, and a history with none known gets the most popular items.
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
        histories: Iterable[History],
        topn: int = 10,
        exclude_seen: bool = True,
        candidates: Iterable[Key] | None = None,
        exclude: Iterable[Key] | None = None,
    ) -> list[Ranking]:
        """Do `recommend` for many histories, on the model's `workers` threads.

        It gives the same answers, many times faster, and never holds a score for every user and
        item at once.

        Args:
            histories: Lists or dicts of items, or `Sessions`, whose weights count too.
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
        part, is_large = state.part(ItemsPart), len(wv) > LARGE_CATALOGUE
        watched = wv.vectors[:: len(wv) // _ROWS_WATCHED] if is_large else wv.vectors
        version = part, part.recommender or state.statistics, fingerprint(watched)
        search = wv._caches.get("search", lambda: Search(_scorer(state, wv, self.workers)), version)
        allowed, excluded = _allowed_and_excluded(wv, candidates, exclude)
        size = max(1, min(HISTORIES_PER_TASK, _FINALISTS_PER_TASK // max(1, min(topn, len(wv)))))

        def answer(rows: Sequences) -> list[Ranking]:
            banned: Ragged = rows if exclude_seen else Ragged.of_ids([[]] * len(rows))
            if len(excluded):
                values = np.insert(
                    banned.values,
                    np.repeat(banned.offsets[1:], len(excluded)),
                    np.tile(excluded, len(rows)),
                )
                banned = Ragged(values, offsets_of(banned.lengths + len(excluded)))
            items, scores = search.recommend(rows, banned, allowed, topn)
            return [
                [(wv.index_to_key[at], score) for at, score in zip(*row, strict=True) if at >= 0]
                for row in zip(items.tolist(), scores.tolist(), strict=True)
            ]

        batches = list(
            history_batches(
                histories, size, wv, part.known.typical_weight, state.reading.get("item")
            )
        )
        if len(batches) == 1:  # starting threads would take longer than one answer
            return answer(batches[0])
        with Pool(self.workers) as pool, serial_blas():
            return [ranking for rankings in pool.map(answer, batches) for ranking in rankings]

    @changes
    def add_items(self, attributes: Any, encoding: str = "utf-8") -> None:
        """Describe items. One that has no events yet gets a vector, and can be recommended at once.

        An item that the model knows gets these attributes in place of its old ones. If it has
        events, its vector follows at the next `train`. So do attributes that no item had before.

        Args:
            attributes: What `SumModel` takes as `attributes`.
            encoding: That of a text file.

        Raises:
            ValueError: If the model is not of items, or none of its items has attributes.

        Example:
            >>> from sumparts import SumModel
            >>> visits = [[f"{kind}{n}" for n in range(5)] for kind in ("tea", "soap")] * 25
            >>> attributes = {item: [item[:-1]] for visit in visits for item in visit}
            >>> model = SumModel(visits, attributes=attributes, vector_size=4)
            >>> model.add_items({"new": ["soap"]})
            >>> model.most_similar("new")[0][0][:-1]
            'soap'
        """
        state, wv = self._trained(), self._phrase_vectors()
        if not is_of_items(state):
            raise ValueError("add_items needs a model of items. For words, use add_words.")
        part, reading = state.part(ItemsPart), state.reading | {"encoding": encoding}
        new = Descriptions.of(attributes, reading, part.catalogue)
        if not new.keys:
            return
        part = replace(part, catalogue=part.catalogue.updated(new))
        if part.attribute_model is None:
            items = [key for key in state.statistics.vocabulary.keys if key in wv.key_to_index]
            if not len((described := part.catalogue.of_items(items)).values):
                raise ValueError(
                    "None of the model's items has attributes, so it can't tell what these mean. "
                    "Train with attributes=, or describe the old items in this call too."
                )
            rows = [wv.key_to_index[key] for key in items]
            vectors, counts = float32_vectors(wv)[rows], wv.expandos["count"][rows]
            model = AttributeModel.fitted(part.catalogue.hashes, described, vectors, counts)
            part = replace(part, attribute_model=model)
        with publishing(self, wv):
            part.give_vectors(new.keys, state, wv)
            self.wv, self._state = wv, state.having(part)
        if blank := [key for key in new.keys if key in wv and not wv[key].any()]:
            warn(
                f"No attribute of {len(blank):,} of these items, such as {blank[0]!r:.40}, is one "
                "that the model knows. Their vectors are zeros until they have events."
            )


def _allowed_and_excluded(
    wv: PhraseVectors, candidates: Any, exclude: Any
) -> tuple[Array | None, Array]:
    """A few excluded rows are banned one by one, which spares a pass over the catalogue."""
    excluded = wv._rows_to_search(() if exclude is None else as_history(exclude, "exclude"))
    if candidates is None and len(excluded) <= _MOST_BANNED:
        return None, excluded
    listed = candidates if candidates is None else as_history(candidates, "candidates")
    return np.setdiff1d(wv._rows_to_search(listed), excluded, True), excluded[:0]


def _scorer(state: ModelState, wv: PhraseVectors, workers: int) -> Scorer:
    """A model of text, or one in mid-training, has no recommender, so one is made from counts."""
    part = state.part(ItemsPart)
    if (recommender := part.recommender) is None:
        if state.statistics.count_blocks is None:
            raise RuntimeError(
                "recommend needs counts, and this model was saved without them. Train with "
                "recipe='items', which keeps what it needs even with trainable=False."
            )
        with Pool(workers) as pool:
            recommender = untuned_recommender(state.statistics, part.surplus, pool)
    keys = state.statistics.vocabulary.keys[: len(recommender.counts)]
    if keys != wv.index_to_key:
        recommender = _in_rows_of(wv, recommender, keys)
    described = part.described(wv.index_to_key)
    return Scorer(
        recommender, float32_vectors(wv), part.attribute_model, described, part.known.is_graph
    )


def _in_rows_of(wv: PhraseVectors, recommender: Recommender, keys: list[Key]) -> Recommender:
    """For a `wv` that has been added to, sorted or pruned. An added item has no counts."""
    tables, more = recommender.cooccurrences.tables.values(), (0, len(wv) - len(keys))
    if keys == wv.index_to_key[: len(keys)]:  # the tables may be large, so they are not copied
        arrays = ((t.data, t.indices, np.pad(t.indptr, more, "edge")) for t in tables)
        moved = [sparse.csr_matrix(table, (len(wv),) * 2) for table in arrays]
        counts = np.pad(recommender.counts, more)
    else:
        rows = np.array([wv.key_to_index.get(key, -1) for key in keys])
        kept = np.flatnonzero(rows >= 0)
        moves = sparse.csr_matrix(
            (np.ones(len(kept), np.int8), (rows[kept], kept)), (len(wv), len(keys))
        )
        moved, counts = [moves @ table @ moves.T for table in tables], moves @ recommender.counts
    return replace(recommender, cooccurrences=TopCooccurrences(*moved), counts=counts)
