"""Readers of labelled sentences, told apart by content."""

from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import PathArg, opening
from corpora.json_files import json_records
from corpora.labelled.json_formats import FlatRow, read_records
from corpora.labelled.semeval import SENTENCE_LINE, read_semeval
from corpora.labelled.spans import with_ends_checked
from corpora.records import Instance
from corpora.schema import Schema
from corpora.tables import parquet_rows


def stream_instances(file: PathArg, id_prefix: str = "") -> Iterator[Instance]:
    """The rows of a file, which may not be empty, with labels and types as it spells them."""
    row = None
    for row in with_ends_checked(_in_any_format(Path(file), id_prefix)):
        yield row
    if row is None:
        raise DsreError(file, "this file holds no rows.", "Give a file with at least one sentence.")


def _in_any_format(path: Path, id_prefix: str) -> Iterator[Instance]:
    start = opening(path)
    if not start or start.startswith((b"[", b"{")):
        return read_records(json_records(path), id_prefix)
    if start.startswith(b"PAR1"):
        headings = {name: (name.replace("_", " "),) for name in FlatRow.__struct_fields__}
        return read_records(parquet_rows(path, headings), id_prefix)
    if any(SENTENCE_LINE.match(line) for line in start.decode(errors="replace").splitlines()[:20]):
        return read_semeval(path)
    raise DsreError(
        f"{path}:1",
        "this is not a labelled file that dsre knows.",
        "Give UTF-8 TACRED JSON, OpenNRE lines, FewRel JSON, SemEval's text or Parquet.",
    )


def require_label(row: Instance) -> str:
    if row.relation is None or not row.relation.strip():
        raise DsreError(
            row.place or f"row {row.id}",
            "this row has no relation label.",
            "Label every row. Only `dsre predict` takes rows without labels.",
        )
    return row.relation


def conform(row: Instance, schema: Schema) -> Instance:
    """The row with its label and types in the schema's spelling."""
    return replace(conform_types(row, schema), relation=schema.label(require_label(row), row.place))


def conform_types(row: Instance, schema: Schema) -> Instance:
    return replace(
        row,
        subj=replace(row.subj, type=schema.type_name(row.subj.type)),
        obj=replace(row.obj, type=schema.type_name(row.obj.type)),
    )


def read_instances(file: PathArg) -> list[Instance]:
    return list(stream_instances(file))


def read_labelled(file: PathArg, schema: Schema) -> list[Instance]:
    return [conform(row, schema) for row in read_instances(file)]
