"""How raw text and string queries become tokens."""

import pickle
import re
from collections.abc import Callable, Container, Iterable
from dataclasses import dataclass
from typing import Any

import regex

from sumparts.text.keys import to_utf8
from sumparts.text.rules import NUMBER, RULES

Rule = str | re.Pattern[str] | Callable[[str], Iterable[str]]

_MOST_JOINED = 8
_PROBE = "The Dog's well-known 3.5mg, a_b|c;d/e\t(running) 中文分词."
_INTEGER = re.compile(r"-?[0-9]{1,100}")
_PATTERN_MODULES: dict[str, Any] = {"re": re, "regex": regex}


@dataclass(frozen=True)
class _UnsavedFunction:
    """Stands for the user's function in a model that was loaded without it."""

    name: str

    def __call__(self, text: str) -> list[str]:
        raise ValueError(
            f"This model's text was split by the function {self.name}, which a file can't hold, "
            f"so {text!r:.40} can't be split. Pass the function again, as in "
            "SumModel.load(path, tokenizer=...), or give a list of tokens in place of a string."
        )


@dataclass(frozen=True, eq=False)
class Tokenizer:
    """A rule for splitting text, and whether to lower-case it. It is saved with the model."""

    rule: Any = "standard"
    lowercase: bool = True

    def __post_init__(self) -> None:
        choices = f"{', '.join(map(repr, RULES))}, a compiled regular expression or a function"
        if isinstance(self.rule, str):
            if self.rule not in RULES:
                raise ValueError(f"There is no tokenizer {self.rule!r:.60}. Choose {choices}.")
        elif not (isinstance(self.rule.pattern, str) if self.is_pattern else callable(self.rule)):
            raise TypeError(f"tokenizer must be {choices} on strings, not {self.rule!r:.60}.")
        if self.lowercase not in (True, False):
            raise TypeError(f"lowercase must be True or False, not {self.lowercase!r:.60}.")
        object.__setattr__(self, "lowercase", bool(self.lowercase))

    @classmethod
    def of(
        cls, rule: Any = None, lowercase: bool | None = None, default: "Tokenizer | None" = None
    ) -> "Tokenizer":
        """From a user's two arguments. What they left as None is `default`'s, or standard."""
        base = rule if isinstance(rule, Tokenizer) else default or STANDARD
        return cls(
            base.rule if rule is None or rule is base else rule,
            base.lowercase if lowercase is None else lowercase,
        )

    @property
    def is_builtin(self) -> bool:
        return isinstance(self.rule, str)

    @property
    def is_pattern(self) -> bool:
        return isinstance(self.rule, re.Pattern | regex.Pattern)

    @property
    def is_function(self) -> bool:
        return not self.is_builtin and not self.is_pattern

    @property
    def is_missing(self) -> bool:
        """Whether its function was lost in saving."""
        return isinstance(self.rule, _UnsavedFunction)

    @property
    def name(self) -> str:
        """The rule's name, the pattern's text or the function's name."""
        if self.is_builtin:
            return self.rule
        if self.is_pattern:
            return self.rule.pattern
        if self.is_missing:
            return self.rule.name
        return getattr(self.rule, "__qualname__", type(self.rule).__qualname__)

    def __str__(self) -> str:
        rule = self.name if self.is_function else repr(self.rule)
        return f"tokenizer={rule}, lowercase={self.lowercase}"

    def __call__(self, text: str) -> list[str]:
        if not isinstance(text, str):
            raise TypeError(f"tokenize takes a string, not {type(text).__name__}.")
        if not text.isascii():
            text = to_utf8(text).decode().replace("\ufeff", "")
        if self.is_builtin:
            return RULES[self.rule](text, self.lowercase)
        if self.is_pattern:
            found = [match[0] for match in self.rule.finditer(text)]
        else:
            found = self._from_function(text)
        return [token.lower() if self.lowercase else token for token in found if token.strip()]

    def _from_function(self, text: str) -> list[str]:
        result = self.rule(text)
        if isinstance(result, Iterable) and not isinstance(result, str):
            result = list(result)
            if all(isinstance(token, str) for token in result):
                return result
        raise TypeError(
            f"The tokenizer {self.name} must return a list of strings, "
            f"but for {text!r:.40} it returned {result!r:.60}."
        )

    def agrees_with(self, other: "Tokenizer") -> bool:
        """Whether `other` may stand in for this one, as far as that can be known."""
        if self == other or not (self.is_function and other.is_function):
            return self == other
        if self.lowercase != other.lowercase:
            return False
        # A lambda is a new object each time that its line runs, and so is an unpickled object.
        return self.is_missing or (self.name == other.name and self(_PROBE) == other(_PROBE))

    def as_asked(self, rule: Rule | None, lowercase: bool | None) -> "Tokenizer":
        """A model's tokenizer, after checking that a user's two arguments ask for no other."""
        wanted = Tokenizer.of(rule, lowercase, self)
        if not self.agrees_with(wanted):
            raise ValueError(
                f"The model's text was read with {self}, and {wanted} would give other words. "
                "Leave out tokenizer= and lowercase= (--tokenizer and --keep-case on the command "
                "line) to use the model's, or train a new model."
            )
        return wanted

    def to_json(self) -> dict[str, Any]:
        """Plain values for a model file. Of a function, only the name is kept."""
        saved: dict[str, Any] = {"rule": self.rule, "lowercase": self.lowercase}
        if self.is_pattern:
            module = "re" if isinstance(self.rule, re.Pattern) else "regex"
            saved |= {"rule": module, "pattern": self.name, "flags": int(self.rule.flags)}
        elif self.is_function:
            saved |= {"rule": "function", "name": self.name}
        return saved

    @classmethod
    def from_json(cls, saved: dict[str, Any], function: Any = None) -> "Tokenizer":
        """The reverse of `to_json`. `function` is the user's tokenizer, given again."""
        rule, lowercase = saved["rule"], saved.get("lowercase", True)
        if rule == "function":
            rule = _UnsavedFunction(str(saved["name"]))
        elif rule in _PATTERN_MODULES:
            try:
                rule = _PATTERN_MODULES[rule].compile(saved["pattern"], saved["flags"])
            except (re.error, regex.error, OverflowError, RecursionError) as error:
                raise ValueError(f"The saved tokenizer's pattern is invalid: {error}.") from error
        tokenizer = cls(rule, lowercase)
        if function is None:
            return tokenizer
        given = cls.of(function, lowercase)
        if not tokenizer.agrees_with(given):
            raise ValueError(
                f"The model was trained with {tokenizer}, not with {given}. "
                "Pass tokenizer= to load only to give back the function that it was trained with."
            )
        return given

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Tokenizer):
            return NotImplemented
        return self.to_json() == other.to_json() and (self.is_pattern or self.rule == other.rule)

    def __hash__(self) -> int:
        return hash((self.name, self.lowercase))  # a callable object may have no hash

    def __deepcopy__(self, memo: Any) -> "Tokenizer":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        try:
            pickle.dumps(self.rule)
        except Exception:  # a lambda, or an object that holds a lock, as jieba's does
            return Tokenizer.from_json, (self.to_json(),)
        return Tokenizer, (self.rule, self.lowercase)


