"""Opening, creating and changing a dsre database."""

import json
import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
lazy from importlib.metadata import version

import duckdb

from corpora.errors import DsreError, explained_shortages
from corpora.files import PathArg
from corpora.outputs import staged
from corpora.schema import Schema, load_schema, parse_schema
lazy from kg_alignment import property_schema

FORMAT_VERSION = 1
Connection = duckdb.DuckDBPyConnection

_STEPS = Path(__file__).parent / "steps"
_MAKE_ONE = "Give a file that `dsre align` or `dsre import` made."


@contextmanager
def connect(path: Path, read_only: bool) -> Iterator[Connection]:
    config: dict[str, Any] = {
        "autoinstall_known_extensions": False,
        "storage_compatibility_version": "v1.2.0",  # so that DuckDB 1.x clients can read it
    }
    with explained_shortages(path):
        try:
            with duckdb.connect(path.resolve(), read_only, config) as db:
                db.execute("SET enable_progress_bar = false")
                yield db
        except (duckdb.IOException, duckdb.ConnectionException) as error:
            if "Could not set lock" in str(error) or isinstance(error, duckdb.ConnectionException):
                cause = "another process or connection holds this database."
                raise DsreError(path, cause, "Close it, or wait.") from None
            raise


def is_duckdb(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(12)[8:] == b"DUCK"


@contextmanager
def opened(path: Path, *, write: bool = False, any_tables: bool = False) -> Iterator[Connection]:
    """An existing database. With `write`, all changes are committed together or not at all.

    With `any_tables` it may be another DuckDB file, such as one that holds only triples.
    """
    if not path.exists():
        raise DsreError(path, "no such database.", "Check the path, or make one with `dsre align`.")
    not_ours = DsreError(path, "this holds something that is not a dsre database.", _MAKE_ONE)
    if not is_duckdb(path):  # DuckDB would also open a CSV or JSON file
        raise not_ours
    with connect(path, not write) as db:
        try:
            [(version,)] = db.execute("SELECT value FROM meta WHERE key = 'format'").fetchall()
        except duckdb.CatalogException, duckdb.BinderException, ValueError:
            if not any_tables:
                raise not_ours from None
            version = str(FORMAT_VERSION)
        if version != str(FORMAT_VERSION):
            raise DsreError(path, f"database format {version} is unknown.", "Upgrade dsre.")
        if write:
            db.begin()
        yield db
        if write:
            db.commit()


@contextmanager
def opened_or_created(path: Path, schema: Schema) -> Iterator[Connection]:
    if path.exists():
        with opened(path, write=True) as db:
            yield db
        return
    with staged(path) as draft, connect(draft, read_only=False) as db:
        run_step(db, "tables")
        add_comments(db, "tables")
        meta = {
            "format": FORMAT_VERSION,
            "schema": schema.to_toml(),
            "no_relation": schema.no_relation,
        }
        db.executemany(
            "INSERT INTO meta VALUES (?, ?)", [(k, str(v)) for k, v in meta.items() if v]
        )
        yield db


def run_step(db: Connection, name: str, **variables: object) -> None:
    """Run a file of `steps/`, which reads the variables with `getvariable`."""
    for variable, value in variables.items():
        db.execute(f"SET VARIABLE {variable} = ?", [value])
    db.execute((_STEPS / f"{name}.sql").read_text("utf-8"))


def first_row(db: Connection, query: str, *parameters: object) -> tuple[Any, ...]:
    return db.execute(query, parameters).fetchall()[0]


def stored_schema(db: Connection) -> Schema:
    [text] = first_row(db, "SELECT value FROM meta WHERE key = 'schema'")
    return parse_schema(text, "the database's schema")


def schema_to_add_to(
    path: Path, given: Schema | PathArg | None, properties: Collection[str] = ()
) -> Schema:
    """The stored schema, unless the user asked for another."""
    with opened(path, write=True) as db:  # finds out now if the file is held
        stored = stored_schema(db)
    if given == property_schema.NAME:
        same_labels = not properties or {*properties, stored.no_relation} == {*stored.labels}
        is_wanted = stored.name == given and same_labels
    else:
        is_wanted = not given or load_schema(given) == stored
    if not is_wanted:
        raise DsreError(
            path,
            f"this database has another schema, named {stored.name!r}.",
            "Leave out --schema to add to it, or name a new file.",
        )
    return stored


def next_run(db: Connection) -> int:
    return int(first_row(db, "SELECT count(*) + 1 FROM runs")[0])


def record_run(
    db: Connection, command: str, inputs: object, settings: object, counts: Mapping[str, int]
) -> None:
    """End a command that changed the rows or their weights.

    A count is named "stage" for a total, and "stage/reason" for what was dropped.
    """
    run_step(db, "bags")
    run, now = next_run(db), datetime.now(UTC).replace(tzinfo=None)
    described = [json.dumps(part, default=str) for part in (inputs, settings)]
    db.execute(
        "INSERT INTO runs VALUES (?, ?, ?, ?, ?, ?)",
        [run, command, now, version("dsre"), *described],
    )
    for name, count in counts.items():
        stage, _, reason = name.partition("/")
        db.execute("INSERT INTO counts VALUES (?, ?, ?, ?)", [run, stage, reason or None, count])


def add_comments(db: Connection, step: str) -> None:
    """A view's column with no note of its own takes that of an earlier column with its name."""
    source, inherited = (_STEPS / f"{step}.sql").read_text("utf-8"), dict[str, str]()
    for note, kind, name, body in re.findall(r"-- (.*)\nCREATE (\w+) (\w+)((?s:.*?));\n", source):
        pattern = r"^ +(\w+) .*-- (.*)" if kind == "TABLE" else r" AS (\w+),? -- (.*)"
        own = dict(re.findall(pattern, body, re.M))
        notes = {f"{kind} {name}": note}
        for column in db.table(name).columns:
            notes[f'COLUMN {name}."{column}"'] = own.get(column) or inherited[column]
        inherited = inherited | own if kind == "TABLE" else own | inherited
        for target, text in notes.items():
            db.execute(f"COMMENT ON {target} IS $note${text}$note$")
