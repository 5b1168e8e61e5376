"""From files and sentences to ids, counts and Hellinger rows."""

import bz2
import csv
import gzip
import json
import lzma
import re
import unicodedata

import numpy as np
import pytest
from conftest import LEE, write_tokens
from gensim.test.utils import datapath
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from support import twins
from support.reading import read

from sumparts import RawText, tokenize
from sumparts.counts import cooccurrence
from sumparts.counts.counters import CorpusCounter, Request
from sumparts.counts.weighting import Weighting, window_of
from sumparts.limits import MAX_TOKEN_BYTES
from sumparts.recipes import choose_recipe
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text import sources
from sumparts.text.corpus import Corpus
from sumparts.text.encoded import read_text
from sumparts.text.vocabulary import Vocabulary

TEXT = "Zoë’s café opened in 1999.\nIt wasn't “naïve”, she said.\n"
TOKENS = [
    ["zoë", "'s", "café", "opened", "in", "1999", "."],
    ["it", "wasn't", "“", "naïve", "”", ",", "she", "said", "."],
]
texts = st.lists(
    st.sampled_from([" ", "\n", "\r", "\xa0", "\u2028", "\ufeff", "'s", "İ", "Σ", "e\u0301", "9"])
    | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=5),
    max_size=30,
).map("".join)


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("The B52s flew 3.5 km!", "the bNUMBERs flew NUMBER . NUMBER km !"),
        ("a well-known (old) dog's", "a well - known ( old ) dog 's"),
        ("हिन्दी भाषा। २०२४", "हिन्दी भाषा । NUMBER"),
        ("Привет, МИР", "привет , мир"),
        ("می\u200cخواهم", "می\u200cخواهم"),
        ("hy\xadphen\u200bzero 👍🏽", "hyphen zero 👍🏽"),
        ("", ""),
    ],
)
def test_the_papers_tokenizer(text, tokens):
    assert tokenize(text, "paper") == tokens.split()


@given(texts)
def test_tokens_have_no_space_and_ignore_normal_form(text):
    tokens = tokenize(text)
    assert all(token.split() == [token] for token in tokens)
    assert tokenize(unicodedata.normalize("NFD", text)) == tokens


@given(text=texts, block=st.integers(4, 64))
def test_compiled_reader_agrees_with_python(isa, tmp_path, text, block):
    (path := tmp_path / "text").write_bytes(text.encode())
    lines = text.replace("\r", "\n").split("\n")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sources, "BLOCK_BYTES", block)
        assert (
            read(RawText(path)) == list(RawText(path)) == list(filter(None, map(tokenize, lines)))
        )
        split = (line.replace("\ufeff", "").split() for line in lines)
        assert read(None, path) == list(filter(None, split))


@given(data=st.binary(max_size=80), raw=st.booleans())
def test_any_bytes_are_read_or_refused_by_name(tmp_path, data, raw):
    (path := tmp_path / "bytes").write_bytes(data)
    corpus = (RawText(path), None) if raw else (None, path)
    try:
        sentences = read(*corpus)
    except ValueError as error:
        assert re.search(r"bytes is not (utf-8 )?text", str(error))
        assert data.count(0) > 2 or data.decode(errors="replace").encode() != data
    else:
        assert all(token for sentence in sentences for token in sentence)
        assert data.decode().encode() == data


