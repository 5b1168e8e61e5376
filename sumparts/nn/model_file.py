"""A neural model's file: safetensors, with a JSON header. docs/file-format.md describes it."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import astuple
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from sumparts.arrays import Array
from sumparts.files.opening import head_of, open_input, shown_name
from sumparts.files.saved_models import MAGIC, what_else_it_is
from sumparts.files.saving import open_output
from sumparts.nn.lexicon import Lexicon
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.spelling.model import Spelling
from sumparts.spelling.ngrams import Ngrams
from sumparts.text.tokenizer import Tokenizer

VERSION = 2

_HEADER, _CHECKSUM = "sumparts.nn", "crc32"
_SPELLING_TYPES = {"buckets": np.int32, "table": np.float16, "mean": np.float32}


class WrongFileError(ValueError):
    """The file is sound, but not what was asked for. The message follows the file's name."""


def _checksum(arrays: Mapping[str, Array]) -> int:
    checksum = 0
    for name in sorted(arrays.keys() - {_CHECKSUM}):
        checksum = zlib.crc32(arrays[name].reshape(-1).view(np.uint8).data, checksum)
    return checksum


def write(
    target: Any, header: dict[str, Any], lexicons: Sequence[Lexicon], weights: Mapping[str, Any]
) -> None:
    arrays = {f"network.{name}": tensor.numpy() for name, tensor in weights.items()}
    described = []
    for number, lexicon in enumerate(lexicons):
        wv, spelling = lexicon.wv, lexicon.wv.spelling
        arrays[f"lexicon.{number}.vectors"] = wv.vectors
        for part in _SPELLING_TYPES if spelling else ():
            arrays[f"lexicon.{number}.{part}"] = getattr(spelling, part)
        ngrams = astuple(spelling.ngrams) if spelling else None
        described.append(
            {"keys": wv.index_to_key, "ngrams": ngrams, "fasttext": lexicon.from_fasttext}
            | {"tokenizer": lexicon.tokenizer.rule}
        )
    # An array, since safetensors limits its own metadata to less than a large vocabulary needs.
    text = json.dumps({"version": VERSION, **header, "lexicons": described})
    arrays[_HEADER] = np.frombuffer(text.encode(), np.uint8)
    arrays = {name: np.ascontiguousarray(array) for name, array in arrays.items()}
    arrays[_CHECKSUM] = np.array([_checksum(arrays)], np.int64)
    with open_output(target) as file:
        file.write(safetensors.numpy.save(arrays))


@contextmanager
def read(source: Any) -> Iterator[tuple[dict[str, Any], list[Lexicon], dict[str, torch.Tensor]]]:
    """The header, the vectors and the weights. Whatever goes wrong in using them names the file."""
    if not (hasattr(source, "read") or hasattr(source, "__fspath__") or isinstance(source, str)):
        raise TypeError(f"Expected a path, a URL or an open file, not {source!r:.60}.")
    name = shown_name(source)
    with open_input(source) as file:
        if (start := head_of(file))[8:10] != b'{"':
            hint = "It holds word or document vectors." if start.startswith(MAGIC) else ""
            message = f"{name} is not a model of sumparts.nn. {hint or what_else_it_is(start)}"
            raise ValueError(message.strip())
        content = file.read()
    try:
        arrays = safetensors.numpy.load(content)
        del content
        if _HEADER not in arrays:
            raise WrongFileError("is not a model of sumparts.nn.")
        header = json.loads(arrays[_HEADER].tobytes())
        if header["version"] > VERSION:
            raise WrongFileError("was saved by a newer release. To open it, upgrade sumparts.")
        if _checksum(arrays) != arrays[_CHECKSUM][0]:
            raise ValueError("its checksum is wrong")
        lexicons = [
            _lexicon(described, arrays, f"lexicon.{number}")
            for number, described in enumerate(header["lexicons"])
        ]
        weights = {
            key.removeprefix("network."): torch.tensor(_typed(arrays, key, np.float32))
            for key in arrays
            if key.startswith("network.")
        }
        yield header, lexicons, weights
    except WrongFileError as error:
        raise ValueError(f"{name} {error}") from None
    except (safetensors.SafetensorError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged or cut short: {error!s:.200}.") from error


def _typed(arrays: Mapping[str, Array], name: str, dtype: Any) -> Array:
    """The checksum covers an array's bytes, but not what they are read as."""
    if arrays[name].dtype != dtype:
        raise ValueError(f"{name} has the wrong type")
    return arrays[name]


def _lexicon(described: dict[str, Any], arrays: Mapping[str, Array], prefix: str) -> Lexicon:
    vectors = np.require(_typed(arrays, f"{prefix}.vectors", np.float32), requirements="W")
    if len(vectors) != len(described["keys"]):
        raise ValueError("it has not a vector for each word")
    wv = PhraseVectors(vectors.shape[1])
    fill(wv, described["keys"], vectors, {})
    if described["ngrams"]:
        ngrams = Ngrams(*described["ngrams"])
        buckets, table, mean = (
            _typed(arrays, f"{prefix}.{part}", dtype) for part, dtype in _SPELLING_TYPES.items()
        )
        fits = table.shape == (len(buckets), wv.vector_size) and mean.shape == (wv.vector_size,)
        if not (fits and ((buckets >= 0) & (buckets < ngrams.bucket)).all()):
            raise ValueError("its n-grams don't fit their settings")
        wv.spelling = Spelling(ngrams, buckets, table, mean)
    lexicon = Lexicon(wv, described["fasttext"])
    lexicon.tokenizer = Tokenizer(described.get("tokenizer", Lexicon.tokenizer.rule), False)
    return lexicon
