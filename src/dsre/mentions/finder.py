"""A sentence's mentions with a schema's types: from a tagger, a graph, word lists and patterns."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from corpora.schema import Schema, spelled_out
from dsre.mentions.places import place_tag
from dsre.mentions.taggers import Tagged
from kg_alignment import literals
from kg_alignment.demonyms import countries_by_demonym
from kg_alignment.mentions import UNLINKED, Linked, is_free
from kg_alignment.tagger import PLACES

_WORDS = Path(__file__).with_name("words.toml")


class Finder:
    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._of_kind: dict[str, str] = {
            kind.kind: name for name, kind in reversed(schema.types.items())
        }
        used = {name for r in schema.relations.values() for name in r.subject + r.object}
        # Of PER and PERSON, the one that relations use comes last, and wins.
        self._of_tag = {spelled_out(n): n for n in sorted(schema.types, key=used.__contains__)}
        if "person" in self._of_kind:
            self._of_tag.setdefault("PERSON", self._of_kind["person"])
        if "CITY" in self._of_tag:  # countries and states are known by their lists
            self._of_tag.setdefault("LOCATION", self._of_tag["CITY"])
        self._of_tag |= {
            spelled_out(tag): name for name, kind in schema.types.items() for tag in kind.tags
        }
        lists = tomllib.loads(_WORDS.read_text("utf-8"))
        if "demonym" in self._of_kind:
            lists[self._of_kind["demonym"]] = list(countries_by_demonym())
        self._of_word = {
            spelling: name
            for name, kind in schema.types.items()
            for word in (*lists.get(name, ()), *kind.words)
            for spelling in (
                word,
                word.title(),
                word.capitalize(),
                word.title().replace("Of", "of"),
            )
        }
        longest_first = "|".join(map(re.escape, sorted(self._of_word, key=len, reverse=True)))
        self._words = re.compile(rf"(?<!\w)(?:{longest_first or '(?!)'})(?!\w|-[a-z])")

    def mentions(
        self, text: str, tagged: Sequence[Tagged], linked: Sequence[Linked]
    ) -> list[Linked]:
        """What the graph has linked comes first, unless it is a piece of a tagged name."""
        text = re.sub(r"\s", " ", text)  # such as no-break spaces; offsets stay the same
        found = [m for m in linked if not any(_is_piece(m, name) for name in tagged)]
        others: list[Linked] = []
        for start, end, tag in tagged:
            name, tag = text[start:end], spelled_out(tag)
            if tag not in ("PERSON", "LOCATION") and not self._words.sub("", name).strip(" -"):
                continue  # such as "Irish-American", which the lists know more about
            is_literal = tag in ("DATE", "CARDINAL")  # spaCy's take in "last year" and "one"
            if not is_literal and is_free(start, end, found):
                kind = self._type_of(name, tag)
                (found if kind else others).append(Linked(start, end, kind, UNLINKED, "tagger"))
        for mention in self._by_rule(text):
            if is_free(mention.start, mention.end, found + others):
                found.append(mention)
        return sorted(found, key=lambda mention: mention.start)

    def _type_of(self, name: str, tag: str) -> str:
        """Empty if the schema has no type for it. A schema with no types takes any."""
        if not self._schema.types:
            return tag
        finer = self._of_tag.get(place_tag(name)) if tag == "LOCATION" else None
        return finer or self._of_tag.get(tag, "")

    def _by_rule(self, text: str) -> Iterator[Linked]:
        for kind in literals.LITERAL_KINDS:
            if name := self._of_kind.get(kind):
                for start, end, value in literals.find(kind, text):
                    yield Linked(start, end, name, value, "literal")
        for word in self._words.finditer(text):
            yield Linked(*word.span(), self._of_word[word[0]], UNLINKED, "tagger")

    def unfindable(self) -> list[str]:
        """The types that nothing here can yield, and that some relation cannot do without."""
        usual = ("PERSON", "ORGANIZATION", *PLACES, "MISC")
        found = {
            *self._of_word.values(),
            *(name for tag, name in self._of_tag.items() if tag in usual or tag != name.upper()),
            *(self._of_kind.get(kind) for kind in literals.LITERAL_KINDS),
        }
        sides = [side for r in self._schema.relations.values() for side in (r.subject, r.object)]
        return sorted({name for side in sides if found.isdisjoint(side) for name in side})


def _is_piece(mention: Linked, name: Tagged) -> bool:
    is_inside = name.start <= mention.start and mention.end <= name.end
    return is_inside and mention.end - mention.start < name.end - name.start - 1
