"""Training again, adding and removing: what is learnt, what is kept, and what a file reveals."""

import base64
import copy
import io
import multiprocessing
import os
import random
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import LEE
from gensim.models import KeyedVectors
from gensim.models.callbacks import CallbackAny2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.utils import RULE_DEFAULT, RULE_DISCARD
from numpy.testing import assert_allclose, assert_array_equal

from sumparts import DocumentModel
from sumparts.arrays import Ragged
from sumparts.cli import main
from sumparts.documents import rows
from sumparts.documents.ngrams import ngram_rows
from sumparts.files.container import Container
from sumparts.runtime.budget import MemoryBudget
from sumparts.text.hashing import salted

TEXTS = Path(LEE).read_text("utf-8").splitlines()[:80]
QUICK = {"vector_size": 100, "epochs": 2, "workers": 1}
pytestmark = pytest.mark.filterwarnings("ignore:The documents have only")
TICKET = "card 4111111111111111 of zelda quixley, yes quixley, I said quixley"


@pytest.fixture(scope="module")
def trained():
    return DocumentModel([*TEXTS, TICKET], **QUICK)


@pytest.fixture
def docs(trained):
    return copy.deepcopy(trained)


def saved(docs):
    docs.save(file := io.BytesIO())
    return file.getvalue()


def traces(docs, token):
    """The forms in which the model's file holds a token."""
    content, tokens = saved(docs), Ragged.of_bytes([token])
    file = Container.open(content)
    hashed = salted(tokens, int(file.header["salt"], 16))
    found = {
        "plain": token in content,
        "hash": hashed.tobytes() in content,
        "ngrams": np.isin(ngram_rows(tokens).ids, file.array("ngrams.hashes", None, None)).all(),
    }
    return {form for form, is_there in found.items() if is_there}


def test_a_rare_token_is_hashed_and_still_found(trained):
    assert traces(trained, b"4111111111111111") == {"hash"}
    assert traces(trained, b"police") == {"plain", "hash", "ngrams"}
    assert DocumentModel.load(saved(trained)).most_similar("4111111111111111", 1)[0][0] == 80


def test_little_text_and_a_trim_rule_spell_out_no_private_token():
    def rule(word, count, least):
        return RULE_DISCARD if word == "hunter2" else RULE_DEFAULT

    docs = DocumentModel(["a red wine", "my hunter2"] * 9 + ["a zorblax"], trim_rule=rule, **QUICK)
    assert traces(docs, b"zorblax") == traces(docs, b"hunter2") == {"hash"}


@pytest.mark.parametrize("replace", [False, True])
def test_a_document_takes_its_own_tokens_with_it(docs, replace):
    before = docs.dv.vectors[:80].copy()
    assert "quixley" in docs.wv.key_to_index
    docs.add_documents([TaggedDocument("zelda", [80])]) if replace else docs.remove_documents(80)
    assert traces(docs, b"4111111111111111") == traces(docs, b"quixley") == set()
    assert bool(traces(docs, b"zelda")) == replace
    assert_array_equal(docs.dv.vectors[:80], before)
    assert_array_equal(docs.encode(TEXTS), before)
    docs.train(TEXTS, epochs=1)
    assert_array_equal(DocumentModel.load(saved(docs)).encode([TICKET]), docs.encode([TICKET]))


def test_a_token_stays_while_an_added_document_has_it(docs):
    (tag,) = docs.add_documents(["4111111111111111"])
    docs.remove_documents(80)
    assert docs.most_similar("4111111111111111", 1) == [(tag, pytest.approx(1))]


def test_a_loop_of_epochs_lowers_the_loss_and_stores_each_document_once():
    docs, losses = DocumentModel(**QUICK), []
    docs.build_vocab(TEXTS)
    assert len(docs.dv) == 80
    for epoch in range(12):
        docs.train(random.Random(epoch).sample(TEXTS, 80), epochs=1)
        losses.append(docs.get_latest_training_loss())
    assert np.mean(losses[-3:]) < 0.9 * np.mean(losses[:3])
    assert_array_equal(docs.dv.vectors, docs.encode(TEXTS))


def test_training_goes_on_alike_after_loading_and_with_any_workers(docs, tmp_path):
    docs.save(tmp_path / "m", sep_limit=0)
    other, before = DocumentModel.load(tmp_path / "m", "r", workers=3), docs.dv[0]
    for model in (docs, other):
        model.train([*TEXTS[:50], "a new one"])
    assert len(docs.dv) == 82 and not np.array_equal(docs.dv[0], before)
    assert_array_equal(docs.dv.vectors, other.dv.vectors)


