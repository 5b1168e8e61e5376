"""Files read so that each document is one line, and so one item of the corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace

from sumparts.text.corpus import Corpus
from sumparts.text.sources import TextFile

DOCUMENTS = ("lines", "blocks", "files")

_BLANK_LINES = re.compile(rb"\n\s*\n")
_LINE_ENDS_TO_SPACES = bytes.maketrans(b"\r\n", b"  ")


@dataclass(frozen=True)
class _Joined(TextFile):
    lines: TextFile = field(default=TextFile(""), repr=False)

    @property
    def can_reopen(self) -> bool:
        return self.lines.can_reopen

    def can_be_cut(self) -> bool:
        return False

    def line_chunks(self) -> Iterator[bytes]:
        return replace(self.lines, tokenizer=self.tokenizer, unwraps=False).chunks()


class _FileAsLine(_Joined):
    def chunks(self) -> Iterator[bytes]:
        return (chunk.translate(_LINE_ENDS_TO_SPACES) for chunk in self.line_chunks())


class _BlocksAsLines(_Joined):
    def chunks(self) -> Iterator[bytes]:
        gap = b""  # white space at a chunk's end, which may go on in the next
        for chunk in self.line_chunks():
            chunk = gap + chunk
            text = chunk.rstrip()
            gap = chunk[len(text) :]
            blocks = _BLANK_LINES.split(text.replace(b"\r\n", b"\n").replace(b"\r", b"\n"))
            yield b"\n".join(block.translate(_LINE_ENDS_TO_SPACES) for block in blocks)


def as_documents(corpus: Corpus, documents: str) -> Corpus:
    """The corpus with an item for each line, each block between blank lines, or each file."""
    if documents not in DOCUMENTS:
        raise ValueError(f"documents must be 'lines', 'blocks' or 'files', not {documents!r}.")
    if documents == "lines":
        return corpus
    if corpus.files is None:
        raise ValueError(
            f"documents={documents!r} needs files, as RawText gives them. In any other corpus "
            "each item is a document, so join the sentences of a document into one list of tokens."
        )
    reader = _FileAsLine if documents == "files" else _BlocksAsLines
    files: list[TextFile] = [
        reader(**{part.name: getattr(file, part.name) for part in fields(TextFile)}, lines=file)
        for file in corpus.files
    ]
    return replace(corpus, files=files)
