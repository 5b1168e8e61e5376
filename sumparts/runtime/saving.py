"""Writing users' files without risk to the old ones."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import smart_open

from sumparts.runtime.files import PathLike, local_path
from sumparts.runtime.spillable import let_go_of

DRAFT_PREFIX = ".draft-"


@contextmanager
def draft_folder(target: Path) -> Iterator[Path]:
    # Not mkdtemp: on Windows a file made in its folder stays private to its owner after a move.
    folder = target.with_name(f"{DRAFT_PREFIX}{target.name[:32]}-{secrets.token_hex(6)}")
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: PathLike) -> Iterator[str]:
    """A path to write to, which takes the place of `path` only once it is whole and on disk.

    It has the same name, in a hidden folder, so suffixes and gensim's side files work. A device,
    a pipe or a remote URL has no old content to protect, and comes back as it is.
    """
    local = local_path(path)
    if local is None or (os.path.exists(local) and not os.path.isfile(local)):
        yield local or os.fspath(path)
        return
    target = Path(os.path.realpath(local))
    try:
        with draft_folder(target) as folder:
            draft = folder / target.name
            yield str(draft)
            written = sorted(folder.iterdir(), key=lambda file: file == draft)
            for file in written:
                with open(file, "rb+") as handle:
                    os.fsync(handle.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            let_go_of(str(target))
            for file in written:
                os.replace(file, target.with_name(file.name))
    except OSError as error:
        if isinstance(error.__cause__, OSError):  # from a file written within this one
            raise
        message = f"{path} was not written: {error.strerror or error}"
        if sys.platform == "win32" and isinstance(error, PermissionError) and error.filename2:
            message += (
                ". Windows can't replace a file that another program has open, or that was "
                "loaded with mmap. Close it, or save under another name."
            )
        raise (OSError(error.errno, message) if error.errno else OSError(message)) from error


@contextmanager
def open_output(target: Any) -> Iterator[IO[bytes]]:
    """A path, a URL or an open binary file, to write to. A suffix such as ``.gz`` compresses."""
    if hasattr(target, "write"):
        yield target
    elif isinstance(target, str | os.PathLike):
        with replacing(target) as draft, smart_open.open(draft, "wb") as file:
            yield file
    else:
        raise TypeError(f"Expected a path, a URL or an open file to write to, not {target!r:.60}.")
