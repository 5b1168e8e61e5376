"""Writing users' files without risk to the old ones."""

import io
import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import smart_open

from sumparts.arrays import PathLike
from sumparts.files.opening import local_path

DRAFT_PREFIX = ".draft-"

_ON_WINDOWS = sys.platform == "win32"


@dataclass
class _Batch:
    drafts: dict[Path, Path] = field(default_factory=dict)  # by their targets
    folders: ExitStack = field(default_factory=ExitStack)


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


@contextmanager
def together() -> Iterator[_Batch]:
    """All that `replacing` and `open_output` write in here takes its place at the end, or none."""
    if batch := _batch.get():
        yield batch
        return
    token = _batch.set(batch := _Batch())
    try:
        with batch.folders:
            yield batch
            _put_in_place(batch.drafts)
    finally:
        _batch.reset(token)


def _put_in_place(drafts: dict[Path, Path]) -> None:
    with ExitStack() as undo:
        for target, draft in drafts.items():
            with _naming(target):
                if len(drafts) > 1 or draft.is_dir():
                    _prepare_undo(target, draft, undo)
                os.replace(draft, target)
        undo.pop_all()


def _prepare_undo(target: Path, draft: Path, undo: ExitStack) -> None:
    old = draft.with_name(secrets.token_hex(6))

    def restore() -> None:
        if not draft.exists():
            os.replace(target, draft)
        if os.path.lexists(old):
            os.replace(old, target)

    undo.callback(restore)
    if os.path.lexists(target):
        if target.is_dir() and not draft.is_dir():
            raise IsADirectoryError("it is a folder")
        try:
            os.link(target, old)  # so that readers never find it missing
        except OSError:  # a folder, or a file system without links
            os.replace(target, old)


@contextmanager
def _naming(path: PathLike) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error.__cause__, OSError):  # from a file written within this one
            raise
        message = f"{path} was not written: {error.strerror or error}"
        if _ON_WINDOWS and isinstance(error, PermissionError) and error.filename2:
            message += (
                ". Windows can't replace a file that another program has open, or that was "
                "loaded with mmap. Close it, or save under another name."
            )
        raise (OSError(error.errno, message) if error.errno else OSError(message)) from error


def _copy_permissions(old: Path, draft: Path) -> None:
    status = old.stat()
    mode = status.st_mode & 0o7777
    if sys.platform != "win32":
        with suppress(OSError):  # only root may
            os.chown(draft, status.st_uid, -1)
        try:
            os.chown(draft, -1, status.st_gid)
        except OSError:
            mode &= ~0o070 | mode << 3  # another group gets no more than everyone had
    with suppress(OSError):  # some file systems have no permissions
        draft.chmod(mode)


@contextmanager
def _draft_folder(target: Path) -> Iterator[Path]:
    folder = target.with_name(f"{DRAFT_PREFIX}{target.name[:32]}-{secrets.token_hex(6)}")
    # On Windows, a file made in a private folder would stay private after its move.
    folder.mkdir(0o777 if _ON_WINDOWS else 0o700)
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def replacing(path: PathLike, folder: bool = False) -> Iterator[str]:
    """A path to write a file or a `folder` to, which replaces `path` once it is whole and on disk.

    It has the same name, in a private folder. Whatever is written beside it goes beside `path`. A
    device, a pipe or a remote URL has no old content to protect, and comes back as it is.
    """
    local = local_path(path)
    if local is None or (not folder and os.path.exists(local) and not os.path.isfile(local)):
        yield local or os.fspath(path)
        return
    target = Path(os.path.realpath(local))
    with together() as batch, _naming(path):
        drafts = batch.folders.enter_context(_draft_folder(target))
        yield str(drafts / target.name)
        for file in filter(Path.is_file, drafts.rglob("*")):
            with open(file, "rb+") as handle:
                os.fsync(handle.fileno())
        for draft in sorted(drafts.iterdir(), key=lambda file: file.name == target.name):
            if (place := target.with_name(draft.name)) in batch.drafts:
                raise ValueError(f"Two outputs are both named {place}. Give each its own file.")
            if old := next(filter(Path.exists, (place, target)), None):
                _copy_permissions(old, draft)
            batch.drafts[place] = draft


class _WholeWrites(io.RawIOBase):
    """An unbuffered file may take only a part of what it is given."""

    def __init__(self, file: io.RawIOBase) -> None:
        self.file = file

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        unwritten = whole = memoryview(data).cast("B")
        while len(unwritten):
            if not (size := self.file.write(unwritten)):
                raise OSError("The open file took only a part of what was written to it.")
            unwritten = unwritten[size:]
        return len(whole)


@contextmanager
def open_output(target: Any, append: bool = False) -> Iterator[IO[bytes]]:
    """A path, a URL or an open binary file, to write to. A suffix such as ``.gz`` compresses."""
    if hasattr(target, "write"):
        yield _WholeWrites(target) if isinstance(target, io.RawIOBase) else target  # type: ignore[misc]
        if hasattr(target, "flush"):
            target.flush()
    elif isinstance(target, str | os.PathLike):
        with replacing(target) as draft:
            if append and (old := local_path(target)) and os.path.isfile(old):
                shutil.copyfile(old, draft)
            with smart_open.open(draft, "ab" if append else "wb") as file:
                yield file
    else:
        raise TypeError(f"Expected a path, a URL or an open file to write to, not {target!r:.60}.")
