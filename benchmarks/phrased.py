"""A corpus as gensim's users prepare it for multi-word terms: joined by `Phrases`, twice."""

from dataclasses import replace
from pathlib import Path

from gensim.models.phrases import ENGLISH_CONNECTOR_WORDS, Phrases
from gensim.models.word2vec import LineSentence

from benchmarks.corpora import Prepared
from sumparts.runtime.saving import replacing


def phrased(corpus: Prepared) -> Prepared:
    """The corpus with its phrases joined by `_`, cached beside it."""
    for number in (1, 2):
        joined = corpus.cache / f"{corpus.name}-phrases-{number}.txt"
        if not joined.exists():
            _join_phrases(corpus.tokens, joined, corpus.min_count)
        corpus = replace(corpus, tokens=joined)
    return corpus


def _join_phrases(source: Path, target: Path, min_count: int) -> None:
    sentences = LineSentence(source)
    # `Phrases` subtracts its min_count from a pair's count, so half of ours lets rare terms in.
    phrases = Phrases(sentences, min_count // 2, connector_words=ENGLISH_CONNECTOR_WORDS).freeze()
    with replacing(target) as draft, open(draft, "w", encoding="utf-8") as file:
        file.writelines(" ".join(phrases[sentence]) + "\n" for sentence in sentences)
