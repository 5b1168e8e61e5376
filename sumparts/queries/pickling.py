"""`PhraseVectors` in gensim's pickles.

A pickle names no class of ours but `PhraseVectors`, so moving a module can't break one.
"""

import pickle
from dataclasses import astuple
from typing import Any

from sumparts.arrays import Ragged
from sumparts.phrases.collection import PhraseCollection
from sumparts.spelling.model import Spelling
from sumparts.spelling.ngrams import Ngrams
from sumparts.text.tokenizer import PAPER, Tokenizer


def plain_state(attributes: dict[str, Any]) -> dict[str, Any]:
    """`vars(wv)` in arrays and built-in values."""
    left_out = "_caches", "lifecycle_events"  # gensim's events name paths
    state = {name: value for name, value in attributes.items() if name not in left_out}
    if (phrases := state.get("collection")) is not None:
        state["collection"] = phrases.keys, phrases.ids.values, phrases.ids.offsets, phrases.counts
    if (tokenizer := state.get("tokenizer")) is not None:
        function = if_picklable(tokenizer.rule) if callable(tokenizer.rule) else None
        state["tokenizer"] = tokenizer.to_json(), function
    if (model := state.get("spelling")) is not None:
        state["spelling"] = astuple(model.ngrams), model.buckets, model.table, model.mean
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
