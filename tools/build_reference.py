"""Write docs/reference.md from the docstrings. A test fails while the page is out of date."""

import inspect
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

import sumparts
from sumparts import evaluation, plot
from sumparts.cli import command
from sumparts.sklearn import SumVectorizer

PAGE = Path(__file__).parent.parent / "docs" / "reference.md"

PUBLIC = {
    "sumparts": [getattr(sumparts, name) for name in sumparts.__all__],
    "sumparts.evaluation": [getattr(evaluation, name) for name in evaluation.__all__],
    "sumparts.sklearn": [SumVectorizer],
    "sumparts.plot": [plot.word_map, plot.dendrogram, plot.recall_by_length, plot.training_curves],
}


def _call(name: str, function: Any) -> str:
    parameters = inspect.signature(function).parameters.values()
    bare = [p.replace(annotation=p.empty) for p in parameters if p.name not in ("self", "cls")]
    return f"{name}{inspect.Signature(bare)}"


def _markdown(docstring: str) -> str:
    text = inspect.cleandoc(docstring).replace("``", "`")
    text = re.sub(r"^Args:\n", "", text, flags=re.MULTILINE)
    text = re.sub(r"^    (\w+): ", r"- `\1`: ", text, flags=re.MULTILINE).replace(
        "\n        ", "\n  "
    )
    return re.sub(r"(^>>> .*)", r"```pycon\n\1\n```", text, flags=re.MULTILINE | re.DOTALL)


def _entries(thing: Any) -> Iterator[str]:
    yield f"### {thing.__name__}\n\n`{_call(thing.__name__, thing)}`\n\n{_markdown(thing.__doc__)}"
    for name, member in vars(thing).items() if inspect.isclass(thing) else ():
        function = getattr(member, "fget", None) or getattr(member, "__func__", member)
        if name[0] != "_" and inspect.isfunction(function) and function.__doc__:
            label = name if isinstance(member, property) else _call(name, function)
            yield f"#### {thing.__name__}.{name}\n\n`{label}`\n\n{_markdown(function.__doc__)}"


def reference() -> str:
    parts = ["# Reference", "Built from the docstrings by `tools/build_reference.py`."]
    for module, things in PUBLIC.items():
        parts += [f"## {module}", *(entry for thing in things for entry in _entries(thing))]
    parts.append("## The command")
    for name, subcommand in command.commands.items():
        context = click.Context(
            subcommand, info_name=f"sumparts {name}", terminal_width=100, show_default=True
        )
        parts.append(f"### {name}\n\n```text\n{subcommand.get_help(context)}\n```")
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(reference(), "utf-8")
