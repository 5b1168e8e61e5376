"""A neural model's file: safetensors, with a JSON header. docs/file-format.md describes it."""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import safetensors.numpy
import torch

from sumparts.arrays import Array
from sumparts.files.container import Container, ragged_arrays
from sumparts.files.opening import head_of, open_input, shown_name
from sumparts.files.saved_models import MAGIC, what_else_it_is
from sumparts.files.saving import open_output
from sumparts.nn.lexicon import Lexicon
from sumparts.storage.word_vectors import get_word_vectors, put_word_vectors
from sumparts.text.keys import words_of
from sumparts.text.tokenizer import Tokenizer

VERSION = 2

_HEADER, _CHECKSUM = "sumparts.nn", "crc32"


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
    described = [
        {
            "vectors": put_word_vectors(lexicon.wv, arrays, f"lexicon.{number}."),
            "fasttext": lexicon.from_fasttext,
            "tokenizer": lexicon.tokenizer.rule,
        }
        for number, lexicon in enumerate(lexicons)
    ]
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
    with open_input(source) as stream:
        if (start := head_of(stream))[8:10] != b'{"':
            hint = "It holds word or document vectors." if start.startswith(MAGIC) else ""
            message = f"{name} is not a model of sumparts.nn. {hint or what_else_it_is(start)}"
            raise ValueError(message.strip())
        content = stream.read()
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
        file = Container(name, VERSION, {}).add(arrays)
        lexicons = [
            _lexicon(described, file, f"lexicon.{number}.")
            for number, described in enumerate(header["lexicons"])
        ]
        weights = {
            key.removeprefix("network."): torch.tensor(file.array(key, np.float32, *array.shape))
            for key, array in arrays.items()
            if key.startswith("network.")
        }
        yield header, lexicons, weights
    except WrongFileError as error:
        raise ValueError(f"{name} {error}") from None
    except (safetensors.SafetensorError, LookupError, RuntimeError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged or cut short: {error!s:.200}.") from error


def _lexicon(described: dict[str, Any], file: Container, prefix: str) -> Lexicon:
    if "keys" in described:  # version 1, which has other names for the same things
        file.add(ragged_arrays(f"{prefix}keys", words_of(described["keys"])))
        parts = [part for part in ("buckets", "table", "mean") if prefix + part in file]
        names = {name: name for name in file.header["arrays"]}
        file = file.renamed(names | {prefix + part: f"{prefix}spelling.{part}" for part in parts})
        spelling = {"unknown_words": "error", "ngrams": described["ngrams"] or [None] * 3}
        vectors = {"numeric_attributes": {}, "tokenizer": None, "spelling": spelling}
        described = described | {"vectors": vectors, "tokenizer": "technical"}
    lexicon = Lexicon(get_word_vectors(file, described["vectors"], prefix), described["fasttext"])
    lexicon.tokenizer = Tokenizer(described["tokenizer"], lowercase=False)
    return lexicon
