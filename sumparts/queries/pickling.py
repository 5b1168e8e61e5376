"""`PhraseVectors` in gensim's pickles.

A pickle names no class of ours but `PhraseVectors`, so moving a module can't break one.
"""

import os
import pickle
from dataclasses import astuple
from typing import IO, Any

from gensim.models import KeyedVectors

from sumparts.arrays import Ragged
from sumparts.learning.spelling import Spelling
from sumparts.phrases.collection import PhraseCollection
from sumparts.runtime.files import local_path
from sumparts.runtime.saving import replacing
from sumparts.text.ngrams import Ngrams
from sumparts.text.tokenizer import PAPER, Tokenizer


def plain_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """`vars(wv)` in arrays and built-in values."""
    state = {name: value for name, value in attributes.items() if name != "_caches"}
    if (phrases := state.get("collection")) is not None:
        state["collection"] = phrases.keys, phrases.ids.values, phrases.ids.offsets, phrases.counts
    if (tokenizer := state.get("tokenizer")) is not None:
        state["tokenizer"] = (
            tokenizer.to_json(),
            if_picklable(tokenizer.rule) if callable(tokenizer.rule) else None,
        )
    if (spelling := state.get("spelling")) is not None:
        state["spelling"] = (
            astuple(spelling.ngrams),
            spelling.buckets,
            spelling.table,
            spelling.mean,
        )
    return state


def if_picklable(function: Any) -> Any:
    """A lambda is left behind, as in a file, and whatever needs it later says so."""
    try:
        pickle.dumps(function)
    except (pickle.PicklingError, AttributeError, TypeError):
        return None
    return function


def attributes_of(state: dict[str, Any]) -> dict[str, Any]:
    """The reverse of `plain_state`. It also takes the state that release 0.1 pickled."""
    attributes = {name: value for name, value in state.items() if name != "_caches"}
    if isinstance(phrases := state.get("collection"), tuple):
        keys, ids, offsets, counts = phrases
        attributes["collection"] = PhraseCollection(keys, Ragged(ids, offsets), counts)
    if isinstance(tokenizer := state.get("tokenizer"), tuple):
        attributes["tokenizer"] = Tokenizer.from_json(*tokenizer)
    if spelling := state.get("spelling"):
        attributes["spelling"] = Spelling(Ngrams(*spelling[0]), *spelling[1:])
    if attributes.pop("tokenizes", False):  # release 0.1 had one tokeniser
        attributes["tokenizer"] = PAPER
    return attributes


def save(kv: KeyedVectors, target: Any, separately: Any, *args: Any, **kwargs: Any) -> None:
    # gensim keeps the list of an earlier save's side files, and would look for them on loading.
    vars(kv).pop("__numpys", None)
    if hasattr(target, "write"):
        KeyedVectors.save(kv, target, separately, *args, **kwargs)
        return
    with replacing(target) as draft:
        if draft in (local_path(target), target):  # a pipe or a URL can't have side files
            separately = []
        KeyedVectors.save(kv, draft, separately, *args, **kwargs)


def load(source: Any, mmap: str | None) -> Any:
    if hasattr(source, "read"):
        return _from_open_file(source)
    return KeyedVectors.load(local_path(source) or os.fspath(source), mmap)


def _from_open_file(file: IO[bytes]) -> Any:
    kv = pickle.load(file)
    if getattr(kv, "__numpys", None):
        raise ValueError(
            "These vectors were saved with their arrays in separate files, which can't be found "
            "from an open file. Pass the path instead."
        )
    return kv
