"""Vectors as fastText's `.bin` file, which also answers for unknown words."""

import struct
from collections.abc import Iterator
from typing import IO, Any

import numpy as np

from sumparts.arrays import Array, slices
from sumparts.files.saving import open_output
from sumparts.queries import export
from sumparts.queries.filling import word_counts
from sumparts.queries.unknown_words import Speller, speller_of
from sumparts.queries.vectors import PhraseVectors

_MAGIC, _VERSION = 793712314, 12
_SKIP_GRAM, _NEGATIVE_SAMPLING = 2, 2
_END_OF_SENTENCE = "</s>"  # fastText gives this one word no n-grams
_ROWS_AT_ONCE = 16_384


def save_fasttext(wv: PhraseVectors, path: Any) -> None:
    """Write a `.bin` file for `fasttext.load_model` and gensim's `load_facebook_vectors`.

    Known words have our vectors there. Unknown words have the vectors of our n-grams, without the
    correction of typing errors that `unknown_words="spell"` adds. Spaces in keys become
    underscores. The file holds `vector_size` numbers for each of `wv.bucket` buckets, so train
    with a lower `bucket` for a smaller one. fastText can't go on training it.

    Args:
        wv: The vectors. If they have no spelling model, one is learnt from them first.
        path: A path, a URL or an open binary file. An old file is replaced only once the new one
            is whole.

    Raises:
        ValueError: If there are no vectors, or a key holds a NUL character.

    Example:
        >>> import io
        >>> from gensim.test.utils import datapath
        >>> from sumparts import RawText, SumModel
        >>> text = RawText(datapath("lee_background.cor"))
        >>> model = SumModel(text, vector_size=16, epochs=1, subwords=True)
        >>> save_fasttext(model.wv, io.BytesIO())
    """
    if not isinstance(wv, PhraseVectors):
        wv = PhraseVectors.from_keyedvectors(getattr(wv, "wv", wv))
    speller, plain = speller_of(wv), wv.to_keyedvectors()
    words, counts = export.key_strings(plain, r"\0", "fastText's format"), word_counts(plain)
    # gensim drops a word whose count is zero, and sorts the rest without moving their vectors.
    counts = np.arange(len(words), 0, -1) if counts is None else counts.astype(np.int64).clip(1)
    order = np.argsort(-counts, kind="stable")
    words, counts, vectors = [words[row] for row in order], counts[order], plain.vectors[order]
    ngrams, size = speller.spelling.ngrams, vectors.shape[1]
    with open_output(path) as file:
        _write_header(file, speller, size)
        file.write(struct.pack("<3i2q", len(words), len(words), 0, counts.sum(), -1))
        for word, count in zip(words, counts.tolist(), strict=True):
            file.write(word.encode() + struct.pack("<xqx", count))
        inputs = _input_rows(speller, words, vectors)
        _write_matrix(file, len(words) + ngrams.bucket, size, inputs)
        _write_matrix(file, len(words), size, iter([np.zeros_like(vectors)]))  # only for training


def _write_header(file: IO[bytes], speller: Speller, size: int) -> None:
    """The settings that only fastText's training uses have its defaults."""
    ngrams = speller.spelling.ngrams
    window, epochs, min_count, negatives = 5, 5, 1, 5
    word_ngrams, update_rate, sample = 1, 100, 1e-4
    file.write(struct.pack("<5i", _MAGIC, _VERSION, size, window, epochs))
    file.write(
        struct.pack("<5i", min_count, negatives, word_ngrams, _NEGATIVE_SAMPLING, _SKIP_GRAM)
    )
    file.write(struct.pack("<4id", ngrams.bucket, ngrams.min_n, ngrams.max_n, update_rate, sample))


def _input_rows(speller: Speller, words: list[str], vectors: Array) -> Iterator[Array]:
    """A word's vector there is the mean of its row and its n-grams' rows, so its row is whatever
    makes that mean ours."""
    spelling = speller.spelling
    for rows in slices(len(words), _ROWS_AT_ONCE):
        ngrams = spelling.ngrams.of(words[rows]).lengths[:, None].astype(np.float32)
        ngrams[[word == _END_OF_SENTENCE for word in words[rows]]] = 0
        spelled = speller.length * spelling.ngram_vectors(words[rows])
        yield (ngrams + 1) * vectors[rows] - ngrams * spelled
    for buckets in slices(spelling.ngrams.bucket, _ROWS_AT_ONCE):
        yield speller.length * spelling.bucket_vectors(buckets)


def _write_matrix(file: IO[bytes], rows: int, size: int, blocks: Iterator[Array]) -> None:
    file.write(struct.pack("<?2q", False, rows, size))  # False: it is not quantised
    for block in blocks:
        file.write(np.ascontiguousarray(block, "<f4").tobytes())
