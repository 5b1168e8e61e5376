"""English noun and verb chunks, in the style of CoNLL-2000.

Every rule looks at a tag and its two neighbours, so the rules compile into lookup tables, and a
chunk depends only on the tokens near it, wherever the text is cut.
"""

from collections.abc import Sequence
from functools import cache

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array
from sumparts.phrases.english import Tag, tag_words
from sumparts.text.keys import words_of

_GROUPS = {
    "any": " ".join(Tag.__members__),
    "noun": "NOUN PLURAL NOUN_VERB PLURAL_VERBS",
    "nominal": "noun ADJECTIVE NUMBER CURRENCY LAST",
    "auxiliary": "MODAL BE HAVE DO",
    "lexical": "VERB VERBS PAST PARTICIPLE GERUND VERB_NOUN VERBS_PLURAL",
    "verb": "auxiliary lexical",
    "finite": "auxiliary VERBS PAST",
    "adverb": "ADVERB NOT ABOUT DEGREE VERB_ADVERB",
    "determiner": "ARTICLE MY POSSESSIVE",
    "object": "ARTICLE MY HER QUANTIFIER PRONOUN SUBJECT",
    "base": "VERB VERB_NOUN NOUN_VERB",
    "word": "nominal lexical ADVERB DEGREE PREPOSITION TO AND ARTICLE QUANTIFIER",
    "opener": "determiner QUANTIFIER",
    "inner": "ADJECTIVE NUMBER NOUN PLURAL CURRENCY LINK LAST",
}

# previous | own | next | what it becomes. The first rule that fits wins; "-x" means all but x.
_HYPHENS = """
word | HYPHEN | word | LINK
"""
_DISAMBIGUATION = """
any | word | LINK | ADJECTIVE
LINK | noun VERB VERB_NOUN VERBS_PLURAL | any | NOUN
LINK | lexical ADVERB DEGREE PREPOSITION | any | ADJECTIVE
SUBJECT THAT WHICH | POSSESSIVE | any | BE
PLURAL PLURAL_VERBS | APOSTROPHE | nominal | POSSESSIVE
any | HER | nominal VERB_NOUN VERBS_PLURAL | MY
any | THAT | finite VERBS_PLURAL | WHICH
PREPOSITION | THAT | NOUN NOUN_VERB | ARTICLE
determiner | MODAL | any | NOUN
PREPOSITION | MODAL | -base -auxiliary -adverb | NOUN
determiner ADJECTIVE | base | any | NOUN
determiner ADJECTIVE NUMBER PREPOSITION | VERBS_PLURAL PLURAL_VERBS | any | PLURAL
MODAL DO NOT SUBJECT VERB_ADVERB | base | any | VERB
TO | NOUN_VERB | object nominal TO ADVERB PREPOSITION | VERB
TO INFINITIVE | VERB_NOUN | any | VERB
SUBJECT WHICH | PLURAL_VERBS VERBS_PLURAL | any | VERBS
PLURAL PLURAL_VERBS ADVERB AND WHICH | NOUN_VERB | object | VERB
NOUN NOUN_VERB ADVERB AND COMMA | PLURAL_VERBS | object | VERBS
PREPOSITION NOUN NOUN_VERB QUANTIFIER | VERB_NOUN | -object | NOUN
any | VERB_NOUN | finite | NOUN
any | VERBS_PLURAL | finite | PLURAL
determiner ADJECTIVE NUMBER | GERUND PARTICIPLE | nominal | ADJECTIVE
determiner | PAST | nominal | ADJECTIVE
PREPOSITION PAST VERBS VERB | PARTICIPLE | noun ADJECTIVE | ADJECTIVE
determiner ADJECTIVE | GERUND | -object | NOUN
NOUN NOUN_VERB | GERUND | noun | NOUN
determiner | ADVERB DEGREE ABOUT | nominal PARTICIPLE | ADJECTIVE
PREPOSITION lexical | DEGREE | noun ADJECTIVE | ADJECTIVE
any | ABOUT | NUMBER CURRENCY | ADJECTIVE
any | TO | VERB BE HAVE DO | INFINITIVE
auxiliary TO INFINITIVE VERB_ADVERB | adverb | verb | VERB_ADVERB
MODAL DO | adverb | NOUN_VERB adverb | VERB_ADVERB
BE HAVE | NOT | adverb | VERB_ADVERB
"""
_DEFAULTS = """
any | NOUN_VERB | any | NOUN
any | PLURAL_VERBS | any | PLURAL
any | VERB_NOUN | any | VERB
any | VERBS_PLURAL | any | VERBS
any | HER | any | PRONOUN
NOUN NOUN_VERB | AND | noun | LINK
ADJECTIVE | AND | ADJECTIVE | LINK
"""
_STRAY_ADJECTIVES = """
-opener -inner | ADJECTIVE | -inner | OTHER
NOUN PLURAL | ADJECTIVE | -inner | OTHER
"""
_JOINED = """
PLURAL | ADJECTIVE CURRENCY NUMBER | -LINK | 0
NOUN PLURAL NUMBER | LAST CURRENCY | any | 0
opener inner | inner | any | 1
QUANTIFIER | ARTICLE MY | any | 1
auxiliary INFINITIVE VERB_ADVERB | VERB PARTICIPLE GERUND VERB_ADVERB | any | 1
BE HAVE INFINITIVE VERB_ADVERB | PAST | any | 1
auxiliary INFINITIVE VERB_ADVERB | BE HAVE DO | any | 1
verb | INFINITIVE | any | 1
VERB VERBS PAST | GERUND | any | 1
any | any | any | 0
"""
_ENDS_NOUN_CHUNK = "inner QUANTIFIER SUBJECT PRONOUN WHICH TODAY"


