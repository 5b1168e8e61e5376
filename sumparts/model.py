"""`SumModel`: the core's methods, and the capabilities that join it."""

from collections.abc import Iterable
from typing import Any

from sumparts.analysis.methods import AnalysisMethods
from sumparts.arrays import Array, Key, PathLike
from sumparts.explorer.methods import ExplorerMethods
from sumparts.items.capability import ItemsPart
from sumparts.items.methods import ItemMethods
from sumparts.items.reading import warn_if_window_is_ignored
from sumparts.phrases.collection import PhraseList, phrase_source
from sumparts.pipeline import counting, diagnosis, gensim_arguments
from sumparts.pipeline.file_methods import FileMethods
from sumparts.pipeline.gensim_arguments import WORD2VEC_SETTINGS, checked_callbacks, checked_rule
from sumparts.pipeline.inference_methods import InferenceMethods
from sumparts.pipeline.one_shot import LastCorpus
from sumparts.pipeline.placing import PlacingPart
from sumparts.pipeline.training_methods import TrainingMethods
from sumparts.pretrained.capability import PretrainedPart
from sumparts.pretrained.given import starting_vectors
from sumparts.queries.cosines import NamingGensim
from sumparts.queries.vectors import Phrase, PhraseVectors
from sumparts.recipes import Recipe, choose_recipe
from sumparts.resources import Resources
from sumparts.runtime.guard import reads
from sumparts.spelling.capability import SpellingPart
from sumparts.state import ModelState
from sumparts.terms.capability import TermsPart
from sumparts.terms.glossary import term_source
from sumparts.terms.methods import TermMethods
from sumparts.text.corpus import Sentences
from sumparts.text.sources import checked_encoding
from sumparts.text.vocabulary import TrimRule

# They take each turn of a run in this order. Terms and items need the words' final vectors.
CAPABILITIES = (SpellingPart(), PretrainedPart(), TermsPart(), ItemsPart(), PlacingPart())

_QUERIES = frozenset(
    """closer_than compose compose_many decompose distance distances doesnt_match
    evaluate_word_analogies evaluate_word_pairs get_mean_vector get_vector most_similar
    most_similar_cosmul most_similar_many most_similar_phrases most_similar_to_given n_similarity
    phrases rank rank_by_centrality retrieve_words similar_by_key similar_by_vector similar_by_word
    similarity to_keyedvectors wmdistance""".split()  # noqa: SIM905
)
_SHOWN_SETTINGS = ("vector_size", "window", "ordered", "min_count", "epochs", "seed")


class SumModel(
    TrainingMethods,
    InferenceMethods,
    FileMethods,
    TermMethods,
    ItemMethods,
    AnalysisMethods,
    ExplorerMethods,
    metaclass=NamingGensim,
):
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
        encoding: that of the first `corpus_file`. An update names its own.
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
            and more in a large text.
        holdout_phrases: phrases to keep out of the model altogether, so that you can test on them.
        pretrained: vectors to start from: a `KeyedVectors`, or the path of a word2vec, GloVe,
            fastText, gensim or sumparts file. The model's vectors then lie in their space, and
            include the words that the corpus lacks.
        terms: which multi-word terms get vectors of their own, in `model.terms`: ``"auto"`` to
            find them, your own list of them, or None. By default ``"auto"``, and None for the
            paper's recipe. They don't change the words' vectors.
        attributes: what items are, such as their brands, categories and titles: a dict from each
            item to a list, a DataFrame that is indexed by item, or the path of a table whose first
            column is the item. Text is tokenised. Items without events get vectors too.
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

    _capabilities = CAPABILITIES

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
        attributes: Any = None,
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
        warn_if_window_is_ignored(settings)
        self._state = ModelState(
            settings,
            phrase_source(phrases),
            None if holdout_phrases is None else PhraseList.of(holdout_phrases, "holdout_phrases"),
            checked_encoding(encoding),
            CAPABILITIES,
        ).having(TermsPart(glossary))
        self._state = self._state.having(ItemsPart.given(attributes, sentences))
        self._resources = Resources(workers, progress, memory_limit, temp_dir, executor, checkpoint)
        self._last_corpus = LastCorpus()
        self.wv = given or PhraseVectors(settings.vector_size)
        self.wv.unknown_words = unknown_words
        self.trim_rule, self.compute_loss = checked_rule(trim_rule), compute_loss
        self.callbacks = checked_callbacks(callbacks)
        self.__dict__.update(WORD2VEC_SETTINGS | word2vec_settings)
        if sentences is not None or corpus_file is not None:
            call = counting.Call(False, self.trim_rule, None, self.wv, bool(self.callbacks))
            counted = self._counted(self._state, sentences, corpus_file, encoding, call)
            self._fit(counted, self.callbacks)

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
            **{name: value for part in self._state.parts for name, value in part.info().items()},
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

    def __getattr__(self, name: str) -> Any:
        if name in ("syn1", "syn1neg"):
            raise AttributeError(
                f"A SumModel has no {name}, which is word2vec's output layer. In place of gensim's "
                "save_facebook_model, call sumparts.save_fasttext(model.wv, path)."
            )
        if name not in _QUERIES:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        self._trained()
        return self._query(name)

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *(_QUERIES if self._state.encoder else ())]

    @reads
    def __getitem__(self, key: Any) -> Array:
        self._trained()
        return self.wv[key]

    def __contains__(self, key: Any) -> bool:
        return key in self.wv
