"""Reading and counting a corpus, on this process's threads."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sumparts.arrays import Array, Ragged
from sumparts.counts.cooccurrence import CountBlock, Window, count_text
from sumparts.counts.sampling import sample_of
from sumparts.counts.sums import Sum
from sumparts.phrases.counting import PhraseCounts
from sumparts.phrases.finders import Finder
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool, Result
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import EncodedCorpus, read_text

Job = Callable[[EncodedCorpus, Pool, MemoryBudget], Result]


@dataclass(frozen=True)
class Request:
    """What to count: the contexts in `window`, the phrases of `finder`, or both."""

    words: Ragged
    window: Window | None
    finder: Finder | None
    phrase_words: Ragged | None = None  # `words` and more, if phrases may hold those too
    least_phrase_count: int = 1  # phrases with less in the whole text may be left out
    strides: Array | None = None  # one in so many of each word's occurrences is visited
    text_stride: int = 1  # one in so many stretches of the text is searched for phrases


class CorpusCounter:
    """Reads once, and keeps the ids."""

    replaces_counts = False  # if so, what it counts includes all that was counted before

    def __init__(self, source: Corpus | EncodedCorpus, pool: Pool, budget: MemoryBudget) -> None:
        self.pool, self.budget = pool, budget
        self.arriving = 0  # bytes, of results on their way from other processes
        self.text = source if isinstance(source, EncodedCorpus) else read_text(source, pool, budget)

    def read_here(self, arrange: Callable[[EncodedCorpus], EncodedCorpus]) -> None:
        """Make `text` hold its ids, and count what `arrange` makes of them."""
        self.text = arrange(self.text)

    def count(self, request: Request) -> tuple[list[CountBlock], list[PhraseCounts]]:
        text, pool, budget, blocks = self.text, self.pool, self.budget, []
        ids, words = text.ids_among(request.words, pool), len(request.words)
        if request.window:
            blocks = count_text(text, ids, words, request.window, pool, budget, request.strides)
        if request.phrase_words is not None:
            ids = text.ids_among(request.phrase_words, pool)
        if request.finder is None:
            return blocks, []
        sample = sample_of(text, request.text_stride, pool, budget)
        return blocks, request.finder(sample, ids, pool, budget)

    def map_shards(
        self, job: Job[Result], total: Sum[Result], result_bytes: int = 0
    ) -> Iterator[Result]:
        """Here the whole text is one shard."""
        yield job(self.text, self.pool, self.budget)
