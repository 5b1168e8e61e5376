"""The words that say most about a text, or that set some documents apart from the others."""

from collections import Counter
from collections.abc import Container, Iterable
from itertools import pairwise

import numpy as np

from sumparts.arrays import Array, Key, set_lengths
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.rows import blocks
from sumparts.documents.state import State
from sumparts.documents.sums import SparseRows, row_lengths
from sumparts.documents.tokens import Texts, split_compounds
from sumparts.phrases.english import SMALL_WORDS
from sumparts.queries.cosines import cosines_to
from sumparts.text.hashing import salted
from sumparts.text.keys import keys_of, words_of

Keywords = list[tuple[Key, float]]

# The cosines from which two words are forms of one: if they begin alike, or one starts the other.
_SAME_BEGINNING, _SAME_STEM = 0.45, 0.25
_STEM_LETTERS, _ENDING_LETTERS = 4, 3
_LEAST_WEIGHT = 0.45  # of a word in a term, beside the other's
_COMMON_RANK, _RANK_POWER = 300, 0.2
_FULL_WEIGHT = 0.9  # beside a typical word; "the" and its like weigh less


def _is_word(token: Key) -> bool:
    """Not punctuation, and not a mere number. An item's id counts."""
    return not isinstance(token, str) or (any(map(str.isalpha, token)) and token[0] != "'")


def _can_name(token: Key) -> bool:
    """An initial or a word such as "were" may set documents apart, but says nothing of them."""
    text = str(token).lower()
    return _is_word(token) and text not in SMALL_WORDS and (len(text) > 1 or not text.isascii())


def _distinct(
    ranked: Iterable[tuple[Key, float, Array]], topn: int, unknown: Container[Key] = ()
) -> Keywords:
    """Of words with their scores and rows, best first, those that are no form of an earlier one."""
    found: Keywords = []
    taken: list[tuple[str, Array]] = []
    for word, score, row in ranked:
        if len(found) == topn or score <= 0:
            break
        text, unit = str(word).lower(), set_lengths(np.array([row], np.float32), 1)[0]
        parts = set(text.split())
        if not any(
            parts & set(other.split())
            or _are_forms(text, other, float(unit @ theirs))
            or ((text in unknown or other in unknown) and _differ_in_ending(text, other))
            for other, theirs in taken
        ):
            found.append((word, score))
            taken.append((text, unit))
    return found


def _are_forms(first: str, second: str, cosine: float) -> bool:
    shorter, longer = sorted((first, second), key=len)
    if len(shorter) >= _STEM_LETTERS - 1 and longer.startswith(shorter):
        return cosine > _SAME_STEM
    return first[:_STEM_LETTERS] == second[:_STEM_LETTERS] and cosine > _SAME_BEGINNING


def _differ_in_ending(first: str, second: str) -> bool:
    """For a word that the model never saw, whose row says too little."""
    stem = max(_STEM_LETTERS - 1, len(first) - _ENDING_LETTERS, len(second) - _ENDING_LETTERS)
    return (first + second).isalpha() and first[:stem] == second[:stem]


def of_text(text: Texts, encoder: DocumentEncoder, topn: int) -> Keywords:
    """A word's score is its share of the text's vector. The shares of all tokens add up to 1."""
    # Each word as it was written, so that a code such as il-6 is not listed with its parts too.
    words, rows = keys_of(text.words), encoder.word_rows(text.words)
    tokens = split_compounds(text)
    counted = SparseRows.of_tokens(text.rows, len(words))
    if not len(tokens.rows.values):
        return []
    scores = np.zeros(len(words))
    scores[counted.ids] = counted.values * (rows[counted.ids] @ encoder.encode(text)[0])
    scores /= scores.sum() or 1
    ranked = [(word, float(scores[i]), rows[i]) for i, word in enumerate(words) if _is_word(word)]
    # Two words that mostly come together, and more than once, are a term.
    ids, weights = text.rows.values, row_lengths(rows)
    counts = np.bincount(ids)
    for (a, b), together in Counter(pairwise(ids.tolist())).items():
        is_fixed = a != b and together > 1 and 2 * together > max(counts[a], counts[b])
        is_balanced = min(weights[a], weights[b]) >= _LEAST_WEIGHT * max(weights[a], weights[b])
        are_words = all(isinstance(words[i], str) and _is_word(words[i]) for i in (a, b))
        if is_fixed and is_balanced and are_words:
            score = float(scores[a] + scores[b])
            ranked.append((f"{words[a]} {words[b]}", score, rows[a] + rows[b]))
    unknown = {words[i] for i in np.flatnonzero(encoder.rows_of(text.words) < 0).tolist()}
    return _distinct(sorted(ranked, key=lambda entry: -entry[1]), topn, unknown)


def of_documents(chosen: Array, state: State, topn: int) -> Keywords:
    """A word's score is its cosine with what their mean has more of than the others' mean.

    Light words score less, and so do rare ones, which fit their few documents all too well.
    """
    assert state.encoder is not None
    vectors, table = state.dv.vectors, state.encoder.table
    weights = np.full(len(vectors), -1 / max(1, len(vectors) - len(chosen)), np.float32)
    weights[chosen] = 1 / len(chosen)
    direction = np.zeros(vectors.shape[1], np.float32)
    for part in blocks(vectors):
        direction += np.einsum("i,ij->j", weights[part], vectors[part])
    tokens, rows = state.public_tokens
    if not tokens:
        return []
    scores = cosines_to(direction, table)[rows] * (1 + rows / _COMMON_RANK) ** -_RANK_POWER
    weights = row_lengths(table)[rows]
    scores *= (weights / np.median(weights)).clip(max=_FULL_WEIGHT) ** 2 / _FULL_WEIGHT**2
    scores[rows >= state.encoder.document_tokens] = 0
    if (state.dv.attribute("doc_count")[chosen] == 1).all():  # holders are documents, not labels
        tags = words_of(state.dv.index_to_key[row] for row in chosen.tolist())
        absent = state.ownership.absent_from(salted(tags, state.encoder.salt))
        scores[np.isin(state.encoder.hashes[rows], absent)] = 0
    order = np.argsort(-scores, kind="stable").tolist()
    ranked = ((tokens[i], float(scores[i]), table[rows[i]]) for i in order if _can_name(tokens[i]))
    return _distinct(ranked, topn)
