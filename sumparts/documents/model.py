"""`DocumentModel`: Doc2Vec's life cycle around the steps."""

import io
from collections.abc import Iterable
from contextlib import closing
from dataclasses import asdict, replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument

from sumparts.arrays import Array, Key, PathLike
from sumparts.documents import arguments, model_file, training
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.encoding import ENCODING, encode_all
from sumparts.documents.reading import Splitter, checked_tags
from sumparts.documents.state import State, blank_store, train
from sumparts.documents.store import DocumentStore, encode_by_tag
from sumparts.limits import whole_number
from sumparts.pipeline.gensim_arguments import checked_callbacks, checked_rule
from sumparts.queries import export
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.guard import changes, publishing, reads
from sumparts.text.tokenizer import Rule, Tokenizer, default_for

Text = str | Iterable[Key]


def _setting(name: str) -> Any:
    @changes
    def assign(model: "DocumentModel", value: Any) -> None:
        if name == "vector_size" and value != model.vector_size:
            raise AttributeError("vector_size can't change. Make a new DocumentModel.")
        settings = replace(model._state.settings, **{name: value})
        model._state = replace(model._state, settings=settings)

    return property(lambda model: getattr(model._state.settings, name), assign)


def _resource(name: str) -> Any:
    def assign(model: "DocumentModel", value: Any) -> None:
        model._resources = replace(model._resources, **{name: value})

    return property(lambda model: getattr(model._resources, name), assign)


def _held(name: str) -> Any:
    return property(lambda model: getattr(model._state, name))


def _notify(callbacks: list[Any], event: str, model: "DocumentModel") -> None:
    for callback in callbacks:
        getattr(callback, event, lambda model: None)(model)


