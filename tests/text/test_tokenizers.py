"""The rules for splitting text, in Python and on the compiled path."""

import copy
import json
import pickle
import re
import unicodedata

import numpy as np
import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st
from support.reading import read

from sumparts import RawText, _fast, tokenize
from sumparts.arrays import Ragged
from sumparts.text import sources
from sumparts.text.keys import keys_of
from sumparts.text.numbering import number_strings
from sumparts.text.tokenizer import Tokenizer, join_known, split_query

NAMED_RULES = ["standard", "paper", "technical", "whitespace", "icu"]
ACROSS_SPACES = re.compile(r"New York|\w+")
RULES = [*NAMED_RULES, ACROSS_SPACES, str.split]
PARTS = [*"aSe1_.,:/+-#@%&'()!\x01", "++", "'s", "http://", "www.", "1e", "a" * 15, "b" * 62]
ascii_pieces = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)
OTHERS = [*" \n\r\xa0\ufeffİΣé中文\u0301\u0307ﬃＡ１µ’ｶﾞกั⼀ﷺ", "l'", "Qu'", "\x1b[0m", "New York"]
texts = st.lists(st.sampled_from([*PARTS, *OTHERS])).map("".join)


@pytest.mark.parametrize(
    "term",
    """IL-6 p53 covid-19 3.5mg c++ c# c++17 CD4+ snake_case __init__ @user #tag 1,000.50 -3 .05 1e-5
    6.02e+23 12:30 2020-01-31 10.0.0.1:80 v1.2.3 node.js R&D didn't TNF-α ada.l+news@example.org
    https://example.org/a_(b)?q=1&r=2#top www.example.org/""".split(),  # noqa: SIM905
)
@pytest.mark.parametrize("rule", ["standard", "technical"])
def test_a_term_is_kept_and_punctuation_is_split_off(term, rule):
    found = tokenize(f'{term}, ({term}) "{term}"; {term}.', rule, lowercase=False)
    assert found == [term, ",", "(", term, ")", '"', term, '"', ";", term, "."]


@pytest.mark.parametrize(
    ("tokenizer", "lowercase", "text", "tokens"),
    [
        ("technical", True, "IL\u20116's C/C++ a+b--c", "il-6 's c / c++ a + b - - c"),
        ("paper", False, "BOB'S B52s", "BOB 'S BNUMBERs"),
        ("whitespace", True, "A-b,\xa0É", "a-b, é"),
        ("icu", True, "我们喜欢音乐。Hi 3.5", "我们 喜欢 音乐 。 hi 3.5"),
        # Stored models name these rules, so they must not learn what the standard one does.
        *((rule, True, "İz oﬃce l'eau", "i\u0307z oﬃce l'eau") for rule in NAMED_RULES[1:]),
        *((rule, True, "我们喜欢音乐", "我们喜欢音乐") for rule in ("paper", "technical")),
        (re.compile(r"([A-Z]+)-(\d)"), True, "an IL-6", "il-6"),
        (lambda text: iter(text.split("|")), False, "A| ||b", "A b"),
        ("paper", True, "half \ud83d", "half ?"),
    ],
)
def test_rules(tokenizer, lowercase, text, tokens):
    assert tokenize(text, tokenizer, lowercase) == tokens.split()


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("我们用IL-6和c++写3.5个。", "我们 用 il-6 和 c++ 写 3.5 个 。"),
        ("私はｺｰﾋｰが好きです", "私 は コーヒー が 好き です"),
        ("ภาษาไทย๑๒", "ภาษา ไทย ๑๒"),
        ("한국어 문장 हिन्दी भाषा", "한국어 문장 हिन्दी भाषा"),
        ("Oﬃce ﬂow Ĳs ＩＬ-６ 5µg ﻻ x²", "office flow ijs il-6 5μg لا x ²"),
        ("İzmir I\u0307ZMİR ırmak", "izmir izmir ırmak"),
        ("L’eau (d'été) jusqu'à aujourd'hui", "l' eau ( d' été ) jusqu' à aujourd'hui"),
        ("\x1b[1;32mINFO\x1b[0m ready", "info ready"),
        ("dell'acqua un'ora", "dell' acqua un' ora"),
        ("I'll o'clock O'Neil ma'am c'mon all's", "i'll o'clock o'neil ma'am c'mon all 's"),
    ],
)
def test_the_default_reads_any_language(text, tokens):
    assert [tokenize(text)] == read(RawText.from_texts([text])) == [tokens.split()]


