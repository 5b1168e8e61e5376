"""One column of a table, however it was saved."""

import csv
import gzip
import io
import json
import tracemalloc

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from reading import pipe, read

from sumparts import RawText
from sumparts.text import json_records
from sumparts.text.tables import column_cells


def cells(content, name="t.csv", column="text"):
    file = io.StringIO(content)
    file.name = name
    return list(column_cells(file, column, "utf-8"))


@pytest.mark.parametrize(
    "content",
    [
        "Text,,\nid,text,stars\n1,a,5\n2,b,1\n",
        "text\nid;text\n1;a\n2;b\n",
        "Sheet:,text,\nid,text,stars\n1,a,5\n2,b,1\n",
        "Exported by,Ada\n\nkind,text\nx,a\ny,b\n",
        "Exported by,Ada\nid,text\n1,a\n2,b\n",
        "Exported,2024-01-31\nkind,text\nx,a\ny,b\n",
        "Survey answers\ntext\na\nb\n",
        "Text\ntext\na\nb\n",
        'id,"my\nnotes",text\n1,x,a\n2,y,b\n',
        '"Survey\nanswers",\nid,"Text\n"\n1,a\n2,b\n',
        '"text"\n"a"\n"b"\n',
        ",text\n0,a\n1,b\n",
        "text,,\na,1,2\nb,3,4\n",
        '"id\ttext\n1\ta\n2\tb\n',
    ],
)
def test_the_header_is_found(content):
    assert cells(content) == cells(content, "t.tsv") == ["a", "b"]


@pytest.mark.parametrize(
    ("content", "columns"),
    [
        ("id,body\n1,text\n2,b\n", "'id', 'body'"),
        ("name;kind\nx;text\ny;image\n", "'name', 'kind'"),
        (",body\n0,text\n", "'body'"),
        ("body\ntext\nb\n", "'body'"),
        ("id,body\ntext,\n", "'id', 'body'"),
        ("Text,,\nid,body,stars\n1,a,5\n", "'id', 'body', 'stars'"),
        ("Text\nid,body,stars\n1,a,5\n", "'id', 'body', 'stars'"),
        ("Text\nid;body\n1;a\n", "'id', 'body'"),
        ('id,body\n1,"a\ntext\nb"\n', "'id', 'body'"),
    ],
)
def test_a_cell_or_a_title_is_no_header(content, columns):
    with pytest.raises(ValueError, match=f"no column 'text'; its columns are {columns}"):
        cells(content)


@pytest.mark.parametrize(
    "texts",
    [['"I loved it', "so so", 'she said no"'], ['"a', *"b" * 300, 'c"'], ['"a" b', '"c"'], ['a"']],
)
@pytest.mark.parametrize("row", ["1\t{}\tpos\n", "1\t{}\n", "{}\tpos\n"])
def test_stray_quotes_merge_no_tsv_rows(texts, row):
    header = row.replace("1", "id").format("text")
    assert cells(header + "".join(map(row.format, texts)), "t.tsv") == texts


@given(st.lists(st.text('ab,;"\n', max_size=6), max_size=5), st.sampled_from(",;\t|"))
def test_what_the_csv_module_writes_is_read_back(texts, delimiter):
    rows = [["id", "text"], *enumerate(texts)]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    assert cells(file.getvalue()) == texts


@given(st.lists(st.none() | st.text(max_size=6)), st.sampled_from([None, 1]), st.integers(1, 9))
def test_json_is_read_across_any_cuts(texts, indent, size):
    records = [{"id": [1.5, float("nan"), True], "text": text} for text in texts]
    one_by_one = "\n".join(json.dumps(record, indent=indent) for record in records)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(json_records, "_JSON_CHARACTERS", size)
        for content in (json.dumps(records, indent=indent), one_by_one):
            assert cells(content, "t.json") == [text or "" for text in texts]


def test_a_json_array_of_strings_needs_no_column(tmp_path, recwarn):
    (path := tmp_path / "t.json").write_text(json.dumps(["a\u00e9 \ud83d", None, "b"]))
    assert read(RawText(path)) == [["aé", "?"], ["b"]]
    assert not recwarn


@pytest.mark.parametrize("content", ['[{"text": "a"}', '[{"text": "a"} {"text": "b"}]', '[{"text'])
def test_broken_json_is_refused(content):
    with pytest.raises(ValueError, match=r"t\.json, line 1: not JSON"):
        cells(content, "t.json")


@pytest.mark.parametrize("form", ["csv", "tsv", "json", "jsonl", "parquet"])
def test_a_table_from_a_pipe_keeps_all_its_rows(form):
    frame = pd.DataFrame({"id": range(700), "text": ["good film", None] * 350})
    data = {
        "csv": lambda: frame.to_csv().encode(),
        "tsv": lambda: frame.to_csv(sep="\t").encode(),
        "json": lambda: frame.to_json(orient="records").encode(),
        "jsonl": lambda: frame.to_json(orient="records", lines=True).encode(),
        "parquet": frame.to_parquet,
    }[form]()
    with pipe(data) as path:
        assert read(RawText(path, column="text")) == [["good", "film"]] * 350


def test_parquet(tmp_path):
    frame = pd.DataFrame({"Text": pd.Categorical(["a b", "c"]), "tokens": [["a"], ["b"]]})
    frame.to_parquet(path := tmp_path / "part-0.parquet")
    (tmp_path / "_SUCCESS").touch()
    assert read(RawText(tmp_path, column="text")) == [["a", "b"], ["c"]]
    for column, message in [(None, "name the column"), ("x", "'Text'"), ("tokens", "not text")]:
        with pytest.raises(ValueError, match=message):
            read(RawText(path, column=column))
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(ValueError, match=r"part-0\.parquet can't be read"):
        read(RawText(path, column="text"))


def test_a_long_cell_is_read_and_the_csv_module_is_left_alone():
    before = csv.field_size_limit()
    assert cells(f"text\n{'a ' * before}\n") == ["a " * before]
    assert csv.field_size_limit() == before


@pytest.mark.parametrize(("name", "start"), [("t.csv", b"text\n"), ("t.jsonl", b'{"text": "')])
def test_an_endless_cell_is_refused_cheaply(tmp_path, name, start):
    (path := tmp_path / f"{name}.gz").write_bytes(gzip.compress(start + b"a" * 40_000_000, 1))
    tracemalloc.start()
    with pytest.raises(ValueError, match="past the limit"):
        read(RawText(path, column="text"))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 40e6
