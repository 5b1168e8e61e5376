import itertools

import numpy as np
import pytest

pytest.importorskip("torch")

import torch
from support.made_up import QUICK, WV, reversals, translator

from sumparts.nn import Translator, products
from sumparts.nn.beam import beam_search
from sumparts.nn.gru import Gru
from sumparts.nn.layers import Layout
from sumparts.nn.translation_network import END, TranslationNetwork

TEST = reversals(60, 2)


@pytest.mark.parametrize("attention", [True, False])
def test_reversing_a_sequence(attention):
    model = Translator(WV, WV, attention, hidden_size=48, dropout=0)
    model.fit(reversals(1000, 1), reversals(40, 3), epochs=3, **QUICK)
    assert model.score(TEST) > 70 and model.score(TEST, beam_size=1) > 70


def test_a_translation_does_not_depend_on_its_batch():
    sources = ["", *(source for source, _ in TEST[:8])]
    assert translator().predict([["a", "b", "c", "d"], ""]) == ["d c b a", ""]
    assert translator().predict(sources) == list(map(translator().predict, sources))


def test_a_word_outside_the_vocabulary_is_copied():
    pairs = [(f"{s} name{n}", f"name{n} {t}") for n, (s, t) in enumerate(reversals(300, 1))]
    model = Translator(WV, WV, hidden_size=32, dropout=0).fit(pairs, epochs=4, **QUICK)
    assert model.predict("a b c Zorblax").split()[0] == "Zorblax"


def test_encode():
    vectors = translator().encode(["a b c", "", "c b a"])
    assert vectors.shape == (3, 48) and not vectors[1].any()
    assert np.allclose(vectors[0], translator().encode("a b c"), atol=1e-5)
    assert not np.allclose(vectors[0], vectors[2], atol=0.1)


@torch.no_grad()
def test_a_wide_beam_finds_the_likeliest_translation():
    model, source = translator(), ["a", "a", "b", "b"]  # unlike training, so it is unsure
    network: TranslationNetwork = model.network
    vectors = network.target_vectors(torch.arange(len(network.target_words)))
    encoded = network.encode([source])

    def mean_log_probability(words):
        ids = torch.tensor([*map(network.target_words.index, words), END])
        states = network.decoder.read(
            vectors[ids.roll(1)], [len(ids)], network.first_state(encoded)
        )
        states = network.normalise_target(states)
        outputs = network.read_out(states, network.attend(states, Layout([len(ids)]), encoded)[0])
        return -torch.nn.functional.cross_entropy(outputs @ vectors.T + network.bias, ids)

    rivals = [words for n in (2, 3, 4) for words in itertools.product("abc", repeat=n)]
    found = beam_search(network, [source], 50)[0]
    assert mean_log_probability(found) >= max(map(mean_log_probability, rivals)) - 1e-5


@pytest.mark.parametrize(("bfloat16", "tolerance"), [(False, 1e-5), (True, 0.05)])
@pytest.mark.parametrize("backwards", [False, True])
def test_the_gru_and_its_gradient_equal_torchs(monkeypatch, bfloat16, tolerance, backwards):
    monkeypatch.setattr(products, "HAS_BFLOAT16", bfloat16)
    torch.manual_seed(0)
    gru, lengths, expected = Gru(5, 6), [3, 1, 6, 3], []
    rows, first = torch.randn(13, 5, requires_grad=True), torch.randn(4, 6, requires_grad=True)
    for sentence, state in zip(rows.split(lengths), first, strict=True):
        states = [state := gru(row, state) for row in (sentence.flip(0) if backwards else sentence)]
        expected += states[::-1] if backwards else states
    inputs, direction = [rows, first, *gru.parameters()], torch.randn(13, 6)
    ours, theirs = (
        [states, *torch.autograd.grad(states, inputs, direction)]
        for states in (gru.read(rows, lengths, first, backwards), torch.stack(expected))
    )
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)


def test_sampled_words_stand_for_the_whole_vocabulary():
    words = [f"w{number}" for number in range(3000)]
    network = TranslationNetwork(translator()._lexicons, [], words, True, 8, 0)
    candidates, corrections = network._candidates(torch.tensor([2999, 5]))
    assert len(candidates) < 1000 and corrections[candidates == 2999].tolist() == [0]
    assert float(corrections.exp().sum()) == pytest.approx(3002)


def test_files_must_be_aligned(tmp_path):
    paths = tmp_path / "de", tmp_path / "en"
    paths[0].write_bytes(b"\xef\xbb\xbfa b c d\r\nb c d e\r\n\r\n")
    paths[1].write_text("d c b a\ne d c b")
    assert translator().score(paths) == pytest.approx(100)
    assert translator().score((["a b c d"], ["d c b a"])) == pytest.approx(100)
    paths[1].write_text("d c b a\n\n")
    with pytest.warns(UserWarning, match="en, line 2 is empty on one side only"):
        assert translator().score(paths) < 100
    paths[1].write_text("d c b a\n")
    with pytest.raises(ValueError, match=r"de, line 2 has no counterpart: .* 3 lines, .* has 1"):
        Translator(WV, WV).fit(paths)
    with pytest.raises(TypeError, match="two files"):
        Translator(WV, WV).fit(paths[0])


def test_the_end_of_a_long_line_is_translated_too():
    parts = ["a b c d", "e f g h", "b d f h"]  # training had up to five tokens
    assert translator().predict(" ".join(parts)) == " ".join(translator().predict(parts))


def test_raw_text_is_split_from_its_punctuation_and_into_sentences():
    pairs = [("Ein Hund.", "a dog."), ("Eine große, alte, graue Katze!", "a cat!")] * 40
    model = Translator(WV, WV, hidden_size=32, dropout=0)
    with pytest.warns(UserWarning, match="The vectors lack"):
        model.fit(pairs, epochs=8, **QUICK)
    assert model.predict("Ein Hund. Ein Hund.") == "a dog . a dog ."
    assert model.score(pairs) == pytest.approx(100)
