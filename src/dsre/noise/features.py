"""The probe's view of a row: the words around and between two hidden names (Mintz et al. 2009)."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa
from scipy import sparse

from corpora.schema import PLACEHOLDER, Schema
from dsre.database import Connection

_COLUMNS = 1 << 20
_WINDOW, _MOST_BETWEEN = 3, 30
_BETWEEN = 0  # the kind of feature that says a word stands between the names
_FUNCTION_WORDS = re.compile(
    r"\b(?:the|an?|of|in|on|at|to|by|for|with|from|is|was|has|have|or|and|as|p\d+)\b"
)

_CONTEXTS = """
SELECT position, subj_start < obj_start AS forwards,
    stems(text[1:least(subj_start, obj_start)]) AS before,
    stems(text[least(subj_end, obj_end) + 1:greatest(subj_start, obj_start)]) AS inside,
    stems(text[greatest(subj_end, obj_end) + 1:]) AS after
FROM probed
"""


class Features(NamedTuple):
    matrix: sparse.csr_array  # [row, feature]: true where the row has the feature
    cues: np.ndarray  # [feature, label]: 1 where the feature is one of the label's cues
    cued: sparse.csr_array  # [row, label]: true where the row has one of the label's cues
    names_between: np.ndarray  # [row]


class _Words(NamedTuple):
    rows: np.ndarray
    hashes: np.ndarray
    from_start: np.ndarray
    from_end: np.ndarray
    lengths: np.ndarray  # of each row

    @classmethod
    def of(cls, lists: pa.Array) -> _Words:
        lengths = lists.value_lengths().to_numpy().astype(np.int64)
        rows = np.arange(len(lists)).repeat(lengths)
        from_start = np.arange(len(rows)) - (lengths.cumsum() - lengths)[rows]
        return cls(
            rows, lists.flatten().to_numpy(), from_start, lengths[rows] - 1 - from_start, lengths
        )


def context_features(db: Connection, schema: Schema) -> Features:
    """Of the view `probed`, in the order of its `position`."""
    cues = _cue_words(db, schema)
    [([a_name],)] = db.sql("SELECT stems(' Name')").fetchall()
    vocabulary, word_numbers = np.unique(cues.hashes, return_inverse=True)
    cue_labels = _marks(word_numbers, cues.rows, (len(vocabulary), len(schema.labels)))
    parts, cued, columns = [], [], []
    for batch in db.sql(_CONTEXTS).to_arrow_reader(20_000):
        before, inside, after = (_Words.of(batch[name]) for name in ("before", "inside", "after"))
        parts.append(_matrix(batch["forwards"].to_numpy(False), before, inside, after))
        rows = np.concatenate([before.rows, inside.rows, after.rows])
        words = np.concatenate([before.hashes, inside.hashes, after.hashes])
        is_cue = np.isin(words, vocabulary)
        found = vocabulary.searchsorted(words[is_cue])
        cued.append(_marks(rows[is_cue], found, (len(batch), len(vocabulary))) @ cue_labels)
        names = np.bincount(inside.rows[inside.hashes == a_name], minlength=len(batch))
        columns.append(np.stack([batch["position"].to_numpy(), names]))
    positions, names = np.concatenate(columns, axis=1)
    order, matrix = np.argsort(positions), sparse.vstack(parts, format="csr")
    del parts

    # A rare feature mostly helps the probe to learn its rows by heart.
    kept = matrix.count_nonzero(axis=0) >= np.clip(len(order) // 4000, 3, 50)
    cue_columns = _column(_BETWEEN, cues.hashes)
    kept[cue_columns] = True
    known = np.zeros((kept.sum(), len(schema.labels)), np.float32)
    known[(kept.cumsum() - 1)[cue_columns], cues.rows] = 1
    matrix = matrix[:, np.flatnonzero(kept)]
    return Features(matrix[order], known, sparse.vstack(cued, format="csr")[order], names[order])


def _marks(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    cells = (rows.astype(np.int32), columns.astype(np.int32))
    return sparse.csr_array((np.ones(len(rows), bool), cells), shape)


def _cue_words(db: Connection, schema: Schema) -> _Words:
    """For each label, the words of its template and its cues."""
    texts = []
    for label, relation in schema.relations.items():
        text = " ".join([PLACEHOLDER.sub("", relation.template), *relation.cues]).lower()
        words = re.findall(r"[^\W\d_]+", _FUNCTION_WORDS.sub("", text))
        texts.append("" if label == schema.no_relation else " ".join(words))
    query = "SELECT stems(text) FROM unnest(?::VARCHAR[]) WITH ORDINALITY AS t(text, n) ORDER BY n"
    return _Words.of(db.sql(query, params=[texts]).to_arrow_table()[0].combine_chunks())


def _mix(*parts: np.ndarray | int) -> np.ndarray:
    mixed = np.zeros(1, np.uint64)
    for part in parts:
        mixed = (mixed ^ np.asarray(part).astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(31)
    return mixed


def _column(kind: int, *parts: np.ndarray) -> np.ndarray:
    return np.asarray(_mix(kind + 1, *parts) % np.uint64(_COLUMNS), np.int32)


def _matrix(
    forwards: np.ndarray, before: _Words, inside: _Words, after: _Words
) -> sparse.csr_array:
    """Types are left out, so that what typed rows teach holds for untyped ones."""
    every_row = np.arange(len(forwards))
    phrase = np.zeros(len(forwards), np.uint64)
    np.add.at(phrase, inside.rows, _mix(inside.hashes, inside.from_start))
    near = np.minimum(inside.from_start, inside.from_end) < _MOST_BETWEEN // 2
    pairs = np.flatnonzero(near & (inside.from_end > 0))

    def placed(words: _Words, place: np.ndarray) -> tuple[np.ndarray, ...]:
        kept = place < _WINDOW
        return words.rows[kept], words.hashes[kept], place[kept], forwards[words.rows[kept]]

    groups = [
        (inside.rows[near], inside.hashes[near]),
        (every_row, forwards, np.log2(inside.lengths + 1).astype(np.int64)),
        (every_row, forwards, phrase),
        (inside.rows[pairs], inside.hashes[pairs], inside.hashes[pairs + 1]),
        placed(inside, inside.from_start),
        placed(inside, inside.from_end),
        placed(before, before.from_end),
        placed(after, after.from_start),
    ]
    rows = np.concatenate([group[0] for group in groups])
    columns = np.concatenate([_column(kind, *group[1:]) for kind, group in enumerate(groups)])
    return _marks(rows, columns, (len(forwards), _COLUMNS))
