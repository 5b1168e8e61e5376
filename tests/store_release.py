"""Store a tiny model of every kind, and its answers, for all later releases to open.

Run `python tests/store_release.py` just before a release. It replaces that release's folder in
tests/data, which must never be written again once the release is out.
"""

import json
import pickle
import shutil
import warnings
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise

import numpy as np
from conftest import DATA, TINY_TEXT
from gensim.models import KeyedVectors
from test_common import KINDS, QUERY, TEXTS, sequences

import sumparts
from sumparts import Edges, RawText, SumModel

FEW = [" ".join(text.split()[:14]) for text in TEXTS[:4]] + [f"{QUERY} IL-6 rose 3.5%"] * 3
SMALL = {"vector_size": 4, "workers": 1}
RESUMED = SMALL | {"min_count": 2, "epochs": 2}


def train_words(texts, workers):
    given = KeyedVectors(4)
    given.add_vectors(["the", "police", "said", "giraffe"], np.eye(4))
    settings = {"subwords": True, "bucket": 50, "unknown_words": "spell", "pretrained": given}
    return SumModel(RawText.from_texts(texts), min_count=2, terms=[QUERY], **settings, **SMALL)


def ask_words(model):
    asked = [model.wv["The POLICEMEN: IL-6, 3.5% 音乐"], model.wv["giraffe"], model.terms[QUERY]]
    asked.append(model.infer_vector("zorblax", [["the", "zorblax", "said"]]))
    asked.append([score for _, score in model.predict_output_word(["the", "police"], 3)])
    return np.concatenate([*asked, KINDS["words"].answer(model)])


def train_items(texts, workers):
    baskets = sequences(texts)
    attributes = {item: [item[0]] for basket in baskets for item in basket}
    return SumModel(baskets, recipe="items", attributes=attributes, **SMALL)


def edges_of(texts):
    return Edges([pair for words in sequences(texts) for pair in pairwise(words)])


STORED = KINDS | {
    "words": replace(KINDS["words"], train=train_words, answer=ask_words),
    "items": replace(KINDS["items"], train=train_items),
    "graph": replace(
        KINDS["items"],
        train=lambda texts, workers: SumModel(edges_of(texts), **SMALL),
        change=lambda model, texts: model.train(edges_of(texts)),
    ),
}


class StopAfterOneEpoch:
    def on_epoch_begin(self, model):
        if model.history:
            raise KeyboardInterrupt


def store(folder):
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    answers = {}
    for name, kind in STORED.items():
        model = kind.train(FEW, 1)
        model.save(folder / f"{name}.model")
        (folder / f"{name}.pickle").write_bytes(pickle.dumps(model))
        answers[name] = kind.answer(model).tolist()
        if kind.vectors:
            kind.vectors(model).save(str(folder / f"{name}.kv"))

    with suppress(KeyboardInterrupt):
        stopping = [StopAfterOneEpoch()]
        SumModel(TINY_TEXT, checkpoint=folder / "checkpoint", callbacks=stopping, **RESUMED)
    whole = SumModel(TINY_TEXT, **RESUMED)
    answers["first ranking loss"] = whole.history[0]["ranking_loss"]
    answers["resumed"] = whole.wv.vectors.tolist()
    (folder / "answers.json").write_text(json.dumps(answers) + "\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # they would say that the text is too small
    store(DATA / "release-{}.{}".format(*sumparts.__version__.split(".")))
