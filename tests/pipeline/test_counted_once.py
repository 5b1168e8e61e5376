"""Files are known by their content, so each is counted once."""

import gzip
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from conftest import assert_same

from sumparts import RawText, SumModel
from sumparts.pipeline import counting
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


def counted(model):
    return model.info()["tokens"]


def tokens(sentences):
    return sum(map(len, sentences))


CHANGES = {
    "a typo": lambda old, new: [*old[:9], ["teh", *old[9]], *old[10:]],
    "lines put in": lambda old, new: [*old[:9], *new, *old[9:]],
    "lines taken out": lambda old, new: [*old[:3], *old[9:]],
    "sorted with more": lambda old, new: sorted([*old, *new]),
    "after another day": lambda old, new: [*new, *old],
    "its end, and more": lambda old, new: [*old[-4:], *new[:2]],
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("block_bytes", [1 << 22, 3_000])
def test_a_changed_file_adds_only_its_new_lines(lee, tmp_path, monkeypatch, change, block_bytes):
    monkeypatch.setattr(sources, "BLOCK_BYTES", block_bytes)
    old = [*lee[:20], ["thank", "you"], ["thank", "you"], *lee[20:24]]
    SumModel(corpus_file=write(tmp_path / "a", old), **QUICK).save(tmp_path / "model")
    changed = CHANGES[change](old, lee[30:60])
    model, expected = (SumModel.load(tmp_path / "model") for _ in range(2))
    for _ in range(2):
        model.train(corpus_file=write(tmp_path / "b.gz", changed, "\r\n"))
    new = [line for line in changed if line not in old]
    assert counted(model) == tokens(old) + tokens(new)
    if new:
        expected.train(new)
        assert_same(model, expected)


def test_a_folder_with_an_edited_note_and_a_joined_copy(lee, tmp_path):
    for day, lines in enumerate([lee[:30], lee[30:33], lee[33:60]]):
        write(tmp_path / f"{day}.txt", lines)
    model = SumModel(as_written(tmp_path), **QUICK)
    write(tmp_path / "1.txt", [lee[30], lee[70], lee[32]])
    write(tmp_path / "all.txt", [*lee[33:60], *lee[:30]])
    write(tmp_path / "new.txt", [*lee[60:70], lee[0]])  # one story again shows no copy
    model.train(as_written(tmp_path))
    assert counted(model) == tokens(lee[:71]) + len(lee[0])


def short_lines(seed, size=3000):
    """Many come again by chance, as queries and baskets do."""
    draws = np.random.default_rng(seed).zipf(1.6, (size, 2)) % 200
    return [[f"p{a}", f"p{b}"] for a, b in draws.tolist()]


@pytest.mark.parametrize("recipe", [{"phrases": "collocations"}, {"recipe": "items"}])
def test_lines_that_repeat_by_chance_are_counted(recipe):
    model = SumModel(short_lines(0), **recipe, **QUICK)
    for day, size in enumerate([3000, 300, 9000], 1):
        model.train(short_lines(day, size))
    assert counted(model) == 2 * 15_300


def test_short_lines_below_new_ones_are_known():
    model = SumModel(short_lines(0), phrases="collocations", **QUICK)
    model.train([["a", "b"]] * 5 + short_lines(0))
    assert counted(model) == 2 * 3005


def test_changed_baskets_are_refused(tmp_path):
    model = SumModel(corpus_file=write(tmp_path / "b", short_lines(0)), ordered=False, **QUICK)
    before = counted(model)
    with pytest.raises(ValueError, match=r"b repeats lines.*Pass only what is new"):
        model.train(corpus_file=write(tmp_path / "b", short_lines(1, 50) + short_lines(0)))
    assert counted(model) == before


def test_a_large_text_notes_a_sample_and_refuses_a_changed_file(lee, tmp_path, monkeypatch):
    monkeypatch.setattr(counting, "_MOST_LINES_NOTED", 60)
    (folder := tmp_path / "days").mkdir()
    write(folder / "1.txt", lee[:100])
    model = SumModel(as_written(folder), **QUICK)
    write(folder / "2.txt", lee[100:200])
    model.train(as_written(folder))
    model.save(tmp_path / "model")
    model = SumModel.load(tmp_path / "model")
    assert counted(model) == tokens(lee[:200])
    assert 40 < len(model._state.statistics.counted.lines.hashed) < 80
    write(folder / "2.txt", lee[101:200])
    with pytest.raises(ValueError, match=r"2\.txt repeats lines"):
        model.train(as_written(folder))
