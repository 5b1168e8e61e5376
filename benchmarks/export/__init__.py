"""How many of spaCy's tokens have a vector after `sumparts export --format spacy`."""

from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.harness import Bench, Table, sets
from sumparts import cli, tokenize


def spacy_coverage(bench: Bench) -> Table:
    import spacy

    path, known = (
        bench.model_file("wiki-small", True),
        bench.model("wiki-small", True).wv.key_to_index,
    )
    lines = [line for line in sets.lines(bench.data("wiki/part-01.txt.xz")) if line][:40_000:20]
    with TemporaryDirectory() as folder:
        cli.main(["export", str(path), "--format", "spacy", "-o", f"{folder}/pipeline"])
        exported = spacy.load(f"{folder}/pipeline")
    found = {
        "our own tokens": [token in known for line in lines for token in tokenize(line)],
        "spaCy's, given a word2vec file": [
            token.text in known for doc in spacy.blank("en").pipe(lines) for token in doc
        ],
        "spaCy's, given the exported pipeline": [
            token.has_vector for doc in exported.pipe(lines) for token in doc
        ],
    }
    return Table(
        {k: {"with a vector": f"{np.mean(v):.1%}"} for k, v in found.items()}, "wiki-small"
    )


NEEDS = ["spacy"]
TABLES = {"spacy": spacy_coverage}