def test_a_file_without_progress_goes_on_learning():
    docs = DocumentModel.load(Path(__file__).parents[1] / "data" / "documents-1.model")
    before = docs.encode(["the cat", "pump xk-4471"])
    assert_array_equal(DocumentModel.load(saved(docs)).encode(["the cat", "pump xk-4471"]), before)
    docs.train([f"the cat {text}" for text in TEXTS[:5]], epochs=1)
    assert len(docs.dv) == 9 and not np.array_equal(docs.infer_vector("the cat"), before[0])


def test_batches_and_labels_line_up_as_in_doc2vec():
    corpus = [TaggedDocument(text, [f"class{n % 2}", n]) for n, text in enumerate(TEXTS)]
    docs = DocumentModel(**QUICK)
    docs.build_vocab(corpus)
    for start in range(0, 80, 10):
        docs.train(corpus[start : start + 10])
    assert docs.dv.index_to_key == [*range(80), "class0", "class1"]
    assert (
        np.mean([docs.most_similar(text[:200], 1)[0][0] == n for n, text in enumerate(TEXTS)]) > 0.9
    )


def test_a_label_is_the_mean_of_its_earlier_and_later_documents():
    docs = DocumentModel(
        [TaggedDocument(text, ["all"]) for text in TEXTS[:9]], **QUICK | {"epochs": 0}
    )
    docs.train([TaggedDocument(TEXTS[9], ["all"])])
    total = docs.encode(TEXTS[:10]).sum(axis=0)
    assert_allclose(docs.dv["all"], total / np.linalg.norm(total), atol=1e-6)
    assert docs.dv.get_vecattr("all", "doc_count") == 10


def test_a_callback_sees_a_whole_model_and_its_failure_changes_nothing(docs):
    before = saved(docs)

    class Stop(CallbackAny2Vec):
        def on_epoch_end(self, model):
            assert model.get_latest_training_loss() > 0 and saved(docs) == before
            assert_array_equal(DocumentModel.load(saved(model)).dv[0], model.infer_vector(TEXTS[0]))
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        docs.train(TEXTS, callbacks=[Stop()])
    assert saved(docs) == before


def test_an_interrupted_addition_leaves_nothing(docs):
    class Interrupts(list):
        def extend(self, tags):
            super().extend(tags)
            raise KeyboardInterrupt

    for _ in range(2):  # the second makes room for more
        docs.add_documents(["tea"])
    before, docs.dv.index_to_key = saved(docs), Interrupts(docs.dv.index_to_key)
    with pytest.raises(KeyboardInterrupt):
        docs.add_documents([TaggedDocument("tea", [80, "new"])])
    assert saved(docs) == before and "new" not in docs.dv


def test_adding_a_document_copies_no_other(docs):
    for _ in range(2):  # the second makes room for more
        docs.add_documents(["tea"])
    held, vectors = docs.dv, docs.dv.vectors
    docs.add_documents([TaggedDocument("tea", [3, "new"])])
    assert np.shares_memory(docs.dv.vectors, vectors) and "new" in held


def test_threads_add_remove_and_query_together(docs):
    found, query = set(), docs.dv[79]
    jobs = [
        lambda: [docs.add_documents(["red wine"]) for _ in range(30)],
        lambda: [docs.add_documents(["green tea"]) for _ in range(30)],
        lambda: [docs.remove_documents(tag) for tag in range(20)],
    ]
    threads = [threading.Thread(target=job) for job in jobs]
    for thread in threads:
        thread.start()
    while not found or any(thread.is_alive() for thread in threads):
        found |= {docs.most_similar(query, 1)[0][0], docs.dv.most_similar([query], topn=1)[0][0]}
    assert found == {79} and len(docs.dv) == 81 + 60 - 20


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_writes_to_its_own_rows(docs, monkeypatch):
    monkeypatch.setattr(rows, "BLOCK_BYTES", 1 << 14)
    monkeypatch.setattr(MemoryBudget, "spare", lambda *_: 1 << 14)
    docs.add_documents(["moves them to a file"])
    before, tea = docs.dv[0], [TaggedDocument("tea", [0])]
    child = multiprocessing.get_context("fork").Process(target=docs.add_documents, args=[tea])
    child.start()
    child.join()
    assert child.exitcode == 0 and isinstance(docs.dv.vectors, np.memmap)
    assert_array_equal(docs.dv[0], before)


