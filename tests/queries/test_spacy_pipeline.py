"""spaCy finds a model's vectors in ordinary text, also after it has saved the pipeline again."""

import pytest
from support.builders import vectors_of

from sumparts.queries.spacy_pipeline import save_spacy
from sumparts.text.tokenizer import PAPER, STANDARD

spacy = pytest.importorskip("spacy")


@pytest.mark.parametrize(
    ("text", "words", "tokenizer", "language"),
    [
        ("Mr. Lee’s POLICE can't", "mr lee 's police can not", STANDARD, None),
        ("TNF-ALPHA 3.5mg C++ #tag", "tnf-alpha 3.5mg c++ #tag", STANDARD, None),
        ("iPhone mRNA NaCl DVDs YouTube tube", "iphone mrna nacl dvds youtube tube", None, None),
        ("Id id wed Wed", "id id wed wed", None, None),
        ("1,500 3.5 1990s", "NUMBER NUMBER NUMBERs", PAPER, None),
        ("Essen essen", "Essen essen", None, "de"),
        ("L'eau d’été", "l' eau d' été", STANDARD, None),
        ("我们iPhone喜欢音乐，我喜欢", "我们 iphone 喜欢 音乐 ， 我 喜欢", STANDARD, None),
        ("我们喜欢音乐", "我们 喜欢 音乐", None, "zh"),
        ("私は音楽が好き", "私 は 音楽 が 好き", STANDARD, "ja"),
        ("ฉันชอบฟังเพลง", "ฉัน ชอบ ฟัง เพลง", STANDARD, None),
    ],
)
def test_each_token_has_its_words_vector(tmp_path, text, words, tokenizer, language):
    vectors = {word: [number + 1] for number, word in enumerate(words.split())}
    save_spacy(vectors_of(vectors), tmp_path / "export", tokenizer, language)
    exported = spacy.load(tmp_path / "export")
    exported.to_disk(tmp_path / "again")
    for nlp in (exported, spacy.load(tmp_path / "again")):
        assert [token.vector.tolist() for token in nlp(text)] == [*map(vectors.get, words.split())]
        assert not nlp("zorblax")[0].has_vector


def test_a_row_is_named_by_the_models_own_word(tmp_path):
    wv = vectors_of({"iphone": [1, 0], "tea": [0, 1]})
    save_spacy(wv, tmp_path / "export", STANDARD)
    vocabulary = spacy.load(tmp_path / "export").vocab
    (nearest,), *_ = vocabulary.vectors.most_similar(wv[["iphone"]])
    assert vocabulary.strings[nearest[0]] == "iphone"


def test_an_unknown_language_is_named(tmp_path):
    with pytest.raises(ValueError, match="'klingon'"):
        save_spacy(vectors_of({"a": [1]}), tmp_path / "export", None, "klingon")
