"""An installed spaCy model as one more source of mentions."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

lazy import spacy

from corpora.errors import DsreError
from corpora.schema import spelled_out

PLACES = ("CITY", "STATE_OR_PROVINCE", "COUNTRY", "LOCATION")


@lru_cache(1)
def load_tagger(name: str) -> Any:
    try:
        return spacy.load(name)
    except OSError:
        raise DsreError(
            "--spacy-model", f"{name!r} is not installed.", "Install it, or give its folder."
        ) from None


def tagged(name: str, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """The start, end and possible types of each entity that the model finds in a sentence."""
    for entity in load_tagger(name)(text).ents:
        tag = spelled_out(entity.label_)
        yield entity.start_char, entity.end_char, PLACES if tag == "LOCATION" else (tag,)