class DocumentModel:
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
        words: A trained `SumModel`, or any `KeyedVectors`, to say what words mean. Pass one if the
            documents are few or short. By default, words are trained on the documents.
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

    Raises:
        ValueError: If the documents have no words, or `memory_limit` is too small.
        TypeError: If a document or a tag is of another kind than those above.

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
    corpus_count: int = _held("corpus_count")
    corpus_total_words: int = _held("corpus_total_words")

    def __init__(
        self,
        documents: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        vector_size: int = 512,
        *,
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
        settings = training.Settings(vector_size, epochs, window, min_count, max_final_vocab, seed)
        wv = training.no_words() if words is None else arguments.checked_words(words)
        default = getattr(wv, "tokenizer", None) or default_for(wv.key_to_index)
        chosen = Tokenizer.of(tokenizer, lowercase, default)
        self._state = State(settings, chosen, wv, words is not None, DocumentStore(vector_size))
        self._tokenizer_arguments = tokenizer is not None, lowercase is not None
        self._resources = Resources(workers, progress, memory_limit, temp_dir)
        self._untrained: Collection | None = None  # between build_vocab and train
        self.trim_rule, self.callbacks = checked_rule(trim_rule), checked_callbacks(callbacks)
        self.random = np.random.RandomState(0)  # scripts seed Doc2Vec's before they infer
        vars(self).update(arguments.DOC2VEC_SETTINGS | doc2vec_settings)
        if documents is not None or corpus_file is not None:
            self.build_vocab(documents, corpus_file)
            self.train()

    @property
    def dv(self) -> KeyedVectors:
        """The documents' vectors by tag, with all of gensim's queries."""
        return self._state.store.dv

    docvecs = dv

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
        state = self._state
        return {
            "documents": len(self.dv),
            "words": len(state.wv),
            "trained": state.encoder is not None,
            "tokenizer": state.tokenizer.name,
            "lowercase": state.tokenizer.lowercase,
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
    ) -> None:
        """Start afresh: read the documents, and train `wv` on them unless `words` was given.

        Args:
            corpus_iterable: The documents, in any form that the model takes.
            corpus_file: In their place, a file of tokens with a document on each line.
            update: If true, nothing is done, since `train` takes any documents.
            progress_per: Accepted, as Doc2Vec takes it, and not used.
            keep_raw_vocab: Likewise.
            trim_rule: gensim's rule for which words `wv` has.

        Raises:
            ValueError: If the documents have no words.
            RuntimeError: If `update` is true and the model is not trained.

        Example:
            >>> docs = DocumentModel(vector_size=16)
            >>> docs.build_vocab(["a red wine", "a white wine"] * 2000)
            >>> docs.corpus_count, "wine" in docs.wv
            (4000, True)
        """
        if update:
            self._trained()
            return
        old = self._state
        documents = arguments.documents_of(corpus_iterable, corpus_file)
        tokenizer = arguments.tokenizer_for(documents, old.tokenizer, *self._tokenizer_arguments)
        collection = self._read(documents, Splitter(tokenizer, True))
        arguments.check_words(collection)
        wv, rule = old.wv, checked_rule(trim_rule) or self.trim_rule
        if not old.words_given:
            wv = training.train_words(collection, tokenizer, old.settings, rule, self._resources)
        store = blank_store(collection, self.vector_size, self._resources.budget)
        counts = len(collection), collection.tokens
        self._publish(
            State(old.settings, tokenizer, wv, old.words_given, store, None, *counts), collection
        )

    @changes
    def train(
        self,
        corpus_iterable: Iterable[Any] | None = None,
        corpus_file: PathLike | None = None,
        total_examples: int | None = None,
        total_words: int | None = None,
        epochs: int | None = None,
        callbacks: Iterable[Any] = (),
        **doc2vec_settings: Any,
    ) -> None:
        """Train after `build_vocab`, and fill `dv`.

        A later call goes on learning from the documents that it is given, and gives them new
        vectors. A tag keeps its earlier documents, and documents without tags are known by their
        words. To leave the model as it is, use `add_documents`.

        Args:
            corpus_iterable: The documents. By default, those that `build_vocab` read.
            corpus_file: In their place, a file of tokens with a document on each line.
            total_examples: Accepted, as Doc2Vec needs it, and not used.
            total_words: Likewise.
            epochs: In place of the model's.
            callbacks: In place of the model's.
            **doc2vec_settings: Such as `start_alpha`. They are ignored, with a warning.

        Raises:
            RuntimeError: If `build_vocab` has not been called.

        Example:
            >>> texts = ["a red wine", "a white wine"] * 2000
            >>> docs = DocumentModel(vector_size=16)
            >>> docs.build_vocab(texts)
            >>> docs.train(texts, total_examples=docs.corpus_count, epochs=docs.epochs)
            >>> docs.dv[0].shape
            (16,)
        """
        arguments.ignore(doc2vec_settings, "train")
        state, first = self._state, self._untrained
        if first is None and state.encoder is None:
            raise RuntimeError("train needs a vocabulary. Call build_vocab(documents) first.")
        given = None
        if first is None or corpus_iterable is not None or corpus_file is not None:
            given = self._read(arguments.documents_of(corpus_iterable, corpus_file), state.splitter)
            if first is None:
                arguments.check_words(given)
            elif not given.tokens:  # an iterator that build_vocab used up
                given = None
        if epochs is not None:
            state = replace(state, settings=replace(state.settings, epochs=epochs))
        callbacks = checked_callbacks(callbacks) or self.callbacks
        # Callbacks see a draft, so that other threads see no model that is half trained.
        draft = object.__new__(type(self))
        vars(draft).update(vars(self), _untrained=None)
        events = arguments.events_of(callbacks)
        with closing(train(state, first, given, self._resources, events)) as stages:
            for event, stage in stages:
                draft._state = stage
                if event != "on_train_end":
                    _notify(callbacks, event, draft)
        vars(self).update({k: v for k, v in vars(draft).items() if not k.startswith("_")})
        self._publish(draft._state)
        _notify(callbacks, "on_train_end", self)

    def get_latest_training_loss(self) -> float:
        """Return the loss of the latest `train` so far, summed over its passages."""
        return self._state.loss

    def _publish(self, state: State, untrained: Collection | None = None) -> None:
        store = self._state.store
        with publishing(self, store, store.dv):
            store.adopt(state.store)
            self._state, self._untrained = replace(state, store=store), untrained

    def _read(self, documents: Any, splitter: Splitter) -> Collection:
        arguments.tokenizer_for(documents, splitter.tokenizer, True, True)
        with self._resources.pool(Need(purpose="to read the documents")) as pool:
            return Collection.read(documents, splitter, pool, self._resources.budget)

    def _trained(self) -> tuple[State, DocumentEncoder]:
        if (state := self._state).encoder is None:
            raise RuntimeError(
                "The model is not trained. Give it documents, as in DocumentModel(texts), or call "
                "build_vocab and then train."
            )
        return state, state.encoder

    # Vectors

    def encode(self, texts: Iterable[Any]) -> Array:
        """Give each text a vector, without storing it.

        Args:
            texts: In any form that the model trains on. Tags are not used.

        Returns:
            A float32 row of unit length for each text, so that a dot product is the cosine. An
            empty or missing text gets zeros. Rows that won't fit in memory are mapped from a
            temporary file.

        Raises:
            TypeError: If `texts` is one string. Use `infer_vector` for that.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> docs.encode(["red wines", "a white wine", ""]).shape
            (3, 16)
        """
        state, encoder = self._trained()  # which no change touches, so none has to wait
        arguments.tokenizer_for(texts, state.tokenizer, True, True)
        return encode_all(texts, encoder, state.splitter, self._resources)

    def infer_vector(
        self,
        doc_words: Text,
        alpha: float | None = None,
        min_alpha: float | None = None,
        epochs: int | None = None,
    ) -> Array:
        """Give one text its vector, which is the same on every call.

        Args:
            doc_words: A list of tokens, or a string.
            alpha: Accepted, as Doc2Vec takes it. Nothing is optimised, so it is not needed.
            min_alpha: Likewise.
            epochs: Likewise.

        Returns:
            The row that `encode` gives it.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> bool((docs.infer_vector(["a", "red", "wine"]) == docs.dv[0]).all())
            True
        """
        return self.encode([arguments.as_one_text(doc_words, self.wv)])[0]

    @reads
    def similarity_unseen_docs(self, doc_words1: Text, doc_words2: Text, **unused: Any) -> float:
        """Compare two texts.

        Args:
            doc_words1: A list of tokens, or a string.
            doc_words2: Another.
            **unused: Doc2Vec's `alpha`, `min_alpha` and `epochs`.

        Returns:
            The cosine of their vectors.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> round(docs.similarity_unseen_docs("red wine", "Wine red"), 3)
            1.0
        """
        return float(self.infer_vector(doc_words1, **unused) @ self.infer_vector(doc_words2))

    @reads
    def most_similar(self, query: Text | Array, topn: int = 10) -> list[tuple[Key, float]]:
        """Find the stored documents that are nearest to a text, by comparing it with each.

        Args:
            query: A string, a list of tokens or a vector. For a tag, use `dv.most_similar`.
            topn: How many to find.

        Returns:
            Tags and cosines, the nearest first. An empty query finds nothing.

        Raises:
            ValueError: If `query` is a vector of another size or from `wv`, or is not finite.
            TypeError: If it is a list of several texts.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=64)
            >>> docs.add_documents(["a green tea"])
            [4000]
            >>> docs.most_similar("green teas", topn=1)
            [(4000, 0...)]
        """
        topn = whole_number("topn", topn, 0)
        self._trained()
        vector = arguments.as_vector(query, self.vector_size)
        if vector is None:
            return self.dv.nearest(self.infer_vector(query), topn)
        self.dv.check_query(vector)
        return self.dv.nearest(vector, topn)

    def init_sims(self, replace: bool = False) -> None:
        """Do nothing, since `dv` has unit length already. It is here for old Doc2Vec scripts."""

    # Documents

    @changes
    def add_documents(self, documents: Iterable[Any]) -> list[Key]:
        """Encode documents and store them in `dv`. No other vector changes.

        Args:
            documents: In any form that the model trains on. A tag that exists is replaced.
                Documents without tags get the next numbers that have never been used.

        Returns:
            Their tags.

        Example:
            >>> from gensim.models.doc2vec import TaggedDocument
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> docs.add_documents([TaggedDocument("a green tea", ["tea"])])
            ['tea']
        """
        (state, encoder), budget = self._trained(), self._resources.budget
        collection = self._read(documents, state.splitter)
        if not len(collection):
            return []
        tags = collection.tags or state.store.new_numbers(len(collection))
        replaced = [tag for tag in tags if tag in self.dv.key_to_index]
        if collection.from_index:
            arguments.check_not_row_numbers(documents, replaced)
        with self._resources.pool(ENCODING) as pool:
            rows = encode_by_tag(collection, tags, encoder, pool, budget)
            owned = state.ownership.after_adding(collection, tags, replaced, encoder.salt, pool)
        new = state.forgetting(*owned)
        with state.store.putting(rows, budget, self):
            self._state = new
        return tags

    @changes
    def remove_documents(self, tags: Key | Iterable[Key]) -> None:
        """Take documents out of `dv`, and forget the tokens that only one of them had.

        The others keep their tags and vectors.

        Args:
            tags: One tag, or several.

        Raises:
            KeyError: If one of them is not there. Then nothing is removed.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> docs.remove_documents([0, 1])
            >>> 0 in docs.dv, 2 in docs.dv
            (False, True)
        """
        (state, encoder), removed = self._trained(), checked_tags(tags)
        state = replace(state, store=state.store.without(removed, self._resources.budget))
        self._publish(state.forgetting(*state.ownership.after_removing(removed, encoder.salt)))

    # Files

    @reads
    def save(
        self,
        path: Any,
        separately: Any = None,
        sep_limit: int | None = None,
        ignore: Any = None,
        pickle_protocol: int | None = None,
    ) -> None:
        """Write the model and its documents' vectors to one file, which holds no pickle.

        It spells out only the tags and the words of `wv`. Rarer tokens are salted hashes.

        Args:
            path: A path, a URL or an open binary file. A local file is replaced atomically.
            separately: Accepted, as gensim takes it. One file can be mapped, so it is not needed.
            sep_limit: Likewise.
            ignore: Likewise.
            pickle_protocol: Likewise.

        Raises:
            RuntimeError: If the model is not trained.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> docs.save(file := io.BytesIO())
        """
        self._trained()
        model_file.save(self._state, path)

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

        Args:
            fname: A path, a URL or an open binary file.
            doctag_vec: Whether to write the documents.
            word_vec: Whether to write the words. Alone they are those of `wv`. Beside documents,
                each has its vector as a text of one word, so that the two can be compared.
            prefix: What each tag begins with.
            fvocab: A second file, for the counts.
            binary: Whether to write the binary format.

        Raises:
            ValueError: If a key could not be read back.
        """
        if not doctag_vec and not word_vec:
            raise ValueError("There is nothing to write. Pass doctag_vec=True or word_vec=True.")
        wv, store = self.wv, self._state.store
        words = wv.index_to_key if word_vec else []
        keys, vectors = list(words), wv.vectors
        counts = wv.expandos.get("count", np.ones(len(wv), np.int64))[: len(words)]
        if doctag_vec:
            keys += [prefix + tag for tag in export.key_strings(store.dv)]
            as_texts = (TaggedDocument([word], [0]) for word in words)
            vectors = np.concatenate([self.encode(as_texts), store.dv.vectors])
            counts = np.append(counts, store.attribute("doc_count", len(store.dv)))
        attributes = {"count": counts, "order": -np.arange(len(keys))}
        plain = export.plain_vectors(keys, vectors, attributes, "_")
        export.save_word2vec(plain, fname, fvocab, binary, sort_attr="count" if fvocab else "order")

    @classmethod
    def load(
        cls, path: Any, mmap: str | None = None, tokenizer: Rule | None = None, **resources: Any
    ) -> "DocumentModel":
        """Read a file that `save` wrote.

        Args:
            path: A path, a URL or an open binary file.
            mmap: ``"r"`` maps the vectors from the file, so that processes share them.
            tokenizer: Your own function again, if the model had one, since a file can't hold it.
            **resources: `workers`, `progress`, `memory_limit` and `temp_dir`, which aren't saved.

        Returns:
            The model, which gives every text the vector that it gave before.

        Raises:
            ValueError: If the file is damaged, or holds another kind of model.

        Example:
            >>> docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=16)
            >>> docs.save(file := io.BytesIO())
            >>> DocumentModel.load(io.BytesIO(file.getvalue()))
            DocumentModel<documents=4000, vector_size=16>
        """
        model = cls()
        model._resources = Resources(**resources)
        model._state = model_file.load(path, mmap, tokenizer, model._resources.budget)
        return model

    @reads
    def __getstate__(self) -> dict[str, Any]:
        resources = {name: getattr(self, name) for name in ("workers", "progress", "memory_limit")}
        held: Any = self._state
        if held.encoder is not None:  # as the file's bytes, which no later change of code can break
            model_file.save(held, content := io.BytesIO())
            held = content.getvalue(), held.tokenizer
        return {**vars(self), "_state": held, "_resources": resources, "callbacks": []}

    def __setstate__(self, values: dict[str, Any]) -> None:
        vars(self).update(values, _resources=Resources(**values["_resources"]))
        if isinstance(values["_state"], tuple):
            content, tokenizer = values["_state"]
            function = None if tokenizer.is_missing else tokenizer
            self._state = model_file.load(content, None, function, self._resources.budget)
        else:
            self._state = replace(self._state, store=self._state.store.draft())
