"""What people use in place of `DocumentModel`. Each function fits one, and returns its encoder."""

import re
from importlib import metadata
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models.doc2vec import Doc2Vec, TaggedDocument
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import normalize

from benchmarks.documents.tasks import Encode
from sumparts.arrays import Array, slices

_WORD = r"\w+"


def tfidf_words(texts: list[str]) -> Encode:
    return TfidfVectorizer(sublinear_tf=True, token_pattern=_WORD).fit(texts).transform


def lsa(texts: list[str], size: int) -> Encode:
    tfidf = tfidf_words(texts)
    svd = TruncatedSVD(size, random_state=0).fit(tfidf(texts).astype(np.float32))
    return lambda batch: normalize(svd.transform(tfidf(batch)))


def doc2vec(texts: list[str], size: int, **settings: Any) -> Encode:
    """Its own texts get their trained vectors. Centring them, which users rarely do, helps it."""
    tagged = [TaggedDocument(re.findall(_WORD, t.lower()), [row]) for row, t in enumerate(texts)]
    model = Doc2Vec(tagged, vector_size=size, dm=0, workers=1, **settings)
    centre = normalize(model.dv.vectors).mean(axis=0)

    def encode(batch: list[str]) -> Array:
        if batch is texts:
            rows = model.dv.vectors
        else:
            rows = np.array([model.infer_vector(re.findall(_WORD, t.lower())) for t in batch])
        return normalize(normalize(rows) - centre)

    return encode


def minilm(texts: list[str]) -> Encode:
    """all-MiniLM-L6-v2 in float32 on one thread, which reads a text's first 256 word pieces."""
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name, options = "Xenova/all-MiniLM-L6-v2", onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"), options)
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.enable_truncation(256)
    tokenizer.enable_padding()

    def encode(batch: list[str]) -> Array:
        distinct = sorted(set(batch), key=lambda text: (len(text), text))
        vectors: dict[str, Array] = {}
        for part in slices(len(distinct), 8):
            pieces = tokenizer.encode_batch(distinct[part])
            ids = np.array([piece.ids for piece in pieces])
            mask = np.array([piece.attention_mask for piece in pieces])
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": 0 * ids}
            sums = (session.run(None, inputs)[0] * mask[..., None]).sum(axis=1)
            vectors.update(zip(distinct[part], sums, strict=True))
        return normalize(np.array([vectors[text] for text in batch]))

    return encode


def wordllama_table() -> tuple[Array, Any]:
    """WordLlama's default table of 256 dimensions and its tokeniser, which its package holds."""
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    folder = Path(str(metadata.distribution("wordllama").locate_file("wordllama")))
    (table,) = load_file(folder / "weights" / "l2_supercat_256.safetensors").values()
    tokenizer = folder / "tokenizers" / "l2_supercat_tokenizer_config.json"
    return table.astype(np.float32), Tokenizer.from_file(str(tokenizer))


def wordllama(texts: list[str]) -> Encode:
    """The mean of a text's rows, as `WordLlama.embed` takes it."""
    table, tokenizer = wordllama_table()
    tokenizer.no_padding()
    tokenizer.no_truncation()

    def encode(batch: list[str]) -> Array:
        pieces = tokenizer.encode_batch(batch, add_special_tokens=False)
        return normalize(np.array([table[piece.ids].sum(axis=0) for piece in pieces]))

    return encode


def bm25_scores(texts: list[str], queries: list[str]) -> Array:
    """A row of scores for each query. Words are stemmed, and stop words dropped."""
    import bm25s
    import Stemmer

    def split(batch: list[str]) -> Any:
        english = {"stopwords": "en_plus", "stemmer": Stemmer.Stemmer("english")}
        return bm25s.tokenize(batch, return_ids=False, show_progress=False, **english)

    index = bm25s.BM25()
    index.index(split(texts), show_progress=False)
    return np.array([index.get_scores(query or [""]) for query in split(queries)])
