from pathlib import Path

import pytest

import dsre
from tests import made, tiny


def drafted(run, *arguments):
    Path("mine.toml").write_text(run("schema", "draft", *arguments).stdout, "utf-8")
    assert "no mistakes" in run("schema", "check", "mine.toml").stdout
    return dsre.load_schema("mine.toml")


def test_a_draft_from_properties_takes_its_types_from_the_graph(run):
    film = made.item("Q1", "Night Train", "film", P57="Q2", P577=made.date("+1959-09-06"))
    graph = [film, made.item("Q2", "Jerzy Nowak", "person"), made.item("Q11424", "film")]
    made.write_lines("graph.json", graph)
    schema = drafted(
        run, "--property", "p57=director", "--property", "P577=released on", "--kg", "graph.json"
    )
    assert [(r.template, r.subject, r.object) for r in schema.relations.values()][1:] == [
        ("{subj} has the director {obj}", ("FILM",), ("PERSON",)),
        ("{subj} is released on {obj}", ("FILM",), ("DATE",)),
    ]
    text = {"title": "Night Train", "text": "Night Train is a 1959 film by Jerzy Nowak."}
    dsre.align("a.duckdb", "graph.json", made.write_lines("a.jsonl", [text]), schema="mine.toml")
    assert set(dsre.sql("a.duckdb", "select relation from silver")[0].to_pylist()) == {
        "P57",
        "P577",
    }


def test_a_draft_from_a_labelled_file_fits_that_file(run):
    schema = drafted(run, tiny.SAMPLE / "train.json")
    spouse = schema.relations["per:spouse"]
    assert (spouse.template, spouse.object) == ("{subj} has the spouse {obj}", ("PERSON",))
    assert dsre.import_("a.duckdb", tiny.SAMPLE / "train.json", schema="mine.toml").added > 50


@pytest.mark.parametrize(
    ("arguments", "message"), [([], "one thing to draft from"), (["--property", "P57"], "no name")]
)
def test_a_draft_needs_something_named(refusal, arguments, message):
    assert message in refusal("schema", "draft", *arguments)


def test_check_names_every_mistake_with_its_line(refusal):
    Path("bad.toml").write_text(
        'no_relation = "none"\n[relations.a]\ntemplate = "{subj} a"\n'
        '[relations.b]\ntemplate = "{subj} b {obj}"\nobject = ["FILM"]\nsubjects = []\n'
        '[types.X]\nkind = "Person"\n'
    )
    message = refusal("schema", "check", "bad.toml")
    assert all(f"bad.toml:{line}: " in message for line in (1, 2, 4, 8))
    assert all(part in message for part in ("'subjects'", "'FILM'", "Choose from: name, person"))


def test_of_two_new_types_the_subject_gets_the_taggers_labels(run):
    graph = [made.item("Q1", "Night Train", "film", P166="Q2"), made.item("Q2", "Lion", "Q618779")]
    made.write_lines("graph.json", [*graph, made.item("Q11424", "film")])
    schema = drafted(run, "--property", "P166=award", "--kg", "graph.json")
    assert [name for name, kind in schema.types.items() if kind.tags] == ["FILM"]
