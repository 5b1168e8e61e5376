"""A model's parts to and from a container. Every index is checked before a kernel can see it."""

import json
from typing import Any

import numpy as np

from sumparts.arrays import Array, Ragged, are_offsets
from sumparts.counts.cooccurrence import CountBlock, block_rows
from sumparts.counts.statistics import Statistics
from sumparts.counts.weighting import Weighting, window_of
from sumparts.learning.encoder import Encoder
from sumparts.phrases.collection import METHODS, PhraseCollection, PhraseList
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.recipes import Recipe
from sumparts.runtime.budget import SpillableArray
from sumparts.storage.container import Container, check, ragged_arrays
from sumparts.text.keys import keys_of, words_of
from sumparts.text.vocabulary import Vocabulary

Arrays = dict[str, Array | SpillableArray]


def put_json(name: str, value: Any, arrays: Arrays) -> None:
    """For what is too large for the header, which is read whole."""
    arrays[name] = np.frombuffer(json.dumps(value).encode(), np.uint8)


def get_json(file: Container, name: str) -> Any:
    return json.loads(file.array(name, np.uint8, None).tobytes())


def put_phrase_list(name: str, phrases: PhraseList, arrays: Arrays) -> None:
    put_json(name, vars(phrases), arrays)


def get_phrase_list(file: Container, name: str) -> PhraseList | None:
    if name not in file.header["arrays"]:
        return None
    phrases = PhraseList(**get_json(file, name))
    check(len(phrases.phrases) == len(phrases.counts), f"{name} lacks counts")
    return phrases


def put_statistics(statistics: Statistics, trainable: bool, arrays: Arrays) -> dict[str, Any]:
    vocabulary, count_blocks = statistics.vocabulary, statistics.count_blocks if trainable else None
    arrays |= ragged_arrays("words", vocabulary.words) | {"word_counts": vocabulary.counts}
    arrays |= ragged_arrays("phrases", statistics.phrases.ids)
    arrays["phrase_counts"] = statistics.phrases.counts
    if count_blocks is not None:
        arrays |= ragged_arrays("rare_words", vocabulary.rare_words)
        arrays["rare_counts"] = vocabulary.rare_counts
        for number, block in enumerate(count_blocks):
            arrays |= {
                f"counts.{number}.groups": block.groups,
                f"counts.{number}.offsets": block.offsets,
            }
    return {
        "trainable": count_blocks is not None,
        "contexts": statistics.contexts,
        "phrase_method": statistics.phrase_method,
        "fingerprints": [f"{fingerprint:016x}" for fingerprint in statistics.fingerprints],
        "tokens": statistics.tokens,
        "raw": statistics.raw,
    }


def get_statistics(file: Container) -> Statistics:
    header = file.header["statistics"]
    words, contexts = file.ragged("words", np.uint8), header["contexts"]
    counts = file.array("word_counts", np.int64, len(words))
    check((counts > 0).all(), "a word's count is not positive")
    check(type(contexts) is int and min(1, len(words)) <= contexts <= len(words), "bad contexts")
    check(header["phrase_method"] in METHODS, "an unknown phrase method")
    rare, rare_counts, count_blocks = Ragged.of_bytes([]), np.zeros(0, np.int64), None
    if header["trainable"]:
        rare = file.ragged("rare_words", np.uint8)
        rare_counts = file.array("rare_counts", np.int64, len(rare))
        count_blocks = [
            _get_block(file, *numbered) for numbered in enumerate(block_rows(len(words)))
        ]
    vocabulary = Vocabulary(words, counts, rare, rare_counts)
    check(len(set(vocabulary.keys)) == len(words), "a word is listed twice")

    ids = file.ragged("phrases", np.int32)
    check(((ids.values >= 0) & (ids.values < len(words))).all(), "a phrase has an unknown word")
    check((ids.lengths > 0).all(), "a phrase is empty")
    phrases = PhraseCollection(
        vocabulary.keys, ids, file.array("phrase_counts", np.int64, len(ids))
    )
    fingerprints = tuple(int(fingerprint, 16) for fingerprint in header["fingerprints"])
    method, tokens, raw = header["phrase_method"], int(header["tokens"]), bool(header["raw"])
    return Statistics(
        vocabulary, contexts, count_blocks, phrases, method, fingerprints, tokens, raw
    )


def _get_block(file: Container, number: int, rows: slice) -> CountBlock:
    """The kernels check the columns as they unpack them."""
    groups = file.stored(f"counts.{number}.groups", np.uint16)
    offsets = file.array(f"counts.{number}.offsets", np.int64, rows.stop - rows.start + 1)
    check(are_offsets(offsets, len(groups)), "the counts have bad offsets")
    return CountBlock(groups, offsets)


def put_encoder(encoder: Encoder, arrays: Arrays) -> dict[str, Any]:
    weighting = encoder.weighting
    arrays |= {"encoder": encoder.matrix, "scales": weighting.scales, "weights": weighting.weights}
    if encoder.lengths is not None:
        arrays["lengths"] = encoder.lengths
    return {"shift": weighting.shift, "least": weighting.least}


def get_encoder(file: Container, recipe: Recipe, contexts: int, mmap: str | None) -> Encoder:
    header, window = file.header["encoder"], window_of(recipe, contexts)
    scales, weights = (
        file.array(name, np.float32, window.columns) for name in ("scales", "weights")
    )
    weighting = Weighting(scales, weights, float(header["shift"]), float(header["least"]))
    matrix = file.array("encoder", np.float32, window.columns, recipe.vector_size, mmap=mmap)
    lengths = file.array("lengths", np.float32, None) if recipe.length_rate else None
    check(lengths is None or len(lengths), "the lengths are missing")
    return Encoder(window, weighting, matrix, lengths)


def put_vectors(wv: PhraseVectors, arrays: Arrays) -> dict[str, Any]:
    arrays |= ragged_arrays("keys", words_of(wv.index_to_key))
    arrays["vectors"] = np.asarray(wv.vectors, np.float32)
    numeric = {name: values.dtype.kind in "biuf" for name, values in wv.expandos.items()}
    for name, values in wv.expandos.items():
        if numeric[name]:
            arrays[f"attribute.{name}"] = values
        else:
            put_json(f"attribute.{name}", values.tolist(), arrays)
    return {"numeric_attributes": numeric, "tokenizes": wv.tokenizes}


def get_vectors(
    file: Container, size: int, statistics: Statistics, mmap: str | None
) -> PhraseVectors:
    header, keys = file.header["vectors"], keys_of(file.ragged("keys", np.uint8))
    attributes = {
        name: file.array(f"attribute.{name}", None, len(keys))
        if numeric
        else np.fromiter(get_json(file, f"attribute.{name}"), object, len(keys))
        for name, numeric in header["numeric_attributes"].items()
    }
    wv = PhraseVectors(size)
    fill(wv, keys, file.array("vectors", np.float32, len(keys), size, mmap=mmap), attributes)
    check(len(wv.key_to_index) == len(keys), "a key is listed twice")
    check(all(key in wv.key_to_index for key in statistics.vocabulary.keys), "a word has no vector")
    wv.tokenizes, wv.collection = bool(header["tokenizes"]), statistics.phrases
    return wv
