"""How well each detector tells wrong distant labels from right ones.

    python -m benchmarks.noise_detection DATA WORK

Results are kept in the folder WORK, so an interrupted run goes on. AUROC is reported on the half of
the sentences on which no setting was chosen; `--half 0` shows the other.
"""

import argparse
import json
import shutil
import time
from functools import partial
from pathlib import Path

import numpy as np

import dsre
from benchmarks import checked_sets, noise_baselines
from dsre import database

GOLD_ROWS = 200
PARTS = ["CrowdTruth", "WebRED", "Wikipedia"]


def qualities(db, checked):
    found = dict(
        zip(*dsre.sql(db, "select id, quality from silver").to_pydict().values(), strict=True)
    )
    return np.array([found[row["id"]] for row in checked.rows])


def imported(checked, db, start=None):
    if not db.exists():
        draft = db.with_suffix(".draft")
        if start:
            shutil.copy(start, draft)
        dsre.import_(draft, checked.write(db.with_suffix(".jsonl")), schema=checked.schema)
        draft.rename(db)
    return db


def weighed(checked, db, **options):
    """Scores, and the rows that were weighed for them."""
    rows = dsre.weigh(db, **options).instances
    return qualities(db, checked), rows


def measure(work, checked, title, detector, half):
    file = work / f"{checked.name} {title} {half}.npz"
    if not file.exists():
        start = time.perf_counter()
        scores, rows = detector()
        np.savez(file, scores=scores, rate=rows / (time.perf_counter() - start))
    scores, rate = np.load(file).values()
    area, error = checked.auroc(scores, half), checked.calibration_error(scores, half)
    print(f"| {checked.name} | {title} | {area:.3f} | {error:.2f} | {rate:,.1f} |", flush=True)


def alone(data, work, name, half):
    checked = checked_sets.read(data, name)
    db = imported(checked, work / f"{name}.duckdb")
    with database.opened(db) as connection:
        schema = database.stored_schema(connection)
    judged = (db.with_suffix(".jsonl"), schema, checked.half == half)
    detectors = {
        "FineCL's rule": partial(weighed, checked, db, method="finecl"),
        "cleanlab": partial(noise_baselines.with_cleanlab, db),
        "fast": partial(weighed, checked, db),
        "sure": partial(weighed, checked, db, probe="sure"),
        "bart-large-mnli": partial(noise_baselines.entailment, *judged),
    }
    for title, detector in detectors.items():
        measure(work, checked, title, detector, half)


def with_wikipedia(data, work, half):
    checked = checked_sets.read(data, "CrowdTruth")
    aligned, gold = work / "aligned.duckdb", work / "gold.json"
    if not aligned.exists():
        graph, intros = data / "wikidata/slice.json.gz", data / "text/wikipedia-intros.jsonl.gz"
        dsre.align(aligned, graph, intros)
    gold.write_text(json.dumps(json.loads((data / "gold/kbp/train.json").read_bytes())[:GOLD_ROWS]))
    together = partial(weighed, checked, imported(checked, work / "together.duckdb", aligned))
    measure(work, checked, "fast, with Wikipedia", together, half)
    measure(work, checked, "fast, with Wikipedia and gold", partial(together, gold=gold), half)
    sure = partial(together, probe="sure", gold=gold)
    measure(work, checked, "sure, with Wikipedia and gold", sure, half)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--half", type=int, choices=[0, 1], default=1)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    print("| Set | Detector | AUROC | Calibration error | Rows/s |\n|---|---|---|---|---|")
    for part in options.parts:
        if part == "Wikipedia":
            with_wikipedia(options.data, options.work, options.half)
        else:
            alone(options.data, options.work, part, options.half)


if __name__ == "__main__":
    main()
