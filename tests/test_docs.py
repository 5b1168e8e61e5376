"""Every example runs, every link leads somewhere, and what the docs repeat is current."""

import ast
import doctest
import importlib
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import matplotlib
import pytest
from conftest import LEE
from matplotlib import pyplot

import sumparts
from sumparts.cli import main
from tools import write_reference

matplotlib.use("agg")
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
REGENERATE = "Run python -m tools.write_reference"
MODULES_WITH_EXAMPLES = [
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(ROOT.glob("sumparts/**/*.py"))
    if ">>> " in path.read_text("utf-8")
]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def examples(page):
    """In the page's order: ("python", a block of code) and ("sh", one `sumparts` line)."""
    fences = re.findall(r"^ *```(\w*)\n(.*?)^ *```", page.read_text("utf-8"), re.S | re.M)
    for language, block in fences:
        block = textwrap.dedent(block)
        if language == "python":
            yield language, block
        elif language == "sh":
            lines = block.replace("\\\n", " ").splitlines()
            yield from ((language, line) for line in lines if re.match(r"(.*\| *)?sumparts ", line))


def checking_outputs(code):
    """A line such as `print(1 + 1)  # prints 2` becomes an assertion."""
    shown = re.compile(r"print\((.*)\)  # prints (.*)")
    return shown.sub(lambda line: f"assert (out := str({line[1]})) == {line[2]!r}, out", code)


def run_command(line):
    """Its exit status. Only a line that needs a shell gets one, since that is far slower."""
    words = shlex.split(line, comments=True)
    if not re.search(r"[|<>*$]|&&", " ".join(words)):
        return main(words[1:])
    define = f'sumparts() {{ {shlex.quote(sys.executable)} -m sumparts "$@"; }}'
    return subprocess.run(["bash", "-o", "pipefail", "-c", f"{define}\n{line}"]).returncode


@pytest.fixture
def users_folder(tmp_path, monkeypatch):
    """The files that any page may name. A page that needs others makes them itself."""
    monkeypatch.chdir(tmp_path)
    Path("articles").mkdir()
    shutil.copy(LEE, "articles")
    Path("more.txt").write_text("The police met a zorblax.\n")
    Path("reviews.csv").write_text("text\n" + "It is the best of the films.\n" * 9)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))], ids=name_of)
def test_the_examples_of_a_page(users_folder, page):
    if any(re.search(r"sumparts[. ]nn\b", example) for _, example in examples(page)):
        pytest.importorskip("torch")
    namespace = {"__name__": "__main__"}
    for language, example in examples(page):
        if language == "python":
            exec(compile(checking_outputs(example), name_of(page), "exec"), namespace)
        else:
            assert run_command(example) == 0, example
    pyplot.close("all")


def test_the_readme_shows_what_its_example_prints(users_folder, capsys):
    """Another processor rounds differently, so some neighbours may change."""
    text = PAGES[0].read_text("utf-8")
    code, shown = re.search(r"```python\n(.*?)```\s*```text\n(.*?)```", text, re.S).groups()
    exec(code, {})
    printed = capsys.readouterr().out
    for lines in zip(shown.splitlines(), printed.splitlines(), strict=True):
        expected, found = map(ast.literal_eval, lines)
        assert len(found) == len(expected)
        assert 2 * len(set(found) & set(expected)) >= len(expected), lines


@pytest.mark.parametrize("name", MODULES_WITH_EXAMPLES)
def test_the_examples_in_docstrings(tmp_path, monkeypatch, name):
    if name.startswith("sumparts.nn"):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    flags = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
    module, names = importlib.import_module(name), {"SumModel": sumparts.SumModel}
    failed, tried = doctest.testmod(module, optionflags=flags, extraglobs=names)
    assert tried and not failed


def prose(page):
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    text = re.sub(r"`[^`\n]*`", "", prose(page))
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_index_lists_every_guide():
    index = (ROOT / "docs/index.md").read_text("utf-8")
    guides = [f"guides/{page.name}" for page in ROOT.glob("docs/guides/*.md")]
    assert guides and [guide for guide in guides if f"({guide})" not in index] == []


@pytest.mark.parametrize("module", write_reference.MODULES)
def test_the_reference_is_current(module):
    if module == "sumparts.nn":
        pytest.importorskip("torch")
    page = (ROOT / "docs/reference.md").read_text("utf-8")
    written = re.search(rf"^## {module}\n.*?(?=\n^## |\Z)", page, re.S | re.M)[0]
    assert written == write_reference.module_section(module), REGENERATE


def test_the_page_of_commands_is_current():
    written = (ROOT / "docs/commands.md").read_text("utf-8").partition(write_reference.MARKER)[2]
    assert written.lstrip() == write_reference.commands(), REGENERATE


def numbers(text):
    """Without those in comments, in links' targets and in names such as word2vec."""
    text = re.sub(r"<!--.*?-->|\]\([^)]*\)", " ", text, flags=re.S)
    return set(re.findall(r"(?<![^\W_])(?<!\d[.,])\d+(?:[.,]\d+)*", text))


def test_the_headline_repeats_the_tables():
    readme = PAGES[0].read_text("utf-8")
    claimed = numbers(re.search(r"<!-- headline -->(.*?)<!-- /headline -->", readme, re.S)[1])
    pages = [ROOT / "docs/benchmarks" / name for name in ("training-speed.md", "word-vectors.md")]
    rows = [row for page in pages for row in re.findall(r"^\|.*", prose(page), re.M)]
    assert claimed and claimed - numbers("\n".join(rows)) == set()
