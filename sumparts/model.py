"""`SumModel`: gensim's life cycle around the steps in `pipeline`."""

import copy
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial, update_wrapper
from typing import Any

from sumparts.analysis import comparison, explanation
from sumparts.arrays import Array, Key, PathLike
from sumparts.items import capability as items
from sumparts.items.methods import Recommending
from sumparts.phrases.collection import PhraseList, phrase_source
from sumparts.pipeline import (
    counting,
    diagnosis,
    gensim_arguments,
    given_vocabulary,
    inference,
    pickling,
    training,
)
from sumparts.pipeline.gensim_arguments import WORD2VEC_SETTINGS, checked_callbacks, checked_rule
from sumparts.pipeline.memory import Extras, expected_need
from sumparts.pipeline.one_shot import LastCorpus
from sumparts.pretrained.capability import with_marks_on
from sumparts.pretrained.given import given_vectors, starting_vectors
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.recipes import Recipe, choose_recipe
from sumparts.resources import Resources
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.runtime.warning import warn
from sumparts.state import ModelState
from sumparts.storage import model_file, release_1_pickles
from sumparts.terms.glossary import term_source
from sumparts.terms.methods import TERM_QUERIES, ask
from sumparts.terms.vectors import TermVectors, compositionality, words_and_terms
from sumparts.text.corpus import Corpus, Sentences, read_as_before
from sumparts.text.sources import checked_encoding
from sumparts.text.vocabulary import TrimRule

_QUERIES = frozenset(
    """closer_than compose compose_many decompose distance distances doesnt_match
    evaluate_word_analogies evaluate_word_pairs get_mean_vector get_vector most_similar
    most_similar_cosmul most_similar_many most_similar_phrases most_similar_to_given n_similarity
    phrases rank rank_by_centrality retrieve_words similar_by_key similar_by_vector similar_by_word
    similarity to_keyedvectors wmdistance""".split()  # noqa: SIM905
)
_SHOWN_SETTINGS = ("vector_size", "window", "ordered", "min_count", "epochs", "seed")
_PICKLED_RESOURCES = ("workers", "progress", "memory_limit")
_MACHINERY = ("_state", "_resources", "_last_corpus", "_loss_set_aside")


class _NotTrainedError(RuntimeError, AttributeError):
    """An `AttributeError` too, so that `hasattr` answers for a model that has no vectors yet."""


