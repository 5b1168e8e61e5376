from itertools import product

import numpy as np
import pytest
from gensim.parsing.preprocessing import STOPWORDS
from hypothesis import given
from hypothesis import strategies as st
from support import twins_terms as twins

from sumparts import SumModel, _fast
from sumparts.arrays import Ragged
from sumparts.counts.counters import CorpusCounter
from sumparts.recipes import RECIPES
from sumparts.runtime.budget import MemoryBudget
from sumparts.runtime.pool import Pool
from sumparts.terms.candidates import Search, add_candidates, add_sketches
from sumparts.terms.capability import TermsPart
from sumparts.terms.counting import find_terms
from sumparts.terms.term_list import TermList
from sumparts.terms.word_kinds import Kind
from sumparts.text.corpus import Corpus
from sumparts.text.keys import words_of
from sumparts.text.vocabulary import Vocabulary

KINDS = np.array([Kind.RARE, Kind.PUNCTUATION, Kind.GRAMMAR, Kind.OF, *[Kind.NOUN] * 3], np.uint8)
TERMS = st.lists(st.lists(st.integers(0, 2), min_size=2, max_size=5).map(tuple), min_size=1)


def found_in(sentences, **settings):
    model = SumModel(phrases=[], workers=1, **settings)
    model.build_vocab(sentences)
    return {
        " ".join(map(str, term)) for term in model._state.part(TermsPart).counted.terms.tokens()
    }


@given(st.integers(0, 99), st.integers(0, 1_000), st.integers(1, 9), st.sampled_from([64, 1 << 22]))
def test_a_sketch_misses_no_frequent_span_and_a_large_one_adds_none(seed, size, least, cells):
    ids = np.random.default_rng(seed).integers(-2, 5, size + 9).astype(np.int32)
    bounds, sketch = (3, 3 + size), np.zeros(cells, np.uint8)
    _fast.sketch_spans(ids, *bounds, KINDS, sketch)
    frequent = np.packbits(sketch >= least, bitorder="little")
    starts, stops, neighbours = _fast.frequent_spans(ids, *bounds, KINDS, frequent)
    kind_at, found = KINDS[ids + 2].astype(int), list(zip(starts, stops, strict=True))
    assert np.array_equal(neighbours, 32 * kind_at[starts - 1] + kind_at[stops])
    most = twins.frequent_spans(ids, *bounds, KINDS, 1 if cells == 64 else least)
    assert twins.frequent_spans(ids, *bounds, KINDS, least) <= set(found) <= most
    assert len(found) == len(set(found))


def test_a_full_cell_stays_full():
    ids, sketch = np.full(1_000, 4, np.int32), np.zeros(1 << 16, np.uint8)
    _fast.sketch_spans(ids, 0, 990, KINDS, sketch)
    assert set(sketch.tolist()) == set(add_sketches([sketch, sketch]).tolist()) == {0, 255}


@given(st.lists(st.integers(-2, 2), max_size=60), TERMS)
def test_the_matcher_finds_every_occurrence(ids, terms):
    terms = list(dict.fromkeys(terms))
    given_terms = Ragged.of_ids(terms)
    matcher = _fast.TermMatcher(given_terms.values, given_terms.offsets)
    found = zip(*matcher.find(np.array(ids, np.int32), 9), strict=True)
    assert sorted(found) == [each[:2] for each in twins.occurrences(ids, terms) if each[2] >= 9]


def test_a_list_keeps_any_tokens():
    terms = [["café", "au lait"], [1, 2], ["1", "2"], ["þ", ""]]
    assert TermList.of(terms + terms).tokens() == terms


def test_news_has_names_and_terms_but_no_fragments(lee):
    found = found_in(lee)
    assert {"prime minister", "new south wales", "osama bin laden", "west bank"} <= found
    assert not {"of the", "the first", "new south", "south wales", "osama bin", "said he"} & found


def test_a_language_without_a_lexicon(lee):
    found = found_in([[word[::-1] for word in sentence] for sentence in lee])
    found = {" ".join(word[::-1] for word in term.split()) for term in found}
    assert {"prime minister", "gaza strip", "west bank", "asylum seekers"} <= found
    assert not {"of the", "the first", "new south", "in the"} & found


def test_text_without_its_stop_words(lee):
    small_words = STOPWORDS | {"said", "says", "NUMBER"}
    found = found_in([[w for w in words if w.isalpha() and w not in small_words] for words in lee])
    assert {"prime minister", "new south wales", "west bank", "asylum seekers"} <= found
    assert not {"south wales", "osama bin"} & found


