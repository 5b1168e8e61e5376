"""`sumparts info`."""

import os
from importlib import import_module
from typing import Any

import click

from sumparts.classifier.model import TextClassifier
from sumparts.cli import common
from sumparts.documents.model import DocumentModel
from sumparts.files.container import Container
from sumparts.model import SumModel
from sumparts.queries.vectors import PhraseVectors
from sumparts.storage.vector_files import as_local_file, kind_of


def _readable(value: Any) -> str:
    return "-" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)


def _facts(file: str) -> tuple[str, dict[str, Any]]:
    if kind_of(file) == "neural model":
        network = import_module("sumparts.nn.model").Model.load(file)
        sizes = {"words": [len(lexicon.wv) for lexicon in network._lexicons], "seed": network.seed}
        return type(network).__name__, sizes | network._settings | {"history": network.history}
    model = common.load_model(
        file, SumModel, DocumentModel, TextClassifier, PhraseVectors, mmap="r"
    )
    if isinstance(model, PhraseVectors):
        return "vectors", {"keys": len(model), "vector_size": model.vector_size}
    return type(model).__name__, {"format_version": Container.open(file).version, **model.info()}


@click.command()
@common.model_argument
@common.json_option
def info(model_path: str, as_json: bool) -> None:
    """Show the settings and size of a model or a file of vectors, and how its training went."""
    with as_local_file(model_path) as file:
        kind, facts = _facts(file)
        facts = {"kind": kind, "bytes": os.path.getsize(file), **facts}
    if as_json:
        common.show_json(facts)
        return
    history = facts.pop("history", None)
    common.show_table([(name, _readable(value)) for name, value in facts.items()])
    if history:
        rows = [list(map(_readable, epoch.values())) for epoch in history]
        common.show()
        common.show_table([list(history[0]), *rows])
