"""Query results as text. Corpus text stays text in a terminal and in a spreadsheet."""

import csv
import re
from collections.abc import Iterable, Sequence
from itertools import count, islice
from typing import Any, TextIO

import msgspec
lazy from tabulate import tabulate

from corpora.progress import log

MOST_TABLE_ROWS = 1000
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")

Rows = Iterable[Sequence[Any]]


def write_table(columns: list[str], rows: Rows, out: TextIO) -> None:
    shown = list(islice(rows, MOST_TABLE_ROWS + 1))
    aligns = [
        "right" if any(type(row[i]) in (int, float) for row in shown) else "left"
        for i in range(len(columns))
    ]
    cells = [[_cell(value) for value in row] for row in shown[:MOST_TABLE_ROWS]]
    print(
        tabulate(cells, columns, disable_numparse=True, colalign=aligns if cells else None),
        file=out,
    )
    if len(shown) > MOST_TABLE_ROWS:
        log.warning(
            f"These are the first {MOST_TABLE_ROWS:,} rows. --format csv or json gives all."
        )


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) >= 0.001 or not value else f"{value:.1e}"
    return "NULL" if value is None else _CONTROL.sub(" ", str(value))


def write_csv(columns: list[str], rows: Rows, out: TextIO) -> None:
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_inert, columns))
    writer.writerows(map(_inert, row) for row in rows)


def _inert(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def write_json(columns: list[str], rows: Rows, out: TextIO) -> None:
    encoder = msgspec.json.Encoder(enc_hook=str, decimal_format="number")
    # A join can give two columns one name, and an object would lose one of them.
    keys: list[str] = []
    for name in columns:
        taken = [*keys, *columns] if name in keys else []
        keys.append(next(k for n in count() if (k := f"{name}_{n}" if n else name) not in taken))
    out.write("[")
    for number, row in enumerate(rows):
        out.write(
            ("," if number else "")
            + "\n"
            + encoder.encode(dict(zip(keys, row, strict=True))).decode()
        )
    out.write("\n]\n")


WRITERS = {"table": write_table, "csv": write_csv, "json": write_json}
