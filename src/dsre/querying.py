"""`dsre sql`."""

import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from textwrap import fill

import duckdb
lazy import pyarrow

from corpora.errors import DsreError
from corpora.files import PathArg
from dsre import database

_VIEWS = "SELECT view_name AS view, comment FROM duckdb_views"
EXAMPLES = {
    "silver": "select relation, subject, object, text from silver order by quality limit 10",
    "noise_by_relation": "from noise_by_relation",
    "learning_curve": "pivot learning_curve on epoch using first(learned) group by relation",
    "wordings": "from wordings where mean_quality < 0.5 limit 10",
    "bags": "from bags order by sentences desc limit 10",
    "unsupported_facts": "from unsupported_facts order by sentences desc limit 10",
    "dropped": "from dropped",
}


@contextmanager
def result_of(db: PathArg, query: str | None) -> Iterator[duckdb.DuckDBPyRelation]:
    """The database is opened read-only, so no query can damage it."""
    with database.opened(Path(db), any_tables=bool(query)) as connection:
        try:
            result = connection.sql(query or _VIEWS)
            yield connection.sql("SELECT 'done' AS status") if result is None else result
        except duckdb.Error as error:
            fix = f"`dsre sql {shlex.quote(str(db))}` lists the views and their columns."
            raise DsreError(db, str(error), fix) from None


def sql(db: PathArg, query: str | None = None) -> pyarrow.Table:
    """A query's result as an Arrow table. With no query, the views."""
    with result_of(db, query) as result:
        return result.to_arrow_table()


def describe_views(db: PathArg) -> str:
    with database.opened(Path(db)) as connection:
        notes = dict(connection.execute(_VIEWS).fetchall())
        return "\n\n".join(
            f"{view}: {notes[view]}\n"
            + fill(
                ", ".join(connection.table(view).columns),
                96,
                initial_indent="  ",
                subsequent_indent="  ",
            )
            + f'\n  dsre sql {shlex.quote(str(db))} "{example}"'
            for view, example in EXAMPLES.items()
        )
