"""A model's statistics in a container. Every index is checked before a kernel can see it."""

from typing import Any

import numpy as np

from sumparts.arrays import Ragged
from sumparts.counts.phrases import PhraseStatistics
from sumparts.counts.repeats import CountedText, salted_fingerprint
from sumparts.counts.statistics import Statistics
from sumparts.files.container import Arrays, Container, check, ragged_arrays
from sumparts.phrases.collection import METHODS, PhraseCollection
from sumparts.phrases.counting import PendingPhrases
from sumparts.storage.counts import get_blocks, get_window, numbered_parts, put_blocks, put_window
from sumparts.text.counted_lines import CountedLines
from sumparts.text.hashing import HashedCounts, salted
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.vocabulary import Vocabulary, salt_of_words

_FIGURES = ("tokens", "sentences", "words_without_contexts")


def get_tokenizer(saved: dict[str, Any] | None) -> Tokenizer | None:
    return None if saved is None else Tokenizer.from_json(saved)


def _put_hashed(name: str, hashed: HashedCounts, arrays: Arrays) -> None:
    counts = hashed.counts.astype(np.min_scalar_type(hashed.counts.max(initial=0)))
    arrays |= {f"{name}.hashes": hashed.hashes, f"{name}.counts": counts}


def _get_hashed(file: Container, name: str) -> HashedCounts:
    if f"{name}.hashes" not in file:
        return HashedCounts()
    hashes = file.array(f"{name}.hashes", np.uint64, None)
    check((hashes[1:] > hashes[:-1]).all(), f"the hashes of {name} are out of order")
    return HashedCounts(hashes, file.array(f"{name}.counts", None, len(hashes)).astype(np.int64))


def put_statistics(statistics: Statistics, trainable: bool, arrays: Arrays) -> dict[str, Any]:
    vocabulary, counted = statistics.vocabulary, statistics.counted
    arrays |= ragged_arrays("words", vocabulary.words) | {"word_counts": vocabulary.counts}
    arrays |= ragged_arrays("phrases", statistics.phrases.ids)
    arrays |= {"phrase_counts": statistics.phrases.counts, "context_ids": statistics.context_ids}
    if statistics.window:
        put_window("window", statistics.window, arrays)
    trainable = trainable and statistics.count_blocks is not None
    if trainable:
        phrases = statistics.phrase_statistics
        _put_hashed("left_out_words", vocabulary.left_out, arrays)
        _put_hashed("left_out_phrases", phrases.all_hashed(vocabulary.salt), arrays)
        _put_hashed("awaited", counted.awaited, arrays)
        _put_hashed("counted_lines", counted.lines.hashed, arrays)
        arrays["counted_parts"] = counted.parts
        if phrases.held_out is not None:
            arrays["held_out_phrases"] = phrases.held_out
        put_blocks("counts", statistics.count_blocks or [], arrays)
    return {
        "trainable": trainable,
        "tokenizer": statistics.tokenizer and statistics.tokenizer.to_json(),
        "phrase_method": statistics.phrase_method,
        "salt": f"{vocabulary.salt:016x}",
        "least_count": vocabulary.least_count,
        "fingerprints": [f"{fingerprint:016x}" for fingerprint in counted.corpora],
        "share_of_lines": counted.lines.share,
        "promised_tokens": statistics.tokens_still_expected,
        **{name: getattr(statistics, name) for name in _FIGURES},
    }


def get_statistics(file: Container, salt: int | None = None) -> Statistics:
    """`salt` is for an older file, which has none. By default its words make one."""
    header = file.header["statistics"]
    check(header["phrase_method"] in METHODS, "its phrase method is unknown")
    figures = {name: None if header[name] is None else int(header[name]) for name in _FIGURES}
    check(min(header["tokens"], header["promised_tokens"]) >= 0, "its count of tokens is negative")
    vocabulary = _get_vocabulary(file, header, salt)
    window = get_window(file, "window", len(vocabulary)) if header["tokens"] else None
    ids = file.array("context_ids", np.int64, None)
    bounds = np.diff(ids, prepend=-1, append=window.contexts[0] if window else 0)
    check((bounds > 0).all() and bool(len(ids)) == bool(window), "its contexts are bad")
    count_blocks = None
    if header["trainable"]:
        count_blocks = get_blocks(file, "counts")
        rows = sum(block.rows for block in count_blocks)
        check(rows == len(vocabulary) or header["promised_tokens"], "a word has no counts")
        check(rows <= len(vocabulary), "it has counts for no word")
    return Statistics(
        vocabulary=vocabulary,
        tokenizer=get_tokenizer(header["tokenizer"]),
        window=window,
        count_blocks=count_blocks,
        context_ids=ids,
        phrase_statistics=_get_phrases(file, vocabulary),
        phrase_method=header["phrase_method"],
        counted=_get_counted(file, header, vocabulary.salt),
        tokens_still_expected=int(header["promised_tokens"]),
        **figures,  # type: ignore[arg-type]
    )


