import bz2
import gzip
import json
from pathlib import Path

import pytest

import dsre
from kg_alignment import corpus, graph_sources
from tests import made, tiny
from tests.made import date, item

GRAPH = [
    item(
        "Q1",
        "Ada Byron",
        "person",
        ["Countess Lovelace"],
        P19="Q10",
        P27="Q12",
        P26="Q2",
        P21="Q6581072",
        P106="Q30",
        P569=date("+1815-12-10"),
        P570=date("+1852-01-01", 9),
        P737="Q4",
    ),
    item("Q2", "William King", "person", P19="Q14", P20="Q14", P21="Q6581097"),
    item("Q3", "Ada Byron", "person", page="Ada Byron (singer)", P19="Q14"),
    item("Q4", "Charles Babbage", "person", P108="Q20"),
    item("Q10", "Springfield", "city", page="Springfield, Ohio", P131="Q11", P17="Q12"),
    item("Q13", "Springfield", "Q99", page="Springfield, Illinois"),
    item("Q14", "New Lyme", "Q99"),
    item("Q99", "small town", P279="Q98"),
    item("Q98", "town", P279=["Q99", "Q515"]),  # a cycle of subclasses
    item("Q11", "Ohio", "state"),
    item("Q12", "France", "country"),
    item(
        "Q20",
        "Difference Engines Inc.",
        "company",
        ["DEI"],
        P112="Q4",
        P159="Q14",
        P1128={"type": "quantity", "value": {"amount": "+1200"}},
        P856={"type": "string", "value": "https://www.engines.org/"},
    ),
    item("Q30", "mathematician", "job", ["mathematicians"]),
]
KNOWN = {"title": "William King", "text": "William King left New Lyme for good."}


def rows_from(*documents, graph=GRAPH, **options):
    """The rows of these documents, beside one that makes sure that something aligns."""
    files = made.write_array("kg.json", graph), made.write_lines("text.jsonl", [*documents, KNOWN])
    dsre.align("a.duckdb", *files, negative_share=0.9, **options)
    return [
        r for r in dsre.sql("a.duckdb", "from silver").to_pylist() if r["text"] != KNOWN["text"]
    ]


def labels(text, title="Ada Byron", **options):
    return {
        (r["subject"], r["relation"], r["object"])
        for r in rows_from({"title": title, "text": text}, **options)
    }


def test_names_pronouns_demonyms_titles_and_paths():
    assert labels(
        "Augusta Ada Byron (10 December 1815 – 3 May 1852) was a French mathematician."
        " She was born in Springfield, Ohio. Byron married William King.\n"
        "Ada Byron was also called Countess Lovelace. Her mathematicians left."
    ) == {
        ("Augusta Ada Byron", "per:date_of_birth", "10 December 1815"),
        ("Augusta Ada Byron", "per:date_of_death", "3 May 1852"),
        ("Augusta Ada Byron", "per:origin", "French"),
        ("Augusta Ada Byron", "per:title", "mathematician"),
        ("She", "per:city_of_birth", "Springfield"),
        ("She", "per:stateorprovince_of_birth", "Ohio"),
        ("Byron", "per:spouse", "William King"),
        ("William King", "per:spouse", "Byron"),
        ("Ada Byron", "per:alternate_names", "Countess Lovelace"),
    }


def test_an_organisations_acronym_number_url_and_pronoun():
    assert labels(
        "Difference Engines Inc. (DEI) is a company. It has 1,200 staff and 7 sites."
        " The company runs engines.org from New Lyme.",
        "Difference Engines Inc.",
    ) == {
        ("Difference Engines Inc.", "org:alternate_names", "DEI"),
        ("It", "org:number_of_employees/members", "1,200"),
        ("It", "no_relation", "7"),
        ("The company", "org:website", "engines.org"),
        ("The company", "org:city_of_headquarters", "New Lyme"),
    }


def test_negatives_and_pairs_with_several_labels():
    assert labels(
        "Ada Byron saw New Lyme in 1830. She admired Charles Babbage. She was 36.\n"
        "William King loved New Lyme."
    ) == {
        ("Ada Byron", "no_relation", "New Lyme"),
        ("Ada Byron", "no_relation", "1830"),
        ("William King", "per:city_of_birth", "New Lyme"),
        ("William King", "per:city_of_death", "New Lyme"),
    }
    dropped = dsre.sql("a.duckdb", "from dropped where stage = 'pairs'").to_pylist()
    assert dropped == [{"stage": "pairs", "reason": "related_in_another_way", "count": 2}]


def test_two_short_names_that_the_graph_ties_bear_each_other_out():
    graph = [*GRAPH, item("Q70", "Nokia", "company", P159="Q71"), item("Q71", "Espoo", "city")]
    assert labels("Nokia is based in Espoo. Ohio is not.", "", graph=graph) == {
        ("Nokia", "org:city_of_headquarters", "Espoo")
    }


