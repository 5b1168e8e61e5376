"""The time of a whole run on raw or compressed text, over that of a run on the same tokens.

python -m benchmarks.raw_files [--german TEXT...] [--chinese TEXT...] [--compressed TEXT...]
"""

import argparse
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.report import Section, add_out_argument
from sumparts import RawText, SumModel
from sumparts.arrays import BREAK, Ragged
from sumparts.runtime.files import open_input
from sumparts.runtime.pool import Pool
from sumparts.text.blocks import stretches
from sumparts.text.numbering import number_text

_MOST_ROUNDS, _SECONDS_FOR_ROUNDS = 5, 18


def unpacked(paths: list[str], folder: Path) -> list[Path]:
    copies = [folder / f"{number}.txt" for number in range(len(paths))]
    for path, copy in zip(paths, copies, strict=True):
        with open_input(path) as source, open(copy, "wb") as target:
            shutil.copyfileobj(source, target)
    return copies


def write_tokens(corpus: RawText, path: Path, workers: int) -> None:
    def as_text(stretch: Any) -> list[bytes]:
        texts = []
        for block in map(number_text, stretch):
            spelt = Ragged.of_bytes([*(word + b" " for word in block.words.strings()), b"\n"])
            rows = np.where(block.ids == BREAK, len(block.words), block.ids)
            texts.append(spelt.take(rows).values.tobytes())
        return texts

    with Pool(workers) as pool, open(path, "wb") as file:
        for texts in pool.map(as_text, stretches(corpus.files())):
            file.writelines(texts)


def compare(corpus: RawText, tokens: Path, **settings: Any) -> list[Any]:
    """The two take turns. Short runs are repeated, and their medians are given."""
    seconds: list[list[float]] = []
    while len(seconds) < _MOST_ROUNDS and np.sum(seconds) < _SECONDS_FOR_ROUNDS:
        times, vectors = [], []
        for source in ({"corpus_file": tokens}, {"sentences": corpus}):
            began = time.perf_counter()
            model = SumModel(**source, **settings)
            times.append(time.perf_counter() - began)
            vectors.append(model.wv.vectors)
        seconds.append(times)
    ready, raw = np.median(seconds, axis=0)
    figures = (f"{figure:.2f}" for figure in (ready, raw, raw / ready))
    same = "yes" if np.array_equal(vectors[0], vectors[1]) else "NO"
    return [f"{model.corpus_total_words / 1e6:.1f}M", len(seconds), *figures, same]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--german", nargs="+", help="raw text, which is unpacked first")
    parser.add_argument("--chinese", nargs="+", help="the same, for the icu tokenizer")
    parser.add_argument("--compressed", nargs="+", help="raw text, which is read as it is")
    parser.add_argument("--workers", type=int, default=2)
    add_out_argument(parser)
    arguments, rows = parser.parse_args(argv), []
    for name, paths, tokenizer, min_count in (
        ("raw German", arguments.german, "paper", 5),
        ("raw Chinese", arguments.chinese, "icu", 5),
        ("raw and compressed", arguments.compressed, "paper", 20),
    ):
        if not paths:
            continue
        with tempfile.TemporaryDirectory() as folder:
            files = paths if paths is arguments.compressed else unpacked(paths, Path(folder))
            corpus, tokens = RawText(files, tokenizer=tokenizer), Path(folder, "tokens.txt")
            write_tokens(corpus, tokens, arguments.workers)
            figures = compare(corpus, tokens, min_count=min_count, workers=arguments.workers)
            rows.append([name, len(paths), *figures])
    header = ["text", "files", "tokens", "runs", "seconds, tokenised", "seconds, as it is"]
    header += ["ratio", "identical vectors"]
    Section(arguments.out, "tokenizers-raw-files").table(header, rows).write()


if __name__ == "__main__":
    main()
