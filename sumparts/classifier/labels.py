"""Labels in the forms that users give, as a sparse matrix of texts by classes."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils.validation import column_or_1d

from sumparts.arrays import Array
from sumparts.text.columns import column_values, is_missing

MAX_LABELS = 65_535
FORMS = ("one", "lists", "matrix")


@dataclass(frozen=True, eq=False)
class Classes:
    """The distinct labels, and the form in which they came, which is that of predictions."""

    values: Array
    form: str
    exclusive: bool  # whether every text had exactly one
    required: bool  # whether every text had at least one

    def __len__(self) -> int:
        return len(self.values)

    @property
    def is_binary(self) -> bool:
        return self.exclusive and len(self) == 2


def _label(label: Any, row: int) -> Any:
    if is_missing(label) or (isinstance(label, str) and not label.strip()):
        raise ValueError(
            f"Text {row} has no label, but {label!r}. Leave it out, or pass it in unlabelled=."
        )
    if _is_several(label) or isinstance(label, Mapping):
        raise TypeError(f"A label must be a string or a number, but text {row} has {label!r:.40}.")
    if isinstance(label, Real) and not float(label).is_integer():
        raise ValueError(
            f"Unknown label type: text {row} has {label!r}, a continuous value. Labels name "
            "classes, so round them or convert them to strings."
        )
    return label.item() if isinstance(label, np.number | np.bool_ | np.str_) else label


def _is_several(label: Any) -> bool:
    return isinstance(label, Iterable) and not isinstance(label, str | bytes | Mapping)


def class_array(labels: list[Any], dtype: Any = None) -> Array:
    """NumPy would make strings of numbers that lie among strings."""
    kinds = set(map(type, labels))
    if len(kinds) == 1 and kinds <= {str, int, float, bool}:
        array = np.array(labels, dtype)
        if repr(array.tolist()) == repr(labels):
            return array
    return np.fromiter(labels, object, len(labels))


def read_labels(labels: Any) -> tuple[Classes, Any]:
    """The classes, in order, and a CSR matrix with a 1 for each label of each text."""
    if labels is None:
        raise ValueError("TextClassifier requires y to be passed, but the target y is None.")
    if not _is_several(labels):
        raise TypeError(f"Expected a label for each text, not one {type(labels).__name__}.")
    if len(getattr(labels, "shape", ())) == 2:
        if labels.shape[1] > 1:
            return _of_matrix(labels)
        labels = column_or_1d(labels, warn=True)
    place_of: dict[Any, int] = {}
    places, ends, form = [], [0], "one"
    for row, given in enumerate(column_values(labels)):
        if type(given) in (str, int) and given in place_of:
            places.append(place_of[given])
        else:
            form = "lists" if _is_several(given) else form
            own = {_label(one, row): 0 for one in (given if _is_several(given) else [given])}
            places += [place_of.setdefault(label, len(place_of)) for label in own]
            _check_count(len(place_of))
        ends.append(len(places))
    try:
        ordered = sorted(place_of)
    except TypeError:
        ordered = sorted(place_of, key=lambda label: (type(label).__name__, repr(label)))
    new_places = np.argsort([place_of[label] for label in ordered])
    entries = np.ones(len(places), np.float32), new_places[places], ends
    dtype = getattr(labels, "dtype", None)
    is_plain = isinstance(dtype, np.dtype) and dtype.kind in "biuf"
    matrix = sparse.csr_matrix(entries, (len(ends) - 1, len(ordered)))
    return _described(class_array(ordered, dtype if is_plain else None), form, matrix)


def _check_count(classes: int) -> None:
    if classes > MAX_LABELS:
        raise ValueError(f"There are more distinct labels than the limit of {MAX_LABELS:,}.")


def _of_matrix(labels: Any) -> tuple[Classes, Any]:
    _check_count(labels.shape[1])
    cells = labels.tocsr().data if sparse.issparse(labels) else np.asarray(labels)
    if cells.dtype.kind not in "biuf" or not np.isin(cells, (0, 1)).all():
        raise ValueError(
            "A table of labels must hold 0 or 1, with a column for each label. Otherwise pass a "
            "list of labels for each text."
        )
    matrix = sparse.csr_matrix(labels if sparse.issparse(labels) else cells, dtype=np.float32)
    names = list(getattr(labels, "columns", range(labels.shape[1])))
    return _described(class_array(names), "matrix", matrix.multiply(matrix).tocsr())


def _described(values: Array, form: str, matrix: Any) -> tuple[Classes, Any]:
    counts = np.diff(matrix.indptr)
    matrix.sort_indices()
    return Classes(values, form, bool((counts == 1).all()), bool(counts.all())), matrix


def text_weights(classes: Classes, matrix: Any, sample_weight: Any, class_weight: Any) -> Array:
    """With a mean of 1 among those that count. A text with several labels gets their mean."""
    texts = matrix.shape[0]
    weights = np.ones(texts) if sample_weight is None else np.array(sample_weight, float)
    if weights.shape not in ((), (texts,)):
        raise ValueError(f"sample_weight must have a number for each of the {texts:,} texts.")
    weights = _checked(np.broadcast_to(weights, texts), "sample_weight")
    if class_weight is not None:
        counts = np.diff(matrix.indptr)
        by_class = _class_weights(classes, matrix.T @ weights, class_weight)
        weights = weights * np.where(counts, matrix @ by_class / counts.clip(1), by_class.min())
        _checked(weights, "class_weight")
    return (weights / weights[weights > 0].mean()).astype(np.float32)


def _checked(weights: Array, name: str) -> Array:
    if not (np.isfinite(weights).all() and (weights >= 0).all() and weights.any()):
        raise ValueError(f"{name} must be finite and not negative, and can't be all zero.")
    return weights


def _class_weights(classes: Classes, totals: Array, class_weight: Any) -> Array:
    if isinstance(class_weight, str) and class_weight == "balanced":
        return 1 / np.where(totals > 0, totals, totals.max())
    if not isinstance(class_weight, Mapping):
        raise ValueError(f"class_weight must be 'balanced' or a dict, not {class_weight!r:.40}.")
    names = classes.values.tolist()
    # A fold of a cross-validation may lack a class, so a stray key alone is no error.
    if (stray := class_weight.keys() - names) and not class_weight.keys() >= set(names):
        raise ValueError(f"class_weight has {stray.pop()!r}, which is the label of no text.")
    return np.array([class_weight.get(name, 1) for name in names], float)
