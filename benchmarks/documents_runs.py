"""Fit and score a system on a set once, and keep the figures."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import zscore
from sklearn.preprocessing import normalize

from benchmarks.documents_peers import bm25_scores
from benchmarks.documents_tasks import Encode, Search, load_task
from benchmarks.report import file_name


def mixed_search(task: Search, encode: Encode) -> dict[str, float]:
    """BM25 alone, and added to the cosines as in the guide."""
    plain, stems = (bm25_scores(task.texts, task.queries, stems) for stems in (False, True))
    documents, queries = encode(task.texts), encode(task.queries)
    keywords = np.nan_to_num(zscore(stems, axis=1))
    mixed = keywords + zscore(queries @ documents.T, axis=1)
    best = documents[np.argsort(-mixed, axis=1)[:, :3]].mean(axis=1)
    fed_back = keywords + zscore(normalize(queries + best) @ documents.T, axis=1)
    scores = {"bm25": plain, "bm25 stems": stems, "mixed": mixed, "feedback": fed_back}
    return {name: task.ndcg(rows) for name, rows in scores.items()}


@dataclass(frozen=True)
class Runs:
    data: Path
    cache: Path

    def path(self, system: str, name: str, settings: dict[str, Any]) -> Path:
        return self.cache / "documents" / f"{file_name(f'{system} {name} {settings}')}.json"

    def run(
        self,
        system: str,
        name: str,
        fit: Callable[..., Encode],
        mixed: bool = False,
        **settings: Any,
    ) -> dict[str, float]:
        """The scores on the set `name`, and the CPU seconds that fitting took."""
        path = self.path(system, name, settings)
        if not path.exists():
            task = load_task(self.data, name)
            start = time.process_time()
            encode = fit(task.texts, **settings)
            seconds = time.process_time() - start
            figures = {**task.score(encode), "seconds": seconds}
            if mixed and isinstance(task, Search):
                figures |= mixed_search(task, encode)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(figures))
        return json.loads(path.read_text())
