"""Word vectors made to be added up (Lebret & Collobert 2015), as a gensim plugin."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import Any

if not find_spec("sumparts._fast"):
    raise ImportError(
        f"This is sumparts' source folder, {__path__[0]}, which isn't compiled. Start Python in "
        'another folder, or run "pip install -e ." in this clone.'
    )

from sumparts import _legacy
from sumparts.documents.model import DocumentModel
from sumparts.model import SumModel
from sumparts.phrases.chunker import chunk
from sumparts.pipeline.extraction import extract_phrases
from sumparts.queries.vectors import PhraseVectors
from sumparts.text.rawtext import RawText
from sumparts.text.sessions import Sessions
from sumparts.text.tokenizer import tokenize

__all__ = [
    "DocumentModel",
    "PhraseVectors",
    "RawText",
    "Sessions",
    "SumModel",
    "chunk",
    "extract_phrases",
    "tokenize",
]
__version__ = version("sumparts")

_legacy.register_old_names()


def __getattr__(name: str) -> Any:
    """The edges are imported on first use, since scikit-learn and matplotlib are slow to load."""
    if name in ("evaluation", "plot", "sklearn"):
        return import_module(f"sumparts.{name}")
    raise AttributeError(f"module 'sumparts' has no attribute {name!r}")
