"""What to read, from any of the forms in which users pass a corpus."""

import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences

from sumparts.arrays import Ragged
from sumparts.runtime.files import PathLike
from sumparts.text.rawtext import RawText
from sumparts.text.sources import TextFile, checked_encoding, existing_path
from sumparts.text.tokenizer import PAPER, Tokenizer

Sentences = Iterable[Iterable[Any]]


@dataclass(frozen=True)
class Corpus:
    """What to read: files, which compiled code reads, or else Python sentences."""

    files: list[TextFile] | None = None
    sentences: Sentences = ()
    tokenizer: Tokenizer | None = None  # None where the corpus comes as tokens

    @property
    def name(self) -> str:
        if self.files is None:
            return "it, or the iterator behind it if that was used up,"
        return self.files[0].path if len(self.files) == 1 else f"its set of {len(self.files)} files"

    def for_model(self, tokenizer: Tokenizer | None, words: Ragged) -> "Corpus":
        """This corpus as a model that has `tokenizer` and `words` reads it, to update or infer."""
        return self

    @classmethod
    def of(
        cls, sentences: Any = None, corpus_file: PathLike | None = None, encoding: str = "utf-8"
    ) -> "Corpus":
        if (sentences is None) == (corpus_file is None):
            raise TypeError("pass either a corpus of sentences or corpus_file, and not both")
        if corpus_file is not None:
            path = existing_path(corpus_file)
            if os.path.isdir(path):
                message = "corpus_file is a folder; pass RawText or PathLineSentences for one"
                raise IsADirectoryError(errno.EISDIR, message, path)
            return cls([TextFile(path, checked_encoding(encoding))])
        if isinstance(sentences, cls):
            return sentences
        if type(sentences) is RawText:
            return cls(sentences.files(), tokenizer=PAPER)
        if paths := _plain_files(sentences):
            return cls([TextFile(existing_path(path), encoding) for path in paths])
        iterable = isinstance(sentences, Iterable) or hasattr(sentences, "__getitem__")
        if isinstance(sentences, str | bytes) or not iterable:
            raise TypeError(
                f"the corpus must be an iterable of lists of tokens, not {sentences!r:.40}; "
                "for a file, pass corpus_file=path or RawText(path)"
            )
        return cls(None, sentences, PAPER if isinstance(sentences, RawText) else None)


def _plain_files(corpus: Any) -> list[PathLike]:
    """The local files behind gensim's line readers, if reading them whole means the same."""
    if type(corpus) not in (LineSentence, PathLineSentences):
        return []
    paths = [corpus.source] if type(corpus) is LineSentence else corpus.input_files
    whole = corpus.limit is None and corpus.max_sentence_length >= MAX_WORDS_IN_BATCH
    local = all(isinstance(path, str | os.PathLike) and "://" not in str(path) for path in paths)
    return paths if whole and local else []
