"""The `wikidata` schema: any properties as labels, with templates made from their names."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

import duckdb
from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.schema import NO_RELATION_NAMES, EntityType, Relation, Schema, load_schema
from kg_alignment import shards

NAME = "wikidata"
MOST_PROPERTIES = 200
_ABOUT_CLASSES = ("P31", "P279", "P21")
_NO_RELATION = "no_relation"


def named_properties(given: Iterable[str]) -> dict[str, str]:
    """From "P57=director", or "P57" with an empty name."""
    pairs = (entry.partition("=") for entry in given)
    return {key.strip().upper(): name.strip() for key, _, name in pairs}


def property_schema(graph: list[Path], given: Mapping[str, str]) -> Schema:
    """Over the `given` properties, whose names may be empty; or else the graph's most used ones."""
    with duckdb.connect() as db:
        for name in ("entities", "statements"):
            shards.create_view(db, name, shards.files(graph, name))
        found = db.execute(
            r"""SELECT property, (SELECT min(label) FROM entities WHERE id = property), kind FROM (
                SELECT property, count(*) AS uses, mode(CASE
                    WHEN object IS NOT NULL THEN ''
                    WHEN regexp_full_match(value, '-?\d+-\d\d-\d\d') THEN 'DATE'
                    WHEN regexp_full_match(value, '-?[\d.]+') THEN 'NUMBER'
                    ELSE 'URL'
                END) AS kind FROM statements GROUP BY property
            ) ORDER BY uses DESC, property"""
        ).fetchall()
    names = {key: given.get(key) or label or _own_name(key) for key, label, _ in found}
    kinds = {key: kind for key, _, kind in found}
    chosen = (
        list(given) or [k for k in names if names[k] and k not in _ABOUT_CLASSES][:MOST_PROPERTIES]
    )
    if absent := [key for key in chosen if key not in names]:
        raise DsreError(
            "--property", f"the graph has no statement of {absent[0]}.", "Leave it out."
        )
    if unnamed := [key for key in chosen or names if not names[key]]:
        raise DsreError(
            "--kg",
            f"the graph does not say what {unnamed[0]} is called.",
            f'Name each property that you want, as in --property "{unnamed[0]}=place of birth".',
        )
    return _schema({key: (names[key], kinds[key]) for key in chosen})


def label_schema(names: Mapping[str, str | None]) -> Schema:
    """Over the labels of a data set. One with no name is read as words: /people/place_of_birth."""
    labels = {
        label: (name or _own_name(re.split("[/:]", label.strip("/:"))[-1]) or label, None)
        for label, name in sorted(names.items())
        if label.lower() not in NO_RELATION_NAMES
    }
    if not labels:
        raise DsreError(None, "No row has a relation.", "Check the files' labels.")
    return _schema(labels)


def _own_name(key: str) -> str:
    """In a user's own graph, a property such as WORKS_AT says what it is."""
    return "" if re.fullmatch(r"P\d+", key) else key.lower().replace("_", " ")


def _schema(properties: Mapping[str, tuple[str, str | None]]) -> Schema:
    """Each property has a name, and the type of its literals: "" for none, None if not known."""
    tacred = load_schema("tacred")
    kept = ("PERSON", "COUNTRY", "CITY", "STATE_OR_PROVINCE", "ORGANIZATION", "LOCATION", "TITLE")
    types = {name: tacred.types[name] for name in kept}
    types["MISC"] = replace(tacred.types["MISC"], classes=("*",))
    things = tuple(types)
    types |= {name: EntityType(tacred.types[name].kind) for name in ("DATE", "NUMBER", "URL")}
    relations = {_NO_RELATION: Relation(tacred.relations[_NO_RELATION].template)}
    templates = {relations[_NO_RELATION].template}
    for key, (name, kind) in properties.items():
        template = _template(name)
        while template in templates:
            template = _template(name := f"{name} ({key})")
        templates.add(template)
        if kind is None:
            paths = (key,) if re.fullmatch(r"P\d+", key) else ()
            relations[key] = Relation(template, wikidata=paths)
        else:
            objects = (kind,) if kind else things
            relations[key] = Relation(template, subject=things, object=objects, wikidata=(key,))
    return Schema(NAME, relations, _NO_RELATION, types)


def _template(name: str) -> str:
    name = " ".join(name.split())
    if re.match(r"(has|is|was) |\w+s( \w+)* (at|for|in|on|to|with)$|follows$", name):
        return f"{{subj}} {name} {{obj}}"
    verb = "is" if re.search(r" (of|by|in|at|on|to|for|from|with|after|as)$", name) else "has the"
    return f"{{subj}} {verb} {name} {{obj}}"