class SumModel(Recommending):
    """Word vectors made to be added up, trained as gensim's `Word2Vec` is.

    Given a corpus, it trains at once. The vectors are in `wv`, and the model passes queries such
    as `most_similar` on to it. A setting that is None takes the recipe's value. The settings of
    word2vec's own training, such as `sg` and `alpha`, are accepted and ignored with a warning.

    Args:
        sentences: lists of tokens, which are strings or integers: any gensim corpus, a generator,
            or `RawText`.
        corpus_file: in place of `sentences`, a file with a sentence on each line and white space
            between the tokens. It may be compressed.
        vector_size: how many numbers a vector has. Default: 100, or that of `pretrained`.
        window: how many words on each side of a word are its context. More than 1,000 means
            ``ordered=False``.
        ordered: False for baskets and tag sets, in which every item is every other's context.
        min_count: words that occur less often get no vector, and are skipped in the text.
            Default: 5, or 1 with ``recipe="items"``.
        max_final_vocab: raises `min_count` until at most this many words are left.
        trim_rule: gensim's function for keeping or discarding particular words.
        seed: the same seed gives the same vectors, for any `workers`, executor or memory limit.
        workers: how many threads to use. -1 means every core that the process may use.
        epochs: how long to train. An epoch is a few large steps over the counts, and doesn't read
            the text again. 0 gives the vectors that training would start from.
        callbacks: gensim's `CallbackAny2Vec` objects.
        compute_loss: accepted for gensim's sake. The losses are always computed.
        encoding: the encoding of `corpus_file`.
        recipe: the set of defaults: ``"tuned"``, ``"items"`` for products, songs or the nodes of a
            graph, or ``"paper"`` for the paper's model exactly. `Sessions`, ``ordered=False`` and
            tokens that look like ids all mean ``"items"``.
        learning_rate: how far a step moves the vectors, beside their length. Lower it if training
            diverges. Default: 0.5, or 0.4 for items.
        phrase_negatives: how many other words a phrase's own words must outscore in each step.
            More gives better recall, and takes longer. Default: 1,024.
        reconstruction_weight: how much predicting contexts counts, beside ranking phrases. Higher
            favours word similarity, and lower favours recall. Default: 35.
        context_size: use only this many frequent words as contexts, which saves time and memory.
            By default they are the 30,000 most frequent, and any others that a word depends on.
        phrases: which phrases to train on: ``"chunks"`` for English, ``"collocations"`` for any
            language, ``"auto"`` to choose between them, your own list of phrases, or a function
            from a sentence's tokens to ``(start, end)`` spans.
        phrase_min_count: phrases that are found less often aren't trained on. By default it is 2,
            or 5 from 30 million tokens, and 10 from 300 million.
        holdout_phrases: phrases to keep out of the model altogether, so that you can test on them.
        pretrained: vectors to start from: a `KeyedVectors`, or the path of a word2vec, GloVe,
            fastText, gensim or sumparts file. The model's vectors then lie in their space, and
            include the words that the corpus lacks.
        terms: which multi-word terms get vectors of their own, in `model.terms`: ``"auto"`` to
            find them, your own list of them, or None. By default ``"auto"``, and None for the
            paper's recipe. They don't change the words' vectors.
        memory_limit: the most memory that the process may use, in bytes or as text such as
            ``"4GB"``. What doesn't fit waits on disk.
        temp_dir: the folder for what waits on disk. By default it is the system's.
        executor: a `concurrent.futures.Executor` or a Dask `Client`, to read and count on.
        checkpoint: a folder that training saves to as it goes, and resumes from.
        progress: whether to show progress bars. By default they show on a terminal or in a
            notebook.
        subwords: whether character n-grams improve the words' vectors. With ``"auto"``, the
            default, they do if held-out words show that spelling predicts meaning.
        min_n: the characters in the shortest n-grams, as in FastText. Default: 3, or 1 where most
            words are very short, as in Chinese.
        max_n: the characters in the longest n-grams. Default: 6, or 3 for very short words.
        bucket: how many buckets n-grams are hashed into. Only those in use take memory. Default:
            50 for each word, and at most 2,000,000.
        unknown_words: ``"error"`` for a `KeyError`, or ``"spell"`` to give any word a vector from
            its spelling. `wv.unknown_words` can be changed later.

    Attributes:
        wv: the vectors, as `PhraseVectors`.
        history: a record of each epoch, with its losses and its recall on `validation_phrases`.

    Raises:
        ValueError: if a setting is out of range, the corpus is empty, no word reaches
            `min_count`, or the memory is too small.
        TypeError: if the corpus is not made of lists of tokens, or an argument is unknown.

    Example:
        >>> from gensim.test.utils import datapath
        >>> from sumparts import RawText
        >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=16, epochs=1)
        >>> model.wv["prime minister"].shape
        (16,)
        >>> len(model.most_similar("prime minister", topn=3))
        3
    """

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int | None = None,
        *,
        window: int = 10,
        ordered: bool | None = None,
        min_count: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: TrimRule | None = None,
        seed: int = 1,
        workers: int = -1,
        epochs: int = 5,
        callbacks: Iterable[Any] = (),
        compute_loss: bool = False,
        encoding: str = "utf-8",
        recipe: str | Recipe = "tuned",
        learning_rate: float | None = None,
        phrase_negatives: int | None = None,
        reconstruction_weight: float | None = None,
        context_size: int | None = None,
        phrases: Any = "auto",
        phrase_min_count: int | None = None,
        holdout_phrases: Iterable[Phrase] | None = None,
        pretrained: Any = None,
        terms: Any = ...,
        memory_limit: int | str | None = None,
        temp_dir: PathLike | None = None,
        executor: Any = None,
        checkpoint: PathLike | None = None,
        progress: bool | None = None,
        subwords: bool | str | None = None,
        min_n: int | None = None,
        max_n: int | None = None,
        bucket: int | None = None,
        unknown_words: str = "error",
        **word2vec_settings: Any,
    ) -> None:
        gensim_arguments.ignore(word2vec_settings, WORD2VEC_SETTINGS, "SumModel")
        given = None if pretrained is None else starting_vectors(pretrained, vector_size)
        term_setting, glossary = (None, None) if terms is ... else term_source(terms)
        settings = choose_recipe(
            recipe,
            vector_size=given.vector_size if given else vector_size,
            window=window,
            ordered=ordered,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            seed=seed,
            epochs=epochs,
            learning_rate=learning_rate,
            phrase_negatives=phrase_negatives,
            reconstruction_weight=reconstruction_weight,
            context_size=context_size,
            phrase_min_count=phrase_min_count,
            terms=term_setting,
            subwords=subwords,
            min_n=min_n,
            max_n=max_n,
            bucket=bucket,
        )
        items.warn_if_window_is_ignored(settings)
        self._state = ModelState(
            settings,
            phrase_source(phrases),
            None if holdout_phrases is None else PhraseList.of(holdout_phrases, "holdout_phrases"),
            checked_encoding(encoding),
            glossary,
        )
        self._resources = Resources(workers, progress, memory_limit, temp_dir, executor, checkpoint)
        self._last_corpus = LastCorpus()
        self.wv = given or PhraseVectors(settings.vector_size)
        self.wv.unknown_words = unknown_words
        self.trim_rule, self.compute_loss = checked_rule(trim_rule), compute_loss
        self.callbacks = checked_callbacks(callbacks)
        self.__dict__.update(WORD2VEC_SETTINGS | word2vec_settings)
        if sentences is not None or corpus_file is not None:
            call = counting.Call(False, self.trim_rule, None, self._extras(self.callbacks))
            self._fit(self._counted(self._state, sentences, corpus_file, call), self.callbacks)

    @property
    def validation_phrases(self) -> list[tuple[Key, ...]]:
        """The phrases that are kept out of training, on which `history` measures recall."""
        phrases = self._state.statistics.phrases
        return [phrases[row] for row in phrases.split()[1]]

    @reads
    def info(self) -> dict[str, Any]:
        """Describe what the model holds and how it was made.

        Returns:
            Plain values by name: how many `words`, `phrases`, `terms`, `contexts` and `tokens` it
            has, its main settings and its `history`. `decided` has what was decided for you, and
            `reading` how the first text was read. Three figures tell a useless run:
            `words_without_contexts`, whose vectors are zeros; `share_of_tokens_kept`, which
            `min_count` lowers; and `tokens_per_sentence`.

        Example:
            >>> model = SumModel(min_count=2)
            >>> model.build_vocab([["a", "b", "c"], ["a", "b"], ["d"], ["d"], ["d"]])
            >>> info = model.info()
            >>> info["words"], info["words_without_contexts"], info["share_of_tokens_kept"]
            (3, 1, 0.875)
        """
        statistics = self._state.statistics
        return {
            "words": len(self.wv),
            "phrases": len(statistics.phrases),
            "terms": len(self._state.terms.terms),
            "contexts": len(statistics.context_ids),
            "tokens": statistics.tokens,
            **diagnosis.figures(statistics),
            "raw_text": statistics.tokenizer is not None,
            "tokenizer": statistics.tokenizer and str(statistics.tokenizer),
            "trainable": statistics.count_blocks is not None,
            "recipe": self.recipe,
            **{name: getattr(self, name) for name in _SHOWN_SETTINGS},
            "decided": dict(self._state.decided),
            "reading": dict(self._state.reading),
            "history": self.history,
        }

    def __repr__(self) -> str:
        return (
            f"SumModel<vocab={len(self.wv)}, vector_size={self.vector_size}, recipe={self.recipe}>"
        )

    # Training

    @changes
    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        *,
        new_text: bool | None = None,
        **word2vec_settings: Any,
    ) -> None:
        """Read a corpus, and count its words, their contexts and its phrases.

        New words are in `wv` afterwards, and `train` gives them their vectors.

        Args:
            corpus_iterable: lists of tokens, or `RawText`.
            corpus_file: in its place, a file with a sentence on each line.
            update: whether to add to the model's counts. A trained model needs this for new text.
            progress_per: accepted for gensim's sake, and not needed.
            keep_raw_vocab: accepted for gensim's sake, and not needed.
            trim_rule: a rule for this call. A model that has none keeps it.
            min_count: a new value for the model's `min_count`.
            new_text: with `update`, whether to count the text. By default, all is counted but
                the files and corpora that the model has counted.

        Raises:
            ValueError: if a first corpus is empty, or no word reaches `min_count`.
            RuntimeError: for an update of a model that has no counts, or if `update` is needed.

        Example:
            >>> model = SumModel(min_count=1)
            >>> model.build_vocab([["red", "cat"]])
            >>> model.build_vocab([["red", "dog"]], update=True)
            >>> model.wv.index_to_key
            ['cat', 'red', 'dog']
        """
        known = gensim_arguments.VOCABULARY_SETTINGS
        gensim_arguments.ignore(word2vec_settings, known, "build_vocab")
        old = self._state_to_update("build_vocab(update=True)") if update else self._state.emptied()
        old = replace(old, recipe=choose_recipe(old.recipe, min_count=min_count))
        rule = checked_rule(trim_rule) or self.trim_rule
        call = counting.Call(True, rule, new_text, self._extras(self.callbacks))
        try:
            new = self._counted(old, corpus_iterable, corpus_file, call)
        except counting.EmptyCorpusError as error:
            if not update:
                raise
            warn(f"{error} Nothing was added.")
            return
        self._take_vocabulary(new, update, "build_vocab")
        self.trim_rule = self.trim_rule or trim_rule

    @changes
    def build_vocab_from_freq(
        self,
        word_freq: Mapping[Key, int],
        keep_raw_vocab: bool = False,
        corpus_count: int | None = None,
        trim_rule: TrimRule | None = None,
        update: bool = False,
    ) -> None:
        """Choose the vocabulary from word counts that you already have.

        Then pass the text itself to `train`, whole or in parts. As in gensim, it adds neither
        words nor counts to this vocabulary, until `train` has read as many tokens as were given.

        Args:
            word_freq: how often each word occurs.
            keep_raw_vocab: accepted for gensim's sake, and not needed.
            corpus_count: how many sentences the text has, for `model.corpus_count`.
            trim_rule: a rule for this call. A model that has none keeps it.
            update: whether to add to the model's vocabulary. A trained model needs this.

        Raises:
            TypeError: if a count is not a whole number.
            ValueError: if no word reaches `min_count`.

        Example:
            >>> model = SumModel(min_count=2)
            >>> model.build_vocab_from_freq({"cat": 3, "the": 9, "rare": 1})
            >>> model.wv.index_to_key
            ['the', 'cat']
        """
        name = "build_vocab_from_freq"
        old = self._state_to_update(f"{name}(update=True)") if update else self._state.emptied()
        rule = checked_rule(trim_rule) or self.trim_rule
        new = given_vocabulary.with_frequencies(old, word_freq, rule)
        self._take_vocabulary(replace(new, corpus_count=corpus_count or 0), update, name)
        self.trim_rule = self.trim_rule or trim_rule

    @changes
    def reset_from(self, other_model: Any) -> None:
        """Start afresh with another model's vocabulary, in its order and with its word counts.

        Then pass the text to `train`, as after `build_vocab_from_freq`.

        Args:
            other_model: a `SumModel` or a gensim model. It is not changed.

        Raises:
            ValueError: if the other model has no vocabulary.

        Example:
            >>> first, second = SumModel(min_count=1), SumModel(window=2)
            >>> first.build_vocab([["the", "cat", "and", "the", "dog"]])
            >>> second.reset_from(first)
            >>> second.wv.index_to_key == first.wv.index_to_key
            True
        """
        new = given_vocabulary.with_vocabulary_of(self._state.emptied(), other_model)
        self._take_vocabulary(new, False, None)

    @changes
    def train(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        start_alpha: float | None = None,
        end_alpha: float | None = None,
        word_count: int = 0,
        queue_factor: int = 2,
        report_delay: float = 1.0,
        compute_loss: bool = False,
        callbacks: Iterable[Any] = (),
        *,
        new_text: bool | None = None,
    ) -> tuple[int, int]:
        """Train on all the text that the model has counted, after adding any that is new.

        A model that was trained before stays close to its old vectors. If the call fails or is
        interrupted, such a model is left as it was. Of gensim's arguments, `total_examples`,
        `total_words`, `word_count`, `queue_factor`, `report_delay` and `compute_loss` are not
        needed, and `start_alpha` and `end_alpha` are ignored with a warning.

        Args:
            corpus_iterable: lists of tokens, or `RawText`. Leave it out to train on what is
                counted already.
            corpus_file: in its place, a file with a sentence on each line.
            epochs: a new value for the model's `epochs`.
            callbacks: callbacks for this call, in place of the model's.
            new_text: whether to count the text, and admit its new words. By default, all is counted
                but the files and corpora that the model has counted, and parts of the text that
                `build_vocab` has just been given.

        Returns:
            How many tokens of the model's text are in its vocabulary, and how many there are.

        Raises:
            RuntimeError: if the model has no vocabulary yet, or was saved with
                ``trainable=False``.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> news = list(RawText(datapath("lee_background.cor")))
            >>> model = SumModel(news[:100], vector_size=16, epochs=1)
            >>> model.train(news[100:]) == model.train(news[:100])  # the second is nothing new
            True
        """
        rates = {"start_alpha": start_alpha, "end_alpha": end_alpha}
        gensim_arguments.ignore(rates, rates, "train")
        callbacks = checked_callbacks(callbacks) or self.callbacks
        state = self._state_to_update("train")
        state = replace(state, recipe=choose_recipe(state.recipe, epochs=epochs))
        if corpus_iterable is None and corpus_file is None:
            state = counting.awaiting_nothing(state)
        if corpus_iterable is not None or corpus_file is not None:
            call = counting.Call(False, self.trim_rule, new_text, self._extras(callbacks))
            try:
                state = self._counted(state, corpus_iterable, corpus_file, call)
            except counting.EmptyCorpusError as error:
                if state.trained_words < len(state.statistics.vocabulary):
                    raise
                warn(f"{error} Nothing was trained. To train on what is counted, pass no corpus.")
                return 0, 0
        if state.statistics.counted_words < len(state.statistics.vocabulary):
            raise RuntimeError("The model has word counts but not their text. Pass it to train.")
        self._fit(state, callbacks)
        return int(state.statistics.vocabulary.counts.sum()), state.statistics.tokens

    def get_latest_training_loss(self) -> float:
        """Give the loss of the latest training, as gensim does.

        Returns:
            The ranking loss and the weighted reconstruction loss, added up over the epochs of the
            latest call of `train`. `history` has each epoch's own.

        Example:
            >>> SumModel().get_latest_training_loss()
            0.0
        """
        return self.running_training_loss

    def estimate_memory(
        self, vocab_size: int | None = None, report: dict[str, int] | None = None
    ) -> dict[str, int]:
        """Estimate the least memory that training needs, beside what the process has already.

        With more, the counts stay in memory too, and training is quicker.

        Args:
            vocab_size: for how many words. By default, the model's own.
            report: a dictionary to add the figures to.

        Returns:
            Bytes for the ``"vectors"``, for the rest of ``"training"``, and their ``"total"``.

        Example:
            >>> SumModel(vector_size=100).estimate_memory(50_000)["vectors"]
            20000000
        """
        words = vocab_size or len(self.wv)
        need = expected_need(self._state, words, self._extras(self.callbacks))
        vectors = 4 * words * self.vector_size
        report = {} if report is None else report
        report |= {"vectors": vectors, "training": need.shared + need.per_task - vectors}
        report["total"] = sum(size for name, size in report.items() if name != "total")
        return report

    def init_sims(self, replace: bool = False) -> None:
        """Call `wv.init_sims`, which gensim has deprecated. It is here for old scripts."""
        self.wv.init_sims(replace)

    def _state_to_update(self, call: str) -> ModelState:
        statistics = self._state.statistics
        if statistics.count_blocks is None:
            raise RuntimeError(
                f"{call} needs the model's counts, and it was saved with trainable=False. Load a "
                "file that was saved without that, or train a new model."
            )
        if not len(statistics.vocabulary):
            raise RuntimeError(f"{call} needs a vocabulary. Call build_vocab(corpus) first.")
        self.wv = self._phrase_vectors()
        return self._state

    def _phrase_vectors(self) -> PhraseVectors:
        """Users may assign any `KeyedVectors` to `wv`."""
        if isinstance(self.wv, PhraseVectors):
            return self.wv
        wv = PhraseVectors.from_keyedvectors(self.wv)
        wv.tokenizer = self._state.statistics.tokenizer
        return wv

    def _extras(self, callbacks: list[Any]) -> Extras:
        has_other_words = len(self.wv) > len(self._state.statistics.vocabulary)
        return Extras(bool(callbacks), has_other_words or self._state.pretrained is not None)

    def _counted(
        self, state: ModelState, sentences: Any, file: Any, call: counting.Call
    ) -> ModelState:
        def read(sentences: Any) -> ModelState:
            corpus = Corpus.of(read_as_before(sentences, state.reading), file, self.encoding)
            return counting.count(state, corpus, call, self._resources)

        return self._last_corpus.count(state, sentences, read)

    def _take_vocabulary(self, state: ModelState, update: bool, caller: str | None) -> None:
        before, after = (set(s.statistics.counted.corpora) for s in (self._state, state))
        if caller and not update and self._state.encoder and not before <= after:
            raise RuntimeError(
                f"{caller} would drop all that the model has learnt. To add to it, pass "
                "update=True. To start afresh, make a new model."
            )
        wv = self.wv if update else given_vectors(self._state, self._phrase_vectors())
        with publishing(self, wv):
            self.wv, self._state = wv, training.publish_vocabulary(wv, state)
        self._last_corpus.kept()

    def _fit(self, state: ModelState, callbacks: list[Any]) -> None:
        def take(trained: training.Trained) -> None:
            with publishing(self, self.wv):
                training.publish(self.wv, trained)
                self._state = trained.state

        def tell(event: str, trained: training.Trained | None = None) -> None:
            if trained:
                take(trained)
            for callback in callbacks:
                getattr(callback, event, lambda model: None)(self)

        diagnosis.warn_if_useless(state.statistics, state.recipe)
        old_state, old_wv, self._loss_set_aside = self._state, vars(self.wv).copy(), 0.0
        try:
            take(training.train(state, self.wv, self._resources, tell if callbacks else None))
            tell("on_train_end")
        except BaseException:
            with publishing(self, self.wv):
                if old_state.encoder:
                    self._state = old_state
                    self.wv.__dict__.update(old_wv)
                elif self._state is not old_state:  # a first run keeps what it has reached
                    self._state = replace(self._state, train_count=old_state.train_count)
            raise
        finally:
            if self._state is not old_state:
                self._last_corpus.kept()

    # The encoder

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
        source = Corpus.of(corpus, None, self.encoding)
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
        source = Corpus.of(corpus, None, self.encoding)
        state, self.wv = self._trained(), self._phrase_vectors()
        targets = [words] if isinstance(words, str) else words
        inference.add_words(state, self.wv, targets, source, self._resources)

    @reads
    def explain(
        self, first: Phrase, second: Phrase | None = None, topn: int | None = 10
    ) -> list[explanation.Share]:
        """Share out the cosine of two words among the contexts that they occur near.

        Args:
            first: a word or a phrase.
            second: another. Without it, you get the contexts that say most about `first`.
            topn: how many contexts to list, or None for all. With two words, up to a third of
                them are those that set the words apart.

        Returns:
            Dictionaries of `context`, `share` and `counts`, highest share first. Remainders such as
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
                lines, or ``"files"``. By default it is a file where both corpora have several, and
                else a line. Chance is measured by dealing whole documents at random.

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

    # Terms

    @property
    @reads
    def terms(self) -> TermVectors:
        """The words and the multi-word terms in one `KeyedVectors`, made when it is first used.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=8, epochs=0)
            >>> "new south wales" in model.terms, "of the" in model.terms
            (True, False)
        """
        return words_and_terms(self._phrase_vectors(), self._state.terms)

    @reads
    def compositionality(self, term: Phrase) -> float:
        """Measure how far a term means what its words mean.

        Args:
            term: one of the model's terms, as a string or a list of tokens.

        Returns:
            The cosine between the vector of the term's own contexts and the mean of its words. It
            is low for "hot dog", and high for "orange juice".

        Raises:
            KeyError: if it is not one of the model's terms.
            RuntimeError: if the model is not trained.

        Example:
            >>> from gensim.test.utils import datapath
            >>> from sumparts import RawText
            >>> model = SumModel(RawText(datapath("lee_background.cor")), vector_size=8, epochs=0)
            >>> -1 <= model.compositionality("prime minister") <= 1
            True
        """
        return compositionality(self._phrase_vectors(), self._trained().terms, term)

    # Queries

    def _trained(self) -> ModelState:
        if self._state.encoder is None:
            raise _NotTrainedError("The model is not trained. Give it a corpus, or call train.")
        return self._state

    def __getattr__(self, name: str) -> Any:
        if name in ("syn1", "syn1neg"):
            raise AttributeError(
                f"A SumModel has no {name}, which is word2vec's output layer. In place of gensim's "
                "save_facebook_model, call model.wv.save_fasttext(path)."
            )
        if name not in _QUERIES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._trained()
        found = getattr(self.wv, name)
        if name in TERM_QUERIES:
            return update_wrapper(partial(self._ask, name), found, ("__name__", "__doc__"), ())
        return found

    @reads
    def _ask(self, name: str, /, *args: Any, **kwargs: Any) -> Any:
        return ask(self._phrase_vectors(), self._trained(), name, *args, **kwargs)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(_QUERIES if self._state.encoder else ())]

    @reads
    def __getitem__(self, key: Any) -> Array:
        self._trained()
        return self.wv[key]

    def __contains__(self, key: Any) -> bool:
        return key in self.wv

    # Files

    @reads
    def save(
        self,
        path: Any,
        trainable: bool = True,
        *,
        ignore: Iterable[str] = (),
        **pickle_settings: Any,
    ) -> None:
        """Write the model as one file, which holds no pickle.

        An existing file is replaced only once the new one is whole. Attributes that you have set
        on the model are saved too, if they are plain values or numeric arrays. Functions, such as
        `trim_rule` and `callbacks`, are not. gensim's `separately`, `sep_limit` and
        `pickle_protocol` are accepted, and not needed.

        Args:
            path: a path, a URL or a file that is open for writing bytes. A suffix such as ``.gz``
                compresses it.
            trainable: whether to keep the counts. Without them the file is far smaller, and the
                model still answers queries and infers vectors, but can't be trained further.
            ignore: names of your own attributes to leave out.

        Raises:
            ValueError: if `wv` has lost some of the model's words or dimensions.
            OSError: if the file can't be written.

        Example:
            >>> model = SumModel(vector_size=8)
            >>> model.comment = "not trained yet"
            >>> model.save("new.model")
            >>> SumModel.load("new.model").comment
            'not trained yet'
        """
        gensim_arguments.ignore(
            dict.fromkeys(pickle_settings), gensim_arguments.PICKLE_SETTINGS, "save"
        )
        left_out = {"wv", "trim_rule", "callbacks", "hashfxn", *ignore}
        attributes = {
            name: value
            for name, value in self._plain_attributes().items()
            if name not in left_out and value is not WORD2VEC_SETTINGS.get(name, self)
        }
        saved = model_file.Saved(self._state, self._phrase_vectors(), attributes)
        model_file.save(saved, path, trainable)

    @classmethod
    def load(
        cls,
        path: Any,
        mmap: str | None = None,
        *,
        tokenizer: Any = None,
        phrases: Any = None,
        **resources: Any,
    ) -> "SumModel":
        """Read a model that `save` wrote, in this release or an earlier one.

        Args:
            path: a path, a URL or a file that is open for reading bytes.
            mmap: ``"r"`` leaves the vectors in the file, so that processes share their memory.
            tokenizer: the function that the model's text was tokenised with, if it was one of
                your own. A file can't hold it.
            phrases: likewise, the function that found its phrases. Only an update needs it.
            **resources: `workers`, `progress`, `memory_limit`, `temp_dir`, `executor` and
                `checkpoint`, as for `SumModel`. They are not saved with a model.

        Returns:
            The model.

        Raises:
            ValueError: if the file is damaged, or is not a sumparts model. For a file of gensim's,
                the message says how to open it.

        Example:
            >>> SumModel(vector_size=8).save("new.model.gz")
            >>> SumModel.load("new.model.gz", workers=1)
            SumModel<vocab=0, vector_size=8, recipe=tuned>
        """
        model = cls()
        model._resources = Resources(**resources)
        saved = model_file.load(path, mmap, tokenizer, model._resources.budget)
        if saved.wv is None:
            raise ValueError(f"{path} is a part of a pickled model, and has no vectors.")
        model._state, model.wv = saved.state, saved.wv
        if phrases is not None:
            if saved.state.phrase_source is not None or not callable(phrases):
                raise ValueError("Pass phrases only if the model had a function, and pass that.")
            model._state = replace(saved.state, phrase_source=phrases)
        for name, value in saved.attributes.items():
            if name not in ("wv", *_MACHINERY) and not hasattr(SumModel, name):
                setattr(model, name, value)
        return model

    def _plain_attributes(self) -> dict[str, Any]:
        """All but the model's own machinery."""
        return {name: value for name, value in vars(self).items() if name not in _MACHINERY}

    @reads
    def __getstate__(self) -> dict[str, Any]:
        return self._plain_attributes() | {
            "_state": pickling.pickled_state(self._state),
            "_resources": {name: getattr(self, name) for name in _PICKLED_RESOURCES},
            "trim_rule": pickling.if_picklable(self.trim_rule),
            "callbacks": [],
        }

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        self.__dict__.update(pickled)
        if contents := self.__dict__.pop("_contents", None):
            self.wv = contents.wv
            self._state = with_marks_on(release_1_pickles.state_of(contents), self.wv)
        else:
            self._state = pickling.unpickled_state(pickled["_state"])
        self._resources, self._last_corpus = Resources(**pickled["_resources"]), LastCorpus()

    @reads
    def __copy__(self) -> "SumModel":
        return self._copy(self._plain_attributes() | {"wv": copy.copy(self.wv)})

    @reads
    def __deepcopy__(self, memo: dict[int, Any]) -> "SumModel":
        return self._copy(copy.deepcopy(self._plain_attributes() | {"callbacks": []}, memo))

    def _copy(self, attributes: dict[str, Any]) -> "SumModel":
        """The state never changes, so copies share it."""
        twin = type(self).__new__(type(self))
        twin.__dict__.update(attributes)
        twin._state = replace(self._state, history=copy.deepcopy(self.history))
        resources = {name: getattr(self, name) for name in _PICKLED_RESOURCES}
        twin._resources = Resources(**resources, temp_dir=self.temp_dir)
        twin._last_corpus = LastCorpus()
        return twin
