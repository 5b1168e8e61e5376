"""Word vectors in a container, for every kind of model. All is checked as it is read."""

import json
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.files.container import Arrays, Container, check, ragged_arrays
from sumparts.queries.filling import fill
from sumparts.queries.vectors import PhraseVectors
from sumparts.spelling.storage import get_spelling, put_spelling
from sumparts.storage import packing
from sumparts.text.keys import keys_of, words_of
from sumparts.text.tokenizer import Tokenizer


def put_word_vectors(wv: KeyedVectors, arrays: Arrays, prefix: str = "") -> dict[str, Any]:
    """Add arrays whose names begin with `prefix`, and return what the header must keep."""
    own: Arrays = {**ragged_arrays("keys", words_of(wv.index_to_key))}
    own["vectors"] = np.asarray(wv.vectors, np.float32)
    numeric = {name: values.dtype.kind in "biuf" for name, values in wv.expandos.items()}
    for name, values in wv.expandos.items():
        own[f"attribute.{name}"] = values if numeric[name] else _as_json(name, values)
    header: dict[str, Any] = {"numeric_attributes": numeric, "tokenizer": None}
    if isinstance(wv, PhraseVectors):
        header["tokenizer"] = wv.tokenizer and wv.tokenizer.to_json()
        header |= {"whole_keys": wv.whole_keys, "spelling": put_spelling(wv, own)}
    arrays |= {prefix + name: array for name, array in own.items()}
    return header


def _as_json(name: str, values: Any) -> Any:
    try:
        return np.frombuffer(json.dumps(values.tolist()).encode(), np.uint8)
    except TypeError as error:
        raise ValueError(
            f"The words' attribute {name!r} can't be saved, since a model file holds only "
            f"numbers, text, lists and dictionaries: {error}. Convert it, or delete it from "
            "model.wv.expandos."
        ) from error


def get_word_vectors(
    file: Container, header: dict[str, Any], prefix: str = "", mmap: str | None = None
) -> PhraseVectors:
    """The reverse of `put_word_vectors`, which returned `header`."""
    own = (name for name in file.header["arrays"] if name.startswith(prefix))
    file = file.renamed({name: name.removeprefix(prefix) for name in own})
    keys, attributes = keys_of(file.ragged("keys", np.uint8)), {}
    for name, numeric in header["numeric_attributes"].items():
        if numeric:
            attributes[name] = file.array(f"attribute.{name}", None, len(keys))
        else:
            values = json.loads(file.array(f"attribute.{name}", np.uint8, None).tobytes())
            attributes[name] = np.fromiter(values, object, len(keys))
    vectors = file.array("vectors", np.float32, len(keys), None, mmap=mmap)
    fill(wv := PhraseVectors(vectors.shape[1]), keys, vectors, attributes)
    check(len(wv.key_to_index) == len(keys), "a key is listed twice")
    wv.tokenizer = header["tokenizer"] and Tokenizer.from_json(header["tokenizer"])
    wv.whole_keys = bool(header.get("whole_keys"))
    get_spelling(file, header.get("spelling"), wv, mmap)
    return wv


def words_of_document_model(file: Container, mmap: str | None = None) -> PhraseVectors:
    """Its `wv`, which is put under "words" in the header, with the prefix "words."."""
    if "words" in file.header:
        if packing.is_packed(file, name := "words.vectors"):
            file = file.add({name: packing.unpack(file, name, None)})
        return get_word_vectors(file, file.header["words"], "words.", mmap)
    # Format 2 has other names for the same arrays.
    names = {"word_vectors": "vectors", "word_counts": "attribute.count"}
    names |= {f"words.{part}": f"keys.{part}" for part in ("values", "offsets")}
    attributes = {"count": True} if "word_counts" in file else {}
    header = {"numeric_attributes": attributes, "tokenizer": file.header["words_tokenizer"]}
    return get_word_vectors(file.renamed(names), header, mmap=mmap)
