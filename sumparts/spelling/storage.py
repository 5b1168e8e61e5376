"""What `wv` knows of spelling, in a container. All is checked as it is read."""

from dataclasses import astuple
from typing import Any

import numpy as np

from sumparts.files.container import Arrays, Container, check
from sumparts.limits import MAX_BUCKETS, MAX_NGRAM, whole_number
from sumparts.spelling.model import Spelling
from sumparts.spelling.ngrams import Ngrams


def put_spelling(wv: Any, arrays: Arrays) -> dict[str, Any]:
    if spelling := wv.spelling:
        arrays["spelling.buckets"], arrays["spelling.mean"] = spelling.buckets, spelling.mean
        arrays["spelling.table"] = spelling.table
    return {
        "unknown_words": wv.unknown_words,
        "ngrams": astuple(spelling.ngrams) if spelling else wv.ngram_settings,
    }


def get_spelling(file: Container, header: dict[str, Any] | None, wv: Any, mmap: str | None) -> None:
    """Give `wv` what `put_spelling` saved. An older file has no such `header`."""
    if header is None:
        return
    wv.unknown_words = header["unknown_words"]
    names, limits = ("min_n", "max_n", "bucket"), (MAX_NGRAM, MAX_NGRAM, MAX_BUCKETS)
    min_n, max_n, bucket = (
        value and whole_number(name, value, 1, most)
        for name, value, most in zip(names, header["ngrams"], limits, strict=True)
    )
    wv.ngram_settings = min_n, max_n, bucket
    if "spelling.table" not in file:
        return
    check(min_n and max_n and bucket and min_n <= max_n, "the n-grams' settings are wrong")
    buckets = file.array("spelling.buckets", np.int32, None)
    check(((buckets >= 0) & (buckets < bucket)).all(), "an n-gram's bucket is out of range")
    table = file.array("spelling.table", np.float16, len(buckets), wv.vector_size, mmap=mmap)
    mean = file.array("spelling.mean", np.float32, wv.vector_size)
    wv.spelling = Spelling(Ngrams(min_n, max_n, bucket), buckets, table, mean)
