"""The methods of `SumModel` that count and train, which are gensim's."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from sumparts.arrays import Key, PathLike
from sumparts.limits import real_number
from sumparts.pipeline import (
    counting,
    diagnosis,
    gensim_arguments,
    given_vocabulary,
    placing,
    training,
)
from sumparts.pipeline.base import BaseModel
from sumparts.pipeline.gensim_arguments import checked_callbacks, checked_rule
from sumparts.pipeline.memory import run_need
from sumparts.recipes import choose_recipe
from sumparts.runtime.guard import changes, publishing
from sumparts.runtime.warning import warn
from sumparts.state import Draft, ModelState
from sumparts.text.corpus import Corpus, Sentences, read_as_before
from sumparts.text.vocabulary import TrimRule


class TrainingMethods(BaseModel):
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
        encoding: str | None = None,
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
                the text that the model has counted.
            encoding: that of `corpus_file`. By default it is UTF-8, or until the model is trained,
                its own `encoding`.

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
        call = counting.Call(True, rule, new_text, self.wv, bool(self.callbacks))
        try:
            new = self._counted(old, corpus_iterable, corpus_file, encoding, call)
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
        encoding: str | None = None,
        retrain: bool = False,
        forget: float = 0.0,
    ) -> tuple[int, int]:
        """Add any text that is new to the model's counts, and bring the vectors up to date.

        A little new text only moves the words whose counts have grown. The model trains in full
        once a fifth of its text is new, or if there are callbacks or other `epochs`. If the call
        fails or is interrupted, a trained model is left as it was. Of gensim's arguments,
        `total_examples`, `total_words`, `word_count`, `queue_factor`, `report_delay` and
        `compute_loss` are not needed, and `start_alpha` and `end_alpha` are ignored with a warning.

        Args:
            corpus_iterable: lists of tokens, or `RawText`. Leave it out to train on what is
                counted already.
            corpus_file: in its place, a file with a sentence on each line.
            epochs: a new value for the model's `epochs`.
            callbacks: callbacks for this call, in place of the model's.
            new_text: whether to count the text, and admit its new words. By default, all is counted
                but the text that the model has counted.
            encoding: as for `build_vocab`.
            retrain: whether to train in full, however little is new.
            forget: the share of the earlier counts to drop before the new text is added, so that
                the model follows a language or a shop that changes.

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
        recipe, has_corpus = state.recipe, corpus_iterable is not None or corpus_file is not None
        state = replace(state, recipe=choose_recipe(recipe, epochs=epochs))
        retrain = retrain or bool(callbacks) or state.recipe != recipe
        if (forget := real_number("forget", forget, most=0.99)) and not has_corpus:
            raise ValueError("forget makes room for new text. Pass the text in the same call.")
        if not has_corpus:
            state = counting.awaiting_nothing(state)
        else:
            call = counting.Call(False, self.trim_rule, new_text, self.wv, bool(callbacks), forget)
            try:
                state = self._counted(state, corpus_iterable, corpus_file, encoding, call)
            except counting.EmptyCorpusError as error:
                if state.trained_words < len(state.statistics.vocabulary):
                    raise
                warn(f"{error} Nothing was trained. To train on what is counted, pass no corpus.")
                return 0, 0
        if state.statistics.counted_words < len(state.statistics.vocabulary):
            raise RuntimeError("The model has word counts but not their text. Pass it to train.")
        # With nothing new, these are how gensim's scripts ask for more training.
        asks_for_more = epochs is not None or new_text is False or not has_corpus
        self._fit(state, callbacks, retrain or (asks_for_more and not placing.has_grown(state)))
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
        need = run_need(self._state, self.wv, bool(self.callbacks), words)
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

    def _counted(
        self,
        state: ModelState,
        sentences: Any,
        file: Any,
        encoding: str | None,
        call: counting.Call,
    ) -> ModelState:
        # A later file may come from elsewhere, and cp1252 would read UTF-8 without an error.
        encoding = encoding or ("utf-8" if state.encoder else self.encoding)

        def read(sentences: Any) -> ModelState:
            corpus = Corpus.of(read_as_before(sentences, state.reading), file, encoding)
            return counting.count(state, corpus, call, self._resources)

        return self._last_corpus.count(state, sentences, read)

    def _take_vocabulary(self, state: ModelState, update: bool, caller: str | None) -> None:
        before, after = (set(s.statistics.counted.corpora) for s in (self._state, state))
        if caller and not update and self._state.encoder and not before <= after:
            raise RuntimeError(
                f"{caller} would drop all that the model has learnt. To add to it, pass "
                "update=True. To start afresh, make a new model."
            )
        wv = (
            self.wv
            if update
            else training.vectors_to_start_afresh(self._phrase_vectors(), self._state)
        )
        with publishing(self, wv):
            self.wv, self._state = wv, training.publish_vocabulary(wv, state)
        self._last_corpus.kept()

    def _fit(self, state: ModelState, callbacks: list[Any], in_full: bool = True) -> None:
        def take(trained: Draft) -> None:
            with publishing(self, self.wv):
                training.publish(self.wv, trained.state, trained.vectors, **trained.wv_attributes)
                self._state = trained.state

        def tell(event: str, trained: Draft | None = None) -> None:
            if trained:
                take(trained)
            for callback in callbacks:
                getattr(callback, event, lambda model: None)(self)

        diagnosis.warn_if_useless(state.statistics, state.recipe)
        old_state, old_wv, self._loss_set_aside = self._state, vars(self.wv).copy(), 0.0
        try:
            draft = None if in_full else placing.place(state, self.wv, self._resources)
            listener = tell if callbacks else None
            take(draft or training.train(state, self.wv, self._resources, listener))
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
