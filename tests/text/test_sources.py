"""Where text comes from: pipes, URLs, archives, folders and columns in memory."""

import gzip
import http.server
import io
import sys
import threading
import zipfile
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import smart_open
from gensim.models.word2vec import LineSentence, PathLineSentences
from support.reading import pipe, read

from sumparts import RawText
from sumparts.files.opening import shown_name
from sumparts.text import sources
from sumparts.text.corpus import Corpus
from sumparts.text.sources import TextFile
from sumparts.text.tokenizer import PAPER

TEXT, ROWS = "good café\nbad film\n", [["good", "café"], ["bad", "film"]]
PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
PAGE = """<!DOCTYPE html><html><head><style>p {}</style><script>var x = "<p>";</script></head>
<body><!-- no --><div>go<b>od</b>
caf&eacute;<p>bad&nbsp;film<svg><style>a</style><text>no</text></svg></div>"""


def zipped(members):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def every_reader(source):
    """What RawText, corpus_file and LineSentence find in the source that `source` makes."""
    raw = read(RawText(source())), list(RawText(source()))
    return [*raw, read(None, source()), read(LineSentence(source()))]


@pytest.mark.parametrize("suffix", ["", ".gz", ".bz2", ".xz", ".zst"])
def test_home_paths_and_compressions(tmp_path, monkeypatch, suffix):
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    with smart_open.open(f"~/a.txt{suffix}", "wb") as file:
        file.write(TEXT.encode())
    assert every_reader(lambda: f"~/a.txt{suffix}") == [ROWS] * 4
    assert every_reader(lambda: f"file://{tmp_path}/a.txt{suffix}") == [ROWS] * 4
    assert read(PathLineSentences(tmp_path)) == read(RawText("~")) == ROWS


def test_urls(tmp_path, monkeypatch):
    pytest.importorskip("requests")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    (tmp_path / "a.gz").write_bytes(gzip.compress(TEXT.encode()))
    (tmp_path / "a.zip").write_bytes(zipped({"a": TEXT}))
    handler = partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        assert every_reader(lambda: f"{site}/a.gz?signed=1") == [ROWS] * 4
        assert read(RawText(f"{site}/a.zip")) == ROWS
        with pytest.raises(OSError, match="absent") as error:
            read(RawText(f"{site}/absent?key=secret"))
        assert "secret" not in str(error.value)
        server.shutdown()


def test_open_files_are_read_again_and_left_open(tmp_path):
    (path := tmp_path / "a.gz").write_bytes(gzip.compress(TEXT.encode()))
    with gzip.open(path) as binary, gzip.open(path, "rt", encoding="utf-8") as text:
        for file in (binary, text, io.StringIO(TEXT), io.BytesIO(TEXT.encode())):
            assert every_reader(lambda file=file: file) == [ROWS] * 4
    assert read(RawText(io.StringIO("text\n" + TEXT), "utf-16", "text")) == ROWS
    with open(path, "rb") as file, pytest.raises(ValueError, match="compressed with gzip"):
        read(RawText(file))
    assert not Corpus.of(None, io.StringIO(TEXT)).can_reopen


@pytest.mark.parametrize("data", [TEXT.encode(), PAGE.encode(), zipped({"a": TEXT})], ids=len)
def test_pipes(data):
    with pipe(data) as path:
        assert read(RawText(path)) == ROWS


def test_html_loses_its_markup_and_is_never_cut_into_shards(tmp_path):
    (path := tmp_path / "a.HTM").write_text(PAGE[15:], "utf-16")
    assert read(RawText(path, "utf-16")) == ROWS
    path.write_text(PAGE, "utf-8")
    assert len(TextFile(str(path), tokenizer=PAPER).split(9)) == 1
    assert "<body><!--" in read(None, path)[1]  # pre-tokenised text are what they are


def test_an_archive_is_read_as_a_folder(tmp_path, caplog):
    members = {"d/b.txt.gz": gzip.compress(b"bad film"), "d/a": "good café", "d/": "", "e.png": PNG}
    members |= {"__MACOSX/d/._a": "no", "inner.zip": zipped({"a": "no"})}
    (path := tmp_path / "a.zip").write_bytes(zipped(members))
    assert read(RawText(path)) == ROWS
    assert "skipped 2 files" in caplog.text
    path.write_bytes(zipped({"t.csv": "id,text\n1,good café\n2,bad film"}))
    assert read(RawText(path, column="text")) == ROWS
    with pytest.raises(ValueError, match=r"t\.csv is a table.*'id', 'text'"):
        read(RawText(path))
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(ValueError, match=r"a\.zip can't be read as a zip"):
        read(RawText(path))


