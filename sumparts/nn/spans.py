"""Spans that BIO labels mark, and their F1."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

_LABEL = re.compile(r"O|([BIESLU])(?:[-_](.+))?")  # with the letters of BIOES and BILOU


def mark_spans(labels: Iterable[Any]) -> bool:
    return all(_LABEL.fullmatch(str(label)) for label in labels)


def spans_of(labels: Sequence[Any]) -> set[tuple[int, int, str]]:
    """The start, stop and kind of each. As in CoNLL's scoring, a stray I begins a span."""
    spans: list[tuple[int, int, str]] = []
    is_open = False
    for place, label in enumerate(labels):
        found = _LABEL.fullmatch(str(label))
        if not found:
            raise ValueError(f"Span F1 needs labels such as B-PER, I-PER and O, not {label!r:.40}.")
        letter, kind = found[1], found[2] or ""
        if letter in ("I", "E", "L") and is_open and spans[-1][2] == kind:
            spans[-1] = spans[-1][0], place + 1, kind
        elif letter:
            spans.append((place, place + 1, kind))
        is_open = letter in ("B", "I")
    return set(spans)


def span_f1(found: Iterable[Sequence[Any]], wanted: Iterable[Sequence[Any]]) -> float:
    pairs = list(zip(map(spans_of, found), map(spans_of, wanted), strict=True))
    total = sum(len(ours) + len(theirs) for ours, theirs in pairs)
    return 2 * sum(len(ours & theirs) for ours, theirs in pairs) / total if total else 1.0
