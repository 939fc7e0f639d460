"""The published corrections to TACRED's labels: TACREV and Re-TACRED."""

from pathlib import Path

import msgspec
from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import Paths, files_under
from corpora.json_files import convert, json_records
from corpora.records import Instance

_LAYOUT = 'A patch is TACREV\'s list of {"id", "relation"}, or Re-TACRED\'s map from id to label.'


class _Correction(msgspec.Struct):
    id: str
    relation: str


class Patch:
    """New labels by row id. Rows not listed stay under TACREV, and go under Re-TACRED."""

    def __init__(self, paths: Paths) -> None:
        self.corrections: dict[str, str] = {}
        self.relabelling: dict[str, str] = {}
        for path in files_under(paths):
            self._read(path)
        if bool(self.corrections) == bool(self.relabelling):
            found = "both TACREV and Re-TACRED patches" if self.corrections else "no labels"
            raise DsreError("--patch", f"found {found}.", f"Give one kind. {_LAYOUT}")

    def _read(self, path: Path) -> None:
        for place, record in json_records(path):
            if isinstance(record, dict) and "relation" in record:
                correction = convert(record, _Correction, place, _LAYOUT)
                self.corrections[correction.id] = correction.relation
            else:
                self.relabelling |= convert(record, dict[str, str], place, _LAYOUT)

    def listed(self, rows: list[Instance]) -> int:
        labels = self.corrections or self.relabelling
        return sum(str(row.id) in labels for row in rows)

    def apply(self, rows: list[Instance]) -> list[Instance]:
        labels = self.corrections or self.relabelling
        return [
            replace(row, relation=labels.get(str(row.id), row.relation))
            for row in rows
            if self.corrections or str(row.id) in labels
        ]
