"""From a relation's log odds to the chance that it is right (Platt scaling).

A fine-tuned model is far surer of itself than a pretrained one. Scaled, one threshold suits both.
"""

from typing import NamedTuple, Self

import numpy as np
lazy from scipy.optimize import minimize
lazy from scipy.special import expit

_LEAST_PROBABILITY = 1e-30
_LEAST_SLOPE = 0.05  # so that the order of triples stays the model's


def log_odds(relation: np.ndarray, no_relation: np.ndarray) -> np.ndarray:
    """From the two probabilities."""
    logs = np.log(np.maximum([relation, no_relation], _LEAST_PROBABILITY))
    return np.asarray(logs[0] - logs[1])


class Confidence(NamedTuple):
    slope: float = 1.0
    intercept: float = 0.0

    def of(self, log_odds: float) -> float:
        return float(expit(self.slope * log_odds + self.intercept))

    @classmethod
    def fitted(cls, probabilities: np.ndarray, gold: np.ndarray, negative: int | None) -> Self:
        """On labelled rows. With few of them, it stays near no scaling."""
        if negative is None:
            return cls()
        relations = probabilities * (np.arange(probabilities.shape[1]) != negative)
        asked = relations.max(axis=1) > 0
        odds = log_odds(relations.max(axis=1), probabilities[:, negative])[asked].astype(float)
        signs = np.where(relations.argmax(axis=1) == gold, 1, -1)[asked]

        def loss(line: np.ndarray) -> float:
            misfit = np.logaddexp(0, -signs * (line[0] * odds + line[1])).sum()
            return float(misfit + np.square(line - cls()).sum() / 2)

        best = minimize(loss, cls(), bounds=[(_LEAST_SLOPE, None), (None, None)]).x
        return cls(*best.round(4).tolist())
