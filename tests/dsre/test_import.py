import json
from pathlib import Path

import dsre
from dsre.weighing import needs_weighing
from tests import made, tiny


def silver(db, columns):
    return [
        tuple(r.values())
        for r in dsre.sql(db, f"select {columns} from silver order by id").to_pylist()
    ]


def opennre(relation):
    ends = {"h": {"pos": [0, 3], "id": "m.1"}, "t": {"pos": [7, 13], "id": "m.2"}}
    return {"text": "Zoë in London.", "relation": relation, **ends}


def test_rows_keep_their_ids_spans_and_types(run):
    rows = [made.tacred(id=7, subj_type="person"), made.tacred("NA", id="b", obj_id="Q84")]
    assert "Added 2 rows" in run("import", "a.duckdb", made.write_array("a.json", rows)).stdout
    assert silver("a.duckdb", "id, document, subject, object, subj_type, obj_id, relation") == [
        ("7", "a.json", "Ada Byron", "London", "PERSON", None, "per:city_of_birth"),
        ("b", "a.json", "Ada Byron", "London", "PERSON", "Q84", "no_relation"),
    ]


def test_a_file_adds_its_rows_once_and_makes_the_weights_stale(sample_db):
    dsre.weigh(sample_db)
    before = len(dsre.sql(sample_db, "from silver"))
    first = dsre.import_(sample_db, tiny.SAMPLE / "dev.json")
    assert needs_weighing(sample_db)
    again = dsre.import_(sample_db, [tiny.SAMPLE / "dev.json"])
    assert (again.added, again.repeated) == (0, first.added)
    assert dsre.weigh(sample_db).instances == before + first.added > before


def test_a_bad_row_leaves_nothing_behind(refusal, sample_db):
    file = made.write_lines("a.jsonl", [made.tacred(), made.tacred("per:pet")])
    before = silver(sample_db, "id")
    for db in (sample_db, "new.duckdb"):
        assert "a.jsonl:2" in refusal("import", db, file)
    assert silver(sample_db, "id") == before
    assert not Path("new.duckdb").exists()
    assert "another schema" in refusal("import", sample_db, file, "--schema", "semeval")
    assert "holds no rows" in refusal("import", sample_db, made.write_lines("empty.json", []))


def test_a_schema_from_the_files_own_labels(run):
    rows = [opennre("/people/person/place_lived"), opennre("NA"), opennre("P19"), opennre("P20")]
    rows.append(opennre("P551") | {"relation_name": "residence"})
    Path("names.json").write_text(json.dumps({"P19": ["place of birth", "a description"]}))
    files = made.write_lines("a.txt", rows), made.write_lines("b.txt", rows[:1])
    result = run("import", "a.duckdb", *files, "--schema", "wikidata", "--names", "names.json")
    assert "P20" in result.stderr
    assert silver("a.duckdb", "id, subject, subj_id, relation")[::4] == [
        ("a.txt:0", "Zoë", "m.1", "/people/person/place_lived"),
        ("a.txt:4", "Zoë", "m.1", "P551"),
    ]
    [schema] = dsre.sql("a.duckdb", "select value from meta where key = 'schema'")[0].to_pylist()
    for words in ("has the place lived", "has the place of birth", "has the residence"):
        assert f"{{subj}} {words} {{obj}}" in schema
    assert dsre.weigh("a.duckdb").instances == 6


def test_odd_labels_ids_and_repeats():
    ends = {"h": {"pos": [0, 3], "id": 0}}
    rows = [opennre(label) | ends for label in ("a b", "a  b", "a   b", "p19")]
    rows += [made.tacred("a b", id="z"), made.tacred("a b", id="z", subj_type=None)]
    Path("names.json").write_text('{"p19": "has no known relations to"}')
    file = made.write_lines("a.jsonl", rows)
    assert dsre.import_("a.duckdb", file, schema="wikidata", names="names.json").repeated == 1
    assert silver("a.duckdb", "subj_id, subj_type") == [("0", None)] * 4 + [(None, "PERSON")]
    assert dsre.weigh("a.duckdb").instances == 5


def test_aligning_the_same_sentence_keeps_an_imported_row():
    dsre.import_("a.duckdb", made.write_lines("a.jsonl", [made.tacred("per:city_of_death")]))
    items = [made.item("Q1", "Ada Byron", "person", P19="Q2"), made.item("Q2", "London", "city")]
    text = {"title": "a.jsonl", "text": " ".join(made.tacred()["token"])}
    dsre.align("a.duckdb", made.write_array("kg.json", items), made.write_lines("t.jsonl", [text]))
    assert set(silver("a.duckdb", "relation")) == {("per:city_of_death",), ("per:city_of_birth",)}
