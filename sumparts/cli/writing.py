"""`sumparts export` and `sumparts plot`."""

from importlib import import_module
from pathlib import Path

import click

from sumparts.cli import common
from sumparts.queries.export import save_gensim, save_projector, save_word2vec
from sumparts.runtime.files import inner_suffix
from sumparts.runtime.saving import replacing

_FORMAT_BY_SUFFIX = {".bin": "binary", ".kv": "gensim", ".tsv": "projector"}


@click.command()
@common.model_argument
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "binary", "gensim", "projector"]),
    help="By default binary for .bin, gensim for .kv, projector for .tsv, and otherwise text.",
)
@click.option("--phrases", is_flag=True, help="Add the phrase collection.")
@click.option("--delimiter", default="_", help="Joins a phrase's words.")
def export(model_path: str, output: str, form: str | None, phrases: bool, delimiter: str) -> None:
    """Write the vectors for other programs.

    text and binary are word2vec's formats. projector writes NAME_tensor.tsv and NAME_metadata.tsv.
    """
    plain = common.load_vectors(model_path)[0].to_keyedvectors(phrases, delimiter)
    common.check_output(output, [model_path])
    form = form or _FORMAT_BY_SUFFIX.get(inner_suffix(output), "text")
    if form == "gensim":
        save_gensim(plain, output)
    elif form == "projector":
        save_projector(plain, output.removesuffix(".tsv"))
    else:
        save_word2vec(plain, output, binary=form == "binary")


@click.command()
@common.model_argument
@click.argument("words", metavar="[WORD]...", nargs=-1)
@click.option("-o", "--output", required=True, metavar="FILE", help="A .png, .svg or .pdf file.")
@click.option(
    "--kind", type=click.Choice(["map", "dendrogram", "recall", "training"]), default="map"
)
@click.option("--pair", "pairs", nargs=2, multiple=True, help="An arrow on the map.")
def plot(
    model_path: str, words: tuple[str, ...], output: str, kind: str, pairs: list[tuple[str, str]]
) -> None:
    """Draw words and phrases, recall by length, or the training curves.

    With no words, the map and the dendrogram show some frequent ones.
    """
    pictures = import_module("sumparts.plot")
    pictures.pyplot.switch_backend("agg")
    wv, model = common.load_vectors(model_path)
    common.check_output(output, [model_path])
    shown = words if words or pairs else wv.index_to_key[:140][-40:]
    if kind == "map":
        ax = pictures.word_map(wv, shown, pairs)
    elif kind == "dendrogram":
        ax = pictures.dendrogram(wv, shown)
    elif model is None:
        raise click.UsageError(f"--kind {kind} needs a sumparts model, not a word2vec file")
    else:
        ax = (pictures.recall_by_length if kind == "recall" else pictures.training_curves)(model)
    with replacing(output) as draft:
        ax.figure.savefig(draft, dpi=150, format=Path(output).suffix[1:] or "png")


COMMANDS = (export, plot)
