"""A table is a table under any name, and prose is never one."""

from pathlib import Path

import pytest
from conftest import LEE
from support.reading import read

from sumparts import DocumentModel, RawText, SumModel
from sumparts.cli import main

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = [("who", "text"), ("Quixley", "It boils"), ("Zelda", '"Fast, and quiet"')]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("delimiter", "\t,;|")
@pytest.mark.parametrize("title", ["", "Our reviews\r\n\r\n"])
def test_a_table_saved_as_text_needs_its_column(tmp_path, encoding, delimiter, title):
    content = title + "".join(delimiter.join(row) + "\r\n" for row in ROWS)
    (path := tmp_path / "Book1.txt").write_bytes(content.encode(encoding))
    for reader in (read, DocumentModel):
        with pytest.raises(ValueError, match="Its columns are 'who', 'text'"):
            reader(RawText(path, encoding))
    assert read(RawText(path, encoding, "text")) == [["it", "boils"], ["fast", ",", "and", "quiet"]]


@pytest.mark.parametrize(
    "content",
    [
        "id, text\n1, a\n2, b\n",
        "\tid\ttext\n0\t7\ta\n1\t8\tb\n",
        "time\tHow did you like your stay?\ttext\n9:00\tA lot.\ta\n",
        "id\ttext\n" + f"1\t{'long ' * 2000}\n" * 2,
        '{"id": 1, "text": "a"}\n',
    ],
)
def test_other_tables(tmp_path, content):
    (path := tmp_path / "t.txt").write_text(content)
    with pytest.raises(ValueError, match="is a table"):
        read(RawText(path))


@pytest.mark.parametrize(
    "content",
    [
        "Yes, sir\nNo, madam\nWell, then\n",
        "Roses are red,\nViolets are blue,\nSugar is sweet,\n",
        "red , green\ntea , jam\n",
        "It cost 1,000\nIt took 2,500\nWe sold 3,000\n",
        "Chapter\tOne\n\tIt was dark.\n\tThen it rained.\n",
        "Ann\tgood day\nBo\thello\nAnn\tgoodbye\n",
        "1\tThe first sentence\n2\tThe second\n",
        "doc1\tred wine\ndoc2\tgreen tea\n",
        "__label__a\tred wine\n__label__b\tgreen tea\n",
        "__label__a red,white\n__label__b green,black\n",
        "| name | use |\n| --- | --- |\n| tea | drink |\n",
        "Hello,world\nThis is how it goes on\nand on\n",
    ],
)
def test_prose_and_labelled_lines_are_read(tmp_path, content):
    (path := tmp_path / "t.txt").write_text(content)
    assert len(read(RawText(path))) == content.count("\n")


def test_an_update_reads_the_same_column_but_takes_prose(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("who\ttext\n" + "ann\tthe red cat\n" * 9)
    Path("b.txt").write_text("who\ttext\n" + "bob\tthe blue dog\n" * 9)
    assert main(["train", "a.txt", "--column", "text", "--epochs", "0", "-o", "m"]) == 0
    (model := SumModel.load("m")).train(RawText("b.txt"))
    assert main(["train", "b.txt", "--update", "m", "-o", "m"]) == 0
    for keys in (model.wv.index_to_key, SumModel.load("m").wv.index_to_key):
        assert set(keys) == {"the", "red", "cat", "blue", "dog"}
    Path("c.txt").write_text(Path(LEE).read_text()[:9000])
    assert main(["train", "c.txt", "--update", "m", "-o", "m"]) == 0


def test_a_csv_file_is_not_taken_for_tokens(tmp_path):
    (path := tmp_path / "t.csv").write_text("who,text\nQuixley,it boils\n")
    with pytest.raises(ValueError, match="is a table"):
        read(corpus_file=path)
    assert read(corpus_file=path.rename(tmp_path / "t.txt"))[1] == ["Quixley,it", "boils"]
