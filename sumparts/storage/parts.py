"""A model's encoder, vectors and lists in a container. All is checked as it is read."""

import json
from typing import Any

import numpy as np

from sumparts.counts.statistics import Statistics
from sumparts.counts.weighting import Weighting
from sumparts.files.container import Arrays, Container, check
from sumparts.learning.encoder import Encoder
from sumparts.learning.output_layer import OutputLayer
from sumparts.phrases.collection import PhraseList
from sumparts.queries.vectors import PhraseVectors
from sumparts.recipes import Recipe
from sumparts.storage.counts import get_window, put_window
from sumparts.storage.word_vectors import get_word_vectors, put_word_vectors


def put_phrase_list(name: str, phrases: PhraseList, arrays: Arrays) -> None:
    arrays[name] = np.frombuffer(json.dumps(vars(phrases)).encode(), np.uint8)


def get_phrase_list(file: Container, name: str) -> PhraseList | None:
    if name not in file:
        return None
    phrases = PhraseList(**json.loads(file.array(name, np.uint8, None).tobytes()))
    check(len(phrases.phrases) == len(phrases.counts), f"{name} lacks counts")
    return phrases


def put_encoder(encoder: Encoder, arrays: Arrays) -> dict[str, Any]:
    weighting = encoder.weighting
    arrays |= {"encoder": encoder.matrix, "scales": weighting.scales, "weights": weighting.weights}
    arrays["columns"] = weighting.columns
    put_window("encoder.window", encoder.window, arrays)
    if layer := encoder.output_layer:
        arrays["decoder"] = layer.matrix
        if layer.base is not None:
            arrays["decoder.base"] = layer.base
    if encoder.lengths is not None:
        arrays["lengths"] = encoder.lengths
    return {
        "shift": weighting.shift,
        "least": weighting.least,
        "to_levels": weighting.to_levels,
        "most": weighting.most,
    }


def get_encoder(
    file: Container, recipe: Recipe, statistics: Statistics, mmap: str | None
) -> Encoder:
    header = file.header["encoder"]
    window = get_window(file, "encoder.window", len(statistics.vocabulary))
    counted = statistics.window
    check(
        counted and (window.contexts <= counted.contexts).all(), "the encoder has unknown contexts"
    )
    scales, weights = (
        file.array(name, np.float32, window.columns) for name in ("scales", "weights")
    )
    columns = file.array("columns", np.int32, window.columns)
    check(columns.min() >= -1 and columns.max() == columns[-1], "the encoder has bad columns")
    shift, least, to_levels = (
        float(header["shift"]),
        float(header["least"]),
        header.get("to_levels"),
    )
    most = int(header.get("most", 0))
    check(0 <= most <= window.columns, "the encoder keeps a bad number of contexts")
    weighting = Weighting(scales, weights, shift, least, columns, bool(to_levels), most)
    matrix = file.array("encoder", np.float32, weighting.width, recipe.vector_size, mmap=mmap)
    lengths = file.array("lengths", np.float32, None) if "lengths" in file else None
    check(lengths is None or len(lengths), "the lengths are missing")
    output_layer = _get_output_layer(file, columns[window.contexts[0]], recipe.vector_size, mmap)
    return Encoder(window, weighting, matrix, lengths, output_layer)


def _get_output_layer(
    file: Container, columns: int, size: int, mmap: str | None
) -> OutputLayer | None:
    if "decoder" not in file:
        return None
    base = file.array("decoder.base", np.float32, columns) if "decoder.base" in file else None
    matrix = file.array("decoder", None, columns, size, mmap=mmap)
    check(matrix.dtype in (np.float16, np.float32), "the decoder has the wrong type")
    return OutputLayer(matrix, base)


def put_vectors(wv: PhraseVectors, arrays: Arrays) -> dict[str, Any]:
    if (np.asarray(locks := getattr(wv, "vectors_lockf", 1)) != 1).any():
        arrays["locks"] = np.asarray(locks, np.float32).ravel()
    return put_word_vectors(wv, arrays)


def get_vectors(
    file: Container, size: int, statistics: Statistics, mmap: str | None
) -> PhraseVectors:
    wv = get_word_vectors(file, file.header["vectors"], mmap=mmap)
    check(wv.vector_size == size, "vectors has the wrong shape")
    check(
        all(map(wv.key_to_index.__contains__, statistics.vocabulary.keys)), "a word has no vector"
    )
    wv.collection = statistics.phrases
    if "locks" in file:
        wv.vectors_lockf = file.array("locks", np.float32, None).copy()
    return wv
