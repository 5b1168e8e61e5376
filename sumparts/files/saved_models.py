"""Getting at a saved model from wherever users keep it, and naming the files that aren't one."""

import io
import os
import re
import shutil
import tempfile
from typing import Any

from sumparts.arrays import PathLike
from sumparts.files.opening import is_compressed, local_path, open_input, shown_name
from sumparts.runtime.memory import temp_folder
from sumparts.runtime.spillable import BytesFile, OpenFile

MAGIC = b"SUMPARTS"

FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
# A pickle begins with its class's module and name. Reading them runs nothing.
PICKLED_CLASS = re.compile(rb"\x80.{1,12}?((?:gensim|sumparts)[a-z0-9_.]+)[^A-Z]{1,4}(\w+)", re.S)


def open_saved(source: Any, temp_dir: PathLike | None = None) -> OpenFile | BytesFile:
    """A file that can be read at any place. A stream or a compressed file is copied to one."""
    if isinstance(source, bytes):
        return BytesFile(source, "The pickled model")
    if isinstance(source, io.BytesIO):
        return BytesFile(source.read(), "The open file")
    if isinstance(source, io.TextIOBase):
        raise TypeError("A model file is binary. Open it with mode 'rb'.")
    if not (hasattr(source, "read") or isinstance(source, str | os.PathLike)):
        raise TypeError(f"Expected a path, a URL or an open file, not {source!r:.60}.")
    name, path = shown_name(source), local_path(source)
    if path and os.path.isfile(path):
        file = OpenFile(open(path, "rb", buffering=0), name)  # noqa: SIM115
        # Release 0.1 compressed nothing, whatever the name.
        if not is_compressed(path) or file.handle.read(len(MAGIC)) == MAGIC:
            return file
    copy = OpenFile(tempfile.TemporaryFile(dir=temp_folder(temp_dir)), name)  # noqa: SIM115
    with open_input(path or source) as stream:
        shutil.copyfileobj(stream, copy.handle)
    copy.handle.flush()
    return copy


def what_else_it_is(start: bytes) -> str:
    """From a file's first bytes, what wrote it and how to open it, if that can be told."""
    phrases = "sumparts.PhraseVectors.from_keyedvectors then gives the vectors phrases."
    if pickled := PICKLED_CLASS.match(start):
        module, kind = (part.decode() for part in pickled.groups())
        if module.startswith("gensim"):
            return f"It is gensim's {kind}: open it with {module}.{kind}.load. {phrases}"
        opener = "sumparts.PhraseVectors.load" if kind == "PhraseVectors" else "pickle.load"
        return f"It is a pickled {kind}: open it with {opener}."
    if start.startswith(FASTTEXT_MAGIC):
        opener = "gensim.models.fasttext.load_facebook_vectors"
        return f"It is fastText's: open it with {opener}. {phrases}"
    if re.match(rb"\d+ \d+ ?\r?\n", start):
        opener = "gensim.models.KeyedVectors.load_word2vec_format"
        return f"It is in word2vec's format: open it with {opener}. {phrases}"
    return ""
