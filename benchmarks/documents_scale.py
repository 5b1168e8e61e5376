"""How fast `DocumentModel` encodes, and whether a million documents fit in a memory limit.

python -m benchmarks.documents_scale speed DATA [--minilm]
python -m benchmarks.documents_scale million
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

from benchmarks import documents_peers as peers
from benchmarks.documents_tasks import YEARS, Encode, load_task
from benchmarks.measure import peak_bytes
from benchmarks.report import Section, add_out_argument
from sumparts import DocumentModel

_TOPICS, _WORDS, _LENGTH = 200, 30_000, 12


def rates(encode: Encode, texts: list[str], repeats: int = 3) -> list[str]:
    """Sentences for each second on the clock, and for each CPU second, at best."""
    times = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        encode(texts)
        times.append((time.perf_counter() - wall, time.process_time() - cpu))
    return [f"{len(texts) / least:,.0f}" for least in np.min(times, axis=0)]


def speed(given: argparse.Namespace) -> None:
    texts = sorted({text for name in YEARS for text in load_task(given.data, name).texts})
    order = np.random.default_rng(0).permutation(len(texts))
    seen, new = (
        [texts[row] for row in order[::4]],
        [texts[row] for row in np.delete(order, np.s_[::4])],
    )
    docs = DocumentModel(seen, workers=2)
    encoders: dict[str, Callable[[list[str]], object]] = {
        "DocumentModel.encode, two threads": docs.encode,
        "TfidfVectorizer.transform, which has one": TfidfVectorizer().fit(seen).transform,
    }
    rows = [[title, *rates(encode, new)] for title, encode in encoders.items()]
    if given.minilm:
        rows.append(["all-MiniLM-L6-v2, one thread", *rates(peers.minilm([]), new[:500], 1)])
    header = ["sentences", "a second", "a CPU second"]
    if given.busy:
        header, rows = header[::2], [row[::2] for row in rows]
    Section(given.out, "document-speed").text(
        f"{len(new):,} raw sentences of STS and SICK, after fitting on {len(seen):,} others."
    ).table(header, rows).write()


def synthetic_documents(count: int) -> Iterator[str]:
    """Words by Zipf's law, half of them from the part of the vocabulary that a topic favours."""
    random = np.random.default_rng(0)
    letters = random.integers(ord("a"), ord("z") + 1, (_WORDS, 6), np.uint8)
    words = letters.view("S6").ravel().astype(str).astype(object)
    for start in range(0, count, 10_000):
        shape = min(10_000, count - start), _LENGTH
        ranks = (_WORDS ** random.random(shape)).astype(int)
        shifts = random.integers(_TOPICS, size=(shape[0], 1)) * (_WORDS // _TOPICS)
        ids = (ranks + shifts * (random.random(shape) < 0.5)) % _WORDS
        yield from map(" ".join, words[ids].tolist())


def million(given: argparse.Namespace) -> None:
    limit, count = given.memory_limit, given.documents
    docs = DocumentModel(synthetic_documents(count), memory_limit=limit, workers=1)
    rows = [["train, and encode all of them", f"{time.process_time():.0f}", peak_bytes() >> 20]]
    with tempfile.TemporaryDirectory() as folder:
        docs.save(Path(folder, "docs"))
        if docs.most_similar(next(synthetic_documents(count)), 1)[0][0] != 0:
            raise RuntimeError("The first document doesn't find itself.")
    rows.append(["then save, and search", f"{time.process_time():.0f}", peak_bytes() >> 20])
    Section(given.out, "document-memory").text(
        f"{count:,} synthetic documents of {_LENGTH} words from a generator, on one thread, with "
        f'`memory_limit="{limit}"`. Their vectors take {docs.dv.vectors.nbytes >> 20:,} MiB.'
    ).table(["", "CPU seconds so far", "peak resident MiB"], rows).write()


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    timing, memory = commands.add_parser("speed"), commands.add_parser("million")
    timing.add_argument("data", type=Path, help="holds the folder sentences")
    timing.add_argument("--minilm", action="store_true", help="time the transformer too")
    timing.add_argument("--busy", action="store_true", help="the machine is: give CPU time only")
    memory.add_argument("--documents", type=int, default=1_000_000)
    memory.add_argument("--memory-limit", default="1GB")
    for command, run in ((timing, speed), (memory, million)):
        add_out_argument(command)
        command.set_defaults(run=run)
    given = parser.parse_args(arguments)
    given.run(given)


if __name__ == "__main__":
    main()
