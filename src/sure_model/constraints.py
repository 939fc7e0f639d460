"""Which labels compete for a row, given its entity types."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from corpora.records import Instance
from corpora.schema import Schema

# Subject type, object type, label, and the number of gold training rows with the three.
TypeCount = tuple[str | None, str | None, str, int]

_ROWS_TO_NARROW = 500
# A label that the schema forbids needs this much evidence, so that a mistyped row adds nothing.
_ROWS_TO_WIDEN, _SHARE_TO_WIDEN = 2, 0.005


def count_types(rows: Iterable[Instance]) -> list[TypeCount]:
    counts = Counter((row.subj.type, row.obj.type, str(row.relation)) for row in rows)
    return sorted(((*key, count) for key, count in counts.items()), key=str)


class Constraints:
    def __init__(self, schema: Schema, counts: Iterable[TypeCount]) -> None:
        self._schema = schema
        self._seen: dict[tuple[str | None, str | None], Counter[str]] = defaultdict(Counter)
        self._masks: dict[tuple[str | None, str | None], np.ndarray] = {}
        for subj_type, obj_type, label, count in counts:
            self._seen[subj_type, obj_type][label] += count

    def labels(self, subj_type: str | None, obj_type: str | None) -> list[str]:
        seen = self._seen[subj_type, obj_type]
        allowed = set(self._schema.allowed(subj_type, obj_type))
        if seen.total() >= _ROWS_TO_NARROW:
            allowed &= {*seen, self._schema.no_relation}
        enough = max(_ROWS_TO_WIDEN, _SHARE_TO_WIDEN * seen.total())
        allowed |= {label for label, count in seen.items() if count >= enough}
        return [label for label in self._schema.labels if label in allowed or not allowed]

    def candidates(self, rows: Sequence[Instance]) -> np.ndarray:
        """[row, label]: whether the label may be the row's answer."""
        pairs = [(row.subj.type, row.obj.type) for row in rows]
        for pair in set(pairs) - self._masks.keys():
            self._masks[pair] = np.isin(self._schema.labels, self.labels(*pair))
        masks = [self._masks[pair] for pair in pairs]
        return np.array(masks, bool).reshape(len(rows), len(self._schema.labels))
