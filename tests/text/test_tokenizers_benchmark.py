from conftest import LEE
from gensim.models.word2vec import LineSentence

from benchmarks.raw_files import write_tokens
from benchmarks.tokenizers import merged_and_whole, numbered_terms, segmentation_f1
from sumparts import RawText, tokenize


def test_merged_terms():
    terms = numbered_terms(["IL-6 il-10 p53 cell 12"] * 5 + ["p21"])
    assert terms == ["il-6", "il-10", "p53"]
    assert merged_and_whole(terms, tokenize) == (0, 3)
    assert merged_and_whole(terms, lambda term: tokenize(term, "paper")) == (2, 0)


def test_segmentation_f1():
    assert segmentation_f1([["ab", "c"]], list) == 2 * 1 / (2 + 3)


def test_raw_files_are_compared_with_their_own_tokens(tmp_path, tiny_blocks):
    corpus = RawText(LEE)
    write_tokens(corpus, tmp_path / "tokens", workers=2)
    assert list(LineSentence(tmp_path / "tokens")) == list(corpus)
