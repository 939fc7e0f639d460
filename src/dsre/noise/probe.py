"""A linear classifier that is trained only to watch the order in which it learns the rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

MOST_MARGIN = 10.0
_STEPS_AN_EPOCH, _LARGEST_BATCH = 100, 2048


class Lesson(NamedTuple):
    features: sparse.csr_array
    labels: np.ndarray
    groups: np.ndarray  # a label's rivals are the other labels of its group: a pair of types
    emphasis: np.ndarray  # how much each row counts
    negative: int


class Epoch(NamedTuple):
    """For each row, just before it is trained on."""

    margins: np.ndarray  # log odds of its label against the best rival
    over_negative: np.ndarray  # and against no relation
    rivals: np.ndarray


def epochs_of(
    lesson: Lesson, start: np.ndarray, epochs: int, seed: int, wording_alone: bool
) -> Iterator[Epoch]:
    """Train from the weights `start`, which are [feature, label].

    How common a label is in its group enters training as a fixed offset, so that the weights hold
    only what the wording says. With `wording_alone` the margins leave the offset out, and a rare
    label is not taken for a wrong one.
    """
    features, labels, groups, emphasis, negative = lesson
    sizes = np.zeros((groups.max() + 1, start.shape[1]), np.float32)
    np.add.at(sizes, (groups, labels), emphasis)
    with np.errstate(divide="ignore"):
        offsets = np.log(sizes)
    counted = np.where(sizes > 0, 0, offsets) if wording_alone else offsets
    weights = start.copy()
    squares = np.ones(features.shape[1], np.float32)  # Adagrad's sums, one for each feature
    batch_size = min(len(labels) // _STEPS_AN_EPOCH + 1, _LARGEST_BATCH)
    rate = 0.6 / len(labels) ** 0.25  # a quick learner gets the wrong labels by heart too
    random = np.random.default_rng(seed)
    for _ in range(epochs):
        seen = Epoch(*(np.empty(len(labels), kind) for kind in (np.float32, np.float32, np.int32)))
        order = random.permutation(len(labels))
        for rows in np.split(order, range(batch_size, len(order), batch_size)):
            used, batch = _compact(features[rows])
            own = (np.arange(len(rows)), labels[rows])
            scores = batch @ weights[used]

            rivals = scores + counted[groups[rows]]
            own_scores, rivals[own] = rivals[own], -np.inf
            seen.margins[rows] = (own_scores - rivals.max(axis=1)).clip(-MOST_MARGIN, MOST_MARGIN)
            seen.over_negative[rows] = scores[own] - scores[:, negative]
            seen.rivals[rows] = rivals.argmax(axis=1)

            scores += offsets[groups[rows]]
            errors = np.exp(scores - scores.max(axis=1, keepdims=True))
            errors /= errors.sum(axis=1, keepdims=True)
            errors[own] -= 1
            gradient = batch.T @ (errors * emphasis[rows, None])
            squares[used] += np.einsum("ij,ij->i", gradient, gradient)
            weights[used] -= gradient * (rate / np.sqrt(squares[used]))[:, None]
        yield seen


def _compact(batch: sparse.csr_array) -> tuple[np.ndarray, sparse.csr_array]:
    """The features that a batch uses, and the batch over just those."""
    used, columns = np.unique(batch.indices, return_inverse=True)
    values = np.ones(len(columns), np.float32)
    return used, sparse.csr_array((values, columns, batch.indptr), (batch.shape[0], len(used)))
