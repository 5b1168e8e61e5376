"""Every setting that shapes the vectors, in a group for each step, and the named recipes.

A setting's default is the paper's model, and is also what a file means that doesn't name it.
docs/model.md says what each setting is worth.
"""

import math
from collections.abc import Iterable
from dataclasses import MISSING, Field, dataclass, field, fields, replace
from numbers import Integral, Real
from typing import Any

from sumparts import limits
from sumparts.limits import real_number, whole_number


def _whole(default: int | None, least: int = 1, most: float = math.inf) -> Any:
    def check(name: str, value: Any) -> int | None:
        return value if value is default is None else whole_number(name, value, least, most)

    return field(default=default, metadata={"check": check})


def _real(default: float, positive: bool = False, most: float = limits.MAX_RATE) -> Any:
    def check(name: str, value: Any) -> float:
        return real_number(name, value, positive, most)

    return field(default=default, metadata={"check": check})


def _choice(*choices: Any) -> Any:
    """One of `choices`, by default the first."""

    def check(name: str, value: Any) -> Any:
        if not any(type(value) is type(choice) and value == choice for choice in choices):
            raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}.")
        return value

    return field(default=choices[0], metadata={"check": check})


def _least_count(name: str, value: Any) -> int:
    """Scripts compute it, as in ``min_count=len(texts) * 0.01``."""
    if isinstance(value, Real) and not isinstance(value, Integral) and math.isfinite(value):
        value = math.ceil(value)
    return whole_number(name, value, 0)


@dataclass(frozen=True)
class _Settings:
    def __post_init__(self) -> None:
        for setting in fields(self):
            if check := setting.metadata.get("check"):
                value = check(setting.name, getattr(self, setting.name))
                object.__setattr__(self, setting.name, value)


@dataclass(frozen=True)
class VocabularySettings(_Settings):
    min_count: int = field(default=5, metadata={"check": _least_count})
    max_final_vocab: int | None = _whole(None)


@dataclass(frozen=True)
class CountingSettings(_Settings):
    # "auto" is text, unless the first corpus looks like ids. Items are given no phrases.
    data: str = _choice("text", "auto", "items")
    ordered: bool = _choice(True, False)  # if not, the window is the whole sentence
    window: int = _whole(10)
    window_decay: float = _real(0.0, most=10)  # distance d counts d ** -window_decay
    # "growing" goes past context_size, for the words that would otherwise lack contexts.
    contexts: str = _choice("capped", "growing")
    context_size: int = _whole(10_000, most=limits.MAX_VOCABULARY)
    # So many words are counted again as left and as right neighbours, within side_reach places.
    side_contexts: int = _whole(0, 0, limits.MAX_VOCABULARY)
    side_reach: int = _whole(1, most=limits.MAX_WINDOW)
    # In a large text, the windows around about so many of a word's occurrences stand for all.
    enough_occurrences: int | None = _whole(None)
    phrase_min_count: int | None = _whole(None)  # None suits it to the corpus's size
    terms: str = _choice("none", "auto", "listed")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.ordered:
            whole_number("window", self.window, 1, limits.MAX_WINDOW)

    def least_phrase_count(self, tokens: int) -> int:
        return self.phrase_min_count or (2 if tokens < 3e7 else 5 if tokens < 3e8 else 10)


@dataclass(frozen=True)
class WeightingSettings(_Settings):
    """From counts to the encoder's input. counts/weighting.py has the formula."""

    context_power: float = _real(0.0, most=2)
    root_shift: float = _real(0.0)
    least_ratio: float = _real(0.0)
    side_weight: float = _real(1.0, positive=True)
    to_levels: bool = _choice(False, True)


@dataclass(frozen=True)
class ReconstructionSettings(_Settings):
    decoder: str = _choice("squared_error", "softmax")
    decoder_samples: int = _whole(256, most=limits.MAX_NEGATIVES)  # these five are the softmax's
    decoder_rate: float = _real(0.0)
    # So many moves before every other step. With 0, each step makes one, from its own sample.
    decoder_moves: int = _whole(0, 0, 100)
    decoder_momentum: float = _real(0.7, most=0.999)
    decoder_decay: float = _real(0.0)  # at 10M tokens; more text needs less
    row_power: float = _real(0.0, most=2)  # a word's weight is its frequency to this power
    reconstruction_weight: float = _real(100.0)


@dataclass(frozen=True)
class RankingSettings(_Settings):
    negative_power: float = _real(0.0, most=2)  # negatives are drawn by frequency to this power
    phrase_negatives: int = _whole(1_024, most=limits.MAX_NEGATIVES)
    phrases_per_step: int = _whole(8_192, most=1 << 20)
    length: float = _real(4.0, positive=True)  # of the vectors at the start; the margin is 1
    lengths: str = _choice("encoded", "learnt")  # if learnt, the encoder gives only a direction
    length_rate: float = _real(0.0, most=10)


