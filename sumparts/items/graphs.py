"""Training on a graph: its edges are the counts, and each vector is then drawn to its neighbours'.

That reaches as far as random walks do, without their noise or their cost.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from sumparts.arrays import Array, offsets_of, set_lengths, slices
from sumparts.counts.cooccurrence import CountBlock, to_csr
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.counts.statistics import Statistics
from sumparts.items.counting import blocks_of, whole_counts
from sumparts.items.edges import Edges
from sumparts.items.ids import with_one_spelling
from sumparts.items.weights import strengths_of
from sumparts.learning.dense import weighted_sums
from sumparts.phrases.counting import PhraseCounts
from sumparts.runtime.pool import Pool
from sumparts.text.encoded import EncodedCorpus
from sumparts.text.hashing import salted
from sumparts.text.keys import words_of

_BACKWARDS = 0.5  # a directed edge makes its source a context of its target too, but a weaker one
_OWN_STRENGTH = 2.0  # of a node as its own context, which makes neighbours alike
_ROUNDS, _MOST_PULL = 16, 0.75
_STEADY_DEGREE = 6  # a node with so many edges is pulled half as far in each round
_ROWS_PER_TASK = 4_096


def _view(statistics: Statistics, view: int) -> sparse.csr_matrix:
    """The counts of the nodes' contexts, or in view 1 those of the edges that leave them."""
    window, blocks = statistics.window, statistics.count_blocks
    if window is None or not blocks:
        return sparse.csr_matrix((0, 0), dtype=np.int64)
    first = offsets_of(window.contexts + 1)[view]
    return to_csr(blocks, window.columns)[:, first : first + window.contexts[view]].astype(np.int64)


class EdgeCounter(CorpusCounter):
    """Gives each listed edge its strength, in place of any that it had. A node's count is its
    number of edges, and one more."""

    replaces_counts = True

    def __init__(
        self, edges: Edges, typical: float, old: Statistics, counter: CorpusCounter
    ) -> None:
        nodes = EncodedCorpus.of_counts(words_of(edges.nodes), np.ones(len(edges.nodes), np.int64))
        nodes, links = with_one_spelling(nodes, old.vocabulary.words), edges.links.tocoo()
        self.sources, self.targets = (
            links.row[links.row != links.col],
            links.col[links.row != links.col],
        )
        self.strengths = strengths_of(links.data[links.row != links.col], typical)
        self.directed, self.before = edges.directed, _view(old, 1)

        ids = nodes.ids_among(old.vocabulary.words)[:-1]
        is_known = (ids >= 0) & (ids < self.before.shape[0])
        had = np.zeros(len(self.sources), np.int64)
        if (both := is_known[self.sources] & is_known[self.targets]).any():
            had[both] = self.before[ids[self.sources[both]], ids[self.targets[both]]].A1
        ends = np.append(self.sources[had == 0], self.targets[had == 0])
        counts = np.bincount(ends, minlength=len(ids)) + ~is_known
        hashes = nodes.words.hashes()
        marks = salted(hashes[self.sources] - 2 * hashes[self.targets], int(self.directed))
        fingerprint = int((marks * self.strengths.view(np.uint32)).sum())
        text = replace(nodes, counts=counts, sentences=len(ends) // 2, fingerprint=fingerprint)
        super().__init__(text, counter.pool, counter.budget)

    def count(self, request: Request) -> tuple[list[CountBlock], list[PhraseCounts]]:
        if (window := request.window) is None:
            return [], []
        ids, shape = self.text.ids_among(request.words), (len(request.words),) * 2
        ends, unit = np.array([ids[self.sources], ids[self.targets]]), float(window.weights.max())
        kept = (ends >= 0).all(axis=0)
        counts = whole_counts(unit * self.strengths[kept])
        listed = sparse.csr_matrix((counts, ends[:, kept]), shape)
        listed = listed if self.directed else listed.maximum(listed.T)
        before = self.before.copy()
        before.resize(shape)
        forward = before - before.multiply(listed > 0) + listed
        near = forward.maximum(_BACKWARDS * forward.T) + _OWN_STRENGTH * unit * sparse.eye(shape[0])
        views = [
            view.tocsr()[:, :size]
            for view, size in zip((near, forward), window.contexts, strict=True)
        ]
        spare = sparse.csr_matrix((shape[0], 1))
        rows = sparse.hstack([views[0], spare, views[1], spare], "csr").astype(np.int64)
        return blocks_of(rows.__getitem__, request, self), []


def draw_to_neighbours(
    vectors: Array, statistics: Statistics, pool: Pool, only: Array | None = None
) -> None:
    """In place. A node with few edges says little of itself, so it leans most on its neighbours.

    With `only`, those rows move, and the others are finished already.
    """
    links = _view(statistics, 0).astype(np.float32)
    links.resize((len(vectors),) * 2)
    links = links - sparse.diags(links.diagonal(), format="csr")
    degrees, lengths = np.diff(links.indptr), np.linalg.norm(vectors, axis=1)
    pulls = _MOST_PULL * _STEADY_DEGREE / (degrees + _STEADY_DEGREE) * (degrees > 0)
    moves = np.full(len(vectors), True) if only is None else np.isin(np.arange(len(vectors)), only)
    pulls *= moves
    shares = pulls / np.asarray(links.sum(axis=1)).ravel().clip(1e-9)
    step = (sparse.diags(1 - pulls) + sparse.diags(shares) @ links).tocsr().astype(np.float32)
    columns, offsets = step.indices.astype(np.int32), step.indptr.astype(np.int64)

    def moved(rows: slice) -> Array:
        return weighted_sums(step.data, columns, offsets[rows.start : rows.stop + 1], directions)

    vectors[moves & (degrees == 0)] = 0  # its only context is itself
    directions = set_lengths(vectors.copy(), 1)
    for _ in range(_ROUNDS):
        directions = np.concatenate(pool.run(moved, slices(len(vectors), _ROWS_PER_TASK)))
        if only is None:
            directions -= directions.mean(axis=0)  # or all would end up the same
        set_lengths(directions, 1)
    has_direction = directions.any(axis=1) & moves & (degrees > 0)
    vectors[has_direction] = (directions * lengths[:, None])[has_direction]
