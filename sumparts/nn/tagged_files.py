"""Files with a token on each line: CoNLL-U, or else plain columns."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from conllu.exceptions import ParseException
from conllu.models import Token, TokenList
from conllu.parser import DEFAULT_FIELDS, parse_id_value

from sumparts.files.opening import inner_suffix, shown_name
from sumparts.nn.reading import placed, tokens_of
from sumparts.nn.token_columns import Lines, column_sentences

LABEL_FIELDS = ("upos", "xpos", "feats", "deprel", "misc")

_FIRST_CONLLU_LINE = re.compile(r"(1|1-\d+|0\.1)(\t[^\t]*){9}")


@dataclass
class ConlluSentence:
    """Fields are kept as text, so that writing changes nothing but the labels."""

    comments: list[str] = field(default_factory=list)
    rows: list[Token] = field(default_factory=list)

    @classmethod
    def of(cls, tokens: Sequence[str]) -> "ConlluSentence":
        forms = [" ".join(token.split()) for token in tokens]  # a tab would start a new field
        blank = dict.fromkeys(DEFAULT_FIELDS, "_")
        rows = [Token(blank, id=number, form=form) for number, form in enumerate(forms, 1)]
        return cls([f"# text = {' '.join(forms)}"], rows)

    @property
    def words(self) -> list[Token]:
        """Without the ranges of contractions, and the empty nodes."""
        return [row for row in self.rows if isinstance(row["id"], int)]

    @property
    def tokens(self) -> list[str]:
        return [word["form"] for word in self.words]

    def text_with(self, name: str, labels: Sequence[Any]) -> str:
        for word, label in zip(self.words, labels, strict=True):
            word[name] = " ".join(str(label).split()) or "_"
        return "".join(f"{line}\n" for line in self.comments) + TokenList(self.rows).serialize()


def is_conllu(source: Any, lines: Lines) -> bool:
    first = next((line for _, line in lines if line.strip() and line[0] != "#"), "")
    has_ids = any(line.startswith(("# sent_id =", "# text =")) for _, line in lines[:5])
    is_named = inner_suffix(shown_name(source)) == ".conllu"
    return is_named or has_ids or bool(_FIRST_CONLLU_LINE.fullmatch(first.strip()))


def _blocks(lines: Lines) -> Iterator[Lines]:
    for is_text, block in groupby(lines, lambda line: bool(line[1].strip())):
        if is_text:
            yield list(block)


def conllu_sentences(lines: Lines) -> Iterator[ConlluSentence]:
    for block in _blocks(lines):
        sentence, count = ConlluSentence(), 0
        for place, line in block:
            if line.startswith("#"):
                sentence.comments.append(line)
                continue
            fields = [text.strip(" ") for text in line.strip().split("\t")]
            if len(fields) != len(DEFAULT_FIELDS) or not all(map(str.strip, fields)):
                raise ValueError(
                    f"{place}: A CoNLL-U line has 10 fields between tabs, with _ for an empty "
                    f"one, but this has {sum(map(bool, map(str.strip, fields)))}: {line!r:.60}."
                )
            try:
                number = parse_id_value(fields[0])
            except ParseException:
                number = None
            count += not isinstance(number, tuple)
            if not isinstance(number, tuple) and number != count:
                raise ValueError(
                    f"{place}: Expected the word number {count}, not {fields[0]!r:.20}. "
                    "Words count from 1, and a blank line ends each sentence."
                )
            sentence.rows.append(Token(zip(DEFAULT_FIELDS, [number, *fields[1:]], strict=True)))
        if tokens_of(sentence.tokens, f"The sentence at {block[0][0]},"):
            yield sentence


def read_tagged(source: Any, name: str, encoding: str) -> list[tuple[list[str], list[str]]]:
    """Each sentence's tokens and labels. `name` is the field of CoNLL-U that has the labels."""
    lines = placed(source, "line", encoding)
    if is_conllu(source, lines):
        return [(s.tokens, [word[name] for word in s.words]) for s in conllu_sentences(lines)]
    return column_sentences(lines)
