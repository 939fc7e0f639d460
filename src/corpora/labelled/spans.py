"""From the spans that files give to checked character offsets."""

from itertools import accumulate

from corpora.errors import DsreError
from corpora.records import Mention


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
        raise DsreError(
            place,
            f"the {role} span [{start}, {end}{']' if inclusive else ')'} "
            + ("is empty." if start >= stop else f"is outside the {len(tokens)} tokens."),
            f"Spans in this format count tokens from 0 and {'in' if inclusive else 'ex'}clude the"
            " end. If these are character offsets, convert them to token positions.",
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
