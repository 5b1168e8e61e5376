"""English words that frame a request. Documents seldom have them, so they would pass for terms."""

from sumparts.arrays import Ragged
from sumparts.text.keys import words_of

# None that is often a name in lower case, as "us", "who" and "may" are.
_WORDS = """
    i i'm i'd i've i'll me my we our you your he she him his her they them their there
    what which whom whose when where why how whether if
    can cannot can't could would should shall will must might
    am is are was were be been being has have had having do does did don't doesn't didn't
    the this that these those any some such anyone anybody anything someone something
    about also but just like or please rather so than then very
"""


def small_words(lowercase: bool) -> Ragged:
    words = _WORDS.split()
    return words_of(words if lowercase else [*words, *map(str.capitalize, words)])
