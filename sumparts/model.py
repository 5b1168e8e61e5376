"""`SumModel`: gensim's life cycle around the steps."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from sumparts.arrays import Array, Key
from sumparts.counts.statistics import warn_if_meagre
from sumparts.phrases.collection import PhraseList, phrase_source
from sumparts.pipeline import gensim_arguments, inference, steps
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.recipes import Recipe, choose_recipe
from sumparts.runtime.files import PathLike
from sumparts.runtime.resources import Resources
from sumparts.storage import model_file
from sumparts.storage.model_file import ModelState
from sumparts.text.corpus import Corpus, Sentences
from sumparts.text.sources import checked_encoding
from sumparts.text.vocabulary import TrimRule

_QUERIES = frozenset(
    """closer_than compose compose_many decompose distance distances doesnt_match
    evaluate_word_analogies evaluate_word_pairs get_mean_vector get_vector most_similar
    most_similar_cosmul most_similar_phrases most_similar_to_given n_similarity phrases rank
    rank_by_centrality retrieve_words similar_by_key similar_by_vector similar_by_word similarity
    to_keyedvectors wmdistance""".split()  # noqa: SIM905
)
_SHOWN_SETTINGS = ("vector_size", "window", "min_count", "epochs", "seed")


class _Setting:
    """A field of the model's recipe or resources, which is checked when it is assigned."""

    def __init__(self, fixed_once_counted: bool = False) -> None:
        self.fixed = fixed_once_counted

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name
        self.is_resource = name in Resources.__dataclass_fields__

    def __get__(self, model: "SumModel | None", owner: type) -> Any:
        if model is None:
            return self
        return getattr(model._resources if self.is_resource else model._contents.recipe, self.name)

    def __set__(self, model: "SumModel", value: Any) -> None:
        contents = model._contents
        if self.is_resource:
            model._resources = replace(model._resources, **{self.name: value})
            return
        if self.fixed and contents.statistics.tokens and value != getattr(model, self.name):
            raise RuntimeError(f"{self.name} can't change once text is counted")
        contents.recipe = replace(contents.recipe, **{self.name: value})
        if contents.wv.vector_size != contents.recipe.vector_size:
            contents.wv = PhraseVectors(contents.recipe.vector_size)


def _content(name: str) -> Any:
    return property(
        lambda model: getattr(model._contents, name),
        lambda model, value: setattr(model._contents, name, value),
    )


