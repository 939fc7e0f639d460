"""What `--kg` may name: files, an earlier database, the Wikidata API, or `qwikidata` objects."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from os import PathLike
from pathlib import Path
from typing import Any

from corpora.errors import DsreError
from corpora.files import PathArg, Paths, files_under
from corpora.outputs import staged
from corpora.schema import Schema
from dsre import database
from dsre.defaults import WIKIDATA_API
from kg_alignment import shards
from kg_alignment.graph_sources import file_identity, shard_name
from kg_alignment.pipeline import Graph, pool_for, read_graph, wanted_literals
from kg_alignment.wikidata_api import WikidataApi

_ONLINE = "wikidata"


def graph_from(kg: PathArg | Iterable[Any], contact: str | None, allow_partial: bool) -> Graph:
    sources = iter([kg] if isinstance(kg, str | PathLike) else kg)
    first = next(sources, None)
    if first is not None and not isinstance(first, str | PathLike):
        return Graph(objects=chain([first], sources))
    graph, paths = Graph(allow_partial=allow_partial), []
    for source in () if first is None else (first, *sources):
        if source == _ONLINE:
            home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
            url = os.environ.get("DSRE_WIKIDATA_API", WIKIDATA_API)
            graph.api = WikidataApi(url, contact, home / "dsre" / "wikidata.sqlite")
        else:
            paths.append(source)
    graph.files = files_under(paths)
    return graph


def read_offline(kg: Paths, schema: Schema | Mapping[str, str], folder: Path) -> list[Path]:
    """The shards, made in `folder`, that hold the tables of a graph's files or databases."""
    graph = Graph(files_under(kg))
    copy_stored_graphs(graph, schema, folder)
    with pool_for(graph.files) as pool:
        return read_graph(graph, wanted_literals(schema), folder, pool)[0]


def copy_stored_graphs(graph: Graph, schema: Schema | Mapping[str, str], folder: Path) -> None:
    """Replace each database among the graph's files by a shard with its tables."""
    for path in [file for file in graph.files if database.is_duckdb(file)]:
        graph.files.remove(path)
        shard = folder / shard_name(file_identity(path))
        with database.opened(path) as db:
            kept = wanted_literals(database.stored_schema(db))
            linked = {
                name
                for (name,) in db.execute("SELECT DISTINCT property FROM statements").fetchall()
            }
            if lacking := sorted(wanted_literals(schema).keys() - kept.keys() - linked):
                raise DsreError(
                    path,
                    f"its graph was read without the values of {', '.join(lacking)}.",
                    "The new schema needs them: give the dump itself as --kg.",
                )
            if not shard.exists():
                with staged(shard) as draft:
                    draft.mkdir()
                    counts: Counter[str] = Counter()
                    for name in ("entities", "statements"):
                        db.table(name).write_parquet(shards.files([draft], name)[0])
                        [counts[name]] = database.first_row(db, f"SELECT count(*) FROM {name}")
                    shards.write_counts(draft, counts)
        graph.shards.append(shard)
