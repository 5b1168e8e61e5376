"""What the tests of reading share."""

import os
from contextlib import contextmanager

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.keys import keys_of


def read(sentences=None, corpus_file=None, encoding="utf-8"):
    """The sentences that the compiled reader sees."""
    text = read_text(Corpus.of(sentences, corpus_file, encoding), Pool(), MemoryBudget())
    keys, new_ids = keys_of(text.words), np.append(np.arange(len(text.words)), -1)
    ids = np.concatenate([block.remap_ids(new_ids) for block in text.blocks])
    assert_array_equal(text.counts, np.bincount(ids[ids >= 0], minlength=len(keys)))
    found = [[keys[i] for i in part if i >= 0] for part in np.split(ids, np.flatnonzero(ids < 0))]
    return [sentence for sentence in found if sentence]


@contextmanager
def pipe(data):
    """The path that a shell's `<(...)` gives. The data must fit in a pipe's 64 kB."""
    if not os.path.isdir("/dev/fd"):
        pytest.skip("this system's pipes have no paths")
    reading, writing = os.pipe()
    with open(writing, "wb") as file:
        file.write(data)
    with open(reading, "rb"):
        yield f"/dev/fd/{reading}"
