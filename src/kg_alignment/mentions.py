"""What linking finds in a sentence."""

from typing import Literal

import msgspec

# How a mention was linked, from the most certain way to the least.
Way = Literal[
    "link", "page", "seen", "neighbour", "unique", "tagger", "short", "pronoun", "literal"
]
UNLINKED = -1  # the target of a mention that no graph has placed


class Linked(msgspec.Struct, gc=False):
    start: int
    end: int
    type: str
    target: int  # an entity's number, or a literal's value
    way: Way


def is_free(start: int, end: int, taken: list[Linked]) -> bool:
    for other in taken:  # noqa: SIM110 (this is hot, and a generator takes three times as long)
        if start < other.end and other.start < end:
            return False
    return True
