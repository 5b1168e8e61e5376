"""The attributes that users set on a model, which gensim's pickle would have kept."""

import ast
from typing import Any

import numpy as np

from sumparts.runtime.warning import warn
from sumparts.storage.container import Arrays, Container


def put_attributes(attributes: dict[str, Any], arrays: Arrays) -> list[str]:
    """Numeric arrays as they are, and plain values as Python writes them. Returns their names."""
    kept, lost = [], []
    for name, value in attributes.items():
        if isinstance(value, np.ndarray) and value.dtype.kind in "biuf":
            arrays[f"model_array.{name}"] = value
        elif (text := _literal(value)) is not None:
            arrays[f"model_value.{name}"] = np.frombuffer(text.encode(), np.uint8)
        else:
            lost.append(name)
            continue
        kept.append(name)
    if lost:
        warn(
            f"The model's {', '.join(lost)} can't be saved with it, as its file holds no pickle: "
            "only numbers, text, numeric arrays, and lists, sets and dictionaries of plain values. "
            "Set it again after loading, or pickle the model."
        )
    return kept


def _literal(value: Any) -> str | None:
    text = repr(value.item() if isinstance(value, np.generic) else value)
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return None
    return text


def get_attributes(file: Container) -> dict[str, Any]:
    attributes = {}
    for name in file.header.get("attributes", []):
        if entry := file.header["arrays"].get(f"model_array.{name}"):
            attributes[name] = file.array(f"model_array.{name}", None, *entry["shape"])
        else:
            text = file.array(f"model_value.{name}", np.uint8, None).tobytes().decode()
            try:
                attributes[name] = ast.literal_eval(text)
            except SyntaxError as error:
                raise ValueError(f"its attribute {name} is no plain value") from error
    return attributes
