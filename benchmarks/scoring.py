"""Every score of one run, cached beside its vectors."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from benchmarks import downstream
from benchmarks.measure import Run
from sumparts import PhraseVectors, evaluation
from sumparts.evaluation import Score
from sumparts.evaluation.suite import shipped_sets

WORD_SETS = {
    "WS-353": "ws353.tsv",
    "RG-65": "rg65.txt",
    "Rare Words": "rare-words.txt",
    "MEN": "men.txt",
    "SimLex-999": "simlex999.tsv",
}
PHRASE_SETS = {"BiRD": "bird.tsv", "M&L": "mitchell-lapata-2010.txt"}
SENTENCE_SETS = {"STS": "sts-test.csv"}
ANALOGIES = {"analogies": "questions-words.txt"}
ROWS = {"": slice(None), " (odd rows)": slice(1, None, 2)}  # the even ones were used for tuning
SIMILARITY = "mean similarity"
_AVERAGED = ("WS-353", "MEN", "Rare Words", "SimLex-999")


@dataclass(frozen=True)
class Result:
    """One system's runs, a seed each, and their scores."""

    runs: list[Run]
    scores: list[dict[str, Any]]

    def mean(self, field: str) -> float:
        return float(np.mean([getattr(run, field) for run in self.runs]))

    def value(self, name: str) -> float | None:
        if name.startswith(SIMILARITY):
            parts = [self.value(own + name.removeprefix(SIMILARITY)) for own in _AVERAGED]
            return float(np.mean([part for part in parts if part is not None] or [np.nan]))
        if name not in self.scores[0]:
            return None
        return float(np.mean([scores[name]["value"] for scores in self.scores]))


def set_paths(folder: Path | None) -> dict[str, Path]:
    if folder is None:
        return dict(
            zip(("WS-353", "SimLex-999", "analogies"), map(Path, shipped_sets()), strict=True)
        )
    files = WORD_SETS | PHRASE_SETS | SENTENCE_SETS | ANALOGIES
    paths = {name: folder / file for name, file in files.items() if (folder / file).exists()}
    if not paths:
        raise SystemExit(f"{folder} has none of {', '.join(files.values())}")
    return paths


def centred(kv: KeyedVectors) -> PhraseVectors:
    """Centred and of unit length, which is the better way to retrieve with most peers."""
    result = PhraseVectors.from_keyedvectors(kv)
    result.vectors -= result.vectors.mean(axis=0)
    result.vectors /= np.linalg.norm(result.vectors, axis=1, keepdims=True).clip(1e-30)
    return result


def set_scores(kv: KeyedVectors, paths: dict[str, Path], rows: slice) -> dict[str, Score]:
    scores: dict[str, Score] = {}
    for name, path in paths.items():
        if name in ANALOGIES:
            scores |= evaluation.analogies(kv, evaluation.read_analogies(path)[rows])
        elif name in WORD_SETS:
            scores[name] = evaluation.word_similarity(kv, evaluation.read_pairs(path)[rows])
        else:
            task = (
                evaluation.phrase_similarity
                if name in PHRASE_SETS
                else evaluation.sentence_similarity
            )
            pairs = evaluation.read_pairs(path)[rows]
            scores |= {name: task(kv, pairs, None), f"{name} SIF": task(kv, pairs, "sif")}
    return scores


def score(
    run: Run, folder: Path | None, test_phrases: Path, classify: bool = True
) -> dict[str, Any]:
    """Each score as a `Score`'s fields, by name."""
    paths, cached = set_paths(folder), run.folder / "scores.json"
    key = [sorted(map(str, paths.values())), str(test_phrases), classify]
    if cached.exists() and (saved := json.loads(cached.read_text()))["key"] == key:
        return saved["scores"]
    kv = PhraseVectors.from_keyedvectors(run.vectors())
    scores: dict[str, Score] = {}
    for suffix, rows in ROWS.items():
        scores |= {name + suffix: s for name, s in set_scores(kv, paths, rows).items()}
    for suffix, vectors in (("", kv), (" centred", centred(kv))):
        recall = evaluation.phrase_recall(vectors, json.loads(test_phrases.read_text()))
        scores |= {f"R@{k}{suffix}": s for k, s in recall.overall.items()}
        scores |= {f"R@1{suffix}, {n} words": by_k[1] for n, by_k in recall.by_length.items()}
    if folder and classify:
        scores |= downstream.scores(kv, folder)
    result = {name: asdict(s) for name, s in scores.items()}
    cached.write_text(json.dumps({"key": key, "scores": result}))
    return result
