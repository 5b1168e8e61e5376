"""The layers that the networks share. A batch's tokens lie end to end, without padding."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate, chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sumparts.nn.lexicon import Lexicon
from sumparts.nn.reading import folded, plain, split_like

_COMMON_WORDS = 20_000
_LONGEST_PREFIX, _LONGEST_SUFFIX = 3, 5
_WHITENING = 0.25  # 0.5 would give every direction the same variance
_CORRECTION_GAIN = 2.0  # a word is seen in few steps, so it must move further in each
_ELMAN_GAIN = 0.2  # with no gates, a strong input saturates the state and wipes out the past
_UNCORRECTED_SHARE = 0.1  # of the tokens in training, to practise for words that it doesn't have


def frequent(items: Iterable[str], min_count: int, most: int = 50_000) -> list[str]:
    """Those seen at least `min_count` times, most frequent first."""
    return [item for item, count in Counter(items).most_common(most) if count >= min_count]


class WordInput(nn.Module):
    """A word's given vector, standardised, plus a correction that is learned for `words` alone.

    So a step costs the same however large the vectors' vocabulary is, and a word that training
    never saw still has its place among those that it did.
    """

    mean: Tensor
    whitening: Tensor

    def __init__(self, lexicon: Lexicon, words: Sequence[str], size: int | None = None) -> None:
        super().__init__()
        self.lexicon, self.size = lexicon, size or lexicon.size
        self.ids = {word: number for number, word in enumerate(words, 1)}  # 0 is any other word
        self.corrections = nn.Parameter(torch.zeros(len(words) + 1, self.size))
        self.resize = nn.Linear(lexicon.size, size, bias=False) if size else nn.Identity()
        if isinstance(self.resize, nn.Linear):
            nn.init.normal_(self.resize.weight, std=lexicon.size**-0.5)
        common = functional.normalize(torch.from_numpy(lexicon.wv.vectors[:_COMMON_WORDS]))
        mean = common.sum(0) / (len(common) + 1)  # which leaves a lone word a direction
        variances, axes = torch.linalg.eigh((common - mean).T @ (common - mean))
        scales = (variances / variances.mean().clamp(1e-12) + 0.05) ** -_WHITENING
        self.register_buffer("mean", mean)
        self.register_buffer("whitening", axes * scales @ axes.T)

    def split(self, text: str) -> list[str]:
        return split_like(text, self.ids, self.lexicon.tokenizer)

    def given(self, tokens: Sequence[str]) -> Tensor:
        """The given vectors, with entries of about 1 whatever made them. Zeros stay zeros."""
        units = functional.normalize(torch.from_numpy(self.lexicon.vectors(tokens)))
        centred = (units - self.mean) * units.any(1, keepdim=True)
        return functional.normalize(centred @ self.whitening) * self.lexicon.size**0.5

    def corrected(self, given: Tensor, ids: Tensor) -> Tensor:
        return self.resize(given) + _CORRECTION_GAIN * self.corrections.index_select(0, ids)

    def forward(self, tokens: Sequence[str]) -> Tensor:
        ids = torch.from_numpy(np.array([self.ids.get(folded(token), 0) for token in tokens]))
        if self.training:
            ids = ids * (torch.rand(len(ids)) > _UNCORRECTED_SHARE)
        return self.corrected(self.given(tokens), ids)


@lru_cache(100_000)
def spelling_features(token: str) -> tuple[str, ...]:
    """A token's beginnings, endings and shape. The shape of `McCoy-2` is `AaAa-0`."""
    token = plain(token)
    kinds = (
        "A" if c.isupper() else "a" if c.isalpha() else "0" if c.isdigit() else c for c in token
    )
    shape, lower = re.sub(r"(.)\1+", r"\1", "".join(kinds)), token.lower()
    return (
        f"shape {shape}",
        f"first {shape[:2]}",
        *(f"prefix {lower[:n]}" for n in range(1, min(len(lower), _LONGEST_PREFIX) + 1)),
        *(f"suffix {lower[-n:]}" for n in range(1, min(len(lower), _LONGEST_SUFFIX) + 1)),
    )


class SpellingInput(nn.Module):
    """The sum of a learned vector for each of a token's `spelling_features`."""

    def __init__(self, features: Sequence[str], size: int) -> None:
        super().__init__()
        self.ids = {feature: number for number, feature in enumerate(features)}
        self.table = nn.Parameter(0.05 * torch.randn(len(features) + 1, size))

    def forward(self, tokens: Sequence[str]) -> Tensor:
        ids = self.ids
        found = [[ids[f] for f in spelling_features(token) if f in ids] for token in tokens]
        starts = np.fromiter(accumulate(map(len, found[:-1]), initial=0), np.int64)
        flat = np.fromiter(chain.from_iterable(found), np.int64)
        return 2 * functional.embedding_bag(
            torch.from_numpy(flat), self.table, torch.from_numpy(starts), mode="sum"
        )


class Layout:
    """Where the tokens of sentences that lie end to end go in a grid of steps by sentences."""

    def __init__(self, lengths: Sequence[int], backwards: bool = False) -> None:
        self.lengths, self.shape = torch.tensor(lengths), (max(lengths), len(lengths))
        self.ends = self.lengths.cumsum(0)
        self.starts = self.ends - self.lengths
        self.sentences = torch.repeat_interleave(self.lengths)
        tokens = torch.arange(len(self.sentences))
        self.steps = (
            self.ends[self.sentences] - 1 - tokens
            if backwards
            else tokens - self.starts[self.sentences]
        )
        self.places = self.steps * len(lengths) + self.sentences

    def pad(self, rows: Tensor) -> Tensor:
        grid = rows.new_zeros(self.shape[0] * self.shape[1], rows.shape[1])
        return grid.index_copy_(0, self.places, rows).view(*self.shape, -1)

    def unpad(self, grid: Tensor) -> Tensor:
        return grid.flatten(0, 1).index_select(0, self.places)


class Bidirectional(nn.Module):
    """Two recurrent networks, each with the padding after its last step.

    This gives what a packed sequence does, whose gradient is far slower on a CPU.
    """

    def __init__(self, kind: type[nn.RNN | nn.LSTM], input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.directions = nn.ModuleList(kind(input_size, hidden_size) for _ in range(2))
        self.is_elman = kind is nn.RNN
        for network in self.directions if self.is_elman else ():
            nn.init.orthogonal_(network.get_parameter("weight_hh_l0"), gain=0.8)

    def forward(self, rows: Tensor, lengths: Sequence[int]) -> Tensor:
        rows, halves = rows * _ELMAN_GAIN if self.is_elman else rows, []
        for network, backwards in zip(self.directions, (False, True), strict=True):
            layout = Layout(lengths, backwards)
            halves.append(layout.unpad(network(layout.pad(rows))[0]))
        return torch.cat(halves, 1)


def dropout(rows: Tensor, rate: float, training: bool) -> Tensor:
    """As torch's, but with each random number cut into eight, since drawing them is the cost."""
    if not training or not rate:
        return rows
    draws = torch.empty(rows.numel() // 8 + 1, dtype=torch.int64).random_(-(2**63), None)
    dropped = min(255, round(256 * rate))
    kept = draws.view(torch.uint8)[: rows.numel()].view(rows.shape) >= dropped
    return rows * kept.float().mul_(256 / (256 - dropped))