@dataclass(frozen=True)
class OptimiserSettings(_Settings):
    svd_iterations: int = _whole(5, most=100)
    large_text_svd_iterations: int | None = _whole(None, most=100)  # from 30M tokens on
    spectrum_power: float = _real(0.0, most=1)  # 0 whitens the warm start, and 1 leaves it U·S
    epochs: int = _whole(5, 0, limits.MAX_EPOCHS)
    steps_per_epoch: float = _real(8, positive=True, most=1_000)  # on average
    learning_rate: float = _real(0.1, positive=True)
    level_share: float = _real(0.3, most=0.99)  # of the run, after which the rates fall to zero
    leading_rate: float = _real(0.3)  # of steps within the SVD's subspace, beside the others
    small_text_rate: float = _real(1.0, positive=True, most=1)  # the rates' share, for little text
    momentum: float = _real(0.8, most=0.999)

    def first_step(self, epoch: int) -> int:
        return max(epoch, math.ceil(epoch * self.steps_per_epoch))

    @property
    def steps(self) -> int:
        return self.first_step(self.epochs)


@dataclass(frozen=True)
class SpellingSettings(_Settings):
    subwords: bool | str = _choice(False, True, "auto")
    min_n: int | None = _whole(None, 0, limits.MAX_NGRAM)  # None suits these three to the words
    max_n: int | None = _whole(None, 0, limits.MAX_NGRAM)
    bucket: int | None = _whole(None, 0, limits.MAX_BUCKETS)
    spelling_share: float = _real(2.0, most=100)  # of the prediction, beside a rare word's own
    # A word of one character that is seen so often has half its part in spelling.
    short_word_count: int | None = _whole(None)


@dataclass(frozen=True)
class InferenceSettings(_Settings):
    back_off: float = _real(0.0, most=1)  # the surrounding words' share, for a target seen once


@dataclass(frozen=True)
class Recipe(_Settings):
    """No two settings have the same name, so users and files name one without its group."""

    name: str = "paper"
    items_because: str = ""  # why a corpus was taken for items, where the user didn't say
    kept_for_items: str = ""  # the settings that the user gave, which that must not change
    seed: int = _whole(1, 0)
    vector_size: int = _whole(100, most=limits.MAX_VECTOR_SIZE)
    vocabulary: VocabularySettings = field(default_factory=VocabularySettings)
    counting: CountingSettings = field(default_factory=CountingSettings)
    weighting: WeightingSettings = field(default_factory=WeightingSettings)
    reconstruction: ReconstructionSettings = field(default_factory=ReconstructionSettings)
    ranking: RankingSettings = field(default_factory=RankingSettings)
    optimiser: OptimiserSettings = field(default_factory=OptimiserSettings)
    spelling: SpellingSettings = field(default_factory=SpellingSettings)
    inference: InferenceSettings = field(default_factory=InferenceSettings)

    def flat(self) -> dict[str, Any]:
        """Every setting by its name."""
        settings = dict(vars(self))
        for group in _groups():
            settings |= vars(settings.pop(group.name))
        return settings

    def changed(self, **settings: Any) -> "Recipe":
        for group in _groups():
            old = getattr(self, group.name)
            if changes := {name: settings.pop(name) for name in vars(old) if name in settings}:
                settings[group.name] = replace(old, **changes)
        return replace(self, **settings)

    def undecided(self) -> "Recipe":
        """As the user asked for it, before a corpus turned out to be of items."""
        if not self.items_because:
            return self
        name = "tuned" if self.name == "items" else self.name
        asked = RECIPES.get(name, RECIPES["tuned"]).flat()
        decided = settings_for_items(self).items() & self.flat().items()
        changes = {key: asked[key] for key, _ in decided}
        return self.changed(name=name, data=asked["data"], items_because="", **changes)

    @classmethod
    def from_saved(cls, saved: dict[str, Any]) -> "Recipe":
        """From what `flat` gave, in this release or an earlier one."""
        if "decoder" not in saved:  # format 1 made these choices by a number
            default_cap = (saved["name"], saved["context_size"]) == ("tuned", 30_000)
            saved = saved | {
                "contexts": "growing" if default_cap else "capped",
                "decoder": "softmax" if saved["decoder_samples"] else "squared_error",
                "decoder_samples": saved["decoder_samples"] or 256,
                "lengths": "learnt" if saved["length_rate"] else "encoded",
            }
        recipe = cls().changed(**saved)
        if (recipe.name, recipe.counting.data, recipe.counting.ordered) == ("tuned", "items", True):
            return replace(recipe, items_because="the tokens look like ids")  # format 2 didn't say
        return recipe


