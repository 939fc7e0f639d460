"""Between `Instance` records and the rows of a database."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import batched
from typing import Any

import pyarrow as pa

from corpora.records import Instance, Mention
from dsre.database import Connection
from kg_alignment import shards

_BATCH_ROWS = 20_000
_COLUMNS = pa.schema(
    {
        **dict.fromkeys(["id", "document", "text", "relation"], pa.string()),
        **dict.fromkeys(["subj_start", "subj_end", "obj_start", "obj_end"], pa.int32()),
        **dict.fromkeys(["subj_id", "obj_id", "subj_type", "obj_type"], pa.string()),
    }
)


def as_instance(row: Mapping[str, Any]) -> Instance:
    subj, obj = (
        Mention(row[f"{r}_start"], row[f"{r}_end"], row[f"{r}_type"], row.get(f"{r}_id"))
        for r in ("subj", "obj")
    )
    label, weight = row["relation"], row.get("weight", 1.0)
    return Instance(row["id"], row["text"], subj, obj, label, weight, document=row.get("document"))


def read(db: Connection, query: str, parameters: Mapping[str, object]) -> Iterator[Instance]:
    """The rows that a query takes from `instances`, in their order. The id is `instance`."""
    result = db.sql(
        f"""SELECT instance AS id, text, relation, COLUMNS('^(subj|obj)_(start|end|type)')
        FROM ({query}) JOIN sentences USING (sentence) ORDER BY instance""",
        params=parameters,
    )
    for batch in result.to_arrow_reader(_BATCH_ROWS):
        yield from map(as_instance, batch.to_pylist())


def write_temporary(db: Connection, table: str, rows: Iterable[Instance]) -> None:
    db.register("batch", _COLUMNS.empty_table())
    db.execute(f"CREATE TEMP TABLE {table} AS FROM batch")
    for batch in batched(map(_cells, rows), _BATCH_ROWS):
        db.register("batch", shards.table(batch, _COLUMNS))
        db.execute(f"INSERT INTO {table} FROM batch")


def _cells(row: Instance) -> tuple[object, ...]:
    subj, obj = row.subj, row.obj
    spans = (subj.start, subj.end, obj.start, obj.end)
    entities = (subj.entity, obj.entity, subj.type, obj.type)
    return str(row.id), row.document, row.text, row.relation, *spans, *entities
