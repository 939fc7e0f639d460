"""The schema file: one label set, with its templates, entity types and graph properties."""

import re
import tomllib
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, get_args

import msgspec

from corpora.errors import DsreError, choices
from corpora.files import PathArg, text_lines

FORMAT_VERSION = 1
DEFAULT_SCHEMA = "tacred"
BUILT_IN = {path.stem: path for path in sorted((Path(__file__).parent / "schemas").glob("*.toml"))}
ALIAS = "alias"  # stands in place of a property: the two mentions are names of one entity
PLACEHOLDER = re.compile(r"\{(subj|obj)\}")
_STEP = re.compile(r"(\^?)([^/^+]+)(\+?)")
NO_RELATION_NAMES = {"no_relation", "no relation", "norelation", "na", "n/a", "none", "other"}
_SPELLED_OUT = {"PER": "PERSON", "ORG": "ORGANIZATION", "LOC": "LOCATION", "GPE": "LOCATION"}

Kind = Literal["name", "person", "noun", "demonym", "date", "number", "url"]


class Step(NamedTuple):
    """One hop of a property path, such as `^P40` (backwards) or `P131+` (once or more)."""

    property: str
    backwards: bool
    repeats: bool


class EntityType(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    kind: Kind = "name"
    classes: tuple[str, ...] = ()
    covers: tuple[str, ...] = ()
    word: str | None = None
    tags: tuple[str, ...] = ()  # a tagger's labels that stand for this type
    words: tuple[str, ...] = ()  # words that are mentions of it


class Relation(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    template: str
    variants: dict[str, str] = {}
    cues: tuple[str, ...] = ()  # words that tend to state the relation, beside the template's own
    subject: tuple[str, ...] = ()
    object: tuple[str, ...] = ()
    rare_object: tuple[str, ...] = ()  # a model may answer so, but alignment never labels so
    wikidata: tuple[str, ...] = ()


class Schema(msgspec.Struct, frozen=True, forbid_unknown_fields=True, dict=True):
    name: str
    relations: dict[str, Relation]
    no_relation: str | None = None
    types: dict[str, EntityType] = {}
    macro_f1: Literal["labels", "semeval"] = "labels"
    format: int = FORMAT_VERSION

    @cached_property
    def labels(self) -> list[str]:
        return list(self.relations)

    @cached_property
    def negative(self) -> int | None:
        """The place of "no relation" among the labels."""
        return None if self.no_relation is None else self.labels.index(self.no_relation)

    @cached_property
    def _spellings(self) -> dict[str, str]:
        negatives = dict.fromkeys(NO_RELATION_NAMES, self.no_relation) if self.no_relation else {}
        return negatives | {label.lower(): label for label in self.relations}

    @cached_property
    def _type_spellings(self) -> dict[str, str]:
        return {name.upper(): name for name in self.types}

    def label(self, name: str, place: str) -> str:
        """The schema's spelling of a label found at `place`."""
        if name in self.relations:
            return name
        if found := self._spellings.get(name.strip().lower()):
            return found
        others = [other for other in BUILT_IN if name in load_schema(other).relations]
        raise DsreError(
            place,
            f"the schema {self.name!r} has no relation {name!r}.",
            f"The schema {others[0]!r} has it: start with --schema {others[0]}."
            if others
            else f"{choices(name, self.labels)} For other labels, start anew with --schema FILE, or"
            " import all files at once into a new database with --schema wikidata.",
        )

    def is_worded(self, label: str) -> bool:
        """Whether the template says what the label means, and does not just hold an id."""
        return not re.search(r"has the P\d+ ", self.relations[label].template)

    def type_name(self, name: str | None) -> str | None:
        """The schema's spelling of an entity type. One that it lacks is kept, as a coarse type."""
        name = (name or "").strip()
        known = self._type_spellings
        return known.get(name.upper()) or known.get(spelled_out(name), name) or None

    def type_word(self, name: str) -> str:
        """How a model's input says the type."""
        known = self.types.get(name)
        return known.word if known and known.word else name.lower().replace("_", " ")

    def allowed(
        self, subj_type: str | None, obj_type: str | None, strict: bool = False
    ) -> list[str]:
        """The labels that the schema allows between mentions of these types.

        `strict` is for raw text, where a rare object, or a type that covers all, is mostly noise.
        """

        def fits(name: str | None, allowed: tuple[str, ...]) -> bool:
            if not allowed or name in allowed or name not in self.types:
                return True
            covered = self.types[name].covers
            return any(finer in allowed or (finer == "*" and not strict) for finer in covered)

        return [
            label
            for label, r in self.relations.items()
            if label == self.no_relation
            or (
                fits(subj_type, r.subject)
                and fits(obj_type, r.object + (() if strict else r.rare_object))
            )
        ]

    def templates(self, variant: str | None = None) -> list[str]:
        """Each label's template, from the main set or the named one."""
        if variant is None:
            return [relation.template for relation in self.relations.values()]
        if variant not in self.variants:
            raise DsreError(
                None,
                f"The schema {self.name!r} has no template set {variant!r}.",
                choices(variant, self.variants) if self.variants else "Leave out --templates.",
            )
        return [r.variants.get(variant, r.template) for r in self.relations.values()]

    @cached_property
    def variants(self) -> list[str]:
        return sorted({name for relation in self.relations.values() for name in relation.variants})

    def to_toml(self) -> str:
        return msgspec.toml.encode(_without_defaults(self)).decode()


def spelled_out(tag: str) -> str:
    """A tagger's label as the built-in schemas' type. Any other stands for the type of its name."""
    return _SPELLED_OUT.get(tag.upper(), tag.upper())


def steps(path: str) -> list[Step]:
    """Parse a property path such as `P19/P131+`. Raises ValueError if it is not one."""
    parsed = []
    for part in path.split("/"):
        if not (match := _STEP.fullmatch(part.strip())):
            raise ValueError(path)
        parsed.append(Step(match[2].upper(), bool(match[1]), bool(match[3])))
    return parsed


def load_schema(source: Schema | PathArg) -> Schema:
    """A built-in schema by name, or a user's own by path."""
    if isinstance(source, Schema):
        return source
    path = BUILT_IN.get(str(source).lower(), Path(source))
    if not path.exists():
        raise DsreError(
            source,
            "no such schema file, and no built-in schema has this name.",
            choices(str(source), BUILT_IN),
        )
    return parse_schema("\n".join(line for _, line in text_lines(path)), path)


def parse_schema(text: str, place: PathArg) -> Schema:
    layout = "`dsre schema show tacred` prints a schema to start from."
    try:
        table = tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        quotes = 'A name with a colon, a dot or a space needs quotes: [relations."per:age"].'
        raise DsreError(place, f"this is not valid TOML: {error}.", f"{quotes} {layout}") from None
    if table.get("format", FORMAT_VERSION) != FORMAT_VERSION:
        raise DsreError(place, f"schema format {table['format']!r} is unknown.", "Upgrade dsre.")
    mistakes: list[tuple[str, str]] = []
    for part, kind in (("relations", Relation), ("types", EntityType)):
        for section, fields in table[part].items() if isinstance(table.get(part), dict) else ():
            for key, mistake in list(_bad_fields(fields, kind)):
                mistakes.append((section, f"{section}: {mistake}"))
                fields.pop(key, None)  # so that the checks below can go on
    try:
        schema = msgspec.convert({"name": Path(place).stem} | table, Schema)
        mistakes += _mistakes(schema)
    except msgspec.ValidationError as error:
        if not mistakes:
            raise DsreError(place, f"{error}.", layout) from None
    if mistakes:
        listed = [f"{_line_of(key, text, place)}: {mistake}" for key, mistake in mistakes]
        raise DsreError(None, "\n".join(listed), "Mend the schema file.")
    return schema


def _bad_fields(fields: object, kind: type[msgspec.Struct]) -> Iterator[tuple[str, str]]:
    if not isinstance(fields, dict):
        return
    known = {field.name: field for field in msgspec.structs.fields(kind)}
    for key, value in fields.items():
        if key not in known:
            yield key, f"the key {key!r} is unknown. {choices(key, known)}"
        elif key == "kind" and value not in get_args(Kind):
            yield key, f"the kind {value!r} is unknown. {choices(str(value), get_args(Kind))}"
        else:
            try:
                msgspec.convert(value, known[key].type)
            except msgspec.ValidationError as error:
                yield key, f"{key} is of the wrong sort: {error}."
    for key in (key for key, field in known.items() if field.required and key not in fields):
        yield key, f"the key {key!r} is missing."


def _line_of(key: str, text: str, place: PathArg) -> str:
    found = re.search(rf"""^(\[\w+\.)?["']?{re.escape(key)}["']? *[\]=.]""", text, re.M)
    return f"{place}:{len(text[: found.start() + 1].splitlines())}" if found else str(place)


def _mistakes(schema: Schema) -> Iterator[tuple[str, str]]:
    """Each mistake, after the key by which its line is found."""
    if len(schema.relations) < 2:
        yield "relations", "a schema needs at least two labels; 'no relation' counts as one."
    if schema.no_relation is not None and schema.no_relation not in schema.relations:
        yield "no_relation", f"{schema.no_relation!r} is not under [relations]. Give it a template."
    for label in schema.labels if schema.no_relation is None else ():
        if label.lower() in NO_RELATION_NAMES - {"other"}:
            yield label, f'{label} would count as a relation. Begin with no_relation = "{label}".'
    tagged: dict[str, str] = {}
    for name, entity_type in schema.types.items():
        for tag in entity_type.tags:
            if (owner := tagged.setdefault(tag.upper(), name)) != name:
                yield name, f"{owner} and {name} both have the tag {tag!r}. Give it to one."
        yield from ((name, mistake) for mistake in _prefixed(entity_type.classes))
        for finer in set(entity_type.covers) - {"*", *schema.types}:
            yield name, f"{name} covers the unknown type {finer!r}. {choices(finer, schema.types)}"
    for label, relation in schema.relations.items():
        used = {*relation.subject, *relation.object, *relation.rare_object}
        for name in sorted(used - set(schema.types)):
            yield label, f"{label} uses the type {name!r}, which is not under [types]."
        yield from ((label, mistake) for mistake in _prefixed(relation.wikidata))
        for path in relation.wikidata:
            try:
                steps(path)
            except ValueError:
                yield label, f"{path!r} is not a property path like P19, ^P40 or P19/P131+."
    for variant in (None, *schema.variants):
        owners: dict[str, str] = {}
        for label, template in zip(schema.labels, schema.templates(variant), strict=True):
            if set(PLACEHOLDER.findall(template)) != {"subj", "obj"}:
                yield label, f"the template {template!r} needs both {{subj}} and {{obj}}."
            if (owner := owners.setdefault(" ".join(template.split()), label)) != label:
                yield label, f"{owner} and {label} have the same template, {template!r}."


def _prefixed(ids: tuple[str, ...]) -> Iterator[str]:
    """As people copy them from SPARQL or a browser."""
    for written in ids:
        if found := re.search(r"(?i)(?:\b(?:wdt?|ps?):|wikidata\.org/\S*?)([PQ]\d+)", written):
            yield f"{written!r} has a prefix. Write the bare id, {found[1]}."


def _without_defaults(value: object) -> object:
    if isinstance(value, msgspec.Struct):
        value = {key: field for key, field in msgspec.structs.asdict(value).items() if field}
    if isinstance(value, dict):
        return {key: _without_defaults(field) for key, field in value.items()}
    return value
