"""A classifier's file: a container of plain arrays. Every index is checked on loading."""

from typing import Any

import numpy as np

from sumparts.arrays import offsets_of
from sumparts.classifier.features import Features, Index
from sumparts.classifier.labels import FORMS, Classes, class_array
from sumparts.classifier.weights import Scorer, WeightTable
from sumparts.documents.reading import Splitter
from sumparts.files import container
from sumparts.files.container import Container, check
from sumparts.limits import whole_number
from sumparts.text.tokenizer import Tokenizer

FORMAT = 1
_KEY_TYPES = {"words": np.uint64, "pairs": np.int64, "ngrams": np.int32}


def _label_type(classes: int) -> type:
    return np.uint8 if classes < 256 else np.uint16


def save(scorer: Scorer, splitter: Splitter, settings: dict[str, Any], target: Any) -> None:
    classes, features, table = scorer.classes, scorer.features, scorer.table
    for label in (labels := classes.values.tolist()):
        if type(label) not in (str, int, float, bool):
            raise TypeError(
                f"A file holds labels that are strings or numbers, not {label!r:.40}. Convert "
                "them and fit again, or use pickle."
            )
    header = {
        "text_classifier": FORMAT,
        "labels": labels,
        "label_type": classes.values.dtype.str,
        "form": classes.form,
        "exclusive": classes.exclusive,
        "required": classes.required,
        "tokenizer": splitter.tokenizer.to_json(),
        "skips_attachments": splitter.skips_attachments,
        "salt": f"{features.salt:016x}",
        "texts": features.texts,
        "whole_words": scorer.whole_words,
        "shares": scorer.shares,
        "settings": settings,
    }
    arrays = {"intercepts": scorer.intercepts, "rates": scorer.rates}
    for name in _KEY_TYPES:
        index = getattr(features, name)
        arrays |= {f"{name}.keys": index.keys, f"{name}.rarities": index.rarities}
    arrays |= {
        "weights.levels": table.levels,
        "weights.labels": table.labels.astype(_label_type(len(classes))),
        "weights.lengths": np.diff(table.offsets).astype(_label_type(len(classes))),
        "weights.scales": table.scales,
    }
    container.write(target, header, arrays)


def load(source: Any, mmap: str | None, tokenizer: Any) -> tuple[Scorer, Splitter, dict[str, Any]]:
    if mmap not in (None, "r"):
        raise ValueError(f"mmap must be None or 'r', not {mmap!r}.")
    file = Container.open(source)
    header = file.header
    check(
        "text_classifier" in header,
        f"{file.name} is not a classifier. Make one with TextClassifier or sumparts supervised, "
        "which can take word vectors as words.",
    )
    check(header["text_classifier"] == FORMAT, f"{file.name} has a newer format. Upgrade sumparts.")
    with file.reading():
        check(header["form"] in FORMS and header["labels"], "its labels are of no known form")
        values = class_array(list(header["labels"]), np.dtype(header["label_type"]))
        classes = Classes(values, header["form"], *map(header.get, ("exclusive", "required")))
        indexes = [_index(file, name) for name in _KEY_TYPES]
        check(len(indexes[0]), "it has no words")
        scorer = Scorer(
            classes,
            Features(int(header["salt"], 16), whole_number("texts", header["texts"], 1), *indexes),
            _table(file, sum(map(len, indexes)), len(classes), mmap),
            whole_number("whole_words", header["whole_words"], 0),
            file.array("intercepts", np.float32, len(classes)),
            file.array("rates", np.float32, len(classes)),
            dict(header["shares"]),
        )
        Tokenizer.from_json(header["tokenizer"])
        settings = {name: header["settings"][name] for name in ("class_weight", "seed")}
        if isinstance(settings["class_weight"], list):
            settings["class_weight"] = dict(
                zip(values.tolist(), settings["class_weight"], strict=True)
            )
        skips = bool(header["skips_attachments"])
    return scorer, Splitter(Tokenizer.from_json(header["tokenizer"], tokenizer), skips), settings


def _index(file: Container, name: str) -> Index:
    keys = file.array(f"{name}.keys", _KEY_TYPES[name], None)
    return Index(keys, file.array(f"{name}.rarities", np.float32, len(keys)))


def _table(file: Container, rows: int, classes: int, mmap: str | None) -> WeightTable:
    offsets = offsets_of(file.array("weights.lengths", _label_type(classes), rows))
    labels = file.array("weights.labels", _label_type(classes), int(offsets[-1]))
    check(labels.max(initial=0) < classes, "a weight belongs to no label")
    levels = file.array("weights.levels", np.int8, len(labels), mmap=mmap)
    scales = file.array("weights.scales", np.float32, rows)
    return WeightTable(levels, labels.astype(np.uint16, copy=False), offsets, scales)
