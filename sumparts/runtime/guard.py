"""What lets a model be queried from many threads, while one changes it, and in a forked child.

A method that queries is marked `@reads`, and one that changes the model `@changes`. Changes take
turns. They do their slow work beside the queries, and hold those up only while `publishing`.
A model is locked before the vectors that it holds, never after them.
"""

import os
import threading
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import wraps
from typing import Any, TypeVar, cast

Method = TypeVar("Method", bound=Callable[..., Any])


class _Guard:
    """Many readers or one publisher. A thread may enter again, in either role."""

    def __init__(self) -> None:
        self.changing = threading.RLock()
        self._condition = threading.Condition()
        self._readers: set[int] = set()
        self._publisher: int | None = None

    def is_inside(self, me: int) -> bool:
        return me in self._readers or self._publisher == me

    def enter(self, me: int) -> None:
        """No lock is needed unless there is a publisher: a reader signs in before it looks for
        one, and a publisher signs in before it looks for readers."""
        self._readers.add(me)
        if self._publisher is not None:
            self.leave(me)
            with self._condition:
                self._condition.wait_for(lambda: self._publisher is None)
                self._readers.add(me)

    def leave(self, me: int) -> None:
        self._readers.discard(me)
        if self._publisher is not None:
            with self._condition:
                self._condition.notify_all()

    @contextmanager
    def reading(self) -> Iterator[None]:
        if self.is_inside(me := threading.get_ident()):
            yield
            return
        try:
            self.enter(me)
            yield
        finally:
            self.leave(me)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        me = threading.get_ident()
        with self.changing:
            outer = self._publisher
            try:
                with self._condition:
                    self._publisher = me  # new readers wait, so that they can't starve it
                    self._condition.wait_for(lambda: self._readers <= {me})
                yield
            finally:
                with self._condition:
                    self._publisher = outer
                    self._condition.notify_all()


# Kept apart from their owners, so that no pickle or copy has to leave one out.
_guards: dict[int, _Guard] = {}
_forks = _Guard()  # a fork "publishes", so that no child gets a model that is half changed
_fork_pause = threading.local()


def _guard_of(owner: object) -> _Guard:
    if (guard := _guards.get(key := id(owner))) is None:
        guard = _guards.setdefault(key, _Guard())
        weakref.finalize(owner, _guards.pop, key, None)
    return guard


def reads(method: Method) -> Method:
    """The method sees its object as it was before a change or after it, never in between."""

    @wraps(method)
    def guarded(self: object, /, *args: Any, **kwargs: Any) -> Any:
        guard, me = _guards.get(id(self)) or _guard_of(self), threading.get_ident()
        if guard.is_inside(me):
            return method(self, *args, **kwargs)
        try:  # `with guard.reading()` would cost more than looking up a vector does
            guard.enter(me)
            return method(self, *args, **kwargs)
        finally:
            guard.leave(me)

    return cast(Method, guarded)


def changes(method: Method) -> Method:
    """The method waits for any other change of its object. Queries go on meanwhile."""

    @wraps(method)
    def guarded(self: object, /, *args: Any, **kwargs: Any) -> Any:
        with _guard_of(self).changing:
            return method(self, *args, **kwargs)

    return cast(Method, guarded)


@contextmanager
def publishing(*owners: object) -> Iterator[None]:
    """Set the owners' attributes in here. Queries wait, and an interruption puts the old back.

    Only attributes are put back, so assign new lists and arrays, and leave the old ones alone.
    """
    with ExitStack() as stack:
        for owner in owners:
            stack.enter_context(_guard_of(owner).publishing())
        stack.enter_context(_forks.reading())
        before = [vars(owner).copy() for owner in owners]
        try:
            yield
        except BaseException:
            for owner, attributes in zip(owners, before, strict=True):
                owner.__dict__ = attributes
            raise


def _before_fork() -> None:
    _fork_pause.stack = ExitStack()
    _fork_pause.stack.enter_context(_forks.publishing())


def _in_child() -> None:
    """The threads that held the locks are gone."""
    global _forks
    _guards.clear()
    _forks = _Guard()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork,
        after_in_parent=lambda: _fork_pause.stack.close(),
        after_in_child=_in_child,
    )
