import csv
import io
import json
import pickle
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pytest
import spacy
from click.testing import CliRunner
from msgspec.structs import replace
from spacy.tokens import DocBin

import dsre
from corpora.schema import EntityType
from dsre.choosing import Claim, consistent, pairs_of
from dsre.cli import main
from dsre.mentions.finder import Finder
from dsre.mentions.taggers import Tagged, _names
from kg_alignment.mentions import UNLINKED, Linked
from tests import made, tiny

TEXT = "🙂 It rained.\nAda Byron was born in London on 10 December 1815."
NAMES = {"Ada Byron": "PERSON", "Byron": "PERSON", "London": "GPE", "=Acme": "ORG"}


@pytest.fixture(scope="module")
def ruler(tmp_path_factory):
    nlp, folder = spacy.blank("en"), tmp_path_factory.mktemp("ruler")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": t, "pattern": n} for n, t in NAMES.items()]
    )
    nlp.to_disk(folder)
    return folder


@pytest.fixture(scope="module")
def model(trained_model):
    return dsre.load(trained_model)


@pytest.fixture
def command(trained_model, ruler):
    Path("a.txt").write_text(TEXT, "utf-8")
    return ["extract", trained_model, "--spacy-model", ruler, "--threshold", "0"]


def pairs(triples):
    return [(triple.subject, triple.object) for triple in triples]


def test_offsets_lead_back_to_the_text(model, ruler):
    triples = model.extract(["", TEXT], spacy_model=ruler, threshold=0)
    assert pairs(triples) == [("Ada Byron", "London"), ("Ada Byron", "10 December 1815")]
    for t in triples:
        assert (t.document, TEXT[t.sentence_start :]) == ("1", t.sentence)
        assert t.sentence[t.subj_start : t.subj_end] == t.subject
        assert t.sentence[t.obj_start : t.obj_end] == t.object
        assert t.relation in model.sure.schema.allowed(t.subj_type, t.obj_type)[1:]
    assert pa.table(triples)["obj_type"].to_pylist() == ["LOCATION", "DATE"]


def test_the_threshold_only_filters(model, ruler):
    every = model.extract(TEXT, spacy_model=ruler, threshold=0)
    low, high = sorted(every, key=lambda triple: triple.score)
    assert model.extract(TEXT, spacy_model=ruler, threshold=low.score + 1e-6) == [high]


def test_a_repeated_name_gives_one_pair_and_none_with_itself(model, ruler):
    text = "Ada Byron, or Byron, left London, and then Ada Byron loved London."
    triples = model.extract(text, spacy_model=ruler, threshold=0)
    assert sorted(pairs(triples)) == [("Ada Byron", "London"), ("Byron", "London")]


def test_a_hub_tagger_joins_words_into_names(model, tmp_path):
    tagger = tiny.save_tagger(
        tmp_path / "tagger", {"Ada": "B-PER", "Byron": "I-PER", "London": "B-LOC"}
    )
    triples = model.extract([TEXT, "Byron-Byron saw London"], tagger=tagger, threshold=0)
    assert pairs(triples)[0] == ("Ada Byron", "London")
    assert pairs(triples)[-1] == ("Byron-Byron", "London")


def test_types_come_from_lists_patterns_and_the_schema():
    def found(schema, text, **tags):
        tagged = [Tagged(text.index(n), text.index(n) + len(n), tag) for tag, n in tags.items()]
        return [(text[m.start : m.end], m.type) for m in Finder(schema).mentions(text, tagged, [])]

    tacred = dsre.load_schema("tacred")
    text = "The Irish-American Prime Minister, 54, left Texas for the U.S. in May 2001."
    assert found(tacred, text, MISC="Irish-American", LOC="Texas", GPE="U.S.") == [
        *[("Irish", "NATIONALITY"), ("American", "NATIONALITY"), ("Prime Minister", "TITLE")],
        *[("54", "NUMBER"), ("Texas", "STATE_OR_PROVINCE"), ("U.S.", "COUNTRY")],
        ("May 2001", "DATE"),
    ]
    assert found(tacred, "prime\xa0minister") == [("prime\xa0minister", "TITLE")]
    assert found(tacred, "Georgia", LOC="Georgia") == [("Georgia", "LOCATION")]
    short = replace(tacred, types={"PER": EntityType(), "COUNTRY": EntityType()})
    assert found(short, "Ada, London, Peru", PER="Ada", LOC="London", GPE="Peru") == [
        ("Ada", "PER"),
        ("Peru", "COUNTRY"),
    ]
    own = {"FILM": EntityType(tags=("misc",)), "GENRE": EntityType(words=("film noir",))}
    assert found(
        replace(tacred, types=own), "Laura, a film noir of Rome", MISC="Laura", LOC="Rome"
    ) == [
        ("Laura", "FILM"),
        ("film noir", "GENRE"),
    ]


