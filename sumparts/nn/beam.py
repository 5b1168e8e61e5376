"""Beam search, over a batch of sentences at once."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from sumparts.nn.layers import Layout
from sumparts.nn.translation_network import END, UNKNOWN, TranslationNetwork


def beam_search(
    network: TranslationNetwork, sentences: Sequence[Sequence[str]], width: int
) -> list[list[str]]:
    """For each sentence, the translation found with the highest log probability per word.

    Where the network asks for a word outside its vocabulary, which is often a name, the source word
    that it attends to most is copied. Without attention, it must choose a word that it knows.
    """
    encoded, words = network.encode(sentences), network.target_words
    vectors = network.target_vectors(torch.arange(len(words)))
    state = network.first_state(encoded).repeat_interleave(width, 0)
    # These have a row for each sentence that is still being searched, and a column for each beam.
    active = torch.arange(len(sentences))
    limits = torch.tensor([3 * len(sentence) + 10 for sentence in sentences])
    totals = torch.full((len(sentences), width), -torch.inf)
    totals[:, 0] = 0
    last = torch.full((len(sentences), width), END)
    paths = last.new_empty(len(sentences), width, 0)  # a copy of source word i is -1 - i
    best: list[tuple[float, list[int]]] = [(-torch.inf, [])] * len(sentences)

    while len(active):
        length, rows = paths.shape[2] + 1, torch.arange(len(active))[:, None]
        state = network.decoder(vectors[last.flatten()], state)
        states = network.normalise_target(state)
        contexts, weights = network.attend(states, Layout([width] * len(active)), encoded)
        scores = functional.linear(network.read_out(states, contexts), vectors, network.bias)
        scores = scores.log_softmax(1).view(len(active), width, -1)
        if weights is None:
            scores[:, :, UNKNOWN] = -torch.inf
        if length == 1:
            scores[:, :, END] = -torch.inf
        scores[limits[active] < length, :, END + 1 :] = -torch.inf
        scores[limits[active] < length, :, UNKNOWN] = -torch.inf
        totals, chosen = scores.add_(totals[:, :, None]).flatten(1).topk(width)
        beams, last = chosen // len(words), chosen % len(words)
        written = last
        if weights is not None:
            written = torch.where(last == UNKNOWN, -1 - weights.argmax(2)[rows, beams], last)
        paths = torch.cat([paths[rows, beams], written[:, :, None]], 2)

        for row, beam in (last == END).nonzero().tolist():
            sentence, score = int(active[row]), float(totals[row, beam]) / length
            if score > best[sentence][0]:
                best[sentence] = score, paths[row, beam, :-1].tolist()
        totals = totals.masked_fill(last == END, -torch.inf)
        # A sentence is done once no open beam is doing better per word than its best translation.
        to_beat = torch.tensor([best[sentence][0] for sentence in active.tolist()])
        going = totals.amax(1) / (length + 1) > to_beat
        state = state.view(len(active), width, -1)[rows, beams][going].flatten(0, 1)
        active, totals, last, paths = active[going], totals[going], last[going], paths[going]
        if not going.all():
            encoded = encoded.select(going)

    return [
        [words[number] if number >= 0 else sentence[-1 - number] for number in path]
        for sentence, (_, path) in zip(sentences, best, strict=True)
    ]
