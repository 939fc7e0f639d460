"""The one kind of error that users are meant to see."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class DsreError(Exception):
    """A fault that the user can mend. Its message is the place, the cause and the fix."""

    def __init__(self, place: object, cause: str, fix: str) -> None:
        super().__init__(str(place or ""), cause, fix)

    def __str__(self) -> str:
        place, cause, fix = self.args
        return f"{place}: {cause}\n{fix}" if place else f"{cause}\n{fix}"


@contextmanager
def explained_shortages(place: object) -> Iterator[None]:
    """Of disk or memory. DuckDB reports these under several classes, so its words must tell."""
    try:
        yield
    except DsreError:
        raise
    except Exception as error:
        if str(error).startswith("Out of Memory"):
            fix = "Try fewer --workers, or less input at a time."
            raise DsreError(place, str(error).partition("\n")[0], fix) from None
        if not re.search("Could not write|IO Error|No space left", str(error)):
            raise
        raise DsreError(place, str(error), "Check the file, and the space on the disk.") from None


def choices(name: str, valid: Collection[str]) -> str:
    """The fix for an unknown name: the nearest valid one, or else the list of them."""
    if len(valid) > 8 and (close := get_close_matches(name, valid, n=1, cutoff=0.75)):
        return f"Did you mean {close[0]!r}?"
    shown = list(valid)[:50]
    return f"Choose from: {', '.join(shown)}{', ...' if len(valid) > len(shown) else '.'}"
