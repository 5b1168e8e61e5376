"""The `sumparts` command."""

import os
import sys
import warnings
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from sumparts import __version__
from sumparts.cli import training


@click.group(context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__)
def command() -> None:
    """Word vectors made to be added up."""


def _add_subcommands() -> None:
    """Each module of this package lists its own, in a tuple named COMMANDS."""
    modules = [import_module(f"{__name__}.{found.name}") for found in iter_modules(__path__)]
    listed = [subcommand for module in modules for subcommand in getattr(module, "COMMANDS", ())]
    for subcommand in (training.train, training.demo, *listed):
        command.add_command(subcommand)


_add_subcommands()


def _say(kind: str, message: object) -> None:
    click.echo(f"{kind}: {' '.join(str(message).splitlines())}", err=True)


def _show_warning(message: Warning | str, *details: Any, **more: Any) -> None:
    _say("warning", message)


def main(arguments: list[str] | None = None) -> int:
    """Every error is one line on stderr, and a status that isn't zero."""
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            command.main(arguments, "sumparts", standalone_mode=False)
        sys.stdout.flush()
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return error.exit_code
    except click.ClickException as error:
        _say("error", error.format_message())
        return error.exit_code
    except click.Abort:
        _say("error", "interrupted")
        return 130
    except BrokenPipeError:  # the reader has what it wanted; Python's last flush must not complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        _say("error", where + (error.strerror or str(error)))
        return 1
    except (ValueError, TypeError, KeyError, RuntimeError, ImportError, MemoryError) as error:
        _say("error", error.args[0] if isinstance(error, KeyError) else str(error) or repr(error))
        return 1
    return 0
