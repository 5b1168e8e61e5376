"""The tokenisers: which terms they merge, how fast they read, and how they split Chinese."""

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from gensim.utils import simple_preprocess

from benchmarks.harness import Bench, Cells, Job, Table, made_up, sets
from sumparts import RawText, tokenize
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.rules import RULES

Split = Callable[[str], list[str]]
_CHINESE = "chinese/seg-gsd-test.txt"


def numbered_terms(lines: Iterable[str], min_count: int = 5) -> list[str]:
    """The lower-cased words with both letters and digits, in text whose punctuation is spaced."""
    counts = Counter(word for line in lines for word in line.lower().split())
    frequent = (word for word, count in counts.items() if count >= min_count)
    return [word for word in frequent if re.search(r"\d", word) and re.search(r"[^\W\d_]", word)]


def merged_and_whole(terms: list[str], split: Split) -> tuple[int, int]:
    """How many terms give the same tokens as another, and how many are a token as written."""
    results = [tuple(split(term)) for term in terms]
    counts = Counter(results)
    merged = sum(counts[tokens] > 1 for tokens in results)
    return merged, sum(tokens == (term,) for term, tokens in zip(terms, results, strict=True))


def segmentation_f1(sentences: list[list[str]], split: Split) -> float:
    """Over words, with the spaces taken out. A word is right if both of its ends are."""

    def spans(words: list[str]) -> set[tuple[int, int]]:
        # "paper" respells each run of digits, so such a run has length 1 on both sides.
        lengths = (len(re.sub(r"NUMBER|\d+", "0", word)) for word in words)
        return set(pairwise(accumulate(lengths, initial=0)))

    pairs = [(spans(words), spans(split("".join(words)))) for words in sentences]
    return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)


def megabytes_per_cpu_second(lines: list[str], rule: Any) -> float:
    """From strings to counted token ids, as training reads them, on one thread."""
    corpus = Corpus.of(RawText.from_texts(lines, rule))
    began = time.process_time()
    read_text(corpus, Pool(), MemoryBudget(), keep_ids=False)
    return len("".join(lines).encode()) / 1e6 / (time.process_time() - began)


def technical(bench: Bench) -> Table:
    lines = sets.lines(bench.corpus("biomedical").files[0])
    terms, rows = numbered_terms(lines), {}
    for name, rule in [*zip(RULES, RULES, strict=True), ("simple_preprocess", simple_preprocess)]:
        merged, whole = merged_and_whole(terms, partial(tokenize, tokenizer=rule))
        rows[name] = {
            f"merged, of {len(terms):,} terms": f"{merged:,}",
            "kept whole": f"{whole:,}",
            "MB a CPU second": f"{megabytes_per_cpu_second(lines, rule):.0f}",
        }
    return Table(rows, "tokenizer")


def _word_f1(path: Path, split: Split) -> Cells:
    return {"word F1": f"{segmentation_f1([line.split() for line in sets.lines(path)], split):.3f}"}


def _jieba(job: Job, path: Path) -> Cells:
    import jieba

    with job.timed():
        return _word_f1(path, jieba.lcut)


def chinese(bench: Bench) -> Table:
    path = bench.data(_CHINESE)
    jieba = bench.peer("jieba", "jieba", partial(_jieba, path=path))
    rows = {
        "standard": _word_f1(path, tokenize),
        "each character": _word_f1(path, list),
        "jieba": jieba.figures if jieba else None,
    }
    return Table(rows, "tokenizer")


def make_up_data(folder: Path) -> None:
    made_up.write(folder / _CHINESE, ["我们 喜欢 音乐 。"])


TABLES = {"technical": technical, "chinese": chinese}
