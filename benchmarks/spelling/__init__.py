"""Spelling, beside fastText and skip-gram: unknown words, look-alikes, and other languages."""

from collections.abc import Callable
from difflib import SequenceMatcher
from functools import partial
from pathlib import Path

import numpy as np
from gensim.models import KeyedVectors
from scipy.stats import spearmanr
from sklearn.preprocessing import normalize

from benchmarks.harness import Bench, Cells, Table, made_up, sets
from benchmarks.harness.bench import WORD_PEERS
from sumparts import evaluation, tokenize

_PAIRS = {
    "german": {"WS-353": "german/wordsim353.tsv", "SimLex-999": "german/simlex999.tsv"},
    "chinese": {"WordSim-240": "chinese/wordsim240.tsv", "WordSim-297": "chinese/wordsim297.tsv"},
}
_ANALOGIES = {
    "german": {kind: f"german/analogies-{kind}.txt" for kind in ("syntactic", "semantic")}
}
_RARE_PAIRS = {"Rare Words": "eval/rare-words.txt", "CARD-660": "spelling/card-660.tsv"}
_MISSPELLINGS = "spelling/codespell.tsv.xz"
_SAMPLE, _NEIGHBOURS = 2_000, 5


def _nearest(vectors: KeyedVectors, queries: np.ndarray, count: int) -> np.ndarray:
    unit = vectors.get_normed_vectors()
    parts = np.array_split(queries, 10)
    return np.vstack([np.argpartition(-part @ unit.T, count)[:, :count].copy() for part in parts])


def _look_alikes(vectors: KeyedVectors) -> Cells:
    """The share of words whose nearest neighbours all hold half of the word's letters in a row."""
    keys, rows = vectors.index_to_key, np.linspace(0, len(vectors) - 1, _SAMPLE).astype(int)

    def looks_alike(first: str, second: str) -> bool:
        return 2 * SequenceMatcher(None, first, second).find_longest_match().size >= len(first)

    nearest = _nearest(vectors, vectors.vectors[rows], _NEIGHBOURS + 1)
    alike = [
        all(looks_alike(keys[row], keys[other]) for other in others)
        for row, others in zip(rows, nearest, strict=True)
    ]
    return {"only look-alikes (%)": sets.percent(np.mean(alike))}


def _unknown_word_scores(
    bench: Bench, known: KeyedVectors, vector_of: Callable[[str], np.ndarray]
) -> Cells:
    """Every pair counts. An entry of several tokens gets their mean, from each system."""

    def unit_vectors(texts: list[str]) -> np.ndarray:
        tokens = (tokenize(text.replace("_", " "), "paper") for text in texts)
        return normalize([np.mean([*map(vector_of, words)], axis=0) for words in tokens])

    cells = {}
    for title, path in _RARE_PAIRS.items():
        first, second, ratings = map(
            list, zip(*evaluation.read_pairs(bench.data(path)), strict=True)
        )
        cosines = (unit_vectors(first) * unit_vectors(second)).sum(axis=1)
        cells[title] = f"{spearmanr(cosines, ratings)[0]:.3f}"
    index = known.key_to_index
    errors = [
        pair
        for pair in map(str.split, sets.lines(bench.data(_MISSPELLINGS)))
        if len(pair) == 2 and pair[0].isalpha() and pair[0].islower()
        if pair[0] not in index and pair[1] in index
    ]
    errors = errors[1 :: 2 * max(1, len(errors) // (2 * _SAMPLE))]  # the even rows chose settings
    nearest = _nearest(known, unit_vectors([wrong for wrong, _ in errors]).astype(np.float32), 1)
    corrected = np.mean(nearest[:, 0] == [index[right] for _, right in errors])
    return cells | {"corrected (%)": sets.percent(corrected)} | _look_alikes(known)


def english(bench: Bench) -> Table:
    wv = bench.model("wiki-small").wv
    wv.unknown_words = "spell"
    rows = {"sumparts": _unknown_word_scores(bench, wv, wv.get_vector), "fastText": None}
    if run := bench.word_peer("fasttext", "wiki-small"):
        from fasttext import load_model

        vector_of = load_model(str(run.folder / "model.bin")).get_word_vector
        known = bench.peer_vectors("fasttext", "wiki-small")
        rows["fastText"] = _unknown_word_scores(bench, known, vector_of)
    return Table(rows, "wiki-small")


def other_language(bench: Bench, name: str) -> Table:
    def scores(vectors: KeyedVectors) -> Cells:
        cells = {
            title: f"{evaluation.word_similarity(vectors, bench.data(path)).value:.3f}"
            for title, path in _PAIRS[name].items()
        }
        for kind, path in _ANALOGIES.get(name, {}).items():
            cells[kind] = sets.percent(evaluation.analogies(vectors, bench.data(path))["all"])
        return cells | _look_alikes(vectors)

    rows: dict[str, Cells | None] = {"sumparts": scores(bench.model(name).wv)}
    for peer in "fasttext", "skip-gram":
        vectors = bench.peer_vectors(peer, name)
        rows[WORD_PEERS[peer]] = None if vectors is None else scores(vectors)
    return Table(rows, name)


def make_up_data(folder: Path) -> None:
    for path in *_PAIRS["german"].values(), *_PAIRS["chinese"].values(), _RARE_PAIRS["CARD-660"]:
        made_up.write(folder / path, made_up.rated_pairs())
    for path in _ANALOGIES["german"].values():
        made_up.write(folder / path, made_up.analogies())
    made_up.write(folder / _MISSPELLINGS, [(f"{w}x", w) for (w,) in made_up.word_rows(40, 1)])


TABLES = {"english": english, **{name: partial(other_language, name=name) for name in _PAIRS}}
