"""An installed spaCy model as one more source of mentions."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from corpora.errors import DsreError

_PLACES = ("CITY", "STATE_OR_PROVINCE", "COUNTRY", "LOCATION")
# spaCy's labels as the built-in schemas' types. Any other label stands for the type of its name.
_TYPES = {"PER": ("PERSON",), "ORG": ("ORGANIZATION",), "GPE": _PLACES, "LOC": _PLACES}


@lru_cache(1)
def load_tagger(name: str) -> Any:
    import spacy

    try:
        return spacy.load(name)
    except OSError:
        raise DsreError(
            "--spacy-model", f"{name!r} is not installed.", "Install it, or give its folder."
        ) from None


def tagged(name: str, text: str) -> Iterator[tuple[int, int, tuple[str, ...]]]:
    """The start, end and possible types of each entity that the model finds in a sentence."""
    for entity in load_tagger(name)(text).ents:
        yield entity.start_char, entity.end_char, _TYPES.get(entity.label_, (entity.label_,))
