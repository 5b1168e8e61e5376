"""A model in a pickle. It is held as its file's bytes, which no renaming of classes can break."""

from dataclasses import replace
from typing import Any

from sumparts.queries.pickling import if_picklable
from sumparts.state import ModelState
from sumparts.storage import model_file


def pickled_state(state: ModelState) -> dict[str, Any]:
    tokenizer = state.statistics.tokenizer
    functions = {"phrases": state.phrase_source, "tokenizer": tokenizer and tokenizer.rule}
    kept = {name: if_picklable(value) for name, value in functions.items() if callable(value)}
    return {"file": model_file.to_bytes(state), **kept}


def unpickled_state(pickled: dict[str, Any]) -> ModelState:
    state = model_file.load(pickled["file"], tokenizer=pickled.get("tokenizer")).state
    return replace(state, phrase_source=pickled.get("phrases", state.phrase_source))
