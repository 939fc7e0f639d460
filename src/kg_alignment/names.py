"""What can be told of a name without its context, worked out once for all its occurrences."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, pairwise
from typing import NamedTuple

import msgspec
import numpy as np

from kg_alignment.index import ALIAS_NAME, DEMONYM, LABEL, Index, Meaning

MODIFIERS = ("noun", "demonym")  # these may stand right beside a name
WELL_KNOWN = 20  # statements that point to an entity
_FAME_RATIO = 10
_CHARACTERS_AT_ONCE = 100_000  # so that the search's arrays stay in the processor's cache


class Reading(NamedTuple):
    meanings: tuple[Meaning, ...]
    unique: Meaning | None  # the one that stands far above the others


class Name(msgspec.Struct, gc=False):
    meanings: tuple[Meaning, ...]
    reading: Reading  # without the doubtful meanings
    doubtful: tuple[int, ...]  # entities that it stands for only where the document has them
    is_modifier: bool
    may_be_subject: bool


Hit = tuple[int, int, Name]  # start, end and name


def find_hits(index: Index, texts: Sequence[str]) -> Iterator[list[Hit]]:
    """The names in each text."""
    group, size = [], 0
    for number, text in enumerate(texts, 1):
        group.append(text)
        size += len(text)
        if size >= _CHARACTERS_AT_ONCE or number == len(texts):
            found = index.find_names("\n".join(group))
            offsets = [0, *accumulate(len(text) + 1 for text in group)]
            bounds = pairwise(np.searchsorted(found[:, 0], offsets).tolist())
            for part, offset, (first, stop) in zip(group, offsets, bounds, strict=False):
                part = part.replace("\xa0", " ")
                yield [
                    (start, end, _described(index, name, part[start:end]))
                    for start, end, name in (found[first:stop] - (offset, offset, 0)).tolist()
                ]
            group, size = [], 0


@lru_cache(1 << 17)
def _described(index: Index, number: int, written: str) -> Name:
    meanings = sure = index.meanings(number)
    # A one-word alias, such as "Europe" for the EU or "Union", is mostly something else.
    if written.istitle() and written.isalpha():
        sure = tuple(m for m in meanings if m.origin != ALIAS_NAME)
    return Name(
        meanings,
        reading(index, written, sure),
        tuple(m.entity for m in meanings if m.origin == ALIAS_NAME and sure is not meanings),
        bool(meanings) and index.rules.kinds[meanings[0].type] in MODIFIERS,
        any(m.type in index.rules.subject_types for m in sure),
    )


forget = _described.cache_clear


def reading(index: Index, written: str, meanings: tuple[Meaning, ...]) -> Reading:
    is_unique = meanings and _stands_alone(index.rules.kinds[meanings[0].type], written, meanings)
    return Reading(meanings, meanings[0] if is_unique else None)


def _stands_alone(kind: str, written: str, meanings: tuple[Meaning, ...]) -> bool:
    best = meanings[0]
    if best.origin == DEMONYM:
        return True
    if len(meanings) > 1 and (
        best.fame < _FAME_RATIO * (meanings[1].fame + 1)
        or (meanings[1].origin == LABEL and meanings[1].fame >= WELL_KNOWN and best.origin != LABEL)
    ):
        return False
    is_label, is_known = best.origin == LABEL, best.fame >= WELL_KNOWN
    if kind != "noun" and " " in written:
        return is_label or is_known
    return is_label and is_known and kind != "person"
