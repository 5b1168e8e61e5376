"""What a page holds, and how it is written."""

import sys

import numpy as np
import pytest
from conftest import LEE
from gensim.models import KeyedVectors
from gensim.models.doc2vec import TaggedDocument
from support.pages import stored_in

from sumparts import DocumentModel, PhraseVectors, RawText, SumModel
from sumparts.cli import main
from sumparts.explorer import contents, layout
from sumparts.explorer.contexts import NO_CONTEXT
from sumparts.explorer.informative import informative_keys
from sumparts.explorer.words import word_contents
from sumparts.explorer.writing import write_page

pytest.importorskip("openTSNE")
with open(LEE, encoding="utf-8") as file:
    NEWS = file.read().splitlines()[:60]


@pytest.fixture
def quick(monkeypatch):
    monkeypatch.setattr(layout, "_PHASES", [(5, 1.0)])


@pytest.fixture(scope="module")
def docs():
    return DocumentModel([*NEWS, "Zorblax, zorblax and zorblax. " * 9], vector_size=64, epochs=1)


def page_of(vectors):
    kv = KeyedVectors(vectors.shape[1])
    kv.add_vectors([f"key{row}" for row in range(len(vectors))], vectors)
    return write_page(word_contents(PhraseVectors.from_keyedvectors(kv)), None).html


def test_the_map_keeps_topics_apart_and_each_region_is_one_topic():
    random, topics = np.random.default_rng(1), np.arange(300) % 5
    stored = stored_in(page_of(np.eye(20)[topics] + random.normal(0, 0.1, (300, 20))))
    points = stored["positions"].reshape(-1, 2).astype(float)
    nearest = np.linalg.norm(points - points[:, None], axis=2).argsort(axis=1)[:, 1:10]
    assert (topics[nearest] == topics[:, None]).all()
    assert len(set(zip(topics, stored["colours"], strict=True))) == 5
    for region in stored["regions"][0]:
        assert set(stored["colours"][region["name"]]) == {region["colour"]}


@pytest.mark.parametrize("shape", [(2, 1), (3, 4), (8, 2), (40, 1), (90, 3)])
@pytest.mark.parametrize("spread", [0, 1])
def test_few_or_equal_vectors_still_make_a_map(shape, spread):
    stored = stored_in(page_of(1 + spread * np.random.default_rng(1).normal(size=shape)))
    assert stored["mapped"] == shape[0] == sum(region["size"] for region in stored["regions"][0])
    assert len(np.unique(stored["positions"])) > 1


def test_rows_of_zeros_are_left_out_and_one_key_is_refused(quick):
    assert stored_in(page_of(np.diag([1.0, 0, 1, np.nan])))["keys"] == ["key0", "key2"]
    with pytest.raises(ValueError, match="at least two words"):
        page_of(np.diag([1.0, 0]))


def test_the_page_is_the_same_for_any_workers(own_model, monkeypatch):
    monkeypatch.setattr(contents, "MOST_KEYS", 300)
    own_model.workers = 1
    first = own_model.explore().html
    own_model.workers = 3
    assert own_model.explore().html == first


def test_a_large_model_keeps_its_most_frequent_keys_within_the_size(model, quick, monkeypatch):
    empty = len(page_of(np.eye(2)))
    monkeypatch.setattr(contents, "MOST_BYTES", 110_000)
    html = model.explore().html
    stored, counts = stored_in(html), np.sort(model.terms.expandos["count"])[::-1]
    assert 100 < stored["mapped"] < stored["total"] == len(model.terms)
    assert stored["counts"].tolist() == counts[: stored["mapped"]].tolist()
    assert len(html) - empty < 150_000


def test_a_words_contexts_are_in_the_order_of_explain(model, quick):
    stored = stored_in(model.explore().html)
    keys, contexts = stored["keys"], stored["contexts"].reshape(stored["mapped"], -1)
    for word in ["police", "cricket", "israeli"]:
        kept = [keys[row] for row in contexts[keys.index(word)] if row != NO_CONTEXT]
        explained = [record["context"] for record in model.explain(word, topn=None)]
        assert len(kept) > 20
        assert kept == [context for context in explained if context in kept]
    assert "howard" in [keys[row] for row in contexts[keys.index("prime minister")]]


