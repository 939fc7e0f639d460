"""`dsre schema draft`."""

import re
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import PathArg, Paths, as_paths
from corpora.labelled import require_label, stream_instances
from corpora.labelled.names import read_names
from corpora.progress import log
from corpora.records import Instance
from corpora.schema import DEFAULT_SCHEMA, EntityType, Schema, load_schema
from dsre.graph_inputs import read_offline
from kg_alignment.drafting import typed_by_graph
from kg_alignment.property_schema import label_schema, named_properties

_LEAST_TYPE_SHARE = 0.05  # of a label's rows; rarer types are mostly a tagger's mistakes


def draft_schema(
    files: Paths = (),
    *,
    properties: Iterable[str] = (),
    kg: Paths = (),
    names: PathArg | None = None,
) -> Schema:
    """A schema to edit: for the labels of `files`, or for properties such as "P57=director"."""
    sources, words = as_paths(files), read_names(Path(names)) if names else {}
    named = {key: name or words.get(key, "") for key, name in named_properties(properties).items()}
    if bool(sources) == bool(named) or (kg and sources):
        fix = "Give labelled files, or else --property with an optional --kg."
        raise DsreError(None, "There must be one thing to draft from.", fix)
    if sources:
        schema = _with_types(of_labels(sources, words), _rows(sources))
    elif kg:
        with tempfile.TemporaryDirectory() as scratch:
            schema = typed_by_graph(read_offline(kg, named, Path(scratch)), named)
    elif unnamed := [key for key, name in named.items() if not name]:
        fix = f'Write it as --property "{unnamed[0]}=place of birth", or add --names or --kg.'
        raise DsreError("--property", f"{unnamed[0]} has no name.", fix)
    else:
        schema = label_schema(named)
        log.info("Without --kg, any type may stand at either end: narrow them before aligning.")
    return replace(schema, name="draft")


def of_labels(files: list[Path], names: Mapping[str, str]) -> Schema:
    found: dict[str, str | None] = {}
    for row in _rows(files):
        written, label = require_label(row).strip(), _label(row)
        found[label] = (
            names.get(written) or names.get(label) or found.get(label) or row.relation_name
        )
    schema = label_schema(found)
    if unnamed := [label for label in schema.labels if not schema.is_worded(label)]:
        log.info(
            f"{len(unnamed)} labels, such as {unnamed[0]}, have no name. With --names FILE, their"
            " templates would tell the models what they mean."
        )
    return schema


def _rows(files: list[Path]) -> Iterable[Instance]:
    return (row for file in files for row in stream_instances(file))


def _label(row: Instance) -> str:
    written = require_label(row).strip()
    return written.upper() if re.fullmatch(r"p\d+", written) else written


def _with_types(schema: Schema, rows: Iterable[Instance]) -> Schema:
    """Each relation gets the types that its rows have."""
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for row in rows:
        for side, mention in (("subject", row.subj), ("object", row.obj)):
            seen[_label(row), side][(mention.type or "").strip().upper()] += 1

    def usual(label: str, side: str) -> tuple[str, ...]:
        counts = seen[label, side]
        common = [
            n for n, rows in counts.most_common() if rows >= _LEAST_TYPE_SHARE * counts.total()
        ]
        return () if "" in common or label == schema.no_relation else tuple(common)

    relations = {
        label: replace(relation, subject=usual(label, "subject"), object=usual(label, "object"))
        for label, relation in schema.relations.items()
    }
    used = {name for r in relations.values() for name in r.subject + r.object}
    known = load_schema(DEFAULT_SCHEMA).types | schema.types
    types = {name: known.get(name, EntityType()) for name in [*schema.types, *sorted(used)]}
    return replace(schema, relations=relations, types=types)
