"""The commands that make and study a database."""

import sys
from typing import Any, get_args

import click

import dsre
from dsre import defaults
from dsre.tables import WRITERS
lazy from dsre.querying import describe_views, result_of

POSITIVE = click.IntRange(min=1)
SHARE = click.FloatRange(0, 0.99)
SEED = click.IntRange(0, 2**32 - 1)


def choice(kind: Any) -> click.Choice[str]:
    return click.Choice(get_args(kind), case_sensitive=False)


@click.command()
@click.argument("db")
@click.option(
    "--kg",
    multiple=True,
    required=True,
    metavar="PATH",
    help="A Wikidata JSON dump, tables of names and triples, a folder of them, an earlier"
    " database, or the word wikidata for its API. Repeats.",
)
@click.option(
    "--corpus",
    multiple=True,
    required=True,
    metavar="PATH",
    help="JSON lines, a MediaWiki dump, WikiExtractor output, Parquet, CSV, text, a DocBin, or a"
    " folder of them. Repeats.",
)
@click.option(
    "--schema",
    metavar="NAME|FILE",
    help="The relations to label. By default the database's own, or tacred.",
)
@click.option("--workers", type=POSITIVE, help="Processes to use. By default one for each core.")
@click.option(
    "--negative-share",
    type=SHARE,
    default=defaults.ALIGN_NEGATIVE_SHARE,
    help="The share of new rows that are no_relation, if there are enough.",
)
@click.option(
    "--property",
    "properties",
    multiple=True,
    metavar="ID[=NAME]",
    help="With --schema wikidata, a property to label. Repeats.",
)
@click.option(
    "--spacy-model",
    metavar="NAME|DIR",
    help="A spaCy model whose entities settle names that are unsure.",
)
@click.option(
    "--allow-partial", is_flag=True, help="Use what there is of a dump that is cut short."
)
@click.option("--contact", metavar="EMAIL|URL", help="Yours, for the requests of --kg wikidata.")
@click.option(
    "--scheduler", metavar="ADDRESS", help="Work on this Dask cluster, over a shared file system."
)
def align(**options: Any) -> None:
    """Label a corpus's sentences with a graph's facts.

    DB is made, or added to if dsre made it. Files may be compressed. After an interruption, the
    same command goes on where it stopped.

    Example: dsre align work.duckdb --kg dump.json.gz --corpus wiki/
    """
    click.echo(dsre.align(**options))


@click.command("import")
@click.argument("db")
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@click.option(
    "--schema",
    metavar="NAME|FILE",
    help="The relations. By default the database's own, or tacred. The word wikidata makes a"
    " schema from the files' own labels.",
)
@click.option(
    "--names",
    metavar="FILE",
    help="With --schema wikidata, a JSON object that gives each label's name in words.",
)
def import_(**options: Any) -> None:
    """Add labelled sentences that were made elsewhere.

    FILE is TACRED, SemEval, OpenNRE, FewRel or an export. DB is made, or added to if dsre made it.

    Example: dsre import nyt.duckdb nyt10_train.txt --schema wikidata
    """
    click.echo(dsre.import_(**options))


@click.command()
@click.argument("db")
@click.option(
    "--probe",
    type=choice(defaults.Probe),
    default="fast",
    help="A linear model on the words, or SuRE beside an entailment model.",
)
@click.option("--gold", metavar="FILE", help="Rows with right labels, for the probe to learn from.")
@click.option(
    "--method",
    type=choice(defaults.WeighingMethod),
    default="margin",
    help="Weigh by the margins and other evidence, or by FineCL's rule.",
)
@click.option(
    "--epochs",
    type=POSITIVE,
    help="Training passes to observe. By default {fast}, or {sure} for sure with margin.".format(
        **defaults.PROBE_EPOCHS
    ),
)
@click.option("--seed", type=SEED, default=0, help="Sets the sample and the order of the rows.")
@click.option(
    "--model", metavar="NAME|DIR", help="For sure: the model to start from, as in pretrain."
)
@click.option(
    "--judge",
    metavar="NAME|DIR",
    help=f"For sure: an entailment model, or none. By default {defaults.JUDGE}.",
)
@click.option(
    "--limit",
    type=POSITIVE,
    help=f"For sure: rows to probe. By default {defaults.CPU_PROBE_ROWS:,} on a CPU and"
    f" {defaults.GPU_PROBE_ROWS:,} on a GPU. The result is spread to the rest.",
)
def weigh(**options: Any) -> None:
    """Score each label by how early a probe learns it.

    Earlier weights are replaced.

    Example: dsre weigh work.duckdb --probe sure --gold dev.json
    """
    click.echo(dsre.weigh(**options))


@click.command()
@click.argument("db")
@click.argument("query", required=False)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(WRITERS), case_sensitive=False),
    default="table",
    help="How to print the result.",
)
def sql(db: str, query: str | None, form: str) -> None:
    """Query a database, or with no query list its views.

    Example: dsre sql work.duckdb "from noise_by_relation"
    """
    if not query and form == "table":
        click.echo(describe_views(db))
        return
    with result_of(db, query) as result:
        WRITERS[form](result.columns, result.iter_rows(), sys.stdout)


@click.command()
@click.argument("db")
@click.option("-o", "--output", required=True, metavar="FILE", help="The HTML file to write.")
@click.option("--overwrite", is_flag=True, help="Replace a file that is not an earlier report.")
def report(**options: Any) -> None:
    """Write a page that shows a database's noise.

    The page opens offline, and holds sentences of the corpus.

    Example: dsre report work.duckdb -o report.html
    """
    click.echo(dsre.report(**options))


@click.command()
@click.argument("db")
@click.option("-o", "--output", required=True, metavar="FILE", help="The file to write.")
@click.option(
    "--format",
    type=choice(defaults.ExportFormat),
    help="By default tacred for .json, opennre for .jsonl and .txt, and parquet for .parquet.",
)
@click.option("--where", metavar="SQL", help="A condition on the columns of silver.")
@click.option(
    "--split",
    metavar="80/10/10",
    help="Write train, dev and test files, with each entity pair in one of them.",
)
@click.option(
    "--all", is_flag=True, help="Lift the cap of three rows a fact, and keep every negative."
)
@click.option("--limit", type=POSITIVE, help="Draw this many rows, as pretrain does.")
@click.option(
    "--negative-share",
    type=SHARE,
    default=defaults.SAMPLE_NEGATIVE_SHARE,
    show_default="a third",
    help="The most that no_relation rows may make up.",
)
@click.option("--seed", type=SEED, default=0, help="Sets the sample and the split.")
@click.option("--overwrite", is_flag=True, help="Replace files that are there.")
def export(**options: Any) -> None:
    """Write a database's rows for other tools.

    Example: dsre export work.duckdb -o silver.json --where "quality > 0.5" --split 90/10
    """
    click.echo(dsre.export(**options))
