import gzip
import io

import pytest

pytest.importorskip("torch")

import conllu
import torch
from support.made_up import WV, as_conllu, tagged, tagger

from sumparts.nn import Tagger
from sumparts.nn.layers import Bidirectional
from sumparts.nn.reading import split_like
from sumparts.nn.spans import span_f1, spans_of
from sumparts.nn.tagged_files import ConlluSentence, read_tagged
from sumparts.text.tokenizer import Tokenizer

TEST = tagged(60, 2)
COLUMNS = "\n".join("".join(map("{} x {}\n".format, *sentence)) for sentence in TEST)
ROW = "{}\t{}\t_\t{}\t_\t_\t_\t_\t_\t_\n"


@pytest.mark.parametrize("cell", ["lstm", "elman"])
def test_a_tag_that_depends_on_an_earlier_word(cell):
    assert tagger(cell).score(TEST) == tagger(cell).span_f1(TEST) == 1
    assert tagger(cell).predict("in a b york") == ["O", "O", "O", "B-LOC"]
    assert tagger(cell).predict(["mr a york", ""]) == [["O", "O", "B-PER"], []]


def test_both_directions_equal_a_packed_lstm():
    torch.manual_seed(0)
    ours, packed = Bidirectional(torch.nn.LSTM, 3, 4), torch.nn.LSTM(3, 4, bidirectional=True)
    torch.nn.utils.vector_to_parameters(
        torch.nn.utils.parameters_to_vector(ours.parameters()), packed.parameters()
    )
    rows, lengths = torch.randn(8, 3), [2, 5, 1]
    expected = torch.cat([packed(sentence)[0] for sentence in rows.split(lengths)])
    torch.testing.assert_close(ours(rows, lengths), expected)


def test_spans():
    labels = ["B-A", "I-A", "B-A", "I-B", "O", "S-A", "B-B", "E-B", "I-B"]
    expected = {(0, 2, "A"), (2, 3, "A"), (3, 4, "B"), (5, 6, "A"), (6, 8, "B"), (8, 9, "B")}
    assert spans_of(labels) == expected
    assert span_f1([["B-A", "O", "B-B", "B-B"]], [["B-A", "I-A", "B-B", "O"]]) == 0.4
    with pytest.raises(ValueError, match="NOUN"):
        spans_of(["NOUN"])


@pytest.mark.parametrize("text", [as_conllu(TEST), COLUMNS, f"-DOCSTART- O\n\n{COLUMNS}"], ids=len)
def test_files_as_people_save_them(tmp_path, text):
    saved = "\ufeff" + text.rstrip().replace("\n", " \r\n")
    (tmp_path / "tags.gz").write_bytes(gzip.compress(saved.encode()))
    assert read_tagged(tmp_path / "tags.gz", "upos", "utf-8") == TEST


@pytest.mark.parametrize(
    "text",
    [
        'Token\tLabel\nsay\tO\n""""\tQ\n\t\n1\tN\n',
        '"say"\t"O"\n""""\t"Q"\n""\t""\n"1"\t"N"\n',
        '1\tsay\tO\n2\t"\tQ\n\n1\t1\tN\n',
        'token\tlabel\tnotes\nsay\tO\task Ann\n"\tQ\t\n\n1\tN\tfine\n',
        'Sentence #,Word,POS,Tag\nSentence: 1,say,V,O\n,"""",P,Q\nSentence: 2,1,C,N\n',
        'My tags\n\nentity;word;comment\nO;say;\nQ;"""";x\n;;\nN;1;\n',
        'say,O\n"""",Q\n,\n1,N\n',
        's1 say O\ns1 " Q\ns2 1 N\n',
        'say O s1\n" Q s1\n\n1 N s2\n',
    ],
)
def test_columns_as_spreadsheets_save_them(tmp_path, text):
    (tmp_path / "tags.tsv").write_text(text)
    expected = [(["say", '"'], ["O", "Q"]), (["1"], ["N"])]
    assert read_tagged(tmp_path / "tags.tsv", "upos", "utf-8") == expected


