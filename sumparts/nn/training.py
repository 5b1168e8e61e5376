"""The training loop of all three models."""

import copy
import math
import os
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import nn
from tqdm import tqdm

_LEAST_BATCHES = 64  # in an epoch: a small set learns more from smaller batches
_LEAST_BATCH = 8  # examples
_LEAST_STEPS = 800  # when the epochs are left to us
_MOST_EPOCHS = 60
_PATIENT_STEPS = 300  # a network may seem to learn nothing for so long
_WARMUP_STEPS = 40
_AVERAGE_EVERY = 4  # steps
_LONGEST_GRADIENT = 1.0
# Adam's moments for rare words would decay into denormal floats, which are very slow.
_CLEAR_EVERY, _NEGLIGIBLE = 50, 1e-25


@dataclass(frozen=True)
class Schedule:
    """How a kind of model trains, unless the user says otherwise."""

    epochs: int
    learning_rate: float
    batch_tokens: int


_torch_settings = threading.RLock()


@contextmanager
def computing(threads: int, seed: int) -> Iterator[None]:
    """Set up torch for a repeatable run, and leave the user's settings as they were.

    Its generator and its number of threads belong to the whole process, so runs take turns.
    """
    with _torch_settings, torch.random.fork_rng(devices=[]):
        old_threads = torch.get_num_threads()
        try:
            torch.default_generator.manual_seed(seed)
            torch.set_num_threads(threads)
            yield
        finally:
            torch.set_num_threads(old_threads)


def _in_forked_child() -> None:
    """PyTorch would wait for ever for its threads, which a fork leaves behind."""
    global _torch_settings
    _torch_settings = threading.RLock()
    torch.set_num_threads(1)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_in_forked_child)


def batches(lengths: Sequence[int], tokens: int, rng: Any = None) -> list[list[int]]:
    """Numbers of examples, grouped by length so that little is padding. `rng` shuffles them."""
    keys = np.array(lengths, float)
    if rng is not None:
        keys = (keys + 2) * rng.uniform(0.85, 1.15, len(keys))
    groups: list[list[int]] = []
    filled = tokens
    for number in np.argsort(keys, kind="stable").tolist():
        if filled + lengths[number] > tokens or not groups:
            groups.append([])
            filled = 0
        groups[-1].append(number)
        filled += lengths[number]
    if rng is not None:
        rng.shuffle(groups)
    return groups


def train(
    network: Any,
    examples: Sequence[Any],
    lengths: Sequence[int],
    validate: Callable[[Any], float],
    schedule: Schedule,
    epochs: int | None,
    patience: int,
    seed: int,
    progress: bool,
) -> list[dict[str, float]]:
    """Minimise `network.loss`, and leave it with the weights that validated best.

    What is validated is a running average of the weights. It is free of the noise of the last few
    steps, so an early epoch's score can be compared with a late one's.
    """
    rng, total = np.random.default_rng(seed), sum(lengths)
    tokens = max(total // _LEAST_BATCHES, _LEAST_BATCH * total // len(lengths))
    tokens = min(tokens, schedule.batch_tokens)
    per_epoch = len(batches(lengths, tokens))
    epochs = epochs or max(schedule.epochs, min(_MOST_EPOCHS, _LEAST_STEPS // per_epoch))
    weights = list(network.parameters())
    averages = [weight.detach().clone() for weight in weights]
    optimiser = torch.optim.Adam(weights, fused=True)
    history: list[dict[str, float]] = []
    best_score, best_epoch, best_state, step = -math.inf, 0, {}, 0

    with tqdm(total=epochs * len(examples), unit=" sentences", disable=not progress) as bar:
        for epoch in range(1, epochs + 1):
            bar.set_description(f"epoch {epoch}/{epochs}")
            network.train()
            losses, groups = [], batches(lengths, tokens, rng)
            for done, group in enumerate(groups):
                step += 1
                left = 1 - (epoch - 1 + done / len(groups)) / epochs
                share = min(1, step / min(_WARMUP_STEPS, per_epoch), 0.1 + 1.5 * left)
                optimiser.param_groups[0]["lr"] = share * schedule.learning_rate
                loss = network.loss([examples[number] for number in group])
                losses.append(_descend(loss, optimiser, weights))
                if step % _AVERAGE_EVERY == 0 or done + 1 == len(groups):
                    # The average spans about the last tenth of the steps so far.
                    for average, weight in zip(averages, weights, strict=True):
                        average.lerp_(weight.detach(), min(1, 10 * _AVERAGE_EVERY / step))
                if step % _CLEAR_EVERY == 0:
                    for moments in optimiser.state.values():
                        moments["exp_avg"] = moments["exp_avg"].hardshrink(_NEGLIGIBLE)
                bar.update(len(group))

            network.eval()
            _exchange(weights, averages)
            with torch.no_grad():
                score = validate(network)
            if score >= best_score:
                best_state = copy.deepcopy(network.state_dict())
            if score > best_score or step < _PATIENT_STEPS:
                best_score, best_epoch = max(score, best_score), epoch
            _exchange(weights, averages)
            history.append({"epoch": epoch, "loss": float(np.mean(losses)), "validation": score})
            bar.set_postfix(loss=f"{history[-1]['loss']:.3f}", validation=f"{score:.4g}")
            if epoch - best_epoch >= patience:
                break
    network.load_state_dict(best_state)
    network.zero_grad()
    return history


def _descend(loss: torch.Tensor, optimiser: torch.optim.Optimizer, weights: list[Any]) -> float:
    optimiser.zero_grad()
    loss.backward()
    if not nn.utils.clip_grad_norm_(weights, _LONGEST_GRADIENT).isfinite():
        raise FloatingPointError("Training diverged. Try a lower learning_rate.")
    optimiser.step()
    return loss.item()


def _exchange(weights: list[Any], others: list[torch.Tensor]) -> None:
    for weight, other in zip(weights, others, strict=True):
        kept = weight.detach().clone()
        weight.detach().copy_(other)
        other.copy_(kept)
