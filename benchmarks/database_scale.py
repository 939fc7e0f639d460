"""Time and peak memory of weighing, the views, the report and pretraining's sample, at scale.

    python -m benchmarks.database_scale work.duckdb

The large database is the given, weighed one ten times over. Each step has a process of its own.
The sample is drawn and streamed with no model, since a model's memory does not depend on the rows.
"""

import argparse
import resource
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

import dsre
from dsre import sampling
from dsre.querying import EXAMPLES

TENFOLD = """
SET enable_progress_bar = false;
SET VARIABLE n = (SELECT max(instance) + 1 FROM instances);
CREATE TEMP VIEW copies AS SELECT range AS copy FROM range(1, 10);
INSERT INTO sentences SELECT hash(sentence, copy), document, text FROM sentences, copies;
INSERT INTO instances SELECT instances.* REPLACE (
    instance + copy * getvariable('n') AS instance, id || copy AS id,
    hash(sentence, copy) AS sentence, subj_id || '-' || copy AS subj_id
) FROM instances, copies;
"""


def enlarge(source, target):
    with duckdb.connect(shutil.copy(source, target)) as db:
        db.execute(TENFOLD)


def stream(db, size):
    with sampling.drawn(db, size, 1 / 3, True, [], 0) as sample:
        return sum(1 for _ in sample.shuffled(0))


def measured(title, function, db, *arguments):
    start = time.perf_counter()
    function(db, *arguments)
    seconds, peak = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    rows = dsre.sql(db, "select count(*) from instances")[0][0].as_py()
    return f"| {title} | {rows:,} | {seconds:.2f} | {peak >> 10:,} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path, help="a weighed database")
    db = parser.parse_args().db
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "large.duckdb"
        pool.submit(enlarge, db, large).result()
        steps = [
            ("weigh", dsre.weigh, large),
            *((f"The example of `{v}`", dsre.sql, large, query) for v, query in EXAMPLES.items()),
            ("report", dsre.report, large, Path(scratch) / "report.html"),
            ("Drawing 12,000 rows", stream, db, 12_000),
            ("Drawing 12,000 rows", stream, large, 12_000),
            ("Drawing 120,000 rows", stream, large, 120_000),
        ]
        print("| Step | Rows in the database | Seconds | Peak MB |\n|---|---|---|---|")
        for step in steps:
            print(pool.submit(measured, *step).result(), flush=True)


if __name__ == "__main__":
    main()
