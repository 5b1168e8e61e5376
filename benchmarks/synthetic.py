"""Any amount of synthetic text on standard output. It shows cost, and says nothing of quality.

    python -m benchmarks.synthetic TOKENISED_FILE TOKENS

It goes over a real corpus again and again, each time replacing a quarter of the content words by
others of the same part of speech and a similar frequency. Unlike copies, that keeps adding new
pairs of words and new phrases, and the chunker still finds the phrases.
"""

import sys
from collections.abc import Iterator
from itertools import cycle

import numpy as np

from sumparts.arrays import Array, Ragged
from sumparts.phrases.english import Tag, tag_words
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text

_KEPT_WORDS = 200  # the most frequent ones, which carry the grammar
_REPLACED = 0.25


def generate(path: str, tokens: int) -> Iterator[Array]:
    text = read_text(Corpus.of(None, path), Pool(), MemoryBudget())
    tags = tag_words(text.words)
    # Number the words by tag and then by frequency, so that substitutes are neighbours.
    order = np.lexsort((-text.counts, tags))
    new_ids = np.append(np.argsort(order), len(order)).astype(np.int32)
    first, last = (np.searchsorted(tags[order], tags[order], side) for side in ("left", "right"))
    ranks = np.arange(len(order)) - first
    is_content = (tags >= Tag["ADJECTIVE"]) & (text.counts < np.sort(text.counts)[-_KEPT_WORDS:][0])
    low = np.append(first + ranks // 2, 0)
    spread = np.append(
        (np.minimum(first + ranks * 3 // 2 + 1, last) - low[:-1]) * is_content[order], 0
    )
    spellings = Ragged.of_bytes(
        [*(word + b" " for word in text.words.take(order).strings()), b"\n"]
    )

    random = np.random.default_rng(0)
    for block in cycle(text.blocks):
        ids = block.remap_ids(new_ids)
        places = random.integers(len(ids), size=int(len(ids) * -np.log1p(-_REPLACED)))
        places = places[spread[ids[places]] > 0]
        ids[places] = low[ids[places]] + random.random(len(places)) * spread[ids[places]]
        yield spellings.take(ids[:tokens]).values
        if (tokens := tokens - int((ids < len(order)).sum())) <= 0:
            return


if __name__ == "__main__":
    for piece in generate(sys.argv[1], int(float(sys.argv[2]))):
        sys.stdout.buffer.write(piece.data)
