"""Hard-wrapped prose is read as paragraphs, and no other lines are joined."""

import gzip
import random
import re
import textwrap
from pathlib import Path

import pytest
from gensim.test.utils import datapath
from support.reading import read

from sumparts import RawText
from sumparts.text import sources
from sumparts.text.readers.wrapping import SAMPLE_BYTES, unwrapped

STORIES = [
    " ".join(s.split()) for s in Path(datapath("lee_background.cor")).read_text().split("\n")
]
STORIES = [story for story in STORIES if story.endswith(".")][:40]
WORDS = re.findall(r"\b[a-z]{4}\b", " ".join(STORIES))


def lines_of(text, size=1 << 20):
    data = text.encode()
    chunks = (data[start : start + size] for start in range(0, len(data), size))
    return [line for line in b"".join(unwrapped(chunks)).decode().splitlines() if line]


def wrapped(width=72, **options):
    return "\n\n".join(textwrap.fill(story, width, **options) for story in STORIES)


@pytest.mark.parametrize("width", [40, 72, 120])
@pytest.mark.parametrize(("line_end", "size"), [("\n", 1 << 20), ("\r\n", 7), ("\r", 1000)])
def test_paragraphs_come_back_wherever_the_chunks_end(width, line_end, size):
    assert lines_of(wrapped(width).replace("\n", line_end), size) == STORIES


def test_an_indent_starts_a_paragraph():
    assert lines_of(wrapped(initial_indent="    ").replace("\n\n", "\n")) == STORIES


def test_unspaced_text_gains_no_spaces():
    paragraph = "今天的天气很好，我们去公园散步，然后回家吃饭。" * 6
    assert lines_of("\n\n".join([textwrap.fill(paragraph, 25)] * 2)) == [paragraph] * 2


def test_a_very_long_line_among_wrapped_ones_stays_whole():
    long_line = " ".join(STORIES)
    assert lines_of(f"{wrapped()}\n\n{long_line}\nend", 999) == [*STORIES, long_line, "end"]


@pytest.mark.parametrize(
    "line",
    [
        lambda draw: draw.choice(re.split(r"(?<=\.) ", draw.choice(STORIES))),
        lambda draw: " ".join(draw.sample(WORDS, 12)),
        lambda draw: " ".join(f"p{draw.randrange(100, 999)}" for _ in range(10)),
        lambda draw: (
            f"2024-05-01 10:00:0{draw.randrange(9)} INFO Job done. Next is {draw.choice(WORDS)}"
        ),
        lambda draw: f"error in {draw.choice(WORDS)}. trying the {draw.choice(WORDS)} server again",
        lambda draw: draw.choice(STORIES)[:70].strip(),
    ],
    ids=["sentences", "tokens", "baskets", "log", "plain log", "cut titles"],
)
@pytest.mark.parametrize("count", [2, 20, 900])
def test_records_stay_apart(line, count):
    draw = random.Random(0)
    lines = [line(draw) for _ in range(count)]
    assert lines_of("\n".join(lines)) == lines


def test_every_way_of_reading_agrees(tmp_path, monkeypatch):
    assert len(wrapped()) > SAMPLE_BYTES
    monkeypatch.setattr(sources, "BLOCK_BYTES", 5_000)
    (path := tmp_path / "a.txt").write_text(wrapped())
    (packed := tmp_path / "a.gz").write_bytes(gzip.compress(wrapped().encode("utf-16")))
    expected = list(RawText.from_texts(STORIES))
    assert read(RawText(path)) == list(RawText(path)) == read(RawText(packed, "utf-16")) == expected
    assert len(RawText(path).files()[0].split(1000)) == 1
    assert read(None, path) == [line.split() for line in wrapped().splitlines() if line]


@pytest.mark.parametrize("ending", ["", " [truncated]", ".\n\nKind regards,\nAnna\nSupport"])
def test_a_paragraph_needs_no_final_full_stop(ending):
    for story in STORIES:
        text = story[:600].rpartition(" ")[0].rstrip(".")
        assert lines_of(textwrap.fill(text, 70) + ending)[0].startswith(text)


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_the_rows_of_a_wrapped_file_are_those_of_the_unwrapped(tmp_path, line_end):
    (tmp_path / "a.txt").write_text(wrapped() + "\n", newline=line_end)
    (tmp_path / "b.txt").write_text("\n\n".join(STORIES) + "\n")
    one, other = (list(file.rows()) for file in RawText(tmp_path).files())
    assert one == other == "\n\n".join(STORIES).split("\n")
