"""A model keeps the way in which its text was read."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from numpy.testing import assert_array_equal
from support.reading import pipe

from sumparts import DocumentModel, RawText, SumModel
from sumparts.cli import main

TINY = {"vector_size": 4, "epochs": 0, "workers": 1, "min_count": 1}
OLD, NEW = ["IL-6 binds the Cell."] * 5, ["IL-10 binds the Cell."] * 5
GENES = [f"IL-{n} and p{n + 50} were measured, in 2001." for n in range(8)] * 3
CHINESE = ["我们今天去图书馆看书，明天再去公园散步。", "图书馆里有很多人在看书。"] * 9
QUICKLY = ["--vector-size=4", "--epochs=0", "--workers=1"]


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, lines):
    Path(name).write_text("\n".join(lines), "utf-8")
    return name


class Filtered(RawText):
    def __iter__(self):
        return (tokens for tokens in super().__iter__() if len(tokens) > 1)


@pytest.mark.parametrize("rule", ["standard", "technical", re.compile(r"[\w-]+")])
@pytest.mark.parametrize("kind", [RawText, Filtered])
def test_updates_inference_and_queries_use_the_saved_tokenizer(rule, kind):
    SumModel(kind.from_texts(OLD, rule, lowercase=False), **TINY).save("m")
    model = SumModel.load("m", workers=1)
    assert model.infer_vector("IL-10", kind.from_texts(NEW)).any()
    model.train(kind.from_texts(NEW))
    assert "IL-10" in model.wv.index_to_key
    assert model.wv.tokens("(IL-10 Cell")[-2:] == ["IL-10", "Cell"]
    for other in ({"tokenizer": "paper"}, {"lowercase": True}):
        with pytest.raises(ValueError, match="would give other words"):
            model.train(kind.from_texts(NEW, **other))


def test_a_function_is_passed_again_to_load_or_to_an_update():
    def split(text):
        return text.strip(".").split()

    with ThreadPoolExecutor(1) as executor:
        SumModel(RawText(write("a", OLD), tokenizer=split), executor=executor, **TINY).save("m")
    assert SumModel.load("m", tokenizer=split).wv.tokens("The Cell.") == ["the", "cell"]
    model = SumModel.load("m", workers=1)
    assert model.wv["cell"].any()
    for call in (lambda: model.wv["the cell"], lambda: model.train(RawText.from_texts(NEW))):
        with pytest.raises(ValueError, match=r"load\(path, tokenizer="):
            call()
    model.train(RawText.from_texts(NEW, split))
    assert model.wv["IL-10 Cell."].any()


def test_a_generator_is_read_once_for_build_vocab_and_train():
    model, corpus = SumModel(**TINY), RawText.from_texts(iter(OLD))
    model.build_vocab(corpus)
    model.train(corpus)
    assert_array_equal(model.wv.vectors, SumModel(RawText.from_texts(OLD), **TINY).wv.vectors)


@pytest.mark.parametrize(("rule", "word"), [("standard", "p53"), ("paper", "pNUMBER")])
def test_raw_text_updates_a_model_of_tokens_only_if_its_words_stay(rule, word):
    model = SumModel(list(RawText.from_texts(GENES, rule)), **TINY)
    count = model.wv.get_vecattr(word, "count")
    model.train(RawText.from_texts(["P53 was measured."]))
    assert model.wv.get_vecattr(word, "count") == count + 1
    with pytest.raises(ValueError, match=r"'IL-6' as \['il-6'\]"):
        SumModel(map(str.split, OLD), **TINY).train(RawText.from_texts(NEW))


@pytest.mark.parametrize("options", [["--tokenized"], ["--tokenizer=technical", "--keep-case"]])
def test_the_command_reads_new_text_as_it_read_the_old(options):
    assert main(["train", write("old", OLD), "-o", "m", *QUICKLY, *options]) == 0
    assert main(["infer", "m", "IL-10", "-c", write("new", NEW)]) == 0
    for counted in ([], ["--no-new-text"], ["--new-text"]):
        assert main(["train", "new", "--update", "m", "-o", "m", "--workers=1", *counted]) == 0
    assert SumModel.load("m").wv.get_vecattr("IL-10", "count") == 10


def test_no_input_is_overwritten_but_an_earlier_model_is(capsys):
    Path("d").mkdir()
    write("d/a.txt", OLD), write("phrases", ["the cell"])
    Path("link").hardlink_to("d/a.txt")
    for output in ("d/a.txt", "link", "phrases", f"file://{Path.cwd()}/d/../d/a.txt"):
        assert main(["train", "d", "--phrases", "phrases", "-o", output, *QUICKLY]) == 1
        assert re.search("is an input too|not the kind of file", capsys.readouterr().err)
    for output in ("d/m.gz", "d/m.gz", "d/m", "d/m"):
        assert main(["train", "d", "-o", output, *QUICKLY]) == 0


def test_vectors_from_compressed_files_and_pipes(capsys):
    model = SumModel(RawText.from_texts(OLD), **TINY)
    for name in ("m", "m.gz"):
        model.save(name)
        model.wv.save_word2vec_format(f"v{name}")
        with pipe(Path("m").read_bytes()) as ours, pipe(Path("vm").read_bytes()) as theirs:
            for path in (name, f"v{name}", ours, theirs):
                assert main(["similar", path, "cell"]) == 0
                assert "binds" in capsys.readouterr().out
    for name in ("gensim.model", "gensim.kv"):
        model.wv.save(name)
        assert main(["similar", name, "cell"]) == 0
    for header in ("2 99999999999999999999", "99999999999 2", "-1 2", "1 0"):
        assert main(["similar", write("v", [header, "a 1 2"]), "a"]) == 1


def test_numbered_terms_and_chinese_words_are_learnt_by_default():
    words = SumModel(RawText.from_texts(GENES + CHINESE), **TINY).wv.index_to_key
    assert {"il-6", "il-7", "p53", "2001", "我们", "公园"} <= set(words)


def test_the_papers_recipe_reads_with_the_papers_tokenizer():
    for rule, word in ((None, "pNUMBER"), ("standard", "p53")):
        model = SumModel(RawText.from_texts(GENES, rule), recipe="paper", **TINY)
        assert model.wv.tokens("P53") == [word]


def test_documents_keep_the_digits_of_the_words_that_they_are_given():
    words = SumModel(RawText.from_texts(GENES), **TINY)
    assert DocumentModel(["p52 rose", "p53 rose"], words=words).most_similar("p53")[0][0] == 1


@pytest.mark.parametrize("way", ["RawText", "corpus_file", "command"])
def test_an_update_is_utf8_if_it_names_no_encoding(tmp_path, way, capsys):
    for name, encoding in [("a", "cp1252"), ("b", "utf-8"), ("c", "cp1252")]:
        (tmp_path / name).write_text(f"the café has {name} thé{name} today\n" * 9, encoding)
    path = str(tmp_path / "model")

    def learn(name, **named):
        file, is_first = str(tmp_path / name), name == "a"
        if way == "command":
            options = [f"--encoding={value}" for value in named.values()]
            if main(["train", file, "-o", path, *options, *["--update", path] * (not is_first)]):
                raise ValueError(capsys.readouterr().err)
            return
        text = [RawText(file, **named)] if way == "RawText" else [None, file]
        named = {} if way == "RawText" else named
        model = SumModel(*text, **named, **TINY) if is_first else SumModel.load(path)
        if not is_first:
            model.train(*text, **named)
        model.save(path)

    learn("a", encoding="cp1252")
    learn("b")
    with pytest.raises(ValueError, match=r"c is not utf-8 text\. Name its encoding"):
        learn("c")
    learn("c", encoding="cp1252")
    words = SumModel.load(path).wv.index_to_key
    assert {word for word in words if not word.isascii()} == {"café", "théa", "théb", "théc"}