def _get_counted(file: Container, header: dict[str, Any], salt: int) -> CountedText:
    corpora = [int(fingerprint, 16) for fingerprint in header["fingerprints"]]
    check(all(0 <= fingerprint < 2**64 for fingerprint in corpora), "a fingerprint is bad")
    if "salt" not in header:
        corpora = [salted_fingerprint(fingerprint, salt) for fingerprint in corpora]
    if "counted_parts" in file:
        parts = file.array("counted_parts", np.uint64, None)
        share = float(header.get("share_of_lines", 1))
        check(0 < share <= 1, "its share of noted lines is bad")
        lines = CountedLines(_get_hashed(file, "counted_lines"), share)
        return CountedText(tuple(corpora), parts, _get_hashed(file, "awaited"), lines)
    if header.get("awaited") and "sample.hashes" in file:  # format 2, saved before its training
        hashes = file.array("sample.hashes", np.uint64, None)
        counts = file.array("sample.counts", np.int64, len(hashes))
        return CountedText(tuple(corpora), awaited=HashedCounts.of(salted(hashes, salt), counts))
    return CountedText(tuple(corpora))


def _get_vocabulary(file: Container, header: dict[str, Any], salt: int | None) -> Vocabulary:
    words = file.ragged("words", np.uint8)
    counts = file.array("word_counts", np.int64, len(words))
    check((counts > 0).all(), "a word's count is not positive")
    if "salt" in header:
        salt, least = int(header["salt"], 16), int(header["least_count"])
        check(0 <= salt < 2**64, "its salt is bad")
        left_out = _get_hashed(file, "left_out_words")
    else:  # formats 1 and 2 spell the rare words out
        rare, rare_counts = Ragged.of_bytes([]), counts[:0]
        if header["trainable"]:
            rare = file.ragged("rare_words", np.uint8)
            rare_counts = file.array("rare_counts", np.int64, len(rare))
        salt = salt or salt_of_words(Ragged.joined([words, rare]), np.append(counts, rare_counts))
        left_out = HashedCounts.of(salted(rare, salt), rare_counts)
        least = int(rare_counts[rare_counts < counts.min(initial=2**62)].max(initial=0)) + 1
    vocabulary = Vocabulary(words, counts, salt, left_out, least)
    check(len(set(vocabulary.keys)) == len(words), "a word is listed twice")
    return vocabulary


def _get_phrases(file: Container, vocabulary: Vocabulary) -> PhraseStatistics:
    ids: Ragged = file.ragged("phrases", np.int32)
    known = (ids.values >= 0) & (ids.values < len(vocabulary))
    check(known.all(), "a phrase has an unknown word")
    check((ids.lengths > 0).all(), "a phrase is empty")
    counts = file.array("phrase_counts", np.int64, len(ids))
    collection = PhraseCollection(vocabulary.keys, ids, counts)
    if "pending_words.values" in file:  # format 2
        pending = [
            PendingPhrases(file.stored(f"{part}.ids", np.int32), file.stored(f"{part}.sizes", None))
            for name in ("pending", "pending_pairs")
            for part in numbered_parts(file, name, "ids")
        ]
        words = file.ragged("pending_words", np.uint8)
        return PhraseStatistics(collection, pending=pending, pending_words=words)
    held_out = (
        file.array("held_out_phrases", np.uint64, None) if "held_out_phrases" in file else None
    )
    return PhraseStatistics(collection, _get_hashed(file, "left_out_phrases"), held_out=held_out)
