"""A benchmark's corpus: one tokenised file that every system reads, and its test phrases."""

import argparse
import json
import os
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from gensim import downloader
from gensim.models.word2vec import LineSentence, Text8Corpus

from benchmarks.measure import Job
from benchmarks.report import add_out_argument
from sumparts import RawText, extract_phrases
from sumparts.recipes import Recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.saving import replacing
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.keys import keys_of

TEST_PHRASES = 5_000


@dataclass(frozen=True)
class Prepared:
    name: str
    tokens: Path
    min_count: int
    workers: int

    @property
    def cache(self) -> Path:
        return self.tokens.parent

    def job(self, system: str, **settings: object) -> Job:
        settings = {"workers": self.workers, "tokens": str(self.tokens), **settings}
        return Job(system, min_count=self.min_count, **settings)  # type: ignore[arg-type]

    @cached_property
    def word_counts(self) -> Counter:
        with Pool(-1) as pool:
            text = read_text(Corpus.of(None, self.tokens), pool, MemoryBudget(), keep_ids=False)
        return Counter(dict(zip(keys_of(text.words), text.counts.tolist(), strict=True)))

    @cached_property
    def test_phrases(self) -> Path:
        """Drawn uniformly from the distinct chunks that training would see, and recall scores."""
        path = self.cache / f"{self.name}-{self.min_count}-test-phrases.json"
        if not path.exists():
            least = Recipe().counting.least_phrase_count(self.word_counts.total())
            usable = sorted(
                phrase
                for phrase in extract_phrases(LineSentence(self.tokens), least)
                if len(set(phrase)) == len(phrase)
                and min(map(self.word_counts.__getitem__, phrase)) >= self.min_count
            )
            rows = np.random.default_rng(0).permutation(len(usable))
            with replacing(path) as draft:
                drawn = [usable[row] for row in rows[: min(TEST_PHRASES, len(usable) // 5)]]
                Path(draft).write_text(json.dumps(drawn))
        return path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--corpus", nargs="+", help="raw text files or folders (default: text8)")
    parser.add_argument("--name", help="of the corpus, in the cache and the tables")
    parser.add_argument("--min-count", type=int, default=10)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--cache", type=Path, default=Path.home() / ".cache" / "sumparts")
    add_out_argument(parser)


def prepare(arguments: argparse.Namespace) -> Prepared:
    """Tokenise the corpus into the cache, unless it is there."""
    if arguments.corpus:
        sentences = RawText(arguments.corpus)
        paths = [file.path for file in sentences.files()]
    else:
        paths = [downloader.load("text8", return_path=True)]
        sentences = Text8Corpus(paths[0])
    name = arguments.name or Path(paths[0]).name.split(".")[0]
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    tokens, record = cache / f"{name}.txt", cache / f"{name}.sources.json"
    sources = [[os.path.basename(path), os.path.getsize(path)] for path in paths]
    if not record.exists():
        with replacing(tokens) as draft, open(draft, "w", encoding="utf-8") as file:
            file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
        record.write_text(json.dumps(sources))
    elif json.loads(record.read_text()) != sources:
        raise SystemExit(f"{cache} holds another corpus named {name}; pass another --name")
    return Prepared(name, tokens, arguments.min_count, arguments.workers)