@cache
def _tags_named(names: str) -> list[int]:
    if names.startswith("-"):
        return sorted(set(Tag) - set(_tags_named(names.replace("-", ""))))
    return [
        tag
        for name in names.split()
        for tag in (_tags_named(_GROUPS[name]) if name in _GROUPS else [Tag[name]])
    ]


@cache
def _table(rules: str) -> Array:
    table = np.empty((len(Tag),) * 3, np.uint8)
    table[:] = np.arange(len(Tag))[:, None]
    for rule in reversed(rules.strip().splitlines()):
        *places, result = rule.split(" | ")
        table[np.ix_(*map(_tags_named, places))] = int(result) if result.isdigit() else Tag[result]
    table[:, Tag["EDGE"]] = 0
    return table


def resolve(tags: Array) -> tuple[Array, Array]:
    """Each token's tag in its context, and whether it is in one chunk with the token before."""
    for rules in (_HYPHENS, _DISAMBIGUATION, _DISAMBIGUATION, _DEFAULTS, _STRAY_ADJECTIVES):
        tags = _fast.rewrite(tags, _table(rules))
    return tags, _fast.rewrite(tags, _table(_JOINED))


@cache
def _kinds() -> dict[int, str]:
    """A chunk's kind, by its last tag."""
    return dict.fromkeys(_tags_named(_ENDS_NOUN_CHUNK), "NP") | dict.fromkeys(
        _tags_named("verb INFINITIVE VERB_ADVERB"), "VP"
    )


def chunk(tokens: Sequence[str]) -> list[tuple[int, int, str]]:
    """Find the noun and verb chunks of an English sentence.

    Args:
        tokens: the sentence's tokens, in any case.

    Returns:
        A ``(start, end, kind)`` for each chunk, which is ``tokens[start:end]``. The kind is
        ``"NP"`` for a noun chunk and ``"VP"`` for a verb chunk.

    Raises:
        TypeError: if `tokens` is one string.

    Example:
        >>> chunk(["the", "red", "cat", "has", "eaten", "a", "fish"])
        [(0, 3, 'NP'), (3, 5, 'VP'), (5, 7, 'NP')]
    """
    if isinstance(tokens, str):
        raise TypeError("chunk takes a list of tokens, not a string; call tokenize first")
    tags, joined = resolve(tag_words(words_of(tokens)))
    n = len(tags)
    starts, stops = _fast.find_runs(np.zeros(n, np.int32), joined, 0, n, 1, n)
    return [
        (start, stop, kind)
        for start, stop in zip(starts.tolist(), stops.tolist(), strict=True)
        if (kind := _kinds().get(tags[stop - 1]))
    ]
