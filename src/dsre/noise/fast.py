"""The fast probe's evidence on every row of a database."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from corpora.progress import progress
from corpora.records import Instance
from corpora.schema import Schema
from dsre import database, stored_rows
from dsre.noise.contrast import contrast_rows
from dsre.noise.features import Features, context_features
from dsre.noise.probe import MOST_MARGIN, Lesson, epochs_of

_GOLD_EMPHASIS = 5
_MOST_CONTRAST_ROWS = 100_000

# Log odds that a label is right. These were rounded from a fit on half of two checked sets.
_POSITIVE_START, _NEGATIVE_START = -0.3, 1.0
_PER_MARGIN, _PER_NAME_BETWEEN = 0.35, -0.6
_WITH_A_CUE = 1.8
_WHERE_CUES_ARE_LISTED = -0.6  # then the lack of one tells against the label

# Rows of the type pairs in which under a tenth are negatives.
_LACKING_CONTRAST = f"""
SELECT * FROM instances
SEMI JOIN (
    SELECT subj_type AS s, obj_type AS o FROM instances GROUP BY ALL
    HAVING avg((relation = $negative)::INTEGER) < 0.1
) ON subj_type IS NOT DISTINCT FROM s AND obj_type IS NOT DISTINCT FROM o
WHERE relation != $negative ORDER BY hash(instance), instance LIMIT {_MOST_CONTRAST_ROWS}"""


class Evidence(NamedTuple):
    """Arrays with one entry for each instance, in their order."""

    instances: np.ndarray
    labels: np.ndarray
    rivals: np.ndarray  # the label that the probe likes best after the row's own
    margins: np.ndarray  # [epoch, instance]
    log_odds: np.ndarray  # that the label is right
    rival_log_odds: np.ndarray  # that its rival is
    features: sparse.csr_array


def gather(
    db: database.Connection,
    schema: Schema,
    gold: Sequence[Instance],
    epochs: int,
    seed: int,
    plain: bool,
) -> Evidence:
    """A `plain` probe, as FineCL's, starts from nothing and is set no rows for contrast."""
    negative = str(schema.no_relation)
    lacking = () if plain else stored_rows.read(db, _LACKING_CONTRAST, {"negative": negative})
    added = [*gold, *contrast_rows(lacking, negative, seed)]
    stored_rows.write_temporary(db, "added_rows", added)
    del added
    numbered = {"relation": schema.labels, "label": np.arange(len(schema.labels))}
    db.register("labels", pa.table(numbered))
    database.run_step(db, "probed")
    columns = db.sql(
        """SELECT position, label, dense_rank() OVER (ORDER BY subj_type, obj_type) - 1 AS types
        FROM probed ORDER BY position"""
    ).fetchnumpy()
    positions, labels, groups = (np.asarray(column) for column in columns.values())
    [size] = database.first_row(db, "SELECT count(*) FROM instances")
    emphasis = np.ones(len(labels), np.float32)
    emphasis[size : size + len(gold)] = _GOLD_EMPHASIS

    features = context_features(db, schema)
    lesson = Lesson(features.matrix, labels, groups, emphasis, schema.labels.index(negative))
    start = features.cues * (not plain)
    margins, leads = np.empty((epochs, size), np.float32), np.zeros((2, size))
    # Early epochs tell the most: given time, the probe learns the wrong labels too.
    shares = 0.6 ** np.arange(epochs) / (0.6 ** np.arange(epochs)).sum()
    passes = epochs_of(lesson, start, epochs, seed, wording_alone=not plain)
    for number, epoch in enumerate(progress("Weighing", epochs, "epochs", passes)):
        margins[number] = epoch.margins[:size]
        contrast = epoch.over_negative[:size].clip(-MOST_MARGIN, MOST_MARGIN)
        leads += shares[number] * np.stack([margins[number], contrast])
    # A label that is alone in its group is learned at once, which tells nothing.
    kinds = np.bincount(np.unique(groups * len(schema.labels) + labels) // len(schema.labels))
    margin, contrast = leads * (kinds[groups[:size]] > 1)
    labels, rivals = labels[:size], epoch.rivals[:size]
    own = _log_odds(schema, features, labels, margin, contrast)
    rival = _log_odds(schema, features, rivals, -margin, contrast - margin)
    # No relation is only as likely as its rival is not, so a cue tells against it too.
    own = np.where(labels == lesson.negative, np.minimum(own, -rival), own)
    return Evidence(positions[:size], labels, rivals, margins, own, rival, features.matrix)


def _log_odds(
    schema: Schema, features: Features, labels: np.ndarray, margin: np.ndarray, contrast: np.ndarray
) -> np.ndarray:
    """That these labels are right, given their leads over the best rival and over no relation."""
    rows = np.arange(len(labels))
    lists_cues = np.array([bool(relation.cues) for relation in schema.relations.values()])
    wording = (
        _WITH_A_CUE * features.cued[rows, labels]
        + _WHERE_CUES_ARE_LISTED * lists_cues[labels]
        + _PER_NAME_BETWEEN * np.log1p(features.names_between[rows])
    )
    log_odds: np.ndarray = np.where(
        labels == schema.labels.index(str(schema.no_relation)),
        _NEGATIVE_START + _PER_MARGIN * 2 * margin,
        _POSITIVE_START + wording + _PER_MARGIN * (margin + contrast),
    )
    return log_odds
