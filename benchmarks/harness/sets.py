"""Reading and scoring that several topics share."""

import json
from pathlib import Path
from typing import SupportsFloat

import numpy as np
from gensim.models import KeyedVectors

from benchmarks.harness.corpora import Corpus
from sumparts import PhraseVectors
from sumparts.files.opening import text_lines

SIMILARITY_SETS = {
    "WS-353": "eval/ws353.tsv",
    "MEN": "eval/men.txt",
    "Rare Words": "eval/rare-words.txt",
    "SimLex-999": "eval/simlex999.tsv",
}


def lines(path: Path) -> list[str]:
    return [line.rstrip("\r\n") for line in text_lines(path, "utf-8")]


def rows(path: Path) -> list[list[str]]:
    """The sets have tabs, and neither a header nor quoting, so a quotation mark is just text."""
    return [line.split("\t") for line in lines(path) if line]


def labelled_texts(path: Path) -> tuple[list[str], np.ndarray]:
    labels, texts = zip(*rows(path), strict=True)
    return list(texts), np.array(labels)


def percent(share: SupportsFloat) -> str:
    return f"{100 * float(share):.1f}"


def test_phrases(corpus: Corpus) -> list[list[str]]:
    return json.loads(corpus.test_phrases.read_text())


def centred(vectors: KeyedVectors) -> PhraseVectors:
    """Centred and of unit length, which is how most peers best give back a phrase's words."""
    result = PhraseVectors.from_keyedvectors(vectors)
    result.vectors -= result.vectors.mean(axis=0)
    result.vectors /= np.linalg.norm(result.vectors, axis=1, keepdims=True).clip(1e-30)
    return result


def median_rank(vectors: KeyedVectors, words: list[str], guesses: np.ndarray) -> float:
    """Where each word's true vector comes among all, by its cosine to the guess. 1 is best."""
    cosines = guesses @ vectors.get_normed_vectors().T
    own = cosines[np.arange(len(words)), [vectors.key_to_index[word] for word in words]]
    return float(np.median((cosines > own[:, None]).sum(axis=1) + 1))
