"""Tiny tasks that only a working model can learn, and small models trained on them once."""

from functools import cache

import numpy as np
from conftest import DATA
from support.builders import vectors_of

from sumparts.nn import Tagger, Translator, TreeSentiment

LETTERS = list("abcdefgh")
WORDS = ["good", "bad", "not", "film", "plot", "mr", "in", "and", "paris", "york", *LETTERS]
WV = vectors_of(dict(zip(WORDS, np.random.default_rng(0).normal(size=(18, 12)), strict=True)))
QUICK = {"learning_rate": 0.02, "progress": False}


def trees(count, seed):
    """Each has one "not", which flips the verdict only if the verdict is in its subtree."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        label, noun = rng.choice([0, 4]), f"(2 {rng.choice(['film', 'plot'])})"
        verdict = f"({label} {'good' if label else 'bad'})"
        if rng.random() < 0.5:
            label, verdict = 4 - label, f"({4 - label} (2 not) {verdict})"
        else:
            noun = f"(2 (2 not) {noun})"
        made.append(f"({label} {' '.join(rng.permutation([verdict, noun]))})")
    return made


def tagged(count, seed):
    """A name is a person after "mr" and a place after "in", with one or two letters between."""
    rng, made = np.random.default_rng(seed), []
    for _ in range(count):
        cue, kind = [("mr", "PER"), ("in", "LOC")][rng.integers(2)]
        between = rng.choice(LETTERS, rng.integers(1, 3)).tolist()
        name = rng.choice(["paris", "york"], rng.integers(1, 3)).tolist()
        labels = ["O"] * (1 + len(between)) + [f"B-{kind}", f"I-{kind}"][: len(name)]
        made.append(([cue, *between, *name], labels))
    return made


def reversals(count, seed):
    rng = np.random.default_rng(seed)
    sources = [rng.permutation(LETTERS)[: rng.integers(3, 6)].tolist() for _ in range(count)]
    return [(" ".join(source), " ".join(reversed(source))) for source in sources]


def as_conllu(sentences):
    return "".join(
        f"# sent_id = {number}\n"
        + "".join(
            f"{place}\t{token}\t_\t{label}\t_\t_\t_\t_\t_\t_\n"
            for place, (token, label) in enumerate(zip(*sentence, strict=True), 1)
        )
        + "\n"
        for number, sentence in enumerate(sentences)
    )


@cache
def _sentiment(cell):
    model = TreeSentiment(WV, cell, hidden_size=16, dropout=0)
    return model.fit(trees(200, 1), epochs=5, **QUICK)


@cache
def _tagger(cell):
    model = Tagger(WV, cell, hidden_size=24, dropout=0)
    return model.fit(tagged(600, 1), epochs=5, progress=False)


@cache
def translator():
    """Saved, so that its answers don't depend on how a processor rounds in training."""
    return Translator.load(DATA / "nn-1-translator.safetensors")


# A cache would take a default and the same value, given, for two calls.
def sentiment(cell="lstm"):
    return _sentiment(cell)


def tagger(cell="lstm"):
    return _tagger(cell)