def test_a_term_may_hold_small_words_and_keep_its_capitals(lee):
    named = ["Keeper", "of", "the", "Great", "Seal"]
    text = [[*s[:9], ",", "the", *named, ",", *s[9:]] for s in lee[:40]] + lee[40:]
    assert {term for term in found_in(text) if "Seal" in term} == {" ".join(named)}


def test_sameness_is_the_chance_that_two_occurrences_have_alike_neighbours():
    text = [[",", "x", "y", ","], ["the", "x", "y", ","], ["z", "x", "y", "of"], ["x", "y", "z"]]
    counter = CorpusCounter(Corpus.of(text, None), Pool(), MemoryBudget())
    kinds = [Kind.RARE, Kind.PUNCTUATION, Kind.PUNCTUATION, Kind.THE, Kind.OF, *[Kind.NOUN] * 3]
    words = words_of([",", "the", "of", "x", "y", "z"])
    search = Search(words, np.array(kinds, np.uint8), np.zeros((1, 1), int), 4, 15)
    on_text = counter.text, counter.pool, counter.budget
    found = search.tally(search.frequent_cells(search.sketch(*on_text)), *on_text)
    for candidates in (found, found.times(3), add_candidates([found, found])):
        assert candidates.sameness.tolist() == [2 * (2**2 + 1 + 1) / 4**2]


def test_the_stock_phrases_of_captions_are_no_terms(lee):
    frequent = ["the", "to", "of", "in", "a", "and", "is", "for"]
    small_words = ["der", "zu", "von", "in", "ein", "und", "ist", "für"]
    translated = dict(zip(frequent, small_words, strict=True))
    text = [[translated.get(word, word[::-1] + "q") for word in words] for words in lee]
    for colour, garment in product(["rotem", "blauem", "grauem"], ["hemd", "oberteil", "anzug"]):
        text += [["ein", "mann", "in", colour, garment, "."]] * 60
    text += [["die", "zorblax", "hinunter", "."], ["zorblax", "hinunter", "und", "zu"]] * 9
    found = found_in(text)
    assert "azagq pirtsq" in found
    assert not {"hemd", "oberteil", "anzug", "hinunter"} & set(" ".join(found).split())


def letters(number):
    return "".join(chr(ord("a") + int(digit)) for digit in f"{number:04}")


@pytest.mark.parametrize("name", [int, str, "item_{}".format, letters])
def test_ids_have_no_terms_though_they_follow_each_other(lee, name):
    numbers = {}
    text = [[name(numbers.setdefault(word, len(numbers))) for word in words] for words in lee]
    assert found_in(text) == set()


def test_the_best_terms_join_until_there_are_as_many_as_words(lee):
    counter = CorpusCounter(Corpus.of(lee, None), Pool(), MemoryBudget())
    vocabulary = Vocabulary.empty().grown(counter.text, 5, None, None)
    known = TermList.of([number, 0] for number in range(len(vocabulary) - 10))
    best = find_terms(known, counter, vocabulary, RECIPES["tuned"])
    assert len(best) == 10 and ["tora", "bora"] in best.tokens()
    assert not len(find_terms(known + best, counter, vocabulary, RECIPES["tuned"]))


def test_no_english_term_begins_or_ends_with_a_small_word_or_is_a_label(lee):
    planted = [",", "encodes", "a", ",", "a", "zorblax", "engine", ",", "figure", "7d", ","]
    found = found_in([[*words, *planted] for words in lee[:40]] + lee[40:])
    assert "zorblax engine" in found
    assert not {"encodes a", "a zorblax engine", "figure 7d"} & found


@pytest.mark.parametrize(
    ("small_words", "rare_small_word"),
    [("der die und in den von zu das", "desselben"), ("de la le et les des en un", "auquel")],
)
def test_nor_does_a_term_of_another_language(lee, small_words, rare_small_word):
    frequent = ["the", "to", "of", "in", "a", "and", "is", "for"]
    translated = dict(zip(frequent, small_words.split(), strict=True))
    text = [[translated.get(word, word[::-1] + "q") for word in words] for words in lee]
    planted = [",", rare_small_word, "zorblax", ",", "hugo", "quixwort", ","]
    found = found_in([[*words, *planted] for words in text[:20]] + text[20:])
    ends = {word for term in found for word in (term.split()[0], term.split()[-1])}
    assert "hugo quixwort" in found and not ends & {*small_words.split(), rare_small_word}
