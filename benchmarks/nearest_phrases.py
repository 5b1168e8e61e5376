"""The paper's Table 3: a phrase's nearest phrases, by the encoder and by averaging.

python -m benchmarks.nearest_phrases [--corpus TEXT...] [--queries PHRASE...]
"""

import argparse

from gensim.models.word2vec import LineSentence

from benchmarks import corpora
from benchmarks.report import Section
from sumparts import SumModel

QUERIES = ["american airlines", "chicago bulls", "home plate", "president of the united states"]


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpora.add_arguments(parser)
    parser.add_argument("--queries", nargs="+", default=QUERIES)
    arguments = parser.parse_args(argv)
    corpus = corpora.prepare(arguments)
    model = SumModel(corpus_file=corpus.tokens, min_count=corpus.min_count, workers=corpus.workers)

    def nearest(query: str, vector: object) -> str:
        found = [phrase for phrase, _ in model.most_similar_phrases(vector, 6) if phrase != query]
        return "; ".join(found[:5])

    encoded = model.infer_vectors(arguments.queries, LineSentence(corpus.tokens))
    rows = [
        [query, nearest(query, vector), nearest(query, model[query])]
        for query, vector in zip(arguments.queries, encoded, strict=True)
    ]
    header = [f"on {corpus.name}", "by the encoder", "by averaging"]
    Section(arguments.out, "nearest-phrases").table(header, rows).write()


if __name__ == "__main__":
    main()
