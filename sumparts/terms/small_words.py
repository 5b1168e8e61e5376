"""The small words of a corpus that isn't English: articles, pronouns, prepositions and the like."""

import numpy as np
import stopwordsiso
from gensim.parsing.preprocessing import STOPWORDS

from sumparts.arrays import Array

_WORDS_JUDGED = 1_000
# Shares of the text's words that are on a language's list. In running text it is 20% to 60%.
_PRESENT, _KNOWN = 0.03, 0.15
# German's list lacks some prepositions, and most of the particles that say where to.
_PREPOSITIONS = (
    "ans aufs durchs fürs übers ums vors anstatt außerhalb binnen gemäß inmitten innerhalb "
    "jenseits mittels nebst oberhalb samt trotz unterhalb wider zufolge"
)
_DIRECTIONS = "ab an auf aus bei durch ein über um unter vor weg zu"
_UNLISTED = {
    "de": {
        *_PREPOSITIONS.split(),
        *(way + place for way in ("hin", "her") for place in _DIRECTIONS.split()),
        *(f"{place}einander" for place in f"{_DIRECTIONS} gegen hinter mit neben".split()),
        *("empor", "entlang", "hinterher", "mehrere", "mehreren", "umher", "vorüber"),
    }
}


def listed_small_words(words: list[str], counts: Array) -> tuple[Array, bool]:
    """Which of the lower-case `words` are on the lists of the corpus's languages, and whether
    those lists account for the corpus."""
    # The library's English list has words such as "new", "home" and "world".
    codes = stopwordsiso.langs() - {"en"}
    lists = [stopwordsiso.stopwords(code) | _UNLISTED.get(code, set()) for code in codes]
    lists.append(STOPWORDS)
    frequent = np.argsort(-counts, kind="stable")[:_WORDS_JUDGED].tolist()
    shares = {words[row]: 0.0 for row in frequent}
    for row, share in zip(frequent, counts[frequent] / max(1, counts.sum()), strict=True):
        shares[words[row]] += share
    covered = [sum(share for word, share in shares.items() if word in some) for some in lists]
    least = max(_PRESENT, max(covered) / 2)
    small = set().union(*(some for some, n in zip(lists, covered, strict=True) if n >= least))
    return np.array([word in small for word in words], bool), max(covered) >= _KNOWN
