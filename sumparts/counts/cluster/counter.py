"""Reading and counting a corpus in shards, on an executor."""

import os
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from sumparts.arrays import Array, PathLike, slices
from sumparts.counts.cluster.executors import Cluster
from sumparts.counts.cooccurrence import CountBlock, add_counts
from sumparts.counts.counters import CorpusCounter, Job, Request
from sumparts.counts.sums import ArraySum, PhraseSum, RowSum, Sum, Sums
from sumparts.phrases.counting import PhraseCounts, distinct_phrases
from sumparts.phrases.finders import FindByFunction
from sumparts.runtime.budget import MemoryBudget, Need
from sumparts.runtime.memory import MEGABYTE
from sumparts.runtime.pool import Pool, Result
from sumparts.runtime.warning import warn
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, merge_surveys, read_text
from sumparts.text.sources import TextFile

# Shards are large, since most of their entries are the same ones and must be sent and added.
_MOST_SHARD_BYTES = 256 * MEGABYTE
_LEAST_SHARD_BYTES = 4 * MEGABYTE
_BLOCKS_PER_SHARD = 8

Shard = list[TextFile] | EncodedCorpus


def _survey(files: list[TextFile]) -> EncodedCorpus:
    return read_text(Corpus(files), Pool(), MemoryBudget(), keep_ids=False)


def worker_budget(folder: PathLike | None) -> MemoryBudget:
    return MemoryBudget(folder=folder if folder and os.path.isdir(folder) else None)


def run_job(
    job: Job[Result], folder: PathLike | None, placed: tuple[int, Shard]
) -> tuple[Result, Array]:
    """The job's result for a shard that so many tokens precede, and that shard's fingerprint."""
    budget, (first_token, shard) = worker_budget(folder), placed
    source = shard if isinstance(shard, EncodedCorpus) else Corpus(shard)
    text = replace(CorpusCounter(source, Pool(), budget).text, first_token=first_token)
    return job(text, Pool(), budget), np.array([text.fingerprint], np.uint64)


def _count(
    request: Request, text: EncodedCorpus, pool: Pool, budget: MemoryBudget
) -> tuple[list[CountBlock], list[PhraseCounts]]:
    count_blocks, phrase_counts = CorpusCounter(text, pool, budget).count(request)
    return count_blocks, distinct_phrases(phrase_counts, 1, pool, budget)


