"""Write docs/reference.md and docs/commands.md from the docstrings and the commands' help.

Run `python -m tools.write_reference` in the clone. It imports `sumparts.nn`, so it needs PyTorch.
"""

import inspect
import re
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from sumparts import cli

DOCS = Path(__file__).parent.parent / "docs"
MODULES = ("sumparts", "sumparts.evaluation", "sumparts.sklearn", "sumparts.plot", "sumparts.nn")
MARKER = "<!-- `python -m tools.write_reference` writes all that follows. -->"


def one_line(text: str) -> str:
    """Outside code, `__label__` and `<name>` would be taken for markup."""
    pieces = " ".join(text.replace("``", "`").split()).split("`")
    pieces[::2] = [re.sub(r"[<*]|_(?=_)|(?<=_)_", r"\\\g<0>", piece) for piece in pieces[::2]]
    return "`".join(pieces)


def bullet(text: str) -> str:
    """With the list that it holds, if any."""
    return "- " + "\n    - ".join(map(one_line, re.split(r"\n +- ", text)))


def paragraphs(docstring: str | None) -> Iterator[str]:
    """A docstring in Google's style as Markdown, without its examples."""
    prose, *sections = re.split(r"(?m)^(\w+):\n", inspect.cleandoc(docstring or ""))
    yield from map(one_line, filter(str.strip, prose.split("\n\n")))
    for title, body in zip(sections[::2], sections[1::2], strict=True):
        entries = re.findall(r"(?m)^    (\S[^:\n]*): (.*(?:\n+ {5,}.*)*)", body)
        if title in ("Args", "Attributes"):
            yield from [] if title == "Args" else ["Attributes:"]
            yield "\n".join(bullet(f"`{name}`: {text}") for name, text in entries)
        elif title == "Raises" and entries:
            yield "\n".join(f"- Raises `{name}`: {one_line(text)}" for name, text in entries)
        elif not title.startswith("Example"):
            yield f"{title}: {one_line(body)}"


def signature(function: Any) -> str:
    bare = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name not in ("self", "cls")
    ]
    return re.sub(r"<class '(.*?)'>", r"\1", str(inspect.Signature(bare))).replace(
        "Ellipsis", "..."
    )


def is_ours(thing: Any) -> bool:
    return str(getattr(thing, "__module__", "")).partition(".")[0] == "sumparts"


def members(cls: type, described: dict[Any, str]) -> Iterator[str]:
    """The public methods and properties of our own. One that classes share is described once."""
    seen = set()
    for base in filter(is_ours, cls.__mro__):
        for name, member in vars(base).items():
            is_property = isinstance(member, property)
            function = member.fget if is_property else getattr(member, "__func__", member)
            if name[0] == "_" or name in seen or not inspect.isfunction(function):
                continue
            if is_ours(function) and function.__doc__:
                seen.add(name)
                title = f"{cls.__name__}.{name}"
                first, *rest = paragraphs(function.__doc__)
                if described.setdefault(function, title) != title:
                    first, rest = f"As `{described[function]}`.", []
                yield f"**`{title}{'' if is_property else signature(function)}`** {first}"
                yield from rest


def public_names(module: Any) -> list[str]:
    defined = (name for name, value in vars(module).items() if inspect.isfunction(value))
    own = [name for name in defined if getattr(module, name).__module__ == module.__name__]
    return getattr(module, "__all__", [name for name in own if name[0] != "_"])


def module_section(module_name: str) -> str:
    module = import_module(module_name)
    names = public_names(module)
    parts = [f"## {module_name}", *paragraphs(module.__doc__)]
    parts.append(", ".join(f"[`{name}`](#{name.lower()})" for name in names))
    described: dict[Any, str] = {}
    for name in names:
        thing = getattr(module, name)
        parts += [f"### {name}", f"`{name}{signature(thing)}`", *paragraphs(thing.__doc__)]
        parts += members(thing, described) if inspect.isclass(thing) else []
    return "\n\n".join(parts) + "\n"


def command_sections(group: click.Group, parent: click.Context) -> Iterator[str]:
    for name in group.list_commands(parent):
        command = group.get_command(parent, name)
        assert command is not None
        context = click.Context(command, parent, name)
        if isinstance(command, click.Group):
            yield from command_sections(command, context)
            continue
        yield f"## {context.command_path}"
        yield f"`{context.command_path} {' '.join(command.collect_usage_pieces(context))}`"
        for paragraph in inspect.cleandoc(command.help or "").split("\n\n"):
            as_typed = paragraph.startswith("\b")  # click's mark for lines that must not be joined
            yield f"```text{paragraph[1:]}\n```" if as_typed else one_line(paragraph)
        options = [option for option in command.params if isinstance(option, click.Option)]
        records = filter(None, (option.get_help_record(context) for option in options))
        yield "\n".join(f"- `{flags}`: {one_line(text)}" for flags, text in records)


def commands() -> str:
    context = click.Context(cli.command, info_name="sumparts", show_default=True)
    return "\n\n".join(filter(None, command_sections(cli.command, context))) + "\n"


def write(name: str, text: str) -> None:
    """The page's own introduction stays."""
    introduction = (DOCS / name).read_text("utf-8").partition(MARKER)[0]
    (DOCS / name).write_text(f"{introduction}{MARKER}\n\n{text}", "utf-8")


if __name__ == "__main__":
    write("reference.md", "\n".join(map(module_section, MODULES)))
    write("commands.md", commands())
