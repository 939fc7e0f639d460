"""SuRE as the probe: it learns a sample beside a judge, and the result is spread to the rest."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace
from scipy.special import expit

from corpora.files import PathArg
from corpora.progress import log
from corpora.records import Instance
from corpora.schema import Schema
from dsre import database, stored_rows
from dsre.defaults import CPU_PROBE_ROWS, GPU_PROBE_ROWS
from dsre.noise.fast import Evidence
from dsre.noise.judge import Judge
from dsre.noise.probe import MOST_MARGIN
from dsre.noise.spreading import spread
from sure_model.model import SureModel
from sure_model.options import Settings
from sure_model.training import RowList, train

# Log odds that a label is right, rounded from a fit on half of two checked sets.
_PER_FAST_PROBE, _PER_OPINION, _PER_MARGIN = 0.8, 0.4, 0.1
_MAX_LENGTH, _BATCH_ROWS = 64, 32

# Each label and pair of types gets a share that grows with the square root of its size.
_SAMPLE = """FROM (
    SELECT *, row_number() OVER (stratum ORDER BY hash(instance, $seed), instance) - 1 AS turn,
        count(*) OVER stratum AS size
    FROM instances WINDOW stratum AS (PARTITION BY relation, subj_type, obj_type)
) ORDER BY turn / sqrt(size), hash(instance, $seed) LIMIT $size"""


class Verdict(NamedTuple):
    evidence: Evidence  # with SuRE's margins for the sample, and new log odds for all
    opinions: np.ndarray  # [instance]: the judge's log odds for the label, or NaN
    sampled: np.ndarray  # [instance]


class _Learner(SureModel):
    """Each row has its own candidates, which are found by its id."""

    chosen: np.ndarray

    def candidates(self, rows: Sequence[Instance], constrained: bool = True) -> np.ndarray:
        return self.chosen[[int(row.id) for row in rows]]


class SureProbe:
    """Making one loads the models, so that a wrong name is found before any long work."""

    def __init__(self, schema: Schema, model: PathArg | None, judge: PathArg | None) -> None:
        self._schema, self._negative = schema, schema.labels.index(str(schema.no_relation))
        self._judge = Judge(str(judge)) if judge else None
        self._model = _Learner.load(model, schema=schema, max_length=_MAX_LENGTH)
        self.default_rows = CPU_PROBE_ROWS if self._model.device.type == "cpu" else GPU_PROBE_ROWS

    def weigh(
        self,
        db: database.Connection,
        fast: Evidence,
        gold: Sequence[Instance],
        size: int,
        seed: int,
        plain: bool,
    ) -> Verdict:
        """A `plain` probe, as FineCL's, learns the labels as they are, against all others."""
        rows = list(stored_rows.read(db, _SAMPLE, {"size": size, "seed": seed}))
        places = np.searchsorted(fast.instances, [row.id for row in rows])
        log.info(f"Probing {len(rows):,} of {len(fast.instances):,} rows.")
        labels = fast.labels[places]
        # A relation is set against no relation, and no relation against the likeliest relation.
        others = np.where(labels == self._negative, fast.rivals[places], self._negative)
        opinions = self._opinions(rows, labels, others)
        belief = np.where(
            np.isnan(opinions),
            fast.log_odds[places],
            # Systematic noise makes the fast probe sure of itself, so the judge must outweigh it.
            _PER_FAST_PROBE * fast.log_odds[places].clip(max=1.5) + _PER_OPINION * opinions,
        )
        if plain:
            taught, candidates = rows, self._against_all(rows)
        else:
            taught = self._as_believed(rows, np.where(belief > 0, labels, others), belief)
            candidates = np.zeros((len(rows), len(self._schema.labels)), bool)
            candidates[np.arange(len(rows)), [labels, others]] = True
        margins = fast.margins.copy()
        margins[:, places] = self._margins(taught, candidates, labels, gold, len(margins), seed)

        belief += _PER_MARGIN * margins[:, places].mean(axis=0)
        log_odds = spread(fast, places, belief)
        all_opinions = np.full(len(log_odds), np.nan)
        all_opinions[places] = opinions
        sampled = np.isin(np.arange(len(log_odds)), places)
        rival = np.where(fast.labels == self._negative, -log_odds, fast.rival_log_odds)
        evidence = fast._replace(margins=margins, log_odds=log_odds, rival_log_odds=rival)
        return Verdict(evidence, all_opinions, sampled)

    def _opinions(self, rows: list[Instance], labels: np.ndarray, others: np.ndarray) -> np.ndarray:
        opinions, names = np.full(len(rows), np.nan), self._schema.labels
        if self._judge:
            is_negative = labels == self._negative
            claimed = np.where(is_negative, others, labels)
            is_worded = np.array([self._schema.is_worded(name) for name in names])
            asked = np.flatnonzero(is_worded[claimed] & (claimed != self._negative))
            claims = [replace(rows[row], relation=names[claimed[row]]) for row in asked]
            entailed = self._judge.log_odds(claims, self._schema)
            opinions[asked] = np.where(is_negative[asked], -entailed, entailed)
        return opinions

    def _as_believed(
        self, rows: list[Instance], labels: np.ndarray, belief: np.ndarray
    ) -> list[Instance]:
        """Labels that look wrong are turned round, so that SuRE is not taught the noise."""
        sureness = 2 * expit(np.abs(belief)) - 1
        return [
            replace(row, relation=self._schema.labels[label], weight=weight)
            for row, label, weight in zip(rows, labels, sureness.tolist(), strict=True)
        ]

    def _against_all(self, rows: Sequence[Instance]) -> np.ndarray:
        return self._model.constraints.candidates(rows)

    def _margins(
        self,
        rows: list[Instance],
        candidates: np.ndarray,
        labels: np.ndarray,
        gold: Sequence[Instance],
        epochs: int,
        seed: int,
    ) -> np.ndarray:
        """[epoch, row]: log odds of `labels` against the best rival, in the training pass."""
        margins = np.zeros((epochs, len(rows)), np.float32)

        def record(epoch: int, batch: list[Instance], log_probabilities: np.ndarray) -> None:
            for row, scores in zip(batch, log_probabilities, strict=True):
                if (number := int(row.id)) < len(rows):
                    own, scores[labels[number]] = scores[labels[number]], -np.inf
                    margins[epoch - 1, number] = own - scores.max()

        self._model.chosen = np.concatenate([candidates, self._against_all(gold)])
        numbered = RowList(replace(row, id=number) for number, row in enumerate([*rows, *gold]))
        batch_size = min(_BATCH_ROWS, len(numbered) // 16 + 1)
        settings = Settings(epochs, batch_size, loss="fork", freeze="encoder", seed=seed)
        with tempfile.TemporaryDirectory() as scratch:
            train(self._model, numbered, [], settings, Path(scratch) / "state", watch=record)
        return margins.clip(-MOST_MARGIN, MOST_MARGIN)
