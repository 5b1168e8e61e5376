"""Corpora that can be read only once, such as generators and pipes, when they are passed again.

gensim's scripts pass one corpus to `build_vocab` and then to `train`, and users repeat a call that
was interrupted. Neither may end in a model that silently lacks the text.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

from sumparts.pipeline.counting import EmptyCorpusError
from sumparts.state import ModelState


class LastCorpus:
    """The corpus that a model was last given, and what became of its text."""

    def __init__(self) -> None:
        self._corpus: Any = None
        self._partly_read = False
        self._unkept: tuple[ModelState, ModelState] | None = None  # before and after counting it

    def count(
        self, state: ModelState, corpus: Any, read: Callable[[Any], ModelState]
    ) -> ModelState:
        """`read(corpus)`, or what that gave before if the corpus is used up."""
        again = corpus is not None and corpus is self._corpus
        if not again:
            # A list can be read again, and is too large to hold on to.
            self._corpus = None if isinstance(corpus, Sequence) else corpus
            self._partly_read, self._unkept = False, None
        if self._partly_read:
            raise RuntimeError(
                "An earlier call failed after it had read from this iterator, so some of its text "
                "is gone. Pass a new iterator that starts from the beginning."
            )
        try:
            new = read(self._watched(corpus) if isinstance(corpus, Iterator) else corpus)
        except EmptyCorpusError:
            self._partly_read = False
            if not again:
                self._corpus = None
                raise
            return self._as_counted_before(state)
        self._partly_read, self._unkept = False, (state, new) if self._corpus is not None else None
        return new

    def kept(self) -> None:
        """The model now holds what `count` returned."""
        self._unkept = None

    def _watched(self, sentences: Iterator[Any]) -> Iterator[Any]:
        self._partly_read = True
        yield from sentences

    def _as_counted_before(self, state: ModelState) -> ModelState:
        before, after = self._unkept or (state, state)
        if before.statistics is not state.statistics or not after.statistics.tokens:
            raise RuntimeError(
                "This corpus could be read only once, and an earlier call used it up. Pass a new "
                "one that starts from the beginning."
            )
        return replace(after, recipe=state.recipe)
