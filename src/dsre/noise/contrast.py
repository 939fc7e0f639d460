"""Made-up `no_relation` rows, for data that has none to set its labels against."""

import random
import re
from collections.abc import Iterable, Iterator

from msgspec.structs import replace

from corpora.records import Instance

_NAME = re.compile(r"(?<![\w-])(?:[A-ZÀ-Þ][\w.'-]*(?: [A-ZÀ-Þ][\w.'-]*)*|\d{4})")
_LONG_WORD = re.compile(r"\w{5,}")


def contrast_rows(rows: Iterable[Instance], label: str, seed: int) -> Iterator[Instance]:
    """Each row with one of its entities swapped for another name of the sentence."""
    chance = random.Random(seed)
    for row in rows:
        if others := _free_spans(_NAME, row) or _free_spans(_LONG_WORD, row):
            start, end = chance.choice(others)
            role = chance.choice(("subj", "obj"))
            moved = replace(getattr(row, role), start=start, end=end)
            yield replace(row, relation=label, **{role: moved})


def _free_spans(pattern: re.Pattern[str], row: Instance) -> list[tuple[int, int]]:
    # The first word has its capital whether it is a name or not.
    spans = (match.span() for match in pattern.finditer(row.text, 1))
    return [
        (start, end)
        for start, end in spans
        if all(end <= mention.start or mention.end <= start for mention in (row.subj, row.obj))
    ]
