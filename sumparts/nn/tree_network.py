"""The network that composes a vector for every node of a tree, a level at a time."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sumparts.nn.layers import WordInput, dropout
from sumparts.nn.lexicon import Lexicon
from sumparts.nn.tree_building import NeighbourFit
from sumparts.text.trees import Tree

# Of the sentences' mean loss, beside that of all the nodes. With more, their noise drowns rare
# rules such as negation.
_ROOT_WEIGHT = 0.05


class LstmCell(nn.Module):
    """The binary Tree-LSTM of Tai et al. 2015. A state is an output followed by a memory."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.word, self.gates = nn.Linear(input_size, 2 * size), nn.Linear(2 * size, 5 * size)
        nn.init.constant_(self.gates.bias[3 * size :], 1.0)  # to begin by remembering

    def leaves(self, words: Tensor) -> Tensor:
        memory, output = self.word(words).chunk(2, 1)
        return torch.cat([output.sigmoid() * memory.tanh(), memory], 1)

    def join(self, pairs: Tensor) -> Tensor:
        outputs, memories = pairs.chunk(2, 2)
        new, gates = self.gates(outputs.flatten(1)).split([self.size, 4 * self.size], 1)
        admit, output, keep = gates.sigmoid().split([self.size, self.size, 2 * self.size], 1)
        memory = admit * new.tanh() + (keep.view_as(memories) * memories).sum(1)
        return torch.cat([output * memory.tanh(), memory], 1)

    def vectors(self, states: Tensor) -> Tensor:
        return states[:, : self.size]


class RecursiveCell(nn.Module):
    """A phrase is tanh(W [left; right] + b)."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.size = size
        self.word, self.pair = nn.Linear(input_size, size), nn.Linear(2 * size, size)
        # It starts near the mean of the two parts, so that deep words are heard from the start.
        self.pair.weight.detach().mul_(0.3).add_(0.5 * torch.eye(size).repeat(1, 2))

    def leaves(self, words: Tensor) -> Tensor:
        return self.word(words).tanh()

    def join(self, pairs: Tensor) -> Tensor:
        return self.pair(pairs.flatten(1)).tanh()

    def vectors(self, states: Tensor) -> Tensor:
        return states


class MeanCell(nn.Module):
    """A phrase is the mean of its words. A state is their sum, followed by their number."""

    def __init__(self, input_size: int, size: int) -> None:
        super().__init__()
        self.size, self.hidden = size, nn.Linear(input_size + 1, size)

    def leaves(self, words: Tensor) -> Tensor:
        return functional.pad(words, (0, 1), value=1.0)

    def join(self, pairs: Tensor) -> Tensor:
        return pairs.sum(1)

    def vectors(self, states: Tensor) -> Tensor:
        sums, counts = states[:, :-1], states[:, -1:].detach()
        return self.hidden(torch.cat([sums / counts, counts.log()], 1)).relu()


CELLS = {"lstm": LstmCell, "recursive": RecursiveCell, "mean": MeanCell}


def compose(cell: Any, words: Tensor, trees: Sequence[Tree]) -> Tensor:
    """The state of every node, tree after tree. All the nodes of one height are joined at once.

    Each level's states are dealt out to the levels that need them. Indexing one table of all the
    states would be simpler, but its gradient would cost the whole table at every level.
    """
    heights = np.concatenate([tree.heights for tree in trees])
    # For each node, its parent's height, and its place among the parts of all the joins.
    needed_at, places, first = np.zeros_like(heights), np.zeros_like(heights), 0
    for tree in trees:
        parts = first + np.array(tree.joins, np.int64).reshape(-1)
        parents = first + len(tree.words) + np.arange(len(parts)) // 2
        needed_at[parts], places[parts] = heights[parents], 2 * parents + np.arange(len(parts)) % 2
        first += len(tree.labels)

    levels, waiting = [], [list[tuple[Tensor, Any]]() for _ in range(heights.max() + 1)]
    for height, dealt in enumerate(waiting):
        if height:
            order = torch.from_numpy(np.concatenate([at for _, at in dealt]).argsort())
            pairs = torch.cat([states for states, _ in dealt]).index_select(0, order)
            levels.append(cell.join(pairs.view(len(order) // 2, 2, -1)))
        else:
            levels.append(cell.leaves(words))
        nodes = np.flatnonzero(heights == height)
        by_need = needed_at[nodes].argsort(kind="stable")
        needs, counts = np.unique(needed_at[nodes], return_counts=True)
        shares = levels[-1].index_select(0, torch.from_numpy(by_need)).split(counts.tolist())
        share_places = np.split(places[nodes[by_need]], counts.cumsum()[:-1])
        for need, share, at in zip(needs, shares, share_places, strict=True):
            if need:  # a root is needed by nothing
                waiting[need].append((share, at))
    order = torch.from_numpy(heights.argsort(kind="stable").argsort())
    return cell.vectors(torch.cat(levels)).index_select(0, order)


class TreeNetwork(nn.Module):
    def __init__(
        self,
        lexicon: Lexicon,
        words: Sequence[str],
        labels: Sequence[Any],
        cell: str,
        hidden_size: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.labels, self.dropout = list(labels), dropout
        self.label_ids = {label: number for number, label in enumerate(labels)}
        self.words = WordInput(lexicon, words)
        self.cell = CELLS[cell](lexicon.size, hidden_size)
        self.output = nn.Linear(hidden_size, len(labels))
        self.neighbours = NeighbourFit(lexicon.size)

    def _scores(self, words: Tensor, trees: Sequence[Tree]) -> Tensor:
        vectors = compose(self.cell, dropout(words, self.dropout, self.training), trees)
        return self.output(dropout(vectors, self.dropout / 2, self.training))

    def forward(self, trees: Sequence[Tree]) -> Sequence[Tensor]:
        """For each tree, the probability of each label at each node."""
        scores = self._scores(self.words([word for tree in trees for word in tree.words]), trees)
        return scores.softmax(1).split([len(tree.labels) for tree in trees])

    def loss(self, trees: Sequence[Tree]) -> Tensor:
        words = self.words([word for tree in trees for word in tree.words])
        wanted = torch.tensor([self.label_ids[label] for tree in trees for label in tree.labels])
        losses = functional.cross_entropy(self._scores(words, trees), wanted, reduction="none")
        roots = torch.tensor([len(tree.labels) for tree in trees]).cumsum(0) - 1
        sentiment = losses.mean() + _ROOT_WEIGHT * losses[roots].mean()
        return sentiment + self.neighbours.loss(words.detach(), trees)
