"""`sumparts info`."""

import os
from typing import Any

import click

from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.files.container import Container
from sumparts.model import SumModel
from sumparts.storage.vector_files import as_local_file


def _readable(value: Any) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


@click.command()
@common.model_argument
@common.json_option
def info(model_path: str, as_json: bool) -> None:
    """Show a model's settings and size, and how its training went."""
    with as_local_file(model_path) as file:
        model = common.load_model(file, SumModel, DocumentModel, mmap="r")
        facts = {
            "kind": type(model).__name__,
            "format_version": Container.open(file).version,
            "bytes": os.path.getsize(file),
            **model.info(),
        }
    if as_json:
        common.show_json(facts)
        return
    history = facts.pop("history", None)
    common.show_table([(name, _readable(value)) for name, value in facts.items()])
    if history:
        rows = [list(map(_readable, epoch.values())) for epoch in history]
        common.show()
        common.show_table([list(history[0]), *rows])
