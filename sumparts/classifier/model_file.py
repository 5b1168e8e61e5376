"""A classifier's file: a container of plain arrays. Every index is checked on loading."""

from typing import Any

import numpy as np

from sumparts.arrays import Array, offsets_of
from sumparts.classifier.brevity import Brevity
from sumparts.classifier.calibration import Curve
from sumparts.classifier.features import RARITY_STEPS, Features, Index
from sumparts.classifier.labels import FORMS, Classes, class_array
from sumparts.classifier.weights import Scorer, WeightTable
from sumparts.documents.reading import Splitter
from sumparts.files import container
from sumparts.files.container import Container, check
from sumparts.limits import whole_number
from sumparts.storage.attributes import get_attributes, put_attributes
from sumparts.text.tokenizer import Tokenizer

FORMAT = 1


def _word_type(words: Index) -> type:
    return np.uint16 if len(words) + 2 <= 1 << 16 else np.uint32


def _label_type(classes: int) -> type:
    return np.uint8 if classes < 256 else np.uint16


def save(
    scorer: Scorer,
    splitter: Splitter,
    settings: dict[str, Any],
    target: Any,
    attributes: dict[str, Any],
) -> None:
    classes, features, table = scorer.classes, scorer.features, scorer.table
    curve = scorer.curve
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
        "full_length": scorer.brevity.full_length,
        "brevity_power": scorer.brevity.power,
        "shares": scorer.shares,
        "settings": settings,
    }
    arrays: container.Arrays = {"intercepts": scorer.intercepts, "rates": scorer.rates}
    arrays |= {"curve.knots": curve.knots, "curve.slopes": curve.slopes}
    arrays["curve.levels"] = np.array([curve.height, curve.best_slope, curve.best_lift], np.float64)
    halves = features.pairs.keys.view(np.uint32).reshape(-1, 2)
    pairs: Array = halves.astype(_word_type(features.words))
    keys = features.words.keys, pairs, features.ngrams.keys
    for name, own in zip(("words", "pairs", "ngrams"), keys, strict=True):
        steps = getattr(features, name).rarities * RARITY_STEPS
        arrays |= {f"{name}.keys": own, f"{name}.rarities": steps.astype(np.uint8)}
    arrays |= {
        "weights.levels": table.levels,
        "weights.labels": table.labels.astype(_label_type(len(classes))),
        "weights.lengths": np.diff(table.offsets).astype(_label_type(len(classes))),
        "weights.exponents": table.exponents,
    }
    header["attributes"] = put_attributes(attributes, arrays)
    container.write(target, header, arrays)


def load(
    source: Any, mmap: str | None, tokenizer: Any, temp_dir: Any = None
) -> tuple[Scorer, Splitter, dict[str, Any]]:
    if mmap not in (None, "r"):
        raise ValueError(f"mmap must be None or 'r', not {mmap!r}.")
    file = Container.open(source, temp_dir)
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
        classes = Classes(values, header["form"], header["exclusive"], header["required"])
        indexes = _indexes(file)
        sizes = {"knots": 3, "slopes": 4, "levels": 3}
        knots, slopes, levels = (file.array(f"curve.{n}", np.float64, sizes[n]) for n in sizes)
        brevity = Brevity(float(header["full_length"]), float(header["brevity_power"]))
        check(brevity.full_length > 0 and brevity.power >= 0, "its rule for short texts is wrong")
        scorer = Scorer(
            classes,
            Features(int(header["salt"], 16), whole_number("texts", header["texts"], 1), *indexes),
            _table(file, sum(map(len, indexes)), len(classes), mmap),
            whole_number("whole_words", header["whole_words"], 0),
            file.array("intercepts", np.float32, len(classes)),
            Curve(knots, slopes, *levels.tolist()),
            brevity,
            file.array("rates", np.float64, len(classes)),
            dict(header["shares"]),
        )
        Tokenizer.from_json(header["tokenizer"])
        settings = {name: header["settings"][name] for name in ("class_weight", "seed")}
        settings["attributes"] = get_attributes(file)
        if isinstance(settings["class_weight"], list):
            settings["class_weight"] = dict(
                zip(values.tolist(), settings["class_weight"], strict=True)
            )
        skips = bool(header["skips_attachments"])
    return scorer, Splitter(Tokenizer.from_json(header["tokenizer"], tokenizer), skips), settings


def _indexes(file: Container) -> list[Index]:
    def index(name: str, keys: Array) -> Index:
        check(len(np.unique(keys)) == len(keys), f"one of its {name} is listed twice")
        steps = file.array(f"{name}.rarities", np.uint8, len(keys))
        return Index(keys, steps.astype(np.float32) / RARITY_STEPS)

    words = index("words", file.array("words.keys", np.uint64, None))
    check(len(words), "it has no words")
    halves = file.array("pairs.keys", _word_type(words), None, 2).astype(np.uint32)
    pairs = index("pairs", halves.reshape(-1).view(np.int64))
    return [words, pairs, index("ngrams", file.array("ngrams.keys", np.int32, None))]


def _table(file: Container, rows: int, classes: int, mmap: str | None) -> WeightTable:
    offsets = offsets_of(file.array("weights.lengths", _label_type(classes), rows))
    labels = file.array("weights.labels", _label_type(classes), int(offsets[-1]))
    check(labels.max(initial=0) < classes, "a weight belongs to no label")
    levels = file.array("weights.levels", np.int8, len(labels), mmap=mmap)
    exponents = file.array("weights.exponents", np.uint8, rows)
    return WeightTable(levels, labels.astype(np.uint16, copy=False), offsets, exponents)
