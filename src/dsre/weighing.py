"""`dsre weigh`."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.progress import progress
from dsre import database
from dsre.defaults import PROBE_EPOCHS
from dsre.features import context_features
from dsre.probe import margins_by_epoch


@dataclass(frozen=True)
class Weighing:
    database: Path
    instances: int
    likely_noisy: int
    never_learned: int

    def __str__(self) -> str:
        db = shlex.quote(str(self.database))
        return (
            f"Weighed {self.instances:,} rows and dropped none. {self.likely_noisy:,}"
            f" ({self.likely_noisy / self.instances:.0%}) are likely noisy, and"
            f" {self.never_learned:,} were never learned.\n"
            f'Next: dsre sql {db} "from noise_by_relation", or dsre pretrain {db} -o silver'
        )


def weigh(db: PathArg, *, epochs: int = PROBE_EPOCHS, seed: int = 0) -> Weighing:
    """Score every label by how early a probe learns it. Earlier weights are replaced whole."""
    if not 1 <= epochs <= 1000:
        raise DsreError("epochs", f"{epochs} is out of range.", "Give a number from 1 to 1000.")
    if seed < 0:
        raise DsreError("seed", f"{seed} is below 0.", "Give 0 or more.")
    with database.opened(Path(db), write=True) as connection:
        rows = connection.sql(
            """SELECT instance, dense_rank() OVER (ORDER BY relation) - 1 AS label,
                dense_rank() OVER (ORDER BY subj_type, obj_type) - 1 AS types
            FROM instances ORDER BY instance"""
        ).fetchnumpy()
        instances, labels, groups = (np.asarray(column) for column in rows.values())
        if not len(instances):
            raise DsreError(db, "this database holds no rows.", "Fill it with `dsre align`.")
        margins = margins_by_epoch(context_features(connection), labels, groups, epochs, seed)
        connection.execute("DELETE FROM epoch_records; DELETE FROM weights")
        for epoch, margin in enumerate(progress("Weighing", epochs, "epochs", margins), 1):
            connection.register("margins", pa.table({"instance": instances, "margin": margin}))
            connection.execute(
                "INSERT INTO epoch_records SELECT instance, ?, margin FROM margins", [epoch]
            )
        database.run_step(connection, "weights")
        settings = {"probe": "fast", "epochs": epochs, "seed": seed}
        database.record_run(connection, "weigh", {}, settings, {})
        totals = database.first_row(
            connection,
            "SELECT count(*), count_if(likely_noisy), count_if(learned_epoch ISNULL) FROM weights",
        )
    return Weighing(Path(db), *totals)


def needs_weighing(db: PathArg) -> bool:
    """Whether any row has no weight: then the other rows' weights are stale too."""
    with database.opened(Path(db)) as connection:
        query = "SELECT count(*) FROM instances ANTI JOIN weights USING (instance)"
        return bool(database.first_row(connection, query)[0])
