"""One column of a table, however it was saved."""

import csv
import gzip
import io
import json
import tracemalloc

import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.reading import pipe, read

from sumparts import RawText
from sumparts.text.readers import json_records
from sumparts.text.readers.tables import (
    basket_rows,
    column_cells,
    column_names,
    read_columns,
    table_rows,
)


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
        ("Key,,Values,\nid,body,a,b\n1,x,5,6\n", "'id', 'body', 'a', 'b'"),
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


@pytest.mark.parametrize("form", ["csv", "tsv", "jsonl", "parquet", "pandas", "polars", "arrow"])
def test_every_kind_of_table_gives_the_same_rows(tmp_path, form):
    data = {"User": ["a", None, "c"], "note": ["x", "y", "z"], "item": ["007", "tea", None]}
    frame, table = pd.DataFrame(data), tmp_path / f"t.{form}"
    if form in ("csv", "tsv"):
        frame.to_csv(table, sep="," if form == "csv" else "\t", index=False)
    elif form == "jsonl":
        frame.to_json(table, orient="records", lines=True)
    elif form == "parquet":
        frame.to_parquet(table)
    else:
        table = {"pandas": pd.DataFrame, "polars": pl.DataFrame, "arrow": pa.table}[form](data)
    if form not in ("pandas", "polars", "arrow"):
        assert column_names(table) == list(data)
        assert list(table_rows(table, ["item", "user"])) == [("007", "a"), ("tea", ""), ("", "c")]
    items, users = read_columns(table, ["item", "user"])
    assert (items[0], users.isna().tolist()) == ("007", [False, True, False])
    with pytest.raises(ValueError, match="no column 'x'; its columns are 'User', 'note', 'item'"):
        read_columns(table, ["item", "x"])


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("id,text\r\r\n1,a\r\r\n\r\n2,b\r\r\n", ["a", "b"]),
        ("id,text\n1,a\rb\n,\n3,c\n", ["a b", "", "c"]),
        ('id,text\r1,"a\nb"\r2,c\r3,d\r', ["a\nb", "c", "d"]),
        ("id,text\n1,a\n\ufeffid,text\n2,b\n", ["a", "b"]),
        ("text\na\n\nb\n", ["a", "", "b"]),
        ("id,text\n1,a,\n2,b,\n", ["a", "b"]),
        ('{"Text": "a"}\n{"id": 1}\n{"text": "b"}\n', ["a", "", "b"]),
    ],
)
def test_no_row_shifts(content, expected):
    assert cells(content) == expected


@pytest.mark.parametrize("last", ["", '"fine"'])
def test_row_names_without_a_heading_are_refused(last):
    with pytest.raises(ValueError, match="line 2: more cells than columns"):
        cells(f'"who"\t"text"\t"note"\n"1"\t"Ann"\t"good"\t{last}\n')


def test_files_without_a_header():
    for header in ("", "user\titem\tstars\n"):
        rows = table_rows(io.StringIO(header + "7\ttea, green\t5\n8\tjam\t1\n"), [1, 0])
        assert list(rows) == [("tea, green", "7"), ("jam", "8")]
    baskets = basket_rows(io.StringIO('rye bread, tea,,\n\njam\n"figs, dried",tea\n'))
    assert list(baskets) == [["rye bread", "tea"], ["jam"], ["figs, dried", "tea"]]


@pytest.mark.parametrize("name", ["t.csv", "t.tsv", "t.json", "t.jsonl", "piped"])
def test_a_table_without_a_column_is_refused(tmp_path, name):
    content = "who,text\nAnn,a\n" if name.endswith("sv") else '{"who": "Ann", "text": "a"}'
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match="Its columns are 'who', 'text'"):
        read(RawText(tmp_path / name))


def test_a_line_break_in_a_cell_is_a_space():
    table = RawText(io.StringIO('id,text\n1,"a\r\nb"\n'), column="text")
    assert read(table) == read(RawText.from_texts(["a\r\nb"])) == [["a", "b"]]


def test_a_parquet_folder(tmp_path):
    for folder in ("shop=x", "_delta_log"):
        (tmp_path / folder).mkdir()
        pd.DataFrame({"text": ["a"]}).to_parquet(tmp_path / folder / "0.parquet")
    assert read(RawText(tmp_path, column="text")) == [["a"]]
    assert [list(column) for column in read_columns(tmp_path, ["shop", "text"])] == [["x"], ["a"]]


@pytest.mark.parametrize("delimiter", ",;\t|")
@pytest.mark.parametrize("inside", ",;\t|")
@pytest.mark.parametrize("others", [0, 200])
@pytest.mark.parametrize("names", [["id", "abstract"], ["abstract"]], ids=len)
def test_a_list_of_columns_shows_no_cell(delimiter, inside, others, names):
    texts = [f"Ann was ill{inside} Bo too{inside} and Cy."] * 2 + ["d e f"] * others
    rows = [[number, text][-len(names) :] for number, text in enumerate(texts)]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows([names, *rows])
    for column in (None, "text"):
        with pytest.raises(ValueError, match=f"columns are {', '.join(map(repr, names))}.$"):
            cells(file.getvalue(), column=column)


def test_numbers_in_json_stay_as_they_were_written():
    rows = table_rows(
        io.StringIO('{"id": 17, "text": "a"}\n{"id": 1.10, "text": true}'), ["id", "text"]
    )
    assert list(rows) == [("17", "a"), ("1.10", "True")]
