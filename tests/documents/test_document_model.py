import copy
import io
import json
import pickle
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LEE
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import common_texts
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from sumparts import DocumentModel, RawText, SumModel, tokenize
from sumparts.cli import main
from sumparts.documents import reading, rows, survey
from sumparts.files import container
from sumparts.runtime.budget import MemoryBudget
from sumparts.sklearn import DocumentVectorizer

DATA = Path(__file__).parents[1] / "data"
TEXTS = Path(LEE).read_text("utf-8").splitlines()
FEW = TEXTS[:60]
QUICK = {"vector_size": 32, "epochs": 2, "workers": 1}
ODD = ["Zorblax XK-4471", "", "!!!", "naïve 中文 😀", "a\nb\rc\0d", "x" * 500, "\ud83d", TEXTS[7]]


@pytest.fixture(scope="module")
def trained():
    return DocumentModel(TEXTS, vector_size=128, workers=1)


@pytest.fixture
def docs(trained):
    return copy.deepcopy(trained)


def cosine(docs, first, second):
    return docs.similarity_unseen_docs(first, second)


def test_a_text_has_one_vector_alone_in_a_batch_and_stored(trained, monkeypatch):
    together = trained.encode(ODD)
    assert together.dtype == np.float32
    assert_allclose(np.linalg.norm(together, axis=1), [bool(text) for text in ODD], atol=1e-6)
    assert_array_equal(together, [trained.infer_vector(text) for text in ODD])
    assert_array_equal(together, trained.encode(tokenize(text, "standard") for text in ODD))
    monkeypatch.setattr(reading, "BATCH_DOCUMENTS", 7)
    assert_array_equal(trained.encode(iter(TEXTS)), trained.dv.vectors)
    assert_array_equal(trained.encode(TEXTS[::-1]), trained.dv.vectors[::-1])
    assert trained.encode([]).shape == (0, 128)
    assert not trained.encode(pd.Series([None, np.nan, " "], dtype=object)).any()


def test_unknown_words_codes_and_numbers_count(docs):
    codes = [f"The order {code} was delayed" for code in ("XK-4471", "XK-4472", "90210", "zorblax")]
    tags = docs.add_documents(codes)
    for query, tag in zip(("xk-4471", "XK-4472", "90210", "zorblaxes"), tags, strict=True):
        assert docs.most_similar(f"order {query}", 1)[0][0] == tag
    assert cosine(docs, "palestinianz", "palestinian") > 0.5 > cosine(docs, "palestinianz", "fire")
    assert cosine(docs, "fire-fighters", "fire fighters") == pytest.approx(1)
    assert cosine(docs, [123456], [123457]) < 0.5 and docs.infer_vector([123456]).any()


def test_the_forms_of_a_word_are_close_but_not_the_same(trained):
    for forms in (("arrest", "arrested"), ("report", "reports"), ("militant", "militants")):
        assert 0.95 < cosine(trained, *forms) < 0.9999


def test_unknown_words_count_where_every_known_one_is_common():
    docs = DocumentModel(["a red wine", "a white wine"] * 2000, vector_size=64, workers=1)
    assert cosine(docs, "a green tea", "green teas") > 0.5


def test_training_helps_unseen_words_of_a_document_find_it():
    split = [text.split() for text in TEXTS]
    rests, queries = [" ".join(s[12:]) for s in split], [" ".join(s[:12]) for s in split]

    def found(epochs):
        docs = DocumentModel(rests, vector_size=48, epochs=epochs, workers=1)
        return np.mean((docs.encode(queries) @ docs.dv.vectors.T).argmax(1) == np.arange(300))

    assert found(20) > found(0) > 0.2


def test_every_form_of_input_and_any_resources_give_the_same_bits(tmp_path, monkeypatch):
    expected = DocumentModel(FEW, **QUICK).dv.vectors
    tokens = [tokenize(text, "standard") for text in FEW]
    (tmp_path / "tokens").write_text("\n".join(map(" ".join, tokens)), "utf-8")
    pd.DataFrame({"text": [t.replace(". ", ".\n") for t in FEW]}).to_csv(tmp_path / "t.csv")
    for given in (
        {"documents": iter(tokens)},
        {"documents": RawText(tmp_path / "t.csv", column="text")},
        {"corpus_file": tmp_path / "tokens"},
    ):
        assert_array_equal(DocumentModel(**given, **QUICK).dv.vectors, expected)
    limited = QUICK | {"workers": 3, "memory_limit": "16GB"}
    assert_array_equal(DocumentModel(RawText.from_texts(FEW), **limited).dv.vectors, expected)
    assert not np.array_equal(DocumentModel(FEW, seed=2, **QUICK).dv.vectors, expected)


