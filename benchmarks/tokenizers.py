"""The tokenisers: which terms they merge, how they split Chinese, and how fast they read.

python -m benchmarks.tokenizers TECHNICAL_TEXT SEGMENTED_CHINESE
"""

import argparse
import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from importlib import import_module
from importlib.util import find_spec
from itertools import accumulate, pairwise

from gensim.utils import simple_preprocess

from benchmarks.report import Section, add_out_argument
from sumparts import RawText
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.files import text_lines
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.rules import RULES
from sumparts.text.tokenizer import Rule, Tokenizer

Split = Callable[[str], list[str]]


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


def megabytes_per_cpu_second(lines: list[str], rule: Rule) -> float:
    """From strings to counted token ids, as training reads them, on one thread."""
    corpus = Corpus.of(RawText.from_texts(lines, rule))
    began = time.process_time()
    read_text(corpus, Pool(), MemoryBudget(), keep_ids=False)
    return len("".join(lines).encode()) / 1e6 / (time.process_time() - began)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("technical", help="text with a space on each side of its punctuation")
    parser.add_argument("chinese", help="a sentence on each line, with spaces between its words")
    add_out_argument(parser)
    arguments = parser.parse_args(argv)
    lines = list(text_lines(arguments.technical, "utf-8"))
    sentences = [line.split() for line in text_lines(arguments.chinese, "utf-8")]
    terms = numbered_terms(lines)
    rules: dict[str, Rule] = {name: name for name in RULES}
    rules |= {r"re.compile(r'\w+')": re.compile(r"\w+"), "simple_preprocess": simple_preprocess}
    rows = []
    for name, rule in rules.items():
        merged, whole = merged_and_whole(terms, Tokenizer(rule))
        rows.append(
            [name, f"{merged:,}", f"{whole:,}", f"{megabytes_per_cpu_second(lines, rule):.0f}"]
        )
    header = ["tokenizer", f"merged, of {len(terms):,} terms", "kept whole", "MB a CPU second"]
    Section(arguments.out, "tokenizers-terms").table(header, rows).write()

    rules = {"standard": "standard", "paper": "paper", "list (each character)": list, "icu": "icu"}
    if find_spec("jieba"):
        rules["jieba.lcut"] = import_module("jieba").lcut
    scores = [[name, f"{segmentation_f1(sentences, Tokenizer(rules[name])):.3f}"] for name in rules]
    Section(arguments.out, "tokenizers-chinese").table(["tokenizer", "word F1"], scores).write()


if __name__ == "__main__":
    main()
