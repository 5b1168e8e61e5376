"""Measure sumparts beside its peers, and print the tables or write them into the docs."""

import argparse
import os
import pkgutil
import sys
import tempfile
import traceback
import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from benchmarks.harness import Bench, made_up
from benchmarks.harness.jobs import ROOT, cpu_seconds
from benchmarks.harness.tables import write_table

TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(ROOT / "benchmarks")])
    if module.ispkg and module.name != "harness"
]


def _parser() -> argparse.ArgumentParser:
    def path(text: str) -> Path:
        return Path(os.path.abspath(text))

    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("topics", nargs="*", metavar="TOPIC[.TABLE]", help=f"all, or any of {', '.join(TOPICS)}")
    add("--data", type=path, help="the corpora and sets: see docs/benchmarks/index.md")
    add("--write", action="store_true", help="write the tables into docs/benchmarks")
    add("--smoke", action="store_true", help="check that everything runs, on tiny made-up data")
    add("--list", action="store_true", help="only list the tables")
    add("--peers", default="all", help="which to run if not cached: all, cached (none), or a,b")
    add("--pword2vec", type=path, help="the pWord2Vec program, if you have built it")
    add("--baseline", type=path, help="another checkout, or its Python, to print ratios of time to")
    add("--rounds", type=int, default=3, help="how many runs a median time is of")
    add("--workers", type=int, default=2, help="threads, for every system")
    add("--cache", type=path, default=Path.home() / ".cache" / "sumparts")
    return parser


def _chosen_tables(wanted: list[str]) -> list[tuple[str, str]]:
    chosen = []
    for name in TOPICS if wanted in ([], ["all"]) else wanted:
        topic, _, table = name.partition(".")
        if topic not in TOPICS:
            raise SystemExit(f"There is no topic {topic!r}. Choose from: all, {', '.join(TOPICS)}.")
        tables = import_module(f"benchmarks.{topic}").TABLES
        if table and table not in tables:
            raise SystemExit(f"{topic} has no table {table!r}. Choose from: {', '.join(tables)}.")
        chosen += [(topic, own) for own in ([table] if table else tables)]
    return chosen


def _run(bench: Bench, chosen: list[tuple[str, str]], write: bool) -> list[str]:
    """Returns the tables that failed. One failure doesn't lose the rest of a long run."""
    failed = []
    for topic, own in chosen:
        module, name, began = import_module(f"benchmarks.{topic}"), f"{topic}.{own}", cpu_seconds()
        if missing := [
            package for package in getattr(module, "NEEDS", ()) if not find_spec(package)
        ]:
            print(f"{name} is skipped, since it needs {', '.join(missing)}.")
            continue
        try:
            table = module.TABLES[own](bench)
        except Exception:
            traceback.print_exc()
            failed.append(name)
            continue
        print(f"## {name} ({cpu_seconds() - began:.0f} CPU seconds)\n\n{table}\n", flush=True)
        if write:
            write_table(ROOT / "docs" / "benchmarks", name, table)
    return failed


def main(arguments: list[str] | None = None) -> None:
    parser = _parser()
    given = parser.parse_args(arguments)
    chosen = _chosen_tables(given.topics)
    if given.list:
        print(*map(".".join, chosen), sep="\n")
        return
    if given.smoke and (given.write or given.data):
        parser.error("--smoke makes up its data, so it takes neither --data nor --write")
    if not given.smoke and not (given.topics and given.data and given.data.is_dir()):
        parser.error("name a topic, and a folder after --data; or pass --smoke")
    if min(given.rounds, given.workers) < 1:
        parser.error("--rounds and --workers must be at least 1")
    with tempfile.TemporaryDirectory() as scratch:
        if given.smoke:
            warnings.simplefilter("ignore")  # they would say that the data is too small
            given.data, given.cache, given.rounds = Path(scratch, "data"), Path(scratch), 1
            made_up.write_shared_data(given.data)
            for topic in dict(chosen):
                module = import_module(f"benchmarks.{topic}")
                if hasattr(module, "make_up_data"):
                    module.make_up_data(given.data)
        bench = Bench(
            given.data,
            given.cache,
            smoke=given.smoke,
            workers=given.workers,
            rounds=given.rounds,
            peers=given.peers.split(","),
            pword2vec=given.pword2vec,
            baseline=given.baseline,
        )
        failed = _run(bench, chosen, given.write)
    if unknown := set(bench.peers) - bench.peers_met - {"all", "cached"}:
        met = ", ".join(sorted(bench.peers_met))
        print(f"These tables have no peer {', '.join(unknown)}. They have: {met}.", file=sys.stderr)
    if failed:
        raise SystemExit(f"These tables failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
