"""`dsre predict`, and the loaded model of the Python API."""

import re
from collections.abc import Iterable, Mapping, Sequence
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
from corpora.records import Document, Instance
from corpora.schema import Schema
from dsre.defaults import THRESHOLD
from dsre.gold import read_gold
from dsre.loading import ModelOptions, check_names, load_with
from dsre.records import Prediction, Table, Triple
from sure_model.calibration import ONE_SIDED, Calibration, calibrate
from sure_model.folder import schema_of
from sure_model.generation import match_summaries
from sure_model.model import SureModel
from sure_model.options import Method, check_choice
lazy from dsre.extractor import Extractor, Given, MentionOptions


class ScoringOptions(ModelOptions, total=False):
    """The options of `load`, `predict` and `evaluate`. `dsre predict --help` describes them."""

    schema: Schema | PathArg | None
    dev: PathArg | None
    method: Method


class Answers(NamedTuple):
    labels: list[str]
    scores: np.ndarray
    cut: int
    uncalibrated: np.ndarray  # [row, label]


@dataclass
class Model:
    """Made by `load`."""

    sure: SureModel
    method: Method
    calibration: Calibration | None  # None where the options turn it off
    _extractor: tuple[MentionOptions, Extractor] | None = None

    def predict(self, rows: PathArg | Instance | Iterable[Instance]) -> Table[Prediction]:
        """One prediction for each row, in their order. Labels that the rows have are ignored."""
        if isinstance(rows, str | PathLike):
            given = read_instances(rows)
        else:
            given = [_checked(row) for row in (rows if isinstance(rows, Iterable) else [rows])]
        typed = [conform_types(row, self.sure.schema) for row in given]
        labels, scores, cut, _ = self.answer(typed)
        log.info(f"Predicted {len(typed):,} rows, of which {cut:,} were cut for length.")
        predictions = [
            Prediction(row.id, row.subject, label, row.object, round(score, 6))
            for row, label, score in zip(typed, labels, scores.tolist(), strict=True)
        ]
        return Table(predictions, Prediction)

    def extract(
        self,
        text: str | Iterable[str],
        *,
        threshold: float = THRESHOLD,
        **options: Unpack[MentionOptions],
    ) -> Table[Triple]:
        """The triples of a text, or of several. A triple's `document` is its text's number."""
        # A mapping or a data frame would give its keys.
        if not isinstance(text, Iterable) or isinstance(text, Mapping) or hasattr(text, "columns"):
            cause = f"this is of the type {type(text).__name__}."
            fix = "Give a string, or a list or column of them. `dsre.extract` reads files."
            raise DsreError("text", cause, fix)
        given = (
            Given(Document("", _whole(one, f"text {number}"), id=str(number)))
            for number, one in enumerate([text] if isinstance(text, str) else text)
        )
        return Table(self.extractor(options).triples(given, threshold), Triple)

    def extractor(self, options: MentionOptions) -> Extractor:
        """Kept between calls, since it loads a tagger and indexes a graph."""
        check_names(options, MentionOptions)
        if not self._extractor or self._extractor[0] != options:
            self._extractor = options, Extractor(self.sure, options)
        return self._extractor[1]

    def answer(self, rows: Sequence[Instance]) -> Answers:
        sure, candidates = self.sure, self.sure.candidates(rows)
        if self.method == "generate":
            raw, cut = match_summaries(sure, rows, candidates)
        else:
            raw, cut = sure.score(rows, candidates)
        calibration = self.calibration or Calibration()
        scores, chosen = (
            calibration.corrected(raw, sure.schema),
            calibration.decide(raw, sure.schema),
        )
        labels = [sure.schema.labels[number] for number in chosen.tolist()]
        return Answers(labels, scores[np.arange(len(rows)), chosen], cut, raw)

    def calibrate(self, dev: Sequence[Instance], share: float | None = None) -> Calibration:
        """Fit the calibration to these labelled rows.

        Returns the one that would be best if negatives made up `share` of them.
        """
        if not self.calibration:
            raise DsreError(
                "--dev", "it sets a calibration that these options do not use.", "Leave it out."
            )
        scored = self.sure.score(dev).probabilities, self.sure.label_numbers(dev), self.sure.schema
        if (fitted := calibrate(*scored)) == Calibration():
            raise DsreError("--dev", ONE_SIDED, "Give a fair sample of your rows, or leave it out.")
        self.calibration = fitted
        log.info(f"Calibrated on {len(dev):,} rows.")
        return fitted if share is None else calibrate(*scored, share)


def _whole(text: object, place: str) -> str:
    if not isinstance(text, str):
        cause = f"this is of the type {type(text).__name__}, and not a string."
        raise DsreError(place, cause, 'Put "" in the place of a missing text.')
    if re.search("[\ud800-\udfff]", text):
        raise DsreError(place, "the text holds half a surrogate pair.", "Decode it anew.")
    return text


def _checked(row: object) -> Instance:
    if not isinstance(row, Instance):
        cause = f"a row is of the type {type(row).__name__}."
        raise DsreError("rows", cause, "Give `dsre.Instance` objects, or the path of a file.")
    _whole(row.text, f"row {row.id}")
    subj, obj = (
        mention(row.text, (m.start, m.end), role, row.place or f"row {row.id}", m.type, m.entity)
        for role, m in (("subject", row.subj), ("object", row.obj))
    )
    return msgspec.structs.replace(row, subj=subj, obj=obj)


def load(model: PathArg, **options: Unpack[ScoringOptions]) -> Model:
    """A model folder, or a hub name for zero-shot use."""
    check_names(options, ScoringOptions)
    method = options.get("method", "trie")
    check_choice("method", method, Method)
    schema = schema_of(model, options.get("schema"))
    [dev] = read_gold([options.get("dev")], schema)
    sure = load_with(model, schema, options)
    if not sure.manifest.stages:
        log.info(
            f"dsre has not trained this model: it scores zero-shot, by the schema {schema.name}."
        )
    calibrated = options.get("calibration", True) and method == "trie"
    loaded = Model(sure, method, sure.manifest.calibration if calibrated else None)
    if dev:
        loaded.calibrate(dev)
    return loaded


def predict(model: PathArg, file: PathArg, **options: Unpack[ScoringOptions]) -> Table[Prediction]:
    """Label the rows of a file."""
    rows = read_instances(file)  # a bad file should not wait for the model
    return load(model, **options).predict(rows)
