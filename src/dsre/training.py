"""`dsre finetune`, and the run that it shares with `dsre pretrain`."""

import random
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Unpack, cast

from msgspec.structs import replace

from corpora.files import PathArg, Paths
from corpora.outputs import resumable_work
from corpora.progress import log
from corpora.records import Instance
from corpora.schema import Schema
from dsre.gold import read_gold
from dsre.loading import ModelOptions, check_names, load_with
from sure_model import hardware, recipe
from sure_model.calibration import ONE_SIDED, Calibration
from sure_model.constraints import count_types
from sure_model.folder import Stored, read_stored, schema_of
from sure_model.manifest import Stage, check_output
from sure_model.model import SureModel
from sure_model.options import PAPER_STYLE, Freeze, Loss, Preset, check_positive, settings_from
from sure_model.training import RowList, Rows, train

_HELD_OUT_SHARE, _MOST_HELD_OUT = 0.15, 2000
_CHECKPOINT = "checkpoint.safetensors"


class TrainingOptions(ModelOptions, total=False):
    """The options of both training commands. `dsre finetune --help` describes them."""

    model: PathArg | None
    preset: Preset | None
    epochs: int | None
    batch_size: int | None
    accumulate: int | None
    learning_rate: float | None
    loss: Loss | None
    freeze: Freeze | None
    seed: int
    overwrite: bool


@dataclass(frozen=True)
class Training:
    output: Path
    stage: Stage
    threshold: float | None
    cut: int  # training rows that were too long, and were cut around their entities

    def __str__(self) -> str:
        stage, folder = self.stage, shlex.quote(str(self.output))
        lines = [
            f"Saved {self.output}: epoch {stage.best_epoch} of {stage.settings.epochs} on"
            f" {stage.rows:,} rows, of which {self.cut:,} were cut for length."
        ]
        if stage.dev_f1 is not None:
            threshold = "none" if self.threshold is None else f"{self.threshold:.3f}"
            lines.append(
                f"Micro-F1 on {stage.dev_rows:,} dev rows: {stage.dev_f1:.1f}."
                f" Threshold on a relation's probability: {threshold}."
            )
        if stage.command == "pretrain":
            lines.append(f"Next: dsre finetune --model {folder} --train TRAIN --dev DEV -o gold")
        else:
            lines.append(f"Next: dsre evaluate {folder} TEST")
        return "\n".join(lines)


class Run:
    """A training command. Making one checks its options, before any long work."""

    def __init__(self, command: str, output: PathArg, options: TrainingOptions) -> None:
        check_names(options, TrainingOptions)
        self.command, self.output, self.options = command, Path(output), options
        names = ("epochs", "batch_size", "accumulate", "learning_rate", "loss", "freeze", "seed")
        self.settings = settings_from(options.get("preset"), **{n: options.get(n) for n in names})
        check_output(self.output, options.get("overwrite", False))
        self.device = hardware.best_device()

    def load(self, schema: Schema) -> SureModel:
        options = self.options
        # Training starts with constraints on, whatever the earlier stage did.
        chosen: ModelOptions = {"constraints": options.get("constraints") is not False}
        if options.get("preset") and not options.get("style"):
            chosen["style"] = PAPER_STYLE
        if options.get("preset") and not options.get("templates") and "paper" in schema.variants:
            chosen["templates"] = "paper"
        given = cast(ModelOptions, {**options, **chosen})
        return load_with(options.get("model"), schema, given)

    def fit(self, model: SureModel, rows: Rows, dev: Sequence[Instance], data: PathArg) -> Training:
        calibrated = self.options.get("calibration", True)
        overwrite = self.options.get("overwrite", False)
        if dev and all(row.relation == model.schema.no_relation for row in dev):
            log.warning("No dev row has a relation, so dev can choose no epoch.")
        with resumable_work(self.output, re.escape(_CHECKPOINT)) as folder:
            settings, end = train(
                model, rows, dev, self.settings, folder / _CHECKPOINT, calibrated, overwrite
            )
            if dev and calibrated and end.calibration == Calibration():
                log.warning(f"The model is not calibrated: in dev, {ONE_SIDED}")
            stage = Stage(
                self.command,
                Path(data).name,
                len(rows),
                len(dev),
                end.best_f1,
                end.best_epoch,
                settings,
                {name: version(name) for name in ("dsre", "torch", "transformers")},
            )
            stages = (*model.manifest.stages, stage)
            model.update(calibration=end.calibration, confidence=end.confidence, stages=stages)
            if hardware.process_place()[0] == 0:
                check_output(self.output, overwrite)
                model.save(self.output)
            hardware.from_all_processes(None)
        return Training(self.output, stage, end.calibration.threshold, end.cut)


def held_out_size(rows: int, most: int) -> int:
    """How many rows stand in for a missing dev file. The user is told."""
    size = min(int(rows * _HELD_OUT_SHARE), most)
    log.info(f"No dev file, so {size:,} of the {rows:,} rows are held out as dev.")
    return size


def _wording(model: Stored | SureModel) -> dict[str, str]:
    templates = model.schema.templates(model.manifest.templates)
    return dict(zip(model.schema.labels, templates, strict=True))


def finetune(
    train: PathArg,
    output: PathArg,
    *,
    dev: PathArg | None = None,
    schema: Schema | PathArg | None = None,
    patch: Paths = (),
    limit: int | None = None,
    **options: Unpack[TrainingOptions],
) -> Training:
    """Train on a gold file, and save the model to the folder `output`."""
    check_positive("limit", limit)
    run = Run("finetune", output, options)
    schema = schema_of(options.get("model"), schema)
    rows, dev_rows = read_gold([train, dev], schema, patch)
    rows = random.Random(run.settings.seed).sample(rows, min(limit or len(rows), len(rows)))
    if not dev:
        size = held_out_size(len(rows), _MOST_HELD_OUT)
        dev_rows, rows = rows[:size], rows[size:]
    model = run.load(schema)
    model.update(type_counts=tuple(count_types(rows)))
    stored = read_stored(Path(start)) if (start := options.get("model")) else None
    if stored and not options.get("preset") and _wording(stored) == _wording(model):
        # The fork loss hurts a model that has yet to learn the templates, and helps one that has.
        run.settings = replace(
            run.settings,
            epochs=options.get("epochs") or recipe.epochs_for(len(rows), knows_labels=True),
            loss=options.get("loss") or "both",
        )
    return run.fit(model, RowList(rows), dev_rows, train)
