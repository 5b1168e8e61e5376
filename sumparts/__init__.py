"""Word vectors made to be added up (Lebret & Collobert 2015), as a gensim plugin."""

from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from sumparts import old_pickles

if not find_spec("sumparts._fast"):
    raise ImportError(
        f"This is sumparts' source folder, {__path__[0]}, which isn't compiled. Start Python in "
        'another folder, or run "pip install -e ." in this clone.'
    )

if TYPE_CHECKING:
    from sumparts.classifier.model import TextClassifier
    from sumparts.documents.model import DocumentModel
    from sumparts.items.edges import Edges
    from sumparts.items.sessions import Sessions
    from sumparts.model import SumModel
    from sumparts.phrases.chunker import chunk
    from sumparts.pipeline.extraction import extract_phrases
    from sumparts.queries.fasttext import save_fasttext
    from sumparts.queries.vectors import PhraseVectors
    from sumparts.text.rawtext import RawText
    from sumparts.text.tokenizer import tokenize

_MODULE_OF = {
    "DocumentModel": "documents.model",
    "PhraseVectors": "queries.vectors",
    "RawText": "text.rawtext",
    "Edges": "items.edges",
    "Sessions": "items.sessions",
    "SumModel": "model",
    "TextClassifier": "classifier.model",
    "chunk": "phrases.chunker",
    "extract_phrases": "pipeline.extraction",
    "save_fasttext": "queries.fasttext",
    "tokenize": "text.tokenizer",
}
__all__ = [
    "DocumentModel",
    "Edges",
    "PhraseVectors",
    "RawText",
    "Sessions",
    "SumModel",
    "TextClassifier",
    "chunk",
    "extract_phrases",
    "save_fasttext",
    "tokenize",
]
__version__ = version("sumparts")

old_pickles.answer_for_gone_modules()


def __getattr__(name: str) -> Any:
    """Each part is imported on first use, so a program waits only for those that it needs."""
    if name in _MODULE_OF:
        globals()[name] = getattr(import_module(f"sumparts.{_MODULE_OF[name]}"), name)
        return globals()[name]
    if name.isidentifier() and not name.startswith("__") and find_spec(f"sumparts.{name}"):
        return import_module(f"sumparts.{name}")
    raise AttributeError(f"module 'sumparts' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
