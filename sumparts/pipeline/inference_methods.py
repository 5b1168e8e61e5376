"""The methods of `SumModel` that use its encoder and its decoder."""

from collections.abc import Iterable

from sumparts.arrays import Array, Key
from sumparts.learning.retrieval import highest
from sumparts.limits import whole_number
from sumparts.pipeline import inference
from sumparts.pipeline.base import BaseModel
from sumparts.queries.histories import as_history, known_rows
from sumparts.queries.lookup import float32_vectors
from sumparts.queries.predicting import Predictor
from sumparts.queries.vectors import Phrase
from sumparts.runtime.guard import changes, reads
from sumparts.runtime.warning import warn
from sumparts.text.corpus import Corpus, Sentences


class InferenceMethods(BaseModel):
    def infer_vector(self, target: Phrase, corpus: Sentences) -> Array:
        """Compute a vector for an unseen word, or for a phrase as one thing, from its contexts.

        Args:
            target: a word, or a phrase as a string or a list of tokens.
            corpus: text in which it occurs: lists of tokens, or `RawText`.

        Returns:
            A vector in the space of `wv`. The model is not changed.

        Raises:
            KeyError: if the target doesn't occur in `corpus` near a word that the model knows.
            RuntimeError: if the model is not trained.

        Example:
            >>> from gensim.test.utils import datapath
            >>> text = datapath("lee_background.cor")
            >>> model = SumModel(corpus_file=text, vector_size=8, epochs=0)
            >>> model.infer_vector("zorblax", [["police", "arrested", "the", "zorblax"]]).shape
            (8,)
        """
        return self.infer_vectors([target], corpus)[0]

    @reads
    def infer_vectors(self, targets: Iterable[Phrase], corpus: Sentences) -> Array:
        """Do `infer_vector` for many targets, in one pass over the text.

        Args:
            targets: words or phrases.
            corpus: text in which they occur: lists of tokens, or `RawText`.

        Returns:
            An array with a row for each target.

        Raises:
            KeyError: if a target doesn't occur in `corpus` near a word that the model knows.

        Example:
            >>> from gensim.test.utils import datapath
            >>> text = datapath("lee_background.cor")
            >>> model = SumModel(corpus_file=text, vector_size=8, epochs=0)
            >>> model.infer_vectors(["zorblax", "the zorblax"], [["in", "the", "zorblax"]]).shape
            (2, 8)
        """
        source = Corpus.of(corpus)
        state, wv = self._trained(), self._phrase_vectors()
        return inference.infer(state, wv, targets, source, self._resources)[1]

    @changes
    def add_words(self, words: Iterable[Phrase], corpus: Sentences) -> None:
        """Infer vectors for words or phrases, and store them in `wv`.

        Args:
            words: words or phrases. One that is trained already keeps its vector, with a warning.
            corpus: text in which they occur: lists of tokens, or `RawText`.

        Raises:
            KeyError: if one doesn't occur in `corpus` near a word that the model knows.

        Example:
            >>> from gensim.test.utils import datapath
            >>> text = datapath("lee_background.cor")
            >>> model = SumModel(corpus_file=text, vector_size=8, epochs=0)
            >>> model.add_words(["zorblax"], [["police", "arrested", "the", "zorblax"]])
            >>> "zorblax" in model.wv
            True
        """
        source = Corpus.of(corpus)
        state, self.wv = self._trained(), self._phrase_vectors()
        targets = [words] if isinstance(words, str) else words
        inference.add_words(state, self.wv, targets, source, self._resources)

    @reads
    def predict_output_word(
        self, context_words_list: Iterable[Key], topn: int = 10
    ) -> list[tuple[Key, float]] | None:
        """Predict the word that stands among some others, as gensim's method does.

        Args:
            context_words_list: The words around it, in any order. Unknown ones are ignored.
            topn: How many words to return.

        Returns:
            The likeliest words as ``(word, probability)``. The probabilities of all the model's
            contexts, which in text are about its 30,000 most frequent words, add up to one. As in
            gensim, it is None if no word is known, with a warning.

        Raises:
            RuntimeError: If the model is not trained, or is from a file that lacks its decoder.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText, SumModel
            >>> model = SumModel(RawText(datapath("lee_background.cor")))
            >>> "arafat" in dict(model.predict_output_word(["palestinian", "leader", "yasser"]))
            True
        """
        state, wv = self._trained(), self._phrase_vectors()
        topn = whole_number("topn", topn, 0)
        encoder, vocabulary = state.encoder, state.statistics.vocabulary
        if encoder is None or encoder.output_layer is None:
            cure = "Call train() once, and save it again"
            if state.statistics.count_blocks is None:
                cure = "It was saved without its counts, so call train() on a trainable copy"
            raise RuntimeError(
                "predict_output_word needs the decoder, which a model from an older file lacks. "
                f"{cure}."
            )
        context = as_history(context_words_list, "The context")
        if wv.tokenizer:
            context = [token for word in context for token in wv.tokens(str(word))]
        if not len(rows := known_rows([context], wv.key_to_index, len(wv.vectors)).values):
            warn("None of the context's words is in the vocabulary, so nothing is predicted.")
            return None
        predictor = wv._caches.get(
            "predictor", lambda: Predictor(encoder, vocabulary.counts), encoder
        )
        probabilities = predictor.probabilities(float32_vectors(wv)[rows])
        best = highest(probabilities, topn)
        return [(vocabulary.keys[predictor.words[at]], float(probabilities[at])) for at in best]