class ClusterCounter(CorpusCounter):
    """Workers read their shards again for each pass, so no ids travel. This process adds up.

    Python sentences can be read only here; then it is their ids that are sent.
    """

    def __init__(self, corpus: Corpus, cluster: Cluster, pool: Pool, budget: MemoryBudget) -> None:
        self.corpus, self.cluster, self.pool, self.budget = corpus, cluster, pool, budget
        # A shard's counts are about its size, and there are two more copies while they arrive.
        spare = budget.spare(Need(), pool.workers)
        self.ahead = max(1, min(cluster.slots + 1, spare // (16 * _LEAST_SHARD_BYTES)))
        self.shard_bytes, self.arriving = self._shard_bytes(spare // (8 * self.ahead)), 0
        self.shards: list[list[TextFile]] | list[EncodedCorpus]
        self.first_tokens: list[int]  # for each shard, how many come before it
        if corpus.files is None or not corpus.can_reopen:
            self._read_for_workers()
            return
        self.shards = shards = list(_file_shards(corpus.files, self.shard_bytes, cluster.slots))
        try:
            self.text = self._survey(shards)
        except (OSError, ImportError) as error:
            if not any(file.is_url for file in corpus.files):
                raise
            self._read_for_workers()  # this process may have credentials that they lack
            warn(
                f"The workers couldn't read the corpus ({error}), so this process read it for "
                "them, which is slower. Give them the same access to its URLs."
            )

    def _read_for_workers(self) -> None:
        self.text = read_text(self.corpus, self.pool, self.budget)
        self.shards = self._id_shards()

    def _shard_bytes(self, room: int) -> int:
        return min(max(room, _LEAST_SHARD_BYTES), _MOST_SHARD_BYTES)

    def _survey(self, shards: list[list[TextFile]]) -> EncodedCorpus:
        def surveys() -> Iterator[EncodedCorpus]:
            for survey in self._with_bar("reading", self.cluster.map(_survey, shards, self.ahead)):
                self.first_tokens.append(self.first_tokens[-1] + survey.tokens)
                yield survey

        self.first_tokens = [0]
        return merge_surveys(surveys())

    def read_here(self, arrange: Callable[[EncodedCorpus], EncodedCorpus]) -> None:
        text = self.text if self.text.blocks else read_text(self.corpus, self.pool, self.budget)
        self._check_unchanged(text.fingerprint)
        self.text = arrange(text)
        if self.text is not text:
            self.shards = self._id_shards()

    def _id_shards(self) -> list[EncodedCorpus]:
        blocks, self.first_tokens = self.text.blocks, [0]
        if self.corpus.files is not None:  # a pipe's blocks may end in mid-sentence
            return [self.text]
        size = min(-(-len(blocks) // self.cluster.slots), _BLOCKS_PER_SHARD)
        self.first_tokens = self.text.first_tokens[::size]
        return [
            replace(self.text, blocks=blocks[part], sentence_hashes=[], file_starts=[])
            for part in slices(len(blocks), size)
        ]

    def _with_bar(self, label: str, results: Iterator) -> Iterator:
        with self.pool.bar(label, len(self.shards), " shards") as bar:
            for result in results:
                yield result
                bar.update()

    def count(self, request: Request) -> tuple[list[CountBlock], list[PhraseCounts]]:
        pool, budget = self.pool, self.budget
        previous: list[CountBlock] = []
        phrase_counts: list[PhraseCounts] = []
        if isinstance(request.finder, FindByFunction):  # it may not pickle, so it runs here
            here = CorpusCounter(self.text if self.text.blocks else self.corpus, pool, budget)
            self._check_unchanged(here.text.fingerprint)
            phrase_counts = here.count(replace(request, window=None))[1]
            request = replace(request, finder=None)
        total = Sums(RowSum(request.window), PhraseSum(request.least_phrase_count))
        for count_blocks, found in self.map_shards(partial(_count, request), total):
            phrase_counts += found
            if request.window and previous:
                words = len(request.words)
                previous = add_counts(
                    [previous, count_blocks], words, request.window, pool, budget, self.arriving
                )
            elif request.window:
                previous = count_blocks
        return previous, phrase_counts

    def map_shards(
        self, job: Job[Result], total: Sum[Result], result_bytes: int = 0
    ) -> Iterator[Result]:
        """Results that add up to the whole text's. Give their size if it may exceed a shard's."""
        fingerprint = 0
        for result, (more,) in self._results(job, Sums(total, ArraySum()), result_bytes):
            fingerprint += int(more)
            yield result
        if not self.text.blocks:  # the workers may have read the files again
            self._check_unchanged(fingerprint % 2**64)

    def _results(self, job: Job[Any], total: Sum[Any], result_bytes: int) -> Iterator[Any]:
        self.arriving = 6 * self.ahead * self.shard_bytes
        self.budget.grant(Need(self.arriving + 3 * self.ahead * result_bytes), self.pool.workers)
        run = partial(run_job, job, self.budget.folder)
        placed = zip(self.first_tokens, self.shards, strict=False)
        for result in self._with_bar("counting", self.cluster.map(run, placed, self.ahead)):
            yield total.keep(result, self.budget)

    def _check_unchanged(self, fingerprint: int) -> None:
        if fingerprint != self.text.fingerprint:
            raise RuntimeError(
                "The corpus changed while it was being counted, or the workers see different files "
                "under its paths. Train on a copy that nothing is writing to."
            )


def even_size(total: int, most: int, slots: int) -> int:
    """Of equal shards, as many as keep every slot busy to the end."""
    return total // (slots * -(-(total + 1) // (slots * most))) + 1


def _file_shards(files: list[TextFile], most: int, slots: int) -> Iterator[list[TextFile]]:
    """A URL is a shard by itself. Its size isn't asked: only the workers may be able to open it."""
    for is_url, group in groupby(files, lambda file: file.is_url):
        some = list(group)
        yield from ([file] for file in some) if is_url else _even_shards(some, most, slots)


def _even_shards(files: list[TextFile], most: int, slots: int) -> Iterator[list[TextFile]]:
    size = even_size(sum(file.text_bytes for file in files), most, slots)
    shard: list[TextFile] = []
    filled = 0
    for file in files:
        for part in file.split(size) if file.text_bytes > size else [file]:
            if shard and filled + part.text_bytes // 2 > size:
                yield shard
                shard, filled = [], 0
            shard.append(part)
            filled += part.text_bytes
    yield shard
