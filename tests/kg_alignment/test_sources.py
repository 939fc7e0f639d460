"""Every way to give a graph, a corpus or a place to work."""

import bz2
import gzip
import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest
from qwikidata.entity import WikidataItem

import dsre
from kg_alignment import corpus, wikidata_api
from tests import made, tiny
from tests.kg_alignment.test_align import GRAPH, labels, silver

KG, CORPUS = tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl"


def triples(db):
    return {(row["subject"], row["relation"], row["object"]) for row in silver(db)}


def test_qwikidata_objects_and_an_earlier_database(sample_db):
    lacking = {"descriptions": {}, "aliases": {}, "claims": {}}
    dsre.align("a.duckdb", (WikidataItem(lacking | r) for r in json.loads(KG.read_text())), CORPUS)
    dsre.align("b.duckdb", sample_db, CORPUS)
    assert silver("a.duckdb") == silver("b.duckdb") == silver(sample_db)
    assert dsre.align(sample_db, sample_db, CORPUS).positives == 0


def test_an_earlier_database_that_lacks_a_property_is_refused(run, refusal, sample_db):
    Path("mine.toml").write_text(run("schema", "show", "tacred").stdout.replace("P576", "P577"))
    options = ("--kg", sample_db, "--corpus", CORPUS, "--schema", "mine.toml")
    assert "without the values of P577" in refusal("align", "a.duckdb", *options)


@pytest.mark.parametrize(
    "cut",
    [
        lambda dump: dump.rstrip().removesuffix(b"]"),
        lambda dump: dump[:-400],
        lambda dump: gzip.compress(dump)[:-200],
    ],
    ids=["at a line end", "in a line", "in the compressed stream"],
)
def test_a_dump_that_is_cut_short(run, refusal, cut):
    Path("dump").write_bytes(cut(KG.read_bytes()))
    command = ("align", "a.duckdb", "--kg", "dump", "--corpus", CORPUS)
    message = refusal(*command)
    assert "dump:1" in message
    assert "--allow-partial" in message
    run(*command, "--allow-partial")
    assert 100 < len(dsre.sql("a.duckdb", "from entities")) <= 192


def test_a_users_own_tables(run, refusal):
    Path("kg").mkdir()
    Path("kg/names.csv").write_text(
        "Name;Type;Aliases\nAda Byron;person;A. A. Byron|Lady B\nNew Lyme;Q515;\n"
    )
    facts = "subject\trelation\tobject\nAda Byron\tp19\tNew Lyme\n\nAda Byron\tP569\t{}\n"
    text = made.write_lines("text.jsonl", [{"text": "A.A. Byron left New Lyme on 1 May 1815."}])
    for number, date in enumerate(["1815-05-01", "May 1, 1815", "1815/5/1", "1815"]):
        Path("kg/facts.tsv").write_text(facts.format(date))
        dsre.align(f"{number}.duckdb", "kg", text)
        assert triples(f"{number}.duckdb") == {
            ("A.A. Byron", "per:city_of_birth", "New Lyme"),
            ("A.A. Byron", "per:date_of_birth", "1 May 1815"),
        }
    Path("kg/facts.tsv").write_text(facts.format("1815") + "Ada Byrn\tP20\tNew Lyme\n")
    warned = run("align", "typo.duckdb", "--kg", "kg", "--corpus", text).stderr
    assert "lacks (1), and no text can match those: 'Ada Byrn'." in warned
    Path("kg/facts.tsv").write_text(facts.format("01/05/1815"))
    assert "facts.tsv:4: '01/05/1815'" in refusal("align", "x", "--kg", "kg", "--corpus", text)


def test_a_mediawiki_dump_with_redirects():
    def page(title, text, more="<ns>0</ns>"):
        return f"<page><title>{title}</title>{more}<revision><text>{text}</text></revision></page>"

    pages = [
        page("Ada Byron", "'''Ada Byron''' wed [[Lord K|a lord]] near [[Old farm|a farm]]."),
        page("Talk:Ada Byron", "[[William King]] of [[New Lyme]].", "<ns>1</ns>"),
        page("Lord K", "#REDIRECT [[William King]]", '<ns>0</ns><redirect title="William King"/>'),
        page("Old farm", "#REDIRECT [[New Lyme#Farms]]", '<ns>0</ns><redirect title="New Lyme"/>'),
    ]
    parts = [
        '<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/">',
        *pages,
        "</mediawiki>",
    ]
    Path("wiki.xml.bz2").write_bytes(b"".join(bz2.compress(part.encode()) for part in parts))
    dsre.align("a.duckdb", made.write_array("kg.json", GRAPH), "wiki.xml.bz2")
    assert triples("a.duckdb") == {
        ("Ada Byron", "per:spouse", "a lord"),
        ("a lord", "per:spouse", "Ada Byron"),
    }


