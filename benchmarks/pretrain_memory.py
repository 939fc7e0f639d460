"""Peak memory of pretraining's data path, as the database and the sample grow tenfold.

    python -m benchmarks.pretrain_memory work.duckdb

The larger database is the given one ten times over. Each size is drawn and streamed in a process
of its own. The model is left out, since its memory does not depend on the rows.
"""

import argparse
import resource
import shutil
import tempfile
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import duckdb

from dsre import sampling

TENFOLD = """
SET VARIABLE n = (SELECT count(*) FROM instances);
CREATE TEMP VIEW copies AS SELECT range AS copy FROM range(1, 10);
INSERT INTO sentences SELECT hash(sentence, copy), document, text FROM sentences, copies;
INSERT INTO weights SELECT weights.* REPLACE (instance + copy * getvariable('n') AS instance)
FROM weights, copies;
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
        rows = sum(1 for _ in sample.shuffled(0))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    return f"| {sample.pool:,} | {rows:,} | {peak} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("db", type=Path, help="a weighed database")
    db = parser.parse_args().db
    pool = ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1)
    with pool, tempfile.TemporaryDirectory() as scratch:
        large = Path(scratch) / "large.duckdb"
        pool.submit(enlarge, db, large).result()
        print("| Rows in the database | Rows drawn | Peak MB |\n|---|---|---|")
        for case in ((db, 12_000), (large, 12_000), (large, 120_000)):
            print(pool.submit(stream, *case).result(), flush=True)


if __name__ == "__main__":
    main()
