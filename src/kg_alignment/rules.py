"""What a schema says about alignment, in the forms that the steps look it up in."""

from collections import defaultdict
from typing import NamedTuple

from corpora.errors import DsreError
from corpora.schema import ALIAS, Schema, steps
from kg_alignment.literals import LITERAL_KINDS


class Rule(NamedTuple):
    """A property path implies a relation between mentions of these types."""

    relation: str
    path: str
    subjects: tuple[str, ...]
    objects: tuple[str, ...]


class Rules:
    def __init__(self, schema: Schema) -> None:
        self.schema = schema
        self.types = list(schema.types)
        self.kinds = {name: entity_type.kind for name, entity_type in schema.types.items()}
        self.type_of_kind: dict[str, str] = {
            kind: name for name, kind in reversed(self.kinds.items())
        }
        named = tuple(name for name, kind in self.kinds.items() if kind not in LITERAL_KINDS)
        self.all = [
            Rule(label, path, relation.subject or named, relation.object or tuple(self.types))
            for label, relation in schema.relations.items()
            for path in relation.wikidata
        ]
        if not self.all or not named:
            raise DsreError(
                None,
                f"The schema {schema.name!r} has no Wikidata properties or no entity types.",
                "Alignment needs both. `dsre schema show tacred` prints a schema that has them.",
            )
        self.paths = list(dict.fromkeys(rule.path for rule in self.all if rule.path != ALIAS))
        self.literal_kinds = {path: self._literal_kind(path) for path in self.paths}
        self.subject_types = {name for rule in self.all for name in rule.subjects}
        # For a pair of types: the labels that each path implies.
        self.labels: dict[tuple[str, str], dict[str, list[str]]] = defaultdict(dict)
        for rule in self.all:
            for pair in ((subj, obj) for subj in rule.subjects for obj in rule.objects):
                self.labels[pair].setdefault(rule.path, []).append(rule.relation)
        self.labels = dict(self.labels)
        self.negative_pairs = {pair for pair in self.labels if self._can_be_negative(*pair)}

    def _can_be_negative(self, subj_type: str, obj_type: str) -> bool:
        """Not where a relation that the graph cannot know, such as a person's age, may hold."""
        schema = self.schema
        return schema.no_relation is not None and all(
            label == schema.no_relation or schema.relations[label].wikidata
            for label in schema.allowed(subj_type, obj_type)
        )

    def _literal_kind(self, path: str) -> str | None:
        objects = [name for rule in self.all if rule.path == path for name in rule.objects]
        return next(
            (self.kinds[name] for name in objects if self.kinds[name] in LITERAL_KINDS), None
        )

    def literal_properties(self) -> dict[str, str]:
        """The properties that end in a literal, with its kind."""
        return {steps(path)[-1].property: kind for path, kind in self.literal_kinds.items() if kind}

    def implied_types(self) -> list[tuple[str, str, str]]:
        """Where a property leaves one choice for the type of a statement's subject or object."""
        options: dict[tuple[str, str], set[str]] = defaultdict(set)
        for rule in self.all:
            first, *more = steps(rule.path)
            ends = ("object", "subject") if first.backwards else ("subject", "object")
            options[first.property, ends[0]].update(rule.subjects)
            if not more:
                options[first.property, ends[1]].update(rule.objects)
        return [
            (name, side, min(types))
            for (name, side), types in options.items()
            if len(types) == 1 and self.kinds[min(types)] not in LITERAL_KINDS
        ]
