"""`DocumentModel`: Doc2Vec's life cycle around the steps."""

import copy
import io
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from operator import attrgetter
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import Array, Key, PathLike
from sumparts.documents import arguments, model_file, store, training
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import ENCODING
from sumparts.documents.export import export_encoder
from sumparts.documents.methods import DocumentQueries
from sumparts.documents.reading import Splitter, checked_tags
from sumparts.documents.rows import allocate
from sumparts.documents.state import Settings, State
from sumparts.documents.static import StaticModel
from sumparts.documents.vectors import DocumentVectors
from sumparts.documents.words import (
    checked_words,
    common_words,
    no_words,
    static_words,
    train_words,
)
from sumparts.pipeline.gensim_arguments import checked_callbacks, checked_rule
from sumparts.queries import export, model2vec
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.runtime.pool import Pool
from sumparts.text.keys import words_of
from sumparts.text.tokenizer import Rule, Tokenizer, default_for


def _setting(name: str) -> Any:
    @changes
    def assign(model: "DocumentModel", value: Any) -> None:
        if name == "vector_size" and value != model.vector_size:
            raise AttributeError("vector_size can't change. Make a new DocumentModel.")
        model._state = model._state.with_settings(**{name: value})

    return property(attrgetter(f"_state.settings.{name}"), assign)


def _resource(name: str) -> Any:
    def assign(model: "DocumentModel", value: Any) -> None:
        model._resources = replace(model._resources, **{name: value})

    return property(attrgetter(f"_resources.{name}"), assign)


def _held(name: str) -> Any:
    return property(attrgetter(f"_state.{name}"))


