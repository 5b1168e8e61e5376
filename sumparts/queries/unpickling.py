"""Reading vectors from gensim's pickles, without running what a pickle names.

A pickle gets to call only what builds arrays and plain values. Each class that it names stands for
an inert record, and the vectors are made from their record afterwards.
"""

import collections
import datetime
import os
import pickle
import re
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

import numpy as np
from gensim.models import KeyedVectors

from sumparts.files.opening import local_path, open_input, shown_name

# Where each class of vectors is today, whichever module an older file names.
_HOMES = {
    "PhraseVectors": "sumparts.queries.vectors.PhraseVectors",
    "TermVectors": "sumparts.terms.vectors.TermVectors",
    "DocumentVectors": "sumparts.documents.vectors.DocumentVectors",
    "KeyedVectors": "gensim.models.KeyedVectors",
    "Word2VecKeyedVectors": "gensim.models.KeyedVectors",
    "Doc2VecKeyedVectors": "gensim.models.KeyedVectors",
    "FastTextKeyedVectors": "gensim.models.fasttext.FastTextKeyedVectors",
}
_EXPECTED = re.compile(
    r"(gensim\.models|sumparts|numpy\.random)\..*|gensim\.utils\.call_on_class_only"
    r"|numpy\.(ndarray|memmap)|builtins\.(hash|object)"
)


def _from_buffer(data: Any, dtype: Any, shape: Any, order: Any) -> Any:
    return np.frombuffer(data, dtype).reshape(shape, order=order)


def _scalar(dtype: Any, data: bytes) -> Any:
    return np.frombuffer(data, dtype)[0] if dtype.itemsize else dtype.type()


_PLAIN_TYPES: list[type] = [
    *(bool, bytearray, bytes, complex, dict, float, frozenset, int, list, range, set, str, tuple),
    *(collections.Counter, collections.OrderedDict, collections.defaultdict),
    *(datetime.date, datetime.datetime, datetime.timedelta, datetime.timezone),
]
_BUILDERS: dict[str, Callable[..., Any]] = {
    **{f"{kind.__module__}.{kind.__name__}": kind for kind in _PLAIN_TYPES},
    "_codecs.encode": lambda text, _: text.encode("latin1"),
    "builtins.long": int,  # as protocol 2 names them
    "builtins.unicode": str,
    "numpy.dtype": np.dtype,
    "numpy.core.multiarray._reconstruct": lambda *_: np.empty(0),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric._frombuffer": _from_buffer,
}


class _Record:
    """Stands for any class or function, and holds the attributes that a pickle gives it."""

    def __init__(self, *_: Any) -> None:
        pass

    def __setstate__(self, state: Any) -> None:
        if isinstance(state, dict):
            vars(self).update(state)


def _is_record(value: Any) -> bool:
    return issubclass(value if isinstance(value, type) else type(value), _Record)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: IO[bytes]) -> None:
        super().__init__(file, encoding="latin1")
        self.foreign: list[str] = []

    def find_class(self, module: str, name: str) -> Any:
        module = module.replace("__builtin__", "builtins").replace("numpy._core", "numpy.core")
        if builder := _BUILDERS.get(full_name := f"{module}.{name}"):
            # A pickle can set attributes on what it is given, so it gets only the fixed types.
            is_fixed = isinstance(builder, type) and builder is not collections.Counter
            return builder if is_fixed else lambda *arguments: builder(*arguments)
        if not _EXPECTED.fullmatch(full_name):
            self.foreign.append(full_name)
        return type(name, (_Record,), {})


def load_vectors(source: Any, mmap: str | None = None, subclass: type | None = None) -> Any:
    """From a pickle of vectors, or of a gensim model that has them as `wv`."""
    name = shown_name(source)
    with open_input(source) as file:
        unpickler = _Unpickler(file)
        try:
            saved = unpickler.load()
        except OSError:
            raise
        except Exception as error:  # a damaged pickle can raise anything
            _refuse(name, unpickler.foreign)
            raise ValueError(f"{name} is not a whole file of gensim's vectors: {error}.") from error
    record = getattr(saved, "wv", saved)
    kind, state = type(record).__name__, dict(vars(record)) if _is_record(record) else {}
    is_subclass = subclass is not None and kind == subclass.__name__
    tokenizer = state.get("tokenizer")
    if isinstance(tokenizer, tuple) and _is_record(tokenizer[1]):
        state["tokenizer"] = tokenizer[0], None  # the user's function, which `load` is given
    else:
        _refuse(name, [f for f in unpickler.foreign if not (is_subclass and f.endswith(kind))])
    if not state or not (is_subclass or kind in _HOMES):
        raise ValueError(f"{name} is a pickled {kind}, and no file of word vectors.")
    if _is_record(old := state.get("collection")):  # from release 0.1
        state["collection"] = old.keys, old.ids.values, old.ids.offsets, old.counts  # type: ignore[union-attr]
    for attribute in state.pop("__numpys", ()):
        part = attribute if record is saved else f"wv.{attribute}"
        state[attribute] = _side_array(source, part, mmap)
    for unsafe in ("__scipys", "__recursive_saveloads"):  # gensim would unpickle more files
        state.pop(unsafe, None)
    return _vectors_of(subclass if is_subclass else _class_at(_HOMES[kind]), state, name)


def _refuse(name: str, foreign: list[str]) -> None:
    if foreign:
        raise ValueError(
            f"{name} is a pickle that would run {foreign[0]:.80}, which vectors don't need, so it "
            "was not loaded. If you trust it, load it with gensim, and pass its vectors."
        )


def _class_at(home: str) -> Any:
    module, _, name = home.rpartition(".")
    return getattr(import_module(module), name)


def _vectors_of(kind: Any, state: dict[str, Any], name: str) -> KeyedVectors:
    kv = object.__new__(kind)
    try:
        getattr(kv, "__setstate__", vars(kv).update)(state)
        kv._load_specials(name, None, False, None)  # gensim brings its older layouts up to date
        if kv.vectors.shape[1] != kv.vector_size or len(kv.vectors) < len(kv.key_to_index):
            raise ValueError("its keys and its vectors don't match")
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise ValueError(f"{name} is damaged, or from too old a gensim: {error}.") from error
    return kv


def side_file(path: str, attribute: str) -> str:
    """Where gensim keeps a large array of the file at `path`."""
    return f"{path}.{attribute}.{'npz' if path.endswith(('.gz', '.bz2')) else 'npy'}"


def _side_array(source: Any, attribute: str, mmap: Any) -> Any:
    if (path := local_path(source)) is None or not re.fullmatch(r"[\w.]+", attribute):
        raise ValueError(
            "These vectors were saved with their arrays in separate files, which can't be found "
            "from an open file or a URL. Pass the path instead."
        )
    if not os.path.exists(file := side_file(path, attribute)):
        file = side_file(os.path.realpath(path), attribute)
    if file.endswith(".npy"):
        return np.load(file, mmap)
    if mmap:
        raise OSError(f"{file} is compressed, so it can't be mapped. Leave mmap out.")
    with np.load(file) as archive:
        return archive["val"]
