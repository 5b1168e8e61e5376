"""The attributes that users set on a model, which gensim's pickle would have kept."""

import ast
import json
from collections import Counter, OrderedDict
from datetime import date, datetime
from typing import Any

import numpy as np

from sumparts.files.container import Arrays, Container

_SEQUENCES = {kind.__name__: kind for kind in (list, tuple, set, frozenset, bytes)}
_MAPPINGS = {kind.__name__: kind for kind in (dict, Counter, OrderedDict)}
_DATES: dict[str, Any] = {"date": date, "datetime": datetime}


def put_attributes(attributes: dict[str, Any], arrays: Arrays) -> list[str]:
    """Numeric arrays as they are, and other values as JSON. Returns their names."""
    for name, value in attributes.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[f"model_array.{name}"] = value
            continue
        try:
            text = json.dumps(_encoded(value))
        except (TypeError, RecursionError) as error:
            raise ValueError(
                f"The model was not saved, since its attribute {name} holds {error}. A model file "
                "takes numbers, text, dates, arrays, and lists, sets and dictionaries of those. "
                f"Convert it, run `del model.{name}`, or pickle the model."
            ) from error
        arrays[f"model_json.{name}"] = np.frombuffer(text.encode(), np.uint8)
    return list(attributes)


def _encoded(value: Any) -> Any:
    """A plain value as it is, and any other as a list that begins with the name of its type."""
    kind, name = type(value), type(value).__name__
    if value is None or kind in (bool, int, float, str):
        return value
    if kind in _SEQUENCES.values():
        return [name, *map(_encoded, value)]
    if kind in _MAPPINGS.values():
        return [name, *map(_encoded, value.items())]
    if kind in _DATES.values():
        return [name, value.isoformat()]
    if isinstance(value, np.generic):
        return ["scalar", _encoded(np.asarray(value))]
    if kind is np.ndarray and value.dtype.kind in "biufSUOmM":
        return ["array", value.dtype.str, value.shape, *map(_encoded, value.ravel().tolist())]
    raise TypeError(f"a value of type {name}")


def _decoded(value: Any) -> Any:
    if not isinstance(value, list):
        return value
    name, *parts = value
    if name == "array":
        dtype, shape, *items = parts
        return np.fromiter(map(_decoded, items), dtype, len(items)).reshape(shape)
    if name == "scalar":
        return _decoded(parts[0])[()]
    if name in _DATES:
        return _DATES[name].fromisoformat(parts[0])
    if name in _MAPPINGS:
        return _MAPPINGS[name](dict(map(_decoded, parts)))
    return _SEQUENCES[name](map(_decoded, parts))


def get_attributes(file: Container) -> dict[str, Any]:
    attributes = {}
    for name in file.header.get("attributes", []):
        if entry := file.header["arrays"].get(f"model_array.{name}"):
            attributes[name] = file.array(f"model_array.{name}", None, *entry["shape"])
        elif f"model_json.{name}" in file:
            text = file.array(f"model_json.{name}", np.uint8, None).tobytes()
            attributes[name] = _decoded(json.loads(text))
        else:  # format 2 holds it as Python writes it
            text = file.array(f"model_value.{name}", np.uint8, None).tobytes()
            try:
                attributes[name] = ast.literal_eval(text.decode())
            except SyntaxError as error:
                raise ValueError(f"its attribute {name} is no plain value") from error
    return attributes
