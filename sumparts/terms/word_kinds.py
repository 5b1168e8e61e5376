"""What each word can be in a term, from the English lexicon or else from lists and frequency."""

import re
from collections.abc import Callable
from enum import Enum, IntEnum

import numpy as np

from sumparts.arrays import Array, Key, Ragged
from sumparts.phrases.english import Tag, is_english, tag_words
from sumparts.terms.small_words import listed_small_words
from sumparts.text.keys import words_of
from sumparts.text.rules import UNSPACED_RUN
from sumparts.text.tokenizer import NUMBER
from sumparts.text.vocabulary import Vocabulary


class Kind(IntEnum):
    """kernels/terms.pxi tells the three groups apart by these numbers."""

    # No term holds these.
    PUNCTUATION = 0  # or the edge of a sentence
    RARE = 1  # outside the vocabulary
    GRAMMAR = 2
    DETERMINER = 3
    AUXILIARY = 4  # or another word that comes before verbs
    BRACKET = 5  # an opening one, which often holds an abbreviation
    # Connectors, which may stand inside a term.
    OF = 8
    THE = 9
    AND = 10
    LINK = 11
    HYPHEN = 12
    DIGITS = 13
    A = 14  # or "i", as in "type i collagen"
    # Content words.
    NOUN = 16  # outside English, any word that isn't small or common
    PLURAL = 17
    ADJECTIVE = 18
    VERB = 19
    PARTICIPLE = 20
    FINITE = 21  # a verb such as "took" or "rose", which is seldom part of a name
    SHORT = 22  # one or two letters, often a unit, an initial or another language's small word
    SYMBOL = 23  # a word with a digit in it, such as a gene's name
    COMMON = 24  # in a language with no list, a word so frequent that it may be grammar
    LABEL = 25  # "figure", as in "figure 7d"


FIRST_CONTENT = Kind.NOUN

_ENGLISH_TAGS = {
    Kind.DETERMINER: "ARTICLE THAT MY HER QUANTIFIER",
    Kind.AUXILIARY: "TO MODAL BE HAVE DO SUBJECT ADVERB DEGREE NOT",
    Kind.NOUN: "NOUN NOUN_VERB TODAY",
    Kind.PLURAL: "PLURAL PLURAL_VERBS",
    Kind.ADJECTIVE: "ADJECTIVE",
    Kind.VERB: "VERB VERB_NOUN VERBS_PLURAL",
    Kind.PARTICIPLE: "PARTICIPLE GERUND",
    Kind.FINITE: "PAST VERBS",
}
_ENGLISH_WORDS = {
    Kind.OF: "of de",
    Kind.THE: "the",
    Kind.AND: "and",
    Kind.LINK: "in for on 's d' l'",
    Kind.A: "a i",
    Kind.LABEL: "figure figures fig figs table tables panel lane lanes page chapter appendix",
    Kind.NOUN: "north south northeast northwest southeast southwest anti mars bears",
    # Adjectives that go with any noun.
    Kind.GRAMMAR: "many much several other various same different certain few own important "
    "significant previous recent present possible similar entire numerous notable particular "
    "former following further last next et latter whole see",
}
_MARKS = {"-": Kind.HYPHEN, "–": Kind.HYPHEN, "'": Kind.LINK, "&": Kind.LINK, "(": Kind.BRACKET}

# Shares of the text. In most languages a few dozen words pass the first, and 200 the second.
_CONNECTOR_SHARE = 3e-3
_COMMON_SHARE = 5e-4
_LONGEST_CONNECTOR, _LONGEST_COMMON = 5, 3  # characters, of those that are taken to be small
_LEAST_TOP_SHARE = 0.02  # of the most frequent token, if stop words have not been removed
_WORDS_JUDGED = 2_000
_ORDINAL = re.compile(r"\d+(?:st|nd|rd|th)")
_ID_MARKS = frozenset("0123456789_ ")


class Style(Enum):
    ENGLISH = "English"
    OTHER_LANGUAGE = "a language other than English"
    NO_SMALL_WORDS = "language without its stop words"
    NOT_LANGUAGE = "not language"


def style_of(vocabulary: Vocabulary) -> Style:
    if is_english(vocabulary.words, vocabulary.counts):
        return Style.ENGLISH
    if not _is_language(vocabulary):
        return Style.NOT_LANGUAGE
    has_small_words = vocabulary.counts.max() > _LEAST_TOP_SHARE * vocabulary.counts.sum()
    return Style.OTHER_LANGUAGE if has_small_words else Style.NO_SMALL_WORDS


