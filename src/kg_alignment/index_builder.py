"""From the graph's shards to the arrays that all workers share."""

from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa

from corpora.documents import mediawiki
from corpora.errors import explained_shortages
from corpora.files import opening
from corpora.outputs import staged
from corpora.schema import Step, steps
from kg_alignment import shards
from kg_alignment.demonyms import countries_by_demonym
from kg_alignment.hashing import name_hashes
from kg_alignment.literals import stored_code
from kg_alignment.rules import Rules

ENTITY_IDS = "ids.parquet"
_HERE = Path(__file__).parent
_MOST_REPEATS = 5  # of a step such as P131+
_MOST_MEANINGS = 1000  # of one name
_BATCH_ROWS = 30_000

Connection = duckdb.DuckDBPyConnection


def build_index(
    graph: list[Path], corpus: list[Path], rules: Rules, folder: Path, threads: int
) -> None:
    """The work happens in a database on disk, so that the graph need not fit in memory."""
    with explained_shortages(folder.parent), staged(folder) as draft:
        draft.mkdir()
        with duckdb.connect(
            draft.with_name("scratch.duckdb"),
            config={"memory_limit": shards.SQL_MEMORY, "threads": threads},
        ) as db:
            db.execute("SET enable_progress_bar = false; SET preserve_insertion_order = false")
            shards.create_view(db, "entities", shards.files(graph, "entities"))
            shards.create_view(db, "given_statements", shards.files(graph, "statements"))
            _add_redirects(db, corpus)
            _add_schema(db, rules)
            db.execute((_HERE / "graph.sql").read_text("utf-8"))
            _follow_paths(db, rules)
            db.sql("SELECT number, id FROM typed").write_parquet(str(draft / ENTITY_IDS))
            for name, array in _arrays(db, rules):
                np.save(draft / name, array)


def _add_redirects(db: Connection, corpus: list[Path]) -> None:
    """A hyperlink often goes through a redirect, and only an XML dump tells where that leads."""
    db.execute("CREATE TABLE redirects (name VARCHAR, title VARCHAR)")
    for file in (file for file in corpus if mediawiki.is_dump(opening(file))):
        redirects = mediawiki.read_redirects(file)
        for batch in batched(redirects, _BATCH_ROWS):
            db.register(
                "batch", shards.table(batch, pa.schema({"a": pa.string(), "b": pa.string()}))
            )
            db.execute("INSERT INTO redirects FROM batch")


def _add_schema(db: Connection, rules: Rules) -> None:
    types = rules.schema.types
    demonyms = countries_by_demonym()
    tables: dict[str, list[Any]] = {
        "types (type, kind, type_number)": [
            (name, types[name].kind, str(number)) for number, name in enumerate(types)
        ],
        "classes (class, type)": [
            (c.upper(), name) for name in types for c in (name, *types[name].classes)
        ],
        "implied_types (property, side, type)": rules.implied_types(),
        "built_in_demonyms (demonym, country)": [(d, c) for d in demonyms for c in demonyms[d]],
    }
    for declaration, rows in tables.items():
        columns = pa.schema(dict.fromkeys(map(str, range(declaration.count(",") + 1)), pa.string()))
        db.register("given", shards.table(rows, columns))
        db.execute(f"CREATE TABLE {declaration} AS FROM given")
    db.execute("ALTER TABLE types ALTER type_number TYPE SMALLINT")


def _follow_paths(db: Connection, rules: Rules) -> None:
    """Fill `facts`: for each of the schema's paths, where it leads from each entity."""
    used = sorted({step.property for path in rules.paths for step in steps(path)})
    db.execute(
        "CREATE TABLE mapped AS FROM statements WHERE list_contains(?, property) ORDER BY property",
        [used],
    )
    db.execute(
        "CREATE TABLE reached (source VARCHAR, path SMALLINT, target VARCHAR, value VARCHAR)"
    )
    every_step = dict.fromkeys(step for path in rules.paths for step in steps(path))
    names = {step: f"step{number}" for number, step in enumerate(every_step)}
    for step, name in names.items():
        _add_step(db, step, name)
    for number, path in enumerate(rules.paths):
        hops = [names[step] for step in steps(path)]
        joins = "".join(
            f" JOIN {name} AS hop{i} ON hop{i}.source = hop{i - 1}.target"
            for i, name in enumerate(hops[1:], 1)
        )
        last = f"hop{len(hops) - 1}"
        db.execute(
            f"""INSERT INTO reached SELECT hop0.source, {number}, {last}.target, {last}.value
            FROM {hops[0]} AS hop0 {joins}"""
        )
    # One large join or grouping at a time, since several at once would not fit in memory.
    db.execute(
        """CREATE TABLE from_typed AS SELECT number AS subject, path, target, value
        FROM reached JOIN typed ON id = source;
        CREATE TABLE to_typed AS SELECT subject, path, number AS object, value
        FROM from_typed LEFT JOIN typed ON id = target WHERE number NOTNULL OR value NOTNULL;
        INSERT INTO facts SELECT DISTINCT * FROM to_typed"""
    )


