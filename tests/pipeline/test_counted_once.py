"""Files are known by their content, so each is counted once."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import assert_same

from sumparts import RawText, SumModel
from sumparts.text import sources

QUICK = {"vector_size": 8, "epochs": 0, "workers": 1, "min_count": 2}
pytestmark = pytest.mark.filterwarnings("ignore:.*(mean little|no phrase|zeros)")


def write(path, sentences, end="\n"):
    text = "".join(" ".join(words) + end for words in sentences).encode()
    path.write_bytes(gzip.compress(text) if path.suffix == ".gz" else text)
    return path


def as_written(source):
    return RawText(source, tokenizer="whitespace")


@pytest.mark.parametrize("block_bytes", [1 << 22, 3_000])
@pytest.mark.parametrize("has_executor", [False, True])
def test_a_changed_folder_adds_only_its_new_text(
    lee, tmp_path, monkeypatch, block_bytes, has_executor
):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    write(tmp_path / "b.txt", lee[:8], "\r\n\r\n")
    write(tmp_path / "c.txt", [])
    write(tmp_path / "d.txt", lee[8:9])
    write(tmp_path / "log.txt", lee[9:15])
    with ThreadPoolExecutor(2) as executor:
        model = SumModel(as_written(tmp_path), executor=executor if has_executor else None, **QUICK)
        (tmp_path / "b.txt").unlink()
        write(tmp_path / "a.txt", lee[20:25])
        write(tmp_path / "renamed.txt.gz", lee[:8])
        write(tmp_path / "log.txt", lee[9:20])
        model.train(as_written(tmp_path))
        expected = SumModel(lee[:15], **QUICK)
        expected.train(lee[15:25])
        assert_same(model, expected)
        model.train(as_written(tmp_path))
        model.train(as_written(tmp_path / "d.txt"))
    assert model.info()["tokens"] == sum(map(len, lee[:25]))


def test_a_log_that_was_read_in_mid_line_is_known(lee, tmp_path):
    log = write(tmp_path / "log", [*lee[:12], lee[12][:3]])
    model = SumModel(corpus_file=log, **QUICK)
    model.train(corpus_file=write(log, lee[:20]))
    assert model.info()["tokens"] == sum(map(len, lee[:20])) + 3


def test_a_new_day_of_familiar_baskets_is_counted(tmp_path):
    usual = [["milk", "bread"], ["tea", "milk"]]
    model = SumModel(corpus_file=write(tmp_path / "may", usual * 9), ordered=False, **QUICK)
    model.train(corpus_file=write(tmp_path / "june", usual))
    assert model.info()["tokens"] == 40


def test_parts_are_known_after_saving_between_build_vocab_and_train(lee, tmp_path):
    model = SumModel(**QUICK)
    model.build_vocab(lee[:20])
    model.save(tmp_path / "m")
    model = SumModel.load(tmp_path / "m")
    for part in (lee[1:20:2], lee[:20:2]) * 2:
        model.train(part)
    assert model.info()["tokens"] == sum(map(len, lee[:20]))
    model.save(tmp_path / "m")
    assert not SumModel.load(tmp_path / "m")._state.statistics.counted.awaited


def test_an_update_reads_the_same_column(tmp_path):
    (tmp_path / "may.csv").write_text("who,text\n" + "ann,the red cat\n" * 9)
    (tmp_path / "june.csv").write_text("text,who\n" + "the blue dog,bob\n" * 9)
    model = SumModel(RawText(tmp_path / "may.csv", column="text"), **QUICK)
    model.train(RawText(tmp_path / "june.csv"))
    assert set(model.wv.index_to_key) == {"the", "red", "cat", "blue", "dog"}


def test_raw_text_that_would_give_other_words_than_the_ready_tokens_is_refused(lee):
    model = SumModel([["IL-6", "binds", "STAT3"]] * 9, **QUICK)
    with pytest.raises(ValueError, match="pre-tokenised text"):
        model.train(RawText.from_texts(["IL-6 activates STAT3"] * 9))
    model = SumModel(lee, **QUICK)
    model.train(RawText.from_texts(["The Zorblax said."] * 9))
    assert "zorblax" in model.wv
