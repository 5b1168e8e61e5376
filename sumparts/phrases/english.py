"""A first guess at each English word's part of speech, from a lexicon and then its spelling."""

import gzip
from enum import IntEnum
from functools import cache
from importlib import resources

import numpy as np

from sumparts import _fast
from sumparts.arrays import Array, Ragged
from sumparts.text.keys import INTEGER_MARK, words_of

# NOUN_VERB is more often a noun, VERB_NOUN more often a verb; PLURAL_VERBS and VERBS_PLURAL
# are the same with an s. The last line's tags come only from the chunker's rules.
Tag = IntEnum(
    "Tag",
    "EDGE OTHER COMMA HYPHEN APOSTROPHE POSSESSIVE CURRENCY AND PREPOSITION TO THAT ABOUT "
    "ARTICLE QUANTIFIER MY HER SUBJECT PRONOUN WHICH TODAY LAST MODAL BE HAVE DO ADVERB DEGREE NOT "
    "ADJECTIVE NUMBER NOUN PLURAL VERB VERBS PAST PARTICIPLE GERUND "
    "NOUN_VERB VERB_NOUN PLURAL_VERBS VERBS_PLURAL "
    "LINK INFINITIVE VERB_ADVERB",
    start=0,
)

_CLOSED_CLASSES = {
    "OTHER": "when where why how -lrb- -rrb- -lcb- -rcb-",
    "COMMA": ",",
    "HYPHEN": "-",
    "APOSTROPHE": "'",
    "POSSESSIVE": "'s",
    "CURRENCY": "$ £ € ¥ # us$ c$ a$",
    "AND": "and or &",
    "PREPOSITION": "but nor up down out off so such than like near",
    "TO": "to",
    "THAT": "that",
    "ABOUT": "about nearly almost only roughly approximately",
    "ARTICLE": "a an the every no",
    "QUANTIFIER": "this these those some any each another all both either neither",
    "MY": "my your his its our their whose",
    "HER": "her",
    "SUBJECT": "i you he she it we they there",
    "PRONOUN": "me him us them myself yourself himself herself itself ourselves themselves",
    "WHICH": "which who whom what",
    "TODAY": "today yesterday tomorrow tonight monday tuesday wednesday thursday friday saturday "
    "sunday",
    "LAST": "last next",
    "MODAL": "can could may might must shall should will would cannot ca wo 'll 'd can't couldn't "
    "won't wouldn't shouldn't",
    "BE": "am is are was were be been being 're 'm isn't aren't wasn't weren't",
    "HAVE": "has have had having 've hasn't haven't hadn't",
    "DO": "do does did don't doesn't didn't",
    "DEGREE": "more most less least very",
    "NOT": "not n't never",
    "NOUN": "%",
}
SMALL_WORDS = frozenset(" ".join(_CLOSED_CLASSES.values()).split())
_SUFFIXES = {
    "PLURAL": "s",
    "NOUN": "ss us is",
    "ADVERB": "ly",
    "GERUND": "ing",
    "PARTICIPLE": "ed",
    "ADJECTIVE": "ous ive able ible ful less ical",
}
# Words that are common in any English and in no other language.
_TELLTALES = "the of and that with this you it have not from are be by they which his she"


@cache
def load_lexicon() -> tuple[_fast.Table, Array]:
    packed = resources.files(__package__).joinpath("english.txt.gz").read_bytes()
    lines = [line.partition(b" ")[::2] for line in gzip.decompress(packed).splitlines()]
    lines += [(name.encode(), words.encode()) for name, words in _CLOSED_CLASSES.items()]
    table = _fast.Table()
    listed = [(Tag[name.decode()], table.split(words)) for name, words in lines]
    tags = np.empty(len(table), np.uint8)
    for tag, ids in listed:
        tags[ids] = tag
    return table, tags


def _lowered(words: Ragged) -> Ragged:
    return Ragged(np.frombuffer(words.values.tobytes().lower(), np.uint8), words.offsets)


def guess_tags(words: Ragged) -> Array:
    """Tags from spelling alone."""
    data, lengths = np.append(words.values, np.zeros(6, np.uint8)), words.lengths
    starts, stops = words.offsets[:-1], words.offsets[1:]
    tail = np.zeros(len(words), np.uint32)
    for back in range(4, 0, -1):
        tail = tail << 8 | data[stops - back] | 32
    tags = np.full(len(words), Tag["NOUN"], np.uint8)
    for name, suffixes in _SUFFIXES.items():
        for suffix in suffixes.encode().split():
            ending = tail & np.uint32(256 ** len(suffix) - 1)
            tags[(ending == int.from_bytes(suffix, "big")) & (lengths > len(suffix) + 2)] = Tag[
                name
            ]
    first = data[starts]
    is_number = (first - np.uint8(ord("0")) < 10) | (first == INTEGER_MARK[0])
    maybe = np.flatnonzero((first == ord("N")) & (lengths >= 6))
    is_number[maybe] = (data[starts[maybe, None] + np.arange(6)] == list(b"NUMBER")).all(axis=1)
    tags[is_number] = Tag["NUMBER"]
    # "well-known" and "30-year" describe something, but "il-6" and "1914-18" don't.
    ends_in_digit = data[stops - 1] - np.uint8(ord("0")) < 10
    tags[words.any(words.values == ord("-")) & ~ends_in_digit] = Tag["ADJECTIVE"]
    # Beyond ASCII, these first bytes cover the punctuation, symbol and emoji blocks.
    is_letter = ((first | 32) - np.uint8(ord("a")) < 26) | (first > 0xC2)
    is_letter &= ~np.isin(first, (0xE2, 0xEF, 0xF0))
    tags[~(is_letter | is_number) | (lengths == 0)] = Tag["OTHER"]
    return tags


def tag_words(words: Ragged) -> Array:
    """Each word's likeliest tag, whatever its case."""
    table, lexicon_tags = load_lexicon()
    tags = guess_tags(words)
    found = table.find(*_lowered(words).spans)
    listed = (found >= 0) & (tags != Tag["NUMBER"])
    tags[listed] = lexicon_tags[found[listed]]
    return tags


def is_english(words: Ragged, counts: Array) -> bool:
    """The telltale words are about a fifth of English text."""
    telltales = words_of(_TELLTALES.split())
    short = np.flatnonzero(words.lengths <= telltales.lengths.max())
    found = telltales.table().find(*_lowered(words.take(short)).spans)
    return bool(counts[short[found >= 0]].sum() > 0.06 * counts.sum())
