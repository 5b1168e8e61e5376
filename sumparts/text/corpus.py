"""What to read, from any of the forms in which users pass a corpus."""

import copy
import errno
import os
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from gensim.models.word2vec import MAX_WORDS_IN_BATCH, LineSentence, PathLineSentences

from sumparts.arrays import Ragged
from sumparts.runtime.files import PathLike
from sumparts.text.keys import keys_of
from sumparts.text.rawtext import RawText
from sumparts.text.sources import TextFile, checked_encoding, existing_path
from sumparts.text.tokenizer import NUMBER, Tokenizer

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
        if self.files is None:
            return "it, or the iterator behind it if that was used up,"
        return self.files[0].path if len(self.files) == 1 else f"its set of {len(self.files)} files"

    @property
    def can_reopen(self) -> bool:
        """Whether it is all files that can be read again, and by another process."""
        return self.files is not None and all(file.can_reopen for file in self.files)

    def for_model(self, tokenizer: Tokenizer | None, words: Ragged) -> "Corpus":
        """This corpus as a model that has `tokenizer` and `words` reads it, to update or infer."""
        if self.raw_text is None or self.tokenizer is None:
            return self
        if tokenizer is None:
            _warn_if_words_change(self.tokenizer, words)
            return self
        wanted = Tokenizer.of(self.raw_text.tokenizer, self.raw_text.lowercase, tokenizer)
        if not tokenizer.agrees_with(wanted):
            raise ValueError(
                f"The model's text was read with {tokenizer}, but this text asks for {wanted}, "
                "which would give other words. Leave out tokenizer= and lowercase= (--tokenizer "
                "and --keep-case on the command line) to use the model's, or train a new model."
            )
        if self.files is None:  # a subclass, which does its own reading
            sentences = copy.copy(self.raw_text)
            sentences.tokenizer, sentences.lowercase = wanted.rule, wanted.lowercase
            return replace(self, sentences=sentences, tokenizer=wanted)
        files = [replace(file, tokenizer=wanted) for file in self.files]
        return replace(self, files=files, tokenizer=wanted)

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
        if isinstance(sentences, RawText):
            tokenizer = Tokenizer.of(sentences.tokenizer, sentences.lowercase)
            if type(sentences) is RawText:
                return cls(sentences.files(), (), tokenizer, sentences)
            return cls(None, sentences, tokenizer, sentences)
        if paths := _plain_files(sentences):
            return cls([TextFile(existing_path(path), encoding) for path in paths])
        iterable = isinstance(sentences, Iterable) or hasattr(sentences, "__getitem__")
        if isinstance(sentences, str | bytes) or not iterable:
            raise TypeError(
                f"the corpus must be an iterable of lists of tokens, not {sentences!r:.40}; "
                "for a file, pass corpus_file=path or RawText(path)"
            )
        return cls(None, sentences)


def _warn_if_words_change(tokenizer: Tokenizer, words: Ragged) -> None:
    keys = keys_of(words.take(np.arange(min(len(words), _WORDS_CHECKED))))
    # A model may have been trained on what `tokenize` gave, and then NUMBER stands for digits.
    splits = {key: tokenizer(str(key).replace(NUMBER, "0")) for key in keys if " " not in str(key)}
    changed = [f"{key!r} as {tokens}" for key, tokens in splits.items() if tokens != [key]]
    if changed:
        warnings.warn(
            f"The model was trained on ready tokens, and RawText would not find {len(changed):,} "
            f"of its {len(keys):,} most frequent words: it reads {', '.join(changed[:3])}. "
            "Split the new text as the old was split and pass lists of tokens, or use "
            "corpus_file= (--tokenized on the command line).",
            stacklevel=2,
        )


def _plain_files(corpus: Any) -> list[PathLike]:
    """The local files behind gensim's line readers, if reading them whole means the same."""
    if type(corpus) not in (LineSentence, PathLineSentences):
        return []
    paths = [corpus.source] if type(corpus) is LineSentence else corpus.input_files
    whole = corpus.limit is None and corpus.max_sentence_length >= MAX_WORDS_IN_BATCH
    local = all(isinstance(path, str | os.PathLike) and "://" not in str(path) for path in paths)
    return paths if whole and local else []
