"""A corpus's phrases, with no model."""

from collections import Counter
from typing import Any

from sumparts.arrays import Key
from sumparts.counts.counters import LocalCounter
from sumparts.counts.statistics import Statistics, chosen_source, count_with_phrases
from sumparts.limits import whole_number
from sumparts.phrases.collection import PhraseList, phrase_source
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus, Sentences
from sumparts.text.vocabulary import Vocabulary


def extract_phrases(
    corpus: Sentences, min_count: int = 2, phrases: Any = "auto", workers: int = -1
) -> Counter[tuple[Key, ...]]:
    """Count the phrases of two to eight words that occur at least `min_count` times.

    `phrases` is ``"auto"``, ``"chunks"``, ``"collocations"`` or a function, as for `SumModel`.
    """
    min_count, source = whole_number("min_count", min_count, 1), phrase_source(phrases)
    if isinstance(source, PhraseList):
        raise TypeError("extract_phrases takes a method's name or a function, not a list")
    with Pool(workers) as pool:
        counter = LocalCounter(Corpus.of(corpus), pool, MemoryBudget())
        if counter.text.counts.max(initial=0) < min_count:
            return Counter()
        vocabulary = Vocabulary.empty().grown(counter.text, min_count, None, None)
        _, found = count_with_phrases(
            counter, Statistics(vocabulary), None, chosen_source(source, counter.text), min_count
        )
    return Counter(dict(zip(found.tuples, found.counts.tolist(), strict=True)))
