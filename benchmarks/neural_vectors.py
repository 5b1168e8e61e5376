"""The three starts that the neural models are compared from, each made once and cached."""

from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import KeyedVectors, Word2Vec

from sumparts import RawText, SumModel
from sumparts.runtime.saving import replacing

STARTS = ("random", "skip-gram", "sumparts")
_MIN_COUNTS = {"wiki-large": 20, "german-captions": 5}


def _tokens(corpus: str, data: Path, cache: Path) -> str:
    """One tokenised file, which both systems read."""
    sources = {
        "wiki-large": [data / "wiki"],
        "german-captions": [data / "german" / "corpus.txt.xz", data / "multi30k" / "train.de.xz"],
    }
    path = cache / f"{corpus}.txt"
    if not path.exists():
        with replacing(path) as draft, open(draft, "w", encoding="utf-8") as file:
            sentences = chain.from_iterable(map(RawText, sources[corpus]))
            file.writelines(" ".join(sentence) + "\n" for sentence in sentences)
    return str(path)


def vectors(start: str, corpus: str, data: Path, cache: Path) -> KeyedVectors:
    """Every start has the same words, and 100 dimensions."""
    if start == "random":
        keys = vectors("sumparts", corpus, data, cache).index_to_key
        random = KeyedVectors(100)
        random.add_vectors(keys, np.random.default_rng(0).standard_normal((len(keys), 100)))
        return random
    settings: dict[str, Any] = {"vector_size": 100, "min_count": _MIN_COUNTS[corpus], "workers": 1}
    if start == "sumparts":
        path = cache / "nn" / f"{corpus}.model"
        if not path.exists():
            SumModel(corpus_file=_tokens(corpus, data, cache), **settings).save(path)
        return SumModel.load(path).wv
    path = cache / f"{corpus}-skip-gram.kv"
    if not path.exists():
        tokens = _tokens(corpus, data, cache)
        peer = Word2Vec(corpus_file=tokens, sg=1, window=5, sample=1e-4, epochs=5, **settings)
        peer.wv.save(str(path))
    return KeyedVectors.load(str(path))
