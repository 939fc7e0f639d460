"""`dsre pretrain`."""

from dataclasses import replace
from pathlib import Path
from typing import Unpack

from corpora.errors import DsreError
from corpora.files import PathArg, Paths, as_paths
from corpora.labelled import read_instances
from corpora.progress import log
from dsre import database, sampling
from dsre.defaults import CPU_SAMPLE_ROWS, GPU_SAMPLE_ROWS, SAMPLE_NEGATIVE_SHARE
from dsre.gold import read_gold
from dsre.training import Run, Training, TrainingOptions, held_out_size
from dsre.weighing import needs_weighing, weigh
from sure_model import hardware
from sure_model.options import check_positive

_MOST_HELD_OUT = 300
_MOST_NEGATIVE_SHARE = 0.9


def pretrain(
    db: PathArg,
    output: PathArg,
    *,
    dev: PathArg | None = None,
    exclude: Paths = (),
    unweighted: bool = False,
    limit: int | None = None,
    **options: Unpack[TrainingOptions],
) -> Training:
    """Train on a weighted sample of a database, and save the model to the folder `output`."""
    check_positive("limit", limit)
    if not options.get("epochs") and not options.get("preset"):
        options["epochs"] = 1  # fresh rows are better than the same noisy ones again
    run = Run("pretrain", output, options)
    with database.opened(Path(db)) as connection:
        schema = database.stored_schema(connection)
    [dev_rows] = read_gold([dev], schema)
    excluded = dev_rows + [row for file in as_paths(exclude) for row in read_instances(file)]
    model = run.load(schema)

    hardware.from_all_processes(None)  # a writer needs the other processes to have let go
    if not unweighted and hardware.process_place()[0] == 0 and needs_weighing(db):
        log.info(f"Weighing first, as {db} has rows with no weight.")
        weigh(db)
    hardware.from_all_processes(None)

    size = limit or (CPU_SAMPLE_ROWS if run.device.type == "cpu" else GPU_SAMPLE_ROWS)
    share = SAMPLE_NEGATIVE_SHARE
    if dev_rows:
        negatives = sum(row.relation == schema.no_relation for row in dev_rows)
        share = min(negatives / len(dev_rows), _MOST_NEGATIVE_SHARE)
    with sampling.drawn(Path(db), size, share, not unweighted, excluded, run.settings.seed) as rows:
        if not len(rows):
            raise DsreError(db, "no positive row is left to train on.", "Align more text.")
        left_out = f" {rows.leaks:,} that share a sentence or pair with gold rows are left out."
        log.info(f"Drew {len(rows):,} of {rows.pool:,} rows.{left_out if excluded else ''}")
        if dev:
            return run.fit(model, rows, dev_rows, db)
        held = held_out_size(len(rows), _MOST_HELD_OUT)
        log.info("To use this model without fine-tuning, calibrate it on gold rows with --dev.")
        return run.fit(model, replace(rows, start=held), rows.first(held), db)
