"""Rows as other tools take them. Each layout keeps enough to be read back unchanged."""

import re
from bisect import bisect_left
from itertools import pairwise
from typing import Any

from corpora.records import Instance, Mention

_TOKEN = re.compile(
    r"['’]s\b|(?:[A-Za-z]\.){2,}|-[LR][RSC]B-|``|''|\d+(?:[.,:]\d+)+|\w+(?:-\w+)*|\S"
)


def flat(row: Instance) -> dict[str, Any]:
    """The columns of `silver`. Offsets count characters and exclude the end."""
    record = _described(row) | {"subject": row.subject, "object": row.object}
    for role, mention in (("subj", row.subj), ("obj", row.obj)):
        record |= {f"{role}_start": mention.start, f"{role}_end": mention.end}
        record |= {f"{role}_type": mention.type, f"{role}_id": mention.entity}
    return record


def tacred(row: Instance) -> dict[str, Any]:
    """Tokens also break at the edges of the two names. `text` keeps the original spacing."""
    subj, obj = row.subj, row.obj
    edges = sorted({0, subj.start, subj.end, obj.start, obj.end, len(row.text)})
    tokens = [token for part in pairwise(edges) for token in _TOKEN.finditer(row.text, *part)]
    starts = [token.start() for token in tokens]
    record = flat(row) | {"token": [token[0] for token in tokens]}
    for role, mention in (("subj", subj), ("obj", obj)):
        record[f"{role}_start"] = bisect_left(starts, mention.start)
        record[f"{role}_end"] = bisect_left(starts, mention.end) - 1
    return record


def opennre(row: Instance) -> dict[str, Any]:
    def entity(mention: Mention, name: str) -> dict[str, Any]:
        span = [mention.start, mention.end]
        return {"name": name, "id": mention.entity, "type": mention.type, "pos": span}

    return _described(row) | {"h": entity(row.subj, row.subject), "t": entity(row.obj, row.object)}


def _described(row: Instance) -> dict[str, Any]:
    return {"id": row.id, "document": row.document, "text": row.text, "relation": row.relation}
