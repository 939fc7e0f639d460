"""The commands that print, draft and check a schema."""

from typing import Any

import click

import dsre
from corpora.schema import BUILT_IN


@click.group()
def schema() -> None:
    """Print, draft and check relation schemas."""


@schema.command()
@click.argument("name", metavar="NAME|FILE")
def show(name: str) -> None:
    """Print a schema, to start your own from.

    The built-in ones are tacred, retacred and semeval.

    Example: dsre schema show tacred > mine.toml
    """
    built_in = BUILT_IN.get(name.lower())  # as written, with its comments
    click.echo(
        built_in.read_text("utf-8") if built_in else dsre.load_schema(name).to_toml(), nl=False
    )


@schema.command()
@click.argument("files", metavar="[FILE...]", nargs=-1)
@click.option(
    "--property", "properties", multiple=True, metavar="ID[=NAME]", help="A relation. Repeats."
)
@click.option(
    "--kg",
    multiple=True,
    metavar="PATH",
    help="A graph, from which the properties get their names and entity types. Repeats.",
)
@click.option(
    "--names", metavar="FILE", help="A JSON object that gives each label's name in words."
)
def draft(**options: Any) -> None:
    """Print a first schema for properties or a labelled file.

    Read its templates before you use it: the model learns from their words.

    Example: dsre schema draft --property P57=director --kg dump.json.gz > films.toml
    """
    click.echo(dsre.draft_schema(**options).to_toml(), nl=False)


@schema.command()
@click.argument("file")
def check(file: str) -> None:
    """Name each mistake in a schema file.

    Example: dsre schema check films.toml
    """
    found = dsre.load_schema(file)
    positives = [r for label, r in found.relations.items() if label != found.no_relation]
    click.echo(
        f"{file} has no mistakes: {len(positives)} relations, {len(found.types)} entity types."
        f" Alignment can label {sum(bool(r.wikidata) for r in positives)} of the relations."
    )
