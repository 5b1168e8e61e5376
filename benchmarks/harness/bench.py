"""`Bench`: what a table asks for its data, its models and its measurements."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from gensim.models import KeyedVectors

import sumparts
from benchmarks.harness import training
from benchmarks.harness.corpora import SOURCES, Corpus
from benchmarks.harness.identity import digest, machine, source_digest
from benchmarks.harness.jobs import ROOT, Job, Run, Work, run_here, run_in_child

Size = TypeVar("Size")

# By the name that --peers takes: the label in tables.
WORD_PEERS = {
    "skip-gram": "gensim's skip-gram",
    "cbow": "gensim's CBOW",
    "fasttext": "fastText",
    "pword2vec": "pWord2Vec",
}
_FASTTEXT_SETTINGS: dict[str, dict[str, Any]] = {
    "wiki-small": {"keep_ngrams": True},  # for the scores of unknown words
    "chinese": {"minn": 1, "maxn": 3},
}


@dataclass
class Bench:
    """Our own runs are made anew by each command, and shared by its tables. A peer's are cached."""

    data_folder: Path
    cache: Path
    smoke: bool = False
    workers: int = 2
    rounds: int = 3
    peers: Sequence[str] = ("all",)
    pword2vec: Path | None = None
    baseline: Path | None = None
    peers_met: set[str] = field(default_factory=set)
    _runs: dict[Path, list[Run]] = field(default_factory=dict)

    # Data

    def data(self, name: str) -> Path:
        """A file or folder under --data."""
        if not (path := self.data_folder / name).exists():
            raise FileNotFoundError(f"{path} is missing. docs/benchmarks/index.md lists the data.")
        return path

    def size(self, real: Size, smoke: Size) -> Size:
        return smoke if self.smoke else real

    def corpus(self, name: str) -> Corpus:
        from gensim.test.utils import datapath

        source = SOURCES[name]
        if self.smoke:  # all are the same text, so that their models are shared
            source = replace(SOURCES["wiki-small"], min_count=5, repeats=min(2, source.repeats))
        if not source.pattern:
            files = [Path(datapath("lee_background.cor"))]
        elif not (files := sorted(self.data_folder.glob(source.pattern))):
            self.data(source.pattern)
        return Corpus(name, source, files, self.cache / "corpora")

    # Measurements

    def ours(self, work: Work) -> Run:
        """One run of `work`."""
        return self._rounds_of(work, 1)[0]

    def in_turns(self, works: dict[str, Work], rounds: int | None = None) -> dict[str, Run]:
        """Medians of runs that take turns, so that a slow spell of the machine falls on all."""
        rounds = rounds or self.rounds
        checkouts = [ROOT, self.baseline] if self.baseline else [ROOT]
        for count in range(1, rounds + 1):
            for work in works.values():
                for checkout in checkouts:
                    self._rounds_of(work, count, checkout)
        medians = {}
        for label, work in works.items():
            new, *old = (Run.median_of(self._rounds_of(work, rounds, c)) for c in checkouts)
            medians[label] = new
            for base in old:
                print(
                    f"{label}, over the baseline: {new.seconds / base.seconds:.2f} of its time, "
                    f"{new.cpu_seconds / base.cpu_seconds:.2f} of its CPU time, and "
                    f"{new.peak_mb / base.peak_mb:.2f} of its memory"
                )
        return medians

    def peer(self, name: str, package: str | None, work: Work) -> Run | None:
        """The cached run, or a new one. None if `package` or --peers doesn't allow that."""
        self.peers_met.add(name)
        try:
            version = package and metadata.version(package)
        except metadata.PackageNotFoundError:
            return None
        key = digest([version, work.func.__name__, work.keywords, machine()])
        folder = self.cache / "peers" / f"{name}-{key}"
        if (folder / "run.json").exists():
            return Run.read(folder)
        return self._run(work, Job(folder)) if {name, "all"} & set(self.peers) else None

    def _folder(self, work: Work, checkout: Path = ROOT) -> Path:
        key = digest([str(ROOT), str(checkout), work.func.__module__, work.keywords])
        return self.cache / "ours" / f"{work.func.__name__}-{key}"

    def _rounds_of(self, work: Work, count: int, checkout: Path = ROOT) -> list[Run]:
        runs = self._runs.setdefault(folder := self._folder(work, checkout), [])
        while len(runs) < count:
            (folder / "source").unlink(missing_ok=True)
            runs.append(self._run(work, Job(folder, bool(runs) or checkout != ROOT), checkout))
            (folder / "source").write_text(source_digest())
        return runs[:count]

    def _run(self, work: Work, job: Job, checkout: Path = ROOT) -> Run:
        job.folder.mkdir(parents=True, exist_ok=True)
        if self.smoke and checkout == ROOT:  # starting Python would cost more than the work
            return run_here(work, job)
        print(f"running {job.folder.name}", file=sys.stderr)
        return run_in_child(work, job, checkout)

    # Word vectors

    def training(self, name: str, raw: bool = False, **settings: Any) -> Work:
        """Training a `SumModel` on a corpus's tokens, or with `raw` on its files as they are."""
        corpus = self.corpus(name)
        text, held_out = (corpus.files, None) if raw else (corpus.tokens, corpus.test_phrases)
        settings = {"min_count": corpus.min_count, "workers": self.workers} | settings
        return partial(training.ours, text=text, held_out=held_out, **settings)

    def model_file(self, name: str, raw: bool = False, **settings: Any) -> Path:
        """The model of `training`. It is kept until the package changes."""
        work = self.training(name, raw, **settings)
        stamp = self._folder(work) / "source"
        if not stamp.exists() or stamp.read_text() != source_digest():
            self.ours(work)
        return stamp.with_name("model")

    def model(self, name: str, raw: bool = False, **settings: Any) -> Any:
        return sumparts.SumModel.load(self.model_file(name, raw, **settings))

    def word_peer(self, peer: str, name: str) -> Run | None:
        """One of `WORD_PEERS`, trained on a corpus's tokens."""
        corpus = self.corpus(name)
        # Stronger subsampling is both faster and better, except on very little text.
        sample = 1e-3 if name == "lee" else 1e-4
        same: dict[str, Any] = {
            "tokens": corpus.tokens,
            "min_count": corpus.min_count,
            "workers": self.workers,
        }
        if peer == "fasttext":
            same |= _FASTTEXT_SETTINGS.get(name, {}) | self.size({}, {"bucket": 100_000, "neg": 1})
            return self.peer(peer, "fasttext", partial(training.fasttext, t=sample, **same))
        if peer == "pword2vec":
            if not self.pword2vec:
                return None
            work = partial(training.pword2vec, program=self.pword2vec, sample=sample, **same)
            return self.peer(peer, None, work)
        same |= {"sg": 1, "sample": sample} if peer == "skip-gram" else {}
        return self.peer(peer, "gensim", partial(training.word2vec, **same))

    def peer_vectors(self, peer: str, name: str) -> KeyedVectors | None:
        run = self.word_peer(peer, name)
        return run and KeyedVectors.load(str(run.folder / "vectors.kv"))