@given(st.lists(ascii_pieces, max_size=40), st.sampled_from(["paper", "technical"]), st.booleans())
def test_kernel_agrees_with_the_patterns(pieces, rule, lowercase):
    ragged = Ragged.of_bytes(map(str.encode, pieces))
    text = _fast.tokenize_plain(ragged.values, ragged.offsets, rule == "technical", lowercase)
    found = [line.split() for line in text.tobytes().decode().split("\n")[:-1]]
    assert found == [tokenize(piece, rule, lowercase) for piece in pieces]


@given(st.lists(texts, max_size=4), st.sampled_from(RULES), st.booleans(), st.integers(4, 64))
def test_every_path_gives_the_same_tokens(strings, rule, lowercase, block):
    tokenizer = Tokenizer(rule, lowercase)
    lines = [re.sub("[\r\n]", " ", text) for text in strings]
    corpus = RawText.from_texts(lines, rule, lowercase)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_BYTES", block)
        assert read(corpus) == list(corpus) == list(filter(None, map(tokenizer, lines)))
    words, rows = number_strings(strings, tokenizer)
    keys = keys_of(words)
    assert [[keys[i] for i in rows[row]] for row in range(len(rows))] == [*map(tokenizer, strings)]


def test_long_runs_of_flags_and_marks_keep_their_tokens():
    flags = "🇫🇷🇩🇪" * 200
    assert tokenize(flags + "🇫\u0301") == [*["🇫🇷", "🇩🇪"] * 200, "🇫\u0301"]
    marks = "a" + "".join(np.random.default_rng(0).choice([*"\u0301\u0323\u0f73\u093e\u0344"], 999))
    assert tokenize(marks) == [unicodedata.normalize("NFC", marks)]


@pytest.mark.parametrize("rule", [*NAMED_RULES, re.compile("a.", re.I), regex.compile(r"\p{Lu}")])
def test_a_rule_survives_saving(rule):
    tokenizer = Tokenizer(rule, False)
    assert Tokenizer.from_json(json.loads(json.dumps(tokenizer.to_json()))) == tokenizer
    assert len({pickle.loads(pickle.dumps(tokenizer)), tokenizer}) == 1


def test_a_function_is_given_again():
    tokenizer = Tokenizer(lambda text: text.split("|"), False)
    assert copy.deepcopy(tokenizer)("A|b") == ["A", "b"]
    for lost in (Tokenizer.from_json(tokenizer.to_json()), pickle.loads(pickle.dumps(tokenizer))):
        with pytest.raises(ValueError, match=r"load\(path, tokenizer="):
            split_query("a b", {"a", "b"}, lost)
        assert split_query("a", {"a"}, lost) == ["a"]
        assert Tokenizer.from_json(lost.to_json(), tokenizer.rule) == tokenizer
    with pytest.raises(ValueError, match="trained with tokenizer='standard'"):
        Tokenizer.from_json(Tokenizer().to_json(), str.split)


def test_queries_follow_a_rule_across_spaces():
    tokenizer, known = Tokenizer(ACROSS_SPACES), {"in", "new", "york", "new york", "!"}
    assert split_query("in New York", known, tokenizer) == ["in", "new york"]
    assert join_known(["in", "a", "b", "in"], {"in", "a b"}) == ["in", "a b", "in"]
    assert join_known(["a", "b", "c"], {"a b"}) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["spacy"], "no tokenizer 'spacy'"),
        ([3], "tokenizer must be"),
        ([re.compile(b"a")], "tokenizer must be"),
        (["paper", "no"], "lowercase must be"),
        ([str.lower], "must return a list of strings"),
    ],
)
def test_bad_rules(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        tokenize("a", *arguments)


@pytest.mark.parametrize("dash", "\u2010\u2011\u2012\u2013\u2212\uff0d")
def test_a_name_is_the_same_with_any_dash(dash):
    text = RawText.from_texts([f"(IL{dash}6), TNF{dash}\u03b1"])
    assert read(text) == list(text) == [["(", "il-6", ")", ",", "tnf-\u03b1"]]


def test_other_dashes_and_other_rules_still_split():
    assert len(tokenize("1990\u20131995 dose\u2013response")) == 6
    assert tokenize("IL\u20136", "technical") == ["il", "\u2013", "6"]