def test_the_wikidata_schema(run, refusal):
    named = {"type": "property", "id": "P57", "labels": {"en": {"value": "director"}}}
    film = made.item("Q60", "Brass Wheels", "film", P57="Q4", P577=made.date("+1950-00-00", 9))
    text = made.write_lines("t.jsonl", [{"text": "Charles Babbage shot Brass Wheels in 1950."}])
    inputs = (
        "--kg",
        made.write_array("kg.json", [*GRAPH, film, named]),
        "--corpus",
        text,
        "--schema",
        "wikidata",
    )
    run("align", "all.duckdb", *inputs, "--negative-share", 0)
    assert triples("all.duckdb") == {("Brass Wheels", "P57", "Charles Babbage")}
    assert "what P577 is called" in refusal("align", "two.duckdb", *inputs, "--property", "P577")
    run("align", "two.duckdb", *inputs, "--property", "P57", "--property", "P577=released in")
    assert ("Brass Wheels", "P577", "1950") in triples("two.duckdb")
    [schema] = dsre.sql("two.duckdb", "from meta where key = 'schema'")["value"].to_pylist()
    assert "{subj} has the director {obj}" in schema
    assert "{subj} is released in {obj}" in schema


def test_a_spacy_model_settles_an_unsure_name():
    import spacy

    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "Ohio"}])
    nlp.to_disk("tagger")
    assert labels("William King saw Ohio.", "", spacy_model="tagger") == {
        ("William King", "no_relation", "Ohio")
    }
    Path("a.duckdb").unlink()
    assert not labels("William King saw Ohio.", "")


def test_a_dask_cluster_gives_the_same_rows(sample_db, monkeypatch):
    from distributed import LocalCluster

    monkeypatch.setattr(corpus, "SHARD_CHARACTERS", 5000)
    loopback = {"host": "127.0.0.1", "processes": True, "dashboard_address": None}
    with LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        dsre.align("a.duckdb", KG, CORPUS, scheduler=cluster.scheduler_address)
    assert silver("a.duckdb") == silver(sample_db)


@pytest.fixture
def api(monkeypatch, tmp_path):
    """A stand-in for Wikidata on loopback. It lags once and limits once, and logs the requests."""
    records = {record["id"]: record for record in json.loads(KG.read_text())}
    by_title = {
        r["sitelinks"]["enwiki"]["title"]: r for r in records.values() if r.get("sitelinks")
    }
    records["Q9999270"] = records["Q270"] | {"redirects": {"from": "Q9999270", "to": "Q270"}}
    records["Q7186"]["claims"]["P19"] = [made.claim("Q9999270")]  # Warsaw, by a merged item's id
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            query = dict(parse_qsl(urlsplit(self.path).query))
            log.append(query | {"agent": self.headers["User-Agent"]})
            if "ids" in query:
                found = {
                    k: records.get(k, {"id": k, "missing": ""}) for k in query["ids"].split("|")
                }
            else:
                hits = [
                    by_title.get(t, {"title": t, "missing": ""}) for t in query["titles"].split("|")
                ]
                found = {hit.get("id", str(-1 - i)): hit for i, hit in enumerate(hits)}
            answer = {"error": {"code": "maxlag"}} if len(log) == 1 else {"entities": found}
            self.send_response(429 if len(log) == 2 else 200)
            self.send_header("Retry-After", str(6 + len(log)))
            self.end_headers()
            self.wfile.write(b"<html>" if len(log) == 2 else json.dumps(answer).encode())

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("DSRE_WIKIDATA_API", f"http://127.0.0.1:{server.server_port}/w/api.php")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield log
        server.shutdown()


def test_the_api_is_asked_politely_and_only_once(api, refusal, sample_db, monkeypatch):
    waits = []
    monkeypatch.setattr(wikidata_api, "sleep", waits.append)
    assert "--contact" in refusal("align", "a.duckdb", "--kg", "wikidata", "--corpus", CORPUS)
    assert not api

    dsre.align("a.duckdb", "wikidata", CORPUS, contact="me@example.org")
    assert waits == [7, 8]
    assert {(r["maxlag"], r["agent"].split()[1]) for r in api} == {("5", "(me@example.org)")}
    assert max(len((r.get("ids") or r["titles"]).split("|")) for r in api) == 50
    assert triples("a.duckdb") == triples(sample_db)

    asked = len(api)
    dsre.align("b.duckdb", "wikidata", CORPUS, contact="me@example.org")
    assert (len(api), silver("b.duckdb")) == (asked, silver("a.duckdb"))
