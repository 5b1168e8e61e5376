import gzip
import os

import pytest

from sumparts.evaluation import evaluate, read_analogies, read_pairs

PAIRS = [("tiger", "café", 7.35), ("old", "new", 1.5)]


@pytest.mark.parametrize(
    "content",
    [
        "tiger café 7.35\nold  new 1.5",
        "\ufeff# a comment\r\n\r\nWord 1\tWord 2\tHuman (mean)\r\n"
        "tiger\tcafe\u0301\t7.35\r\nold\tnew\t1.5\r\n\t\t\r\n",
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\ntiger\tcafé\tN\t7.35\t2\nold\tnew\tA\t1.5\t3\n",
        "pair\tterm1\tterm2\tsource\trelatedness score\n"
        "(x)\ttiger\tcafé\tw\t7.35\n(y)\told\tnew\tw\t1.5\n",
        'word1,word2,score\n"tiger",café,7.35\nold, new,1.5\n',
        "Word 1\tWord 2\tHuman (mean)\tnote\ntiger\tcafé\t7.35\tx\nold\tnew\t1.5\t\n",
        "word1;word2;score\ntiger;café;7,35\nold;new;1,5\n",
        "a\tb\tc\t0\t7.35\ttiger\tcafé\na\tb\tc\t1\t1.5\told\tnew\tsource\tlicence\n",
        "Human similarity scores\nword1 word2 score\ntiger café 7.35\nold new 1.5\n",
        "Human similarity scores\ntiger,café,7.35\nold,new,1.5\n",
        "WordSim 353 2001\nw1\tw2\tsim\ntiger\tcafé\t7.35\nold\tnew\t1.5\n",
        "Pairs,,\nby Ann, May,\nword1,word2,score\ntiger,café,7.35\nold,new,1.5\n",
        ",word1,word2,score\n0,tiger,café,7.35\n1,old,new,1.5\n",
        "score,word2,word1\n7.35,café,tiger\n1.5,new,old\n",
        "0,1,2\ntiger,café,7.35\nold,new,1.5\n",
        "Word 1,Word 2,Human (mean),1,2\ntiger,café,7.35,7,8\nold,new,1.5,1,2\n",
        "tiger\tcafé\t7.35\t7\t8\t6\t9\nold\tnew\t1.5\t1\t2\t1\t2\n",
        "news\t7.35\ttiger\tcafé\nnews\t1.5\told\tnew\n",
        '"tiger"\t"café"\t"7.35"\nold\tnew\t1.5\n',
    ],
)
def test_sets_as_they_are_published(tmp_path, content):
    (tmp_path / "set").write_bytes(content.encode())
    assert read_pairs(tmp_path / "set") == PAIRS


def test_ratings_are_averaged_and_bare_quotes_kept(tmp_path):
    (path := tmp_path / "set").write_text(
        "participant type ver s1lemma1 s1lemma2 s2lemma1 s2lemma2 rating\n"
        "p1 t 2 a b c d 5\np2 t 2 a b c d 2\n"
    )
    assert read_pairs(path) == [("a b", "c d", 3.5)]
    path.write_text('a\tb\tc\t0\t4.0\t"Open, he said\tShut\na\tb\tc\t1\t1.0\tx\ty"\n')
    assert read_pairs(path) == [('"Open, he said', "Shut", 4), ("x", 'y"', 1)]


@pytest.mark.parametrize(
    ("reader", "content", "line"),
    [
        (read_pairs, "a b 1\n\nc d high\n", 3),
        (read_pairs, "a b 1\nc 2\n", 2),
        (read_pairs, "a b 1\nc d 2 3\n", 2),
        (read_pairs, "a b nan\n", 1),
        (read_pairs, "a b high\nc d 2\n", 1),
        (read_pairs, "a;b;1\nc;d;1,234\n", 2),
        (read_pairs, "nice kind meaning\nc d 2\n", 1),
        (read_pairs, "word1\tword2\tNA\nc\td\t2\n", 1),
        (read_pairs, "a b 1\nc\td\t2\ne\tf\t3\n", 1),
        (read_pairs, "a\tb\t1\t7.35\n", 1),
        (read_pairs, "acid test\t1\n", 1),
        (read_pairs, '"a\nb"\tc\t1\nd\te\t2\n', 1),
        (read_pairs, "0,a,b,7.35\n", 1),
        (read_pairs, "a\tb\t1\tc\td\n", 1),
        (read_pairs, "a\tb\t1\nc\td\t2\t3\n", 2),
        (read_pairs, "w1,w2,score,gold\na,b,1,2\n", 1),
        (read_pairs, "a,b,1\nw1,w2,score\nc,d,2\n", 2),
        (read_analogies, ": s\na b c d\na b c\n", 3),
        (read_analogies, "a b c d\n", 1),
    ],
)
def test_a_line_that_makes_no_sense_is_named(tmp_path, reader, content, line):
    (tmp_path / "set").write_text(content)
    with pytest.raises(ValueError, match=f"set, line {line}:"):
        reader(tmp_path / "set")


def test_a_first_pair_that_looks_like_a_header_is_kept(tmp_path):
    (path := tmp_path / "set").write_text("w1 w2 5\nw3 w4 1\n")
    assert read_pairs(path) == [("w1", "w2", 5), ("w3", "w4", 1)]
    path.write_text("4\tA man\tThe human score\n")
    assert read_pairs(path) == [("A man", "The human score", 4)]


def test_a_long_cell_is_read(tmp_path):
    (path := tmp_path / "set.gz").write_bytes(gzip.compress(b"a,b,1\n" + b"x" * 200_000 + b",b,2"))
    assert read_pairs(path)[1] == ("x" * 200_000, "b", 2)


def test_a_pair_with_a_hashtag_is_no_comment(tmp_path):
    (path := tmp_path / "set").write_text('#Made in May 2001\n#cat\ta dog\t1\n"#cow"\tdog\t2\n')
    assert read_pairs(path) == [("#cat", "a dog", 1), ("#cow", "dog", 2)]


@pytest.mark.parametrize(
    "content", ["police army 3\nfire test 1\n" * 900, ": s\n" + "he his she her\n" * 1800]
)
def test_a_pipe_loses_no_row(model, content):
    reading, writing = os.pipe()
    with os.fdopen(writing, "w") as file:
        file.write(content)
    with os.fdopen(reading):
        assert sum(score.total for score in evaluate(model, f"/dev/fd/{reading}").values()) == 1800