def test_vectors_on_disk_are_those_in_memory(docs, tmp_path, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 1 << 14)
    monkeypatch.setattr(reading, "BATCH_DOCUMENTS", 50)
    monkeypatch.setattr(MemoryBudget, "spare", lambda *_: 1 << 16)
    expected = np.concatenate([docs.dv.vectors[1:], docs.dv.vectors])
    assert isinstance(docs.encode(iter(TEXTS)), np.memmap)
    docs.add_documents(TEXTS)
    docs.remove_documents(0)
    docs.save(tmp_path / "m")
    for model in (docs, *(DocumentModel.load(tmp_path / "m", mmap) for mmap in (None, "r"))):
        assert isinstance(model.dv.vectors, np.memmap)
        assert_array_equal(model.dv.vectors, expected)
        assert [tag for tag, _ in model.most_similar(TEXTS[9], 2)] == [9, 309]


def test_words_past_the_table_and_documents_past_the_sample_still_count(monkeypatch):
    monkeypatch.setattr(survey, "MOST_TOKENS", 500)
    monkeypatch.setattr(survey, "SAMPLE_TOKENS", 5000)
    docs = DocumentModel(FEW, **QUICK)
    assert [docs.most_similar(text[:400], 1)[0][0] for text in FEW[:5]] == list(range(5))


def test_tags(docs):
    before = docs.dv.vectors.copy()
    held, vectors = docs.dv[5], docs.encode(TEXTS[:2])
    added = [TaggedDocument(TEXTS[0], ["a", "both"]), TaggedDocument(TEXTS[1], ["both", 5])]
    assert docs.add_documents(added) == ["a", "both", 5]
    assert_array_equal(docs.dv[["a", 5]], vectors)
    assert_allclose(docs.dv["both"], vectors.sum(0) / np.linalg.norm(vectors.sum(0)), atol=1e-6)
    assert_array_equal(held, before[5])
    with pytest.raises(KeyError, match="none was removed"):
        docs.remove_documents([3, "absent"])
    with pytest.raises(TypeError, match="Document 1 is 7"):
        docs.add_documents(["fine", 7])
    docs.remove_documents([5, 299])
    docs.remove_documents("both")
    assert 5 not in docs.dv and docs.add_documents(["", "new"]) == [300, 301]
    others = [tag for tag in range(299) if tag != 5]
    assert_array_equal(docs.dv[others], before[others])
    assert np.isfinite([cosine for _, cosine in docs.dv.most_similar("a", topn=400)]).all()
    assert docs.most_similar("") == []
    for vector in (docs.dv[9] * 3, docs.dv[9].tolist()):
        assert docs.most_similar(vector, 1) == [(9, pytest.approx(1))]
    with pytest.raises(TypeError, match=r"dv.most_similar\(9\)"):
        docs.most_similar(9)


def test_a_doc2vec_script_runs():
    corpus = [TaggedDocument(text.lower().split(), [row]) for row, text in enumerate(FEW)][::-1]
    events = []

    class Watch(CallbackAny2Vec):
        def on_epoch_end(self, model):
            events.append(model.infer_vector(["fire"]))

    with pytest.warns(UserWarning, match="ignores dm, alpha"):
        model = DocumentModel(vector_size=50, min_count=2, epochs=3, dm=0, alpha=0.02)
    with pytest.raises(RuntimeError, match="build_vocab"):
        model.train(corpus)
    model.build_vocab(corpus)
    assert model.wv.get_vecattr("fire", "count") == sum(d.words.count("fire") for d in corpus)
    model.train(corpus, total_examples=model.corpus_count, epochs=model.epochs, callbacks=[Watch()])
    assert len(events) == 3 and not np.array_equal(events[0], events[2])
    assert_array_equal(model.dv.vectors[::-1], model.encode(corpus))
    assert model.dv.most_similar([model.infer_vector(corpus[0].words)], topn=1)[0][0] == 59
    assert_array_equal(model[3], model.docvecs[3])
    model.init_sims(replace=True)
    model.alpha -= 0.002
    model.train(corpus, total_examples=model.corpus_count, epochs=1)
    assert_array_equal(model.dv.vectors[::-1], model.encode(corpus))