class DocumentModel(DocumentQueries):
    """Vectors for sentences and documents, used as gensim's `Doc2Vec` is.

    Given documents, it trains at once, without labels. A text's vector is a weighted sum of rows
    for its words, so the same text always gets the same vector. The documents' vectors are in
    `dv`, and the words' in `wv`. Any thread or forked process may query it, even while it changes.

    Args:
        documents: Strings, lists of tokens, `TaggedDocument`s, or `RawText`, each of whose lines
            or cells is a document. An iterator is read only once. Documents without tags are
            numbered from 0, unless they are a Series, whose index gives the tags. A tag on several
            documents gets their mean, at unit length.
        corpus_file: In place of `documents`, a file with a document on each line and white space
            between its tokens.
        vector_size: The dimensions of a document's vector. Fewer are quicker to search, and tell
            rare words apart less well.
        tags: A distinct string or integer for each document, such as a column of ids.
        words: What says what words mean: a trained `SumModel`, any `KeyedVectors`, or the path of
            either. Or a static sentence model to adapt: a model2vec folder, a loaded model2vec or
            WordLlama model, or a pair of a table and its `tokenizers.Tokenizer`. By default, words
            are trained on the documents.
        tokenizer: How strings are split, as in `tokenize`. By default it is that of `RawText` or of
            `words`, or else ``"standard"``.
        lowercase: Whether strings are lower-cased, which they are by default. Lists of tokens
            always stay as they are.
        epochs: How long a passage's words are trained to find it. An epoch is one pass, or 10,240
            passages if there are more. More help search, and take longer.
        window: How many words on each side are a word's context, when words are trained.
        min_count: Rarer words get no vector in `wv`. They still count in a document, by their
            spelling. By default it is 3, or 2 for very little text.
        max_final_vocab: The most words that `wv` may have.
        trim_rule: gensim's rule for which words `wv` has.
        seed: The same seed gives the same bits, for any `workers` or `memory_limit`.
        workers: The number of threads. -1 is every core.
        callbacks: gensim's `CallbackAny2Vec` objects.
        memory_limit: Of the process's resident memory, in bytes or as text such as ``"4GB"``.
            Text and document vectors that don't fit go to temporary files.
        temp_dir: The folder for those files.
        progress: Whether to show bars. By default they show on a terminal or in a notebook.
        **doc2vec_settings: Those of Doc2Vec's own way of training, such as `dm` and `alpha`. They
            are ignored, with a warning.

    Example:
        >>> from gensim.test.utils import datapath
        >>> from sumparts import RawText
        >>> docs = DocumentModel(RawText(datapath("lee_background.cor")), vector_size=64, epochs=1)
        >>> docs.encode(["Bushfires near Sydney", ""]).shape
        (2, 64)
        >>> len(docs.most_similar("bushfires", topn=3)), len(docs.dv)
        (3, 300)
    """

    vector_size, epochs, seed = _setting("vector_size"), _setting("epochs"), _setting("seed")
    window, min_count = _setting("window"), _setting("min_count")
    workers, progress = _resource("workers"), _resource("progress")
    memory_limit, temp_dir = _resource("memory_limit"), _resource("temp_dir")
    wv: KeyedVectors = _held("wv")
    dv: DocumentVectors = _held("dv")
    docvecs = dv
    corpus_count: int = _held("corpus_count")
    corpus_total_words: int = _held("corpus_total_words")

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 512,
        *,
        tags: Iterable[Key] | None = None,
        words: Any = None,
        tokenizer: Rule | None = None,
        lowercase: bool | None = None,
        epochs: int = 20,
        window: int = 20,
        min_count: int | None = None,
        max_final_vocab: int | None = None,
        trim_rule: Any = None,
        seed: int = 1,
        workers: int = -1,
        callbacks: Iterable[Any] = (),
        memory_limit: int | str | None = None,
        temp_dir: PathLike | None = None,
        progress: bool | None = None,
        **doc2vec_settings: Any,
    ) -> None:
        arguments.ignore(doc2vec_settings, "DocumentModel")
        settings = Settings(vector_size, epochs, window, min_count, max_final_vocab, seed)
        static = StaticModel.of(words)
        wv = no_words() if words is None or static else checked_words(words)
        default = getattr(wv, "tokenizer", None) or default_for(wv.key_to_index)
        splitter = Splitter(Tokenizer.of(tokenizer, lowercase, default), True)
        dv = DocumentVectors(vector_size)
        self._state = State(settings, splitter, wv, words is not None, dv, static=static)
        self._tokenizer_arguments = tokenizer is not None, lowercase is not None
        self._resources = Resources(workers, progress, memory_limit, temp_dir)
        self._untrained: Collection | None = None  # between build_vocab and train
        self.trim_rule, self.callbacks = checked_rule(trim_rule), checked_callbacks(callbacks)
        self.random = np.random.RandomState(0)  # scripts seed Doc2Vec's before they infer
        vars(self).update(arguments.DOC2VEC_SETTINGS | doc2vec_settings)
        if documents is not None or corpus_file is not None:
            self.build_vocab(documents, corpus_file, tags=tags)
            self.train()
        elif tags is not None:
            raise TypeError("tags are those of documents. Pass both, here or to build_vocab.")

    @reads
    def __getitem__(self, key: Key) -> Array:
        """As in Doc2Vec, a word's vector if there is one, and otherwise a document's."""
        is_word = isinstance(key, str) and key in self.wv.key_to_index
        return self.wv[key] if is_word else self.dv[key]

    def __repr__(self) -> str:
        return f"DocumentModel<documents={len(self.dv)}, vector_size={self.vector_size}>"

    @reads
    def info(self) -> dict[str, Any]:
        """Return the model's sizes and settings as plain values."""
        state, tokenizer = self._state, self._state.splitter.tokenizer
        return {
            "documents": len(self.dv),
            "words": len(state.wv),
            "trained": state.encoder is not None,
            "trainable": state.encoder is None or state.progress is not None,
            "tokenizer": tokenizer.name,
            "lowercase": tokenizer.lowercase,
            **asdict(state.settings),
        }

    # Training

    @changes
    def build_vocab(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        update: bool = False,
        progress_per: int = 10_000,
        keep_raw_vocab: bool = False,
        trim_rule: Any = None,
        *,
        tags: Iterable[Key] | None = None,
    ) -> None:
        """Start afresh: read the documents, and train `wv` on them unless `words` was given.

        The arguments are Doc2Vec's. With `update` nothing is done, since `train` takes any
        documents. Without it, a trained model refuses to lose a document. `progress_per` and
        `keep_raw_vocab` are not used.
        """
        if update:
            self._trained()
            return
        old, documents = self._state, arguments.documents_of(corpus_iterable, corpus_file)
        ours = old.splitter.tokenizer
        tokenizer = arguments.tokenizer_for(documents, ours, *self._tokenizer_arguments)
        read = self._read(documents, splitter := Splitter(tokenizer, True), tags)
        arguments.check_words(read)
        if old.encoder and not store.has_all(read, old.dv, old.encoder.salt):
            raise RuntimeError(
                "build_vocab would drop the documents that the model has. To add to them, call "
                "train or add_documents. To start afresh, make a new model."
            )
        wv, rule = old.wv, checked_rule(trim_rule) or self.trim_rule
        jargon: list[Key] = []
        if old.static:
            wv = static_words(old.static, read, tokenizer, old.settings, rule)
        elif old.words_given:
            jargon = common_words(read, old.settings, rule)
        else:
            wv = train_words(read, tokenizer, old.settings, rule, self._resources)
        ordered = [read.tags[row] for row in read.row_order().tolist()]
        zeros = allocate(len(ordered), self.vector_size, self._resources.budget)
        dv, counts = DocumentVectors.of(ordered, zeros, {}, 0), (len(read), read.tokens)
        new = State(old.settings, splitter, wv, old.words_given, dv, *counts, static=old.static)
        self._publish(replace(new, jargon=words_of(jargon)), read)

    @changes
    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        callbacks: Iterable[Any] = (),
        *,
        tags: Iterable[Key] | None = None,
        **doc2vec_settings: Any,
    ) -> None:
        """Train after `build_vocab`, and fill `dv`.

        A later call goes on learning from the documents that it is given, and gives them new
        vectors. A document's own tag gets the new text in place of the old, a label keeps its
        earlier documents, and documents without tags are known by their words. To leave the model
        as it is, use `add_documents`.

        The arguments are Doc2Vec's. The documents are by default those that `build_vocab` read.
        `total_examples` and `total_words` are not needed.
        """
        arguments.ignore(doc2vec_settings, "train")
        state, first = self._state, self._untrained
        if first is None and state.encoder is None:
            raise RuntimeError("train needs a vocabulary. Call build_vocab(documents) first.")
        if first is None and state.progress is None:
            raise RuntimeError(
                "The model was saved with trainable=False, so it can't go on learning. Use "
                "add_documents, or load a trainable file."
            )
        given = None
        if first is None or any(one is not None for one in (corpus_iterable, corpus_file, tags)):
            documents = arguments.documents_of(corpus_iterable, corpus_file)
            given = self._read(documents, state.splitter, tags)
            if first is None:
                arguments.check_words(given)
            elif not given.tokens:  # an iterator that build_vocab used up
                given = None
        state = state if epochs is None else state.with_settings(epochs=epochs)
        callbacks = checked_callbacks(callbacks) or self.callbacks
        # Callbacks see a draft, so that other threads see no model that is half trained.
        draft = object.__new__(type(self))
        draft.__dict__.update(vars(self), _untrained=None)

        def notify(event: str, as_it_stands: Callable[[], State]) -> None:
            for callback in callbacks:
                if arguments.acts_on(callback, event):
                    draft._state = as_it_stands()
                    getattr(callback, event)(draft)

        trained = training.train(state, first, given, self._resources, notify)
        self.__dict__.update({k: v for k, v in vars(draft).items() if not k.startswith("_")})
        self._publish(trained)
        for callback in callbacks:
            getattr(callback, "on_train_end", lambda model: None)(self)

    def get_latest_training_loss(self) -> float:
        """Return the loss of the latest `train` so far, summed over its passages."""
        return self._state.loss

    def _publish(self, state: State, untrained: Collection | None = None) -> None:
        with publishing(self, dv := self.dv):  # which stays the same object, since users hold it
            dv.__dict__.update(vars(state.dv), room=state.dv.room)
            self._state, self._untrained = replace(state, dv=dv), untrained

    def _read(self, documents: Any, splitter: Splitter, tags: Any) -> Collection:
        arguments.tokenizer_for(documents, splitter.tokenizer, True, True)
        with self._resources.pool(Need(purpose="to read the documents")) as pool:
            return Collection.read(documents, splitter, pool, self._resources.budget, tags)

    def init_sims(self, replace: bool = False) -> None:
        """Do nothing, since `dv` has unit length already. It is here for old Doc2Vec scripts."""

    # Documents

    @changes
    def add_documents(
        self, documents: Iterable[Any], tags: Iterable[Key] | None = None
    ) -> list[Key]:
        """Encode documents, store them in `dv`, and return their tags. No other vector changes.

        A tag that exists is replaced. Documents without tags get the next unused numbers.
        """
        (state, encoder), budget = self._trained(), self._resources.budget
        if not len(read := self._read(documents, state.splitter, tags)):
            return []
        added = self.dv.as_stored(read.tags) if read.is_tagged else self.dv.new_numbers(len(read))
        replaced = [tag for tag in added if tag in self.dv.key_to_index]
        if read.keeps_order and tags is None:
            arguments.check_not_row_numbers(documents, replaced)
        with self._resources.pool(ENCODING) as pool:
            new = state.after(replaced, read, added, pool)
            rows = store.encode_by_tag(read, added, new.encoder or encoder, pool, budget)
        with store.putting(self.dv, rows, budget, self):
            self._state = new
        return added

    @changes
    def remove_documents(self, tags: Key | Iterable[Key]) -> None:
        """Take documents out of `dv`, and forget the tokens that no other has.

        The others keep their tags and vectors. An unknown tag is a `KeyError`, and then none goes.
        """
        state, removed = self._trained()[0], self.dv.as_stored(checked_tags(tags))
        state = replace(state, dv=store.without(self.dv, removed, self._resources.budget))
        self._publish(state.after(removed, None, [], Pool()))

    # Files

    @reads
    def save(self, path: Any, trainable: bool = True, **pickle_settings: Any) -> None:
        """Write one file, which holds no pickle, to a path, a URL or an open binary file.

        It spells out only the tags, `wv` and words that reach `min_count`. Rarer tokens are salted
        hashes. A local file is replaced atomically. gensim's settings for pickles are not needed.

        With `trainable=False` the file is about half as large. Its vectors are rounded, and it
        can take and lose documents, but can't go on learning.
        """
        arguments.ignore(pickle_settings, "save")
        self._trained()
        left_out = {*vars(DocumentModel()), *pickle_settings.get("ignore", ())}
        own = {n: value for n, value in vars(self).items() if n not in left_out and n[0] != "_"}
        model_file.save(self._state, path, trainable, self._resources.budget, own)

    @reads
    def export(self, folder: PathLike, format: str = "model2vec") -> None:
        """Write an encoder that model2vec and sentence-transformers load without sumparts.

        It holds no document and no tag, and no word that is rare or that only one document has.
        Its vectors are close to those of `encode`, but compare them only with each other.

        Args:
            folder: A new folder, an empty one, or that of an earlier export.
            format: Only ``"model2vec"``.
        """
        self._trained()
        model2vec.check_folder(folder, format)
        export_encoder(self._state, folder)

    @reads
    def save_word2vec_format(
        self,
        fname: Any,
        doctag_vec: bool = False,
        word_vec: bool = True,
        prefix: str = "*dt_",
        fvocab: Any = None,
        binary: bool = False,
    ) -> None:
        """Write the words, the documents or both in word2vec's format, as Doc2Vec does.

        Words alone are those of `wv`. Beside documents, each has its vector as a text of one word,
        so that the two can be compared.
        """
        if not doctag_vec and not word_vec:
            raise ValueError("There is nothing to write. Pass doctag_vec=True or word_vec=True.")
        wv, dv = self.wv, self.dv
        words = wv.index_to_key if word_vec else []
        keys, vectors = list(words), wv.vectors
        counts = wv.expandos.get("count", np.ones(len(wv), np.int64))[: len(words)]
        if doctag_vec:
            keys += [prefix + tag for tag in export.key_strings(dv)]
            as_texts = (TaggedDocument([word], [0]) for word in words)
            vectors = np.concatenate([self.encode(as_texts), dv.vectors])
            counts = np.append(counts, dv.attribute("doc_count"))
        attributes = {"count": counts, "order": -np.arange(len(keys))}
        plain = export.plain_vectors(keys, vectors, attributes, "_")
        export.save_word2vec(plain, fname, fvocab, binary, sort_attr="count" if fvocab else "order")

    @classmethod
    def load(
        cls, path: Any, mmap: str | None = None, tokenizer: Rule | None = None, **resources: Any
    ) -> "DocumentModel":
        """Read a file that `save` wrote. The model gives every text the vector that it gave before.

        Args:
            path: A path, a URL or an open binary file.
            mmap: ``"r"`` maps the vectors from the file, so that processes share them.
            tokenizer: Your own function again, if the model had one, since a file can't hold it.
            **resources: `workers`, `progress`, `memory_limit` and `temp_dir`, which aren't saved.
        """
        model = cls()
        model._resources = Resources(**resources)
        model._state, own = model_file.load(path, mmap, tokenizer, model._resources.budget)
        vars(model).update({n: own[n] for n in own if not hasattr(model, n)})
        return model

    @reads
    def __getstate__(self) -> dict[str, Any]:
        resources = {name: getattr(self, name) for name in ("workers", "progress", "memory_limit")}
        held: Any = self._state
        if held.encoder is not None:  # as the file's bytes, which no later change of code can break
            model_file.save(held, content := io.BytesIO(), True, self._resources.budget, {})
            held = content.getvalue(), held.splitter.tokenizer
        return {**vars(self), "_state": held, "_resources": resources, "callbacks": []}

    def __copy__(self) -> "DocumentModel":
        return self._copy(self.__getstate__())

    def __deepcopy__(self, memo: dict[int, Any]) -> "DocumentModel":
        return self._copy(copy.deepcopy(self.__getstate__(), memo))

    def _copy(self, values: dict[str, Any]) -> "DocumentModel":
        """Unlike a pickle, it stays on this machine, and so keeps `temp_dir`."""
        values["_resources"]["temp_dir"] = self.temp_dir
        (twin := object.__new__(type(self))).__setstate__(values)
        return twin

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values, _resources=Resources(**values["_resources"]))
        if isinstance(values["_state"], tuple):
            content, tokenizer = values["_state"]
            function = None if tokenizer.is_missing else tokenizer
            self._state = model_file.load(content, None, function, self._resources.budget)[0]
        else:
            self._state = replace(self._state, dv=self._state.dv.draft())
