"""What to read, from any of the forms in which users pass a corpus."""

import copy
import errno
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences

from sumparts.arrays import Key, Ragged
from sumparts.files.opening import Source, is_open_file, local_path
from sumparts.text.keys import keys_of
from sumparts.text.rawtext import RawText
from sumparts.text.readers.folders import only_text
from sumparts.text.sources import TextFile, text_files
from sumparts.text.tokenizer import NUMBER, Tokenizer, default_for

Sentences = Iterable[Iterable[Any]]

_WORDS_CHECKED = 5_000


@dataclass(frozen=True)
class Corpus:
    """What to read: files, which compiled code reads, or else Python sentences."""

    files: list[TextFile] | None = None
    sentences: Sentences = ()
    tokenizer: Tokenizer | None = None  # None where the corpus comes as tokens
    raw_text: RawText | None = None  # says what the user chose, and what they left to the model

    @property
    def name(self) -> str:
        """What a message calls its files."""
        files = self.files or []
        return files[0].path if len(files) == 1 else f"its set of {len(files)} files"

    @property
    def can_reopen(self) -> bool:
        """Whether it is all files that can be read again, and by another process."""
        return self.files is not None and all(file.can_reopen for file in self.files)

    @property
    def reading(self) -> dict[str, Any]:
        """How it is read, in plain values, so that an update can read its own text alike.

        The encoding is left out: cp1252 takes nearly any bytes, and would garble a later UTF-8.
        """
        if self.files:
            return {"tokenized": self.tokenizer is None, "column": self.files[0].column}
        own = getattr(self.sentences, "reading", {})
        return {"tokenized": self.tokenizer is None} | {n: own[n] for n in own if n != "encoding"}

    def for_model(self, tokenizer: Tokenizer | None, words: Ragged) -> "Corpus":
        """This corpus as a model that has `tokenizer` and `words` reads it, to update or infer."""
        if self.raw_text is None or self.tokenizer is None:
            return self
        rule, lowercase = self.raw_text.tokenizer, self.raw_text.lowercase
        if tokenizer is not None:
            return self.read_with(tokenizer.as_asked(rule, lowercase))
        keys = keys_of(words.take(np.arange(min(len(words), _WORDS_CHECKED))))
        tokenizer = Tokenizer.of(rule, lowercase, default_for(set(keys)))
        if rule is None:
            _check_keeps_words(tokenizer, keys)
        return self.read_with(tokenizer)

    def read_with(self, wanted: Tokenizer) -> "Corpus":
        assert self.raw_text is not None
        if self.files is None:  # a subclass, which does its own reading
            sentences = copy.copy(self.raw_text)
            sentences.tokenizer, sentences.lowercase = wanted.rule, wanted.lowercase
            return replace(self, sentences=sentences, tokenizer=wanted)
        files = [replace(file, tokenizer=wanted) for file in self.files]
        return replace(self, files=files, tokenizer=wanted)

    @classmethod
    def of(
        cls, sentences: Any = None, corpus_file: Source | None = None, encoding: str = "utf-8"
    ) -> "Corpus":
        if (sentences is None) == (corpus_file is None):
            raise TypeError("Pass either a corpus of sentences or corpus_file, and not both.")
        if corpus_file is not None:
            if os.path.isdir(path := local_path(corpus_file) or ""):
                message = "corpus_file is a folder. To read one, pass RawText or PathLineSentences"
                raise IsADirectoryError(errno.EISDIR, message, path)
            if not isinstance(corpus_file, str | os.PathLike) and not is_open_file(corpus_file):
                raise TypeError(
                    f"corpus_file must be a path, a URL or an open file, not "
                    f"{type(corpus_file).__name__}. For strings, pass RawText.from_texts(strings)."
                )
            return cls(text_files([corpus_file], encoding))
        if isinstance(sentences, cls):
            return sentences
        if isinstance(sentences, RawText):
            tokenizer = Tokenizer.of(sentences.tokenizer, sentences.lowercase)
            if type(sentences) is RawText:
                return cls(sentences.files(), (), tokenizer, sentences)
            return cls(None, sentences, tokenizer, sentences)
        if paths := _plain_files(sentences):
            return cls(text_files(paths, encoding))
        iterable = isinstance(sentences, Iterable) or hasattr(sentences, "__getitem__")
        if isinstance(sentences, str | bytes) or not iterable:
            raise TypeError(
                f"The corpus must be an iterable of lists of tokens, not {sentences!r:.40}. "
                "For a file, pass corpus_file=path or RawText(path)."
            )
        return cls(None, sentences)


def read_as_before(sentences: Any, reading: dict[str, Any]) -> Any:
    """Where an update's `RawText` is of tables and names no column, the first text's holds."""
    if type(sentences) is not RawText or sentences.column or not reading.get("column"):
        return sentences
    files = text_files(sentences.paths, sentences.encoding)
    if not files or not all(file.is_table for file in files):
        return sentences
    text = copy.copy(sentences)
    text.column = reading["column"]
    return text


def _check_keeps_words(tokenizer: Tokenizer, keys: list[Key]) -> None:
    # A model may have been trained on what `tokenize` gave, and then NUMBER stands for digits.
    splits = {key: tokenizer(str(key).replace(NUMBER, "0")) for key in keys if " " not in str(key)}
    changed = [f"{key!r} as {tokens}" for key, tokens in splits.items() if tokens != [key]]
    if changed:
        raise ValueError(
            f"The model was trained on pre-tokenised text, and RawText would not find "
            f"{len(changed):,} of its {len(keys):,} most frequent words: it reads "
            f"{', '.join(changed[:3])}. "
            "Split the new text as the old was split and pass lists of tokens, or name the "
            "tokenizer that does so, or use corpus_file= (--tokenized on the command line)."
        )


def _plain_files(corpus: Any) -> list[Source]:
    """The files behind gensim's line readers, if reading them whole means the same."""
    if type(corpus) not in (LineSentence, PathLineSentences):
        return []
    if corpus.limit is not None or corpus.max_sentence_length < MAX_WORDS_IN_BATCH:
        return []
    if type(corpus) is LineSentence:
        is_source = isinstance(corpus.source, str | os.PathLike) or is_open_file(corpus.source)
        return [corpus.source] if is_source else []
    if os.path.isdir(corpus.source):
        return [*only_text(corpus.source, map(os.fspath, corpus.input_files))]
    return corpus.input_files
