"""The work of training word vectors: ours, and each peer's. All save them in the job's folder."""

import json
import subprocess
from pathlib import Path
from typing import Any

from gensim.models import KeyedVectors, Word2Vec

import sumparts
from benchmarks.harness.jobs import Job

VECTOR_SIZE, WINDOW, EPOCHS = 100, 10, 5
_MOST_TRAINABLE_TOKENS = 30_000_000  # a larger model's counts are slow to save, and go unused


def ours(job: Job, text: Path | list[Path], held_out: Path | None, **settings: Any) -> None:
    """`text` is a file of tokens, or a list of raw files."""
    settings |= (
        {"corpus_file": text} if isinstance(text, Path) else {"sentences": sumparts.RawText(text)}
    )
    if held_out:
        settings["holdout_phrases"] = json.loads(held_out.read_text())
    train = sumparts.SumModel  # which imports it
    with job.timed():
        model = train(progress=False, **settings)
    if not job.is_repeat:
        (job.folder / "model").unlink(missing_ok=True)
        model.save(job.folder / "model", trainable=model.info()["tokens"] < _MOST_TRAINABLE_TOKENS)


def word2vec(job: Job, tokens: Path, **settings: Any) -> None:
    settings = {"vector_size": VECTOR_SIZE, "window": WINDOW, "epochs": EPOCHS} | settings
    with job.timed():
        model = Word2Vec(corpus_file=str(tokens), **settings)
    model.wv.save(str(job.folder / "vectors.kv"))


def fasttext(
    job: Job, tokens: Path, min_count: int, workers: int, keep_ngrams: bool = False, **settings: Any
) -> None:
    from fasttext import train_unsupervised

    settings |= {"dim": VECTOR_SIZE, "ws": WINDOW, "epoch": EPOCHS, "verbose": 0}
    with job.timed():
        model = train_unsupervised(str(tokens), minCount=min_count, thread=workers, **settings)
    counts = dict(zip(*model.get_words(include_freq=True), strict=True))
    counts.pop("</s>", None)
    vectors = KeyedVectors(VECTOR_SIZE)
    vectors.add_vectors(list(counts), [model.get_word_vector(word) for word in counts])
    _save_with_counts(job, vectors, counts)
    if keep_ngrams:
        model.save_model(str(job.folder / "model.bin"))


def pword2vec(
    job: Job, program: Path, tokens: Path, min_count: int, workers: int, sample: float
) -> None:
    output, vocabulary = job.folder / "vectors.bin", job.folder / "vocabulary.txt"
    (link := job.folder / "tokens.txt").unlink(missing_ok=True)
    link.symlink_to(tokens)  # the program has room only for short paths
    options: dict[str, Any] = {"train": link.name, "output": output.name, "binary": 1}
    options |= {"save-vocab": vocabulary.name, "debug": 0}
    options |= {"size": VECTOR_SIZE, "window": WINDOW, "iter": EPOCHS, "sample": sample}
    options |= {"min-count": min_count, "threads": workers, "batch-size": 2 * WINDOW + 1}
    arguments = [text for name, value in options.items() for text in (f"-{name}", str(value))]
    with job.timed():
        subprocess.run([program, *arguments], cwd=job.folder, check=True, stdout=subprocess.DEVNULL)
    vectors = KeyedVectors.load_word2vec_format(output, binary=True, unicode_errors="replace")
    lines = vocabulary.read_text("utf-8", "replace").strip("\n").split("\n")
    counts = {word: int(count) for word, count in (line.rsplit(" ", 1) for line in lines)}
    counts.pop("</s>", None)
    _save_with_counts(job, vectors.vectors_for_all(counts), counts)


def _save_with_counts(job: Job, vectors: KeyedVectors, counts: dict[str, int]) -> None:
    for word in vectors.index_to_key:
        vectors.set_vecattr(word, "count", int(counts[word]))
    vectors.save(str(job.folder / "vectors.kv"))
