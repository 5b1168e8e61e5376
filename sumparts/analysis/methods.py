"""The methods of `SumModel` that explain a similarity, and compare two corpora."""

from sumparts.analysis import comparison, explanation
from sumparts.pipeline.base import BaseModel
from sumparts.queries.vectors import Phrase
from sumparts.runtime.guard import reads
from sumparts.text.corpus import Sentences


class AnalysisMethods(BaseModel):
    @reads
    def explain(
        self, first: Phrase, second: Phrase | None = None, topn: int | None = 10
    ) -> list[explanation.Share]:
        """Share out the cosine of two words among the contexts that they occur near.

        Args:
            first: a word or a phrase.
            second: another. Without it, you get the contexts that say most about `first`.
            topn: how many groups of alike contexts to list, or None for every context by itself.
                With two words, up to a third of the groups are those that set the words apart.

        Returns:
            Dictionaries of `context`, `share`, `counts` and `contexts`, highest share first. A
            group's `context` is the first of its `contexts`. Remainders such as
            ``"(other contexts)"`` follow, so that the shares add up to the cosine.

        Raises:
            KeyError: if a word has no vector.
            RuntimeError: if the model is not trained, or was saved with ``trainable=False``.

        Example:
            >>> from gensim.test.utils import datapath
            >>> text = datapath("lee_background.cor")
            >>> model = SumModel(corpus_file=text, vector_size=8, epochs=0)
            >>> total = sum(record["share"] for record in model.explain("police", "army"))
            >>> bool(abs(total - model.wv.similarity("police", "army")) < 1e-5)
            True
        """
        targets = [first] if second is None else [first, second]
        return explanation.explain(self._trained(), self._phrase_vectors(), targets, topn)

    @reads
    def compare(
        self,
        corpus_a: Sentences,
        corpus_b: Sentences,
        min_count: int = 10,
        documents: str | None = None,
    ) -> list[comparison.Change]:
        """Rank the words by how far their use differs between two corpora, beyond chance.

        Args:
            corpus_a: lists of tokens, each of which is a whole document, or `RawText`.
            corpus_b: the same for the other side.
            min_count: how often each corpus must have a word for it to be compared.
            documents: what a document of `RawText` is: ``"lines"``, ``"blocks"`` between blank
                lines, or ``"files"``. By default it is a file in a corpus of four or more, and
                else a line. Chance is measured by shuffling whole documents at random.

        Returns:
            Dictionaries of `word`, `change`, `p_value`, `count_a`, `count_b`, `nearest_a` and
            `nearest_b`, most changed first. `change` is in about standard deviations.

        Raises:
            ValueError: if the corpora have too few documents, or no word reaches `min_count`.
            RuntimeError: if the model is not trained.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> news = list(RawText(datapath("lee_background.cor")))
            >>> model = SumModel(news, vector_size=16, epochs=0)
            >>> later = [[w.replace("palestinian", "company") for w in s] for s in news[1::2]]
            >>> model.compare(news[::2], later)[0]["word"]
            'company'
        """
        state, wv, corpora = self._trained(), self._phrase_vectors(), (corpus_a, corpus_b)
        return comparison.compare(state, wv, corpora, min_count, documents, self._resources)
