"""`dsre weigh`."""

import shlex
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.schema import DEFAULT_SCHEMA, Schema, load_schema
from dsre import database
from dsre.defaults import JUDGE, PROBE_EPOCHS, Probe, WeighingMethod
from dsre.gold import read_gold
from dsre.noise import fast
from sure_model.options import check_choice, check_positive, check_seed
lazy from dsre.noise.sure import SureProbe

_NO_JUDGE = "none"


@dataclass(frozen=True)
class Weighing:
    database: Path
    instances: int
    likely_noisy: int
    never_learned: int
    dropped: int  # rows whose weight is 0

    def __str__(self) -> str:
        db = shlex.quote(str(self.database))
        return (
            f"Weighed {self.instances:,} rows. {self.likely_noisy:,}"
            f" ({self.likely_noisy / self.instances:.0%}) are likely noisy, {self.never_learned:,}"
            f" were never learned, and {self.dropped:,} are dropped from pretraining.\n"
            f'Next: dsre sql {db} "from noise_by_relation", or dsre pretrain {db} -o silver'
        )


def weigh(
    db: PathArg,
    *,
    probe: Probe = "fast",
    method: WeighingMethod = "margin",
    gold: PathArg | None = None,
    epochs: int | None = None,
    seed: int = 0,
    model: PathArg | None = None,
    judge: PathArg | None = None,
    limit: int | None = None,
) -> Weighing:
    """Score every label by how early a probe learns it. Earlier weights are replaced whole."""
    _check(probe, method, epochs, seed, limit, model, judge)
    plain = method == "finecl"
    epochs = epochs or PROBE_EPOCHS["fast" if plain else probe]
    with database.opened(Path(db), write=True) as connection:
        connection.execute("SET memory_limit = '600MB'")  # past this, joins and sorts go to disk
        [size] = database.first_row(connection, "SELECT count(*) FROM instances")
        if not size:
            raise DsreError(db, "this database holds no rows.", "Fill it with `dsre align`.")
        schema = database.stored_schema(connection)
        [gold_rows] = read_gold([gold], schema)
        schema, sure = _with_no_relation(schema), None
        if probe == "sure":
            judge = None if plain or judge == _NO_JUDGE else judge or JUDGE
            sure = SureProbe(schema, model, judge)
        evidence = fast.gather(connection, schema, gold_rows, epochs, seed, plain)
        opinions, sampled = np.full(size, np.nan), np.zeros(size, bool)
        if sure:
            limit = size if plain else limit or sure.default_rows
            evidence, opinions, sampled = sure.weigh(
                connection, evidence, gold_rows, limit, seed, plain
            )
        _store(connection, evidence, opinions, sampled, method, str(schema.no_relation))
        settings = {"probe": probe, "method": method, "epochs": epochs, "seed": seed}
        models = {"model": model, "judge": judge, "limit": limit} if sure else {}
        database.record_run(connection, "weigh", {"gold": gold}, {**settings, **models}, {})
        totals = database.first_row(
            connection,
            """SELECT count_if(likely_noisy), count_if(learned_epoch ISNULL), count_if(weight = 0)
            FROM weights""",
        )
    return Weighing(Path(db), size, *totals)


def _check(
    probe: str, method: str, epochs: int | None, seed: int, limit: int | None, *models: object
) -> None:
    check_choice("probe", probe, Probe)
    check_choice("method", method, WeighingMethod)
    if epochs is not None and not 1 <= epochs <= 100:
        raise DsreError("epochs", f"{epochs} is out of range.", "Give a number from 1 to 100.")
    check_seed(seed)
    check_positive("limit", limit)
    if limit and method == "finecl":
        raise DsreError("limit", "FineCL's rule needs every row.", "Leave it out.")
    if probe == "fast" and (limit or any(models)):
        raise DsreError(None, "The fast probe takes no model, judge or limit.", "Add --probe sure.")


def _with_no_relation(schema: Schema) -> Schema:
    """The probes set each label against no relation, even where the data has no such label."""
    if schema.no_relation is not None:
        return schema
    usual = load_schema(DEFAULT_SCHEMA)
    label = str(usual.no_relation)
    return replace(
        schema, relations={label: usual.relations[label]} | schema.relations, no_relation=label
    )


def _store(
    db: database.Connection,
    evidence: fast.Evidence,
    opinions: np.ndarray,
    sampled: np.ndarray,
    method: WeighingMethod,
    no_relation: str,
) -> None:
    db.execute("DELETE FROM epoch_records; DELETE FROM weights")
    for epoch, margins in enumerate(evidence.margins, 1):
        db.register("margins", pa.table({"instance": evidence.instances, "margin": margins}))
        db.execute("INSERT INTO epoch_records SELECT instance, ?, margin FROM margins", [epoch])
    columns = {
        "instance": evidence.instances,
        "log_odds": evidence.log_odds.clip(-20, 20),
        "rival_label": evidence.rivals,
        "rival_log_odds": evidence.rival_log_odds.clip(-20, 20),
        "opinion": pa.array(opinions, from_pandas=True),
        "probe": pa.array(["fast", "sure"]).take(sampled.astype(np.int8)),
    }
    db.register("evidence", pa.table(columns))
    database.run_step(db, "weights", method=method, no_relation=no_relation)


def needs_weighing(db: PathArg) -> bool:
    """Whether any row has no weight: then the other rows' weights are stale too."""
    with database.opened(Path(db)) as connection:
        query = "SELECT count(*) FROM instances ANTI JOIN weights USING (instance)"
        return bool(database.first_row(connection, query)[0])
