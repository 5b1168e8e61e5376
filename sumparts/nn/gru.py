"""A GRU over sentences that lie end to end, with its gradient written out.

On a CPU, torch's own spends its time on padding, and on a gradient of the weights for every step.
This one computes no padding, and takes that gradient in one product.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import Any

import torch
from torch import Tensor, nn

from sumparts.nn.layers import Layout
from sumparts.nn.products import ROW_BLOCK, linear, product_type, round_up

_STEP_BLOCK = 8  # as ROW_BLOCK, for the few rows of one step


class Gru(nn.GRUCell):
    """Calling it takes one step, and `read` takes them all."""

    def read(
        self,
        rows: Tensor,
        lengths: Sequence[int],
        first: Tensor | None = None,
        backwards: bool = False,
    ) -> Tensor:
        """The state after each token. `first` has each sentence's state before any."""
        layout = Layout(lengths, backwards)
        # The tokens go step by step, longest sentence first, so those still going are a prefix.
        by_length = layout.lengths.argsort(descending=True, stable=True)
        order = (layout.steps * len(lengths) + by_length.argsort()[layout.sentences]).argsort()
        steps = list(pairwise(accumulate(layout.steps.bincount().tolist(), initial=0)))
        first = (
            rows.new_zeros(len(lengths), self.hidden_size) if first is None else first[by_length]
        )
        inputs = linear(rows.index_select(0, order), self.weight_ih, self.bias_ih, self.training)
        weight = self.weight_hh.to(product_type(self.training))
        states = _Recurrence.apply(inputs, first, weight, self.bias_hh, steps)
        return states.index_select(0, order.argsort())


def _step_product(rows: Tensor, start: int, stop: int, matrix: Tensor) -> Tensor:
    return (rows[start : start + round_up(stop - start, _STEP_BLOCK)] @ matrix)[
        : stop - start
    ].float()


class _Recurrence(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, inputs: Tensor, state: Tensor, weight: Tensor, bias: Tensor, steps: list[Any]
    ) -> Tensor:
        size, transposed = state.shape[1], weight.T.contiguous()
        before = weight.new_zeros(round_up(len(inputs)) + ROW_BLOCK, size)
        states, ctx.kept = inputs.new_empty(len(inputs), size), []
        for start, stop in steps:
            before[start:stop] = state = state[: stop - start]
            recalled = _step_product(before, start, stop, transposed).add_(bias)
            # reset, keep = sigmoid(W x + U h); new = tanh(W x + reset * U h)
            gates = (inputs[start:stop, : 2 * size] + recalled[:, : 2 * size]).sigmoid_()
            recalled = recalled[:, 2 * size :]
            new = inputs[start:stop, 2 * size :].addcmul(gates[:, :size], recalled).tanh_()
            # h = new + keep * (h - new)
            difference = state - new
            state = torch.addcmul(new, gates[:, size:], difference, out=states[start:stop])
            ctx.kept.append((start, stop, gates, recalled, new, difference))
        ctx.save_for_backward(before, weight)
        return states

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor, Tensor, Tensor, None]:
        (by_states,), (before, weight) = gradients, ctx.saved_tensors
        size = before.shape[1]
        by_inputs = by_states.new_empty(len(by_states), 3 * size)
        by_recalled = before.new_zeros(len(before), 3 * size)
        carried = by_states.new_zeros(ctx.kept[0][1], size)
        for start, stop, gates, recalled, new, difference in reversed(ctx.kept):
            by_state = carried[: stop - start].add_(by_states[start:stop])
            by_old = by_state * gates[:, size:]
            by_new = torch.ops.aten.tanh_backward(by_state - by_old, new)
            by_gates = torch.cat([by_new * recalled, by_state * difference], 1)
            by_gates = torch.ops.aten.sigmoid_backward(by_gates, gates)
            torch.cat([by_gates, by_new], 1, out=by_inputs[start:stop])
            by_recalled[start:stop, : 2 * size] = by_gates
            by_recalled[start:stop, 2 * size :] = by_new * gates[:, :size]
            torch.add(by_old, _step_product(by_recalled, start, stop, weight), out=by_state)
        by_bias = by_recalled.sum(0).float()
        return by_inputs, carried, by_recalled.T @ before, by_bias, None
