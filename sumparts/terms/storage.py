"""A model's terms in a container. A file that has none has no array of theirs."""

import numpy as np

from sumparts.arrays import Array, Ragged
from sumparts.counts.cooccurrence import Window
from sumparts.files.container import Arrays, Container, check, ragged_arrays
from sumparts.limits import MAX_VOCABULARY
from sumparts.runtime.spillable import SpillableArray
from sumparts.storage.counts import get_blocks, get_window, put_blocks, put_window
from sumparts.terms.counting import TermStatistics
from sumparts.terms.glossary import Glossary
from sumparts.terms.term_list import TermList
from sumparts.terms.vectors import TrainedTerms


def _put_list(name: str, terms: TrainedTerms | TermStatistics, arrays: Arrays) -> None:
    arrays |= ragged_arrays(name, terms.terms.spellings) | {f"{name}.counts": terms.counts}


def _get_list(file: Container, name: str) -> tuple[TermList, Array]:
    terms = TermList(file.ragged(name, np.uint8))
    check(terms.is_well_formed(), "a term is spelt wrongly")
    return terms, file.array(f"{name}.counts", np.int64, len(terms))


def put_term_statistics(counted: TermStatistics, arrays: Arrays) -> None:
    if counted.window:
        _put_list("counted_terms", counted, arrays)
        put_window("counted_terms.window", counted.window, arrays)
        put_blocks("counted_terms", counted.count_blocks, arrays)


def get_term_statistics(file: Container, words_window: Window | None) -> TermStatistics:
    if "counted_terms.counts" not in file:
        return TermStatistics()
    terms, counts = _get_list(file, "counted_terms")
    window = get_window(file, "counted_terms.window", MAX_VOCABULARY)
    check(
        words_window
        and np.array_equal(window.weights, words_window.weights)
        and (window.contexts <= words_window.contexts).all(),
        "the terms have unknown contexts",
    )
    count_blocks = get_blocks(file, "counted_terms")
    check(sum(block.rows for block in count_blocks) == len(terms) > 0, "a term has no counts")
    return TermStatistics(terms, counts, window, count_blocks)


def put_terms(trained: TrainedTerms, glossary: Glossary | None, arrays: Arrays) -> None:
    if len(trained.terms):
        _put_list("terms", trained, arrays)
        arrays |= {"terms.cosines": trained.cosines, "terms.vectors": trained.vectors}
    if trained.abbreviations:
        arrays |= ragged_arrays("terms.abbreviations", trained.abbreviations)
    if glossary:
        arrays["glossary"] = glossary.entries


def get_terms(file: Container, vector_size: int, mmap: str | None) -> TrainedTerms:
    if "terms.vectors" not in file:
        return TrainedTerms()
    terms, counts = _get_list(file, "terms")
    vectors = file.stored("terms.vectors", np.float32)
    check(len(vectors) == len(terms) * vector_size, "a term has no vector")
    if not mmap:  # so that only the counts depend on the file staying as it is
        vectors = SpillableArray.of(vectors.read())
    cosines, abbreviations = file.array("terms.cosines", np.float32, len(terms)), None
    if "terms.abbreviations.offsets" in file:
        abbreviations = file.ragged("terms.abbreviations", np.uint8)
        check(len(abbreviations) == len(terms), "the terms' abbreviations are incomplete")
    return TrainedTerms(terms, counts, cosines, vectors, abbreviations)


def put_capitals(capitals: list[str], arrays: Arrays) -> None:
    if capitals:
        arrays |= ragged_arrays("capitals", Ragged.of_bytes(map(str.encode, capitals)))


def get_capitals(file: Container) -> list[str]:
    spelt = file.ragged("capitals", np.uint8).strings() if "capitals.offsets" in file else []
    return [word.decode(errors="replace") for word in spelt]


def get_glossary(file: Container) -> Glossary | None:
    return Glossary(file.stored("glossary", np.uint8)) if "glossary" in file else None