@pytest.mark.parametrize("texts", [common_texts, ["one"], ["same"] * 3, [[1, 2], [], [2, 3]]])
@pytest.mark.parametrize("size", [1, 5, 64])
def test_tiny_collections_train_with_a_warning(texts, size):
    with pytest.warns(UserWarning, match="too few to learn"):
        docs = DocumentModel(texts, vector_size=size, workers=1)
    assert_allclose(np.linalg.norm(docs.dv.vectors, axis=1), list(map(bool, texts)), atol=1e-6)


def test_given_words_bring_meaning_and_their_tokenizer(model):
    kv = KeyedVectors(4)
    kv.add_vectors(["Car", "automobile", "tea", "rain"], np.eye(4)[[0, 0, 1, 2]])
    docs = DocumentModel(["car", "tea", "rain"], words=kv, vector_size=256)
    assert (
        docs.wv is kv
        and cosine(docs, "automobile", "car") > cosine(docs, "automobile", "tea") + 0.2
    )
    with pytest.warns(UserWarning, match="cover only 0%"):
        assert DocumentModel(["ein Auto"], words=kv, **QUICK).dv[0].any()
    paper = SumModel(RawText.from_texts(FEW, tokenizer="paper"), vector_size=8, epochs=0, workers=1)
    assert cosine(DocumentModel(FEW, words=paper, **QUICK), "1999", "2001") == pytest.approx(1)
    docs = DocumentModel(FEW, words=paper, tokenizer="technical", **QUICK)
    assert cosine(docs, "1999", "2001") < 0.9
    with pytest.raises(ValueError, match="this RawText asks for"):
        docs.encode(RawText.from_texts(FEW, tokenizer="paper"))


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"documents": "a text"}, TypeError, "in a list"),
        ({"documents": {"tag": "text"}}, TypeError, "TaggedDocument"),
        ({"documents": pd.DataFrame({"a": ["b"]})}, TypeError, "one column"),
        ({"documents": [b"bytes"]}, TypeError, "Decode"),
        ({"documents": ["", None]}, ValueError, "no words"),
        ({"documents": ["a", TaggedDocument("b", [0])]}, ValueError, "Only some"),
        ({"documents": [TaggedDocument("b", [0.5])]}, TypeError, "A tag must"),
        ({"documents": FEW, "memory_limit": "30MB"}, ValueError, "memory_limit is too small"),
        ({"vector_size": 0}, ValueError, "vector_size"),
        ({"words": "absent.bin"}, FileNotFoundError, "absent.bin"),
        ({"words": 7}, TypeError, "words must be"),
        ({"words": SumModel()}, ValueError, "no trained vectors"),
        ({"epoch": 3}, TypeError, "epoch"),
    ],
)
def test_bad_arguments(arguments, error, message):
    with pytest.raises(error, match=message):
        DocumentModel(**arguments)


def test_files(docs, tmp_path, model_path):
    docs.add_documents([TaggedDocument("tea", ["7"])])
    docs.remove_documents(299)
    docs.save(path := tmp_path / "docs")
    for other in (DocumentModel.load(path, "r"), pickle.loads(pickle.dumps(docs))):
        assert_array_equal(other.encode(ODD), docs.encode(ODD))
        assert_array_equal(other.dv.vectors, docs.dv.vectors)
        assert_array_equal(other.wv["Fire"], docs.wv["Fire"])
        assert other.dv.index_to_key == docs.dv.index_to_key
        assert other.add_documents(["more"]) == [300]
    with pytest.raises(ValueError, match="not a document model"):
        DocumentModel.load(model_path)
    with pytest.raises(ValueError, match="cut short"):
        DocumentModel.load(io.BytesIO(path.read_bytes()[:-9]))
    file = container.Container.open(path)
    shapes = {name: entry["shape"] for name, entry in file.header["arrays"].items()}
    arrays = {name: file.array(name, None, *shape) for name, shape in shapes.items()}
    container.write(path, file.header, arrays | {"ngrams.terms": arrays["ngrams.terms"] + 10**6})
    with pytest.raises(ValueError, match="damaged"):
        DocumentModel.load(path)