def test_a_graph_adds_ids_and_tells_new_facts(model, ruler):
    graph = [made.item("Q1", "Ada Byron", "person", P19="Q2", P20="Q2", P551="Q2", P108="Q2")]
    graph += [made.item("Q2", "London", "city")]
    made.write_lines("graph.json", graph)
    dsre.align("work.duckdb", "graph.json", made.write_lines("text.jsonl", [{"text": TEXT}]))
    triples = model.extract(TEXT, spacy_model=ruler, kg="work.duckdb", threshold=0)
    assert [(t.subj_id, t.obj_id, t.obj_type, t.in_graph) for t in triples] == [
        ("Q1", "Q2", "CITY", True),
        ("Q1", None, "DATE", False),
    ]


def test_every_output_holds_the_same_triples(run, refusal, command, sample_db):
    lines = [json.loads(line) for line in run(*command, "a.txt").stdout.splitlines()]
    assert len(lines) == 2
    run(*command, "a.txt", "-o", "a.csv")
    with Path("a.csv").open(encoding="utf-8") as file:
        assert [row["object"] for row in csv.DictReader(file)] == [row["object"] for row in lines]
    for db in ("new.duckdb", sample_db):
        run(*command, "a.txt", "-o", db)
        assert "--overwrite" in refusal(*command, "a.txt", "-o", db)
        run(*command, "a.txt", "-o", db, "--overwrite")
        assert dsre.sql(db, "from triples").to_pylist() == lines
    unusual = Path(sample_db).rename("work.csv")
    run(*command, "a.txt", "-o", unusual, "--overwrite")
    assert "a database" in refusal(
        *command, "a.txt", "-o", unusual, "--format", "csv", "--overwrite"
    )
    assert "tells no format" in refusal(*command, "a.txt", "-o", "a.parquet")
    assert len(dsre.sql(unusual, "from silver")) > 100
    assert "among the inputs" in refusal(*command, "a.txt", "-o", "a.txt", "--overwrite")


def test_standard_input_and_formulas(command):
    def piped(text, *options):
        return CliRunner().invoke(main, [*map(str, command), *options], text)

    document = json.dumps({"id": 7, "text": "=Acme is in London."})
    [row] = csv.DictReader(io.StringIO(piped(document, "--format", "csv").stdout))
    assert (row["subject"], row["document"]) == ("'=Acme", "7")
    assert piped(TEXT).stdout.count('"document":"stdin"') == 2
    assert piped("").stdout == ""
    assert "Error: stdin:2:" in piped(document + '\n{"text": }').stderr


def test_lists_are_skipped_and_a_long_file_keeps_its_offsets(run, command):
    text = "Byron " * 50 + "in London.\n" + "a" * 2000 + "\n" + "So it is. " * 25_000 + "\n" + TEXT
    Path("a.txt").write_text(text.replace(" \n", "\n"), "utf-8")
    result = run(*command, "a.txt")
    first = json.loads(result.stdout.splitlines()[0])
    assert Path("a.txt").read_text("utf-8")[first["sentence_start"] :] == first["sentence"]
    assert "of 1 documents" in result.stderr
    assert "Skipped 1 sentences for their length, and 1 for their number" in result.stderr
    assert first["document"] == "a.txt"