def test_a_series_index_gives_the_tags(docs):
    series = pd.Series(TEXTS[:3], index=[30, 10, 20])
    fitted = DocumentModel(series, **QUICK)
    assert fitted.dv.index_to_key == [30, 10, 20]
    assert_array_equal(fitted.dv.vectors, fitted.encode(series))
    assert docs.add_documents(pd.Series(["tea", None])) == [81, 82]
    with pytest.raises(ValueError, match="name the index"):
        docs.add_documents(series)
    assert docs.add_documents(series.rename_axis("id")) == [30, 10, 20]
    with pytest.raises(ValueError, match="distinct"):
        docs.add_documents(pd.concat([series, series]))


def test_texts_are_never_taken_for_tokens(docs):
    for call in (docs.most_similar, docs.infer_vector):
        with pytest.raises(TypeError, match="several words"):
            call(["printer jam", "brakes"])
    for pairs in ([("T-1", "printer jam")], [[7, "I can't log in"]], [[7, "title", TEXTS[0]]]):
        with pytest.raises(TypeError, match="TaggedDocument"):
            docs.add_documents(pairs)
    assert docs.add_documents([["new york", "city"], ("red", "wine")]) == [81, 82]


@pytest.mark.parametrize("split", [str, str.split])
def test_attachments_are_skipped_and_checksums_are_not(trained, split):
    blob = base64.encodebytes(random.Random(0).randbytes(57 * 50)).decode()
    plain, attached, summed = trained.encode(
        [split(f"fire crews: {more}") for more in ("", blob, "9f86d081" * 8)]
    )
    assert_array_equal(plain, attached)
    assert not np.array_equal(plain, summed)


def test_a_word_vector_is_no_query(trained):
    for vector in (trained.wv["police"], trained.wv["police fire"]):
        for call in (trained.most_similar, trained.dv.most_similar):
            with pytest.raises(ValueError, match="from wv"):
                call([vector])
    assert all(trained.dv.most_similar([vector]) for vector in trained.encode(TEXTS[0].split()))


def test_doc2vecs_export(docs, tmp_path):
    docs.add_documents([TaggedDocument("tea", ["my file"])])
    docs.save_word2vec_format(path := tmp_path / "v.txt", doctag_vec=True)
    both = KeyedVectors.load_word2vec_format(path)
    tags = [f"*dt_{tag}" for tag in (*range(81), "my_file")]
    assert both.index_to_key == docs.wv.index_to_key + tags
    assert_array_equal(both[tags], docs.dv.vectors)
    assert_array_equal(both["police"], docs.infer_vector("police"))
    docs.dv.save(str(path))
    assert_array_equal(KeyedVectors.load(str(path)).vectors, docs.dv.vectors)


def test_whole_files_are_tagged_without_their_folder(tmp_path):
    (folder := tmp_path / "secret-client" / "mail").mkdir(parents=True)
    for name in "ab":
        (folder / f"{name}.txt").write_text("a red wine")
    assert main(["embed", str(folder), "--whole-files", "--save", str(tmp_path / "m")]) == 0
    assert DocumentModel.load(tmp_path / "m").dv.index_to_key == ["a.txt", "b.txt"]


@pytest.mark.parametrize("copies", [2, 30])
def test_a_shared_token_goes_with_the_last_document_that_has_it(copies):
    docs = DocumentModel([*TEXTS, *[TICKET] * copies], **QUICK)
    docs.remove_documents(80)
    assert "plain" in traces(docs, b"quixley")
    docs = DocumentModel.load(saved(docs))
    docs.remove_documents(range(81, 80 + copies))
    assert traces(docs, b"quixley") == ({"hash"} if copies > 8 else set())
    assert "police" in docs.wv.key_to_index


def test_training_on_a_redacted_text_forgets_the_old_one(docs):
    docs.train([TaggedDocument("card redacted", [80])], epochs=1)
    assert traces(docs, b"4111111111111111") == traces(docs, b"quixley") == set()


def test_two_tokens_with_one_hash_disturb_no_other():
    twins = Ragged.of_bytes([b"a00000000", b"b000000000"])
    assert len(set(twins.hashes())) == 1
    docs = DocumentModel(["a00000000 b000000000", *TEXTS], **QUICK)
    assert_array_equal(DocumentModel.load(saved(docs)).encode(TEXTS), docs.dv.vectors[1:])
