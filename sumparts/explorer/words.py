"""A page's contents for words and terms, or for items."""

from functools import partial

from sumparts.explorer import contents
from sumparts.explorer.contents import Contents, Entries
from sumparts.explorer.contexts import telling_contexts
from sumparts.queries.filling import word_counts
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.guard import reads
from sumparts.state import ModelState
from sumparts.terms.capability import TermsPart
from sumparts.terms.vectors import key_of, words_and_terms


@reads
def word_contents(wv: PhraseVectors, state: ModelState | None = None) -> Contents:
    """Without a model's `state`, there are no terms, and no contexts to say why keys are alike."""
    kv = wv if state is None else words_and_terms(wv, state.part(TermsPart).trained)
    everything = Entries(kv.index_to_key, kv.vectors, word_counts(kv))
    rows = contents.most_frequent_first(contents.rows_with_vectors(kv.vectors), everything.counts)
    has_contexts = (
        state is not None
        and state.statistics.count_blocks is not None
        and len(state.statistics.vocabulary) == state.trained_words
        and wv.vector_size == state.recipe.vector_size
    )
    context_bytes = 2 * contents.CONTEXTS_PER_KEY * has_contexts
    sizes = everything.take(rows[: contents.MOST_KEYS]).sizes(context_bytes)
    kept = rows[: contents.how_many_fit(sizes, contents.MOST_BYTES)]
    mapped = everything.take(kept)
    return Contents(
        "items" if wv.whole_keys else "words",
        mapped,
        total=len(rows),
        is_term=kept >= len(wv),
        unspaced_terms=_unspaced_terms(state, mapped) if state else (),
        contexts=partial(telling_contexts, state, mapped) if state and has_contexts else None,
    )


def _unspaced_terms(state: ModelState, mapped: Entries) -> list[tuple[int, list[str]]]:
    """The page can split any other term's key by itself."""
    row_of = {key: row for row, key in enumerate(mapped.keys)}
    return [
        (row_of[key], list(map(str, tokens)))
        for tokens in state.part(TermsPart).trained.terms.tokens()
        if (key := key_of(tokens)) in row_of and key.count(" ") + 1 < len(tokens)
    ]
