"""A document model's file: a container of plain arrays. Every index is checked on loading."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from sumparts.arrays import Array, set_lengths
from sumparts.documents.encoder import DocumentEncoder, token_hashes
from sumparts.documents.ngrams import NgramIndex
from sumparts.documents.ownership import MOST_HOLDERS, Ownership
from sumparts.documents.ranking import Progress
from sumparts.documents.reading import Splitter
from sumparts.documents.rows import allocate, blocks, release
from sumparts.documents.state import Settings, State
from sumparts.documents.vectors import ATTRIBUTES, DocumentVectors
from sumparts.files import container
from sumparts.files.container import Container, check, ragged_arrays
from sumparts.limits import whole_number
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.spillable import OnDisk, OpenFile, SpillableArray
from sumparts.storage import packing
from sumparts.storage.attributes import get_attributes, put_attributes
from sumparts.storage.word_vectors import put_word_vectors, words_of_document_model
from sumparts.text.hashing import salt_of
from sumparts.text.keys import keys_of, words_of
from sumparts.text.tokenizer import Tokenizer

FORMAT = 2
_INDEX_TYPES = {"hashes": np.int32, "weights": np.float32, "terms": np.int32, "shares": np.float32}
_PROGRESS_TYPES = {"heads": np.int32, "rates": np.float32, "squares": np.float32}
_ENCODER_NUMBERS = "unseen_weight", "unknown_length", "spelling_columns", "document_tokens"
_RATE_WITHOUT_PROGRESS = 0.03  # about what Adagrad's steps have shrunk to after the usual epochs


class _BlockOfRows(SpillableArray):
    """Lets go of the earlier blocks of a mapped file as it is written out."""

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        release(array := super().read(start, stop))
        return array


def _known(rows: Array, encoder: DocumentEncoder) -> Array:
    """With zeros for the tokens that were forgotten."""
    if not encoder.hashes.all():
        rows = np.array(rows)
        rows[encoder.hashes == 0] = 0
    return rows


def save(
    state: State, target: Any, trainable: bool, budget: MemoryBudget, attributes: dict[str, Any]
) -> None:
    """`attributes` are those that the user set on the model."""
    encoder, progress, dv = state.encoder, state.progress if trainable else None, state.dv
    assert encoder is not None
    table, precisions = _known(encoder.table, encoder), (packing.TABLE, packing.SMALL_TABLE)
    arrays = {"tokens": encoder.hashes} | packing.pack("table", table, *precisions, not trainable)
    index = encoder.ngrams
    values = index.hashes, index.weights, index.tokens, index.shares
    arrays |= {f"ngrams.{name}": array for name, array in zip(_INDEX_TYPES, values, strict=True)}
    if progress:
        arrays |= {name: _known(getattr(progress, name), encoder) for name in _PROGRESS_TYPES}
    owned = state.ownership
    tags, holders = np.unique(owned.holders, return_inverse=True)
    holders = holders.reshape(owned.holders.shape).astype(np.min_scalar_type(len(tags)))
    arrays |= {"owned.tokens": owned.tokens, "owned.tags": tags, "owned.holders": holders}
    arrays["owned.is_sample"] = owned.is_sample
    arrays |= ragged_arrays("tags", words_of(dv.index_to_key))
    arrays |= ragged_arrays("jargon", state.jargon)
    arrays |= {f"tags.{name}": dv.attribute(name) for name in ATTRIBUTES}
    words = put_word_vectors(state.wv, arrays, "words.")
    precisions = packing.WORDS, packing.SMALL_WORDS
    arrays |= packing.pack("words.vectors", state.wv.vectors, *precisions, not trainable)
    for number, rows in enumerate(blocks(dv.vectors)):
        name, block = f"documents.{number}", np.asarray(dv.vectors[rows], np.float32)
        if packed := not trainable and packing.SMALL_DOCUMENTS.pack(name, block, True):
            arrays |= packed | {f"{name}.codes": budget.keep(packed[f"{name}.codes"])}
        else:
            arrays[name] = _BlockOfRows.of(block.reshape(-1))
    of_tags = {f"dv.{name}": dv.attribute(name) for name in dv.expandos if name not in ATTRIBUTES}
    header = {
        "attributes": put_attributes(attributes | of_tags, arrays),
        "document_model": FORMAT,
        "settings": asdict(state.settings),
        "tokenizer": state.splitter.tokenizer.to_json(),
        "words": words,
        "salt": f"{encoder.salt:016x}",
        "steps": progress and progress.steps,
        "loss": state.loss,
        "skips_attachments": state.splitter.skips_attachments,
        "words_given": state.words_given,
        **{name: getattr(encoder, name) for name in _ENCODER_NUMBERS},
        "next_tag": dv.next_tag,
        "corpus_count": state.corpus_count,
        "corpus_total_words": state.corpus_total_words,
        "fingerprint": f"{state.fingerprint:016x}",
    }
    container.write(target, header, arrays)
    release(dv.vectors)


def load(
    source: Any, mmap: str | None, tokenizer: Any, budget: MemoryBudget
) -> tuple[State, dict[str, Any]]:
    if mmap not in (None, "r"):
        raise ValueError(f"mmap must be None or 'r', not {mmap!r}.")
    file = Container.open(source, budget.folder)
    header = file.header
    if "document_model" not in header:
        raise ValueError(
            f"{file.name} is not a document model. Make one with DocumentModel or sumparts embed "
            "--save, which can take word vectors as words."
        )
    if header["document_model"] not in (1, FORMAT):
        raise ValueError(f"{file.name} has a newer format. Upgrade sumparts.")
    with file.reading():
        settings, wv = Settings(**header["settings"]), words_of_document_model(file, mmap)
        encoder = _encoder(file, settings.vector_size, mmap)
        splitter = Splitter(Tokenizer.from_json(header["tokenizer"]), False)
        dv = _documents(file, settings.vector_size, mmap, budget)
        attributes = get_attributes(file)
        for name in [name for name in attributes if name.startswith("dv.")]:
            dv.expandos[name.removeprefix("dv.")] = attributes.pop(name).reshape(len(dv))
        counts = int(header["corpus_count"]), int(header["corpus_total_words"])
        state = replace(
            State(settings, splitter, wv, bool(header["words_given"]), dv, *counts, encoder),
            progress=_progress(file, encoder),
            ownership=_ownership(file),
            jargon=file.ragged("jargon", np.uint8) if "jargon.values" in file else words_of([]),
            fingerprint=int(header["fingerprint"], 16),
            loss=float(header.get("loss", 0)),
        )
    chosen = Tokenizer.from_json(header["tokenizer"], tokenizer)
    if wv.tokenizer and wv.tokenizer.to_json() == splitter.tokenizer.to_json():
        wv.tokenizer = chosen
    splitter = Splitter(chosen, bool(header.get("skips_attachments")))
    return replace(state, splitter=splitter), attributes


def _encoder(file: Container, size: int, mmap: str | None) -> DocumentEncoder:
    header = file.header
    if header["document_model"] == 1:
        tokens = file.ragged("terms", np.uint8)
        hashes = token_hashes(tokens, salt := salt_of(tokens.values))
    else:
        hashes, salt = file.array("tokens", np.uint64, None), int(header["salt"], 16)
    known = hashes[hashes != 0]
    check(len(np.unique(known)) == len(known), "a token is listed twice")
    count = len(file.stored("ngrams.hashes", np.int32))
    index = NgramIndex(*(file.array(f"ngrams.{n}", t, count) for n, t in _INDEX_TYPES.items()))
    check(((index.tokens >= 0) & (index.tokens < len(hashes))).all(), "bad n-grams")
    columns = header["spelling_columns"]
    check(type(columns) is int and 0 < columns <= size, "spelling_columns is out of range")
    table = packing.unpack(file, "table", size, mmap)
    check(len(table) == len(hashes), "its tokens and their rows don't match")
    lengths = float(header["unseen_weight"]), float(header["unknown_length"])
    seen = int(header.get("document_tokens", len(hashes)))
    return DocumentEncoder(hashes, salt, table, index, *lengths, columns, seen)


def _progress(file: Container, encoder: DocumentEncoder) -> Progress | None:
    rows = len(encoder.table)
    if file.header.get("steps", 0) is None:
        return None
    if "heads" not in file:
        heads = np.arange(rows, dtype=np.int32)
        return Progress.of(encoder.table, heads, _RATE_WITHOUT_PROGRESS)
    heads, rates, squares = (file.array(n, kind, rows) for n, kind in _PROGRESS_TYPES.items())
    check(((heads >= 0) & (heads < rows)).all(), "bad families")
    heads = np.where(encoder.hashes, heads, np.arange(rows, dtype=np.int32))
    return Progress(heads, rates, squares, whole_number("steps", file.header["steps"], 0))


def _ownership(file: Container) -> Ownership:
    if "owned.tokens" not in file:
        return Ownership()
    tokens = file.array("owned.tokens", np.uint64, None)
    holders = file.array("owned.holders", None, len(tokens), MOST_HOLDERS)
    tags = file.array("owned.tags", np.uint64, None)
    return Ownership(tokens, tags[holders], file.array("owned.is_sample", bool, len(tokens)))


def _documents(file: Container, size: int, mmap: Any, budget: MemoryBudget) -> DocumentVectors:
    names = [n for n in file.header["arrays"] if n.startswith("documents.") and n.count(".") == 1]
    stored, tags = (
        [file.stored(n, np.float32) for n in names],
        keys_of(file.ragged("tags", np.uint8)),
    )
    steps = [file.stored(f"{n}.steps", np.float32) for n in names if packing.is_packed(file, n)]
    numbers = sum(map(len, stored)) + size * sum(map(len, steps))
    check(numbers == len(tags) * size, "its tags and vectors don't match")
    place = stored[0].place if stored and not steps else None
    if mmap and isinstance(place, OnDisk) and isinstance(place.file, OpenFile):
        # Blocks are whole multiples of the container's alignment, so they lie end to end.
        for block in stored:
            block.verify()
        vectors: Array = np.memmap(
            place.file.handle, np.float32, "r", place.position, (len(tags), size)
        )
    else:
        vectors, done = allocate(len(tags), size, budget), 0
        for name, block in zip(names, stored, strict=True):
            if packing.is_packed(file, name):
                rows = set_lengths(packing.unpack(file, name, size), 1)
            else:
                rows = block.read().reshape(-1, size)
            vectors[done : done + len(rows)] = rows
            done += len(rows)
            release(vectors)
    kinds = {name: kind for name, kind in ATTRIBUTES.items() if f"tags.{name}" in file}
    attributes = {name: file.array(f"tags.{name}", kind, len(tags)) for name, kind in kinds.items()}
    dv = DocumentVectors.of(tags, vectors, attributes, int(file.header["next_tag"]))
    check(len(dv.key_to_index) == len(tags), "a tag is listed twice")
    return dv
