"""Which columns of an evaluation file hold the two texts, and which holds the score."""

import math
import re
from dataclasses import dataclass

_TEXT_NAME = re.compile(r"(w|word|term|phrase|sentence|text) ?[12ab]")
_SCORE_NAME = re.compile(
    r"simlex999|(relatedness |similarity )?score|relatedness|similarity|sim|rating|gold|human\b.*"
)
_SCORE_WORD = re.compile(r"\b(sim|mean|human|gold)\b|(similarity|relatedness|score|rating)s?\b")
_LEMMAS = ("s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2")  # Mitchell & Lapata's two phrases
_MISSING_VALUE = re.compile(r"nan|n/?a|null|none|[+-]?inf|\W*|[\d.,]+")
_FEWEST_RATERS = 4


@dataclass(frozen=True)
class Layout:
    """A text may be spread over several columns, a word in each."""

    first: tuple[int, ...]
    second: tuple[int, ...]
    score: int


class AmbiguousLayout(ValueError):
    """The message says what could be meant, and the reader adds the file and the line."""


def number_in(cell: str) -> float | None:
    """A comma counts as a decimal point, unless it could just as well separate thousands."""
    if re.fullmatch(r"-?(0,\d+|\d+,(\d{1,2}|\d{4,}))", cell):
        cell = cell.replace(",", ".")
    try:
        return float(cell) if math.isfinite(float(cell)) and "_" not in cell else None
    except ValueError:
        return None


def layout_of_header(cells: list[str]) -> Layout | None:
    """None if the row isn't a header that we know."""
    names = [" ".join(cell.lower().replace("_", " ").split()) for cell in cells]
    texts = [column for column, name in enumerate(names) if _TEXT_NAME.fullmatch(name)]
    texts.sort(key=lambda column: names[column][-1])
    scores = [column for column, name in enumerate(names) if _SCORE_NAME.fullmatch(name)]
    others = [
        column
        for column, name in enumerate(names)
        if column not in texts and not _MISSING_VALUE.fullmatch(name)
    ]
    if set(_LEMMAS) <= set(names) and len(scores) == 1:
        columns = tuple(map(names.index, _LEMMAS))
        return Layout(columns[:2], columns[2:], scores[0])
    if len(texts) == 2 and len(scores) > 1:
        found = " or ".join(repr(cells[column]) for column in scores)
        raise AmbiguousLayout(f"The score could be {found}. Remove or rename the other columns")
    if len(texts) == 2 and len(scores or others) == 1:
        return Layout((texts[0],), (texts[1],), (scores or others)[0])
    has_three_names = sorted(texts + others) == [0, 1, 2] and not any(names[3:])
    if has_three_names and _SCORE_WORD.search(names[2]):
        return Layout((0,), (1,), 2)
    return None


def layout_of_row(cells: list[str]) -> Layout | None:
    """The layout of a file with no header, from its first pair. None if the row has no score."""
    numbers = [number_in(cell) for cell in cells]
    scored = [column for column, number in enumerate(numbers) if number is not None]
    width = max((column + 1 for column, cell in enumerate(cells) if cell), default=0)
    if width < 3 or not scored:
        return None
    if scored[-1] == 2 and width <= 4:  # two texts, a score, and perhaps a note
        return Layout((0,), (1,), 2)
    if scored == [width - 3] and width <= 4:  # perhaps a label, a score, and two texts
        return Layout((width - 2,), (width - 1,), width - 3)
    if width >= 7 and cells[3].isdigit() and scored[-2:] == [3, 4]:  # the STS benchmark
        return Layout((5,), (6,), 4)
    if scored[0] == 2:  # Rare Words has each rater's score after their mean
        mean, *ratings = (number for number in numbers if number is not None)
        if len(ratings) >= _FEWEST_RATERS and min(ratings) <= mean <= max(ratings):
            return Layout((0,), (1,), 2)
    raise AmbiguousLayout(
        "It isn't clear which columns hold the two texts and the score. "
        "Add a header that names them word1, word2 and score"
    )
