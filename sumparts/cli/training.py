"""`sumparts train` and `sumparts demo`."""

import time
from contextlib import ExitStack
from typing import Any

import click

from sumparts import _fast
from sumparts.cli import common
from sumparts.cli.common import show
from sumparts.files.opening import existing_path, inner_suffix
from sumparts.items import command as items
from sumparts.model import SumModel
from sumparts.phrases.collection import METHODS, read_phrase_list
from sumparts.recipes import RECIPES
from sumparts.runtime.extras import missing_extra
from sumparts.terms.command import terms_argument
from sumparts.text.rawtext import RawText
from sumparts.text.sources import text_files

_READING = ("encoding", "column", "tokenized", "tokenizer", "keep_case")
_OF_A_RUN = ("epochs", "new_text", "retrain", "forget")
_RESOURCES = ("workers", "progress", "memory_limit", "temp_dir", "checkpoint", "executor")


def _dask_client(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError as error:
        raise missing_extra("--scheduler", "Dask", "dask") from error
    return Client(address, set_as_default=False)


@click.command()
@click.argument("inputs", metavar="INPUT...", nargs=-1, required=True)
@click.option("-o", "--output", required=True, metavar="MODEL", help="The model file to write.")
@common.corpus_options
@items.item_options
@click.option("--vector-size", type=int, help="Dimensions.  [default: 100]")
@click.option("--window", type=int, help="Context words on each side.  [default: 10]")
@click.option("--min-count", type=int, help="Rarer words get no vector.  [default: 5; items: 1]")
@click.option("--max-final-vocab", type=int, help="Keep at most this many words.")
@click.option("--epochs", type=int, help="Rounds of training. 0 is the quickest.  [default: 5]")
@click.option("--seed", type=int, help="The same seed gives the same vectors.  [default: 1]")
@click.option(
    "--recipe", type=click.Choice(list(RECIPES)), help="The set of defaults.  [default: tuned]"
)
@click.option("--context-size", type=int, help="How many frequent words are contexts.")
@click.option("--learning-rate", type=float, help="The size of each training step.")
@click.option(
    "--phrase-negatives", type=int, help="How many other words each phrase is ranked against."
)
@click.option(
    "--reconstruction-weight",
    type=float,
    help="Higher favours word similarity, and lower favours recall.",
)
@click.option("--phrases", help=f"{', '.join(METHODS)}, or a file with a phrase on each line.")
@click.option("--phrase-min-count", type=int, help="Rarer phrases are not trained on.")
@click.option(
    "--subwords/--no-subwords",
    default=None,
    help="Let spelling improve the words' vectors.  [default: where it is found to help]",
)
@click.option(
    "--min-n", type=int, help="Characters in the shortest n-grams.  [default: by the text]"
)
@click.option(
    "--max-n", type=int, help="Characters in the longest n-grams.  [default: by the text]"
)
@click.option(
    "--unknown-words",
    type=click.Choice(["error", "spell"]),
    help="With spell, any word gets a vector from its spelling.  [default: error]",
)
@click.option("--pretrained", metavar="FILE", help="Start from these vectors, in their space.")
@click.option(
    "--terms",
    help="Which multi-word terms get vectors: auto, none, or a file with a term on each line.  "
    "[default: auto, or none for --recipe paper]",
)
@click.option("--update", metavar="MODEL", help="Add the text to this model.")
@click.option(
    "--new-text/--no-new-text",
    default=None,
    help="With --update: count the text as new, or only train on it again.  [default: by the text]",
)
@click.option("--retrain", is_flag=True, default=None, help="With --update: train in full.")
@click.option("--forget", type=float, help="With --update: drop this share of the earlier counts.")
@click.option("--trainable/--no-trainable", default=True, help="Keep the counts, for updates.")
@click.option("--workers", type=int, help="Threads.  [default: every core]")
@click.option("--memory-limit", metavar="SIZE", help="The most memory to use, such as 4GB.")
@click.option("--temp-dir", metavar="FOLDER", help="Where to put what doesn't fit in memory.")
@click.option("--checkpoint", metavar="FOLDER", help="Save there on the way, and resume from it.")
@click.option("--scheduler", metavar="ADDRESS", help="Read and count on this Dask cluster.")
@click.option("--progress/--no-progress", default=None, help="Show bars.  [default: on a terminal]")
@common.force_option
@common.json_option
def train(inputs: tuple[str, ...], output: str, as_json: bool, **options: Any) -> None:
    """Train a model on text, and save it.

    Each INPUT is a file, a folder, a URL or a pipe. Files may be compressed, and may be zip
    archives, HTML pages, Wikipedia dumps or, with --column, tables.
    """
    trainable, update = options.pop("trainable"), options.pop("update")
    reading = {name: options.pop(name) for name in _READING}
    events = {name: options.pop(name) for name in items.EVENT_OPTIONS}
    settings = {name: value for name, value in options.items() if value is not None}
    if not update and (wrong := [name for name in _OF_A_RUN[1:] if name in settings]):
        raise click.UsageError(f"--{wrong[0].replace('_', '-')} is only for use with --update.")
    if settings.get("phrases", "auto") not in METHODS:
        common.check_output(output, [settings["phrases"]])
        settings["phrases"] = read_phrase_list(
            existing_path(settings["phrases"]), reading["encoding"]
        )
    if "terms" in settings:
        settings["terms"] = terms_argument(settings["terms"], reading["encoding"], output)
    others = [settings[name] for name in ("pretrained", "attributes") if name in settings]
    common.check_output(output, [*inputs, *others])
    began = time.perf_counter()
    with ExitStack() as stack:
        if address := settings.pop("scheduler", None):
            settings["executor"] = stack.enter_context(_dask_client(address))
        if update:
            resources = {name: settings.pop(name) for name in _RESOURCES if name in settings}
            attributes = settings.pop("attributes", None)
            if fixed := [name.replace("_", "-") for name in settings if name not in _OF_A_RUN]:
                raise click.UsageError(f"An update keeps the model's settings. Drop --{fixed[0]}.")
            model = common.load_model(update, SumModel, **resources)
            if attributes:
                model.add_items(attributes, reading["encoding"])
            reading = _read_as_before(model, inputs, reading, events)
            model.train(items.corpus_of(inputs, reading, events, settings, model), **settings)
        else:
            model = SumModel(items.corpus_of(inputs, reading, events, settings), **settings)
    seconds = time.perf_counter() - began
    model.save(output, trainable)
    if as_json:
        common.show_json(model.info() | {"trainable": trainable, "seconds": seconds})
    else:
        show(f"{_summary(model, seconds)}; saved to {output}")


def _read_as_before(
    model: SumModel, inputs: tuple[str, ...], reading: dict[str, Any], events: dict[str, Any]
) -> dict[str, Any]:
    """Where an update's options are silent, those of the first training hold."""
    first, reading = model.info()["reading"], dict(reading)
    if first.get("column") and not (reading["column"] or events["by"]):
        files = text_files(inputs, reading["encoding"])
        if any(file.is_table or inner_suffix(file.path) != ".txt" for file in files):
            reading["column"] = first["column"]
    return reading


def _summary(model: SumModel, seconds: float) -> str:
    info = model.info()
    recall = model.history[-1]["validation_recall"] if model.history else None
    result = "" if recall is None else f"; validation Recall@1 {recall:.1%}"
    if model.train_count > 1:
        training = info["decided"]["training"]
        result = f"; trained in full{result}" if training == "in full" else f"; {training}"
    return (
        f"{info['words']:,} words and {info['phrases']:,} phrases from {info['tokens']:,} tokens "
        f"in {seconds:.1f} s ({_fast.instruction_set()}, workers: {model.workers})" + result
    )


@click.command()
def demo() -> None:
    """Train on the few Wikipedia articles and news stories that gensim ships."""
    from gensim.test.utils import datapath  # slow to import

    dump = "enwiki-latest-pages-articles1.xml-p000000010p000030302-shortened.bz2"
    began = time.perf_counter()
    model = SumModel(RawText([datapath(dump), datapath("lee_background.cor")]))
    show(_summary(model, time.perf_counter() - began))
    show("Nearest words")
    queries = ("three", "january", "french", "war", "prime minister")
    nearest = [(q, ", ".join(word for word, _ in model.most_similar(q, topn=6))) for q in queries]
    common.show_table(nearest, "  ")
    show("A phrase's words, back from its mean")
    phrases = ("the united states", "a new government", "the second world war")
    common.show_table([(phrase, _retrieved(model, phrase)) for phrase in phrases], "  ")


def _retrieved(model: SumModel, phrase: str) -> str:
    found = model.retrieve_words(model.compose(phrase), len(phrase.split()))
    return ", ".join(word for word, _ in found)
