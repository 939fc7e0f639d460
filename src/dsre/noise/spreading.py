"""From what costly models say of a sample to an estimate for every row."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from dsre.noise.fast import Evidence

_COLUMNS = 1 << 21
_ROWS_AT_ONCE = 50_000
_DAMPING = 8.0
_UNDAMPED = 8.0  # a feature with a larger value is damped less


def spread(fast: Evidence, places: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
    """The rows at `places` keep their log odds, and a ridge regression gives those of the rest.

    It learns by how much the sample differs from the fast probe, for each label and wording.
    """
    result = fast.log_odds.copy()
    if len(places) < len(result):
        weights = lsqr(_design(fast, places), log_odds - result[places], _DAMPING, iter_lim=60)[0]
        for rows in np.array_split(np.arange(len(result)), len(result) // _ROWS_AT_ONCE + 1):
            result[rows] += _design(fast, rows) @ weights
    result[places] = log_odds
    return result


def _design(fast: Evidence, rows: np.ndarray) -> sparse.csr_array:
    words, labels = fast.features[rows].tocoo(), fast.labels[rows].astype(np.int64)
    every, level = np.arange(len(rows)), np.full(len(rows), _UNDAMPED)
    stride = fast.features.shape[1] + 2
    cells = [
        (words.row, labels[words.row] * stride + words.col, np.ones(words.nnz)),
        (every, (labels + 1) * stride - 1, level),
        (every, (labels + 1) * stride - 2, fast.log_odds[rows]),
    ]
    row, column, value = (np.concatenate(part) for part in zip(*cells, strict=True))
    return sparse.csr_array((value, (row, column % _COLUMNS)), (len(rows), _COLUMNS))