def test_a_file_of_format_1_still_opens_and_answers_the_same():
    """Once it is released, this file must never be written again."""
    expected = json.loads((DATA / "documents-1.json").read_text("utf-8"))
    docs = DocumentModel.load(DATA / "documents-1.model")
    assert docs.dv.index_to_key == [0, 1, 3, "pump"] and docs.wv["cat"].shape == (4,)
    assert_allclose(docs.encode(list(expected)), list(expected.values()), atol=1e-5)
    assert docs.most_similar("pump xk-4471 leaks", 1) == [("pump", pytest.approx(1))]
    assert docs.add_documents(["a new cat"]) == [4]


def test_a_function_to_tokenize_is_given_again_on_loading(tmp_path):
    docs = DocumentModel(FEW, tokenizer=str.split, **QUICK)
    docs.save(tmp_path / "m")
    with pytest.raises(ValueError, match="Pass the function again"):
        DocumentModel.load(tmp_path / "m").encode(FEW)
    for other in (DocumentModel.load(tmp_path / "m", tokenizer=str.split), copy.deepcopy(docs)):
        assert_array_equal(other.encode(FEW), docs.dv.vectors)


def test_the_vectorizer():
    vectorizer = DocumentVectorizer(**QUICK)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # that the checks on numbers are skipped, as for any text
        estimator_checks.check_estimator(vectorizer)
    for name in ("no_attributes_set_in_init", "get_params_invariance", "set_params"):
        getattr(estimator_checks, f"check_{name}")("DocumentVectorizer", vectorizer)
    with pytest.raises(NotFittedError):
        vectorizer.transform(FEW)
    first = vectorizer.fit_transform(TaggedDocument(text, ["same"]) for text in FEW)
    assert_array_equal(pickle.loads(pickle.dumps(vectorizer)).transform(FEW), first)
    frame = vectorizer.set_output(transform="pandas").transform(pd.DataFrame({"text": FEW}))
    assert list(frame.columns) == list(vectorizer.get_feature_names_out())
    labels = ["Palestinian" in text for text in TEXTS]
    pipeline = make_pipeline(clone(vectorizer), LogisticRegression(C=100))
    assert pipeline.fit(TEXTS[::2], labels[::2]).score(TEXTS[1::2], labels[1::2]) > 0.95


def test_embed_and_search(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    cells = ["", *FEW, "two\nlines", ""]
    pd.DataFrame({"id": range(63), "text": cells}).to_csv("t.csv", index=False)
    Path("t.txt").write_bytes(b"\r\nfire\r\n\r\n")

    def run(line, status=0):
        assert main(line.split()) == status
        return capsys.readouterr()[status > 0]

    run("embed t.csv --column text -o v.npy --save m --vector-size 32 --epochs 1")
    docs = DocumentModel.load("m")
    assert_array_equal(np.load("v.npy"), docs.encode(cells))
    assert main(["embed", "t.txt", "-m", "m", "-o", "v.parquet"]) == 0
    assert "3 vectors of 32 dimensions, of which 2 had no words" in capsys.readouterr().err
    assert_array_equal(np.stack(pd.read_parquet("v.parquet").vector), docs.encode(["", "fire", ""]))
    run("embed t.txt -m m -o v.parquet --whole-files")
    assert pd.read_parquet("v.parquet").file.tolist() == ["t.txt"]
    (best,) = json.loads(run("search m two lines -n 1 --json --text t.csv --column text"))
    assert best == {"tag": 61, "similarity": pytest.approx(1), "text": "two\nlines"}
    assert run("search m two lines").startswith("61")
    assert "not the model's documents" in run("search m fire --text t.txt", 1)
    assert "leave out --seed" in run("embed t.txt -m m -o v.npy --seed 2", 2)
    assert "is an input too" in run("embed t.txt --save t.txt", 1)
    assert ".npy or .parquet" in run("embed t.txt -o v.csv", 2)


def test_the_words_that_frame_a_request_do_not_pass_for_rare_terms(trained):
    request = "Please, can anyone do something about my"
    assert cosine(trained, f"{request} bushfires", "bushfires") > cosine(trained, request, "please")
    assert cosine(trained, "please bushfires", "bushfires") > 0.9


def test_a_word_of_one_document_finds_it(trained):
    sets = [set(tokenize(text)) for text in TEXTS]
    holders = Counter(word for words in sets for word in words)
    rare = [(row, w) for row, ws in enumerate(sets) for w in sorted(ws) if holders[w] == 1][::20]
    found = trained.search([word for _, word in rare], 1)
    assert np.mean([row == best[0][0] for (row, _), best in zip(rare, found, strict=True)]) > 0.6