def test_a_folders_other_files_are_skipped_and_counted(tmp_path, caplog, model):
    for name in ("fig.PNG", "paper.pdf.gz", "Thumbs.db"):
        (tmp_path / name).write_bytes(PNG)
    with pytest.raises(ValueError, match=r"has no text files.*fig\.PNG"):
        read(RawText(tmp_path))
    (tmp_path / "a").write_text(TEXT, "utf-8")
    model.save(tmp_path / "earlier-run", trainable=False)
    assert read(RawText(tmp_path)) == read(PathLineSentences(tmp_path)) == ROWS
    assert "skipped 3 files that are not text" in caplog.text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PNG, "an image"),
        (b"\xff\xd8\xff\xe0", "an image"),
        (rb"{\rtf1\ansi a}", "an RTF"),
        (b"%PDF-1.4\n1 0 obj", "a PDF"),
        (zipped({"[Content_Types].xml": ""}), "Word or Excel"),
        (gzip.compress(b"a", mtime=0), r"gzip.*\.gz"),
        (np.random.default_rng(0).bytes(9_999), "a binary file"),
        (TEXT.encode("utf-16"), "encoding='utf-16'"),
        (TEXT.encode("utf-16-be"), "encoding='utf-16-be'"),
        ("Привет, мой милый мир".encode("utf-16-le"), "encoding='utf-16-le'"),
        (TEXT.encode("utf-32"), "encoding='utf-32'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("options", [{}, {"encoding": "latin-1"}, {"column": "text"}])
def test_what_is_not_text_is_named(tmp_path, data, cause, options):
    (path := tmp_path / "a.txt").write_bytes(data)
    with pytest.raises(ValueError, match=rf"a\.txt.*{cause}") as error:
        read(RawText(path, **options))
    assert "cp1252" not in str(error.value)


def test_stray_nul_bytes_and_surrogates(tmp_path):
    (path := tmp_path / "a").write_bytes(b"a \0 b\n" + b"\0" * 99)
    assert read(LineSentence(path)) == read(None, path) == list(LineSentence(path))
    assert read(RawText(path)) == [["a", "b"]]
    assert read([["a", "\ud83d", "\ude00"]]) == [["a", "\ud83d", "\ude00"]]


@pytest.mark.parametrize(
    "column",
    [
        list,
        iter,
        lambda texts: np.array([text or np.nan for text in texts], object),
        lambda texts: pd.Series(texts, [5, 3, 4]),
        lambda texts: pd.Series(texts, dtype="string"),
        lambda texts: pd.Series(texts, dtype="category"),
        pl.Series,
        pa.array,
        lambda texts: pa.chunked_array([texts[:1], texts[1:]]),
    ],
)
def test_columns_in_memory(column):
    texts = ["Good café", None, "bad film"]
    assert (
        read(RawText.from_texts(column(texts))) == list(RawText.from_texts(column(texts))) == ROWS
    )
    with pytest.raises((FileNotFoundError, TypeError), match="from_texts"):
        RawText(column(texts))


def test_what_is_no_column_of_strings():
    for texts, message in [
        ("one text", "many strings"),
        (pd.DataFrame({"text": ["a"]}), "one column"),
        (pa.table({"text": ["a"]}), "one column"),
        (["a", 3], "Text 1 is 3"),
        ([["a"]], "need no RawText"),
    ]:
        with pytest.raises(TypeError, match=message):
            list(RawText.from_texts(texts))
    for text in ("see https://example.org", "https://example.org is down", "a " * 9_999):
        with pytest.raises(FileNotFoundError, match="from_texts"):
            RawText([text])
    corpus = RawText.from_texts(iter(["a"]))
    assert list(corpus) == [["a"]]
    with pytest.raises(RuntimeError, match="read already"):
        list(corpus)


@pytest.mark.parametrize(
    ("given", "shown"),
    [
        ("https://ann:secret@example.org/a.txt?secret#secret", "https://example.org/a.txt"),
        ("https://example.org:80/a@b.txt", "https://example.org:80/a@b.txt"),
        ("s3://key:sec/ret@bucket/why?.txt", "s3://bucket/why?.txt"),
        ("notes/a@b?c=d.txt", "notes/a@b?c=d.txt"),
    ],
)
def test_a_shown_name_has_no_secret(given, shown):
    assert shown_name(given) == shown


def test_a_name_that_text_shares_is_judged_by_content(tmp_path):
    members = {"my corpus.pt": TEXT.encode(), "weights.pt": zipped({"a": "no"})}
    for name, content in members.items():
        (tmp_path / name).write_bytes(content)
    assert read(RawText(tmp_path)) == read(RawText(io.BytesIO(zipped(members)))) == ROWS
    assert read(RawText((tmp_path / "my corpus.pt").as_uri())) == ROWS


@pytest.mark.parametrize(
    "page",
    [
        '<html><head><title/><script src="a"/></head><body><p>good café</p>bad film</body></html>',
        "<html><center>good café</center><center>bad film</center>",
        "<mediawiki><page><ns>0</ns><redirect/><revision><text>#OMDIRIGERING</text></revision>"
        "</page><page><ns>0</ns><revision><text>good [[café]]\nbad film</text></revision></page>"
        "<page><ns>1</ns><revision><text>talk</text></revision></page></mediawiki>",
    ],
    ids=["xhtml", "center", "redirect"],
)
def test_markup(page):
    assert read(RawText(io.StringIO(page))) == ROWS


def test_zstandard_with_its_longest_windows(tmp_path):
    zstd = pytest.importorskip(
        f"{'compression' if sys.version_info >= (3, 14) else 'backports'}.zstd"
    )
    packer = zstd.ZstdCompressor(options={zstd.CompressionParameter.window_log: 28})
    (tmp_path / "a.zst").write_bytes(packer.compress(TEXT.encode()) + packer.flush())
    assert read(RawText(tmp_path)) == ROWS


def test_unspaced_text_is_cut_after_a_sentence(monkeypatch):
    monkeypatch.setattr(sources, "BLOCK_BYTES", 100)
    *blocks, _ = sources.text_blocks(RawText(io.StringIO("天气很好。" * 99)).files())
    assert len(blocks) > 9
    assert all(block.decode().endswith("。") for block in blocks)
