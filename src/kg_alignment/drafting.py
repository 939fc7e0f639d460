"""A first schema for some properties, with entity types taken from how a graph uses them."""

import re
from collections.abc import Mapping
from pathlib import Path

import duckdb
from msgspec.structs import replace

from corpora.schema import EntityType, Schema, load_schema
from kg_alignment import shards
from kg_alignment.property_schema import property_schema

_LEAST_SHARE, _MOST_CLASSES = 0.05, 12
# What taggers call the names that are neither people, organizations nor places.
_OTHER_NAMES = ("MISC", "WORK_OF_ART", "PRODUCT", "EVENT")

# The usual classes at each end of each property, the most common first.
_CLASSES = """
WITH ends AS (
    SELECT DISTINCT property, unnest(['subject', 'object']) AS side, unnest([subject, object]) AS id
    FROM statements WHERE list_contains($properties, property)
), uses AS (
    SELECT ends.property, side, kinds.object AS class, count(*) AS uses
    FROM ends JOIN statements AS kinds ON kinds.subject = id AND kinds.property = 'P31' GROUP BY ALL
)
SELECT property, side, class, (SELECT min(label) FROM entities WHERE id = class) FROM uses
QUALIFY uses >= $share * max(uses) OVER (PARTITION BY property, side)
    AND row_number() OVER (PARTITION BY property, side ORDER BY uses DESC, class) <= $most
ORDER BY uses DESC, class"""


def typed_by_graph(graph: list[Path], properties: Mapping[str, str]) -> Schema:
    """At each end, the built-in types that are common there, or else one new type."""
    schema, built_in = property_schema(graph, properties), load_schema("tacred").types
    with duckdb.connect() as db:
        for name in ("entities", "statements"):
            shards.create_view(db, name, shards.files(graph, name))
        limits = {"share": _LEAST_SHARE, "most": _MOST_CLASSES}
        found = db.execute(_CLASSES, {"properties": list(properties), **limits}).fetchall()
    type_of = {c: name for name, kind in built_in.items() for c in kind.classes}
    types, sides = {**schema.types, **built_in}, dict[tuple[str, str], list[str]]()
    for key, side, class_id, label in found:
        names = sides.setdefault((key, side), [])
        if class_id not in type_of and not names:
            type_of[class_id] = name = re.sub(r"\W+", "_", label or class_id).upper()
            types.setdefault(name, EntityType())
        # A less common class widens the new type, but adds nothing to a built-in one.
        name = type_of.get(class_id) or names[0]
        if name not in built_in:
            types[name] = replace(types[name], classes=tuple({*types[name].classes, class_id}))
            type_of[class_id] = name
        names += [name] * (name not in names)
    relations = {
        key: replace(
            relation,
            subject=tuple(sides.get((key, "subject"), relation.subject)),
            object=tuple(sides.get((key, "object"), relation.object)),
        )
        for key, relation in schema.relations.items()
    }
    used = [
        name
        for side in ("subject", "object")
        for r in relations.values()
        for name in getattr(r, side)
    ]
    # Taggers cannot tell two new types apart, so the first one, a subject if possible, gets them.
    if first := next((name for name in used if name not in schema.types | built_in), None):
        types[first] = replace(types[first], tags=_OTHER_NAMES)
    kept = {
        name: replace(
            kind,
            classes=tuple(sorted(kind.classes)),
            covers=tuple(finer for finer in kind.covers if finer in {"*", *used}),
        )
        for name, kind in (types | {"MISC": schema.types["MISC"]}).items()
        if name in used
    }
    return replace(schema, relations=relations, types=kept)
