"""A support desk's jobs: tags, searching among some, duplicates, keywords, and the commands."""

import copy
import json
import textwrap
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LEE
from gensim.models.doc2vec import TaggedDocument
from numpy.testing import assert_allclose, assert_array_equal
from support.builders import normal

from sumparts import DocumentModel, RawText
from sumparts.cli import main
from sumparts.documents import duplicates, vectors
from sumparts.resources import Resources

TEXTS = Path(LEE).read_text("utf-8").splitlines()
IDS = [f"T-{row}" for row in range(len(TEXTS))]
QUICK = {"vector_size": 32, "epochs": 0, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:The documents have only")


@pytest.fixture(scope="module")
def desk():
    return DocumentModel(TEXTS, tags=IDS, vector_size=160, epochs=4, workers=2)


@pytest.mark.parametrize("form", [list, iter, np.array, pd.Series])
def test_tags_keep_the_order_of_their_rows(form):
    docs = DocumentModel(pd.Series(TEXTS[:3], index=[*"abc"]), tags=form([30, 10, 20]), **QUICK)
    assert docs.add_documents(["tea", None], tags=form([10, 5])) == [10, 5]
    assert docs.dv.index_to_key == [30, 10, 20, 5]
    assert_array_equal(docs.dv.vectors, docs.encode([TEXTS[0], "tea", TEXTS[2], ""]))


@pytest.mark.parametrize(
    ("tags", "error", "message"),
    [
        (["a"], ValueError, "1 tags, and more documents"),
        ([*"abc"], ValueError, "2 documents, and more tags"),
        (["a", "a"], ValueError, "used before"),
        (["a", None], TypeError, "A tag must be"),
        ("ab", TypeError, "a tag for each"),
        ({"a", "b"}, TypeError, "a tag for each"),
    ],
)
def test_tags_that_do_not_line_up_are_refused(desk, tags, error, message):
    with pytest.raises(error, match=message):
        desk.add_documents(["one", "two"], tags=tags)
    assert len(desk.dv) == len(TEXTS)


@pytest.mark.parametrize("candidates", [None, [], [*IDS[::3], "closed"]])
@pytest.mark.parametrize("topn", [0, 7, 290])
def test_search_is_most_similar_for_each_query(desk, candidates, topn, monkeypatch):
    queries = ["bushfires near Sydney", "", ["interest", "rates"], TEXTS[104]]
    expected = [
        [
            pair
            for pair in desk.most_similar(query, 300)
            if candidates is None or pair[0] in candidates
        ][:topn]
        for query in queries
    ]
    monkeypatch.setattr(vectors, "BLOCK_BYTES", 40_000)
    assert [desk.most_similar(query, topn, candidates) for query in queries] == expected
    assert desk.search(iter(queries), topn, candidates) == expected
    assert desk.search(desk.encode(queries), topn, candidates) == expected


def test_search_takes_a_list(desk):
    assert desk.search([]) == []
    with pytest.raises(TypeError, match="call most_similar"):
        desk.search("fire")


@pytest.mark.parametrize("threshold", [0.7, 1])
def test_duplicates_are_those_of_all_pairs(desk, threshold, monkeypatch):
    monkeypatch.setattr(duplicates, "_BLOCK", 64)
    (docs := copy.deepcopy(desk)).add_documents(["", ""])
    cosines, found = desk.dv.vectors @ desk.dv.vectors.T, docs.duplicates(threshold)
    pairs = [pair for pair in combinations(range(300), 2) if cosines[pair] >= threshold - 1e-6]
    assert len(pairs) > 5 and {pair[:2] for pair in found} == {(IDS[a], IDS[b]) for a, b in pairs}
    assert_allclose([pair[2] for pair in found], sorted(map(cosines.item, pairs))[::-1], atol=1e-5)


def test_sketches_find_the_pairs_at_the_threshold(monkeypatch):
    rows = normal(0, 1200, 256)
    rows = np.concatenate([rows, rows + 0.47 * normal(1, 1200, 256)])
    exact = duplicates.near_pairs(rows, 0.9, Resources(1))[0]
    monkeypatch.setattr(duplicates, "MOST_COMPARED_IN_FULL", 0)
    found = duplicates.near_pairs(rows, 0.9, Resources(2))[0]
    assert 300 < 0.99 * len(exact) < len(found)
    assert set(map(tuple, found)) <= set(map(tuple, exact))


def test_a_texts_keywords_are_its_own_and_distinct(desk):
    text = "The fire crews said that the fires near Hill Top were arrested. Hill Top fires! XK-4471"
    words, scores = zip(*desk.keywords(text, 20), strict=True)
    assert {"hill top", "xk-4471"} <= set(words) and not {"hill", "xk", "!"} & set(words)
    assert len({"fire", "fires"} & set(words)) == 1 and not {"the", "that"} & set(words[:5])
    assert list(scores) == sorted(scores, reverse=True)
    assert desk.keywords("") == desk.keywords("fire", 0) == desk.keywords(tags=[]) == []


def test_the_keywords_of_a_set_are_what_sets_it_apart(desk):
    def keywords(word):
        tags = [tag for tag, text in zip(IDS, TEXTS, strict=True) if word in text]
        return {word for word, _ in desk.keywords(tags=tags)}

    east, cricket = keywords("Palestinian"), keywords("wicket")
    assert len(east & {"palestinian", "palestinians"}) == 1 and not east & cricket
    assert "cricket" in cricket and not {"the", "said"} & (east | cricket)
    with pytest.raises(KeyError, match="'absent'"):
        desk.keywords(tags=["absent"])
    with pytest.raises(TypeError, match="either a text or tags"):
        desk.keywords()


def test_a_wrapped_paragraph_is_one_document(tmp_path):
    (tmp_path / "a.txt").write_text("\n\n".join(textwrap.fill(text, 70) for text in TEXTS[:9]))
    assert DocumentModel(RawText(tmp_path), **QUICK).dv.vectors.any(axis=1).sum() == 9


@pytest.mark.parametrize("table", ["t.csv", "t.jsonl"])
def test_the_commands_on_a_table_with_ids(tmp_path, monkeypatch, capsys, table):
    monkeypatch.chdir(tmp_path)
    frame = pd.DataFrame({"id": [70, 7, 30], "text": [TEXTS[0], None, "the printer is jammed"]})
    frame.to_csv("t.csv", index=False)
    frame.to_json("t.jsonl", orient="records", lines=True)

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()[status > 0]

    columns = "--column text --id-column id"
    run(f"embed {table} {columns} --save m -o v.parquet --vector-size 32 --no-trainable")
    assert pd.read_parquet("v.parquet").id.tolist() == ["70", "7", "30"]
    (best,) = json.loads(run(f"search m printer -n 1 --json --text {table} {columns}"))
    assert (best["tag"], best["text"]) == ("30", "the printer is jammed")
    DocumentModel(frame.dropna().set_index("id").text, **QUICK).save("numbered")
    (best,) = json.loads(run(f"search numbered printer -n 1 --json --text {table} {columns}"))
    assert (best["tag"], best["text"]) == (30, "the printer is jammed")
    assert DocumentModel.load("m").most_similar("printer", candidates=[70])[0][0] == "70"
    assert json.loads(run("info m --json"))["trainable"] is False
    run("export m --documents -o d.txt")
    assert json.loads(run("info d.txt --json"))["keys"] == 3
    run("plot m 70 30 --documents -o map.svg")
    assert "No document has the tag" in run("plot m 70 31 --documents -o map.svg", 1)
    Path("t.csv").write_text("id,text\na,tea\na,wine\n")
    assert "t.csv, row 2: the id" in run(f"embed t.csv {columns} --save m", 1)
    assert "--column too" in run(f"embed {table} --id-column id --save m", 2)


def test_an_edited_document_replaces_its_earlier_text(desk):
    (docs := copy.deepcopy(desk)).train([TaggedDocument("tea for two", ["T-3"])], epochs=0)
    assert_array_equal(docs.dv["T-3"], docs.infer_vector("tea for two"))


def test_a_number_finds_the_id_that_a_file_gave_as_text():
    docs = DocumentModel(TEXTS[:3], tags=["1", "2", "3"], **QUICK)
    assert docs.add_documents(["tea"], tags=[1]) == ["1"]
    assert_array_equal(docs.dv["1"], docs.infer_vector("tea"))
    docs.train(["wine"], tags=[2])
    assert_array_equal(docs.dv["2"], docs.infer_vector("wine"))
    docs.remove_documents(3)
    assert docs.dv.index_to_key == ["1", "2"]


def test_the_forms_of_unknown_words_are_listed_once(desk):
    words = [word[:3] for word, _ in desk.keywords("printer printers jams jammed")]
    assert sorted(words) == ["jam", "pri"]


def test_a_document_gets_no_keyword_that_it_is_known_to_lack(desk):
    for word, _ in desk.keywords(tags="T-0", topn=30):
        assert word in TEXTS[0].lower() or desk.wv.get_vecattr(word, "count") > 8
