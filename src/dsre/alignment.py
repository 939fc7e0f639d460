"""`dsre align`."""

import shlex
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.errors import DsreError
from corpora.files import PathArg, Paths, files_under
from corpora.outputs import resumable_work
from corpora.schema import DEFAULT_SCHEMA, Schema, load_schema
from dsre import database
from dsre.defaults import ALIGN_NEGATIVE_SHARE
from dsre.graph_inputs import copy_stored_graphs, graph_from
from kg_alignment import pipeline, property_schema, shards
from kg_alignment.corpus import MOST_CHARACTERS, MOST_NAMES
from sure_model.options import check_share

_FUNNEL = ["entities", "documents", "sentences", "mentions", "pairs", "labels"]
# The first count that is 0 tells why nothing aligned.
_DEAD_ENDS = {
    "typed_entities": (
        "no entity of the graph belongs to a class of the schema.",
        "Check that the graph has P31 statements, and the classes under the schema's [types].",
    ),
    "documents": ("the corpus holds no documents.", "Check the --corpus files."),
    "mentions": (
        "no document names an entity of the graph that could be a relation's subject.",
        "Check that the text is English, in its usual letter case, and about the graph's entities.",
    ),
    "pairs": (
        "no sentence names two things whose types a relation allows.",
        "Give more text, or check the schema's subject and object types, and their classes.",
    ),
    "positive_labels": (
        "the graph has no fact of the schema about any pair that a sentence names.",
        "Give more text or a fuller graph, or check the schema's `wikidata` properties.",
    ),
}


@dataclass(frozen=True)
class Alignment:
    """What `align` added. In `counts`, a name like "pairs/reason" is of something dropped."""

    database: Path
    positives: int
    negatives: int
    relations: int
    counts: dict[str, int]

    def __str__(self) -> str:
        lines = []
        for stage in _FUNNEL:
            lines.append(f"{self.counts.get(stage, 0):>12,}  {stage}")
            lines += [
                f"{-count:>+12,}    {name.partition('/')[2].replace('_', ' ')}"
                for name, count in sorted(self.counts.items())
                if name.startswith(f"{stage}/")
            ]
        lines.append(
            f"Added {self.positives:,} positives of {self.relations} relations and"
            f" {self.negatives:,} negatives to {self.database}."
        )
        return "\n".join([*lines, f"Next: dsre weigh {shlex.quote(str(self.database))}"])


def align(
    db: PathArg,
    kg: PathArg | Iterable[Any],
    corpus: Paths,
    *,
    schema: Schema | PathArg | None = None,
    properties: Iterable[str] = (),
    negative_share: float = ALIGN_NEGATIVE_SHARE,
    spacy_model: str | None = None,
    allow_partial: bool = False,
    contact: str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Alignment:
    """Label the sentences of `corpus` with the facts of `kg`, in a new or an existing database.

    `kg` is one or more paths, "wikidata" for its API, or `qwikidata` entities.
    """
    path, graph = Path(db), graph_from(kg, contact, allow_partial)
    # The database and its unfinished work may lie in a folder that is read.
    own = path.resolve()
    work = own.with_name(f"{own.name}.partial")
    graph.files = [file for file in graph.files if work not in file.resolve().parents]
    texts = [
        f for f in files_under(corpus) if f.resolve() != own and work not in f.resolve().parents
    ]
    inputs = {"kg": list(graph.files), "corpus": texts}
    check_share(negative_share)
    settings = {
        "negative_share": negative_share,
        "spacy_model": spacy_model,
        "allow_partial": allow_partial,
        "wikidata_api": bool(graph.api),
    }
    labels = _schema_for(path, schema, list(properties))
    with resumable_work(path, pipeline.WORK_FILES) as folder:
        copy_stored_graphs(graph, labels, folder)
        aligned = pipeline.align(
            graph,
            inputs["corpus"],
            labels,
            folder,
            workers=workers,
            scheduler=scheduler,
            spacy_model=spacy_model,
        )
        dead_end = next((step for step in _DEAD_ENDS if not aligned.counts[step]), None)
        if not dead_end:
            return _store(path, aligned, inputs, settings, shards.cores(workers))
    cause, fix = _DEAD_ENDS[dead_end]
    if skipped := aligned.counts["sentences/too_long"]:
        limits = f"over {MOST_CHARACTERS:,} characters or {MOST_NAMES} names"
        cause = f"sentences with {limits} were skipped ({skipped:,}). In the rest, {cause}"
    raise DsreError(", ".join(map(str, inputs["corpus"][:3])), f"nothing aligned: {cause}", fix)


def _schema_for(
    path: Path, given: Schema | PathArg | None, properties: list[str]
) -> Schema | dict[str, str]:
    """A schema, or the properties and their names from which to make the `wikidata` one."""
    by_properties = given == property_schema.NAME
    if properties and not by_properties:
        raise DsreError("--property", "only one schema takes this.", "Add --schema wikidata.")
    named = property_schema.named_properties(properties)
    if not path.exists():
        return named if by_properties else load_schema(given or DEFAULT_SCHEMA)
    return database.schema_to_add_to(path, given, named)


def _store(
    path: Path, aligned: pipeline.Aligned, inputs: object, settings: dict[str, Any], threads: int
) -> Alignment:
    with database.opened_or_created(path, aligned.schema) as db:
        db.execute(f"SET memory_limit = '{shards.SQL_MEMORY}'; SET threads = {threads}")
        for name, files in aligned.files.items():
            shards.create_view(db, f"new_{name}", files, filename=name == "rows")
        run = database.next_run(db)
        database.run_step(db, "load_alignment", run=run, negative_share=settings["negative_share"])
        fresh, positives, negatives = database.first_row(db, "FROM sizes")
        [relations] = database.first_row(
            db,
            "SELECT count(DISTINCT relation) FROM instances WHERE run = ? AND property NOTNULL",
            run,
        )
        counts = Counter(aligned.counts)
        counts["labels/repeated_sentence"] = counts["labels"] - fresh
        counts["labels/negative_not_drawn"] = fresh - positives - negatives
        counts = Counter({k: n for k, n in counts.items() if n and k.partition("/")[0] in _FUNNEL})
        if positives:
            database.record_run(db, "align", inputs, settings, counts)
    return Alignment(path, positives, negatives, relations, dict(counts))
