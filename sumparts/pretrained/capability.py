"""A model's given vectors, and its marks on the vectors that it wrote, to and from its file."""

from dataclasses import replace

import numpy as np
from gensim.models import KeyedVectors

from sumparts.files.container import Arrays, Container, check
from sumparts.learning.fingerprints import fingerprints_of
from sumparts.pretrained.alignment import Pretrained
from sumparts.state import ModelState


def put_given(state: ModelState, wv: KeyedVectors | None, arrays: Arrays) -> None:
    arrays["marks"] = state.vector_fingerprints
    if state.pretrained:
        arrays |= {f"pretrained.{name}": array for name, array in vars(state.pretrained).items()}
    if (np.asarray(locks := getattr(wv, "vectors_lockf", 1)) != 1).any():
        arrays["locks"] = np.asarray(locks, np.float32).ravel()


def get_given(file: Container, state: ModelState, wv: KeyedVectors | None) -> ModelState:
    """`state` with what `put_given` wrote. The locks go into `wv`."""
    words, size = len(state.statistics.vocabulary), state.recipe.vector_size
    if "marks" not in file:
        return state if wv is None else with_marks_on(state, wv)
    state = replace(state, vector_fingerprints=file.array("marks", np.float32, None, 2))
    check(len(state.vector_fingerprints) <= words, "it marks more words than it has")
    if "pretrained.ids" in file:
        ids = file.array("pretrained.ids", np.int64, None)
        in_order = (np.diff(ids, prepend=-1, append=words) > 0).all()
        check(in_order, "its pretrained words are out of range or out of order")
        vectors = file.array("pretrained.vectors", np.float32, len(ids), size)
        moves = file.array("pretrained.moves", np.float32, len(ids))
        state = replace(state, pretrained=Pretrained(ids, vectors, moves))
    if "locks" in file and wv is not None:
        wv.vectors_lockf = file.array("locks", np.float32, None).copy()
    return state


def with_marks_on(state: ModelState, wv: KeyedVectors) -> ModelState:
    """For a model from release 0.1, whose vectors are all taken for its own."""
    rows = [wv.key_to_index.get(key, 0) for key in state.statistics.vocabulary.keys]
    return replace(state, vector_fingerprints=fingerprints_of(wv.vectors[rows]))