STANDARD = Tokenizer()
PAPER = Tokenizer("paper")
AS_WRITTEN = Tokenizer("whitespace", lowercase=False)


def default_for(known: Container[Any]) -> Tokenizer:
    """For words that came as tokens. If NUMBER stands for their digits, that was the paper's."""
    return PAPER if NUMBER in known and not any(digit in known for digit in "0123") else STANDARD


def tokenize(text: str, tokenizer: Rule = "standard", lowercase: bool = True) -> list[str]:
    """Split a string into tokens, as `RawText` splits each line.

    Args:
        text: The string to split.
        tokenizer: How to split it.

            - ``"standard"`` gives words and punctuation in any language. Numbers and terms such
              as ``IL-6``, ``3.5mg``, ``c++``, ``@user`` and URLs stay whole. Chinese, Japanese
              and Thai are split into words, ``l'eau`` is two, and ligatures become letters.
            - ``"paper"`` splits at all punctuation, and reads each run of digits as ``NUMBER``.
            - ``"whitespace"`` splits at white space.
            - ``"technical"`` and ``"icu"`` are rules that stored models may have.
            - A compiled regular expression gives its whole matches.
            - A function from a string to strings, such as ``jieba.lcut``, gives its result.
        lowercase: Whether to lower-case the tokens. A regular expression or a function sees the
            text as it was written.

    Returns:
        The tokens, in order. None of them is empty or only white space.

    Raises:
        TypeError: If `text` is not a string, or a function returns anything but strings.
        ValueError: If `tokenizer` is an unknown name.

    Example:
        >>> tokenize("The Bulls' coach didn't retire in the 1990s.")
        ['the', 'bulls', "'", 'coach', "didn't", 'retire', 'in', 'the', '1990s', '.']
        >>> tokenize("IL-6 (3.5mg) binds p53.", lowercase=False)
        ['IL-6', '(', '3.5mg', ')', 'binds', 'p53', '.']
    """
    is_default = tokenizer == "standard" and lowercase is True
    return (STANDARD if is_default else Tokenizer.of(tokenizer, lowercase))(text)


def split_query(query: str, known: Container[Any], tokenizer: Tokenizer | None) -> list[Any]:
    """A query's tokens. Whatever is `known` stays as it is, which keeps ``NUMBER`` and phrase
    strings that we returned intact; the rest is tokenised if the corpus was raw text."""
    if query in known:
        return [query]
    pieces = query.split()
    if tokenizer and not tokenizer.is_builtin:  # the user's rule may look across spaces
        whole = tokenizer(query)
        unknown = not all(token in known for token in whole)
        return pieces if unknown and all(piece in known for piece in pieces) else whole
    tokens: list[Any] = []
    for piece in pieces:
        if piece in known:
            tokens.append(piece)
        elif _INTEGER.fullmatch(piece) and int(piece) in known:
            tokens.append(int(piece))
        else:
            tokens += tokenizer(piece) if tokenizer else [piece]
    return tokens


def join_known(tokens: list[Any], known: Container[Any]) -> list[Any]:
    """Join neighbours into keys that hold spaces, if that makes every token known."""
    last_keys: dict[int, tuple[int, Any]] = {}  # where a known key ends: its start, and the key
    for stop in range(1, len(tokens) + 1):
        for start in range(stop - 1, max(0, stop - _MOST_JOINED) - 1, -1):
            if start == 0 or start in last_keys:
                key = tokens[start] if start + 1 == stop else " ".join(map(str, tokens[start:stop]))
                if key in known:
                    last_keys[stop] = start, key
                    break
    keys, stop = [], len(tokens)
    while stop in last_keys:
        stop, key = last_keys[stop]
        keys.append(key)
    return keys[::-1] or tokens