def _is_language(vocabulary: Vocabulary) -> bool:
    """Language is mostly plain words, and its frequent words are shorter than the others.

    Ids fail the first test, and the names of products, places or songs fail one or the other.
    """
    keys, counts = vocabulary.keys[:_WORDS_JUDGED], vocabulary.counts[:_WORDS_JUDGED]
    is_plain = [
        _kind_by_spelling(key) == Kind.NOUN and not _ID_MARKS & set(str(key)) for key in keys
    ]
    lengths = np.concatenate([vocabulary.words.lengths, vocabulary.rare_words.lengths])
    all_counts = np.concatenate([vocabulary.counts, vocabulary.rare_counts])
    # Without its stop words a language's frequent words are barely shorter, but it still has the
    # long tail that a catalogue lacks.
    bar = 0.95 if np.mean(all_counts <= 2) > 0.3 else 0.8
    return bool(
        counts[is_plain].sum() > 0.5 * counts.sum()
        and np.average(lengths, weights=all_counts) < bar * lengths.mean()
    )


def _has_digit(words: Ragged) -> Array:
    return words.any(words.values - np.uint8(ord("0")) < 10)


def _kind_by_spelling(key: Key) -> Kind:
    if isinstance(key, int):
        return Kind.DIGITS
    if NUMBER in key:
        return Kind.GRAMMAR
    if key.isalpha() or any(map(str.isalpha, key)):
        return Kind.NOUN
    return Kind.DIGITS if key.isdigit() else _MARKS.get(key, Kind.PUNCTUATION)


def word_kinds(vocabulary: Vocabulary, style: Style) -> Array:
    """The kinds of UNKNOWN, of BREAK and then of each word, so that an id's is at id + 2."""
    kinds, spelt = np.full(len(vocabulary), Kind.NOUN, np.uint8), vocabulary.words
    is_other = spelt.any(spelt.values - np.uint8(ord("a")) >= 26) | (spelt.lengths == 0)
    others = np.flatnonzero(is_other)
    kinds[others] = [_kind_by_spelling(vocabulary.keys[word]) for word in others.tolist()]
    words = kinds == Kind.NOUN
    if style is Style.ENGLISH:
        by_tag = np.full(len(Tag), Kind.GRAMMAR, np.uint8)
        for kind, names in _ENGLISH_TAGS.items():
            by_tag[[Tag[name] for name in names.split()]] = kind
        kinds[words] = by_tag[tag_words(vocabulary.words)[words]]
        kinds[(kinds >= FIRST_CONTENT) & (spelt.lengths <= 2)] = Kind.SHORT
        for word in np.flatnonzero(words & _has_digit(vocabulary.words)).tolist():
            is_ordinal = _ORDINAL.fullmatch(str(vocabulary.keys[word]))
            kinds[word] = Kind.ADJECTIVE if is_ordinal else Kind.SYMBOL
        listed = {
            word: kind
            for kind, some in _ENGLISH_WORDS.items()
            for word in f"{some} {some.title()}".split()
        }
        rows = words_of(listed).table().find(*spelt.spans)
        kinds[rows >= 0] = np.take(list(listed.values()), rows[rows >= 0])
    else:
        rows = np.flatnonzero(words)
        keys = [str(vocabulary.keys[row]).lower() for row in rows.tolist()]
        kinds[rows] = _kinds_outside_english(keys, vocabulary.counts[rows], vocabulary, style)
        kinds[(kinds == Kind.NOUN) & (spelt.lengths <= 2)] = Kind.SHORT
    return np.concatenate([np.array([Kind.RARE, Kind.PUNCTUATION], np.uint8), kinds])


def _kinds_outside_english(
    words: list[str], counts: Array, vocabulary: Vocabulary, style: Style
) -> Array:
    is_small, is_known_language = listed_small_words(words, counts)
    kinds, shares = np.full(len(words), Kind.NOUN, np.uint8), counts / vocabulary.counts.sum()
    if style is Style.OTHER_LANGUAGE and len(words):
        is_small |= list(map(_is_particle(words[counts.argmax()]), words))
        if not is_known_language:
            lengths = np.array(list(map(len, words)))
            is_small |= (shares > _CONNECTOR_SHARE) & (lengths <= _LONGEST_CONNECTOR)
            is_small |= (shares > _COMMON_SHARE) & (lengths <= _LONGEST_COMMON)
            kinds[shares > _COMMON_SHARE] = Kind.COMMON
    kinds[is_small] = Kind.GRAMMAR
    kinds[is_small & (shares > _CONNECTOR_SHARE)] = Kind.LINK
    return kinds


def _is_particle(commonest: str) -> Callable[[str], bool]:
    """Such as 's and l'. The tokeniser may also leave 的 on the word before it, as in 中的."""
    ends = ("'", commonest) if UNSPACED_RUN.fullmatch(commonest) else "'"
    return lambda word: word.startswith("'") or word.endswith(ends)
