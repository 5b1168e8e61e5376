from dataclasses import replace
from unittest import mock

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from support import twins_terms as twins

from sumparts.arrays import BREAK
from sumparts.counts import cooccurrence
from sumparts.counts.cooccurrence import to_csr
from sumparts.counts.weighting import window_of
from sumparts.recipes import RECIPES
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.runtime.spillable import SpillableArray
from sumparts.terms import contexts as term_contexts
from sumparts.terms.term_list import TermList
from sumparts.text.encoded import MARGIN, EncodedCorpus, TokenBlock
from sumparts.text.keys import words_of

TOKENS, WORDS = list("abcxy"), list("cab")
SENTENCES = st.lists(st.lists(st.sampled_from(TOKENS), max_size=50), min_size=1, max_size=6)
TERMS = st.lists(
    st.lists(st.sampled_from([*"abx", "absent"]), min_size=2, max_size=4).map(tuple),
    min_size=1,
    unique=True,
)


def cut_anywhere(sentences, block_size):
    ids = [id for sentence in sentences for id in (*map(TOKENS.index, sentence), BREAK)]
    ids, blocks = np.array([BREAK] * 2 * MARGIN + ids, np.int32), []
    for start in range(2 * MARGIN, len(ids), block_size):
        arrays = ids[start : start + block_size], np.arange(len(TOKENS), dtype=np.int32)
        lead, tokens = ids[start - 2 * MARGIN : start], (arrays[0] != BREAK).sum()
        blocks.append(TokenBlock(*map(SpillableArray.of, arrays), lead, tokens))
    return replace(EncodedCorpus.of_counts(words_of(TOKENS), np.ones(5, np.int64)), blocks=blocks)


@given(SENTENCES, TERMS, st.integers(1, 12), st.integers(1, 40), st.integers(5, 200))
def test_rows_are_exact_wherever_the_text_is_cut(sentences, terms, size, block_size, batch_size):
    window = window_of(RECIPES["tuned"].changed(window=size, side_contexts=2), len(WORDS))
    text, means = cut_anywhere(sentences, block_size), (Pool(), MemoryBudget())
    with mock.patch.object(cooccurrence, "MOST_BATCH_TOKENS", batch_size):
        counts, blocks = term_contexts.count_term_contexts(
            TermList.of(terms), words_of(WORDS), window, text, *means
        )
    expected_counts, expected_rows = twins.term_rows(sentences, terms, WORDS, window)
    assert np.array_equal(counts, expected_counts)
    assert np.array_equal(to_csr(blocks, window.columns).toarray(), expected_rows)