def test_a_no_break_space_is_a_space():
    assert labels(
        "The William King\xa0Museum of New Lyme.\nWilliam\xa0King saw Ada\xa0Byron.", ""
    ) == {
        ("William\xa0King", "per:spouse", "Ada\xa0Byron"),
        ("Ada\xa0Byron", "per:spouse", "William\xa0King"),
    }


def test_what_is_unsure_stays_unlinked():
    assert not rows_from(
        {"text": "Ada Byron saw Difference Engines Inc."},  # two people have this name
        {"text": "The William King Museum is in New Lyme. William King saw New Lyme Road."},
        {"title": "Ada Byron", "text": "Her mother was kind. She saw Springfield."},
        {"title": "Ada Byron", "text": "Then he saw Springfield."},
    )


def test_hyperlinks_and_page_titles_tell_namesakes_apart():
    linked = (
        '😀 &lt;a href="ada_Byron%20(singer)"&gt;Ada&lt;/a&gt; saw <a href="New%20Lyme">it</a>.'
    )
    rows = rows_from(
        {"text": linked}, {"title": "Ada Byron (singer)", "text": "Ada Byron saw New Lyme."}
    )
    assert sorted(
        (r["subject"], r["subj_id"], r["relation"], r["object"], r["text"]) for r in rows
    ) == [
        ("Ada", "Q3", "per:city_of_birth", "it", "😀 Ada saw it."),
        ("Ada Byron", "Q3", "per:city_of_birth", "New Lyme", "Ada Byron saw New Lyme."),
    ]


def test_odd_statements_give_the_right_facts():
    old_style = {"type": "wikibase-entityid", "value": {"entity-type": "item", "numeric-id": 14}}
    unknown = {"mainsnak": {"snaktype": "somevalue"}, "rank": "normal"}
    odd = item(
        "Q50",
        "",
        "person",
        P19=[unknown, old_style],
        P20=made.claim("Q14", "deprecated"),
        P569=date("-00000000100-07-00", 10),
        P570=date("+1900-00-00", 7),
    ) | {"labels": {"mul": {"value": "Gaius Julius"}}, "aliases": [], "sitelinks": []}
    bare = {"type": "item", "id": "Q51", "labels": [], "claims": []}
    assert labels(
        "Gaius Julius (July 100 BC – 1900) of New Lyme.", "", graph=[*GRAPH, odd, bare]
    ) == {
        ("Gaius Julius", "per:date_of_birth", "July 100 BC"),
        ("Gaius Julius", "no_relation", "1900"),
        ("Gaius Julius", "per:city_of_birth", "New Lyme"),
    }


def silver(db):
    return dsre.sql(db, "from silver order by id").to_pylist()


def test_other_forms_of_the_same_files_give_the_same_rows(sample_db):
    entities = json.loads((tiny.SAMPLE / "wikidata.json").read_text())
    Path("kg").mkdir()
    Path("kg/a.json.gz").write_bytes(
        gzip.compress(made.write_lines("a", entities[:90]).read_bytes())
    )
    Path("kg/b.json").write_text(json.dumps(entities[90:150], indent=2))
    Path("kg/c.json").write_text(json.dumps({"entities": {e["id"]: e for e in entities[150:]}}))
    Path("wiki/AA").mkdir(parents=True)
    documents = [
        json.loads(line) for line in (tiny.SAMPLE / "corpus.jsonl").read_text().splitlines()
    ]
    pages = [
        '<doc id="1" url="u" title="{title}">\r\n{title}\r\n\r\n{text}\r\n</doc>\r\n'.format(**d)
        for d in documents
    ]
    Path("wiki/AA/wiki_00").write_text("".join(pages[:30]), "utf-8-sig")
    Path("wiki/AA/wiki_01.bz2").write_bytes(bz2.compress("".join(pages[30:]).encode()))
    dsre.align("other.duckdb", "kg", "wiki")
    assert silver("other.duckdb") == silver(sample_db)


