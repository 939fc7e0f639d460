"""`dsre import`."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import PathArg, Paths, as_paths
from corpora.labelled import conform, stream_instances
from corpora.labelled.names import read_names
from corpora.progress import progress
from corpora.records import Instance
from corpora.schema import DEFAULT_SCHEMA, Schema, load_schema
from dsre import database, stored_rows
from dsre.schemas import of_labels
from kg_alignment import property_schema


@dataclass(frozen=True)
class Import:
    database: Path
    added: int
    relations: int
    repeated: int  # rows that the database had already, with the same id

    def __str__(self) -> str:
        return (
            f"Added {self.added:,} rows with {self.relations} labels to {self.database}, and"
            f" dropped {self.repeated:,} repeated ones.\n"
            f"Next: dsre weigh {shlex.quote(str(self.database))}"
        )


def import_(
    db: PathArg,
    files: Paths,
    *,
    schema: Schema | PathArg | None = None,
    names: PathArg | None = None,
) -> Import:
    """Add the rows of labelled files to a new or an existing database."""
    path, sources = Path(db), as_paths(files)
    if not sources:
        raise DsreError(None, "No file was given.", "Name at least one labelled file.")
    labels = _schema_for(path, sources, schema, names)
    with database.opened_or_created(path, labels) as connection:
        rows = (conform(row, labels) for file in sources for row in _rows(file))
        stored_rows.write_temporary(connection, "new_rows", progress("Importing", None, over=rows))
        run = database.next_run(connection)
        database.run_step(connection, "load_import", run=run)
        read, added, relations = database.first_row(
            connection,
            """SELECT (SELECT count(*) FROM new_rows), count(*), count(DISTINCT relation)
            FROM instances WHERE run = ?""",
            run,
        )
        if added:
            counts = {"rows": read} | ({"rows/repeated": read - added} if read > added else {})
            database.record_run(connection, "import", {"files": sources}, {}, counts)
    return Import(path, added, relations, read - added)


def _rows(file: Path) -> Iterator[Instance]:
    for row in stream_instances(file, id_prefix=f"{file.name}:"):
        yield replace(row, document=file.name) if row.document is None else row


def _schema_for(
    path: Path, files: list[Path], given: Schema | PathArg | None, names: PathArg | None
) -> Schema:
    from_labels = given == property_schema.NAME
    if names and (not from_labels or path.exists()):
        raise DsreError(
            "--names",
            "these name the labels of a new database whose schema is made from them.",
            "Add --schema wikidata and a new DB, or leave out --names.",
        )
    if path.exists():
        return database.schema_to_add_to(path, given)
    if not from_labels:
        return load_schema(given or DEFAULT_SCHEMA)
    return of_labels(files, read_names(Path(names)) if names else {})
