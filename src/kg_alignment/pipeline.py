"""Alignment from files to shards of labelled rows. A rerun in the same folder does what is left."""

from collections import Counter
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from corpora.documents import read_documents
from corpora.errors import DsreError
from corpora.progress import log, progress
from corpora.schema import Schema
from kg_alignment import shards
from kg_alignment.corpus import corpus_tasks, open_index
from kg_alignment.dumps import dump_tasks
from kg_alignment.index import Index
from kg_alignment.index_builder import ENTITY_IDS, build_index
from kg_alignment.rules import Rules
from kg_alignment.wikidata import LAYOUT

_BYTES_FOR_A_POOL = 1 << 20  # less input is done before other processes would have started


class Aligned(NamedTuple):
    """Parquet files, and counts. A count named "stage/reason" is of something dropped."""

    files: dict[str, list[str]]  # for entities, statements, ids and rows
    counts: Counter[str]


def align(
    kg: list[Path], corpus: list[Path], schema: Schema, folder: Path, workers: int | None
) -> Aligned:
    rules = Rules(schema)
    for file in corpus:  # a wrong file should not wait behind hours of reading the graph
        next(read_documents(file), None)
    small = _size(kg + corpus) < _BYTES_FOR_A_POOL
    with shards.workers(workers or (1 if small else None)) as pool:
        with progress("Reading the graph", _size(kg), "B") as bar:
            wanted = rules.literal_properties()
            tasks = chain.from_iterable(dump_tasks(file, wanted, folder) for file in kg)
            graph, counts = pool.run(tasks, bar)
        if not counts["entities"]:
            raise DsreError(", ".join(map(str, kg)), "the graph holds no items.", LAYOUT)

        identity = repr(([shard.name for shard in graph], schema.to_toml()))
        index = folder / f"index-{blake2b(identity.encode(), digest_size=10).hexdigest()}"
        if not index.exists():
            log.info(f"Indexing {counts['entities']:,} entities.")
            build_index(graph, rules, index)
        counts["typed_entities"] = len(Index(index, rules))
        counts["entities/no_class_of_the_schema"] = max(
            counts["entities"] - counts["typed_entities"], 0
        )

        with progress("Aligning", _size(corpus), "B") as bar:
            texts, text_counts = pool.run(corpus_tasks(corpus, index, schema), bar)
        open_index.cache_clear()  # lets go of the mapped files
    files = {name: shards.files(graph, name) for name in ("entities", "statements")}
    files |= {"ids": [str(index / ENTITY_IDS)], "rows": shards.files(dict.fromkeys(texts), "rows")}
    return Aligned(files, counts + text_counts)


def _size(files: list[Path]) -> int:
    return sum(file.stat().st_size for file in files)
