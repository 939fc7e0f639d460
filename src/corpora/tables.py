"""Parquet, and CSV as people save it: any separator, blank rows, a title above the header."""

import csv
import re
from collections.abc import Iterator, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

lazy import pyarrow as pa
lazy import pyarrow.parquet as pq

from corpora.errors import DsreError
from corpora.files import MAX_LINE_BYTES, text_lines

TABLE_SUFFIXES = (".csv", ".tsv")
_LINES_SEARCHED = 30

# For each column, the headings that it may have, the best first.
Headings = Mapping[str, tuple[str, ...]]


class Header(NamedTuple):
    line: int
    separator: str
    width: int
    columns: dict[str, int]


def find_columns(cells: list[str], headings: Headings) -> dict[str, int]:
    names = [re.sub(r"[\W_]+", " ", cell).strip().lower() for cell in cells]
    return {
        column: names.index(found)
        for column, options in headings.items()
        if (found := next((option for option in options if option in names), None))
    }


def find_header(path: Path, headings: Headings, required: set[str]) -> Header | None:
    for number, line in islice(text_lines(path), _LINES_SEARCHED):
        for separator in sorted(",;\t|", key=line.count, reverse=True):
            cells = next(csv.reader([line[:10_000]], delimiter=separator), [])
            if required <= (columns := find_columns(cells, headings)).keys():
                return Header(number, separator, len(cells), columns)
    return None


def table_rows(path: Path, header: Header) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and its cells by column. A column that the file lacks is left out."""
    csv.field_size_limit(MAX_LINE_BYTES)
    lines = (f"{line}\n" for number, line in text_lines(path) if number > header.line)
    # Programs write tab-separated cells bare, so there a quote may be part of the text.
    bare = header.separator == "\t" and not _quotes_cells(path)
    reader = csv.reader(
        lines,
        delimiter=header.separator,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
        strict=True,
    )
    place = f"{path}:{header.line + 1}"
    fix = "Put a cell that holds the separator, a quote or a line end in quotes, doubling its own."
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[header.width :]):
                cause = f"this row has {len(cells)} cells, and the header {header.width}."
                raise DsreError(place, cause, fix)
            if any(cell.strip() for cell in cells):
                cells += [""] * header.width
                yield place, {name: cells[i].strip() for name, i in header.columns.items()}
            place = f"{path}:{header.line + reader.line_num + 1}"
    except csv.Error as error:
        raise DsreError(place, f"cannot read this row: {error}.", fix) from None


def _quotes_cells(path: Path) -> bool:
    """Whether the whole file reads as quoted cells, as a spreadsheet writes them."""
    try:
        for _ in csv.reader(
            (f"{line}\n" for _, line in text_lines(path)), "excel-tab", strict=True
        ):
            pass
    except csv.Error:
        return False
    return True


def parquet_rows(
    path: Path, headings: Headings, as_text: bool = False
) -> Iterator[tuple[str, dict[str, Any]]]:
    """As `table_rows`."""
    try:
        with pq.ParquetFile(path) as file:
            names = file.schema_arrow.names
            columns = {column: names[i] for column, i in find_columns(names, headings).items()}
            number = 0
            for batch in file.iter_batches(256, columns=list(columns.values()) or names[:1]):
                arrays = [batch[name] for name in columns.values()]
                cells = [(a.cast(pa.large_string()) if as_text else a).to_pylist() for a in arrays]
                for row in zip(*cells, strict=True) if cells else [()]:
                    number += 1
                    yield f"{path} (row {number})", dict(zip(columns, row, strict=True))
    except (pa.ArrowException, OSError) as error:
        fix = "Copy the file again, and check that its text column holds strings."
        raise DsreError(path, f"cannot read this Parquet file: {error}.", fix) from None
