"""The corpora that word vectors are trained on. Each is tokenised once, for every system."""

import json
import shutil
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import sumparts
from benchmarks.harness.identity import digest

TEST_PHRASES = 5_000


@dataclass(frozen=True)
class Source:
    pattern: str  # under the data folder; empty for the Lee corpus, which comes with gensim
    min_count: int
    tokenizer: str = "paper"
    phrase_min_count: int = 2
    repeats: int = 1


SOURCES = {
    "lee": Source("", 5),
    "wiki-small": Source("wiki/part-00.txt.xz", 10),
    "wiki-large": Source("wiki/part-0?.txt.xz", 20, phrase_min_count=5),
    "wiki-large-x10": Source("wiki/part-0?.txt.xz", 200, phrase_min_count=5, repeats=10),
    "biomedical": Source("biomedical/corpus.txt.xz", 5, "standard"),
    "german": Source("german/corpus.txt.xz", 10),
    "german-captions": Source("multi30k/train.de.xz", 5, "standard"),
    "chinese": Source("chinese/corpus-*.txt.xz", 5, "standard"),
}


def made_once(path: Path, write: Callable[[Path], object]) -> Path:
    """`write` fills a draft, so that an interrupted run leaves nothing half made."""
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write(draft := path.with_name(f"draft-{path.name}"))
        draft.replace(path)
    return path


def write_tokens(path: Path, sentences: Iterable[Iterable[str]]) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.writelines(" ".join(sentence) + "\n" for sentence in sentences)


@dataclass(frozen=True)
class Corpus:
    name: str
    source: Source
    files: list[Path]
    folder: Path

    @property
    def min_count(self) -> int:
        return self.source.min_count

    @property
    def tokens(self) -> Path:
        """A file with a paragraph on each line, and spaces between its tokens."""
        if self.source.repeats == 1:
            return self._tokens_once()

        def repeat(path: Path) -> None:
            with open(path, "wb") as whole:
                for _ in range(self.source.repeats):
                    with open(self._tokens_once(), "rb") as once:
                        shutil.copyfileobj(once, whole)

        return made_once(self.cached(f"tokens-x{self.source.repeats}.txt"), repeat)

    @property
    def test_phrases(self) -> Path:
        """A JSON list, drawn evenly from the distinct phrases. Training never sees them."""

        def draw(path: Path) -> None:
            text = sumparts.RawText(self._tokens_once(), tokenizer="whitespace", lowercase=False)
            found = sorted(sumparts.extract_phrases(text, self.source.phrase_min_count))
            rows = np.random.default_rng(0).permutation(len(found))[: len(found) // 5]
            path.write_text(json.dumps([found[row] for row in rows[:TEST_PHRASES]]))

        return made_once(self.cached("test-phrases.json"), draw)

    def cached(self, name: str) -> Path:
        """Where to keep something that is made from this text."""
        return self.folder / f"{self.source.tokenizer}-{digest(self.files)}" / name

    def _tokens_once(self) -> Path:
        text = sumparts.RawText(self.files, tokenizer=self.source.tokenizer)
        return made_once(self.cached("tokens.txt"), lambda path: write_tokens(path, text))
