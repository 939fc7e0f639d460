"""The sample of silver rows that pretraining streams."""

import random
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from corpora.normalise import PRONOUNS
from corpora.records import Instance
from corpora.schema import Schema
from dsre import database
from dsre.stored_rows import as_instance

_GROUP_ROWS = 4096
_COARSENED_SHARE = 0.15
_SHUFFLED = """
SELECT row_number() OVER (ORDER BY chance(id, 'order'), instance) - 1 AS position, id, text,
    subj_start, subj_end, subj_type, obj_start, obj_end, obj_type, lessons.relation, weight
FROM lessons JOIN instances USING (instance) JOIN sentences USING (sentence) ORDER BY position"""


@dataclass(frozen=True)
class Sample:
    """Rows on disk in random order, read a group at a time. Those before `start` are left out."""

    file: Path
    schema: Schema
    size: int
    pool: int  # rows in the database
    leaks: int  # of those, the rows that share a sentence or pair with an excluded file
    start: int = 0

    def __len__(self) -> int:
        return self.size - self.start

    def first(self, count: int) -> list[Instance]:
        with pq.ParquetFile(self.file) as file:
            rows = file.read_row_group(0).slice(0, count).to_pylist()
        return [as_instance(row) for row in rows]

    def shuffled(self, seed: int) -> Iterator[Instance]:
        chance = random.Random(seed)
        coarser = {
            name: [
                t for t, of in self.schema.types.items() if t != name and {name, "*"} & {*of.covers}
            ]
            for name in self.schema.types
        }
        with pq.ParquetFile(self.file) as file:
            for group in chance.sample(range(file.num_row_groups), file.num_row_groups):
                rows = [
                    r for r in file.read_row_group(group).to_pylist() if r["position"] >= self.start
                ]
                for row in chance.sample(rows, len(rows)):
                    # A tagger often gives a coarse type, so the model must meet those too.
                    if coarser.get(row["obj_type"]) and chance.random() < _COARSENED_SHARE:
                        row["obj_type"] = chance.choice(coarser[row["obj_type"]])
                    yield as_instance(row)


@contextmanager
def drawn(
    db: Path,
    size: int,
    negative_share: float,
    weighted: bool,
    excluded: Sequence[Instance],
    seed: int,
) -> Iterator[Sample]:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch) / "sample.parquet"
        with database.opened(db) as connection:
            # Past this limit, joins and sorts go to disk.
            connection.execute("SET temp_directory = ?", [scratch])
            connection.execute("SET threads = 2; SET memory_limit = '400MB'")
            schema = database.stored_schema(connection)
            columns = {
                name: pa.array([getattr(row, name) for row in excluded], pa.string())
                for name in ("text", "subject", "object")
            }
            connection.register("excluded", pa.table(columns))
            database.run_step(connection, "teachable", weighted=weighted, pronouns=list(PRONOUNS))
            database.run_step(
                connection,
                "sample",
                seed=seed,
                size=size,
                negative_share=negative_share,
                no_relation=schema.no_relation or "",
            )
            connection.sql(_SHUFFLED).write_parquet(str(file), row_group_size=_GROUP_ROWS)
            sizes = database.first_row(
                connection,
                """SELECT (SELECT count(*) FROM taken), (SELECT count(*) FROM instances),
                    (SELECT count(*) FROM leaks)""",
            )
        yield Sample(file, schema, *sizes)
