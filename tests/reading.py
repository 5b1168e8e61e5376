"""What the tests of reading share."""

import numpy as np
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
