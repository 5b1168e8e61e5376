"""Working arrays that tasks take turns with, so that there are only as many as run at once."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sumparts.arrays import Array


class Scratch:
    """Which task gets which array is up to chance, so add only whole numbers into them."""

    def __init__(self, make: Callable[[], Array]) -> None:
        self.make, self.arrays = make, [make()]

    @contextmanager
    def borrow(self) -> Iterator[Array]:
        try:
            array = self.arrays.pop()
        except IndexError:
            array = self.make()
        yield array
        self.arrays.append(array)
