"""The check that every command makes before it writes: only a file of the same kind is replaced."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import import_module

import click
from numpy.lib import format as npy

from sumparts.explorer import SIGNATURE
from sumparts.files.opening import local_path, open_input
from sumparts.queries.model2vec import is_export
from sumparts.storage.vector_files import kind_of
from sumparts.text.readers.folders import is_model, walk

_FORCE = "sumparts.force"
_NUMBERS = re.compile(rb"(?=.*[.e])(?:(?:^|\t)-?(?:\d+(?:\.\d+)?(?:e[-+]\d+)?|nan|inf))+")
_SPACY_PARTS = {"config.cfg", "meta.json", "tokenizer", "vocab"}
_SPACY_VOCABULARY = {"key2row", "lookups.bin", "strings.json", "vectors", "vectors.cfg"}

force_option = click.option(
    "--force",
    is_flag=True,
    expose_value=False,
    callback=lambda context, _, value: context.meta.update({_FORCE: value}),
    help="Replace the output even if it is another kind of file.",
)


def check_output(
    path: str, inputs: Iterable[str] = (), kind: str = "SumModel", keys: str | None = None
) -> None:
    """Call it before the slow work. `inputs` may be folders, and are never replaced.

    `keys` is a second output, with a line for each row of `path`.
    """
    inputs = list(inputs)
    target = _existing_target(path, inputs, is_folder=kind in ("spacy", "model2vec"))
    key_file = keys and _existing_target(keys, inputs, is_folder=False)
    if (context := click.get_current_context(silent=True)) and context.meta.get(_FORCE):
        return
    if target and not _is_of_kind(target, kind):
        raise _refusal(path)
    if keys and key_file and not (target and _line_count(key_file) == _row_count(target, kind)):
        raise _refusal(keys)


def _refusal(path: str) -> ValueError:
    return ValueError(
        f"{path} exists, and is not the kind of file that would replace it. Name another "
        "output, or add --force."
    )


def _existing_target(path: str, inputs: list[str], is_folder: bool) -> str | None:
    """The local path, if it holds something that could be lost."""
    if (target := local_path(path)) is None:
        return None
    sources = [source for source in map(local_path, inputs) if source and os.path.exists(source)]
    if is_folder:
        inside = os.path.join(os.path.realpath(target), "")
        if any(os.path.join(os.path.realpath(f), "").startswith(inside) for f in [".", *sources]):
            raise ValueError(f"{path} holds an input or the current folder. Name a new folder.")
        if os.path.isfile(target):
            raise ValueError(f"{path} is a file. Name a new folder.")
        return target if os.path.isdir(target) and os.listdir(target) else None
    if os.path.isdir(target):
        raise ValueError(f"{path} is a folder. Name a file to write.")
    if os.path.exists(target) and not os.path.isfile(target):  # a pipe or a device
        return None
    folder = os.path.dirname(os.path.abspath(target))
    if not os.path.isdir(folder) or not os.access(folder, os.W_OK):
        raise ValueError(f"{path} can't be written, since {folder} is missing or read-only.")
    if not os.path.exists(target):
        return None
    for source in sources:
        same = any(os.path.exists(f) and os.path.samefile(f, target) for f in walk(source))
        # The model of an earlier run is not read with its folder, so it may be replaced.
        if same and not (os.path.isdir(source) and is_model(target)):
            raise ValueError(f"{path} is an input too. Name another file to write.")
    return target if os.path.getsize(target) else None


def _is_of_kind(path: str, kind: str) -> bool:
    """Whether a command could have written it. Users' tables and papers share these formats."""
    if kind == "model2vec":
        return is_export(path)
    if kind == "spacy":
        vocab = os.path.join(path, "vocab")
        has_parts = set(os.listdir(path)) == _SPACY_PARTS and os.path.isdir(vocab)
        return has_parts and set(os.listdir(vocab)) <= _SPACY_VOCABULARY
    with suppress(OSError, ValueError), open_input(path) as file:
        if kind == "numpy":
            npy.read_magic(file)
            shape, _, dtype = npy.read_array_header_1_0(file)
            return len(shape) == 2 and dtype == "float32"
        if kind == "recommendations":
            return file.readline(100).rstrip() == b"user,rank,item,score"
        if kind == "projector":
            return bool(_NUMBERS.fullmatch(file.readline(1 << 20).rstrip()))
        if kind == "parquet":
            names = import_module("pyarrow.parquet").read_schema(path).names
            return "vector" in names and len(names) <= 2
        if kind == "picture":
            return b"matplotlib.org" in file.read(1 << 26)  # it signs PNG, SVG and PDF
        if kind == "page":
            return SIGNATURE in file.read(200)
        found = kind_of(path)
        return found == kind or (
            found == "damaged model" and kind.endswith(("Model", "Classifier"))
        )
    return False


def _line_count(path: str) -> int:
    with open_input(path) as file:
        return sum(1 for _ in file)


def _row_count(path: str, kind: str) -> int:
    if kind != "numpy":
        return _line_count(path)
    with open_input(path) as file:
        npy.read_magic(file)
        return npy.read_array_header_1_0(file)[0][0]
