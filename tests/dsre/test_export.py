import json
from pathlib import Path

import datasets
import pytest

import dsre
from tests import made

KEPT = "id, document, text, relation, COLUMNS('^(subj|obj)_(start|end|type|id)')"
FILES = {"tacred": "a.json", "opennre": "a.jsonl", "summaries": "b.jsonl", "parquet": "a.parquet"}


def rows(db):
    return dsre.sql(db, f"select {KEPT} from silver order by id").to_pylist()


@pytest.mark.parametrize("form", FILES)
def test_an_export_comes_back_unchanged(run, sample_db, form):
    odd = {"text": "🙂 Zoë's  “A.B.C.”\xa0opened (in\tKöln-Süd)", "relation": "no_relation"}
    odd |= {"h": {"pos": [2, 5]}, "t": {"pos": [29, 33]}}
    dsre.import_(sample_db, made.write_lines("odd.jsonl", [odd]))
    run("export", sample_db, "-o", FILES[form], "--format", form, "--all")
    run("import", "copy.duckdb", FILES[form])
    assert rows("copy.duckdb") == rows(sample_db)


@pytest.mark.parametrize("form", FILES)
def test_an_export_loads_in_hugging_face_datasets(sample_db, form):
    dsre.export(sample_db, FILES[form], format=form, all=True)
    read = datasets.Dataset.from_parquet if form == "parquet" else datasets.Dataset.from_json
    loaded = read(FILES[form], cache_dir="cache")
    assert sorted(zip(loaded["id"], loaded["relation"], strict=True)) == [
        (row["id"], row["relation"]) for row in rows(sample_db)
    ]


def test_tacred_spans_are_inclusive_token_positions(sample_db):
    dsre.export(sample_db, "a.json")
    for row in json.loads(Path("a.json").read_bytes()):
        tokens = row["token"][row["obj_start"] : row["obj_end"] + 1]
        assert "".join(tokens) == row["object"].replace(" ", "")


def test_opennre_numbers_no_relation_first_and_summaries_carry_weights(sample_db):
    dsre.weigh(sample_db)
    dsre.export(sample_db, "a.jsonl")
    numbers = json.loads(Path("a.rel2id.json").read_bytes())
    assert (numbers["no_relation"], sorted(numbers.values())) == (0, list(range(42)))
    dsre.export(sample_db, "b.jsonl", format="summaries", where="relation = 'per:spouse'")
    weights = dsre.sql(sample_db, "select id, weight from silver").to_pydict().values()
    weights = dict(zip(*weights, strict=True))
    for row in map(json.loads, Path("b.jsonl").read_text("utf-8").splitlines()):
        assert row["summary"] == f"{row['subject']} is the spouse of {row['object']}"
        assert row["weight"] == weights[row["id"]]


@pytest.mark.parametrize("seed", range(3))
def test_a_split_keeps_each_pair_on_one_side(sample_db, seed):
    result = dsre.export(sample_db, "a.parquet", split="60/20/20", all=True, seed=seed)
    assert [file.name for file in result.files] == [
        f"a.{s}.parquet" for s in ("train", "dev", "test")
    ]
    assert sum(result.files.values()) == len(rows(sample_db))
    query = """select count(distinct filename) from read_parquet('a.*.parquet', filename = true)
        group by list_sort([subj_id, coalesce(obj_id, object)])"""
    assert set(dsre.sql(sample_db, query)[0].to_pylist()) == {1}


def test_caps_apply_and_every_row_is_accounted_for(sample_db):
    result = dsre.export(sample_db, "a.parquet", where="subj_type = 'PERSON'", negative_share=0.1)
    assert sum(result.files.values()) + result.filtered + result.capped == len(rows(sample_db))
    query = "select avg((relation = 'no_relation')::int) from 'a.parquet'"
    assert dsre.sql(sample_db, query)[0][0].as_py() == pytest.approx(0.1, abs=0.01)


def test_a_filter_for_negatives_keeps_them(sample_db):
    result = dsre.export(sample_db, "a.json", where="relation = 'no_relation'")
    assert sum(result.files.values()) > 50
    few = dsre.export(sample_db, "b.json", where="relation = 'no_relation'", limit=5)
    assert sum(few.files.values()) == 5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "a.json", "--where", "qualty > 1"], "qualty"),
        (["-o", "a.json", "--where", "false"], "no row is left"),
        (["-o", "a.json", "--split", "80"], "80/10/10"),
        (["-o", "mine.json"], "--overwrite"),
        (["-o", "work.duckdb", "--format", "tacred", "--overwrite"], "this is a database"),
        (["-o", "a.csv"], "tells no format"),
        (["-o", "a.json.gz"], "tells no format"),
    ],
)
def test_refusals_leave_all_as_it_was(refusal, sample_db, options, message):
    Path("mine.json").write_text("mine")
    assert message in refusal("export", sample_db, *options)
    assert {file.name for file in Path().iterdir()} == {"mine.json", "work.duckdb"}
    assert Path("mine.json").read_text() == "mine"
