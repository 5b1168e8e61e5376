"""Every example in the docs and the docstrings runs, and every link leads somewhere."""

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

matplotlib.use("agg")
ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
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


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.S)
    targets = re.findall(r"\]\((?!http)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
