"""A linear classifier that is trained only to watch the order in which it learns the rows."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

_MOST_MARGIN = 10.0
_STEPS_AN_EPOCH, _LARGEST_BATCH = 200, 2048


def margins_by_epoch(
    features: sparse.csr_array, labels: np.ndarray, groups: np.ndarray, epochs: int, seed: int
) -> Iterator[np.ndarray]:
    """For each epoch, each row's margin over its best rival, just before the row is trained on.

    A label's rivals are the other labels of its group (a pair of entity types). How common a
    label is in the group enters training as a fixed offset, and is left out of the margin. So the
    weights hold only what the wording says, and a rare label is not taken for a wrong one.
    """
    sizes = np.zeros((groups.max() + 1, labels.max() + 1), np.float32)
    np.add.at(sizes, (groups, labels), 1)
    with np.errstate(divide="ignore"):
        offsets = np.log(sizes)
    weights = np.zeros((features.shape[1], sizes.shape[1]), np.float32)
    squares = np.ones(features.shape[1], np.float32)  # Adagrad's sums, one for each feature
    batch_size = min(len(labels) // _STEPS_AN_EPOCH + 1, _LARGEST_BATCH)
    rate = 0.6 / len(labels) ** 0.25  # a quick learner gets the wrong labels by heart too
    random = np.random.default_rng(seed)
    for _ in range(epochs):
        margins = np.empty(len(labels), np.float32)
        order = random.permutation(len(labels))
        for rows in np.split(order, range(batch_size, len(order), batch_size)):
            used, batch = _compact(features[rows])
            own = (np.arange(len(rows)), labels[rows])
            scores, offset = batch @ weights[used], offsets[groups[rows]]

            rivals = np.where(np.isinf(offset), -np.inf, scores)
            rivals[own] = -np.inf
            margins[rows] = (scores[own] - rivals.max(axis=1)).clip(-_MOST_MARGIN, _MOST_MARGIN)

            scores += offset
            errors = np.exp(scores - scores.max(axis=1, keepdims=True))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[own] -= 1
            gradient = batch.T @ errors
            squares[used] += np.einsum("ij,ij->i", gradient, gradient)
            weights[used] -= gradient * (rate / np.sqrt(squares[used]))[:, None]
        yield margins


def _compact(batch: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The features that a batch uses, and the batch over just those."""
    used, columns = np.unique(batch.indices, return_inverse=True)
    values = np.ones(len(columns), np.float32)
    return used, sparse.csr_array((values, columns, batch.indptr), (batch.shape[0], len(used)))
