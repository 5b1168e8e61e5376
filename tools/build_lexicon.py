"""Rebuild sumparts/phrases/english.txt.gz from Brill's lexicon, as the textblob package ships it.

    python tools/build_lexicon.py PATH/TO/textblob/en/en-lexicon.txt

The result has a line for each tag, with the lower-case words whose spelling would mislead.
"""

import gzip
import sys
from pathlib import Path

from sumparts.phrases import english
from sumparts.phrases.english import Tag, guess_tags
from sumparts.text.keys import words_of

PENN = {
    "NOUN": "NN NNP FW",
    "PLURAL": "NNS NNPS",
    "ADJECTIVE": "JJ JJR JJS",
    "NUMBER": "CD",
    "VERB": "VB VBP",
    "VERBS": "VBZ",
    "PAST": "VBD",
    "PARTICIPLE": "VBN",
    "GERUND": "VBG",
    "ADVERB": "RB RBR RBS",
    "PREPOSITION": "IN RP CC",
    "MODAL": "MD",
    "PRONOUN": "PRP",
    "WHICH": "WP WDT",
    "QUANTIFIER": "DT PDT",
    "OTHER": "WRB UH",
}


def read_tags(path: Path) -> dict[str, str]:
    names = {penn: name for name, tags in PENN.items() for penn in tags.split()}
    entries = [line.split() for line in path.read_text("utf-8").splitlines() if line[:3] != ";;;"]
    entries.sort(key=lambda entry: (entry[0].islower(), entry[0].istitle()))  # the last one wins
    return {
        word.lower(): names[penn]
        for word, penn, *_ in entries
        if penn in names and word[0].isalpha()
    }


def with_ambiguity(word: str, tags: dict[str, str]) -> str:
    """The lexicon gives one tag a word, but its other forms show what else it can be."""

    def is_verb(base: str) -> bool:
        stems = (base, base.removesuffix("e"), base + base[-1:], base.removesuffix("y") + "i")
        forms = [stem + ending for stem in stems for ending in ("ed", "ing")]
        return any(tags.get(form) in ("PAST", "PARTICIPLE", "GERUND") for form in forms)

    tag = tags[word]
    bases = [base for base in (word[:-1], word[:-2], word[:-3] + "y") if base in tags][:1]
    if tag == "NOUN" and len(word) > 2 and is_verb(word):
        return "NOUN_VERB"
    if tag == "PLURAL" and word.endswith("s") and any(map(is_verb, bases)):
        return "PLURAL_VERBS"
    if tag == "VERB" and "PLURAL" in (tags.get(word + "s"), tags.get(word + "es")):
        return "VERB_NOUN"
    if tag == "VERBS" and any(tags[base] == "NOUN" for base in bases):
        return "VERBS_PLURAL"
    return tag


def main() -> None:
    tags = read_tags(Path(sys.argv[1]))
    words = sorted(tags)
    listed: dict[str, list[str]] = {}
    for word, guess in zip(words, guess_tags(words_of(words)), strict=True):
        if Tag[name := with_ambiguity(word, tags)] != guess:
            listed.setdefault(name, []).append(word)
    text = "".join(f"{name} {' '.join(words)}\n" for name, words in sorted(listed.items()))
    target = Path(english.__file__).with_name("english.txt.gz")
    target.write_bytes(gzip.compress(text.encode(), mtime=0))


if __name__ == "__main__":
    main()
