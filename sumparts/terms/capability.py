"""Terms in a run: counted after the words, and encoded once the words are trained."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Key, Ragged, offsets_of
from sumparts.counts.cooccurrence import CountBlock, block_need, row_reader
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.forgetting import scaled_blocks
from sumparts.files.container import Arrays, Container
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.warning import warn
from sumparts.state import Capability, Draft, ModelState
from sumparts.terms import storage
from sumparts.terms.abbreviations import NONE, AbbreviationFinder, with_capitals_of
from sumparts.terms.counting import TermStatistics, add_terms, find_terms
from sumparts.terms.encoder import TermEncoder
from sumparts.terms.glossary import Glossary
from sumparts.terms.term_list import TermList, key_of
from sumparts.terms.vectors import TrainedTerms

_STEP_OF_COUNTS = 1.05


@dataclass(frozen=True, eq=False)
class TermsPart(Capability):
    glossary: Glossary | None = None
    counted: TermStatistics = field(default_factory=TermStatistics)
    trained: TrainedTerms = field(default_factory=TrainedTerms)
    capitals: list[str] = field(default_factory=list)  # such as "TNF", for the word "tnf"

    def count(self, state: ModelState, counter: CorpusCounter) -> ModelState:
        statistics, old, new_terms = state.statistics, self.counted, TermList.of([])
        vocabulary = statistics.vocabulary
        assert statistics.window is not None
        if state.recipe.counting.terms == "auto":
            new_terms = find_terms(old.terms, counter, vocabulary, state.recipe)
        elif self.glossary and not len(old.terms):
            new_terms = self.glossary.terms(vocabulary.keys, statistics.tokenizer)
        new = add_terms(old, new_terms, counter, vocabulary, statistics.window, state.recipe)
        if len(new_terms) and len(unseen := np.flatnonzero(new.counts == 0)):
            example = key_of(new.terms.take(unseen[:1]).tokens()[0])
            warn(
                f"{len(unseen):,} of the {len(new.terms):,} listed terms, such as {example!r}, "
                "don't occur in the corpus, and get no vector until an update has them. If they "
                "should occur, check that they are spelt and split into tokens as the corpus is."
            )
        capitals = self.capitals
        if len(new.terms):
            text, keys = counter.text, vocabulary.keys
            capitals = with_capitals_of(capitals, text, statistics.tokenizer, keys)
        return state.having(replace(self, counted=new, capitals=capitals))

    def finish(self, draft: Draft) -> None:
        trained = _trained(self.counted, self.capitals, draft)
        draft.state = draft.state.having(replace(self, trained=trained))

    def place(self, draft: Draft, wv: Any, rows: Array, is_trained: Array) -> None:
        trained = _trained(self.counted, self.capitals, draft, self.trained)
        draft.state = draft.state.having(replace(self, trained=trained))

    def forget(
        self, state: ModelState, kept: float, pool: Pool, budget: MemoryBudget
    ) -> Capability:
        if (old := self.counted).window is None:
            return self
        seed, counts = len(state.statistics.counted.corpora), np.ceil(old.counts * kept).astype(int)
        blocks = scaled_blocks(old.count_blocks, old.window, kept, seed, pool, budget)
        return replace(self, counted=replace(old, counts=counts, count_blocks=blocks))

    def makeup_of_term(
        self, state: ModelState, tokens: list[Key], word_vectors: Array
    ) -> tuple[Array, tuple[Array, Array], Array, Array] | None:
        """For `explain`: its vector, its packed counts, and the weight of each word as a
        neighbour and as its abbreviation."""
        if (row := self.trained.rows.get(key_of(tokens))) is None:
            return None
        counted, encoder, size = self.counted, state.encoder, state.recipe.vector_size
        assert counted.window is not None and encoder is not None
        place = int(np.argmax(self.trained.terms.take(np.array([row])).has(counted.terms)))
        packed = row_reader(counted.count_blocks)(slice(place, place + 1))
        packed = _fast.move_columns(*packed, counted.window.places_in(encoder.window))
        term_encoder = TermEncoder(encoder, word_vectors, state.statistics.vocabulary.counts)
        shares, ids, _ = term_encoder.neighbours(packed)
        vector = self.trained.vectors.read(row * size, (row + 1) * size)
        finder, rows = AbbreviationFinder(state.statistics.vocabulary, encoder.window), [place]
        short = finder.find(
            packed, counted.terms.spellings.take(np.array(rows)), counted.counts[rows]
        )
        is_abbreviation = np.arange(len(word_vectors)) == short
        return vector, packed, np.bincount(ids, shares, len(word_vectors)), is_abbreviation

    def emptied(self) -> Capability:
        return TermsPart(self.glossary)

    def info(self) -> dict[str, Any]:
        return {"terms": len(self.trained.terms)}

    def identity(self) -> dict[str, Any]:
        return {"the listed terms": self.glossary and str(self.glossary)}

    def write_counts(self, arrays: Arrays) -> None:
        storage.put_term_statistics(self.counted, arrays)
        storage.put_capitals(self.capitals, arrays)

    def read_counts(self, state: ModelState, file: Container) -> Capability:
        counted = storage.get_term_statistics(file, state.statistics.window)
        return replace(self, counted=counted, capitals=storage.get_capitals(file))

    def write(self, arrays: Arrays, trainable: bool) -> dict[str, Any]:
        storage.put_terms(self.trained, self.glossary if trainable else None, arrays)
        return {}

    def read(self, state: ModelState, file: Container, mmap: str | None) -> Capability:
        trained = storage.get_terms(file, state.recipe.vector_size, mmap)
        return replace(self, glossary=storage.get_glossary(file), trained=trained)


def _trained(
    counted: TermStatistics, capitals: list[str], draft: Draft, old: TrainedTerms | None = None
) -> TrainedTerms:
    """The `old` terms keep their vectors, until their counts pass the next step."""
    if counted.window is None:
        return TrainedTerms()
    old, size = old or TrainedTerms(), draft.vectors.shape[1]
    old_rows = np.flatnonzero(old.terms.has(counted.terms))
    if len(old_rows) != len(old.terms):  # a file's two lists may disagree
        old, old_rows = TrainedTerms(), old_rows[:0]
    steps = np.log([old.counts, counted.counts[old_rows]]) // np.log(_STEP_OF_COUNTS)
    unchanged = np.flatnonzero(steps[0] == steps[1])
    is_due = np.ones(len(counted.terms), bool)
    is_due[old_rows[unchanged]] = False
    rows, cosines, vectors, abbreviations = _encoded(counted, is_due, capitals, draft)
    if len(unchanged):
        order = np.argsort(rows := np.append(rows, old_rows[unchanged]))
        kept_vectors = old.vectors.read().reshape(-1, size)[unchanged]
        vectors = np.concatenate([vectors.reshape(-1, size), kept_vectors])[order].ravel()
        rows, cosines = rows[order], np.append(cosines, old.cosines[unchanged])[order]
        earlier = old.abbreviations or Ragged.of_bytes([b""] * len(old.terms))
        abbreviations = Ragged.joined([abbreviations, earlier.take(unchanged)]).take(order)
    terms, counts = counted.terms.take(rows), counted.counts[rows]
    return TrainedTerms(terms, counts, cosines, draft.budget.keep(vectors), abbreviations)


def _encoded(
    counted: TermStatistics, is_due: Array, capitals: list[str], draft: Draft
) -> tuple[Array, Array, Array, Ragged]:
    """The rows of the due terms that get a vector, and their cosines, vectors and abbreviations."""
    encoder, word_vectors, pool, budget = draft.encoder, draft.vectors, draft.pool, draft.budget
    vocabulary = draft.state.statistics.vocabulary
    assert counted.window is not None
    term_encoder = TermEncoder(encoder, word_vectors, vocabulary.counts)
    finder = AbbreviationFinder(vocabulary, encoder.window)
    words = counted.terms.numbered(vocabulary.words.table())
    # Words may have been admitted since the terms were counted.
    is_narrower = counted.window.columns < encoder.window.columns
    columns = counted.window.places_in(encoder.window)

    def encode(task: tuple[int, CountBlock]) -> tuple[Array, ...]:
        first, block = task
        rows = first + np.flatnonzero(is_due[first : first + block.rows])
        packed = block.read()
        if len(rows) < block.rows:
            some = Ragged(*packed).take(rows - first)
            packed = some.values, some.offsets
        packed = _fast.move_columns(*packed, columns) if is_narrower else packed
        counts = counted.counts[rows]
        short = finder.find(packed, counted.terms.spellings.take(rows), counts)
        vectors, cosines = term_encoder.encode(packed, words.take(rows), counts, short)
        kept = (counts > 0) & vectors.any(axis=1)
        return rows[kept], cosines[kept], vectors[kept].ravel(), short[kept]

    blocks, copies = counted.count_blocks, 2 * np.count_nonzero(counted.counts)
    ahead = budget.grant(block_need([blocks] * 4, copies * word_vectors[0].nbytes), pool.workers)
    tasks = zip(offsets_of([block.rows for block in blocks]), blocks, strict=False)
    parts = zip(*pool.map(encode, tasks, ahead), strict=True)
    rows, cosines, vectors, short = map(np.concatenate, parts)
    spelt = {word.lower(): word for word in capitals}
    keys = ("" if word == NONE else str(vocabulary.keys[word]) for word in short.tolist())
    abbreviations = Ragged.of_bytes(spelt.get(key, key).encode(errors="replace") for key in keys)
    return rows, cosines, vectors, abbreviations
