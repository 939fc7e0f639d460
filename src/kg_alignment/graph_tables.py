"""A user's own graph, as CSV or TSV tables of names and of triples."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import duckdb

from corpora.errors import DsreError
from corpora.progress import log
from corpora.schema import steps
from corpora.tables import find_header, table_rows
from kg_alignment import literals
from kg_alignment.shards import Result, create_view, files, table
from kg_alignment.wikidata import ENTITIES, STATEMENTS

_TRIPLES = {
    "subject": ("subject", "subj", "head", "source"),
    "property": ("property", "relation", "predicate"),
    "object": ("object", "obj", "tail", "target", "value", "date", "time"),
}
_NAMES = {
    "name": ("name", "label"),
    "type": ("type", "types", "class"),
    "id": ("id", "qid", "entity"),
    "aliases": ("aliases", "alias"),
    "title": ("title", "enwiki"),
}
_BLOCK_ROWS = 200_000

Cells = list[tuple[str, dict[str, str]]]


def blocks(path: Path) -> Iterator[Cells]:
    header = find_header(path, _TRIPLES, set(_TRIPLES)) or find_header(path, _NAMES, {"name"})
    if not header:
        raise DsreError(
            f"{path}:1",
            "this table has no header that dsre knows.",
            "Name the columns subject, property, object; or name, type and, if you have them, id"
            " and aliases.",
        )
    rows = table_rows(path, header)
    while block := list(islice(rows, _BLOCK_ROWS)):
        yield block


def read_block(rows: Cells, literal_kinds: dict[str, str]) -> Result:
    """With no id column, an entity's name is its id. `literal_kinds` are by property."""
    entities, statements = list[tuple[object, ...]](), list[tuple[object, ...]]()
    for place, cells in rows:
        if blank := [c for c in ("subject", "property", "name") if cells.get(c) == ""]:
            raise DsreError(place, f"the {blank[0]} is empty.", "Fill it in, or remove the row.")
        if "name" in cells:
            key = cells.get("id") or cells["name"]
            aliases, types = (_listed(cells.get(column, "")) for column in ("aliases", "type"))
            entities.append((key, cells["name"], aliases, [], cells.get("title") or None))
            statements += [(key, "P31", name, None) for name in types]
        elif written := cells["object"]:
            kind = literal_kinds.get(cells["property"].upper())
            ends = (None, _literal(kind, written, place)) if kind else (written, None)
            statements.append((cells["subject"], cells["property"].upper(), *ends))
    tables = {"entities": table(entities, ENTITIES), "statements": table(statements, STATEMENTS)}
    return Result(tables, Counter(entities=len(entities), statements=len(statements)))


def _listed(cell: str) -> list[str]:
    return [part.strip() for part in re.split("[|;]", cell) if part.strip()]


def _literal(kind: str, written: str, place: str) -> str:
    """The value as the graph stores it. One that can be read in two ways is refused."""
    if kind == "url":
        return written
    if kind == "number":
        if re.fullmatch(r"[+-]?(\d+|\d{1,3}(,\d{3})+)(\.\d+)?", written):
            return written.replace(",", "").removeprefix("+")
        raise DsreError(place, f"{written!r} is not a plain number.", "Write it like 1200.5.")
    if iso := re.fullmatch(r"([+-]?\d{3,4})(?:[-/.](\d\d?)(?:[-/.](\d\d?)(?:[T ].*)?)?)?", written):
        year, month, day = (int(part or 0) for part in iso.groups())
    else:
        whole = [
            code for *span, code in literals.find("date", written) if span == [0, len(written)]
        ]
        year, month, day = (
            (whole[0] // 10_000, whole[0] // 100 % 100, whole[0] % 100) if whole else (0, 0, 0)
        )
    if not year or month > 12 or day > 31:
        cause = f"{written!r} is not a date, or can be read in two ways."
        raise DsreError(place, cause, "Write it like 1867-11-07, 7 November 1867 or 1867.")
    return f"{year}-{month:02}-{day:02}"


def warn_of_unnamed(graph: list[Path], paths: list[str]) -> None:
    """In tables that people type, a triple's end that no row names is mostly a misspelling."""
    with duckdb.connect() as db:
        for name in ("entities", "statements"):
            create_view(db, name, files(graph, name))
        [(count, examples)] = db.execute(
            """SELECT count(*), min(id, 5) FROM (
                SELECT unnest([subject, object]) AS id FROM statements WHERE property IN ?
                EXCEPT SELECT id FROM entities
            ) WHERE id NOTNULL""",
            [[step.property for path in paths for step in steps(path)]],
        ).fetchall()
    if count:
        log.warning(
            f"The triples have names that the table of names lacks ({count:,}), and no text can"
            f" match those: {', '.join(map(repr, examples))}."
        )