def test_a_file_of_columns_is_tagged_a_sentence_at_a_time(tmp_path):
    (tmp_path / "tags").write_text(COLUMNS)
    assert tagger().predict(tmp_path / "tags") == [labels for _, labels in TEST]
    (tmp_path / "tags").write_text("\n\n".join("\n".join(tokens) for tokens, _ in TEST))
    assert tagger().predict(tmp_path / "tags") == [labels for _, labels in TEST]
    with pytest.warns(UserWarning, match="Each of the 3 sentences is one word"):
        tagger().predict(["mr", "a", "york"])


def test_sentences_may_be_lists_of_pairs():
    pairs = [list(zip(*sentence, strict=True)) for sentence in TEST]
    assert tagger().score([*pairs, [("mr", "O"), ("a", "O")]]) == 1
    with pytest.raises(ValueError, match="Sentence 1 has 2 tokens, but 1 labels"):
        tagger().score([(["mr", "a"], ["O"])])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROW.format(1, "a", "O") + "2\tb\tO\n", "line 2: A CoNLL-U line has 10 fields"),
        (ROW.format(1, "a", "O") * 2, "line 2: Expected the word number 2"),
        (ROW.format(1, "a", "O") + ROW.format("x", "a", "O"), "line 2: Expected the word number"),
        ("word\tkind\tsize\tnote\na\tO\t1\tx\n", "line 1: It isn't clear which"),
        ("a\tO\task Ann\nb\tO\tfine\n", "line 1: 'ask Ann' may be a note"),
        ("NOUN dogs\nNOUN cats\nVERB bark\n", "line 1: The last column has more different"),
        ("My tags\na\tO\nb\tO\n", "line 1: This has no tab"),
        ("word,tag\na,\n", "line 2: Expected 2 columns"),
        ("a O\n\nb\n", "line 3: Expected 2 columns"),
    ],
)
def test_a_malformed_line_is_named(tmp_path, text, message):
    (tmp_path / "tags").write_text(text)
    with pytest.raises(ValueError, match=f"tags, {message}"):
        Tagger(WV).fit(tmp_path / "tags")


def test_writing_conllu_changes_only_the_labels(tmp_path):
    text = (
        "# text = Mr ayork\n1\tMr\tmr\t{}\tNNP\tNumber=Sing\t0\troot\t0:root\t_\n"
        + ROW.format("2-3", "ayork", "_")
        + ROW.format(2, "a", "{}")
        + ROW.format("2.1", "is", "AUX")
        + "3\tyork\t_\t{}\t_\t_\t1\tflat\t_\tSpaceAfter=No|Odd\n\n"
    )
    (tmp_path / "in.conllu").write_text(text.format("_", "X", "_"))
    tagger().write_conllu(tmp_path / "in.conllu", tmp_path / "out.conllu")
    assert (tmp_path / "out.conllu").read_text() == text.format("O", "O", "B-PER")


def test_an_empty_label_is_written_as_an_underscore():
    assert ROW.format(1, "a", "_") in ConlluSentence.of(["a"]).text_with("upos", [""])


def test_plain_text_becomes_conllu():
    tagger().write_conllu(["in a york", "", ["a\tb", "#"]], file := io.BytesIO())
    first, second = conllu.parse(file.getvalue().decode())
    assert [(word["form"], word["upos"]) for word in first][1:] == [("a", "O"), ("york", "B-LOC")]
    assert [word["form"] for word in second] == ["a b", "#"]


def test_text_is_split_as_in_training():
    def split(*by_frequency):
        ranks = {word: rank for rank, word in enumerate(by_frequency)}
        return " ".join(split_like("(Mr. Li doesn’t go...)", ranks, Tokenizer(lowercase=False)))

    assert split("mr.", "n't", "...") == "( Mr. Li does n't go ... )"
    assert split("n't", "doesn't") == "( Mr . Li does n't go . . . )"
    assert split("doesn't", "n't") == "( Mr . Li doesn’t go . . . )"


def test_other_labels_than_in_training_warn():
    with pytest.warns(UserWarning, match="'NOUN', were not in training"):
        assert tagger().score([(["a"], ["NOUN"])]) == 0


def test_a_header_in_another_language_is_refused_by_its_columns(tmp_path):
    (path := tmp_path / "t.csv").write_text("Sentence #;Wort;Klasse;Notiz\n1;Hund;N;gut\n" * 3)
    with pytest.raises(ValueError, match="which of the columns sentence_#, wort, klasse"):
        Tagger(WV).fit(path)