class SumModel:
    """Word vectors made to be added up, trained as gensim's `Word2Vec` is.

    Given a corpus, it trains at once. The vectors are in `wv`, whose queries the model passes on,
    and `history` has a record of each epoch. None, for a setting, means the recipe's value.
    Settings of word2vec's own optimiser, such as `sg` and `alpha`, are ignored with a warning.

    Args:
        sentences: any gensim corpus, a one-shot iterator too, or `RawText`.
        corpus_file: in place of `sentences`, a file with a sentence on each line and white space
            between tokens. It may be compressed.
        vector_size: dimensions.
        window: how many words on each side are a word's context.
        min_count: rarer words get no vector, and are removed before windowing.
        max_final_vocab: raises `min_count` until at most this many words are left.
        trim_rule: gensim's rule for keeping or discarding words.
        seed: the same seed gives the same bits, for any `workers`, executor or memory limit.
        workers: threads; -1 is every core.
        epochs: each is a number of SGD steps, not a pass over the text. 0 gives the warm start.
        callbacks: gensim's `CallbackAny2Vec` objects.
        compute_loss: accepted, but the losses are always computed.
        encoding: of `corpus_file`.
        recipe: ``"tuned"``, or ``"paper"`` for the paper's model to the letter.
        learning_rate: a step's size, beside the size of the encoder.
        phrase_negatives: the paper's N.
        reconstruction_weight: of eq. 5 beside eq. 8.
        context_size: how many of the most frequent words are contexts.
        phrases: ``"chunks"`` for English, ``"collocations"`` for anything, ``"auto"`` to choose,
            an iterable of token sequences, or a function from tokens to ``(start, end)`` spans.
        phrase_min_count: for phrases found in the corpus. By default 2, then 5 from 30M tokens,
            and 10 from 300M.
        holdout_phrases: kept out of training, validation and the collection, to test on.
        memory_limit: of the process's resident memory, in bytes or as text such as ``"4GB"``.
        temp_dir: where what doesn't fit in memory goes.
        executor: a `concurrent.futures.Executor` or Dask `Client` that reads and counts shards.
        checkpoint: a folder that training saves to as it goes, and resumes from.
        progress: whether to show bars; by default on a terminal or in a notebook.
    """

    vector_size, window, context_size = _Setting(True), _Setting(True), _Setting(True)
    min_count, max_final_vocab, phrase_min_count = _Setting(), _Setting(), _Setting()
    seed, epochs, learning_rate = _Setting(), _Setting(), _Setting()
    phrase_negatives, reconstruction_weight = _Setting(), _Setting()
    workers, progress, memory_limit, temp_dir = _Setting(), _Setting(), _Setting(), _Setting()
    executor, checkpoint = _Setting(), _Setting()
    wv: PhraseVectors = _content("wv")
    history: list[dict[str, Any]] = _content("history")
    corpus_count: int = _content("corpus_count")
    corpus_total_words: int = _content("corpus_total_words")
    train_count: int = _content("train_count")
    encoding: str = _content("encoding")

    def __init__(
        self,
        sentences: Sentences | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 100,
        *,
        window: int = 10,
        min_count: int = 5,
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
        memory_limit: int | str | None = None,
        temp_dir: PathLike | None = None,
        executor: Any = None,
        checkpoint: PathLike | None = None,
        progress: bool | None = None,
        **word2vec_settings: Any,
    ) -> None:
        gensim_arguments.ignore(word2vec_settings, gensim_arguments.WORD2VEC_SETTINGS, "SumModel")
        settings = choose_recipe(
            recipe,
            vector_size=vector_size,
            window=window,
            min_count=min_count,
            max_final_vocab=max_final_vocab,
            seed=seed,
            epochs=epochs,
            learning_rate=learning_rate,
            phrase_negatives=phrase_negatives,
            reconstruction_weight=reconstruction_weight,
            context_size=context_size,
            phrase_min_count=phrase_min_count,
        )
        self._contents = ModelState(
            settings,
            PhraseVectors(settings.vector_size),
            phrase_source(phrases),
            None if holdout_phrases is None else PhraseList.of(holdout_phrases, "holdout_phrases"),
            checked_encoding(encoding),
        )
        self._resources = Resources(workers, progress, memory_limit, temp_dir, executor, checkpoint)
        self._last_corpus: Any = None
        self.trim_rule, self.compute_loss = _checked_rule(trim_rule), compute_loss
        self.callbacks = _checked_callbacks(callbacks)
        vars(self).update(gensim_arguments.WORD2VEC_SETTINGS | word2vec_settings)
        if sentences is not None or corpus_file is not None:
            self._fit(self._counted(self._contents, sentences, corpus_file), self.callbacks)

    @property
    def recipe(self) -> str:
        return self._contents.recipe.name

    @property
    def validation_phrases(self) -> list[tuple[Key, ...]]:
        """The phrases of the collection that are kept out of training, for `history`'s recall."""
        phrases = self._contents.statistics.phrases
        return [phrases[row] for row in phrases.split()[1]]

    def info(self) -> dict[str, Any]:
        """What the model holds and how it was made, as plain values."""
        statistics = self._contents.statistics
        return {
            "words": len(self.wv),
            "phrases": len(statistics.phrases),
            "contexts": statistics.contexts,
            "tokens": statistics.tokens,
            "raw_text": statistics.raw,
            "trainable": statistics.count_blocks is not None,
            "recipe": self.recipe,
            **{name: getattr(self, name) for name in _SHOWN_SETTINGS},
            "history": self.history,
        }

    def __repr__(self) -> str:
        return (
            f"SumModel<vocab={len(self.wv)}, vector_size={self.vector_size}, recipe={self.recipe}>"
        )

    # Training

    def build_vocab(
        self,
        corpus_iterable: Sentences | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: TrimRule | None = None,
        min_count: int | None = None,
        **word2vec_settings: Any,
    ) -> None:
        """Read a corpus, and count its words, contexts and phrases.

        With `update` they are added to the model's, and the contexts stay as they are. Without it,
        the model starts afresh.
        """
        gensim_arguments.ignore(
            word2vec_settings, gensim_arguments.VOCABULARY_SETTINGS, "build_vocab"
        )
        old = self._contents
        if update:
            self._check_trainable("build_vocab(update=True)")
            start = old
        else:
            wv = PhraseVectors(self.vector_size) if len(old.wv) else old.wv
            start = ModelState(old.recipe, wv, old.phrase_source, old.holdout, old.encoding)
        start = replace(start, recipe=choose_recipe(old.recipe, min_count=min_count))
        new = self._counted(start, corpus_iterable, corpus_file, _checked_rule(trim_rule))
        if not set(old.statistics.fingerprints) <= set(new.statistics.fingerprints):
            warnings.warn("build_vocab starts afresh; to add text, pass update=True", stacklevel=2)
        steps.publish_vocabulary(new)
        self._contents = new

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
    ) -> tuple[int, int]:
        """Optimise, and return how many tokens were in the vocabulary and how many in all.

        A corpus that the model hasn't counted is added first, with its new words. A model that
        was trained before stays close to its old vectors.
        """
        rates = {"start_alpha": start_alpha, "end_alpha": end_alpha}
        gensim_arguments.ignore(rates, rates, "train")
        self._check_trainable("train")
        callbacks = _checked_callbacks(callbacks) or self.callbacks
        new = replace(self._contents, recipe=choose_recipe(self._contents.recipe, epochs=epochs))
        if corpus_iterable is not None or corpus_file is not None:
            used_up = corpus_iterable is not None and corpus_iterable is self._last_corpus
            try:
                new = self._counted(new, corpus_iterable, corpus_file)
            except steps.EmptyCorpusError:
                if not used_up:
                    raise
        self._fit(new, callbacks)
        return int(new.statistics.vocabulary.counts.sum()), new.statistics.tokens

    def _check_trainable(self, call: str) -> None:
        statistics = self._contents.statistics
        if statistics.count_blocks is None:
            raise RuntimeError(
                f"{call} needs the counts, and this model was saved with trainable=False"
            )
        if not statistics.tokens:
            raise RuntimeError(f"{call} needs a vocabulary: call build_vocab(corpus) first")

    def _counted(
        self, contents: ModelState, sentences: Any, file: Any, trim_rule: TrimRule | None = None
    ) -> ModelState:
        corpus = Corpus.of(sentences, file, self.encoding)
        new = steps.count(contents, corpus, trim_rule or self.trim_rule, self._resources)
        # A one-shot iterator is known again by identity; a list is too large to hold on to.
        self._last_corpus = None if isinstance(sentences, Sequence) else sentences
        return new

    def _fit(self, new: ModelState, callbacks: list[Any]) -> None:
        def notify(event: str) -> None:
            for callback in callbacks:
                getattr(callback, event, lambda model: None)(self)

        warn_if_meagre(new.statistics, new.recipe)
        old, old_vectors = self._contents, vars(self.wv).copy()
        self._contents = new
        try:
            steps.train(new, self._resources, notify if callbacks else None)
        except BaseException:
            # A first run that a callback ends early keeps what it reached.
            if old.encoder is not None or new.encoder is None:
                self._contents = old
                old.wv.__dict__.update(old_vectors)
            raise

    def get_latest_training_loss(self) -> float:
        """Both losses, added up over the epochs so far, since gensim's is a running total too."""
        weight = self.reconstruction_weight
        return float(
            sum(e["ranking_loss"] + weight * e["reconstruction_loss"] for e in self.history)
        )

    def init_sims(self, replace: bool = False) -> None:
        self.wv.init_sims(replace)

    # The encoder

    def infer_vector(self, target: Phrase, corpus: Sentences) -> Array:
        """The vector of an unseen word, or of a whole phrase, from its contexts in `corpus`."""
        return self.infer_vectors([target], corpus)[0]

    def infer_vectors(self, targets: Iterable[Phrase], corpus: Sentences) -> Array:
        """A row for each target, in one pass. One that never occurs is a `KeyError`."""
        return self._infer(targets, corpus)[1]

    def add_words(self, words: Iterable[Phrase], corpus: Sentences) -> None:
        """Infer words or phrases, and store them in `wv`. Trained words keep their vectors."""
        tokens, vectors, counts = self._infer([words] if isinstance(words, str) else words, corpus)
        keys = [own[0] if len(own) == 1 else " ".join(map(str, own)) for own in tokens]
        trained = set(self._contents.statistics.vocabulary.keys[: self._contents.trained_words])
        if kept := [key for key in keys if key in trained]:
            warnings.warn(f"already trained, and left as they are: {kept[:10]}", stacklevel=2)
        rows = {key: row for row, key in enumerate(keys) if key not in trained}
        if rows:
            self.wv.add_vectors(list(rows), vectors[list(rows.values())], replace=True)
            for key, row in rows.items():
                self.wv.set_vecattr(key, "count", int(counts[row]))

    def _infer(
        self, targets: Iterable[Phrase], corpus: Any
    ) -> tuple[list[list[Key]], Array, Array]:
        source = Corpus.of(corpus, None, self.encoding)
        return inference.infer(self._trained(), targets, source, self._resources)

    # Queries

    def _trained(self) -> ModelState:
        if self._contents.encoder is None:
            raise RuntimeError("the model is not trained: give it a corpus, or call train")
        return self._contents

    def __getattr__(self, name: str) -> Any:
        if name in _QUERIES:
            return getattr(self._trained().wv, name)
        raise AttributeError(f"'SumModel' object has no attribute {name!r}")

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(_QUERIES if self._contents.encoder else ())]

    def __getitem__(self, key: Any) -> Array:
        return self._trained().wv[key]

    def __contains__(self, key: Any) -> bool:
        return key in self.wv

    # Files

    def save(self, path: PathLike, trainable: bool = True) -> None:
        """Write one file, atomically.

        With ``trainable=False`` it leaves out the counts: it is then small, and still answers
        every query and infers, but can't be trained further.
        """
        model_file.save(self._contents, path, trainable)

    @classmethod
    def load(cls, path: PathLike, mmap: str | None = None, **resources: Any) -> "SumModel":
        """Read a model file; ``mmap="r"`` shares its vectors between processes.

        `resources` are `workers`, `progress`, `memory_limit`, `temp_dir`, `executor` and
        `checkpoint`, which are not saved.
        """
        model = cls()
        model._resources = Resources(**resources)
        model._contents = model_file.load(path, mmap)
        return model

    def __getstate__(self) -> dict[str, Any]:
        resources = {name: getattr(self, name) for name in ("workers", "progress", "memory_limit")}
        return {**vars(self), "_resources": resources, "_last_corpus": None, "callbacks": []}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _resources=Resources(**state["_resources"]))


def _checked_rule(trim_rule: Any) -> TrimRule | None:
    if trim_rule is not None and not callable(trim_rule):
        raise TypeError(f"trim_rule must be a function, not {trim_rule!r}")
    return trim_rule


def _checked_callbacks(callbacks: Any) -> list[Any]:
    events = "on_train_begin", "on_epoch_begin", "on_epoch_end", "on_train_end"
    if isinstance(callbacks, Iterable | None):
        callbacks = list(callbacks or ())
        if all(any(hasattr(callback, event) for event in events) for callback in callbacks):
            return callbacks
    raise TypeError(f"callbacks must be a list of CallbackAny2Vec objects, not {callbacks!r}")
