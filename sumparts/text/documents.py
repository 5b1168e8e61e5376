"""Files read so that each document is one line, and so one item of the corpus."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from sumparts.text.corpus import Corpus
from sumparts.text.sources import TextFile

DOCUMENTS = ("lines", "blocks", "files")

_BLANK_LINES = re.compile(rb"\n\s*\n")


@dataclass(frozen=True)
class _Joined(TextFile):
    lines: TextFile = field(default=TextFile(""), repr=False)
    is_one_document: bool = False

    def chunks(self) -> Iterator[bytes]:
        gap = b""  # white space at a chunk's end, which may go on in the next
        for chunk in replace(self.lines, unwraps=False).chunks():
            text = (chunk := gap + chunk).rstrip()
            gap = chunk[len(text) :]
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
            blocks = [text] if self.is_one_document else _BLANK_LINES.split(text)
            yield b"\n".join(block.replace(b"\n", b" ") for block in blocks)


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
    files: list[TextFile] = [
        _Joined(f.path, f.encoding, f.tokenizer, lines=f, is_one_document=documents == "files")
        for f in corpus.files
    ]
    return replace(corpus, files=files)
