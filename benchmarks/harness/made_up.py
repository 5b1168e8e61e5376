"""Tiny files in the layout of --data, for --smoke. Their figures mean nothing."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import numpy as np
import smart_open


def write(path: Path, rows: Iterable[Iterable[object] | str], delimiter: str = "\t") -> None:
    """A line for each row. A name that ends in .xz is compressed."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with smart_open.open(path, "w", encoding="utf-8") as file:
        for row in rows:
            print(row if isinstance(row, str) else delimiter.join(map(str, row)), file=file)


@cache
def stories() -> list[str]:
    """The first news stories of the Lee corpus."""
    from gensim.test.utils import datapath

    return Path(datapath("lee_background.cor")).read_text("utf-8").splitlines()[:80]


def sentences() -> list[str]:
    return [part for story in stories() for part in re.split(r"(?<=\.) ", story) if part.strip()]


@cache
def _frequent_words() -> list[str]:
    counts = Counter(re.findall(r"\b[a-z]{3,}\b", " ".join(stories())))
    return [word for word, _ in counts.most_common(150)]


def word_rows(rows: int, columns: int) -> list[list[str]]:
    random = np.random.default_rng(columns)
    return [random.choice(_frequent_words(), columns, False).tolist() for _ in range(rows)]


def rated_pairs(length: int = 1) -> list[tuple[str, str, int]]:
    """Pairs of texts of `length` words, each with a score."""
    rows = enumerate(word_rows(20, 2 * length))
    return [(" ".join(row[:length]), " ".join(row[length:]), n % 5) for n, row in rows]


def analogies() -> list[str]:
    questions = [" ".join(row) for row in word_rows(20, 4)]
    return [": family", *questions[:10], ": gram1", *questions[10:]]


def write_shared_data(folder: Path) -> None:
    """Text that stands in for every corpus, and the sets that several topics use."""
    write(folder / "wiki/part-00.txt.xz", (f"{story}\n" for story in stories()))
    write(folder / "wiki/part-01.txt.xz", (f"{story}\n" for story in stories()[::-2]))
    for name in "ws353.tsv", "men.txt", "rare-words.txt", "simlex999.tsv":
        write(folder / "eval" / name, rated_pairs())
    write(folder / "eval/bird.tsv", rated_pairs(2))
    texts = sentences()
    pairs = (
        ("main-news", "MSRpar", "2012", f"{n:04}", f"{n % 5}.000", *texts[n : n + 2])
        for n in range(100)
    )
    write(folder / "eval/sts-test.csv", pairs)
    write(folder / "eval/questions-words.txt", analogies())
    for name in "ohsumed", "20ng", "trec":
        for part, texts in ("train", sentences()[:240]), ("test", sentences()[240:300]):
            rows = ((f"class{number % 3}", text) for number, text in enumerate(texts))
            write(folder / "topics" / name / f"{part}.tsv.xz", rows)
