"""The steps from a collection to a trained model."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sumparts.arrays import UNKNOWN, Ragged
from sumparts.documents import store
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import ENCODING
from sumparts.documents.families import OWN_SHARE, Members, by_family, find_heads
from sumparts.documents.leaning import PASSAGES_AT_A_TIME, lean_to_passages
from sumparts.documents.meaning import WordList
from sumparts.documents.ownership import Ownership
from sumparts.documents.ranking import BATCH, Progress, Ranker
from sumparts.documents.small_words import small_words
from sumparts.documents.start import first_encoder, memory_need
from sumparts.documents.state import State
from sumparts.documents.survey import survey
from sumparts.documents.tokens import parts_of
from sumparts.documents.vectors import DocumentVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import Need
from sumparts.runtime.warning import warn
from sumparts.storage import packing
from sumparts.text.hashing import salt_of, salted
from sumparts.text.keys import words_of

_NO_TOKENS = Ragged.of_bytes([])


def _first_start(
    state: State, read: Collection, resources: Resources
) -> tuple[State, Members, Ragged]:
    """A state whose table may be changed, the rows that follow others, and passages to learn."""
    given, size = state.words_given, state.settings.vector_size
    words = WordList.of(state.wv, state.splitter.tokenizer.lowercase, given)
    words, static = replace(words, static=state.static), state.static
    small = small_words(state.splitter.tokenizer.lowercase)
    more = Ragged.joined([small, words.words]) if given else small
    found = survey(read, more, state.settings.seed, resources)
    ranks = words.ranks(found.tokens)
    share = found.frequencies[ranks >= 0].sum() / found.frequencies.sum()
    if given and not static and share < 0.5:
        warn(
            f"The vectors in words cover only {share:.0%} of the documents' words, so the rest go "
            "by their spelling. Check that both are in the same language and are split in the "
            "same way, or leave words out to train on the documents."
        )
    salt = salt_of(np.sort(read.counts))
    hashes, in_wv = salted(found.tokens, salt), salted(parts_of(words.words).words, salt)
    # Words that were given say nothing of the documents.
    in_given = in_wv[: len(in_wv) * given]
    if static:
        whole = static.whole_words
        in_given = salted(words_of([*whole, *map(str.lower, whole)]), salt)
    in_given = np.append(in_given, salted(small, salt))
    need = memory_need(found, size, state.wv.vector_size)
    with serial_blas(), resources.pool(need) as pool:
        resources.budget.grant(need, pool.workers)
        ownership = Ownership.of(np.setdiff1d(np.append(hashes, in_wv), in_given), read, salt, pool)
        in_words = np.isin(hashes, in_wv)
        is_common = np.isin(hashes, salted(parts_of(state.jargon).words, salt))
        public = (in_words | is_common) & ~np.isin(hashes, ownership.private)
        jargon = found.tokens.take(np.flatnonzero(public & ~in_words))
        heads = find_heads(found.tokens, state.wv.vectors, words.rows_at(ranks))
        is_small = np.isin(hashes, salted(small, salt))
        heads = np.where(is_small | is_small[heads], np.arange(len(heads), dtype=np.int32), heads)
        found, seed = by_family(found, heads), state.settings.seed
        encoder = first_encoder(found, heads, public, is_small, salt, words, size, seed, pool)
    resources.budget.trim()
    members, progress = Members(encoder.table, heads, OWN_SHARE), Progress.of(encoder.table, heads)
    state = replace(state, encoder=encoder, progress=progress, ownership=ownership, jargon=jargon)
    return replace(state, dv=DocumentVectors(size)), members, found.sample


def _later_start(
    state: State, read: Collection, resources: Resources
) -> tuple[State, Members, Ragged]:
    """From a copy of a trained table, since queries may be reading it."""
    assert state.encoder is not None and state.progress is not None
    found = survey(read, _NO_TOKENS, state.settings.seed, resources)
    need = Need(3 * state.encoder.table.nbytes // 2, purpose="to copy the tokens' rows")
    resources.budget.grant(need)
    encoder = replace(state.encoder, table=np.array(state.encoder.table))
    heads, rows = state.progress.heads, encoder.rows_of(found.tokens)
    heads = np.where(encoder.hashes[heads], heads, np.arange(len(heads)))
    head_of = np.append(np.where(rows < 0, UNKNOWN, heads[rows]), UNKNOWN).astype(np.int32)
    sample = Ragged(head_of[found.sample.values.clip(-1)], found.sample.offsets)
    return replace(state, encoder=encoder), Members(encoder.table, heads, 1), sample


def _with_documents(state: State, read: Collection, resources: Resources, is_new: bool) -> State:
    """As training stores them: a tag keeps its earlier documents. `state` is left alone."""
    assert state.encoder is not None
    dv, salt, tags = state.dv.draft(), state.encoder.salt, read.tags
    is_repeat = (state.fingerprint, state.corpus_count) == (read.fingerprint, len(read))
    if read.is_tagged:
        tags = dv.as_stored(tags)
    elif dv.next_tag and not is_repeat:
        tags = store.recognise(dv, read.checksums(salt), read.tokens)
    with resources.pool(ENCODING) as pool:
        rows = store.encode_by_tag(read, tags, state.encoder, pool, resources.budget)
        edited = [] if is_repeat else store.blend(dv, rows, read, salt)
        if is_new or edited:
            before, state = state.encoder, state.after(edited, read, tags, pool)
            if state.encoder and state.encoder is not before:  # unknown words borrow differently
                rows = store.encode_by_tag(read, tags, state.encoder, pool, resources.budget)
                store.blend(dv, rows, read, salt)
    with store.putting(dv, rows, resources.budget):
        fingerprint = 0 if is_repeat else state.fingerprint
        return replace(state, dv=dv, fingerprint=fingerprint)


def train(
    state: State,
    first: Collection | None,
    given: Collection | None,
    resources: Resources,
    notify: Callable[[str, Callable[[], State]], None],
) -> State:
    """`first` is what `build_vocab` read, if this is the first training since.

    At each of gensim's events, `notify` is given a way to get the model as it stands.
    """
    if first is None:
        assert given is not None
        whole, stored = None, [given]
        state, members, sample = _later_start(state, given, resources)
        # At full pace, a small batch would pull the rows away from all the other documents.
        pace = min(1.0, len(given) / max(1, min(BATCH, state.corpus_count)))
    else:
        # Without tags, the same documents keep their numbers, even if they were shuffled.
        if given is None or (not given.is_tagged and given.fingerprint == first.fingerprint):
            whole, stored = first, [first]
        elif given.tokens < first.tokens:  # the first batch of many says too little of the tokens
            whole, stored = first, [first, given]
        else:
            has_more = first.is_tagged and set(first.tags) - set(given.tags * given.is_tagged)
            whole, stored = given, [first, given] if has_more else [given]
        (state, members, sample), pace = _first_start(state, whole, resources), 1.0
    assert state.progress is not None
    settings, current = state.settings, dict[int, State]()

    def whole_model() -> State:
        stage = replace(state, progress=ranker.progress(), loss=ranker.loss)
        for read in stored:
            stage = _with_documents(stage, read, resources, read is not whole)
        return stage

    def as_it_stands() -> State:
        if ranker.steps not in current:
            current.clear()
            members.follow_heads()
            current[ranker.steps] = whole_model()
        return current[ranker.steps]

    leaning = 8 * min(len(sample), PASSAGES_AT_A_TIME) * settings.vector_size
    need = Need(leaning, 32 * BATCH * settings.vector_size, "to train on the passages")
    with serial_blas(), resources.pool(need) as pool:
        ranker = Ranker(members.table, sample, state.progress, pace, settings.seed, pool)
        notify("on_train_begin", as_it_stands)
        with pool.bar("ranking", math.ceil(settings.epochs * ranker.epoch), " steps") as bar:
            for epoch in range(1, settings.epochs + 1):
                notify("on_epoch_begin", as_it_stands)
                while ranker.steps < epoch * ranker.epoch:
                    ranker.step()
                    bar.update()
                notify("on_epoch_end", as_it_stands)
        if first is not None and ranker.steps:  # a second time would be too much
            lean_to_passages(members.table, sample, settings.seed, pool)
    current.clear()
    members.follow_heads()
    packing.TABLE.round(members.table)
    return whole_model()
