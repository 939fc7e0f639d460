"""From the spans that files give to checked character offsets."""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from corpora.errors import DsreError
from corpora.records import Instance, Mention

_LOOSE_MARK = re.compile(r" (?:[,;:(]|-LRB-)$")
# Where every end is one too far, such marks close about 60% of news rows, and else almost none.
_MOST_LOOSE_SHARE, _LEAST_LOOSE_ROWS = 0.25, 5


def laid_out(tokens: list[str], text: str | None = None) -> tuple[str, list[int]]:
    """A text and where each token starts in it: `text` if it holds them, or them with spaces."""
    if text is not None and "".join(text.split()) == "".join(tokens):
        starts, end = [], 0
        for token in tokens:
            starts.append(text.find(token, end))
            end = starts[-1] + len(token)
        if -1 not in starts:
            return text, starts
    return " ".join(tokens), [0, *accumulate(len(token) + 1 for token in tokens)]


def token_span(
    tokens: list[str],
    starts: list[int],
    start: int,
    end: int,
    role: str,
    place: str,
    *,
    inclusive: bool,
) -> tuple[int, int]:
    """The characters that a span of tokens takes up."""
    stop = end + inclusive
    if not 0 <= start < stop <= len(tokens):
        if inclusive and stop == len(tokens) + 1:
            fix = "If these ends are exclusive, take 1 from each."
        elif not inclusive and start == stop:
            fix = "If these ends are inclusive, add 1 to each."
        else:
            fix = "If these are character offsets, convert them to token positions."
        raise DsreError(
            place,
            f"the {role} span [{start}, {end}{']' if inclusive else ')'} "
            + ("is empty." if start >= stop else f"is outside the {len(tokens)} tokens."),
            f"Spans in this format count tokens from 0 and {'in' if inclusive else 'ex'}clude the"
            f" end. {fix}",
        )
    return starts[start], starts[stop - 1] + len(tokens[stop - 1])


def mention(
    text: str,
    span: tuple[int, int],
    role: str,
    place: str,
    type: str | None = None,
    entity: str | None = None,
) -> Mention:
    """The mention at a span of characters, less any spaces at its edges."""
    start, end = span
    name = text[start:end]
    if not 0 <= start <= end <= len(text) or not name.strip():
        raise DsreError(
            place,
            f"the {role} span [{start}, {end}) is blank or outside the {len(text)} characters.",
            "A span must hold a name. Offsets count characters from 0 and exclude the end.",
        )
    return Mention(end - len(name.lstrip()), start + len(name.rstrip()), type, entity or None)


def with_ends_checked(rows: Iterable[Instance]) -> Iterator[Instance]:
    """No single row shows that a file's ends are all one token too far, but the whole file does."""
    total, loose, first = 0, 0, None
    for row in rows:
        total += 1
        for found in (row.subj, row.obj):
            name = row.text[found.start : found.end]
            if _LOOSE_MARK.search(name) or (found.end == len(row.text) and name.endswith(" .")):
                loose, first = loose + 1, first or (row.place, name)
                break
        yield row
    if first and loose >= max(_LEAST_LOOSE_ROWS, _MOST_LOOSE_SHARE * total):
        raise DsreError(
            first[0],
            f"the span {first[1]!r} takes in the mark after the name, as in {loose:,} of the"
            f" {total:,} rows.",
            "The ends seem one too far: take 1 from each. TACRED's spans include their end.",
        )
