"""The commands that train and use a model."""

import os
import sys
from collections.abc import Callable
from typing import Any, get_args

import click
import msgspec

import dsre
from dsre import defaults
from dsre.cli.data import POSITIVE, SEED, SHARE, choice
from sure_model import options as known


def _together[F: Callable[..., None]](*options: Callable[[F], F]) -> Callable[[F], F]:
    def add(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return add


def _print(result: object) -> None:
    """Under a launcher every process has the result, and the first prints it."""
    if os.environ.get("RANK", "0") == "0":
        click.echo(result)


_model = click.option(
    "--model",
    metavar="NAME|DIR",
    help=f"The model to start from. By default {known.GPU_MODEL} on a GPU and {known.CPU_MODEL}"
    " on a CPU.",
)
_schema = click.option(
    "--schema", metavar="NAME|FILE", help="The relations. By default the model's own, or tacred."
)
_patch = click.option(
    "--patch",
    multiple=True,
    metavar="PATH",
    help="TACREV or Re-TACRED labels to apply: a file, or a folder of them. Repeats.",
)
_precision = click.option(
    "--precision",
    type=choice(known.Precision),
    default="auto",
    help="auto is bf16 where the hardware has it.",
)
_input_options = _together(
    click.option(
        "--style",
        type=choice(known.Style),
        metavar="STYLE",
        help=f"How the input shows the entities: {', '.join(get_args(known.Style))}. By default"
        f" the model's own, or {known.DEFAULT_STYLE}.",
    ),
    click.option(
        "--templates",
        metavar="SET",
        help="The schema's template set: main, or a variant such as structural.",
    ),
    click.option(
        "--max-length",
        type=click.IntRange(min=16),
        help="Tokens of input; more is cut around the entities. By default the model's own, or"
        f" {known.DEFAULT_MAX_LENGTH}.",
    ),
    click.option(
        "--constraints/--no-constraints",
        default=None,
        help="Let only the relations that fit a row's types compete. By default on, unless the"
        " model was trained with them off.",
    ),
    click.option(
        "--calibration/--no-calibration",
        default=True,
        help="Correct the probabilities, and set the threshold for a relation, on dev.",
    ),
    _precision,
)
_training_options = _together(
    click.option("-o", "--output", required=True, metavar="DIR", help="The model folder to make."),
    click.option(
        "--overwrite",
        is_flag=True,
        help="Replace a model, or another unfinished run, that is there.",
    ),
    _model,
    click.option(
        "--dev",
        metavar="FILE",
        help="Gold rows that choose the epoch and the calibration. By default part of the"
        " training rows.",
    ),
    click.option(
        "--epochs",
        type=POSITIVE,
        help="By default 1 for pretrain, and 3 to 20 by the number of rows for finetune.",
    ),
    click.option("--seed", type=SEED, default=0, help="Sets the sample, the order and dropout."),
    click.option(
        "--preset",
        type=choice(known.Preset),
        help="The paper's settings. Other options override them.",
    ),
    click.option(
        "--batch-size",
        type=POSITIVE,
        help="Rows in a step, over all processes. By default 8 to 32 by the number of rows.",
    ),
    click.option(
        "--accumulate", type=POSITIVE, help="Take each batch in this many passes, to save memory."
    ),
    click.option(
        "--learning-rate",
        type=click.FloatRange(0, min_open=True),
        help="The peak rate. By default it follows the model's width.",
    ),
    click.option(
        "--loss",
        type=choice(known.Loss),
        help="Over the summary's tokens, the trie's forks, or both. By default"
        f" {known.Settings().loss}, or both to fine-tune a model that knows the templates.",
    ),
    click.option(
        "--freeze",
        type=choice(known.Freeze),
        help="What stays untrained; lower is the embeddings and the encoder's lower half. By"
        f" default {known.Settings().freeze}.",
    ),
    _input_options,
)
_scoring_options = _together(
    click.argument("model"),
    click.argument("file"),
    _schema,
    click.option("--dev", metavar="FILE", help="Gold rows on which to calibrate anew."),
    click.option(
        "--method",
        type=choice(known.Method),
        default="trie",
        help="Score the templates, or generate a summary and match it by ROUGE-L.",
    ),
    _input_options,
)


@click.command()
@click.argument("folder", metavar="[DIR]", default=defaults.DEMO_FOLDER)
@_model
def demo(**options: Any) -> None:
    """Run the whole pipeline on a small built-in sample.

    The files stay in DIR, by default dsre-demo.

    Example: dsre demo
    """
    click.echo(dsre.demo(**options))


@click.command()
@click.argument("db")
@click.option(
    "--limit",
    type=POSITIVE,
    help=f"Rows to draw. By default {defaults.CPU_SAMPLE_ROWS:,} on a CPU and"
    f" {defaults.GPU_SAMPLE_ROWS:,} on a GPU.",
)
@click.option(
    "--exclude",
    multiple=True,
    metavar="FILE",
    help="Leave out this gold file's sentences and entity pairs, as is done for --dev. Repeats.",
)
@click.option("--unweighted", is_flag=True, help="Draw and train with no use of the weights.")
@_training_options
def pretrain(**options: Any) -> None:
    """Train on a weighted sample of a database's labels.

    DB is weighed first if need be. After an interruption, the same command resumes.

    Example: dsre pretrain work.duckdb -o silver
    """
    _print(dsre.pretrain(**options))


@click.command()
@click.option(
    "--train", required=True, metavar="FILE", help="Gold rows: TACRED, SemEval, OpenNRE or FewRel."
)
@click.option("--limit", type=POSITIVE, help="Use a seeded sample of this many rows.")
@_schema
@_patch
@_training_options
def finetune(**options: Any) -> None:
    """Train on gold labels.

    After an interruption, the same command resumes.

    Example: dsre finetune --model silver --train train.json --dev dev.json -o gold
    """
    _print(dsre.finetune(**options))


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
@click.option(
    "--context-test",
    is_flag=True,
    help="Also score with only the names, only the types, and only the context.",
)
@click.option(
    "--bags", is_flag=True, help="Also judge each entity pair as a whole: AUC, P@k and the curve."
)
@click.option(
    "--negative-share",
    type=SHARE,
    help="Also give micro-F1 as if no_relation made up this share of the file, and of --dev.",
)
@_patch
@_scoring_options
def evaluate(as_json: bool, **options: Any) -> None:
    """Score a model on a gold file.

    MODEL is a model folder, or a hub name for zero-shot use.

    Example: dsre evaluate gold test.json
    """
    result = dsre.evaluate(**options)
    _print(msgspec.json.encode(result).decode() if as_json else result)


@click.command()
@_scoring_options
def predict(**options: Any) -> None:
    """Label the entity pairs of a file, as JSON lines.

    MODEL is a model folder, or a hub name for zero-shot use.

    Example: dsre predict gold new.json
    """
    _print(msgspec.json.Encoder().encode_lines(iter(dsre.predict(**options))).decode().rstrip())


@click.command()
@click.argument("model")
@click.argument("paths", metavar="[PATH...]", nargs=-1)
@click.option("-o", "--output", metavar="FILE", help="By default standard output.")
@click.option(
    "--format",
    type=choice(defaults.TripleFormat),
    help="By default as the output's name ends, and jsonl on standard output.",
)
@click.option(
    "--threshold",
    type=click.FloatRange(0, 1),
    default=defaults.THRESHOLD,
    help="The least score of a triple. A lower one finds more, and more that are wrong.",
)
@click.option(
    "--kg",
    multiple=True,
    metavar="DB",
    help="A database or graph that links names to Q-ids and tells which triples are new. Repeats.",
)
@click.option(
    "--tagger",
    metavar="NAME|DIR",
    help=f"The Hugging Face model that finds names. By default {defaults.TAGGER}.",
)
@click.option("--spacy-model", metavar="NAME|DIR", help="A spaCy model in the tagger's place.")
@click.option("--overwrite", is_flag=True, help="Replace the file, or the table, that is there.")
@_schema
@_precision
def extract(paths: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Find the triples that raw text states.

    PATH is any corpus that align takes. With none, standard input is read.

    Example: dsre extract gold news.txt -o triples.csv
    """
    dsre.extract(paths=paths or "-", output=output or sys.stdout, **options)
