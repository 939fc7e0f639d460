"""The probe's view of a row: the words around and between two hidden names (Mintz et al. 2009)."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from dsre.database import Connection

_COLUMNS = 1 << 20
_WINDOW, _MOST_BETWEEN = 3, 30

# Other names and numbers are hidden too, so that only the wording is left.
_CONTEXTS = rf"""
CREATE OR REPLACE TEMP MACRO words(text) AS list_transform(
    regexp_extract_all(
        lower(regexp_replace(regexp_replace(
            regexp_replace(text, '-[LR][RSC]B-', '(', 'g'), '\d+', '0', 'g'
        ), '( \p{{Lu}}[\pL.]*)+', ' nameof', 'g')),
        '[\pL\pN]+|\S'
    ), lambda word: hash(word)
);
SELECT hash(subj_type, obj_type, subj_start < obj_start) AS frame,
    words(text[1:least(subj_start, obj_start)])[-{_WINDOW}:] AS before,
    words(text[least(subj_end, obj_end) + 1:greatest(subj_start, obj_start)]) AS inside,
    words(text[greatest(subj_end, obj_end) + 1:])[:{_WINDOW}] AS after,
    instance
FROM instances JOIN sentences USING (sentence)
"""


class _Words(NamedTuple):
    rows: np.ndarray
    hashes: np.ndarray
    from_start: np.ndarray
    from_end: np.ndarray
    lengths: np.ndarray  # of each row

    @classmethod
    def of(cls, lists: pa.Array) -> "_Words":
        lengths = lists.value_lengths().to_numpy().astype(np.int64)
        rows = np.arange(len(lists)).repeat(lengths)
        from_start = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
        return cls(
            rows, lists.flatten().to_numpy(), from_start, lengths[rows] - 1 - from_start, lengths
        )


def _mix(*parts: np.ndarray | int) -> np.ndarray:
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = (mixed ^ np.asarray(part).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(31)
    return mixed


def _batch_features(batch: pa.RecordBatch) -> sparse.csr_array:
    frame = batch["frame"].to_numpy()
    before, inside, after = (_Words.of(batch[name]) for name in ("before", "inside", "after"))
    every_row = np.arange(len(frame))
    phrase = np.zeros(len(frame), np.uint64)
    np.add.at(phrase, inside.rows, _mix(inside.hashes, inside.from_start))
    near = np.minimum(inside.from_start, inside.from_end) < _MOST_BETWEEN // 2
    pairs = np.flatnonzero(near & (inside.from_end > 0))
    first, last = inside.from_start < _WINDOW, inside.from_end < _WINDOW

    def placed(
        words: _Words, kept: np.ndarray | slice, place: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        return words.rows[kept], words.hashes[kept], place[kept], frame[words.rows[kept]]

    groups = [
        (every_row, frame, np.log2(inside.lengths + 1).astype(np.int64)),
        (every_row, frame, phrase),
        (inside.rows[near], inside.hashes[near]),
        (inside.rows[pairs], inside.hashes[pairs], inside.hashes[pairs + 1]),
        placed(inside, first, inside.from_start),
        placed(inside, last, inside.from_end),
        placed(before, slice(None), before.from_end),
        placed(after, slice(None), after.from_start),
    ]
    rows = np.concatenate([group[0] for group in groups]).astype(np.int32)
    hashes = np.concatenate([_mix(kind + 1, *group[1:]) for kind, group in enumerate(groups)])
    cells = (rows, (hashes % np.uint64(_COLUMNS)).astype(np.int32))
    return sparse.csr_array((np.ones(len(rows), bool), cells), (len(frame), _COLUMNS))


def context_features(db: Connection) -> sparse.csr_array:
    """[instance, feature], true where the row has the feature."""
    parts, instances = [], []
    for batch in db.sql(_CONTEXTS).to_arrow_reader(50_000):
        parts.append(_batch_features(batch))
        instances.append(batch["instance"].to_numpy())
    features = sparse.vstack(parts, format="csr")
    del parts
    # A rare feature mostly helps the probe to learn its rows by heart.
    fewest_rows = np.clip(features.shape[0] // 4000, 3, 50)
    common = np.flatnonzero(features.count_nonzero(axis=0) >= fewest_rows)
    return features[:, common][np.argsort(np.concatenate(instances))]
