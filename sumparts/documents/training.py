"""The steps from a collection to its encoder."""

import math
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from gensim.models import KeyedVectors

from sumparts.arrays import Ragged
from sumparts.documents.collection import Collection
from sumparts.documents.encoder import DocumentEncoder
from sumparts.documents.families import Members, by_family, find_heads
from sumparts.documents.meaning import WordList
from sumparts.documents.ranking import Ranker
from sumparts.documents.start import first_encoder, memory_need
from sumparts.documents.survey import SAMPLE_TOKENS, survey
from sumparts.limits import MAX_EPOCHS, MAX_VECTOR_SIZE, whole_number
from sumparts.model import SumModel
from sumparts.runtime.blas import serial_blas
from sumparts.runtime.budget import Need
from sumparts.runtime.resources import Resources
from sumparts.runtime.warning import warn
from sumparts.text.corpus import Corpus
from sumparts.text.tokenizer import Tokenizer

_FEW_TOKENS = 10_000
_USUAL_MIN_COUNT = 3
_FEW_WORDS = 500  # with fewer that reach the usual min_count, all are kept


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
        min_count = _USUAL_MIN_COUNT if enough else 1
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
            window=settings.window,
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


def train_encoder(
    collection: Collection,
    wv: KeyedVectors,
    given: bool,
    lowercase: bool,
    settings: Settings,
    resources: Resources,
    notify: Callable[[str, Callable[[], DocumentEncoder]], None],
) -> DocumentEncoder:
    """`given` says that `wv` comes from the user.

    `notify` is told of gensim's events, and of how to get the encoder as it then stands.
    """
    budget, size, seed = resources.budget, settings.vector_size, settings.seed
    words = WordList.of(wv, lowercase)
    sample_bytes = 16 * min(collection.tokens, SAMPLE_TOKENS)
    need = Need(
        sample_bytes + 200 * len(collection.words), purpose="to count the documents' tokens"
    )
    with resources.pool(need) as pool:
        budget.grant(need, pool.workers)
        more_tokens = words.words if given else Ragged.of_bytes([])
        texts = map(collection.texts, collection.blocks)
        found = survey(texts, collection.tokens, more_tokens, seed, pool)
    ranks = words.ranks(found.tokens)
    if given:
        _check_coverage(found.frequencies[ranks >= 0].sum() / found.frequencies.sum())
    need = memory_need(found, size, wv.vector_size)
    with serial_blas(), resources.pool(need) as pool:
        budget.grant(need, pool.workers)
        heads = find_heads(found.tokens, wv.vectors, words.rows_at(ranks))
        found = by_family(found, heads)
        encoder = first_encoder(found, heads, wv, words, given, size, seed, pool)
        budget.trim()
        members = Members(encoder.table, heads)

        def current() -> DocumentEncoder:
            members.follow_heads()
            return encoder

        ranker = Ranker(encoder.table, found.sample, seed, pool)
        ends = [math.ceil(epoch * ranker.steps_an_epoch) for epoch in range(settings.epochs + 1)]
        notify("on_train_begin", current)
        with pool.bar("ranking", ends[-1], " steps") as bar:
            for epoch in range(settings.epochs):
                notify("on_epoch_begin", current)
                for _ in range(ends[epoch], ends[epoch + 1]):
                    ranker.step()
                    bar.update()
                notify("on_epoch_end", current)
    return current()


def _check_coverage(share: float) -> None:
    if share < 0.5:
        warn(
            f"The vectors in words cover only {share:.0%} of the documents' words, so the rest go "
            "by their spelling. Check that both are in the same language and are split in the "
            "same way, or leave words out to train on the documents."
        )
