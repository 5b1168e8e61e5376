import pytest

from sumparts import RawText
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.text import sources
from sumparts.text.corpus import Corpus
from sumparts.text.documents import as_documents
from sumparts.text.encoded import read_text

TEXT = "\n\none two\nthree\n\nfour\n \t\n\n\nfive six\nseven"


def fingerprint(corpus):
    return read_text(corpus, Pool(), MemoryBudget()).fingerprint


@pytest.mark.parametrize("block_bytes", [1, 3, 1000])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("documents", "expected"),
    [
        ("lines", "one two|three|four|five six|seven|eight"),
        ("blocks", "one two three|four|five six seven|eight"),
        ("files", "one two three four five six seven|eight"),
    ],
)
def test_each_document_is_an_item(
    tmp_path, monkeypatch, block_bytes, line_end, documents, expected
):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    (tmp_path / "a.txt").write_bytes(TEXT.replace("\n", line_end).encode())
    (tmp_path / "b.txt").write_text("eight\n")
    read = as_documents(Corpus.of(RawText(tmp_path)), documents)
    assert fingerprint(read) == fingerprint(Corpus.of([d.split() for d in expected.split("|")]))


def test_strings_in_memory_are_the_lines_of_a_file():
    read = as_documents(Corpus.of(RawText.from_texts(["a", "b", "", "c"])), "blocks")
    assert fingerprint(read) == fingerprint(Corpus.of([["a", "b"], ["c"]]))


def test_a_choice_that_cannot_be_followed_is_refused():
    with pytest.raises(ValueError, match="needs files"):
        as_documents(Corpus.of([["a"]]), "blocks")
    with pytest.raises(ValueError, match="'lines', 'blocks' or 'files'"):
        as_documents(Corpus.of([["a"]]), "articles")
