"""Counting on Dask. Its workers can pass results to each other, so they do the adding too."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, groupby
from typing import Any

from sumparts.arrays import PathLike, offsets_of
from sumparts.counts.cluster.counter import ClusterCounter, Shard, even_size, run_job, worker_budget
from sumparts.counts.cluster.dask_workers import DaskWorkers, Held
from sumparts.counts.cluster.executors import Cluster
from sumparts.counts.counters import Job
from sumparts.counts.sums import Sum
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import MEGABYTE
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, join_texts, merge_surveys, read_text
from sumparts.text.sources import TextFile

_MOST_RANGES = 64  # the scheduler has a task for each range of each shard
_BYTES_PER_RANGE = 64 * MEGABYTE
_BYTES_PER_ROOT_OF_TOKENS = 60_000  # of counts and phrases, in running text
_COPIES_IN_ARRIVING = 3
_BYTES_PER_TOKEN = 6

Survey = tuple[EncodedCorpus, list[int]]  # with each shard's number of tokens


def _read(folder: PathLike | None, files: list[TextFile]) -> EncodedCorpus:
    return read_text(Corpus(files), Pool(), worker_budget(folder))


def _without_ids(number: int, text: EncodedCorpus) -> list[Survey]:
    return [(replace(text, blocks=[]), [text.tokens])]


def _merge(parts: list[Survey], is_whole: bool) -> Survey:
    texts, sizes = zip(*parts, strict=True)
    return merge_surveys(texts), list(chain(*sizes))


def _run_and_cut(
    job: Job[Any],
    total: Sum[Any],
    ranges: int,
    folder: PathLike | None,
    first_tokens: list[int],
    number: int,
    shard: Shard,
) -> list[Any]:
    result = run_job(job, folder, (first_tokens[number], shard))
    return total.cut(result, ranges, worker_budget(folder))


def _add(total: Sum[Any], folder: PathLike | None, parts: list[Any], is_whole: bool) -> Any:
    return total.add(parts, is_whole, worker_budget(folder))


class DaskCounter(ClusterCounter):
    """Workers read each shard once and hold its ids. This process receives only totals."""

    def __init__(self, corpus: Corpus, cluster: Cluster, pool: Pool, budget: MemoryBudget) -> None:
        self.workers = DaskWorkers(cluster.executor)
        self.held: list[Held] = []
        super().__init__(corpus, cluster, pool, budget)

    def _shard_bytes(self, room: int) -> int:
        """No shard's result comes here, so our memory doesn't limit it."""
        return super()._shard_bytes(1 << 62)

    def _survey(self, shards: list[list[TextFile]]) -> EncodedCorpus:
        self.held = self.workers.hold(partial(_read, self.budget.folder), shards)
        ((text, sizes),) = self._add_up("reading", _without_ids, _merge, 1)
        self.first_tokens = offsets_of(sizes).tolist()
        if any(shard[0].is_url for shard in shards):
            self._join_small_shards(sizes)
        return text

    def _join_small_shards(self, sizes: list[int]) -> None:
        """Each costs as much as its vocabulary in every pass, and only now are the sizes known."""
        size = even_size(sum(sizes), self.shard_bytes // _BYTES_PER_TOKEN, self.cluster.slots)
        ends = offsets_of(sizes)
        owners = (ends[:-1] + ends[1:]) // (2 * size)
        groups = groupby(range(len(sizes)), owners.__getitem__)
        runs = [list(group) for _, group in groups]
        if len(runs) < len(self.held):
            self.first_tokens = [self.first_tokens[run[0]] for run in runs]
            joined = [[self.held[shard] for shard in run] for run in runs]
            self.held = self.workers.combine(join_texts, joined)

    def _id_shards(self) -> list[EncodedCorpus]:
        self.held = list(map(self.workers.send, shards := super()._id_shards()))
        return shards

    def _results(self, job: Job[Any], total: Sum[Any], result_bytes: int) -> Iterator[Any]:
        budget, workers = self.budget, self.pool.workers
        size = _BYTES_PER_ROOT_OF_TOKENS * math.isqrt(self.text.tokens)
        room = max(budget.spare(Need(), workers) // (2 * _COPIES_IN_ARRIVING), MEGABYTE)
        ranges = min(max(-(-size // min(room, _BYTES_PER_RANGE)), self.cluster.slots), _MOST_RANGES)
        budget.grant(Need(_COPIES_IN_ARRIVING * (size // ranges + result_bytes)), workers)
        run = partial(_run_and_cut, job, total, ranges, budget.folder, self.first_tokens)
        pieces = self._add_up("counting", run, partial(_add, total, budget.folder), ranges)
        yield total.join([total.keep(piece, budget) for piece in pieces])

    def _add_up(self, label: str, job: Callable, add: Callable, ranges: int) -> Iterator[Any]:
        with self.pool.bar(label, len(self.held), " shards") as bar:
            on_shard = bar.update if self.pool.progress else None
            yield from self.workers.add_up(job, self.held, add, ranges, on_shard)
