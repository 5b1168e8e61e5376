"""A corpus's phrases, with no model."""

from collections import Counter
from typing import Any

from sumparts.arrays import Key
from sumparts.counts.counters import CorpusCounter
from sumparts.counts.phrases import PhraseStatistics, add_phrases, chosen_source, first_request
from sumparts.limits import whole_number
from sumparts.phrases.collection import PhraseList, phrase_source
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text.corpus import Corpus, Sentences
from sumparts.text.vocabulary import Vocabulary


def extract_phrases(
    corpus: Sentences, min_count: int = 2, phrases: Any = "auto", workers: int = -1
) -> Counter[tuple[Key, ...]]:
    """Count a corpus's phrases of two to eight words, without training a model.

    Args:
        corpus: lists of tokens, or `RawText`.
        min_count: phrases that occur less often are left out.
        phrases: ``"chunks"`` for English noun and verb chunks, ``"collocations"`` for words that
            occur together in any language, ``"auto"`` to choose between them, or a function from
            a sentence's tokens to ``(start, end)`` spans.
        workers: how many threads to use. -1 means every core.

    Returns:
        A `Counter` from each phrase, as a tuple of tokens, to how often it occurs.

    Raises:
        TypeError: if `phrases` is a list, or the corpus is not made of lists of tokens.

    Example:
        >>> text = [["the", "red", "cat", "sat"], ["we", "fed", "the", "red", "cat"]]
        >>> extract_phrases(text, phrases="chunks")
        Counter({('the', 'red', 'cat'): 2})
    """
    min_count, source = whole_number("min_count", min_count, 1), phrase_source(phrases)
    if isinstance(source, PhraseList):
        raise TypeError("extract_phrases takes a method's name or a function, not a list.")
    with Pool(workers) as pool:
        counter = CorpusCounter(Corpus.of(corpus), pool, MemoryBudget())
        if counter.text.counts.max(initial=0) < min_count:
            return Counter()
        vocabulary = Vocabulary.empty().grown(counter.text, min_count, None, None)
        method = chosen_source(source, counter.text)
        _, counts = counter.count(first_request(method, vocabulary, None, counter.text))
        found = add_phrases(PhraseStatistics(), counts, method, vocabulary, min_count, 1, counter)
    return Counter(
        dict(zip(found.collection.tuples, found.collection.counts.tolist(), strict=True))
    )
