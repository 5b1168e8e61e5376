"""The steps from a collection to its encoder."""

import math
import warnings
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.arrays import UNKNOWN, Key, Ragged
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.families import OWN_SHARE, Members, by_family, find_heads
from sumparts.documents.meaning import WordList
from sumparts.documents.ownership import Ownership, parts_of
from sumparts.documents.ranking import BATCH, Progress, Ranker
from sumparts.documents.start import first_encoder, memory_need
from sumparts.documents.survey import SAMPLE_TOKENS, Survey, survey
from sumparts.limits import MAX_EPOCHS, MAX_VECTOR_SIZE, MAX_WINDOW, whole_number
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.resources import Resources
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import Need
from sumparts.runtime.warning import warn
from sumparts.text.corpus import Corpus
from sumparts.text.hashing import salt_of, salted
from sumparts.text.tokenizer import Tokenizer

_WORD_SIZE = 100
_FEW_TOKENS = 10_000
_USUAL_MIN_COUNT = 3
_LEAST_MIN_COUNT = 2  # a word that was seen once may be private
_FEW_WORDS = 500  # with fewer that reach the usual min_count, the least is used


@dataclass(frozen=True)
class Settings:
    vector_size: int
    epochs: int
    window: int
    min_count: int | None
    max_final_vocab: int | None
    seed: int

    def __post_init__(self) -> None:
        bounds = {"vector_size": (1, MAX_VECTOR_SIZE), "epochs": (0, MAX_EPOCHS), "seed": (0,)}
        bounds |= {"window": (1,), "min_count": (0,), "max_final_vocab": (1,)}
        for name, limits in bounds.items():
            if getattr(self, name) is not None or name not in ("min_count", "max_final_vocab"):
                object.__setattr__(self, name, whole_number(name, getattr(self, name), *limits))


def no_words(tokenizer: Tokenizer | None = None) -> PhraseVectors:
    wv = PhraseVectors(_WORD_SIZE)
    wv.tokenizer = tokenizer
    return wv


def train_words(
    collection: Collection,
    tokenizer: Tokenizer,
    settings: Settings,
    trim_rule: Any,
    resources: Resources,
) -> KeyedVectors:
    if collection.tokens < _FEW_TOKENS:
        warn(
            f"The documents have only {collection.tokens:,} tokens, which is too few to learn what "
            "words mean, so texts are compared mostly by the words that they share. Train on more "
            "text, or pass vectors that were trained elsewhere as words=."
        )
    min_count = settings.min_count
    if min_count is None:
        enough = (collection.counts >= _USUAL_MIN_COUNT).sum() >= _FEW_WORDS
        min_count = _USUAL_MIN_COUNT if enough else _LEAST_MIN_COUNT
        if collection.counts.max() < min_count and trim_rule is None:
            return no_words(tokenizer)
    if resources.memory_limit:  # the word model has a budget of its own, which can't move these
        resources.budget.grant(Need(resources.budget.limit or 0))
    corpus: Any = Corpus(
        None, collection.token_lists(), tokenizer if collection.has_strings else None
    )
    with warnings.catch_warnings():
        # Its advice is about settings that this model doesn't have.
        warnings.simplefilter("ignore", UserWarning)
        return SumModel(
            corpus,
            window=min(settings.window, MAX_WINDOW),
            min_count=min_count,
            max_final_vocab=settings.max_final_vocab,
            trim_rule=trim_rule,
            seed=settings.seed,
            epochs=0,  # more take eight times as long, and leave the documents no better
            terms=None,
            subwords=False,  # the table blends in spelling itself
            phrases="collocations",
            workers=resources.workers,
            progress=resources.progress,
            memory_limit=resources.memory_limit,
            temp_dir=resources.temp_dir,
        ).wv


@dataclass(frozen=True, eq=False)
class Start:
    """What a run of epochs begins with. It changes the encoder's table."""

    encoder: DocumentEncoder
    progress: Progress
    members: Members
    sample: Ragged
    pace: float = 1.0  # a factor of the rates


def _survey(collection: Collection, more: Ragged, seed: int, resources: Resources) -> Survey:
    sample_bytes = 16 * min(collection.tokens, SAMPLE_TOKENS)
    need = Need(sample_bytes + 200 * len(collection.words), purpose="to count the tokens")
    with resources.pool(need) as pool:
        resources.budget.grant(need, pool.workers)
        return survey(map(collection.texts, collection.blocks), collection.tokens, more, seed, pool)


