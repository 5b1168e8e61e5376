"""A document model's file: a container of plain arrays. Every index is checked on loading."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.ngrams import NgramIndex
from sumparts.documents.rows import allocate, blocks, release
from sumparts.documents.store import DocumentStore
from sumparts.documents.training import Settings
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.spillable import OnDisk, OpenFile, SpillableArray
from sumparts.storage import container
from sumparts.storage.container import Arrays, Container, check, ragged_arrays
from sumparts.text.keys import keys_of, words_of
from sumparts.text.tokenizer import Tokenizer

FORMAT = 1
_INDEX_TYPES = {"hashes": np.int32, "weights": np.float32, "terms": np.int32, "shares": np.float32}


@dataclass
class State:
    """What a document model holds."""

    settings: Settings
    tokenizer: Tokenizer
    wv: KeyedVectors
    words_given: bool
    store: DocumentStore
    encoder: DocumentEncoder | None = None
    corpus_count: int = 0
    corpus_total_words: int = 0
    fingerprint: int = 0  # of the documents that `train` was last given


class _BlockOfRows(SpillableArray):
    """Lets go of the earlier blocks of a mapped file as it is written out."""

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        release(array := super().read(start, stop))
        return array


def save(state: State, target: Any) -> None:
    encoder, wv, dv = state.encoder, state.wv, state.store.dv
    assert encoder is not None
    arrays: Arrays = {"table": encoder.table, "word_vectors": np.asarray(wv.vectors, np.float32)}
    arrays |= {
        f"ngrams.{name}": getattr(encoder.ngrams, name.replace("terms", "tokens"))
        for name in _INDEX_TYPES
    }
    arrays |= ragged_arrays("terms", encoder.tokens) | ragged_arrays(
        "tags", words_of(dv.index_to_key)
    )
    arrays |= ragged_arrays("words", words_of(wv.index_to_key))
    if "count" in wv.expandos:
        arrays["word_counts"] = wv.expandos["count"].astype(np.int64)
    for number, rows in enumerate(blocks(dv.vectors)):
        block = np.asarray(dv.vectors[rows], np.float32).reshape(-1)
        arrays[f"documents.{number}"] = _BlockOfRows.of(block)
    header = {
        "document_model": FORMAT,
        "settings": asdict(state.settings),
        "tokenizer": state.tokenizer.to_json(),
        "words_tokenizer": (theirs := getattr(wv, "tokenizer", None)) and theirs.to_json(),
        "words_given": state.words_given,
        "unseen_weight": encoder.unseen_weight,
        "unknown_length": encoder.unknown_length,
        "spelling_columns": encoder.spelling_columns,
        "next_tag": dv.next_tag,
        "corpus_count": state.corpus_count,
        "corpus_total_words": state.corpus_total_words,
        "fingerprint": f"{state.fingerprint:016x}",
    }
    container.write(target, header, arrays)
    release(dv.vectors)


def load(source: Any, mmap: str | None, tokenizer: Any, budget: MemoryBudget) -> State:
    if mmap not in (None, "r"):
        raise ValueError(f"mmap must be None or 'r', not {mmap!r}.")
    file = Container.open(source)
    header = file.header
    check(
        "document_model" in header,
        f"{file.name} is not a document model. Make one with DocumentModel or sumparts embed "
        "--save, which can take word vectors as words.",
    )
    check(header["document_model"] == FORMAT, f"{file.name} has a newer format. Upgrade sumparts.")
    with file.reading():
        settings = Settings(**header["settings"])
        state = State(
            settings,
            Tokenizer.from_json(header["tokenizer"]),
            _words(file, mmap),
            bool(header["words_given"]),
            _store(file, settings.vector_size, mmap, budget),
            _encoder(file, settings.vector_size, mmap),
            int(header["corpus_count"]),
            int(header["corpus_total_words"]),
            int(header["fingerprint"], 16),
        )
    state.tokenizer = Tokenizer.from_json(header["tokenizer"], tokenizer)
    if header["words_tokenizer"] == header["tokenizer"]:
        state.wv.tokenizer = state.tokenizer
    return state


def _encoder(file: Container, size: int, mmap: str | None) -> DocumentEncoder:
    header, terms = file.header, file.ragged("terms", np.uint8)
    count = len(file.stored("ngrams.hashes", np.int32))
    index = NgramIndex(
        *(file.array(f"ngrams.{n}", kind, count) for n, kind in _INDEX_TYPES.items())
    )
    check(count and 0 <= index.tokens.min() <= index.tokens.max() < len(terms), "bad n-grams")
    columns = header["spelling_columns"]
    check(type(columns) is int and 0 < columns <= size, "spelling_columns is out of range")
    table = file.array("table", np.float32, len(terms), size, mmap=mmap)
    lengths = float(header["unseen_weight"]), float(header["unknown_length"])
    return DocumentEncoder(terms, table, index, *lengths, columns)


def _words(file: Container, mmap: str | None) -> PhraseVectors:
    keys = keys_of(file.ragged("words", np.uint8))
    vectors = file.array("word_vectors", np.float32, len(keys), None, mmap=mmap)
    counts = (
        {"count": file.array("word_counts", np.int64, len(keys))} if "word_counts" in file else {}
    )
    fill(wv := PhraseVectors(vectors.shape[1]), keys, vectors, counts)
    if saved := file.header["words_tokenizer"]:
        wv.tokenizer = Tokenizer.from_json(saved)
    return wv


def _stored_blocks(file: Container) -> Iterator[SpillableArray]:
    names = [name for name in file.header["arrays"] if name.startswith("documents.")]
    return (file.stored(f"documents.{number}", np.float32) for number in range(len(names)))


def _store(file: Container, size: int, mmap: str | None, budget: MemoryBudget) -> DocumentStore:
    tags, stored = keys_of(file.ragged("tags", np.uint8)), list(_stored_blocks(file))
    check(sum(map(len, stored)) == len(tags) * size, "its tags and vectors don't match")
    place = stored[0].place if stored else None
    if mmap and isinstance(place, OnDisk) and isinstance(place.file, OpenFile):
        # Blocks are whole multiples of the container's alignment, so they lie end to end.
        for block in stored:
            block.verify()
        vectors: Array = np.memmap(
            place.file.handle, np.float32, "r", place.position, (len(tags), size)
        )
    else:
        vectors, done = allocate(len(tags), size, budget), 0
        for block in stored:
            vectors.reshape(-1)[done : done + len(block)] = block.read()
            done += len(block)
            release(vectors)
    store = DocumentStore(size)
    fill(store.dv, tags, vectors, {})
    check(len(store.dv.key_to_index) == len(tags), "a tag is listed twice")
    store.dv.next_tag = int(file.header["next_tag"])
    return store
