"""Checks of `DocumentModel`'s arguments, and those of Doc2Vec that it has no use for."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import Array, Key, PathLike
from sumparts.documents.collection import Collection
from sumparts.documents.reading import has_words
from sumparts.files.opening import existing_path, text_lines
from sumparts.pipeline.gensim_arguments import WORD2VEC_SETTINGS
from sumparts.queries.cosines import is_vector
from sumparts.runtime.warning import warn
from sumparts.text.rawtext import RawText
from sumparts.text.tokenizer import Tokenizer

# With gensim's defaults, since scripts read them back from the model.
DOC2VEC_SETTINGS = WORD2VEC_SETTINGS | {"dm": 1, "dm_mean": None, "dm_concat": 0, "dm_tag_count": 1}
DOC2VEC_SETTINGS |= {"dbow_words": 0, "dv_mapfile": None, "compute_loss": False}
_TRAIN_SETTINGS = "start_alpha", "end_alpha", "word_count", "queue_factor", "report_delay"
_SAVE_SETTINGS = "separately", "sep_limit", "ignore", "pickle_protocol"


def ignore(given: dict[str, Any], caller: str) -> None:
    """One warning for Doc2Vec's own settings, and a `TypeError` for any other name."""
    given = {name: value for name, value in given.items() if name != "compute_loss"}
    known = {"train": _TRAIN_SETTINGS, "save": _SAVE_SETTINGS}.get(caller, DOC2VEC_SETTINGS)
    if unknown := [name for name in given if name not in known]:
        raise TypeError(f"{caller} got an unexpected keyword argument {unknown[0]!r}")
    if names := [name for name, value in given.items() if value is not None and caller != "save"]:
        warn(f"{caller} ignores {', '.join(names)}, which only Doc2Vec's way of training has.")


def acts_on(callback: Any, event: str) -> bool:
    """The documents are encoded for each event that a callback acts on."""
    method = getattr(callback, event, None)
    return bool(method) and getattr(method, "__func__", None) is not getattr(CallbackAny2Vec, event)


def documents_of(documents: Any, corpus_file: PathLike | None) -> Any:
    if (documents is None) == (corpus_file is None):
        raise TypeError("Pass either documents or corpus_file, and not both.")
    if corpus_file is None:
        return documents
    return map(str.split, text_lines(existing_path(corpus_file), "utf-8"))


def tokenizer_for(documents: Any, ours: Tokenizer, rule_fixed: bool, case_fixed: bool) -> Tokenizer:
    """The model's tokeniser, with what `RawText` chose where the model's is still open."""
    if not isinstance(documents, RawText):
        return ours
    theirs = Tokenizer.of(documents.tokenizer, documents.lowercase, ours)
    rule = (ours if rule_fixed else theirs).rule
    result = Tokenizer(rule, (ours if case_fixed else theirs).lowercase)
    if not result.agrees_with(theirs):
        raise ValueError(
            f"The model splits text with {ours}, but this RawText asks for {theirs}. "
            "Leave those arguments out of RawText."
        )
    return result


def check_words(collection: Collection) -> None:
    if not collection.tokens:
        raise ValueError("The documents have no words. A generator may have been read already.")


def as_one_text(query: Any, wv: KeyedVectors) -> TaggedDocument:
    """Refuses several texts, unless the model's own words hold spaces as they do."""
    query = getattr(query, "words", query)
    if isinstance(query, Iterable) and not isinstance(query, str | bytes | Mapping):
        query = query.tolist() if hasattr(query, "tolist") else list(query)
        texts = [token for token in query if has_words(token, 2) and token not in wv.key_to_index]
        if texts and not any(has_words(word, 2) for word in wv.index_to_key):
            raise TypeError(
                f"Expected one string or one list of tokens, but {texts[0]!r:.40} is several "
                "words. Make a call for each text, or pass them all to encode."
            )
    return TaggedDocument(query, [0])


def check_not_row_numbers(documents: Any, replaced: list[Key]) -> None:
    """The rows of another table have the same numbers as those of the first."""
    if replaced and documents.index.name is None and isinstance(replaced[0], int):
        raise ValueError(
            f"The Series' index has {replaced[0]}, which is the tag of a stored document. To add "
            "new documents, pass series.tolist(). To replace those, name the index, as with "
            "series.rename_axis('id')."
        )


def as_vectors(queries: Any, size: int) -> Array | None:
    """From an array's rows, or a list of vectors. None for texts."""
    is_array = isinstance(queries, np.ndarray) and queries.dtype.kind == "f"
    if not is_array and not (isinstance(queries, list) and queries and is_vector(queries[0])):
        return None
    vectors = np.asarray(queries, np.float32)
    if vectors.shape[1:] != (size,) or not np.isfinite(vectors).all():
        raise ValueError(f"Vectors to search with must be rows of {size} finite numbers.")
    return vectors


def as_vector(query: Any, size: int) -> Array | None:
    """A copy of a vector, which may be alone in a list as gensim takes it. None for a text."""
    if isinstance(query, Integral):
        raise TypeError(f"A query is a text or a vector. For a tag, use dv.most_similar({query}).")
    if isinstance(query, list) and query and all(isinstance(x, float | np.floating) for x in query):
        query = np.array(query)
    elif isinstance(query, list) and len(query) == 1:
        query = query[0]
    if not isinstance(query, np.ndarray) or query.dtype.kind != "f":
        return None
    if query.shape not in ((size,), (1, size)) or not np.isfinite(query).all():
        raise ValueError(f"A vector to search with must be {size} finite numbers.")
    return query.astype(np.float32).reshape(size)
