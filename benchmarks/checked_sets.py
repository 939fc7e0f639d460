"""Distant labels that people have checked, and how well a detector's scores agree with them."""

import gzip
import json
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.stats import rankdata

# CrowdTruth's labels as TACRED's. The last two name their entities the other way round.
_AS_TACRED = {
    "per:place_of_birth": "per:city_of_birth",
    "per:place_of_death": "per:city_of_death",
    "per:places_of_residence": "per:cities_of_residence",
    "org:place_of_headquarters": "org:city_of_headquarters",
    "per:employee_or_member_of": "per:employee_of",
}
_SWAPPED = {
    "per:top_member_employee_of_org": "org:top_members/employees",
    "per:founded_org": "org:founded_by",
}
_SHOWN = ("id", "token", "subj_start", "subj_end", "obj_start", "obj_end")


class CheckedSet(NamedTuple):
    name: str
    schema: str
    rows: list[dict]  # all that a detector may see
    right: np.ndarray
    half: np.ndarray  # 0 for choosing settings, 1 for reporting; a sentence lies in one half

    def write(self, file: Path) -> Path:
        file.write_text("".join(json.dumps(row) + "\n" for row in self.rows), "utf-8")
        return file

    def auroc(self, scores, half):
        """Within each relation that has right and wrong labels, averaged by rows."""
        by_relation = defaultdict(list)
        for row in np.flatnonzero(self.half == half):
            by_relation[self.rows[row]["relation"]].append(row)
        areas, sizes = [], []
        for rows in by_relation.values():
            right = self.right[rows]
            if 0 < (count := right.sum()) < len(rows):
                above = rankdata(np.asarray(scores)[rows])[right].sum() - count * (count + 1) / 2
                areas.append(above / count / (len(rows) - count))
                sizes.append(len(rows))
        return np.average(areas, weights=sizes)

    def calibration_error(self, quality, half):
        """The gap between mean quality and the share that is right, in ten bins, by rows."""
        quality, right = quality[self.half == half], self.right[self.half == half]
        bins = np.minimum(quality * 10, 9).astype(int)
        return np.abs(np.bincount(bins, quality - right)).sum() / len(right)


def _shown(record):
    row = {field: record[field] for field in _SHOWN}
    label = record["relation"]
    if label in _SWAPPED:
        for edge in ("start", "end"):
            row[f"subj_{edge}"], row[f"obj_{edge}"] = row[f"obj_{edge}"], row[f"subj_{edge}"]
    row["relation"] = (_AS_TACRED | _SWAPPED).get(label, label)
    return row | {"relation_name": record["relation_name"]}


def read(data: Path, name: str) -> CheckedSet:
    with gzip.open(data / f"noise/{name.lower()}.jsonl.gz") as file:
        records = [json.loads(line) for line in file]
    return CheckedSet(
        name,
        "wikidata" if name == "WebRED" else "tacred",
        [_shown(record) for record in records],
        np.array([record["confirmed"] for record in records]),
        np.array([zlib.crc32(" ".join(record["token"]).encode()) % 2 for record in records]),
    )
