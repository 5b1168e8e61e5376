"""Words' character n-grams, hashed into buckets exactly as fastText does it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import filterfalse

from sumparts import _fast
from sumparts.arrays import Key, Ragged
from sumparts.limits import MAX_BUCKETS, MAX_NGRAM, whole_number

_MOST_DEFAULT_BUCKETS = 2_000_000  # fastText's default
_BUCKETS_PER_WORD = 50  # about 5% of them are then in use
_SHORT_WORDS = 2  # characters, as in Chinese and Japanese
_WORDS_JUDGED = 20_000


def _are_short_words(keys: Sequence[Key]) -> bool:
    wide = filterfalse(str.isascii, map(str, keys))
    return 3 * sum(len(word) <= _SHORT_WORDS for word in wide) > len(keys)


@dataclass(frozen=True)
class Ngrams:
    """The settings have fastText's names and meanings."""

    min_n: int
    max_n: int
    bucket: int

    def __post_init__(self) -> None:
        """They may come from a file, and the kernel trusts them."""
        whole_number("min_n", self.min_n, 1, MAX_NGRAM)
        whole_number("max_n", self.max_n, self.min_n, MAX_NGRAM)
        whole_number("bucket", self.bucket, 1, MAX_BUCKETS)

    @classmethod
    def for_keys(
        cls, keys: Sequence[Key], min_n: int | None, max_n: int | None, bucket: int | None
    ) -> "Ngrams":
        """A setting that is None or zero gets a value that suits `keys`."""
        least, most = (1, 3) if _are_short_words(keys[:_WORDS_JUDGED]) else (3, 6)
        min_n = min_n or min(least, max_n or least)
        default_buckets = min(_MOST_DEFAULT_BUCKETS, max(10_000, _BUCKETS_PER_WORD * len(keys)))
        return cls(min_n, max(min_n, max_n or most), bucket or default_buckets)

    def of(self, words: Sequence[Key]) -> Ragged:
        """The bucket of each n-gram of each word. An integer has none."""
        marked = Ragged.of_bytes(
            f"<{word}>".encode(errors="surrogatepass") if isinstance(word, str) else b""
            for word in words
        )
        found = _fast.hash_ngrams(
            marked.values, marked.offsets, self.min_n, self.max_n, self.bucket
        )
        return Ragged(*found)
