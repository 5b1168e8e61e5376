"""Trees for plain sentences, made by joining the best-fitting neighbours first."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sumparts.nn.layers import Layout
from sumparts.text.trees import Tree

_REACH = 3  # words on each side of a gap
_WORD_SIZE, _HIDDEN_SIZE = 32, 64


class NeighbourFit(nn.Module):
    """Scores how well the two sides of each gap between words fit together.

    It learns from the training trees that a gap inside a part of a phrase fits better than the gap
    between the phrase's two parts.
    """

    def __init__(self, input_size: int) -> None:
        super().__init__()
        self.words = nn.Linear(input_size, _WORD_SIZE)
        self.hidden = nn.Linear(2 * _REACH * _WORD_SIZE, _HIDDEN_SIZE)
        self.output = nn.Linear(_HIDDEN_SIZE, 1, bias=False)

    def forward(self, words: Tensor, lengths: Sequence[int]) -> Tensor:
        """The fit of the gap after each word. That after a sentence's last word means nothing."""
        places = torch.arange(len(words)) + _REACH * (Layout(lengths).sentences + 1)
        spaced = words.new_zeros(len(words) + _REACH * (len(lengths) + 1), _WORD_SIZE)
        spaced = spaced.index_copy(0, places, self.words(words))
        around = places[:, None] + torch.arange(1 - _REACH, 1 + _REACH)
        windows = spaced.index_select(0, around.flatten()).view(len(words), -1)
        return self.output(self.hidden(windows).relu())[:, 0]

    def loss(self, words: Tensor, trees: Sequence[Tree]) -> Tensor:
        phrases, first = [], 0  # each one's first gap, its own gap, and its last word
        for tree in trees:
            spans = tree.spans
            phrases += [
                (first + spans[left][0], first + spans[left][1] - 1, first + spans[right][1] - 1)
                for left, right in tree.joins
            ]
            first += len(tree.words)
        starts, own, stops = np.array(phrases, np.int64).reshape(-1, 3).T
        counts = stops - starts
        inner = np.arange(counts.sum()) + np.repeat(starts - (counts.cumsum() - counts), counts)
        outer = np.repeat(own, counts)
        pairs = torch.from_numpy(np.stack([inner, outer])[:, inner != outer])
        fits = self(words, [len(tree.words) for tree in trees])
        margins = fits.index_select(0, pairs[1]) - fits.index_select(0, pairs[0])
        return functional.softplus(margins).sum() / max(1, len(margins))


def join_best_first(words: Sequence[str], fits: Sequence[float]) -> Tree:
    """Close the gaps between `words` in order of their `fits`. The tree's labels are None."""
    # A phrase is found by its first word or its last, each of which knows the other.
    nodes, other_end, joins = list(range(len(words))), list(range(len(words))), []
    for gap in sorted(range(len(words) - 1), key=lambda gap: -fits[gap]):
        first, last = other_end[gap], other_end[gap + 1]
        joins.append((nodes[gap], nodes[gap + 1]))
        nodes[first] = nodes[last] = len(words) + len(joins) - 1
        other_end[first], other_end[last] = last, first
    return Tree(tuple(words), tuple(joins), (None,) * (2 * len(words) - 1))