def _groups() -> list[Field]:
    return [setting for setting in fields(Recipe) if setting.default_factory is not MISSING]


RECIPES = {
    "paper": Recipe(),
    "tuned": Recipe(
        name="tuned",
        counting=CountingSettings(
            data="auto",
            window_decay=0.5,
            contexts="growing",
            context_size=30_000,
            side_contexts=1_500,
            side_reach=2,
            enough_occurrences=5_000,
            terms="auto",
        ),
        weighting=WeightingSettings(
            context_power=0.9, root_shift=4.0, least_ratio=1.5, side_weight=1.3, to_levels=True
        ),
        reconstruction=ReconstructionSettings(
            decoder="softmax",
            decoder_rate=2.5,
            decoder_moves=3,
            decoder_momentum=0.4,
            decoder_decay=0.012,
            row_power=0.33,
            reconstruction_weight=30.0,
        ),
        ranking=RankingSettings(
            negative_power=0.5,
            phrases_per_step=24_576,
            length=3.0,
            lengths="learnt",
            length_rate=0.015,
        ),
        optimiser=OptimiserSettings(
            svd_iterations=2,
            large_text_svd_iterations=1,
            spectrum_power=0.4,
            steps_per_epoch=1.6,
            learning_rate=0.5,
            leading_rate=1.0,
            small_text_rate=0.6,
            level_share=0.5,
            momentum=0.15,
        ),
        spelling=SpellingSettings(short_word_count=60, subwords="auto"),
        inference=InferenceSettings(back_off=0.7),
    ),
}

_FOR_ITEMS = {
    "min_count": 1,
    "subwords": False,
    "side_contexts": 0,
    "side_reach": 5,
    "context_power": 0.75,
    "root_shift": 2.0,
    "least_ratio": 1.0,
    "to_levels": False,
    "decoder_rate": 2.2,
    "decoder_moves": 0,
    "decoder_momentum": 0.7,
    "decoder_decay": 0.02,
    "row_power": 0.45,
    "phrases_per_step": 16_384,
    "reconstruction_weight": 35.0,
    "large_text_svd_iterations": None,
    "steps_per_epoch": 2,
    "level_share": 0.3,
    "length_rate": 0.02,
    "learning_rate": 0.4,
    "small_text_rate": 1.0,
    "momentum": 0.6,
    "terms": "none",
}
RECIPES["items"] = RECIPES["tuned"].changed(name="items", data="items", **_FOR_ITEMS)


def settings_for_items(recipe: Recipe) -> dict[str, Any]:
    """What items change in `recipe`. The paper's model stays the paper's."""
    kept = recipe.kept_for_items.split()
    settings = {"min_count": 1} if recipe.name == "paper" else _FOR_ITEMS
    return {name: value for name, value in settings.items() if name not in kept}


def for_items(recipe: Recipe, because: str = "") -> Recipe:
    """`recipe` with the training that suits items, but for the settings that the user gave."""
    if recipe.counting.data == "items":
        return recipe
    defaults = RECIPES.get(recipe.name, RECIPES["tuned"]).flat()
    recipe = keeping(recipe, [name for name, _ in recipe.flat().items() - defaults.items()])
    name = "items" if recipe.name == "tuned" else recipe.name
    changes = settings_for_items(recipe)
    return recipe.changed(name=name, data="items", items_because=because, **changes)


def keeping(recipe: Recipe, names: Iterable[str]) -> Recipe:
    """`recipe`, noting that the user gave these settings."""
    kept = _FOR_ITEMS.keys() & {*recipe.kept_for_items.split(), *names}
    return replace(recipe, kept_for_items=" ".join(sorted(kept)))


def choose_recipe(recipe: str | Recipe, **settings: Any) -> Recipe:
    """A named recipe, with the user's settings that aren't None in place of its own."""
    if not isinstance(recipe, Recipe):
        if not isinstance(recipe, str) or recipe not in RECIPES:
            raise ValueError(f"recipe must be {' or '.join(map(repr, RECIPES))}, not {recipe!r}.")
        recipe = RECIPES[recipe]
    given = {name: value for name, value in settings.items() if value is not None}
    if "context_size" in given:
        given["contexts"] = "capped"
    # A window that is wider than any sentence is how gensim's users ask for baskets.
    if whole_number("window", given.get("window", 1), 1) > limits.MAX_WINDOW:
        given.setdefault("ordered", False)
    recipe = keeping(recipe, given).changed(**given)
    return recipe if recipe.counting.ordered else for_items(recipe)
