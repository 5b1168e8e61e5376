"""Every setting that shapes the vectors, and the two sets of defaults."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any

from sumparts import limits
from sumparts.limits import real_number, whole_number

_RANGES: dict[str, tuple[int, float]] = {
    "vector_size": (1, limits.MAX_VECTOR_SIZE),
    "window": (1, limits.MAX_WINDOW),
    "context_size": (1, limits.MAX_VOCABULARY),
    "phrase_negatives": (1, limits.MAX_NEGATIVES),
    "epochs": (0, limits.MAX_EPOCHS),
    "min_count": (0, math.inf),
    "seed": (0, math.inf),
    "side_contexts": (0, limits.MAX_VOCABULARY),
    "decoder_samples": (0, limits.MAX_NEGATIVES),
}
_POSITIVE = ("learning_rate", "length", "side_weight")


@dataclass(frozen=True)
class Recipe:
    """The defaults are the paper's model. docs/model.md says what each setting is worth."""

    name: str = "paper"
    seed: int = 1
    vector_size: int = 100

    # What is counted
    min_count: int = 5
    max_final_vocab: int | None = None
    phrase_min_count: int | None = None  # None suits it to the corpus's size
    window: int = 10
    window_decay: float = 0.0  # distance d counts d ** -window_decay
    context_size: int = 10_000
    side_contexts: int = 0  # these are counted again, as left and as right neighbours
    side_reach: int = 1

    # The encoder's input: see weighting.py
    context_power: float = 0.0
    root_shift: float = 0.0
    least_ratio: float = 0.0
    side_weight: float = 1.0

    # The reconstruction loss
    decoder_samples: int = 0  # 0 for the squared error of eq. 5; else a softmax over so many
    decoder_rate: float = 0.0
    decoder_decay: float = 0.0  # at 10M tokens; more text needs less
    row_power: float = 0.0  # a word's weight is its frequency to this power
    reconstruction_weight: float = 100.0

    # The ranking loss
    negative_power: float = 0.0  # a word's chance to be a negative is its frequency to this power
    phrase_negatives: int = 1_024
    length: float = 4.0  # of the vectors at the start, against a margin of 1
    length_rate: float = 0.0  # above 0, xF gives only a word's direction, and its length is learnt

    # The optimiser
    svd_iterations: int = 5
    spectrum_power: float = 0.0  # 0 whitens the warm start, and 1 leaves it U·S
    epochs: int = 5
    steps_per_epoch: int = 8
    phrases_per_step: int = 8_192
    learning_rate: float = 0.1
    leading_rate: float = 0.3  # of steps within the SVD's subspace, beside the others
    momentum: float = 0.8

    # Inference: the share of the surrounding words' mean, for a target that is seen once
    back_off: float = 0.0

    def __post_init__(self) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is float:
                value = real_number(name, value, positive=name in _POSITIVE)
            elif field.type is int or (field.type == int | None and value is not None):
                value = whole_number(name, value, *_RANGES.get(name, (1, math.inf)))
            object.__setattr__(self, name, value)

    def least_phrase_count(self, tokens: int) -> int:
        return self.phrase_min_count or (2 if tokens < 3e7 else 5 if tokens < 3e8 else 10)


RECIPES = {
    "paper": Recipe(),
    "tuned": Recipe(
        name="tuned",
        window_decay=0.5,
        context_size=30_000,
        side_contexts=1_500,
        side_reach=2,
        context_power=0.9,
        root_shift=2.0,
        least_ratio=1.0,
        side_weight=1.5,
        decoder_samples=256,
        decoder_rate=2.2,
        decoder_decay=0.02,
        row_power=0.45,
        reconstruction_weight=35.0,
        negative_power=0.5,
        length=3.0,
        length_rate=0.02,
        svd_iterations=2,
        spectrum_power=0.4,
        steps_per_epoch=3,
        leading_rate=1.0,
        phrases_per_step=16_384,
        learning_rate=0.4,
        momentum=0.6,
        back_off=0.7,
    ),
}


def choose_recipe(recipe: str | Recipe, **settings: Any) -> Recipe:
    """A named recipe, with the settings that aren't None in place of its own."""
    if not isinstance(recipe, Recipe):
        if not isinstance(recipe, str) or recipe not in RECIPES:
            raise ValueError(f"recipe must be 'tuned' or 'paper', not {recipe!r}")
        recipe = RECIPES[recipe]
    return replace(recipe, **{name: value for name, value in settings.items() if value is not None})
