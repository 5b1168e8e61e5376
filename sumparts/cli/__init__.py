"""The `sumparts` command."""

import logging
import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from typing import Any

import click

from sumparts import __version__
from sumparts.runtime.printing import printable

# Each subcommand is the function of its name in this module, which is imported only if it is used.
_MODULE_OF = {
    "supervised": "classifier.command",
    "test": "classifier.command",
    "predict": "classifier.command",
    "train": "cli.training",
    "demo": "cli.training",
    "info": "cli.info",
    "similar": "cli.querying",
    "infer": "cli.querying",
    "evaluate": "cli.querying",
    "export": "cli.writing",
    "plot": "cli.writing",
    "explore": "cli.exploring",
    "terms": "terms.command",
    "recommend": "items.command",
    "explain": "analysis.command",
    "compare": "analysis.command",
    "embed": "documents.command",
    "search": "documents.command",
    "nn": "cli.nn",
}


class _LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_MODULE_OF)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        module = _MODULE_OF.get(cmd_name)
        return getattr(import_module(f"sumparts.{module}"), cmd_name) if module else None


@click.group(
    cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(__version__)
def command() -> None:
    """Train word vectors on your own text, and query, score and export them."""


def _say(kind: str, message: object) -> None:
    click.echo(f"{kind}: {printable(' '.join(str(message).splitlines()))}", err=True)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    _say("warning", message)


class _LogHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say("warning", record.getMessage())


@contextmanager
def _one_line_warnings() -> Iterator[None]:
    """For our own warnings, and for those that libraries raise or log."""
    last_resort, logging.lastResort = logging.lastResort, _LogHandler(logging.WARNING)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            yield
    finally:
        logging.lastResort = last_resort


def _explain(error: Exception) -> str:
    if isinstance(error, click.ClickException):
        return error.format_message()
    if isinstance(error, OSError):
        return (f"{error.filename}: " if error.filename else "") + (error.strerror or str(error))
    if isinstance(error, KeyError) and error.args:
        return str(getattr(error, "for_shell", error.args[0]))
    if isinstance(error, MemoryError):
        return str(error) or "The machine ran out of memory."
    if isinstance(error, ValueError | TypeError | RuntimeError | ImportError) and str(error):
        return str(error)
    return (
        f"Unexpected {type(error).__name__}: {error}. "
        "To see where it arose, run the command again with PYTHONDEVMODE=1."
    )


def _flush_or_drop_output() -> None:
    """If stdout is a closed pipe or a full disk, Python must not complain of it again at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def main(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status. Every error is one line on stderr."""
    try:
        with _one_line_warnings():
            status = command.main(arguments, "sumparts", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.Abort as error:
        # Click takes any EOFError for Ctrl-D, but here it means that a file was cut short.
        if isinstance(error.__cause__, EOFError):
            _say("error", f"An input file ends too soon: {error.__cause__}.")
            return 1
        _say("error", "Interrupted.")
        return 130
    except Exception as error:
        if sys.flags.dev_mode:
            raise
        if not isinstance(error, BrokenPipeError):  # which means that the reader has had enough
            _say("error", _explain(error))
        _flush_or_drop_output()
        return error.exit_code if isinstance(error, click.ClickException) else 1
    return status if isinstance(status, int) else 0
