"""A model's statistics in a container. Every index is checked before a kernel can see it."""

from typing import Any

import numpy as np

from sumparts.arrays import Ragged
from sumparts.counts.phrases import PhraseStatistics
from sumparts.counts.repeats import CountedText
from sumparts.counts.statistics import Statistics
from sumparts.phrases.collection import METHODS, PhraseCollection
from sumparts.phrases.counting import PendingPhrases
from sumparts.storage.container import Arrays, Container, check, ragged_arrays
from sumparts.storage.counts import get_blocks, get_window, numbered_parts, put_blocks, put_window
from sumparts.storage.recommending import get_endings, put_endings
from sumparts.storage.terms import get_term_statistics, put_term_statistics
from sumparts.text.sample import SentenceSample
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.vocabulary import Vocabulary

_FIGURES = ("tokens", "sentences", "words_without_contexts", "promised_tokens")


def get_tokenizer(saved: dict[str, Any] | None) -> Tokenizer | None:
    return None if saved is None else Tokenizer.from_json(saved)


def put_statistics(statistics: Statistics, trainable: bool, arrays: Arrays) -> dict[str, Any]:
    vocabulary, counted = statistics.vocabulary, statistics.counted
    arrays |= ragged_arrays("words", vocabulary.words) | {"word_counts": vocabulary.counts}
    arrays |= ragged_arrays("phrases", statistics.phrases.ids)
    arrays |= {"phrase_counts": statistics.phrases.counts, "context_ids": statistics.context_ids}
    if statistics.window:
        put_window("window", statistics.window, arrays)
    trainable = trainable and statistics.count_blocks is not None
    if trainable:
        arrays |= ragged_arrays("rare_words", vocabulary.rare_words)
        arrays |= {"rare_counts": vocabulary.rare_counts, "discarded": vocabulary.discarded}
        arrays |= {"sample.hashes": counted.sample.hashes, "sample.counts": counted.sample.counts}
        put_blocks("counts", statistics.count_blocks or [], arrays)
        put_term_statistics(statistics.terms, arrays)
        put_endings(statistics.endings, arrays)
        arrays |= ragged_arrays("pending_words", statistics.phrase_statistics.pending_words)
        for name in ("pending", "pending_pairs"):
            for number, part in enumerate(getattr(statistics.phrase_statistics, name)):
                arrays |= {f"{name}.{number}.ids": part.ids, f"{name}.{number}.sizes": part.sizes}
    return {
        "trainable": trainable,
        "tokenizer": statistics.tokenizer and statistics.tokenizer.to_json(),
        "phrase_method": statistics.phrase_method,
        "fingerprints": [f"{fingerprint:016x}" for fingerprint in counted.fingerprints],
        "awaited": counted.awaited,
        **{name: getattr(statistics, name) for name in _FIGURES},
    }


def get_statistics(file: Container) -> Statistics:
    header = file.header["statistics"]
    check(header["phrase_method"] in METHODS, "its phrase method is unknown")
    figures = {name: None if header[name] is None else int(header[name]) for name in _FIGURES}
    check(min(header["tokens"], header["promised_tokens"]) >= 0, "its count of tokens is negative")
    vocabulary = _get_vocabulary(file, header["trainable"])
    window = get_window(file, "window", len(vocabulary)) if header["tokens"] else None
    ids = file.array("context_ids", np.int64, None)
    bounds = np.diff(ids, prepend=-1, append=window.contexts[0] if window else 0)
    check((bounds > 0).all() and bool(len(ids)) == bool(window), "its contexts are bad")
    count_blocks, sample = None, SentenceSample.empty()
    if header["trainable"]:
        count_blocks = get_blocks(file, "counts")
        rows = sum(block.rows for block in count_blocks)
        check(rows == len(vocabulary) or header["promised_tokens"], "a word has no counts")
        check(rows <= len(vocabulary), "it has counts for no word")
        hashes = file.array("sample.hashes", np.uint64, None)
        sample = SentenceSample(hashes, file.array("sample.counts", np.int64, len(hashes)))
    fingerprints = tuple(int(fingerprint, 16) for fingerprint in header["fingerprints"])
    return Statistics(
        vocabulary=vocabulary,
        tokenizer=get_tokenizer(header["tokenizer"]),
        window=window,
        count_blocks=count_blocks,
        context_ids=ids,
        phrase_statistics=_get_phrases(file, vocabulary),
        phrase_method=header["phrase_method"],
        terms=get_term_statistics(file, window),
        counted=CountedText(fingerprints, sample, bool(header["awaited"])),
        endings=get_endings(file, len(vocabulary)),
        **figures,  # type: ignore[arg-type]
    )


def _get_vocabulary(file: Container, trainable: bool) -> Vocabulary:
    words = file.ragged("words", np.uint8)
    counts = file.array("word_counts", np.int64, len(words))
    check((counts > 0).all(), "a word's count is not positive")
    vocabulary = Vocabulary.of(words, counts)
    if trainable:
        rare = file.ragged("rare_words", np.uint8)
        rare_counts = file.array("rare_counts", np.int64, len(rare))
        discarded = file.array("discarded", np.bool_, len(rare)).view(np.uint8) != 0
        vocabulary = Vocabulary(words, counts, rare, rare_counts, discarded)
    check(len(set(vocabulary.keys)) == len(words), "a word is listed twice")
    return vocabulary


def _get_phrases(file: Container, vocabulary: Vocabulary) -> PhraseStatistics:
    ids: Ragged = file.ragged("phrases", np.int32)
    known = (ids.values >= 0) & (ids.values < len(vocabulary))
    check(known.all(), "a phrase has an unknown word")
    check((ids.lengths > 0).all(), "a phrase is empty")
    counts = file.array("phrase_counts", np.int64, len(ids))
    pending, pending_pairs = (
        [
            PendingPhrases(file.stored(f"{part}.ids", np.int32), file.stored(f"{part}.sizes", None))
            for part in numbered_parts(file, name, "ids")
        ]
        for name in ("pending", "pending_pairs")
    )
    collection = PhraseCollection(vocabulary.keys, ids, counts)
    if "pending_words.values" not in file:
        return PhraseStatistics(collection)
    return PhraseStatistics(
        collection, pending, pending_pairs, file.ragged("pending_words", np.uint8)
    )
