"""Context against names (Peng et al. 2020): rows with part of their evidence taken away."""

from collections.abc import Callable

from msgspec.structs import replace

from corpora.records import Instance, Mention
from corpora.schema import Schema

_BLANKS = ("X", "Y")


def _rewritten(row: Instance, names: tuple[str, str], context: bool, types: bool) -> Instance:
    """The row with new names. Without context, they stand side by side in their order."""
    mentions = (row.subj, row.obj)
    text, done, spans = "", 0, {}
    for role in sorted((0, 1), key=lambda role: mentions[role].start):
        mention = mentions[role]
        text += row.text[done : mention.start] if context else " " * bool(text)
        spans[role] = Mention(
            len(text), len(text) + len(names[role]), mention.type if types else None
        )
        text, done = text + names[role], max(done, mention.end)
    return replace(
        row, text=text + (row.text[done:] if context else ""), subj=spans[0], obj=spans[1]
    )


def ablations(schema: Schema) -> dict[str, Callable[[Instance], Instance]]:
    def type_names(row: Instance) -> tuple[str, str]:
        subj, obj = (schema.type_word(m.type or "entity") for m in (row.subj, row.obj))
        return subj, obj

    return {
        "context and types": lambda row: _rewritten(row, type_names(row), True, True),
        "context only": lambda row: _rewritten(row, _BLANKS, True, False),
        "names only": lambda row: _rewritten(row, (row.subject, row.object), False, False),
        "types only": lambda row: _rewritten(row, type_names(row), False, True),
    }
