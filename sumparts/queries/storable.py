"""How every class of vectors is saved and loaded: `wv`, `model.terms` and `dv`."""

import copy
import pickle
from collections.abc import Collection
from typing import Any

import numpy as np
import smart_open
from gensim.models import KeyedVectors

from sumparts.files.opening import local_path
from sumparts.files.saving import open_output, replacing
from sumparts.queries import export, unpickling
from sumparts.runtime.guard import reads
from sumparts.text.tokenizer import Tokenizer


def save_gensim(
    kv: KeyedVectors,
    target: Any,
    separately: Collection[str] = (),
    ignore: Collection[str] = (),
    protocol: int = 4,
) -> None:
    """As gensim's `save`, which logs the path in the file, and misses a side file's short write."""
    saved = copy.copy(kv)
    state = vars(saved)
    for name in ("lifecycle_events", "__scipys", "__recursive_saveloads"):
        state.pop(name, None)
    state["__ignoreds"] = ignored = [name for name in ignore if name in state]
    state["__numpys"] = []
    state.update(dict.fromkeys(ignored))
    if hasattr(target, "write"):
        with open_output(target) as file:
            pickle.dump(saved, file, protocol)
        return
    with replacing(target) as draft:
        is_file = draft not in (local_path(target), target)  # a pipe or a URL has no side files
        for name in separately if is_file else ():
            if isinstance(array := state.get(name), np.ndarray) and not array.dtype.hasobject:
                _write_side_file(array, unpickling.side_file(draft, name))
                state["__numpys"].append(name)
                del state[name]
        with smart_open.open(draft, "wb") as file:
            pickle.dump(saved, file, protocol)


def _write_side_file(array: Any, path: str) -> None:
    with open(path, "wb") as file:
        if path.endswith(".npz"):
            np.savez_compressed(file, val=array)
        else:
            export.write_npy(array, file)


class StorableVectors(KeyedVectors):
    """gensim's `KeyedVectors`, whose files are replaced only by whole ones, and run no code."""

    @reads
    def save(
        self,
        fname_or_handle: Any,
        separately: list[str] | None = None,
        sep_limit: int = 10 * 1024**2,
        ignore: Collection[str] = frozenset(),
        pickle_protocol: int = 4,
    ) -> None:
        """Write gensim's format, which needs sumparts to load.

        Args:
            fname_or_handle: A path, a URL or an open binary file. An old file and its side files
                are replaced only once all the new ones are whole.
            separately: As in gensim: the arrays that get files of their own.
            sep_limit: As in gensim: by default, arrays of so many numbers do.
            ignore: As in gensim: the attributes to leave out.
            pickle_protocol: As in gensim.

        Example:
            >>> import io
            >>> from sumparts import PhraseVectors
            >>> PhraseVectors(2).save(io.BytesIO())
        """
        if separately is None:
            arrays = {n: a for n, a in vars(self).items() if isinstance(a, np.ndarray)}
            separately = [name for name, array in arrays.items() if array.size >= sep_limit]
        save_gensim(self, fname_or_handle, separately, ignore, pickle_protocol)

    @classmethod
    def load(cls, fname: Any, mmap: str | None = None, tokenizer: Any = None) -> Any:
        """Read what `save` or gensim wrote. Nothing that the file names is run.

        Args:
            fname: A path, a URL or an open binary file.
            mmap: `"r"` maps the arrays that have files of their own, instead of reading them.
            tokenizer: Your own tokenising function, if the vectors were trained with one.

        Returns:
            The vectors, in the class that they were saved from.

        Raises:
            ValueError: If it is damaged, or names a class or function that vectors don't need.

        Example:
            >>> import io
            >>> from sumparts import PhraseVectors
            >>> PhraseVectors(2).save(file := io.BytesIO())
            >>> PhraseVectors.load(io.BytesIO(file.getvalue())).vector_size
            2
        """
        kv = unpickling.load_vectors(fname, mmap, cls)
        if tokenizer is not None:
            if getattr(kv, "tokenizer", None) is None:
                raise ValueError("These vectors have no tokenizer, so leave tokenizer out.")
            kv.tokenizer = Tokenizer.from_json(kv.tokenizer.to_json(), tokenizer)
        return kv

    @reads
    def save_word2vec_format(
        self, fname: Any, *args: Any, delimiter: str = "_", **kwargs: Any
    ) -> None:
        """As in gensim, but an old file is replaced only once the new one is whole.

        Spaces in keys become `delimiter`. A key that would not be read back is a `ValueError`.
        """
        plain = export.plain_vectors(self.index_to_key, self.vectors, self.expandos, delimiter)
        export.save_word2vec(plain, fname, *args, **kwargs)
