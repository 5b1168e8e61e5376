"""How many of spaCy's tokens have a vector after `sumparts export --format spacy`.

python -m benchmarks.spacy_export --corpus TEXT... --held-out TEXT --name NAME
"""

import argparse
import tempfile
from itertools import islice
from typing import Any

import spacy

from benchmarks import corpora
from benchmarks.report import Section, file_name
from sumparts import PhraseVectors, RawText, SumModel
from sumparts.queries.spacy_pipeline import save_spacy
from sumparts.runtime.files import text_lines
from sumparts.text.rules import RULES


def vocabulary_of(arguments: argparse.Namespace, tokenizer: str) -> PhraseVectors:
    """Only the keys matter here, so the vectors are as cheap as can be."""
    arguments.cache.mkdir(parents=True, exist_ok=True)
    path = arguments.cache / file_name(f"keys-{arguments.name}-{tokenizer}-{arguments.min_count}")
    if not path.exists():
        settings: dict[str, Any] = {"min_count": arguments.min_count, "workers": arguments.workers}
        corpus = RawText(arguments.corpus, tokenizer=tokenizer)
        SumModel(corpus, vector_size=2, window=1, epochs=0, **settings).save(path, trainable=False)
    return SumModel.load(path).wv


def coverage(wv: PhraseVectors, lines: list[str], language: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        save_spacy(wv.to_keyedvectors(), folder, wv.tokenizer, language)
        exported = spacy.load(folder)
    assert wv.tokenizer is not None
    found = (
        [token in wv.key_to_index for line in lines for token in wv.tokenizer(line)],
        [
            token.text in wv.key_to_index
            for doc in spacy.blank(language).pipe(lines)
            for token in doc
        ],
        [token.has_vector for doc in exported.pipe(lines) for token in doc],
    )
    return [f"{sum(known) / len(known):.1%}" for known in found]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--held-out", required=True, help="raw text that isn't in the corpus")
    parser.add_argument("--lines", type=int, default=2000, help="how many of its lines to use")
    parser.add_argument("--every", type=int, default=20, help="take one line in this many")
    parser.add_argument("--tokenizers", nargs="+", default=list(RULES), choices=list(RULES))
    parser.add_argument("--language", default="en")
    arguments = parser.parse_args(argv)
    if not arguments.corpus or not arguments.name:
        parser.error("--corpus and --name are needed")
    text = filter(None, map(str.strip, text_lines(arguments.held_out, "utf-8")))
    lines = list(islice(text, 0, arguments.lines * arguments.every, arguments.every))
    header = [
        f"tokenizer, on {arguments.name}",
        "our own tokens",
        "spaCy's, given a word2vec file",
        "spaCy's, given the exported pipeline",
    ]
    rows = [
        [name, *coverage(vocabulary_of(arguments, name), lines, arguments.language)]
        for name in arguments.tokenizers
    ]
    section = Section(arguments.out, f"spacy-{arguments.name}").table(header, rows)
    section.text(f"Words seen {arguments.min_count} times; spaCy {spacy.__version__}.").write()


if __name__ == "__main__":
    main()
