"""From the model's probabilities to answers, by what dev rows show of its leanings.

Silver labels are mixed otherwise than gold ones, and a few gold rows make a model too sure. A slope
and a bias for each label undo both. The threshold follows from the corrected probabilities, which
is steadier on a small dev set than trying thresholds on it, as the paper's section 3.4 does.
"""

from collections.abc import Mapping
from typing import Annotated

import msgspec
import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import softmax

from corpora.schema import Schema

_BIAS_PENALTY = 2.0  # a label that dev says little about keeps a bias near 0
_LEAST_SLOPE = 0.05  # so that the order of rows stays the model's
_FOLDS = 4
ONE_SIDED = "the rows whose types allow their label are all of one kind, such as all no relation."


class Calibration(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """With no arguments, it changes nothing and takes the most probable label."""

    slope: Annotated[float, msgspec.Meta(gt=0)] = 1.0
    biases: Mapping[str, float] = {}
    # The probability above which a relation is answered.
    threshold: Annotated[float, msgspec.Meta(ge=0, le=1)] | None = None

    def corrected(self, probabilities: np.ndarray, schema: Schema) -> np.ndarray:
        """[row, label]. A label that was ruled out stays at 0."""
        if self.slope == 1 and not self.biases:
            return probabilities
        biases = np.array([self.biases.get(label, 0.0) for label in schema.labels])
        return np.asarray(softmax(self.slope * _logs(probabilities) + biases, axis=1))

    def decide(self, probabilities: np.ndarray, schema: Schema) -> np.ndarray:
        """Each row's label."""
        corrected = self.corrected(probabilities, schema)
        if schema.negative is None or self.threshold is None:
            return np.asarray(corrected.argmax(axis=1))
        relations = _relations_of(corrected, schema.negative)
        answered = relations.max(axis=1) > self.threshold
        return np.asarray(np.where(answered, relations.argmax(axis=1), schema.negative))


def calibrate(
    probabilities: np.ndarray, gold: np.ndarray, schema: Schema, share: float | None = None
) -> Calibration:
    """Fit to labelled rows. With a `share`, for data of which negatives make up that much."""
    negative = schema.negative
    allowed = probabilities > 0
    telling = allowed[np.arange(len(gold)), gold] & (allowed.sum(axis=1) > 1)
    if len(np.unique((gold if negative is None else gold == negative)[telling])) < 2:
        return Calibration()  # rows of one kind would push the biases to an extreme
    slope, biases = _fitted(probabilities[telling], gold[telling])
    threshold = None
    if negative is not None:
        weights = np.ones(len(biases))
        weights[negative] = _negative_weight(gold, negative, share)
        chances = softmax(slope * _logs(probabilities) + biases, axis=1) * weights
        threshold = round(_best_threshold(chances, negative), 4)
        biases += np.log(weights)
    named = dict(zip(schema.labels, biases.round(4).tolist(), strict=True))
    return Calibration(round(slope, 4), named, threshold)


def held_out_answers(probabilities: np.ndarray, gold: np.ndarray, schema: Schema) -> np.ndarray:
    """Each row's label, calibrated on other rows only, so that dev's score is not flattered."""
    folds = np.random.default_rng(0).permutation(len(gold)) % _FOLDS  # files often have a rhythm
    answers = np.empty_like(gold)
    for fold in np.unique(folds):
        own = folds == fold
        fitted = calibrate(probabilities[~own], gold[~own], schema)
        answers[own] = fitted.decide(probabilities[own], schema)
    return answers


def micro_f1(
    predicted: np.ndarray, gold: np.ndarray, negative: int | None, share: float | None = None
) -> float:
    """With a `share`, each negative counts so that together they make up that much."""
    hits = ((predicted == gold) & (gold != negative)).sum()
    weights = np.where(gold == negative, _negative_weight(gold, negative, share), 1)
    answers = weights[predicted != negative].sum()
    return float(200 * hits / max(answers + (gold != negative).sum(), 1))


def _negative_weight(gold: np.ndarray, negative: int | None, share: float | None) -> float:
    is_negative = gold == negative
    if share is None or is_negative.all() or not is_negative.any():
        return 1.0
    weight = share / (1 - share) * (1 / is_negative.mean() - 1)
    return max(float(weight), 1e-9)  # its logarithm is taken


def _logs(probabilities: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(probabilities, dtype=np.float64))


def _relations_of(probabilities: np.ndarray, negative: int) -> np.ndarray:
    return np.asarray(probabilities * (np.arange(probabilities.shape[1]) != negative))


def _fitted(probabilities: np.ndarray, gold: np.ndarray) -> tuple[float, np.ndarray]:
    """The slope and biases that make the gold labels most likely."""
    rows, columns = np.nonzero(probabilities)  # types rule out most cells
    logs, right = _logs(probabilities[rows, columns]), columns == gold[rows]
    firsts, labels = np.searchsorted(rows, np.arange(len(gold))), probabilities.shape[1]
    start, penalties = np.r_[1.0, np.zeros(labels)], np.r_[1.0, np.full(labels, _BIAS_PENALTY)]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        logits = point[0] * logs + point[1:][columns]
        fitted = logits - np.logaddexp.reduceat(logits, firsts)[rows]
        excess, pull = np.exp(fitted) - right, penalties * (point - start)
        gradient = np.r_[excess @ logs, np.bincount(columns, excess, labels)]
        return pull @ (point - start) / 2 - fitted[right].sum(), gradient + pull

    best = minimize(loss, start, jac=True, bounds=[(_LEAST_SLOPE, None)] + [(None, None)] * labels)
    return float(best.x[0]), best.x[1:]


def _best_threshold(chances: np.ndarray, negative: int) -> float:
    """Half the best expected F1: a row above that raises F1 (Lipton et al. 2014).

    A row's chances sum to how much it counts.
    """
    relations, counts = _relations_of(chances, negative), chances.sum(axis=1)
    hits = relations.max(axis=1)
    order = np.argsort(-hits / counts)
    return float((np.cumsum(hits[order]) / (np.cumsum(counts[order]) + relations.sum())).max())