@pytest.mark.parametrize(
    ("name", "data", "encoding"),
    [
        ("crlf", TEXT.replace("\n", "\r\n").encode(), "utf-8"),
        ("cr", TEXT.replace("\n", "\r").encode(), "utf-8"),
        ("mark", TEXT.encode("utf-8-sig"), "utf-8"),
        ("blank", ("\n \n" + TEXT.replace("\n", "\n\t\n")).encode(), "utf-8"),
        ("unfinished", TEXT.strip().encode(), "utf-8"),
        ("decomposed", unicodedata.normalize("NFD", TEXT).encode(), "utf-8"),
        ("windows", TEXT.encode("cp1252"), "cp1252"),
        ("wide", TEXT.encode("utf-16"), "utf-16"),
        ("a.gz", gzip.compress(TEXT.encode(), mtime=0), "utf-8"),
        ("a.bz2", bz2.compress(TEXT.encode()), "utf-8"),
        ("a.XZ", lzma.compress(TEXT.encode()), "utf-8"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them(tmp_path, name, data, encoding):
    (path := tmp_path / name).write_bytes(data)
    assert read(RawText(path, encoding)) == list(RawText(path, encoding)) == TOKENS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_another_encoding_names_the_file_and_the_option(tmp_path, encoding):
    (tmp_path / "a.txt").write_text(TEXT, "utf-8")
    (tmp_path / "b.txt").write_text(TEXT, encoding)
    for reader in (read, list):
        with pytest.raises(ValueError, match=r"b\.txt is not utf-8.*encoding="):
            reader(RawText(tmp_path))


def test_a_cut_archive_is_named(tmp_path):
    (path := tmp_path / "cut.gz").write_bytes(gzip.compress(TEXT.encode())[:-12])
    with pytest.raises(OSError, match=r"cut\.gz can't be read"):
        read(RawText(path))


def test_folders_are_walked_in_order_without_hidden_files(tmp_path):
    for name in ("b/2", "b/1", "a", ".hidden", ".git/config", "c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(name.replace("1", "x").replace("2", "y"))
    assert ["".join(line) for line in RawText(tmp_path)] == ["a", "b/x", "b/y", "c"]
    with pytest.raises(FileNotFoundError, match="absent"):
        RawText([tmp_path, tmp_path / "absent"])


def test_wikipedia_dump_loses_markup_and_keeps_the_rest():
    tokens = [
        t
        for line in RawText(datapath("bgwiki-latest-pages-articles-shortened.xml.bz2"))
        for t in line
    ]
    assert {"календар", "1582", ",", "в"} <= set(tokens)
    assert not {"mediawiki", "revision", "contributor"} & set(tokens)


def test_a_token_past_the_limit_is_refused(tmp_path):
    for size in (MAX_TOKEN_BYTES + 1, 12 * MAX_TOKEN_BYTES):
        (path := tmp_path / "blob").write_text("a " + "x" * size)
        with pytest.raises(ValueError, match="blob has a token past the limit"):
            read(None, path)
    with pytest.raises(ValueError, match="past the limit"):
        read([["x" * (MAX_TOKEN_BYTES + 1)]])


def test_byte_ranges_hold_whole_lines(tmp_path, lee):
    parts = sources.TextFile(str(write_tokens(tmp_path / "t", lee[:30]))).split(2_000)
    assert len(parts) > 5
    assert [sentence for part in parts for sentence in read(Corpus([part]))] == lee[:30]


@pytest.mark.parametrize(
    ("name", "options", "before"),
    [
        ("t.csv", {}, ""),
        ("t.csv", {"quoting": csv.QUOTE_ALL}, "\ufeff"),
        ("t.csv", {"delimiter": ";"}, "sep=;\r\n"),
        ("t.csv", {}, "Survey answers,,\r\n,,\r\n"),
        ("t.tsv", {"delimiter": "\t"}, ""),
    ],
)
def test_a_column(tmp_path, name, options, before):
    with open(tmp_path / name, "w", encoding="utf-8", newline="") as file:
        file.write(before)
        rows = [["id", " Text", "x"], [1, TEXT, "no"], [], [2, "", "no"], [3, 'a; "b"', "no"]]
        csv.writer(file, **options).writerows(rows)
    corpus = RawText(tmp_path / name, column="text")
    assert read(corpus) == list(corpus) == [TOKENS[0] + TOKENS[1], ["a", ";", '"', "b", '"']]


def test_json_lines_and_unquoted_tsv(tmp_path):
    records = [{"id": 0}, {"text": TEXT}, {"text": None}, {"text": 12}]
    (tmp_path / "t.jsonl").write_text("\ufeff" + "\r\n\r\n".join(map(json.dumps, records)), "utf-8")
    assert read(RawText(tmp_path / "t.jsonl", column="text")) == [TOKENS[0] + TOKENS[1], ["12"]]
    (tmp_path / "t.tsv").write_text('text\tid\n"open\t1\nnext\t2\n')
    assert read(RawText(tmp_path / "t.tsv", column="text")) == [['"', "open"], ["next"]]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("t.csv", "id,body\n1,a\n", "no column 'text'; its columns are 'id', 'body'"),
        ("t.jsonl", '{"id": 1, "body": "a"}\n', "its columns are 'id', 'body'"),
        ("t.csv", "id,text\n1,a\n2,b, c\n", "line 3: more cells"),
        ("t.csv", 'id,text\n1,"open\n2,b\n', "line 2"),
        ("t.csv", "text,text\na,b\n", "more than one column"),
        ("t.jsonl", '{"text": "a"}\n{"text"\n', "line 2: not JSON"),
        ("t.jsonl", '{"text": ["a"]}\n', "line 1: 'text' is not text"),
    ],
)
def test_bad_tables(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        read(RawText(tmp_path / name, column="text"))


def test_fingerprint_ignores_order_and_form_but_not_content(lee, lee_file, tiny_blocks):
    def fingerprint(*corpus):
        return read_text(Corpus.of(*corpus), Pool(), MemoryBudget()).fingerprint

    same = (
        fingerprint(lee),
        fingerprint(lee[::-1]),
        fingerprint(None, lee_file),
        fingerprint(RawText(LEE)),
    )
    assert len(set(same)) == 1
    others = [lee[1:], [*lee, lee[0]], [lee[0][::-1], *lee[1:]], [lee[0] + lee[1], *lee[2:]]]
    assert len({same[0], *map(fingerprint, others)}) == 5


@pytest.mark.parametrize("name", ["paper", "tuned"])
def test_counts_are_exact_across_blocks_batches_and_shards(
    isa, monkeypatch, tmp_path, lee, tiny_blocks, name
):
    monkeypatch.setattr(cooccurrence, "MOST_BATCH_TOKENS", 211)
    monkeypatch.setattr(sources, "BLOCK_BYTES", 300)
    sentences = [sentence[:150] for sentence in lee[:8]]
    window, budget = window_of(choose_recipe(name, window=7), 20), MemoryBudget()
    with Pool(3) as pool:
        whole = CorpusCounter(
            Corpus.of(None, write_tokens(tmp_path / "t", sentences)), pool, budget
        )
        vocabulary = Vocabulary.empty().grown(whole.text, 2, None, None)
        request = Request(vocabulary.words, window, None)
        count_blocks = whole.count(request)[0]
        shards = [
            CorpusCounter(Corpus.of(part), pool, budget).count(request)[0]
            for part in (sentences[:3], sentences[3:])
        ]
        added = cooccurrence.add_counts(shards, len(vocabulary), window, pool, budget, 0)
    ids = [
        [vocabulary.keys.index(w) for w in sentence if w in vocabulary.keys]
        for sentence in sentences
    ]
    expected = twins.count(ids, len(vocabulary), window.weights, window.contexts)
    for found in (count_blocks, added):
        assert_array_equal(cooccurrence.to_csr(found, window.columns).toarray(), expected)
    if name == "paper":  # eq. 1 to 4
        rows = Weighting.of(choose_recipe(name), window, vocabulary.counts).rows(
            [b.read() for b in count_blocks]
        )
        roots = np.sqrt(expected / expected.sum(axis=1, keepdims=True).clip(1))
        assert_allclose(sparse.csr_matrix(rows, expected.shape).toarray(), roots, atol=1e-6)
