"""What a trained `DocumentModel` answers."""

from collections.abc import Iterable
from types import SimpleNamespace
from typing import Any

import numpy as np

from sumparts.arrays import Array, Key, PathLike
from sumparts.documents import arguments, exploring, keywords
from sumparts.documents.duplicates import near_pairs
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.reading import batches, checked_tags
from sumparts.documents.state import State
from sumparts.explorer.writing import Page
from sumparts.limits import real_number, whole_number
from sumparts.resources import Resources
from sumparts.runtime.budget import Need
from sumparts.runtime.guard import reads

Text = str | Iterable[Key]
Ranking = list[tuple[Key, float]]


class _NamingSpacy(type):
    """BERTopic and KeyBERT choose a back end by `str(type(model))`, and else use a transformer.

    Only the one for spaCy takes any object, and hands it whole texts.
    """

    def __repr__(cls) -> str:
        return f"<class '{cls.__module__}.{cls.__qualname__}', called as a spacy pipeline is>"


class DocumentQueries(metaclass=_NamingSpacy):
    """The part of `DocumentModel` that changes nothing."""

    _state: State
    _resources: Resources
    component_names = ()  # KeyBERT looks for a transformer among them

    def _trained(self) -> tuple[State, DocumentEncoder]:
        if (state := self._state).encoder is None:
            raise RuntimeError(
                "The model is not trained. Give it documents, as in DocumentModel(texts), or call "
                "build_vocab and then train."
            )
        return state, state.encoder

    def encode(self, texts: Iterable[Any]) -> Array:
        """Give each text a vector, without storing it.

        Returns:
            A float32 row of unit length for each text, so that a dot product is the cosine. An
            empty or missing text gets zeros. Rows that won't fit in memory are mapped from a
            temporary file.
        """
        state, encoder = self._trained()  # which no change touches, so none has to wait
        arguments.tokenizer_for(texts, state.splitter.tokenizer, True, True)
        return encoder.encode_all(texts, state.splitter, self._resources)

    def infer_vector(
        self, doc_words: Text, alpha: Any = None, min_alpha: Any = None, epochs: Any = None
    ) -> Array:
        """Give one string or list of tokens its row of `encode`. Doc2Vec's settings aren't used."""
        return self.encode([arguments.as_one_text(doc_words, self._state.wv)])[0]

    def __call__(self, text: Text) -> Any:
        """An object whose `vector` is the text's, as BERTopic and KeyBERT expect."""
        return SimpleNamespace(vector=self.infer_vector(text), has_vector=True)

    @reads
    def similarity_unseen_docs(self, doc_words1: Text, doc_words2: Text, **unused: Any) -> float:
        """Return the cosine of two texts' vectors."""
        return float(self.infer_vector(doc_words1, **unused) @ self.infer_vector(doc_words2))

    @reads
    def most_similar(
        self, query: Text | Array, topn: int = 10, candidates: Iterable[Key] | None = None
    ) -> Ranking:
        """Find the stored documents that are nearest to a text, by comparing it with each.

        Args:
            query: A string, a list of tokens or a vector. For a tag, use `dv.most_similar`.
            topn: How many to find.
            candidates: Search only the documents with these tags. Unknown ones are ignored.

        Returns:
            Tags and cosines, the nearest first. An empty query finds nothing.
        """
        topn, dv = whole_number("topn", topn, 0), self._trained()[0].dv
        if (vector := arguments.as_vector(query, dv.vector_size)) is None:
            return dv.nearest(self.infer_vector(query), topn, candidates)
        dv.check_query(vector)
        return dv.nearest(vector, topn, candidates)

    @reads
    def search(
        self, queries: Iterable[Any], topn: int = 10, candidates: Iterable[Key] | None = None
    ) -> list[Ranking]:
        """Do `most_similar` for many queries at once, on all the model's threads.

        Args:
            queries: Texts in any form that `encode` takes, or an array with a vector in each row.
            topn: How many documents each query finds.
            candidates: Search only the documents with these tags. Unknown ones are ignored.
        """
        topn, dv = whole_number("topn", topn, 0), self._trained()[0].dv
        if isinstance(queries, str):
            raise TypeError("search takes a list of queries. For one, call most_similar.")
        if (vectors := arguments.as_vectors(queries, dv.vector_size)) is None:
            vectors = self.encode(queries)
        elif len(vectors):
            dv.check_query(vectors[0])
        with self._resources.pool(Need(purpose="to search the documents")) as pool:
            return dv.nearest_many(vectors, topn, candidates, pool)

    @reads
    def duplicates(self, threshold: float = 0.9) -> list[tuple[Key, Key, float]]:
        """Find the pairs of stored documents whose cosine is at least `threshold`.

        Past 20,000 documents and from a threshold of 0.8, short sketches pick the pairs to
        compare, which misses fewer than one in a thousand. Empty documents are in no pair.

        Returns:
            Two tags and their cosine for each pair, the nearest first.
        """
        threshold = real_number("threshold", threshold, positive=True, most=1)
        dv = self._trained()[0].dv
        pairs, cosines = near_pairs(dv.vectors, threshold, self._resources)
        tags, found = dv.index_to_key, zip(pairs.tolist(), cosines.tolist(), strict=True)
        return [(tags[first], tags[second], cosine) for (first, second), cosine in found]

    @reads
    def keywords(
        self, text: Text | None = None, topn: int = 10, *, tags: Key | Iterable[Key] | None = None
    ) -> Ranking:
        """Find the words that say most about a text, or that set some stored documents apart.

        The forms of a word, such as "orbit" and "orbiters", are listed once.

        Args:
            text: A string or a list of tokens. Its keywords are its own words, and the terms of
                two words that it repeats.
            topn: How many to find.
            tags: In place of `text`, the tags of stored documents. The model keeps no text, so
                their keywords are its common words, and one may fit them without being in them.

        Returns:
            Words and their scores, the best first.
        """
        (state, encoder), topn = self._trained(), whole_number("topn", topn, 0)
        if (text is None) == (tags is None):
            raise TypeError("Pass either a text or tags=, and not both.")
        if tags is None:
            (batch,) = batches([arguments.as_one_text(text, state.wv)])
            return keywords.of_text(state.splitter.numbered(batch), encoder, topn)
        rows = np.array([state.dv.row_of(tag) for tag in checked_tags(tags)], np.int64)
        return keywords.of_documents(np.unique(rows), state, topn) if len(rows) else []

    def explore(self, path: PathLike | None = None, text: Any = None) -> Page | None:
        """Make a page on which anyone can explore the documents.

        It is one HTML file of at most 15 MB, which needs no server and no network. Of too many
        documents it has a sample. Making it needs the extra `explore`.

        Args:
            path: The file to write. Leave it out in a notebook.
            text: The documents as the model was given them, or a dictionary of them by tag. The
                page then holds and shows the first 200 characters of each.

        Returns:
            Without `path`, the page, which a notebook shows in place.
        """
        return exploring.explore(self._trained()[0], path, text, self._resources.workers)
