"""Writing vectors as a spaCy pipeline, which loads where sumparts is not installed.

spaCy splits text by its own rules, and looks each token up as it is. So the pipeline lists the
spellings that spaCy will produce ("1990", "n't", "Mr.") as more keys for our vectors' rows.
"""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.queries.export import key_strings
from sumparts.runtime.files import PathLike, local_path
from sumparts.runtime.saving import draft_folder
from sumparts.runtime.warning import warn
from sumparts.text.tokenizer import NUMBER, PAPER, Tokenizer

_ENTRIES = {"config.cfg", "meta.json", "tokenizer", "vocab"}  # of a pipeline with no components
_MOST_NUMBERED_WORDS = 200
_TWO_DIGITS = [f"{number:02}" for number in range(100)]


def _blank_pipeline(language: str) -> Any:
    try:
        import spacy
    except ImportError as error:
        raise ImportError('This format needs spaCy. Run: pip install "sumparts[spacy]"') from error
    try:
        return spacy.blank(language)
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
    yield from _pieces(rows, nlp, tokenizer if tokenizer and tokenizer.is_builtin else PAPER)


def _capitalised(word: str) -> list[str]:
    start, hyphen, rest = word.partition("-")
    return [word, word.capitalize(), word.title(), word.upper(), start.upper() + hyphen + rest]


def _keep_terms_whole(keys: list[str], nlp: Any, ignores_case: bool) -> None:
    """spaCy would split words that we have a vector for, such as "tnf-alpha" and "3.5mg"."""
    if not hasattr(nlp.tokenizer, "rules"):  # Chinese and Japanese have other kinds of tokenizer
        return
    rules = dict(nlp.tokenizer.rules)
    for key in keys:
        is_term = key[:1].isalnum() and key[-1].isalnum() and not key.isalpha()
        if is_term and "'" not in key and key not in rules and len(nlp.tokenizer(key)) > 1:
            cases = _capitalised(key) if ignores_case else [key]
            rules |= {spelling: [{"ORTH": spelling}] for spelling in cases}
    nlp.tokenizer.rules = rules


def _folder_to_write(path: PathLike) -> Path:
    local = local_path(path)
    if local is None:
        raise ValueError(f"A spaCy pipeline is a folder on this machine, so it can't go to {path}.")
    folder = Path(os.path.realpath(local))
    if folder.exists() and not (folder.is_dir() and set(os.listdir(folder)) <= _ENTRIES):
        raise ValueError(
            f"{path} exists, and is not an earlier export that could be replaced. "
            "Name a new folder for the spaCy pipeline."
        )
    return folder


def _look_up_in_lower_case(settings: Path) -> None:
    """This finds "mRNA" too. spaCy reads the setting but never writes it, so a pipeline that is
    saved again has only the usual capitalised spellings, which are keys for that reason."""
    from spacy.attrs import LOWER

    settings.write_text(json.dumps(json.loads(settings.read_text()) | {"attr": int(LOWER)}))


def _write(nlp: Any, folder: Path, ignores_case: bool) -> None:
    """An earlier export is replaced only once the new one is whole."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(folder) as drafts:
        nlp.to_disk(drafts / "new")
        if ignores_case:
            _look_up_in_lower_case(drafts / "new" / "vocab" / "vectors.cfg")
        if folder.exists():
            folder.rename(drafts / "old")
        (drafts / "new").rename(folder)


def save_spacy(
    kv: KeyedVectors, path: PathLike, tokenizer: Tokenizer | None, language: str = "en"
) -> None:
    """`tokenizer` is the one that made the keys, or None if the corpus came as tokens."""
    folder, nlp = _folder_to_write(path), _blank_pipeline(language)
    from spacy.vectors import Vectors

    keys = key_strings(kv)
    rows = {key: row for row, key in enumerate(keys) if key}
    words = [key for key in rows if NUMBER not in key]
    if language == "en" and 2 * sum(map(str.isascii, words)) < len(words):
        warn(
            "Most of the words don't look English, but the pipeline will split text by spaCy's "
            "English rules. Name the language, as in --language zh."
        )
    ignores_case = all(word == word.lower() for word in words)
    for spelling, row in list(_other_spellings(rows, nlp, tokenizer)):
        rows.setdefault(spelling.lower() if ignores_case else spelling, row)
    if ignores_case:
        for word, row in list(rows.items()):
            rows |= {spelling: row for spelling in _capitalised(word) if spelling not in rows}
    if tokenizer:
        _keep_terms_whole(words, nlp, ignores_case)

    vectors = Vectors(strings=nlp.vocab.strings, data=np.ascontiguousarray(kv.vectors, np.float32))
    # spaCy names a row by the last key that was given for it, so our own keys go last.
    for key, row in reversed(rows.items()):
        vectors.add(nlp.vocab.strings.add(key), row=row)
    nlp.vocab.vectors = vectors
    _write(nlp, folder, ignores_case)
