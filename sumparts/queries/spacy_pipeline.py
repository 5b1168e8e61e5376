"""Writing vectors as a spaCy pipeline, which loads where sumparts is not installed.

spaCy splits text by its own rules, and looks each token up as it is. So the pipeline lists the
spellings that spaCy will produce ("n't", "Mr.", "iPhone") as more keys for our vectors' rows.
spaCy could look words up in lower case, but it drops that setting whenever it saves a pipeline.
"""

import re
from collections.abc import Container, Iterator
from itertools import groupby
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import PathLike
from sumparts.files.opening import local_path
from sumparts.files.saving import replacing
from sumparts.queries.export import key_strings
from sumparts.runtime.extras import missing_extra
from sumparts.text.rules import UNSPACED_RUN
from sumparts.text.tokenizer import NUMBER, Tokenizer, default_for

_MOST_NUMBERED_WORDS = 200
_TWO_DIGITS = [f"{number:02}" for number in range(100)]
_LONGEST_ABBREVIATION = 4


def _blank_pipeline(language: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise missing_extra("This format", "spaCy", "spacy") from error
    # For Chinese, Japanese and Thai, spaCy's default is a segmenter that can't be told our words.
    by_rules = {"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}}
    try:
        return spacy.blank(language, config=by_rules if language in ("zh", "ja", "th") else {})
    except ImportError as error:
        raise ValueError(
            f"spaCy can't make a pipeline for the language {language!r}. Give a code such as "
            f"'en' or 'de', or 'xx' for any language. spaCy says: {str(error).splitlines()[0]}"
        ) from error


def _common_numbers() -> Iterator[str]:
    """spaCy needs a key for each number, so only the usual ones can be listed."""
    yield from map(str, range(10_000))
    yield from _TWO_DIGITS
    for whole in range(1000):
        yield from (f"{whole}.{tenth}" for tenth in range(10))
        yield from (f"{whole},{hundreds}00" for hundreds in range(10))
    for whole in range(100):
        yield from (f"{whole}{mark}{rest}" for mark in ".:" for rest in _TWO_DIGITS)
    yield from (f"{number:,}" for number in range(1000, 10_000))


def _numbers(rows: dict[str, int]) -> Iterator[tuple[str, int]]:
    """The paper's tokenizer turns digits into NUMBER, so "1990s" gets the row of "NUMBERs"."""
    if NUMBER in rows:
        yield from ((number, rows[NUMBER]) for number in _common_numbers())
    numbered = [key for key in rows if key.count(NUMBER) == 1][:_MOST_NUMBERED_WORDS]
    for key in numbered:
        for number in (*range(100), *range(100, 2100, 10)):
            yield key.replace(NUMBER, str(number)), rows[key]


def _pieces(rows: dict[str, int], nlp: Any, tokenizer: Tokenizer) -> Iterator[tuple[str, int]]:
    """spaCy's parts of contractions, and abbreviations: "n't" is "not", and "Mr." is "mr"."""
    from spacy.attrs import NORM, ORTH

    for special_case in getattr(nlp.tokenizer, "rules", {}).values():
        for piece in special_case:
            for spelling in (piece[ORTH].rstrip("."), piece.get(NORM, "")):
                if len(tokens := tokenizer(spelling)) == 1 and tokens[0] in rows:
                    yield piece[ORTH], rows[tokens[0]]
                    break


def _other_spellings(
    rows: dict[str, int], nlp: Any, tokenizer: Tokenizer | None
) -> Iterator[tuple[str, int]]:
    yield from ((key.replace("'", "’"), row) for key, row in rows.items() if "'" in key)
    if not any(map(str.isdecimal, rows)):  # or else NUMBER is only a word in capitals
        yield from _numbers(rows)
    yield from _pieces(
        rows, nlp, tokenizer if tokenizer and tokenizer.is_builtin else default_for(rows)
    )


def _capitalised(word: str) -> list[str]:
    start, hyphen, rest = word.partition("-")
    cases = [word.capitalize(), word.title(), word.upper(), start.upper() + hyphen + rest]
    return [word, *cases, start + hyphen + rest.capitalize(), start + hyphen + rest.upper()]


def _with_inner_capitals(word: str, known: Container[str]) -> Iterator[str]:
    """The usual shapes of names and abbreviations, since the model can't say which was written."""
    if not word.isalnum():
        return
    yield word[0] + word[1:].capitalize()  # iPhone
    if len(word) <= _LONGEST_ABBREVIATION + 2:
        yield word[:-1].upper() + word[-1]  # DVDs
    for cut in range(1, len(word)):
        start, end = word[:cut], word[cut:]
        if len(end) <= _LONGEST_ABBREVIATION and cut <= 3:
            yield start + end.upper()  # mRNA
        if (
            end in known
            or (len(end) <= 2 and (cut <= 2 or start in known))
            or start in ("mc", "mac")
        ):
            yield start.capitalize() + end.capitalize()  # YouTube, NaCl
            if len(end) <= 3:
                yield start.capitalize() + end.upper()  # MySQL


def _keep_words_whole(words: list[str], nlp: Any, ignores_case: bool) -> None:
    """spaCy would split words that we have a vector for, such as "tnf-alpha", "3.5mg" and "wed"."""
    rules = dict(nlp.tokenizer.rules)
    for word in words:
        is_word = re.fullmatch(r"[#@]?\w([^\s']*[\w+#])?", word)
        if is_word and (word in rules or not word.isalpha()) and len(nlp.tokenizer(word)) > 1:
            cases = _capitalised(word) if ignores_case else [word]
            rules |= {spelling: [{"ORTH": spelling}] for spelling in cases}
    nlp.tokenizer.rules = rules


def _split_without_spaces(words: list[str], nlp: Any) -> None:
    """Splits off "l'", and splits Chinese and its like by taking the longest word that we know."""
    tokenizer = nlp.tokenizer
    if elided := [word[:-1] for word in words if word[-1] == "'" and word[:-1].isalpha()]:
        prefixes = rf"^(?i:{'|'.join(elided)})['’](?=(?i:[aehiouy])|[^\W\x00-\x7f])"
        tokenizer.prefix_search = _either(prefixes, tokenizer.prefix_search).search
    if unspaced := sorted(filter(UNSPACED_RUN.fullmatch, words), key=lambda w: (w[0], -len(w))):
        # Grouped by their first letter, or the search would try every word at every place.
        groups = groupby(unspaced, lambda word: word[0])
        known = [f"{first}(?:{'|'.join(word[1:] for word in group)})" for first, group in groups]
        letter = f"[{''.join(sorted(set(''.join(unspaced))))}]"
        # spaCy ignores a match at the very start, so the second pattern ends that word.
        infixes = f"(?={letter})(?:{'|'.join(known)})|(?<={letter})(?!{letter})|[，。、；：！？]"
        tokenizer.infix_finditer = _either(infixes, tokenizer.infix_finditer).finditer


def _either(pattern: str, method: Any) -> re.Pattern[str]:
    """`pattern`, or else the one that spaCy has a method of."""
    return re.compile(f"{pattern}|{method.__self__.pattern}")


def save_spacy(
    kv: KeyedVectors, path: PathLike, tokenizer: Tokenizer | None, language: str | None = None
) -> None:
    """`tokenizer` is the one that made the keys, or None if the corpus came as tokens."""
    if local_path(path) is None:
        raise ValueError(f"A spaCy pipeline is a folder on this machine, so it can't go to {path}.")
    rows = {key: row for row, key in enumerate(key_strings(kv)) if key}
    words = [key for key in rows if NUMBER not in key]
    nlp = _blank_pipeline(
        language or ("en" if 2 * sum(map(str.isascii, words)) >= len(words) else "xx")
    )
    from spacy.vectors import Vectors

    ignores_case = all(word == word.lower() for word in words)
    for spelling, row in list(_other_spellings(rows, nlp, tokenizer)):
        rows.setdefault(spelling.lower() if ignores_case else spelling, row)
    if ignores_case:
        known = {word for word in words if len(word) > 2}
        for word, row in list(rows.items()):
            cases = [*_capitalised(word), *_with_inner_capitals(word, known)]
            rows |= {spelling: row for spelling in cases if spelling not in rows}
    if hasattr(nlp.tokenizer, "rules"):  # Korean and Vietnamese have other kinds of tokenizer
        _split_without_spaces(words, nlp)
        _keep_words_whole(words, nlp, ignores_case)

    vectors = Vectors(strings=nlp.vocab.strings, data=np.ascontiguousarray(kv.vectors, np.float32))
    # spaCy names a row by the last key that was given for it, so our own keys go last.
    for key, row in reversed(rows.items()):
        vectors.add(nlp.vocab.strings.add(key), row=row)
    nlp.vocab.vectors = vectors
    with replacing(path, folder=True) as draft:
        nlp.to_disk(draft)
