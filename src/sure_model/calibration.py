"""The paper's section 3.4: answer "no relation" when its probability is above a threshold."""

from typing import NamedTuple

import numpy as np


class Calibration(NamedTuple):
    threshold: float | None  # None: take the most probable label
    micro_f1: float


def decide(probabilities: np.ndarray, negative: int | None, threshold: float | None) -> np.ndarray:
    """Each row's label. `negative` is the column of "no relation", if there is one."""
    if negative is None or threshold is None:
        return np.asarray(probabilities.argmax(axis=1))
    positives = probabilities.copy()
    positives[:, negative] = 0
    abstains = (probabilities[:, negative] > threshold) | (positives.max(axis=1) == 0)
    return np.asarray(np.where(abstains, negative, positives.argmax(axis=1)))


def row_weights(gold: np.ndarray, negative: int | None, share: float | None) -> np.ndarray:
    """With a `share`, each negative counts so that together they make up that much."""
    is_negative = gold == negative
    if share is None or is_negative.all() or not is_negative.any():
        return np.ones(len(gold))
    return np.asarray(np.where(is_negative, share / (1 - share) * (1 / is_negative.mean() - 1), 1))


def micro_f1(
    predicted: np.ndarray, gold: np.ndarray, negative: int | None, share: float | None = None
) -> float:
    hits = ((predicted == gold) & (gold != negative)).sum()
    answers = row_weights(gold, negative, share)[predicted != negative].sum()
    return float(200 * hits / max(answers + (gold != negative).sum(), 1))


def uncalibrated(
    probabilities: np.ndarray, gold: np.ndarray, negative: int | None, share: float | None = None
) -> Calibration:
    return Calibration(None, micro_f1(decide(probabilities, negative, None), gold, negative, share))


def calibrate(
    probabilities: np.ndarray, gold: np.ndarray, negative: int | None, share: float | None = None
) -> Calibration:
    """The threshold with the best micro-F1, if any beats taking the most probable label."""
    plain = uncalibrated(probabilities, gold, negative, share)
    if negative is None or len(np.unique(gold == negative)) < 2:
        return plain  # rows of one kind would push the threshold to an extreme
    order = np.argsort(probabilities[:, negative])
    doubt = probabilities[order, negative].astype(np.float64)
    guesses = decide(probabilities[order], negative, np.inf)
    answered = guesses != negative
    hits = np.cumsum(answered & (guesses == gold[order]))
    answers = np.cumsum(answered * row_weights(gold, negative, share)[order])
    f1 = 200 * hits / (answers + (gold != negative).sum())
    following = np.append(doubt[1:], 1.0)
    best = np.where(following > doubt, f1, -1).argmax()  # no threshold can split a tie
    if f1[best] <= plain.micro_f1:
        return plain
    return Calibration(float(doubt[best] + following[best]) / 2, float(f1[best]))
