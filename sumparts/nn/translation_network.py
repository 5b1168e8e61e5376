"""The translator's network: a GRU encoder, a GRU decoder, and attention between them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from sumparts.nn.gru import Gru
from sumparts.nn.layers import Layout, WordInput, dropout
from sumparts.nn.lexicon import Lexicon
from sumparts.nn.products import Linear, linear, round_up

UNKNOWN, END = 0, 1  # target ids. END also starts a sentence.

_ALWAYS_SCORED = 300  # the most frequent target words
_SAMPLED = 350  # of the others, at each step of training
_SMOOTHING = 0.1


class Encoded(NamedTuple):
    """A batch of source sentences. The first axis is the sentence, and the second its words."""

    summary: Tensor
    states: Tensor
    keys: Tensor
    padding: Tensor  # minus infinity after a sentence's end

    def select(self, sentences: Tensor) -> "Encoded":
        return Encoded(*(part[sentences] for part in self))


class TranslationNetwork(nn.Module):
    """Attention follows the decoder's GRU (Luong et al. 2015) and is not fed back into it, so
    training attends for all the steps in one product. The target words' input vectors are also
    the output layer's weights."""

    given_targets: Tensor

    def __init__(
        self,
        lexicons: Sequence[Lexicon],
        source_words: Sequence[str],
        target_words: Sequence[str],
        attention: bool,
        hidden_size: int,
        dropout: float,
    ) -> None:
        super().__init__()
        self.attention, self.dropout, half = attention, dropout, hidden_size // 2
        self.target_words = ["", "", *target_words]
        self.source = WordInput(lexicons[0], source_words, half)
        self.target = WordInput(lexicons[1], self.target_words[1:], half)
        self.register_buffer("given_targets", self.target.given(self.target_words), False)
        self.forwards, self.backwards = Gru(half, half), Gru(half, half)
        self.start = Linear(2 * half, 2 * half)
        self.decoder = Gru(half, 2 * half)
        self.normalise_source, self.normalise_target = (
            nn.LayerNorm(2 * half),
            nn.LayerNorm(2 * half),
        )
        if attention:
            self.keys, self.queries = Linear(2 * half, half), Linear(2 * half, half)
        self.combine = Linear(4 * half, 2 * half)
        self.output, self.normalise_output = Linear(2 * half, half), nn.LayerNorm(half)
        self.bias = nn.Parameter(-torch.arange(10.0, len(self.target_words) + 10).log())

    def _drop(self, rows: Tensor) -> Tensor:
        return dropout(rows, self.dropout, self.training)

    def encode(self, sentences: Sequence[Sequence[str]]) -> Encoded:
        lengths = list(map(len, sentences))
        layout = Layout(lengths)
        words = self._drop(self.source([token for sentence in sentences for token in sentence]))
        halves = self.forwards.read(words, lengths), self.backwards.read(words, lengths, None, True)
        summary = torch.cat([halves[0][layout.ends - 1], halves[1][layout.starts]], 1)
        if not self.attention:
            nothing = summary[:, :0]
            return Encoded(self.normalise_source(summary), nothing, nothing, nothing)
        # Adding the word itself gives the decoder a short path from a word to its translation.
        states = torch.cat([half.add(words, alpha=0.3) for half in halves], 1)
        states = self._drop(self.normalise_source(states))
        beyond = torch.arange(max(lengths)) >= layout.lengths[:, None]
        return Encoded(
            self.normalise_source(summary),
            layout.pad(states).transpose(0, 1),
            layout.pad(self.keys(states)).transpose(0, 1),
            torch.zeros(beyond.shape).masked_fill(beyond, -torch.inf),
        )

    def target_vectors(self, ids: Tensor) -> Tensor:
        return self.target.corrected(self.given_targets[ids], ids)

    def first_state(self, encoded: Encoded) -> Tensor:
        return self.start(encoded.summary).tanh()

    def attend(self, states: Tensor, layout: Layout, encoded: Encoded) -> tuple[Tensor, Any]:
        """What each of the decoder's `states` reads from its sentence, and from which words."""
        if not self.attention:
            return encoded.summary.index_select(0, layout.sentences), None
        queries = layout.pad(self.queries(states)).transpose(0, 1)
        scores = queries @ encoded.keys.mT * encoded.keys.shape[2] ** -0.5
        weights = (scores + encoded.padding[:, None]).softmax(2)
        return layout.unpad((weights @ encoded.states).transpose(0, 1)), weights

    def read_out(self, states: Tensor, contexts: Tensor) -> Tensor:
        """A vector whose product with a target word's is the word's score."""
        hidden = functional.gelu(self.combine(torch.cat([self._drop(states), contexts], -1)))
        vectors = self.normalise_output(self.output(self._drop(hidden)))
        return vectors * (1.5 * vectors.shape[-1] ** -0.5)

    def loss(self, pairs: Sequence[tuple[Sequence[str], Sequence[str]]]) -> Tensor:
        encoded = self.encode([source for source, _ in pairs])
        lengths, ids = [len(target) + 1 for _, target in pairs], self.target.ids
        wanted = torch.tensor(
            [n for _, target in pairs for n in (*(ids.get(t, UNKNOWN) for t in target), END)]
        )
        candidates, corrections = self._candidates(wanted)
        wanted, vectors = torch.searchsorted(candidates, wanted), self.target_vectors(candidates)
        previous = self._drop(vectors.index_select(0, wanted.roll(1)))
        states = self.decoder.read(previous, lengths, self.first_state(encoded))
        states = self.normalise_target(states)
        outputs = self.read_out(states, self.attend(states, Layout(lengths), encoded)[0])
        bias = self.bias[candidates]
        scores = linear(outputs, vectors, bias + corrections, self.training)
        # Label smoothing, worked out from the mean vector so as not to go over the scores again.
        shares = corrections.softmax(0)
        mean_scores = outputs @ (shares @ vectors) + shares @ bias
        right_scores = (outputs * vectors.index_select(0, wanted)).sum(1) + bias[wanted]
        smoothing = _SMOOTHING * (right_scores - mean_scores).mean()
        return functional.cross_entropy(scores, wanted) + smoothing

    def _candidates(self, wanted: Tensor) -> tuple[Tensor, Tensor]:
        """The words that a step scores, and the log of how many words each stands for.

        They are the batch's own, the most frequent and a sample of the rest, so the cost doesn't
        grow with the vocabulary.
        """
        stands_for = torch.zeros(len(self.target_words))
        stands_for[:_ALWAYS_SCORED] = stands_for[wanted] = 1
        others = (stands_for == 0).nonzero()[:, 0]
        certain = len(stands_for) - len(others)
        sample = others[torch.randperm(len(others))[: round_up(certain + _SAMPLED) - certain]]
        stands_for[sample] = len(others) / max(1, len(sample))
        candidates = stands_for.nonzero()[:, 0]
        return candidates, stands_for[candidates].log()
