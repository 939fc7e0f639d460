import csv
import io
import json
import subprocess
import sys

import duckdb
import pytest

import dsre
from dsre.querying import EXAMPLES

COLUMNS = {
    "silver": "id document text subject object subj_start subj_end obj_start obj_end subj_id obj_id"
    " subj_type obj_type relation property learned_epoch quality weight likely_noisy",
    "noise_by_relation": "relation instances likely_noisy noise_rate mean_weight",
    "learning_curve": "relation epoch learned",
    "bags": "subj_id obj_id relation sentences best_quality",
    "dropped": "stage reason count",
}


@pytest.mark.parametrize("view", COLUMNS)
def test_each_view_has_its_columns_and_a_working_example(run, sample_db, view):
    dsre.weigh(sample_db)
    rows = json.loads(run("sql", sample_db, f"from {view}", "--format", "json").stdout)
    assert set(COLUMNS[view].split()) <= rows[0].keys()
    assert f'"{EXAMPLES[view]}"' in run("sql", sample_db).stdout
    assert len(run("sql", sample_db, EXAMPLES[view]).stdout.splitlines()) > 2


def test_the_plain_client_reads_it_and_everything_has_a_comment(sample_db):
    with duckdb.connect(sample_db, read_only=True) as db:
        for listing in ("duckdb_tables", "duckdb_views", "duckdb_columns"):
            comments = db.sql(f"SELECT comment FROM {listing}() WHERE NOT internal").fetchall()
            assert comments
            assert all(comment for (comment,) in comments)
        [(inputs,)] = db.sql("SELECT inputs FROM runs WHERE command = 'align'").fetchall()
    assert json.loads(inputs)["corpus"][0].endswith("corpus.jsonl")


def test_offsets_index_the_text_and_bags_hold_every_row(sample_db):
    rows = dsre.sql(sample_db, "from silver").to_pylist()
    for row in rows:
        assert row["text"][row["subj_start"] : row["subj_end"]] == row["subject"]
        assert row["text"][row["obj_start"] : row["obj_end"]] == row["object"]
        assert (row["obj_id"] is None) == (row["obj_type"] == "DATE")
        assert {row[name] for name in ("learned_epoch", "quality", "weight", "likely_noisy")} == {
            None
        }
    assert len({row["id"] for row in rows}) == len(rows)
    assert sum(dsre.sql(sample_db, "from bags")["sentences"].to_pylist()) == len(rows)


def test_text_stays_text_in_every_format(run, sample_db):
    query = (
        "select '=1+1' as a, -2 as b, '007' || chr(27) || '[2J' as a, null as d, finished from runs"
    )
    header, cells = csv.reader(io.StringIO(run("sql", sample_db, query, "--format", "csv").stdout))
    assert (header[:2], cells[:2]) == (["a", "b"], ["'=1+1", "-2"])
    [row] = json.loads(run("sql", sample_db, query, "--format", "json").stdout)
    assert list(row.values())[:4] == ["=1+1", -2, "007\x1b[2J", None]
    twice = run("sql", sample_db, "select 1 a, 2 a, 3 a_1", "--format", "json").stdout
    assert json.loads(twice) == [{"a": 1, "a_2": 2, "a_1": 3}]
    assert "007 [2J" in run("sql", sample_db, query).stdout
    assert json.loads(run("sql", sample_db, "from silver limit 0", "--format", "json").stdout) == []


def test_a_query_cannot_change_the_database(refusal, sample_db):
    assert "read-only" in refusal("sql", sample_db, "delete from instances")
    assert "lists the views" in refusal("sql", sample_db, "select nope from silver")


def test_sql_loads_nothing_heavy_and_a_closed_pipe_ends_quietly(sample_db):
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "dsre",
        "sql",
        sample_db,
        "--format",
        "csv",
    ]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*command, "from range(1000000)"], **pipes) as process:
        process.stdout.close()
        lines = process.stderr.read().splitlines()
    assert all(line.startswith("import time") for line in lines)
    assert not {line.split()[-1] for line in lines} & {"torch", "spacy", "scipy", "transformers"}
