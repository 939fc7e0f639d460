"""`dsre export`."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb
import msgspec

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.labelled import layouts
from corpora.normalise import normalise
from corpora.outputs import check_new_file, format_by_suffix, staged
from corpora.records import Instance
from corpora.schema import Schema
from dsre import database, stored_rows
from dsre.defaults import SAMPLE_NEGATIVE_SHARE, ExportFormat
from sure_model.options import DEFAULT_STYLE, check_choice, check_positive, check_seed, check_share
from sure_model.verbalize import as_format, source_text

_BY_SUFFIX = {".json": "tacred", ".parquet": "parquet", ".jsonl": "opennre", ".txt": "opennre"}
_SIDES = {2: ["train", "test"], 3: ["train", "dev", "test"]}
_EVERY_ROW = 1 << 40


@dataclass(frozen=True)
class Export:
    files: dict[Path, int]  # with their rows
    filtered: int  # rows that `where` left out
    capped: int  # rows that the caps and the share of negatives left out

    def __str__(self) -> str:
        written = ", ".join(f"{rows:,} rows to {file}" for file, rows in self.files.items())
        return (
            f"Wrote {written}. Left out {self.filtered:,} by the filter, and {self.capped:,} by the"
            " caps on facts and negatives, which --all lifts.\n"
            f"Next: dsre import other.duckdb {shlex.quote(str(next(iter(self.files))))}"
        )


def export(
    db: PathArg,
    output: PathArg,
    *,
    format: ExportFormat | None = None,
    where: str | None = None,
    split: str | None = None,
    all: bool = False,
    limit: int | None = None,
    negative_share: float = SAMPLE_NEGATIVE_SHARE,
    seed: int = 0,
    overwrite: bool = False,
) -> Export:
    """Write a database's rows for other tools. `where` is a SQL condition on `silver`."""
    path = Path(output)
    form = format or format_by_suffix(path, _BY_SUFFIX)
    _check(form, all, limit, negative_share, seed)
    sides = _sides(path, split)
    numbering = path.with_name(f"{path.stem}.rel2id.json")
    for file in [*sides, *[numbering] * (form == "opennre")]:
        if database.is_duckdb(file):
            raise DsreError(file, "this is a database.", "Choose another -o.")
        check_new_file(file, overwrite)
    with database.opened(Path(db)) as connection, ExitStack() as stack:
        schema = database.stored_schema(connection)
        _filter(connection, where)
        database.run_step(
            connection,
            "sample",
            seed=seed,
            size=limit or _EVERY_ROW,
            negative_share=negative_share,
            no_relation=schema.no_relation or "",
        )
        # A filter for negatives alone leaves no positives to measure their share against.
        if not database.first_row(connection, "SELECT getvariable('positives')")[0]:
            connection.execute("SET VARIABLE negatives = getvariable('size')")
        database.run_step(connection, "exported", capped=not all)
        files = {}
        for file, bounds in sides.items():
            rows = connection.sql(
                "SELECT * EXCLUDE (lot) FROM exported WHERE ? <= lot AND lot < ?", params=bounds
            )
            if not (size := len(rows)):
                fix = "Check --where and --split, or add --all. `quality` needs `dsre weigh`."
                raise DsreError(file, "no row is left for this file.", fix)
            files[file] = size
            _write(rows, stack.enter_context(staged(file)), form, schema)
        if form == "opennre":
            labels = sorted(schema.labels, key=lambda label: label != schema.no_relation)
            numbers = {label: number for number, label in enumerate(labels)}
            stack.enter_context(staged(numbering)).write_bytes(msgspec.json.encode(numbers))
        stored, kept = database.first_row(
            connection, "SELECT (SELECT count(*) FROM instances), count(*) FROM chosen"
        )
    return Export(files, stored - kept, kept - sum(files.values()))


def _check(form: str, every_row: bool, limit: int | None, negative_share: float, seed: int) -> None:
    check_choice("format", form, ExportFormat)
    check_positive("limit", limit)
    check_seed(seed)
    check_share(negative_share)
    if every_row and (limit or negative_share != SAMPLE_NEGATIVE_SHARE):
        raise DsreError("--all", "this takes no limit or share of negatives.", "Leave one out.")


def _sides(path: Path, split: str | None) -> dict[Path, tuple[float, float]]:
    """Each file, and the range of lots that it takes."""
    if split is None:
        return {path: (0, 2)}
    parts = re.split(r"\s*[/,:]\s*", split.strip())
    sizes = [float(part) for part in parts if re.fullmatch(r"\d*\.?\d+", part)]
    if len(sizes) != len(parts) or len(sizes) not in _SIDES or 0 in sizes:
        raise DsreError("split", f"{split!r} is not two or three shares.", "Write it as 80/10/10.")
    bounds = [sum(sizes[:side]) / sum(sizes) for side in range(len(sizes))] + [2]
    return {
        path.with_name(f"{path.stem}.{name}{path.suffix}"): (bounds[side], bounds[side + 1])
        for side, name in enumerate(_SIDES[len(sizes)])
    }


def _filter(db: database.Connection, where: str | None) -> None:
    """Make the table `chosen`, and from it the view `candidates` that sampling reads."""
    try:
        db.execute(
            f"CREATE TEMP TABLE chosen AS SELECT instance FROM silver WHERE ({where or 'true'}\n)"
        )
    except duckdb.Error as error:
        fix = 'Give a condition on the columns of silver, such as "quality > 0.5".'
        raise DsreError("--where", str(error).partition("\n\nLINE")[0], fix) from None
    db.execute(
        """CREATE TEMP VIEW candidates AS
        SELECT instance, id, relation, subj_id, obj_id, subj_type, obj_type,
            greatest(coalesce(weight, 1), 1e-9) AS weight, likely_noisy IS NOT TRUE AS trusted
        FROM chosen JOIN instances USING (instance) LEFT JOIN weights USING (instance)"""
    )


def _write(rows: duckdb.DuckDBPyRelation, path: Path, form: str, schema: Schema) -> None:
    if form == "parquet":
        rows.write_parquet(str(path))
        return

    def summary(row: Instance) -> dict[str, Any]:
        normal = normalise(row)
        template = as_format(schema.relations[str(row.relation)].template)
        return {
            "source": source_text(normal, DEFAULT_STYLE, schema),
            "summary": template.format(normal.subject, normal.object),
        } | layouts.flat(row)

    layout: dict[str, Callable[[Instance], dict[str, Any]]]
    layout = {"tacred": layouts.tacred, "opennre": layouts.opennre, "summaries": summary}
    opening, between, closing = (
        (b"[\n", b",\n", b"\n]\n") if form == "tacred" else (b"", b"\n", b"\n")
    )
    with path.open("wb") as file:
        for number, row in enumerate(_instances(rows)):
            file.write(between if number else opening)
            file.write(msgspec.json.encode(layout[form](row) | {"weight": row.weight}))
        file.write(closing)


def _instances(rows: duckdb.DuckDBPyRelation) -> Iterator[Instance]:
    for batch in rows.to_arrow_reader(10_000):
        yield from map(stored_rows.as_instance, batch.to_pylist())