def first_start(
    collection: Collection,
    tags: list[Key],
    wv: KeyedVectors,
    given: bool,
    lowercase: bool,
    settings: Settings,
    resources: Resources,
) -> tuple[Start, Ownership]:
    """`given` says that `wv` comes from the user."""
    budget, size, seed = resources.budget, settings.vector_size, settings.seed
    words = WordList.of(wv, lowercase)
    found = _survey(collection, words.words if given else Ragged.of_bytes([]), seed, resources)
    ranks = words.ranks(found.tokens)
    if given:
        _check_coverage(found.frequencies[ranks >= 0].sum() / found.frequencies.sum())
    salt = salt_of(np.sort(collection.counts))
    hashes, in_wv = salted(found.tokens, salt), salted(parts_of(words.words).words, salt)
    need = memory_need(found, size, wv.vector_size)
    with serial_blas(), resources.pool(need) as pool:
        budget.grant(need, pool.workers)
        # Words that were given say nothing of the documents.
        from_documents = np.setdiff1d(hashes, in_wv) if given else np.append(hashes, in_wv)
        ownership = Ownership.of(from_documents, collection, tags, salt, pool)
        public = np.isin(hashes, in_wv) & ~np.isin(hashes, ownership.tokens)
        heads = find_heads(found.tokens, wv.vectors, words.rows_at(ranks))
        found = by_family(found, heads)
        encoder = first_encoder(found, heads, public, salt, wv, words, given, size, seed, pool)
    budget.trim()
    members = Members(encoder.table, heads, OWN_SHARE)
    return Start(encoder, Progress.at_start(encoder.table, heads), members, found.sample), ownership


def later_start(
    collection: Collection,
    encoder: DocumentEncoder,
    progress: Progress,
    first_documents: int,
    seed: int,
    resources: Resources,
) -> Start:
    """From a copy of a trained table, since queries may be reading it."""
    found = _survey(collection, Ragged.of_bytes([]), seed, resources)
    resources.budget.grant(Need(3 * encoder.table.nbytes // 2, purpose="to copy the tokens' rows"))
    encoder = replace(encoder, table=np.array(encoder.table))
    heads = np.where(encoder.hashes[progress.heads], progress.heads, np.arange(len(progress.heads)))
    rows = encoder.rows_of(found.tokens)
    head_of = np.append(np.where(rows < 0, UNKNOWN, heads[rows]), UNKNOWN).astype(np.int32)
    sample = Ragged(head_of[found.sample.values.clip(-1)], found.sample.offsets)
    # At full pace, a small batch would pull the rows away from all the other documents.
    pace = min(1.0, len(collection) / max(1, min(BATCH, first_documents)))
    return Start(encoder, progress, Members(encoder.table, heads, 1), sample, pace)


def run_epochs(
    start: Start, settings: Settings, resources: Resources
) -> Generator[tuple[str, Progress, float], None, None]:
    """Pauses at each of gensim's events, with the loss so far.

    The table is whole only after `start.members.follow_heads()`.
    """
    need = Need(0, 32 * BATCH * settings.vector_size, "to train on the passages")
    with serial_blas(), resources.pool(need) as pool:
        paced = replace(start.progress, rates=start.progress.rates * np.float32(start.pace))
        ranker = Ranker(start.encoder.table, start.sample, paced, settings.seed, pool)
        ends = [math.ceil(epoch * ranker.steps_an_epoch) for epoch in range(settings.epochs + 1)]
        progress, loss = replace(start.progress, squares=ranker.squares), 0.0
        yield "on_train_begin", progress, loss
        with pool.bar("ranking", ends[-1], " steps") as bar:
            for epoch in range(settings.epochs):
                yield "on_epoch_begin", progress, loss
                for _ in range(ends[epoch], ends[epoch + 1]):
                    loss += ranker.step()
                    bar.update()
                progress = replace(progress, steps=start.progress.steps + ends[epoch + 1])
                yield "on_epoch_end", progress, loss
    yield "on_train_end", progress, loss


def _check_coverage(share: float) -> None:
    if share < 0.5:
        warn(
            f"The vectors in words cover only {share:.0%} of the documents' words, so the rest go "
            "by their spelling. Check that both are in the same language and are split in the "
            "same way, or leave words out to train on the documents."
        )
