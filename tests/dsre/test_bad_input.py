"""Each fault gets one message with file, line, cause and fix, and nothing is lost or left."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import duckdb
import pytest

from tests import made, tiny

KG, CORPUS, TRAIN = (tiny.SAMPLE / n for n in ("wikidata.json", "corpus.jsonl", "train.json"))
GOOD = json.dumps(made.tacred())

BAD_GOLD = {
    "empty": ("", "bad.json: this file holds no rows"),
    "no rows": ("[]", "bad.json: this file holds no rows"),
    "format": ("a,b\n1,2\n", "bad.json:1: this is not a labelled file"),
    "corpus": ('{"title": "a", "text": "b"}', "bad.json:1: this is not a sentence with two"),
    "json": (f"{GOOD}\n{{oops\n", "bad.json:2: cannot read the JSON"),
    "cut": (f"[\n{GOOD},\n{GOOD[:30]}", "bad.json:3: cannot read the JSON"),
    "span": (
        f"[\n{GOOD},\n{json.dumps(made.tacred(obj_end=7))}]",
        "bad.json:3 (row 2): the object span [5, 7] is outside the 7 tokens",
    ),
    "label": (
        f"{GOOD}\n\n{json.dumps(made.tacred('per:spuose'))}",
        "bad.json:3: the schema 'tacred' has no relation 'per:spuose'",
    ),
    "unlabelled": (json.dumps(made.tacred(None)), "bad.json:1: this row has no relation label"),
    "nested": ('{"token": ' + "[" * 5000 + "]" * 5000 + "}", "bad.json:1: "),
    "too deep": ('{"token": ' + "[" * 10**6 + "]" * 10**6 + "}", "bad.json:1: a value is nested"),
}


def left_behind():
    return sorted(path.name for path in Path().iterdir())


@pytest.mark.parametrize("fault", BAD_GOLD)
def test_bad_gold_files(refusal, base_model, fault):
    content, message = BAD_GOLD[fault]
    Path("bad.json").write_text(content)
    for command in (
        ("finetune", "--model", base_model, "--train", "bad.json", "-o", "out"),
        ("finetune", "--model", base_model, "--train", TRAIN, "--dev", "bad.json", "-o", "out"),
        ("evaluate", base_model, "bad.json"),
    ):
        assert message in refusal(*command)
    assert left_behind() == ["bad.json"]


@pytest.mark.parametrize(
    ("option", "content", "message"),
    [
        ("--kg", b"", "bad:1: this file is empty"),
        ("--kg", b"[]\n", "bad: the graph holds no items"),
        ("--kg", CORPUS.read_bytes(), "bad:1: this is not a Wikidata entity"),
        ("--kg", b'{"id": "Q1"}', "no entity of the graph belongs to a class"),
        ("--corpus", b"", "the corpus holds no documents"),
        ("--corpus", b"\x89PNG\r\n", "bad:1: this is not a corpus"),
        (
            "--corpus",
            b'{"text": "a"}\n{"body": "b"}',
            "bad:2: Object missing required field `text`",
        ),
        ("--corpus", b'{"text": "caf\xe9"}', "bad:1: this is not UTF-8"),
        ("--corpus", b'<doc id="1" title="A">\nA\n', "bad:1: this <doc> has no </doc>"),
        ("--corpus", b'{"text": "%s"}' % (b"Marie Curie, " * 45), "40 names were skipped (1)"),
        ("--corpus", b'{"text": "Nobody is here."}', "no document names an entity"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_alignment_input(refusal, option, content, message):
    Path("bad").write_bytes(content)
    options = {"--kg": KG, "--corpus": CORPUS} | {option: "bad"}
    assert message in refusal("align", "new.duckdb", *(part for o in options.items() for part in o))
    assert not Path("new.duckdb").exists()


def test_missing_files(refusal, base_model):
    for command in (
        ("align", "new.duckdb", "--kg", "gone", "--corpus", CORPUS),
        ("align", "new.duckdb", "--kg", KG, "--corpus", "gone"),
        ("align", "new.duckdb", "--kg", KG, "--corpus", CORPUS, "--schema", "gone"),
        ("weigh", "gone"),
        ("sql", "gone"),
        ("pretrain", "gone", "-o", "out"),
        ("finetune", "--train", "gone", "-o", "out"),
        ("evaluate", "gone", TRAIN),
        ("predict", base_model, "gone"),
    ):
        assert "gone: no such" in refusal(*command)
    assert left_behind() == []


def test_an_output_that_holds_something_else_is_left_alone(refusal, base_model):
    Path("notes.csv").write_text("a,b\n1,2\n")
    Path("folder").mkdir()
    Path("folder/notes").write_text("mine")
    with duckdb.connect("other.duckdb") as db:
        db.execute("CREATE TABLE meta (a INTEGER)")
    before = {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}
    for place in ("notes.csv", "folder", "other.duckdb"):
        assert "not a dsre database" in refusal("align", place, "--kg", KG, "--corpus", CORPUS)
        assert "not a dsre database" in refusal("weigh", place)
        training = ("finetune", "--model", base_model, "--train", TRAIN, "--overwrite")
        assert "not a dsre model" in refusal(*training, "-o", place)
    assert {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()} == before


def test_a_model_is_replaced_only_when_asked(run, refusal, trained_model):
    shutil.copytree(trained_model, "out")
    command = (
        "finetune",
        "--model",
        "out",
        "--train",
        TRAIN,
        "--limit",
        4,
        "--epochs",
        1,
        "-o",
        "out",
    )
    assert "--overwrite" in refusal(*command)
    Path("out/config.json.bak").write_text("mine")
    assert "would be lost" in refusal(*command, "--overwrite")
    Path("out/config.json.bak").unlink()
    run(*command, "--overwrite")
    assert len(json.loads(Path("out/dsre.json").read_text())["stages"]) == 2
    assert left_behind() == ["out"]


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("dsre.json", '{"format": 99}', "Upgrade dsre"),
        ("dsre.json", "{", "damaged"),
        ("model.safetensors", "x", "cannot load this model"),
        ("tokenizer.json", "{}", "cannot load this model"),
        ("config.json", '{"model_type": "bart", "d_model": "wide"}', "cannot load this model"),
    ],
)
def test_a_damaged_or_newer_model(refusal, trained_model, file, content, message):
    (Path(shutil.copytree(trained_model, "model")) / file).write_text(content)
    assert message in refusal("predict", "model", TRAIN)


def test_a_newer_database_or_another_schema(refusal, sample_db):
    options = ("--kg", KG, "--corpus", CORPUS, "--schema", "retacred")
    assert "another schema" in refusal("align", sample_db, *options)
    with duckdb.connect(sample_db) as db:
        db.execute("UPDATE meta SET value = '99' WHERE key = 'format'")
    assert "Upgrade dsre" in refusal("sql", sample_db)


def test_a_database_that_another_process_holds(sample_db):
    with duckdb.connect(sample_db):
        command = [sys.executable, "-m", "dsre", "sql", sample_db]
        result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 1
    assert "another process" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_failed_swap_keeps_the_old_model(refusal, trained_model, monkeypatch):
    def busy(source, target):
        raise OSError(16, "Device or resource busy")

    shutil.copytree(trained_model, "out")
    command = ("finetune", "--model", "out", "--train", TRAIN, "--limit", 4, "--overwrite", "-o")
    assert "Name one inside it" in refusal(*command, "/")
    monkeypatch.setattr(Path, "replace", busy)
    assert "busy" in refusal(*command, "out", "--epochs", 1)
    assert Path("out/dsre.json").read_text() == (trained_model / "dsre.json").read_text()


def test_a_users_folder_in_the_way_of_unfinished_work(refusal):
    Path("a.partial").mkdir()
    Path("a.partial/text-notes.txt").write_text("mine")
    assert "Move it away" in refusal("align", "a", "--kg", KG, "--corpus", CORPUS)
