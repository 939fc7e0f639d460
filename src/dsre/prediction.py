"""`dsre predict`, and the loaded model of the Python API."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import NamedTuple, Unpack

import msgspec
import numpy as np

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.labelled import conform_types, read_instances
from corpora.labelled.spans import mention
from corpora.progress import log
from corpora.records import Instance
from corpora.schema import Schema
from dsre.gold import read_gold
from dsre.loading import ModelOptions, check_names, load_with
from sure_model.calibration import calibrate, decide
from sure_model.folder import schema_of
from sure_model.generation import match_summaries
from sure_model.model import SureModel
from sure_model.options import Method, check_choice


class ScoringOptions(ModelOptions, total=False):
    """The options of `load`, `predict` and `evaluate`. `dsre predict --help` describes them."""

    schema: Schema | PathArg | None
    dev: PathArg | None
    method: Method


class Prediction(msgspec.Struct, frozen=True):
    id: str | int
    subject: str
    relation: str
    object: str
    score: float  # the relation's probability, or with generation its ROUGE-L


class Answers(NamedTuple):
    labels: list[str]
    scores: np.ndarray
    cut: int
    all_scores: np.ndarray  # [row, label]


@dataclass
class Model:
    """Made by `load`."""

    sure: SureModel
    method: Method
    calibration: bool
    threshold: float | None

    def predict(self, rows: PathArg | Iterable[Instance]) -> list[Prediction]:
        """One prediction for each row, in their order. Labels that the rows have are ignored."""
        given = read_instances(rows) if isinstance(rows, str | PathLike) else map(_checked, rows)
        typed = [conform_types(row, self.sure.schema) for row in given]
        labels, scores, cut, _ = self.answer(typed)
        log.info(f"Predicted {len(typed):,} rows, of which {cut:,} were cut for length.")
        return [
            Prediction(row.id, row.subject, label, row.object, round(score, 6))
            for row, label, score in zip(typed, labels, scores.tolist(), strict=True)
        ]

    def answer(self, rows: Sequence[Instance]) -> Answers:
        sure, candidates = self.sure, self.sure.candidates(rows)
        if self.method == "generate":
            scores, cut = match_summaries(sure, rows, candidates)
            chosen = scores.argmax(axis=1)
        else:
            scores, cut = sure.score(rows, candidates)
            chosen = decide(scores, sure.negative, self.threshold)
        labels = [sure.schema.labels[number] for number in chosen.tolist()]
        return Answers(labels, scores[np.arange(len(rows)), chosen], cut, scores)

    def calibrate(self, dev: Sequence[Instance]) -> None:
        """Set the no-relation threshold that gives the best micro-F1 on these labelled rows."""
        if self.method == "generate" or not self.calibration:
            raise DsreError(
                "--dev", "it sets a threshold that these options do not use.", "Leave it out."
            )
        probabilities = self.sure.score(dev).probabilities
        self.threshold, f1 = calibrate(
            probabilities, self.sure.label_numbers(dev), self.sure.negative
        )
        log.info(f"Calibrated on {len(dev):,} rows: micro-F1 {f1:.1f}, threshold {self.threshold}.")


def _checked(row: Instance) -> Instance:
    if re.search("[\ud800-\udfff]", row.text):
        raise DsreError(f"row {row.id}", "the text holds half a surrogate pair.", "Decode it anew.")
    subj, obj = (
        mention(row.text, (m.start, m.end), role, row.place or f"row {row.id}", m.type, m.entity)
        for role, m in (("subject", row.subj), ("object", row.obj))
    )
    return msgspec.structs.replace(row, subj=subj, obj=obj)


def load(model: PathArg, **options: Unpack[ScoringOptions]) -> Model:
    """A model folder, or a hub name for zero-shot use."""
    check_names(options, ScoringOptions)
    method, calibration = options.get("method", "trie"), options.get("calibration", True)
    check_choice("method", method, Method)
    schema = schema_of(model, options.get("schema"))
    [dev] = read_gold([options.get("dev")], schema)
    sure = load_with(model, schema, options)
    if not sure.manifest.stages:
        log.info(
            f"dsre has not trained this model: it scores zero-shot, by the schema {schema.name}."
        )
    threshold = sure.manifest.threshold if calibration and method == "trie" else None
    loaded = Model(sure, method, calibration, threshold)
    if dev:
        loaded.calibrate(dev)
    return loaded


def predict(model: PathArg, file: PathArg, **options: Unpack[ScoringOptions]) -> list[Prediction]:
    """Label the rows of a file."""
    rows = read_instances(file)  # a bad file should not wait for the model
    return load(model, **options).predict(rows)
