"""A simulation of a whole run on many cores, from the recorded time of each of its tasks.

python -m benchmarks.many_cores [--corpus TEXT...] [--cores 2 8 32 64]
"""

import argparse
from collections import defaultdict

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import Prepared
from benchmarks.measure import measure
from benchmarks.recording import record
from benchmarks.replay import Event, Replay
from benchmarks.report import Section, as_text

_SERVER_BANDWIDTH = 200e9  # bytes a second: eight channels of DDR4-3200
_SERIAL_PLACES = 12


def seconds_by_kind(events: list[Event]) -> tuple[float, float, float]:
    """The main thread's seconds, and those of the tasks with the GIL and without it."""
    tasks = [event.task for event in events if event.task and event.kind == "submit"]
    main = sum(event.before.held + event.before.free for event in events)
    return main, sum(task.held for task in tasks), sum(task.free for task in tasks)


def print_serial_places(events: list[Event]) -> None:
    """Where the main thread works alone, and where tasks hold the GIL or are few and long."""
    main, held, longest = (defaultdict[str, float](float) for _ in range(3))
    for event in events:
        main[event.place] += event.before.held + event.before.free
        if event.task and event.kind == "submit":
            held[event.place] += event.task.held
            longest[event.place] = max(longest[event.place], event.task.held + event.task.free)
    labels = "The main thread, before", "Tasks with the GIL, in", "The longest task, in"
    for label, seconds in zip(labels, (main, held, longest), strict=True):
        print(label)
        for place in sorted(seconds, key=seconds.__getitem__)[::-1][:_SERIAL_PLACES]:
            print(f"  {seconds[place]:.3f} s  {place}")


def real_seconds(corpus: Prepared, workers: int, runs: int) -> float:
    jobs = [corpus.job("tuned", workers=workers, seed=seed) for seed in range(1, runs + 1)]
    return float(np.median([measure(job, corpus.cache).seconds for job in jobs]))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--cores", type=int, nargs="+", default=[2, 8, 32, 64])
    parser.add_argument("--rounds", type=int, default=1, help="real runs to check against")
    parser.add_argument("--places", action="store_true", help="print where the serial time goes")
    arguments = parser.parse_args(argv)
    corpus, rows, one_core = corpora.prepare(arguments), [], None
    for cores in arguments.cores:
        events = record(corpus, cores)
        parts = seconds_by_kind(events)
        one_core = one_core or sum(parts)  # the fewest tasks have the least overhead
        seconds = Replay(cores, _SERVER_BANDWIDTH).seconds(events)
        is_real = arguments.rounds and cores == corpus.workers
        real = f"{real_seconds(corpus, cores, arguments.rounds):.1f}" if is_real else ""
        tasks = sum(event.kind == "submit" for event in events)
        figures = [f"{figure:.2f}" for figure in (*parts, seconds)]
        rows.append([cores, f"{tasks:,}", *figures, f"{one_core / seconds:.1f}", real])
        if arguments.places:
            print_serial_places(events)
    header = ["cores", "tasks", "main thread", "tasks with the GIL", "tasks without it"]
    header += ["simulated seconds", "simulated speed-up", "real seconds"]
    section = Section(arguments.out, f"many-cores-{corpus.name}")
    section.text(f"A simulation of {as_text(corpus.name)}, which takes one core {one_core:.1f} s.")
    section.table(header, rows).write()


if __name__ == "__main__":
    main()
