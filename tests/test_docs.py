"""The docs' examples run, and the reference is that of the code."""

import doctest
import re
import shlex
import shutil
from pathlib import Path

import matplotlib
import pytest
from conftest import LEE

from sumparts.cli import main
from sumparts.phrases import chunker
from sumparts.text import tokenizer
from tools import build_reference

matplotlib.use("agg")
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The files that the examples name."""
    monkeypatch.chdir(tmp_path)
    Path("articles").mkdir()
    shutil.copy(LEE, "articles")
    Path("more.txt").write_text("The police met a zorblax.\n")
    Path("reviews.csv").write_text("text\n" + "It is the best of the films.\n" * 9)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_python_examples(users_folder, page):
    namespace = {"__name__": "__main__"}
    exec("\n".join(blocks(page, "python")), namespace)
    assert namespace["model"].history


def test_command_examples(users_folder):
    lines = blocks(ROOT / "docs" / "tutorial.md", "sh")[0].splitlines()
    assert [main(shlex.split(line)[1:]) for line in lines] == [0] * len(lines)


@pytest.mark.parametrize("module", [tokenizer, chunker])
def test_docstring_examples(module):
    assert doctest.testmod(module) == (0, 1)


def test_the_reference_is_up_to_date():
    """Click's layout of the commands' help varies with its version, so only words are compared."""
    written, built = build_reference.PAGE.read_text("utf-8"), build_reference.reference()
    assert written.split("## The command")[0] == built.split("## The command")[0]
    assert set(re.findall(r"--[\w-]+", written)) == set(re.findall(r"--[\w-]+", built))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
