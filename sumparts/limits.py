"""The stated limits, and the checks that refuse nonsense arguments by name."""

import math
from numbers import Integral, Real
from typing import Any

MAX_TOKEN_BYTES = 1_000_000
MAX_WINDOW = 1_000  # a wider one asks for baskets
MAX_BASKET = 200  # a larger one is counted in parts
MAX_VECTOR_SIZE = 4_096
MAX_VOCABULARY = 20_000_000
MAX_NEGATIVES = 65_536
MAX_NGRAM = 64
MAX_BUCKETS = 50_000_000
MAX_EPOCHS = 100_000
MAX_RATE = 1_000_000  # for a step or a weight, which would overflow float32 not far beyond
MAX_WORKERS = 4_096


def whole_number(name: str, value: Any, least: int, most: float = math.inf) -> int:
    """`value` as an int, or an error that names the argument."""
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}.")
    if int(value) < least:
        raise ValueError(f"{name} must be at least {least}, not {value}.")
    if int(value) > most:
        raise ValueError(f"{name} is {value}, past the limit of {most:,}.")
    return int(value)


def real_number(name: str, value: Any, positive: bool = False, most: float = MAX_RATE) -> float:
    """`value` as a float that is neither negative nor huge, or an error that names the argument."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}.")
    if not 0 <= float(value) <= most or (positive and not value):
        bound = "above zero" if positive else "zero or more"
        raise ValueError(f"{name} must be {bound} and at most {most:,}, not {value}.")
    return float(value)
