"""What a document model holds, and the states that training and removal lead to."""

import weakref
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import Array, Key
from sumparts.documents import training
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.encoding import ENCODING
from sumparts.documents.ownership import Ownership, parts_of
from sumparts.documents.ranking import Progress
from sumparts.documents.reading import Splitter
from sumparts.documents.rows import allocate
from sumparts.documents.store import DocumentStore, encode_by_tag, row_order
from sumparts.queries.filling import fill
from sumparts.resources import Resources
from sumparts.runtime.budget import MemoryBudget
from sumparts.text.hashing import salted
from sumparts.text.keys import words_of
from sumparts.text.tokenizer import Tokenizer


@dataclass(frozen=True)
class State:
    settings: training.Settings
    tokenizer: Tokenizer
    wv: KeyedVectors
    words_given: bool
    store: DocumentStore
    encoder: DocumentEncoder | None = None
    corpus_count: int = 0
    corpus_total_words: int = 0
    fingerprint: int = 0  # of the documents last trained on, in a file whose rows have no checksums
    progress: Progress | None = None
    ownership: Ownership = field(default=Ownership())
    skips_attachments: bool = True
    loss: float = 0.0

    def __post_init__(self) -> None:
        self.store.dv.words = weakref.ref(self.wv)

    @property
    def splitter(self) -> Splitter:
        return Splitter(self.tokenizer, self.skips_attachments)

    def forgetting(self, ownership: Ownership, tokens: Array) -> "State":
        """Without the tokens that have these hashes, in the encoder or in `wv`."""
        if not len(tokens) or self.encoder is None:
            return replace(self, ownership=ownership)
        wv = self.wv
        if not self.words_given:
            parts = parts_of(words_of(wv.index_to_key))
            is_gone = np.isin(salted(parts.words, self.encoder.salt), tokens)
            kept = np.flatnonzero(~parts.rows.any(is_gone[parts.rows.values]))
            if len(kept) < len(wv):
                keys = [wv.index_to_key[row] for row in kept.tolist()]
                attributes = {name: values[kept] for name, values in wv.expandos.items()}
                wv = training.no_words(wv.tokenizer)
                fill(wv, keys, self.wv.vectors[kept], attributes)
        return replace(self, wv=wv, encoder=self.encoder.forgetting(tokens), ownership=ownership)


def _own_tags(collection: Collection) -> list[Key]:
    return list(range(len(collection))) if collection.tags is None else collection.tags


def blank_store(collection: Collection, size: int, budget: MemoryBudget) -> DocumentStore:
    """The collection's tags, with zeros until the model is trained."""
    store, tags = DocumentStore(size), _own_tags(collection)
    ordered = [tags[row] for row in row_order(collection, tags).tolist()]
    fill(store.dv, ordered, allocate(len(tags), size, budget), {})
    return store


def _with_documents(
    state: State, collection: Collection, resources: Resources, owners_known: bool
) -> State:
    """As training stores them: a tag keeps its earlier documents. `state` is left alone."""
    assert state.encoder is not None
    store, salt, ownership = state.store.draft(), state.encoder.salt, state.ownership
    is_repeat = (state.fingerprint, state.corpus_count) == (collection.fingerprint, len(collection))
    tags = _own_tags(collection)
    if collection.tags is None and store.dv.next_tag and not is_repeat:
        tags = store.recognise(collection.checksums(salt))
    with resources.pool(ENCODING) as pool:
        rows = encode_by_tag(collection, tags, state.encoder, pool, resources.budget)
        if not owners_known:
            ownership, _ = ownership.after_adding(collection, tags, [], salt, pool)
    if not is_repeat:
        store.blend(rows)
    store.put(rows, resources.budget)
    fingerprint = 0 if is_repeat else state.fingerprint
    return replace(state, store=store, ownership=ownership, fingerprint=fingerprint)


def train(
    state: State,
    vocabulary: Collection | None,
    given: Collection | None,
    resources: Resources,
    events: set[str],
) -> Generator[tuple[str, State], None, None]:
    """The model as it stands at each of gensim's `events`, and lastly at the end of training.

    `vocabulary` is what `build_vocab` read, if this is the first training since.
    """
    settings = state.settings
    if vocabulary is None:
        assert given is not None and state.encoder is not None and state.progress is not None
        whole, stored = None, [given]
        start = training.later_start(
            given, state.encoder, state.progress, state.corpus_count, settings.seed, resources
        )
    else:
        if given is not None and not given.tags and given.fingerprint == vocabulary.fingerprint:
            given = None  # they keep their numbers, even if they were shuffled
        # The first batch of many says too little of the tokens, and so does a sample of them all.
        if given is None or given.tokens < vocabulary.tokens:
            whole, stored = vocabulary, [vocabulary] if given is None else [vocabulary, given]
        else:
            has_more_tags = set(vocabulary.tags or ()) - set(given.tags or ())
            whole, stored = given, [vocabulary, given] if has_more_tags else [given]
        words = state.wv, state.words_given, state.tokenizer.lowercase
        start, ownership = training.first_start(
            whole, _own_tags(whole), *words, settings, resources
        )
        state = replace(state, store=DocumentStore(settings.vector_size), ownership=ownership)
    current = None
    with closing(training.run_epochs(start, settings, resources)) as stages:
        for event, progress, loss in stages:
            if event == "on_epoch_end":
                current = None
            if event in events or event == "on_train_end":
                if current is None:
                    start.members.follow_heads()
                    current = replace(state, encoder=start.encoder, progress=progress, loss=loss)
                    for collection in stored:
                        current = _with_documents(
                            current, collection, resources, collection is whole
                        )
                yield event, current
