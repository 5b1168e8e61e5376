"""The user's own list of terms."""

import json
import zlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from sumparts.arrays import Key
from sumparts.phrases.collection import PhraseList
from sumparts.runtime.spillable import SpillableArray
from sumparts.runtime.warning import warn
from sumparts.terms.term_list import LONGEST_LISTED, TermList
from sumparts.text.tokenizer import Tokenizer, split_query


@dataclass(frozen=True, eq=False)
class Glossary:
    """The entries as they were given, in JSON, which a loaded model can leave on disk."""

    entries: SpillableArray

    def __str__(self) -> str:
        return f"the list {zlib.crc32(self.entries.read().data):08x}"

    def terms(self, keys: list[Key], tokenizer: Tokenizer | None) -> TermList:
        """The entries, split into tokens as the corpus was."""
        known = set(keys)
        entries = json.loads(self.entries.read().tobytes())
        terms = [split_query(e, known, tokenizer) if isinstance(e, str) else e for e in entries]
        # An entry that is one word of the vocabulary has its vector already.
        if unfit := [
            entry
            for entry, term in zip(entries, terms, strict=True)
            if len(term) > LONGEST_LISTED or (len(term) == 1 and term[0] not in known)
        ]:
            warn(
                f"{len(unfit):,} of the listed terms, such as {unfit[0]!r:.60}, are left out. A "
                f"term has 2 to {LONGEST_LISTED} tokens, with spaces between them, and a single "
                "word needs min_count occurrences."
            )
        return TermList.of(term for term in terms if 1 < len(term) <= LONGEST_LISTED)


def term_source(terms: Any) -> tuple[str, Glossary | None]:
    """The `terms` argument as the recipe's setting, and the list if it is one."""
    if terms is None:
        return "none", None
    if isinstance(terms, str) and terms == "auto":
        return "auto", None
    if isinstance(terms, str | bytes) or not hasattr(terms, "__iter__"):
        raise TypeError(
            f'terms must be "auto", None or a list of terms, not {terms!r:.60}. If that is a '
            "file, pass its lines."
        )
    # The order means nothing, so it must not change the model. A mapping gives its keys.
    entries = sorted(PhraseList.of(iter(terms), "terms").phrases, key=repr)
    data = np.frombuffer(json.dumps(entries).encode(), np.uint8)
    return "listed", Glossary(SpillableArray.of(data))
