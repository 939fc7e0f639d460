"""Where extracted triples go: JSON lines or CSV on a stream or in a file, or a DuckDB table."""

from collections.abc import Callable, Iterator
from dataclasses import astuple, fields
from functools import partial
from itertools import batched
from pathlib import Path
from typing import TextIO

import msgspec

from corpora.errors import DsreError
from corpora.outputs import check_new_file, format_by_suffix, staged
from dsre import database
from dsre.defaults import TripleFormat
from dsre.records import Triple, to_arrow
from dsre.tables import write_csv
from sure_model.options import check_choice

_BY_SUFFIX = {
    ".jsonl": "jsonl",
    ".json": "jsonl",
    ".csv": "csv",
    ".duckdb": "duckdb",
    ".db": "duckdb",
}
_BATCH_ROWS = 10_000


def writer(
    output: Path | TextIO, form: str | None, overwrite: bool
) -> Callable[[Iterator[Triple]], None]:
    """Refuses now, before any work, an output that would destroy something."""
    if form:
        check_choice("format", form, TripleFormat)
    if not isinstance(output, Path):
        if form == "duckdb":
            raise DsreError("--format duckdb", "this needs a file.", "Add -o triples.duckdb.")
        return partial(_write_text, output, form or "jsonl")
    if database.is_duckdb(output):
        if form not in (None, "duckdb"):
            raise DsreError(output, "this is a database.", "Choose another -o or --format.")
        with database.connect(output, read_only=False) as db:
            if ("triples",) in db.sql("SHOW TABLES").fetchall() and not overwrite:
                fix = "Choose another -o, or add --overwrite to replace that table alone."
                raise DsreError(output, "this has a table of triples already.", fix)
        return partial(_write_table, output)
    check_new_file(output, overwrite)
    return partial(_write_file, output, form or format_by_suffix(output, _BY_SUFFIX))


def _write_file(path: Path, form: str, triples: Iterator[Triple]) -> None:
    with staged(path) as draft:
        if form == "duckdb":
            _write_table(draft, triples)
        else:
            with draft.open("w", encoding="utf-8", newline="") as file:
                _write_text(file, form, triples)


def _write_text(out: TextIO, form: str, triples: Iterator[Triple]) -> None:
    def flushed() -> Iterator[Triple]:  # so that a reader of the pipe need not wait for a buffer
        for triple in triples:
            yield triple
            out.flush()

    if form == "csv":
        write_csv([field.name for field in fields(Triple)], map(astuple, flushed()), out)
    else:
        for triple in flushed():
            out.write(f"{msgspec.json.encode(triple).decode()}\n")


def _write_table(path: Path, triples: Iterator[Triple]) -> None:
    with database.connect(path, read_only=False) as db:
        db.begin()
        database.run_step(db, "triples")
        for batch in batched(triples, _BATCH_ROWS):
            db.register("batch", to_arrow(batch, Triple))
            db.execute("INSERT INTO triples BY NAME FROM batch")
        database.add_comments(db, "triples")
        db.commit()
