"""Reading on many threads: its kernels against their twins, and files cut into stretches."""

import gzip

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import twins, twins_counting

from sumparts import RawText, _fast
from sumparts.arrays import Ragged
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text import blocks, pieces, sources
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.keys import keys_of, words_of
from sumparts.text.tokenizer import Tokenizer
from sumparts.text.vocabulary import Vocabulary

AWKWARD = "aS9_'s.-+%@#/:wäÄßİıΣσς«»—‐’…½²٣\u0301\u00ad\u200d\u00a0\u3000\u1100\u1161가中。😀\x01"


def test_split_tells_apart_tokens_that_begin_alike(isa):
    random = np.random.default_rng(0)
    words = [b"a" * size + end for size in range(15) for end in (b"\0", b"!", b"a\0", b"b")]
    text = b" ".join(words[i] for i in random.integers(len(words), size=3_000))
    ids = (table := _fast.Table()).split(text)
    assert (ids.tolist(), Ragged.of_table(table)[0].strings()) == twins.split(text)


@given(st.lists(st.lists(st.binary(max_size=9) | st.just(b"common"), max_size=90), max_size=6))
def test_shared_table(batches):
    batches = [(strings, range(len(strings)), -99 * n) for n, strings in enumerate(batches)]
    table = _fast.SharedTable()

    def add(batch):
        strings = Ragged.of_bytes(batch[0])
        return table.add(strings.values, strings.offsets, np.array(batch[1], np.int64), batch[2])

    with Pool(3) as pool:
        given_ids = pool.run(add, batches)
    data, offsets, counts, ranks, ids = table.contents()
    strings = Ragged(data, offsets).strings()
    found = dict(zip(strings, zip(counts, ranks, strict=True), strict=True))
    assert found == twins_counting.shared_table(batches)
    string_of = dict(zip(ids, strings, strict=True))
    assert [[string_of[i] for i in some] for some in given_ids] == [batch[0] for batch in batches]


@given(st.lists(st.integers(0, 9), max_size=70), st.integers(0, 2**64 - 1))
def test_join_hashes(ids, state):
    hashes = np.random.default_rng(0).integers(2**63, size=10).astype(np.uint64)
    rest = _fast.hash_sentences(np.array(ids, np.int32), hashes, 0)[1]
    assert _fast.join_hashes(state, rest, len(ids)) == twins.hash_sentences(ids, hashes, state)[1]


@given(st.lists(st.text("a+%ä«中ß😀", max_size=6), max_size=9), st.booleans())
def test_respell(strings, technical):
    respellings, table = {"ä": "", "«": " « ", "中": "x"}, np.ones(1 << 16, np.uint64)
    for old, new in respellings.items():
        table[ord(old)] = int.from_bytes(new.encode(), "little") | len(new.encode()) + 1 << 56
    given_strings = words_of(strings)
    *new, left = _fast.respell(given_strings.values, given_strings.offsets, table, technical)
    found = [None if i in left else string for i, string in enumerate(keys_of(Ragged(*new)))]
    assert found == twins_counting.respell(strings, respellings, technical)


def assert_split_as_one_by_one(strings, tokenizer):
    lines, line_of = pieces.token_lines(words_of(strings), tokenizer)
    lines = [[token.decode() for token in line.split()] for line in lines.split(b"\n")]
    assert [lines[line] for line in line_of] == list(map(tokenizer, strings))


@pytest.mark.parametrize("lowercase", [True, False])
@pytest.mark.parametrize("rule", ["paper", "technical", "icu"])
@settings(max_examples=20)
@given(st.lists(st.text(AWKWARD, min_size=1, max_size=7), min_size=30, max_size=60))
def test_pieces_are_split_as_one_by_one(rule, lowercase, strings):
    assert_split_as_one_by_one(strings, Tokenizer(rule, lowercase))


@pytest.mark.parametrize("rule", ["paper", "technical"])
def test_characters_all_over_unicode_are_split_as_one_by_one(rule):
    codes = [*range(128, 0x500), *range(0x500, 0xD800, 37), *range(0xE000, 0x10000, 17)]
    strings = [f"{c}a{c}{c}'s1{c}.{c}" for c in map(chr, codes)]
    assert_split_as_one_by_one(strings, Tokenizer(rule, True))


@given(st.lists(st.sampled_from(["", "a", "a\0", "é", "abcdefgh", "abcdefghj", "abcdefghi", "b"])))
def test_words_that_tie_go_by_spelling(tokens):
    text = read_text(Corpus.of([[*tokens, "a"]]), Pool(), MemoryBudget())
    count = [*tokens, "a"].count
    expected = sorted({*tokens, "a"}, key=lambda word: (-count(word), word.encode()))
    assert Vocabulary.empty().grown(text, 1, None, None).keys == expected


def test_threads_read_plain_and_compressed_files_as_one_would(tmp_path, lee, monkeypatch):
    lines = [" ".join(sentence[:30]) for sentence in lee[:120]]
    texts = {
        "a.gz": "\n".join(lines[:20]),
        "b.txt": "\r\n".join(lines[20:60]),
        "c.txt": lines[60],
        "d.gz": "\n".join(lines[61:90]) + "\n",
        "e.txt": " ".join(lines[90:]),
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes((gzip.compress if "gz" in name else bytes)(text.encode()))
    corpus = RawText(tmp_path, tokenizer="whitespace")
    expected = read_text(Corpus.of(list(corpus)), Pool(), MemoryBudget())
    monkeypatch.setattr(sources, "BLOCK_BYTES", 700)
    monkeypatch.setattr(blocks, "_LEAST_PACKED_BYTES", 1)
    monkeypatch.setattr(blocks, "_FEWEST_PACKED_FILES", 1)
    with Pool(3) as pool:
        found = read_text(Corpus.of(corpus), pool, MemoryBudget())

    def summary(text):
        ids = np.concatenate([block.remap_ids(text.ids_among(text.words)) for block in text.blocks])
        words = text.words.strings(), text.counts.tolist()
        return *words, ids[ids >= 0].tolist(), text.sentences, text.fingerprint

    assert len(found.blocks) > 20
    assert summary(found) == summary(expected)


@pytest.mark.parametrize("text", [b"caf\xc3 \xa9", b"\xc3a\xa9", b"\xc3 x \xa9", b"caf\xc3"])
def test_the_halves_of_a_character_do_not_make_one(tmp_path, text):
    (tmp_path / "bad").write_bytes(b"fine " * 1_000 + text)
    with pytest.raises(ValueError, match="bad is not utf-8"):
        read_text(Corpus.of(None, tmp_path / "bad"), Pool(), MemoryBudget())
