"""The real model2vec, sentence-transformers, BERTopic and KeyBERT, where they are installed."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from conftest import LEE
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from sumparts import DocumentModel, RawText, SumModel
from sumparts.cli import main

TEXTS = Path(LEE).read_text("utf-8").splitlines()[:150]
FOREIGN = [
    "Le café naïve à Zürich",
    "我们喜欢北京的天气",
    "他们喜欢上海",
    "IL-6 rose 3.5mg in 2001",
]
TICKET = "card 4111111111111111 of Quixley, yes Quixley, I said Quixley"
ODD = [
    "",
    " ",
    "😀",
    "Zorblax 90210",
    "▁ <0x41> [UNK]",
    "x" * 3000,
    "ΟΔΟΣ",
    "fire " * 9000 + "police",
]


@pytest.fixture(scope="module")
def docs():
    return DocumentModel([*TEXTS, *FOREIGN * 3, TICKET], vector_size=128, epochs=3, workers=1)


@pytest.fixture(scope="module")
def folder(docs, tmp_path_factory):
    docs.export(folder := tmp_path_factory.mktemp("export"))
    return folder


def loaded(folder):
    return pytest.importorskip("model2vec").StaticModel.from_pretrained(folder)


def cosines(first, second):
    return np.einsum("ij,ij->i", normalize(first), normalize(second))


def test_model2vec_gives_our_vectors(docs, folder):
    encode = loaded(folder).encode
    known = [*FOREIGN, "CAFE\u0301 in Zürich", "ＩＬ－６", "fire-police", "Australia’s 喜欢police"]
    assert cosines(encode(known), docs.encode(known)).min() > 0.98
    assert cosines(encode(TEXTS), docs.encode(TEXTS)).mean() > 0.85


def test_unknown_words_go_by_their_spelling_and_long_texts_are_read_whole(folder):
    encode = loaded(folder).encode
    alike, apart, numbers, chinese, tail = cosines(
        encode(["palestinianz", "fireplace", "90210", "猫", "the " * 600 + "police " * 900]),
        encode(["palestinian", "fire", "12090", "狗", "police"]),
    )
    assert alike > 0.5 and max(apart, numbers, chinese) < 0.9 < tail
    assert encode(ODD).any(axis=1).tolist() == [bool(text.strip()) for text in ODD]


def test_sentence_transformers_agrees_with_model2vec(folder):
    library, texts = pytest.importorskip("sentence_transformers"), [*ODD, *FOREIGN, " ".join(TEXTS)]
    theirs = library.SentenceTransformer(str(folder), device="cpu").encode(texts)
    assert_allclose(theirs, loaded(folder).encode(texts), atol=1e-3)


def test_an_export_spells_out_nothing_that_one_document_has(docs, folder):
    assert "quixley" in docs.wv.key_to_index
    content = (folder / "tokenizer.json").read_text("utf-8")
    assert "▁police▂" in content and not any(part in content for part in ("quix", "xley", "41111"))
    assert len(list(folder.iterdir())) == 4


@pytest.mark.parametrize("tokenizer", ["standard", "paper"])
def test_a_sum_model_gives_its_weighted_mean(tmp_path, tokenizer):
    text = RawText.from_texts(TEXTS[:60], tokenizer=tokenizer)
    (model := SumModel(text, vector_size=16, epochs=0, terms=None, workers=1)).save(tmp_path / "m")
    assert (
        main(["export", str(tmp_path / "m"), "--format", "model2vec", "-o", str(tmp_path / "a")])
        == 0
    )
    model.export(tmp_path / "b")
    texts = ["The police said 11 fires.", "Australia's government"]
    ours = model.wv.compose_many(texts, "sif")
    for name in "ab":
        assert cosines(loaded(tmp_path / name).encode(texts), ours).min() > 0.999


def test_only_an_earlier_export_is_replaced(docs, tmp_path, capsys):
    docs.save(path := tmp_path / "m")
    (other := tmp_path / "other").mkdir()
    (other / "config.json").write_text("{}")
    command = ["export", str(path), "--format", "model2vec", "-o", str(other)]
    with pytest.raises(FileExistsError, match="new folder"):
        docs.export(other)
    assert main(command) == 1 and (other / "config.json").read_text() == "{}"
    assert main([*command, "--force"]) == main(command) == 0
    assert json.loads((other / "config.json").read_text())["hidden_dim"] == 128
    with pytest.raises(ValueError, match="format must be"):
        docs.export(other, format="onnx")


def test_a_static_model_is_a_start_in_any_form(folder):
    static, texts = loaded(folder), ["police arrested Zorblax", "bush fires burn", TICKET]
    first, *others = (
        DocumentModel(texts, words=words, vector_size=256, workers=1)
        for words in (folder, static, (static.embedding, static.tokenizer))
    )
    for other in others:
        assert_array_equal(other.dv.vectors, first.dv.vectors)
    assert first.most_similar("firefighters", 1)[0][0] == 1
    assert first.similarity_unseen_docs("arafat", "palestinian") > 0.3  # in none of the texts
    first.remove_documents(2)
    first.save(file := io.BytesIO())
    assert b"quixley" not in file.getvalue()
    assert_array_equal(DocumentModel.load(file.getvalue()).encode(ODD), first.encode(ODD))
    with pytest.raises(ValueError, match="a finite row for each"):
        DocumentModel(words=(static.embedding[:9], static.tokenizer))
    with pytest.raises(ValueError, match="no model2vec folder"):
        DocumentModel(words=folder.parent)


def test_keybert_uses_our_vectors(docs):
    keybert, text = pytest.importorskip("keybert"), "police fire crews"
    for model, vector in ((docs, docs.infer_vector), (docs.wv, docs.wv.get_vector)):
        found = dict(keybert.KeyBERT(model).extract_keywords(text))
        assert found["police"] == pytest.approx(
            cosines([vector(text)], [vector("police")])[0], abs=1e-3
        )


def test_bertopic_uses_our_vectors(docs):
    bertopic, text = pytest.importorskip("bertopic"), "police fire"
    for model, expected in ((docs, docs.infer_vector(text)), (docs.wv, docs.wv[text])):
        steps = {"umap_model": PCA(5), "hdbscan_model": KMeans(3, n_init=1, random_state=0)}
        topics = bertopic.BERTopic(embedding_model=model, **steps).fit(TEXTS[:40])
        assert topics.topic_embeddings_.shape == (3, len(expected))
        assert_allclose(topics.embedding_model.embed([text])[0], expected, atol=1e-6)


def test_common_words_that_the_given_vectors_lack_are_exported_until_they_are_removed(
    docs, tmp_path
):
    pumps = [f"The zorblax pump leaks again, said {name}." for name in ("Ann", "Bo", "Cy")]
    model = DocumentModel([*pumps, "vexmoor " * 4, *TEXTS], words=docs.wv, vector_size=64, epochs=1)
    model.save(file := io.BytesIO())
    assert b"vexmoor" not in file.getvalue()
    (model := DocumentModel.load(file.getvalue())).export(tmp_path)
    assert cosines(loaded(tmp_path).encode(["zorblax"]), model.encode(["zorblax"])) > 0.999
    assert "zorblax" in dict(model.keywords(tags=[0, 1, 2]))
    model.remove_documents([0, 1, 2])
    model.save(file := io.BytesIO())
    assert b"zorblax" not in file.getvalue()
