"""The figures that tell a useless run, and warnings that give its cause and the cure."""

from collections.abc import Iterator
from typing import Any

from sumparts.counts.statistics import Statistics, empty_rows
from sumparts.recipes import Recipe
from sumparts.runtime.warning import warn

_FEW_TOKENS = 10_000
_FEW_LONELY = 0.002  # of the words: any large text has so many without a neighbour
_SHORT_SENTENCE = 1.25  # tokens, on average


def figures(statistics: Statistics) -> dict[str, Any]:
    """For `info`. A figure is None where an old file doesn't hold what it takes."""
    tokens, sentences = statistics.tokens, statistics.sentences
    kept = int(statistics.vocabulary.counts.sum())
    return {
        "words_without_contexts": statistics.words_without_contexts,
        "share_of_tokens_kept": min(1.0, kept / tokens) if tokens else None,
        "tokens_per_sentence": tokens / sentences if sentences else None,
    }


def warn_if_useless(statistics: Statistics, recipe: Recipe) -> None:
    """Such a model trains, but its user should know what it is worth."""
    for check in (_too_little, _one_word, _mostly_rare, _no_contexts, _no_phrases):
        for message in check(statistics, recipe):
            warn(message)


def _too_little(statistics: Statistics, recipe: Recipe) -> Iterator[str]:
    words, problems, cures = len(statistics.vocabulary), [], ["Train on more text"]
    if statistics.tokens < _FEW_TOKENS and recipe.counting.data != "items":  # a graph may be small
        problems.append(f"the corpus has only {statistics.tokens:,} tokens")
    if words < recipe.vector_size and recipe.items_because != "the corpus is Edges":
        problems.append(f"there are fewer words ({words}) than vector_size ({recipe.vector_size})")
        cures.append("lower min_count or vector_size")
    if problems:
        yield f"The vectors mean little, because {' and '.join(problems)}. {', or '.join(cures)}."


def _one_word(statistics: Statistics, recipe: Recipe) -> Iterator[str]:
    vocabulary = statistics.vocabulary
    if len(vocabulary) == 1:
        yield (
            f"The vocabulary has only one word, {vocabulary.keys[0]!r:.40}, so there is nothing to "
            "learn. Check that each sentence is split into tokens, or lower min_count."
        )


def _mostly_rare(statistics: Statistics, recipe: Recipe) -> Iterator[str]:
    kept, settings = figures(statistics)["share_of_tokens_kept"], recipe.vocabulary
    if kept < 0.5:
        counts, cause = statistics.vocabulary.left_out.counts, f"min_count={settings.min_count}"
        cure = "Lower min_count, or check that the text is split into tokens"
        if 2 * counts[counts < settings.min_count].sum() < counts.sum():
            most = settings.max_final_vocab
            cause = f"max_final_vocab={most}" if most else "trim_rule"
            cure = "Let it keep more words"
        yield (
            f"{cause} leaves out {1 - kept:.0%} of the tokens, so most of the text is not used. "
            f"{cure}."
        )


def _no_contexts(statistics: Statistics, recipe: Recipe) -> Iterator[str]:
    assert statistics.count_blocks is not None and statistics.window is not None
    length = figures(statistics)["tokens_per_sentence"]
    if short := length is not None and length < _SHORT_SENTENCE:
        yield (
            f"Sentences have {length:.2f} words on average, so most words have no neighbours to "
            "learn from, and their vectors are zeros. Put a whole sentence, session or basket on "
            "each line, or in each list."
        )
    lonely, keys = empty_rows(statistics.count_blocks), statistics.vocabulary.keys
    if short or len(lonely) < _FEW_LONELY * len(keys):
        return
    examples = ", ".join(f"{keys[word]!r:.40}" for word in lonely[:3])
    start = f"{len(lonely):,} of the {len(keys):,} words, such as {examples}, have vectors of zeros"
    contexts = int(statistics.window.contexts[0])
    if recipe.counting.contexts == "capped" and contexts < len(keys):
        cure = "Leave context_size out" if recipe.name != "paper" else "Use recipe='tuned'"
        yield (
            f"{start}, because they never occur near one of the {contexts:,} words that are "
            f"contexts. {cure}, so that the contexts grow as needed, or raise context_size."
        )
    else:
        yield (
            f"{start}, because they never occur near another word of the vocabulary. Lower "
            "min_count so that their neighbours are kept, or add text in which they have some."
        )


def _no_phrases(statistics: Statistics, recipe: Recipe) -> Iterator[str]:
    if not len(statistics.phrases) and recipe.counting.data != "items":
        yield (
            "The vectors are not trained to add up, because no phrase was found. Lower "
            "phrase_min_count, or give your own with phrases=."
        )