def test_a_model_without_counts_has_a_page_without_contexts(model, quick, tmp_path):
    model.save(tmp_path / "small.model", trainable=False)
    stored = stored_in(SumModel.load(tmp_path / "small.model").explore().html)
    assert "contexts" not in stored and "prime minister" in stored["keys"]


def test_errors_come_early_and_leave_the_old_page(model, tmp_path, monkeypatch):
    (path := tmp_path / "old.html").write_text("old")
    with pytest.raises(RuntimeError, match="not trained"):
        SumModel().explore(path)
    monkeypatch.setitem(sys.modules, "openTSNE", None)
    with pytest.raises(ImportError, match=r"\[explore\]"):
        model.explore(path)
    with pytest.raises(OSError, match="not written"):
        model.explore(tmp_path / "missing" / "new.html")
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


def test_informative_keys_are_no_small_words_or_numbers(model):
    keys = informative_keys(model.wv)
    assert len(set(keys)) == 40
    assert not {"had", "when", "the", "of", "also", "that", "which"} & set(keys)
    assert all(any(map(str.isalpha, key)) for key in keys)


def test_without_text_a_page_has_no_text_and_no_word_of_one_document(docs, quick):
    stored = stored_in(docs.explore().html)
    assert stored["texts"] is None
    assert "zorblax" in docs.wv.key_to_index and "zorblax" not in stored["keys"]
    assert "police" in stored["keys"]


def test_snippets_follow_the_tags(quick):
    tagged = [TaggedDocument(text, [f"story {row}"]) for row, text in enumerate(NEWS)]
    docs, by_tag = DocumentModel(tagged, epochs=1), {one.tags[0]: one.words for one in tagged}
    for text in (tagged[::-1], by_tag):
        stored = stored_in(docs.explore(text=text).html)
        for tag, snippet in zip(stored["keys"], stored["texts"], strict=False):
            assert len(snippet) <= 200
            assert " ".join(by_tag[tag].split()).startswith(snippet.removesuffix("…"))


@pytest.mark.parametrize("text", [NEWS, ["a first line", *NEWS], RawText(LEE)])
def test_text_that_is_not_the_models_is_refused(docs, text):
    with pytest.raises(ValueError, match="The text lacks"):
        docs.explore(text=text)


def test_the_command_replaces_only_a_page(model_path, quick, tmp_path, capsys):
    (path := tmp_path / "report.html").write_text("<html>My report</html>")
    command = ["explore", str(model_path), "-o", str(path)]
    assert main(command) == 1 and "--force" in capsys.readouterr().err
    assert main([*command, "--text", LEE, "--force"]) == 2
    assert path.read_text() == "<html>My report</html>"
    assert main([*command, "--force"]) == 0 and main(command) == 0
    html = path.read_text("utf-8")
    assert model_path.parent.name not in html + str(stored_in(html))


@pytest.mark.parametrize("whole_files", [False, True])
def test_the_command_takes_snippets_from_a_column_or_from_files(quick, tmp_path, whole_files):
    (folder := tmp_path / "private").mkdir()
    if whole_files:
        for row, text in enumerate(NEWS[:20]):
            (folder / f"{row}.txt").write_text(text)
    else:
        rows = [text.replace('"', "") for text in NEWS[:20]]
        (folder / "news.csv").write_text("id,body\n" + "".join(f'1,"{row}"\n' for row in rows))
    column = [] if whole_files else ["--column", "body"]
    model, page = str(tmp_path / "docs.model"), tmp_path / "docs.html"
    reading = column or ["--whole-files"]
    assert main(["embed", str(folder), "--save", model, "--epochs", "1", *reading]) == 0
    assert main(["explore", model, "-o", str(page), "--text", str(folder), *column]) == 0
    stored = stored_in(page.read_text("utf-8"))
    assert stored["texts"][stored["keys"].index("0.txt" if whole_files else "0")][:30] in NEWS[0]
    assert str(tmp_path) not in str(stored)
