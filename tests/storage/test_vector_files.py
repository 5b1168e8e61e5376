import bz2
import gzip
import lzma
import pickle
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Word2Vec
from gensim.models.fasttext import load_facebook_vectors
from gensim.test.utils import common_texts, datapath

from sumparts.storage.vector_files import read_vectors

KEYS, VECTORS = ["the", "1990", "żółw"], np.array([[1, -2.5], [3e-2, 4], [5, 6]], np.float32)
GLOVE = "the 1 -2.5\n1990 3e-2 4\nżółw 5 6\n".encode()
TEXT = b"3 2\n" + GLOVE
BINARY = b"3 2\n" + b"".join(
    key.encode() + b" " + vector.tobytes() for key, vector in zip(KEYS, VECTORS, strict=True)
)
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def read(folder, content, name="vectors"):
    (folder / name).write_bytes(content)
    return read_vectors(str(folder / name))


@pytest.mark.parametrize("suffix", PACKERS)
@pytest.mark.parametrize(
    "content",
    [
        *(TEXT, GLOVE, BINARY, TEXT.rstrip(), GLOVE + b"\n\n", GLOVE + b"the 9 9\n"),
        *(b"\xef\xbb\xbf" + text.replace(b"\n", b" \r\n") for text in (TEXT, GLOVE)),
    ],
)
def test_every_form_gives_the_same_vectors(tmp_path, content, suffix):
    kv = read(tmp_path, PACKERS[suffix](content), "vectors" + suffix)
    assert kv.index_to_key == KEYS and np.array_equal(kv.vectors, VECTORS)


def test_binary_vectors_that_begin_like_text(tmp_path):
    vector = b"7\n\x80?" + bytes(4)
    assert read(tmp_path, b"1 2\nthe " + vector)["the"].tobytes() == vector


@pytest.mark.parametrize(
    ("name", "suffix"), [("lee_fasttext.bin", ""), ("lee_fasttext_new.bin", ".gz")]
)
def test_both_of_fasttexts_formats(tmp_path, name, suffix):
    expected, content = load_facebook_vectors(datapath(name)), Path(datapath(name)).read_bytes()
    kv = read(tmp_path, PACKERS[suffix](content), name + suffix)
    assert kv.index_to_key == expected.index_to_key and np.array_equal(kv.vectors, expected.vectors)
    for length in (30, 300, len(content) // 2):
        with pytest.raises(ValueError, match="nor a whole"):
            read(tmp_path, content[:length])


def test_gensims_own_files(tmp_path):
    model = Word2Vec(common_texts, vector_size=4, min_count=1, workers=1)
    for saved, name in ((model, "a.model"), (model.wv, "a.kv.gz")):
        saved.save(str(tmp_path / name))
        assert np.array_equal(read_vectors(str(tmp_path / name)).vectors, model.wv.vectors)


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"", "first line"),
        (b"Some plain words.\n", "first line"),
        (TEXT[:-3], "line 4 is not a word and 2 numbers"),
        (GLOVE.replace(b" ", b"\t"), "line 1 is not"),
        (GLOVE.replace(b"\n", b"\n\n"), "line 2 is blank"),
        (GLOVE.replace(b".", b","), "-2,5"),
        (b"2 2\n" + GLOVE, "promises 2 words, and it has 3"),
        (b"99999999999 300\n", "past the limit"),
        (BINARY[:-1], "end of input"),
        (TEXT.replace(b"the", b"th\xe9"), "not UTF-8"),
        (pickle.dumps(print), "would run builtins.print"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, content, problem):
    with pytest.raises(ValueError, match=problem):
        read(tmp_path, content, "vectors.bin")
