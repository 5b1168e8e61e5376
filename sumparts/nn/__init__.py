"""Small neural models that start from word vectors. They need the extra `nn`.

`encoding` is that of the files that a method reads. Data that is empty or malformed, or a sentence
of more than 1,000 tokens, is a `ValueError` that names the file and the line.
"""

from sumparts.runtime.extras import missing_extra
from sumparts.text.trees import Tree

try:
    from sumparts.nn.embedding import Embedding
    from sumparts.nn.sentiment import TreeSentiment
    from sumparts.nn.tagger import Tagger
    from sumparts.nn.translator import Translator
except ImportError as error:
    libraries = f"PyTorch and three small libraries ({error})"
    raise missing_extra("sumparts.nn", libraries, "nn") from error

__all__ = ["Embedding", "Tagger", "Translator", "Tree", "TreeSentiment"]