def test_a_closed_pipe_ends_quietly(command):
    arguments = [sys.executable, "-m", "dsre", *map(str, command), "a.txt"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert b"Error" not in process.stderr.read()


def test_the_spacy_component_survives_saving(model, trained_model, ruler):
    nlp = spacy.load(ruler)
    nlp.add_pipe("dsre", config={"model": str(trained_model), "threshold": 0.0})
    docs = list(nlp.pipe(["Nothing.", TEXT, ""], batch_size=2))
    expected = model.extract(TEXT, spacy_model=ruler, threshold=0)
    assert [len(doc._.relations) for doc in docs] == [0, 2, 0]
    assert [r["relation"] for r in docs[1]._.relations] == [t.relation for t in expected]
    stored = DocBin(docs=docs, store_user_data=True).to_bytes()
    assert (
        list(list(DocBin().from_bytes(stored).get_docs(nlp.vocab))[1]._.relations)
        == docs[1]._.relations
    )
    assert pickle.loads(pickle.dumps(nlp))(TEXT)._.relations == docs[1]._.relations
    nlp.to_disk("saved")
    loaded = spacy.load("saved", config={"components.dsre.model": "gone"})
    assert loaded(TEXT)._.relations == docs[1]._.relations


def test_words_that_take_in_spaces_and_marks_are_trimmed():
    text = "In London, Paris met Ada's son."
    words = [Tagged(2, 10, "B-LOC"), Tagged(10, 16, "B-LOC"), Tagged(20, 26, "B-PER")]
    assert [text[start:end] for start, end, _ in _names(text, words)] == ["London", "Paris", "Ada"]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_wrapped_sentence_stays_whole(model, ruler, line_end):
    text = f"As all the books on the matter agree, Ada Byron was born{line_end}in London."
    [triple] = model.extract(text, spacy_model=ruler, threshold=0)
    assert text[triple.obj_start : triple.obj_end] == "London"


def test_tables_go_into_pandas_and_arrow_even_when_empty(model, ruler):
    frame = pd.DataFrame(model.extract(TEXT, spacy_model=ruler, threshold=0))
    assert list(frame["object"]) == ["London", "10 December 1815"]
    assert pa.table(model.extract("", spacy_model=ruler)).column_names == list(frame.columns)
    with pytest.raises(dsre.DsreError, match="text 1: this is of the type NoneType"):
        model.extract(["a", None], spacy_model=ruler)


def test_a_schema_that_cannot_say_no_relation_is_refused(trained_model):
    tacred = dsre.load_schema("tacred")
    positives = {label: r for label, r in tacred.relations.items() if label != "no_relation"}
    model = dsre.load(trained_model, schema=replace(tacred, relations=positives, no_relation=None))
    with pytest.raises(dsre.DsreError, match="every pair"):
        model.extract(TEXT)


def test_initials_and_particles_stay_in_one_name():
    text = "Ali bin Said of the U.S. left"
    words = [Tagged(0, 3, "B-PER"), Tagged(4, 7, "O"), Tagged(8, 12, "B-PER")]
    words += [Tagged(20, 21, "B-LOC"), Tagged(21, 22, "B-ORG"), Tagged(22, 23, "I-LOC")]
    assert [text[start:end] for start, end, _ in _names(text, words)] == ["Ali bin Said", "U.S."]


def test_rivals_for_one_object_and_reversed_pairs_give_way():
    a, b, c, place = (
        Linked(2 * n, 2 * n + 1, kind, UNLINKED, "tagger") for n, kind in enumerate("PPPL")
    )
    assert pairs_of("a b c d", [a, b, c, place], lambda _, obj: obj == "L") == [
        (b, place),
        (c, place),
    ]
    kept = [Claim(b, place, "born", 8), Claim(c, place, "born", 9), Claim(a, b, "child", 6)]
    assert consistent([Claim(a, place, "born", 6), *kept, Claim(b, a, "child", 5)]) == kept


def test_a_dotted_name_keeps_its_stop_at_the_end_of_a_sentence():
    for text, name in (("In D.C.", "D.C."), ("By Henry V.", "Henry V")):
        [(start, end, _)] = _names(text, [Tagged(3, len(text) - 1, "B-LOC")])
        assert text[start:end] == name


def test_a_column_gives_texts_and_other_containers_are_refused(model, ruler):
    frame = pd.DataFrame({"text": [TEXT]})
    assert len(model.extract(frame["text"], spacy_model=ruler, threshold=0)) == 2
    for given in (frame, {"a": TEXT}, Path("a.txt")):
        with pytest.raises(dsre.DsreError, match="a list or column"):
            model.extract(given)
    with pytest.raises(dsre.DsreError, match="of the type dict"):
        model.predict([made.tacred()])
    assert len(model.predict(made.row("[[Ada]] saw ((Rome))."))) == 1


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("was not born in", 0),
        ("never lived in", 0),
        ("didn't die in", 0),
        ("was not only born in", 1),
        ("did not leave and died in", 1),
        ("who did not vote, lives in", 1),
    ],
)
def test_a_denied_fact_gives_no_triple(model, ruler, words, found):
    triples = model.extract(f"Ada Byron {words} London.", spacy_model=ruler, threshold=0)
    assert len(triples) == found


def test_washington_keeps_its_district():
    words = [Tagged(0, 10, "B-LOC"), *(Tagged(at, at + 1, "B-LOC") for at in (12, 13, 14))]
    assert _names("Washington, D.C. is big.", words) == [Tagged(0, 16, "LOC")]
