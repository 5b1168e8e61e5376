"""`sumparts export` and `sumparts plot`."""

from typing import Any

import click

from sumparts.cli import common
from sumparts.documents.export import export_encoder
from sumparts.documents.model import DocumentModel
from sumparts.explorer.informative import informative_keys
from sumparts.files.opening import inner_suffix
from sumparts.model import SumModel
from sumparts.queries import export as formats
from sumparts.queries.fasttext import save_fasttext
from sumparts.queries.filling import fill
from sumparts.queries.model2vec import export_words
from sumparts.queries.spacy_pipeline import save_spacy
from sumparts.queries.storable import save_gensim
from sumparts.queries.vectors import PhraseVectors
from sumparts.runtime.warning import warn
from sumparts.terms.command import load_terms

_FORMATS = ("text", "binary", "gensim", "numpy", "projector", "spacy", "fasttext", "model2vec")
_FORMAT_BY_SUFFIX = {".bin": "binary", ".kv": "gensim", ".npy": "numpy", ".tsv": "projector"}
_MOST_SHOWN = 40
_FILES_OF = {"numpy": formats.numpy_files, "projector": formats.projector_files}


@click.command()
@common.model_argument
@click.option(
    "-o", "--output", required=True, metavar="PATH", help="The file to write, or the folder."
)
@click.option(
    "--format",
    "form",
    type=click.Choice(_FORMATS),
    help="By default the output's suffix decides: binary for .bin, gensim for .kv, numpy for "
    ".npy, projector for .tsv, and otherwise text.",
)
@click.option(
    "--phrases", is_flag=True, help="Also write a vector for each of the model's phrases."
)
@click.option("--terms", is_flag=True, help="Also write the vectors of its multi-word terms.")
@click.option(
    "--documents", is_flag=True, help="Write a document model's documents, not its words."
)
@click.option("--delimiter", default="_", help="What joins the words of a phrase in its key.")
@click.option(
    "--language",
    metavar="CODE",
    help="For spacy: the language whose rules split text, such as de.  [default: by the words' "
    "script, or else en]",
)
@common.force_option
def export(
    model_path: str,
    output: str,
    form: str | None,
    phrases: bool,
    terms: bool,
    documents: bool,
    delimiter: str,
    language: str | None,
) -> None:
    """Write the vectors in a format that another program reads.

    text and binary are word2vec's two formats, and gensim is a plain KeyedVectors file. numpy
    writes NAME.npy and NAME.keys.txt. projector writes NAME_tensor.tsv and NAME_metadata.tsv, for
    TensorFlow's Embedding Projector. spacy writes a folder that spacy.load opens. fasttext writes
    fastText's .bin, which gives vectors to unknown words too. model2vec writes a folder that
    model2vec and sentence-transformers load as an encoder of texts. A last suffix such as .gz
    compresses a file.
    """
    form = form or _FORMAT_BY_SUFFIX.get(inner_suffix(output), "text")
    if language and form != "spacy":
        raise click.UsageError("--language has an effect only with --format spacy.")
    if form == "fasttext" and (phrases or delimiter != "_"):
        raise click.UsageError("--phrases and --delimiter can't be used with --format fasttext.")
    if form == "model2vec" and (phrases or terms or documents or delimiter != "_"):
        raise click.UsageError("--format model2vec writes an encoder, and takes no other options.")
    if documents and (phrases or terms or form in ("spacy", "fasttext")):
        raise click.UsageError("--phrases, --terms, spacy and fasttext are not for --documents.")
    file, keys = _FILES_OF[form](output) if form in _FILES_OF else (output, None)
    common.check_output(
        file, [model_path], "word2vec" if form in ("text", "binary") else form, keys
    )
    if form == "model2vec":
        model = common.load_model(model_path, SumModel, DocumentModel, PhraseVectors, mmap="r")
        if isinstance(model, DocumentModel):
            export_encoder(model._state, output)
        else:
            export_words(getattr(model, "wv", model), output)
        return
    if documents:
        dv = common.load_model(model_path, DocumentModel, mmap="r").dv
        plain = formats.plain_vectors(dv.index_to_key, dv.vectors, dv.expandos, delimiter)
    else:
        wv = load_terms(model_path) if terms else common.load_vectors(model_path, DocumentModel)[0]
        if form == "fasttext":
            save_fasttext(wv, output)
            return
        if phrases and not len(wv.collection):
            warn(f"--phrases adds nothing, since {model_path} holds no phrases.")
        plain = wv.to_keyedvectors(phrases, delimiter)
    if form == "spacy":
        save_spacy(plain, output, wv.tokenizer, language)
    elif form == "gensim":
        save_gensim(plain, output)
    elif form == "numpy":
        formats.save_numpy(plain, output)
    elif form == "projector":
        formats.save_projector(plain, output)
    else:
        formats.save_word2vec(plain, output, binary=form == "binary")


@click.command()
@common.model_argument
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option(
    "--kind",
    type=click.Choice(["map", "dendrogram", "recall", "training"]),
    default="map",
    help="The words as points, the words as a tree, recall by length of phrase, or the losses "
    "by epoch.",
)
@click.option(
    "--pair", "pairs", nargs=2, multiple=True, help="Two words to join by an arrow on the map."
)
@click.option("--documents", is_flag=True, help="Draw a document model's documents, by their tags.")
@common.force_option
def plot(
    model_path: str,
    words: tuple[str, ...],
    output: str,
    kind: str,
    pairs: list[tuple[str, str]],
    documents: bool,
) -> None:
    """Draw words and phrases, or how training went.

    If no words are given, the map and the dendrogram show a few from each of the main topics.
    """
    if pairs and kind != "map":
        warn("--pair is ignored, since only --kind map draws arrows.")
    if words and kind in ("recall", "training"):
        warn(f"The words are ignored, since --kind {kind} draws none.")
    pictures = common.pictures()
    common.check_output(output, [model_path], "picture")
    shown: Any
    if documents:
        dv, model = common.load_model(model_path, DocumentModel, mmap="r").dv, None
        tags = [*words, *(tag for pair in pairs for tag in pair)]
        rows = [*map(dv.row_of, tags)] or range(0, len(dv), -(-len(dv) // _MOST_SHOWN) or 1)
        keys = tags or [str(dv.index_to_key[row]) for row in rows]
        fill(wv := PhraseVectors(dv.vector_size), keys, dv.vectors[rows], {})
        wv.whole_keys, shown = True, keys
    else:
        wv, model = common.load_vectors(model_path, DocumentModel)
        shown = words if words or pairs else informative_keys(wv)
    if kind == "map":
        ax = pictures.word_map(wv, shown, pairs)
    elif kind == "dendrogram":
        ax = pictures.dendrogram(wv, shown)
    elif model is None:
        raise click.UsageError(f"--kind {kind} needs a SumModel, and {model_path} is none.")
    else:
        ax = (pictures.recall_by_length if kind == "recall" else pictures.training_curves)(model)
    common.save_picture(ax, output)