def _add_step(db: Connection, step: Step, name: str) -> None:
    """A table of where the step leads. A recursive query could not spill to disk, and this can."""
    ends = "object, subject, NULL::VARCHAR" if step.backwards else "subject, object, value"
    db.execute(
        f"""CREATE TABLE {name} AS FROM (SELECT {ends}, 1 FROM mapped WHERE property = ?)
        AS edges (source, target, value, hops)""",
        [step.property],
    )
    for hops in range(1, _MOST_REPEATS if step.repeats else 1):
        db.execute(
            f"""INSERT INTO {name} SELECT DISTINCT near.source, far.target, far.value, {hops + 1}
            FROM {name} AS near JOIN {name} AS far ON far.source = near.target
            ANTI JOIN {name} AS known ON known.source = near.source AND known.target = far.target
            WHERE near.hops = {hops} AND far.hops = 1"""
        )


def _arrays(db: Connection, rules: Rules) -> Iterator[tuple[str, np.ndarray]]:
    nodes = db.sql("FROM nodes ORDER BY number").fetchnumpy()
    yield from (
        (name, np.asarray(nodes[name])) for name in ("type_number", "gender", "fame", "has_page")
    )
    bounds = np.arange(len(nodes["number"]) + 1, dtype=np.int32)

    neighbours = db.sql(
        """SELECT subject, object FROM links
        UNION SELECT subject, object FROM facts WHERE object IS NOT NULL ORDER BY subject"""
    ).fetchnumpy()
    yield "neighbour_bounds", np.searchsorted(np.asarray(neighbours["subject"]), bounds)
    yield "neighbours", np.asarray(neighbours["object"])
    del neighbours

    subjects, paths, targets = _facts(db, rules)
    order = np.lexsort((paths, subjects))
    yield "fact_bounds", np.searchsorted(subjects[order], bounds)
    yield "fact_paths", paths[order]
    yield "fact_targets", targets[order]
    del subjects, paths, targets, order

    yield from _names(db, "FROM titles", "title", np.asarray(nodes["fame"]))
    yield from _names(db, "FROM names", "name", np.asarray(nodes["fame"]))


def _facts(db: Connection, rules: Rules) -> list[np.ndarray]:
    """Subjects, paths and targets. A target is an entity's number, or a literal's code."""
    kinds = list(rules.literal_kinds.values())
    parts = [(np.empty(0, np.int32), np.empty(0, np.int16), np.empty(0, np.int64))]
    for batch in db.sql("FROM facts").to_arrow_reader(_BATCH_ROWS):
        paths = batch["path"].to_numpy()
        targets = batch["object"].fill_null(-1).to_numpy().astype(np.int64)
        kept, values = targets >= 0, batch["value"].drop_null().to_pylist()
        for row, value in zip(np.flatnonzero(~kept).tolist(), values, strict=True):
            if (kind := kinds[paths[row]]) and (code := stored_code(kind, value)) is not None:
                targets[row], kept[row] = code, True
        # The sign tells a literal's code from an entity's number.
        paths = np.where(batch["object"].is_null().to_numpy(zero_copy_only=False), ~paths, paths)
        parts.append((batch["subject"].to_numpy()[kept], paths[kept], targets[kept]))
    return [np.concatenate(column) for column in zip(*parts, strict=True)]


def _names(
    db: Connection, query: str, prefix: str, fame: np.ndarray
) -> Iterator[tuple[str, np.ndarray]]:
    """Hashes in order; under one hash the entities stand from the best known down."""
    db.execute(f"CREATE OR REPLACE TABLE listed AS {query}")
    [(count,)] = db.sql("SELECT count(*) FROM listed").fetchall()
    begins_name = np.zeros(1 << max(int(16 * count).bit_length(), 10), bool)
    parts = [(np.empty(0, np.uint64), np.empty(0, np.int32), np.empty(0, np.int8))]
    for batch in db.table("listed").to_arrow_reader(_BATCH_ROWS):
        hashes, beginnings = name_hashes(batch["name"].to_pylist())
        begins_name[beginnings & np.uint64(len(begins_name) - 1)] = True
        parts.append((hashes, batch["number"].to_numpy(), batch["origin"].to_numpy()))
    hashes, entities, origins = (np.concatenate(column) for column in zip(*parts, strict=True))
    order = np.lexsort((origins, entities, -fame[entities], hashes))
    yield f"{prefix}_hashes", hashes[order]
    yield f"{prefix}_entities", entities[order]
    if prefix == "name":
        yield "name_origins", origins[order]
        ends = hashes[order].searchsorted(hashes[order], "right")
        yield "name_counts", (ends - np.arange(count)).clip(max=_MOST_MEANINGS).astype(np.int16)
        yield "begins_name", begins_name
