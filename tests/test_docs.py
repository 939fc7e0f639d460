"""The docs' examples run, and the command reference is current. Run this file to rewrite it."""

import bz2
import gzip
import json
import re
import shlex
import shutil
from html import escape
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

import dsre
from corpora.schema import parse_schema
from dsre.cli import main
from tests import made, tiny

DOCS = Path(__file__).parents[1] / "docs"


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text("utf-8"), re.S)


def help_sections(group, parent):
    for name, command in group.commands.items():
        context = click.Context(command, parent, name, terminal_width=100)
        if isinstance(command, click.Group):
            yield from help_sections(command, context)
        else:
            yield f"## {context.command_path}\n\n```text\n{command.get_help(context)}\n```\n"


def reference():
    opening = "# Commands\n\nResults go to standard output, and messages to standard error.\n"
    return "\n".join(
        [
            opening,
            *help_sections(main, click.Context(main, info_name="dsre", **main.context_settings)),
        ]
    )


def test_the_command_reference_is_current():
    assert (DOCS / "commands.md").read_text("utf-8") == reference()


@pytest.fixture
def tiny_defaults(base_model, monkeypatch, tmp_path):
    """The docs' examples find the sample's files, and get tiny models in place of the hub's."""
    shutil.copytree(tiny.SAMPLE, ".", dirs_exist_ok=True)
    tagger = tiny.save_tagger(tmp_path / "tagger", {"Ada": "B-PER", "London": "B-LOC"})
    monkeypatch.setattr("sure_model.hardware.default_model", lambda device: str(base_model))
    monkeypatch.setattr("dsre.extractor.TAGGER", tagger)


def run_shell(script):
    """Run each line's `dsre` command, with its `echo |` and its `>`. Returns what was printed."""
    printed = ""
    for line in script.replace("\\\n", " ").splitlines():
        words = shlex.split(line, comments=True)
        piped, words = (words[1], words[3:]) if words[0] == "echo" else (None, words)
        target, words = (words[-1], words[:-2]) if ">" in words else (None, words)
        assert words[0] == "dsre"
        result = CliRunner().invoke(main, words[1:], piped, catch_exceptions=False)
        assert result.exit_code == 0, f"{line}\n{result.stderr}"
        printed += result.stdout
        if target:
            Path(target).write_text(result.stdout, "utf-8")
    return printed


def test_the_python_and_spacy_examples(tiny_defaults, capsys):
    exec(examples("python.md", "python")[0], {})
    assert re.fullmatch(r"[\d.]+\n[\w:]+ [\d.]+\nAda per:\w+ London\n", capsys.readouterr().out)
    session = {}
    exec(examples("extraction.md", "python")[0], session)
    assert isinstance(session["doc"]._.relations, list)


def test_the_extraction_commands(tiny_defaults, trained_model, sample_db):
    shutil.copytree(trained_model, "gold")
    Path("news").mkdir()
    Path("news/a.txt").write_text("Ada was born in London.")
    assert "in_graph" in run_shell(examples("extraction.md", "sh")[0])
    assert Path("triples.csv").read_text().startswith("subject,relation,object,score")


def test_the_films_walk(tiny_defaults):
    graph, texts = [], []
    for n in range(8):
        film, director, star = f"Night Train{n}", f"Ann Person{n}", f"Bob Person{n}"
        facts = {"P57": f"Q{200 + n}", "P161": f"Q{300 + n}", "P577": made.date(f"+195{n}-01-01")}
        graph += [made.item(f"Q{100 + n}", film, "film", **facts)]
        graph += [made.item(facts["P57"], director, "person")]
        graph += [made.item(facts["P161"], star, "person")]
        text = f"{film} is a 195{n} film by {director}, with {star}. {film} was shown in 2001."
        texts.append({"title": film, "text": text})
    graph.append(made.item("Q11424", "film"))
    made.write_array("wikidata.json", graph)
    made.write_lines("articles.jsonl", texts)
    draft, *steps = examples("films.md", "sh")
    run_shell(draft)
    assert dsre.load_schema("films.toml").relations["P57"].subject == ("FILM",)
    Path("films.toml").write_text(examples("films.md", "toml")[0], "utf-8")
    assert "of 3 relations" in run_shell("".join(steps))
    assert Path("films/dsre.json").exists()


def test_the_full_scale_guide(tiny_defaults):
    Path("tacred").mkdir()
    for split in ("train", "dev", "test"):
        shutil.copy(f"{split}.json", "tacred")
    Path("latest-all.json.gz").write_bytes(gzip.compress(Path("wikidata.json").read_bytes()))
    pages = "".join(
        f"<page><title>{escape(page['title'])}</title><ns>0</ns>"
        f"<revision><text>{escape(page['text'])}</text></revision></page>\n"
        for page in map(json.loads, Path("corpus.jsonl").read_text("utf-8").splitlines())
    )
    dump = bz2.compress(f"<mediawiki>\n{pages}</mediawiki>\n".encode())
    Path("enwiki-latest-pages-articles.xml.bz2").write_bytes(dump)
    script = "".join(e for e in examples("full-scale.md", "sh") if e.startswith("dsre"))
    # The judge would come from the hub.
    assert "Micro-F1" in run_shell(script.replace("--probe sure", "--probe sure --judge none"))


def test_the_sql_examples(sample_db):
    dsre.weigh(sample_db)
    queries = examples("database.md", "sql")
    assert queries
    assert [query for query in queries if not len(dsre.sql(sample_db, query))] == []


def test_the_schema_example():
    assert parse_schema(examples("schema.md", "toml")[0], "x").labels == ["none", "director"]


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(reference(), "utf-8")