def test_workers_and_shard_sizes_change_nothing(sample_db, monkeypatch):
    monkeypatch.setattr(corpus, "SHARD_CHARACTERS", 5000)
    monkeypatch.setattr(graph_sources, "BLOCK_BYTES", 50_000)
    dsre.align("two.duckdb", tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl", workers=2)
    assert silver("two.duckdb") == silver(sample_db)
    assert not Path("two.duckdb.partial").exists()


def test_an_interrupted_run_goes_on_from_its_shards(sample_db, monkeypatch):
    monkeypatch.setattr(corpus, "SHARD_CHARACTERS", 5000)
    align_shard, calls = corpus.align_shard, []

    def interrupted_once(*arguments):
        calls.append(arguments[0])
        if len(calls) == 4:
            raise KeyboardInterrupt
        return align_shard(*arguments)

    monkeypatch.setattr(corpus, "align_shard", interrupted_once)
    arguments = ("new.duckdb", tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl")
    with pytest.raises(KeyboardInterrupt):
        dsre.align(*arguments)
    assert not Path("new.duckdb").exists()
    dsre.align(*arguments)
    assert len(calls) == len(set(calls)) + 1
    assert silver("new.duckdb") == silver(sample_db)


def test_the_same_corpus_adds_nothing_and_another_adds_to_it(sample_db):
    before = silver(sample_db)
    again = dsre.align(sample_db, tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl")
    assert (again.positives, again.negatives, silver(sample_db)) == (0, 0, before)
    files = made.write_array("kg.json", GRAPH), made.write_lines("text.jsonl", [KNOWN, KNOWN])
    assert dsre.align(sample_db, *files).counts["labels/repeated_sentence"] == 2
    assert len(silver(sample_db)) == len(before) + 2


def test_the_share_of_negatives_and_the_funnel(run):
    files = ("--kg", tiny.SAMPLE / "wikidata.json", "--corpus", tiny.SAMPLE / "corpus.jsonl")
    assert "Next: dsre weigh" in run("align", "a.duckdb", *files, "--negative-share", 0.1).stdout
    relations = dsre.sql("a.duckdb", "from silver")["relation"].to_pylist()
    assert relations.count("no_relation") / len(relations) == pytest.approx(0.1, abs=0.002)
    query = "select sum(if(reason isnull, count, -count)) as kept from counts where stage='labels'"
    assert dsre.sql("a.duckdb", query).to_pylist() == [{"kept": len(relations)}]


def test_a_new_domain_needs_only_a_schema():
    Path("films.toml").write_text(
        'no_relation = "none"\n'
        'types.FILM.classes = ["Q11424"]\ntypes.HUMAN = {kind = "person", classes = ["Q5"]}\n'
        '[relations.by]\ntemplate = "{obj} made {subj}"\nsubject = ["FILM"]\nobject = ["HUMAN"]\n'
        'wikidata = ["P57"]\n[relations.none]\ntemplate = "{subj} and {obj}"\n'
    )
    graph = [*GRAPH, item("Q60", "Brass Wheels", "film", P57="Q4")]
    text = "Charles Babbage shot Brass Wheels with William King."
    assert labels(text, "", graph=graph, schema="films.toml") == {
        ("Brass Wheels", "by", "Charles Babbage"),
        ("Brass Wheels", "none", "William King"),
    }


def test_a_fuller_graph_adds_its_facts_and_overrules_negatives(sample_db):
    entities = json.loads((tiny.SAMPLE / "wikidata.json").read_text())
    for entity in entities:
        entity.get("claims", {}).pop("P569", None)
    dsre.align("a.duckdb", made.write_array("thin.json", entities), tiny.SAMPLE / "corpus.jsonl")
    dsre.weigh("a.duckdb")
    dsre.align("a.duckdb", tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl")
    dsre.weigh("a.duckdb")
    assert [row["id"] for row in silver("a.duckdb")] == [row["id"] for row in silver(sample_db)]


def test_a_database_in_its_corpus_folder_with_an_odd_name(sample_db):
    folder = Path("lr=1 [a]*'s")
    folder.mkdir()
    (folder / "text.jsonl").write_bytes((tiny.SAMPLE / "corpus.jsonl").read_bytes())
    for _ in range(2):
        dsre.align(folder / "a.duckdb", tiny.SAMPLE / "wikidata.json", folder)
    assert silver(folder / "a.duckdb") == silver(sample_db)


def test_spans_hold_a_surnames_particle_and_a_tokenized_full_stop():
    graph = [*GRAPH, item("Q5000", "Jan de Wit", "person", P19="Q14", P108="Q20")]
    text = "Jan de Wit sang .\nThen de Wit left Difference Engines Inc . for good ."
    assert labels(text, "Jan de Wit", graph=graph) == {
        ("de Wit", "per:employee_of", "Difference Engines Inc .")
    }


def test_a_place_is_not_linked_beside_a_region_that_does_not_hold_it():
    graph = [
        item("Q1", "Ada Byron", "person", P19="Q2"),
        item("Q2", "Port Lyme", "city", P131="Q3", P17="Q7"),
        item("Q3", "Old Shire", "state"),
        item("Q4", "New Shire", "state", P17="Q7"),
        item("Q7", "France", "country"),
        item("Q6", "William King", "person", P19="Q14"),
        item("Q14", "New Lyme", "city"),
    ]
    text = "Ada Byron saw Port Lyme, New Shire.\nAda Byron left Port Lyme, Old Shire."
    rows = rows_from({"title": "Ada Byron", "text": text}, graph=graph)
    assert [r["text"] for r in rows if r["object"] == "Port Lyme"] == [text.split("\n")[1]]


def test_pieces_of_other_expressions_and_surnames_are_not_names_of_their_own():
    graph = [
        *GRAPH[1:],
        item("Q1", "Ada Byron", "person", ["Byron"], P27="Q50", P106="Q51"),
        item("Q50", "U.S.", "country"),
        item("Q51", "head", "job"),
    ]
    text = (
        "Ada Byron won US$4 in a head-to-head for U.S. News.\n"
        "Byron met Ada Byron.\nAda Byron left the U.S. as head."
    )
    rows = rows_from({"title": "Ada Byron", "text": text}, graph=graph)
    assert {(r["text"][10:14], r["object"]) for r in rows} == {("left", "U.S."), ("left", "head")}
