"""The docs' examples run, and the command reference is current. Run this file to rewrite it."""

import re
import shutil
from pathlib import Path

import click

import dsre
from corpora.schema import parse_schema
from dsre.cli import main
from tests import tiny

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


def test_the_python_example(base_model, monkeypatch, capsys):
    shutil.copytree(tiny.SAMPLE, ".", dirs_exist_ok=True)
    monkeypatch.setattr("sure_model.hardware.default_model", lambda device: str(base_model))
    exec(examples("python.md", "python")[0], {})
    assert re.fullmatch(r"[\d.]+\n[\w:]+ [\d.]+\n", capsys.readouterr().out)


def test_the_sql_examples(sample_db):
    dsre.weigh(sample_db)
    assert [len(dsre.sql(sample_db, query)) > 0 for query in examples("database.md", "sql")] == [
        True
    ] * 3


def test_the_schema_example():
    assert parse_schema(examples("schema.md", "toml")[0], "x").labels == ["none", "director"]


if __name__ == "__main__":
    (DOCS / "commands.md").write_text(reference(), "utf-8")
