"""Alignment from files to shards of labelled rows. A rerun in the same folder does what is left."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from corpora.documents import read_documents
from corpora.errors import DsreError
from corpora.files import inner_suffix
from corpora.progress import log, progress
from corpora.schema import Schema
from corpora.tables import TABLE_SUFFIXES
from kg_alignment import graph_sources, names, shards
from kg_alignment.corpus import corpus_tasks, open_index
from kg_alignment.fetching import fetch_graph
from kg_alignment.graph_tables import warn_of_unnamed
from kg_alignment.index import Index
from kg_alignment.index_builder import ENTITY_IDS, build_index
from kg_alignment.property_schema import property_schema
from kg_alignment.rules import Rules
from kg_alignment.tagger import load_tagger
from kg_alignment.wikidata import LAYOUT
from kg_alignment.wikidata_api import WikidataApi

WORK_FILES = r"(?:graph|index|text)-[0-9a-f]{20}|graph-fetched\.jsonl"
_BYTES_FOR_A_POOL = 1 << 20  # less input is done before other processes would have started


@dataclass
class Graph:
    """Everywhere that facts come from."""

    files: list[Path] = field(default_factory=list)
    objects: Iterable[Any] = ()  # qwikidata entities
    shards: list[Path] = field(default_factory=list)  # with the tables ready-made
    api: WikidataApi | None = None
    allow_partial: bool = False


class Aligned(NamedTuple):
    """Parquet files, and counts. A count named "stage/reason" is of something dropped."""

    schema: Schema
    files: dict[str, list[str]]  # for entities, statements, ids and rows
    counts: Counter[str]


def wanted_literals(schema: Schema | Mapping[str, str]) -> dict[str, str]:
    """The properties whose literal values alignment needs, and the kind of each if it is known."""
    return (
        Rules(schema).literal_properties()
        if isinstance(schema, Schema)
        else dict.fromkeys(schema, "")
    )


def align(
    graph: Graph,
    corpus: list[Path],
    schema: Schema | Mapping[str, str],
    folder: Path,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
    spacy_model: str | None = None,
) -> Aligned:
    """In place of a schema, properties with their names ask for the `wikidata` schema over them."""
    wanted = wanted_literals(schema)
    for file in corpus:  # a mistake should not wait behind hours of reading the graph
        next(read_documents(file), None)
    if spacy_model:
        load_tagger(spacy_model)
    files = list(graph.files)
    if graph.api:
        paths = Rules(schema).paths if isinstance(schema, Schema) else list(schema)
        files.append(fetch_graph(graph.api, corpus, paths, folder))
    with pool_for(files + corpus, workers, scheduler) as pool:
        tables, counts = read_graph(replace(graph, files=files), wanted, folder, pool)
        schema = schema if isinstance(schema, Schema) else property_schema(tables, schema)
        rules = Rules(schema)
        if files and not graph.shards and all(inner_suffix(f) in TABLE_SUFFIXES for f in files):
            warn_of_unnamed(tables, rules.paths)
        identity = repr(
            (
                [t.name for t in tables],
                schema.to_toml(),
                list(map(graph_sources.file_identity, corpus)),
            )
        )
        index = folder / f"index-{blake2b(identity.encode(), digest_size=10).hexdigest()}"
        if not index.exists():
            log.info(f"Indexing {counts['entities']:,} entities.")
            build_index(tables, corpus, rules, index, shards.cores(workers))
        counts["typed_entities"] = len(Index(index, rules))
        untyped = counts["entities"] - counts["typed_entities"]
        counts["entities/no_class_of_the_schema"] = max(untyped, 0)

        with progress("Aligning", _size(corpus), "B") as bar:
            texts, text_counts = pool.run(corpus_tasks(corpus, index, schema, spacy_model), bar)
        open_index.cache_clear()  # these let go of the mapped files
        names.forget()
    made = {name: shards.files(tables, name) for name in ("entities", "statements")}
    made |= {"ids": [str(index / ENTITY_IDS)], "rows": shards.files(dict.fromkeys(texts), "rows")}
    return Aligned(schema, made, counts + text_counts)


def pool_for(
    files: list[Path], workers: int | None = None, scheduler: str | None = None
) -> AbstractContextManager[shards.Workers]:
    return shards.workers(workers or (1 if _size(files) < _BYTES_FOR_A_POOL else None), scheduler)


def read_graph(
    graph: Graph, wanted: dict[str, str], folder: Path, pool: shards.Workers
) -> tuple[list[Path], Counter[str]]:
    """The shards that hold the graph's tables, and their counts."""
    with progress("Reading the graph", _size(graph.files), "B") as bar:
        tasks = chain(
            *(
                graph_sources.file_tasks(f, wanted, folder, graph.allow_partial)
                for f in graph.files
            ),
            graph_sources.object_tasks(graph.objects, wanted, folder),
        )
        tables, counts = pool.run(tasks, bar)
    counts += shards.summed_counts(graph.shards)
    if not counts["entities"]:
        place = ", ".join(map(str, graph.files)) or "--kg"
        raise DsreError(place, "the graph holds no items.", LAYOUT)
    return tables + graph.shards, counts


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
