"""The benchmarks that users run must keep working. Nothing here is timed."""

import gzip
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import transformers

from benchmarks import marker_classifier, stages, tacred
from corpora.labelled import read_labelled
from corpora.schema import load_schema
from tests import tiny

# `make gpu-check` must work where these are not installed.
WITHOUT_DUCKDB_OR_SPACY = """
import sys
sys.modules.update(duckdb=None, spacy=None)
import tests.conftest, tests.sure_model.test_cuda
from benchmarks import common, scoring_speed, training_speed
common.BART_LARGE.update(d_model=16, encoder_layers=2, decoder_layers=1)
common.BART_LARGE.update(encoder_ffn_dim=8, decoder_ffn_dim=8, vocab_size=3000)
sys.argv[1:] = ["--random-weights", "--rows", "8"]
scoring_speed.main()
sys.argv += ["--epochs", "1"]
training_speed.main()
"""


def test_tacred_experiments_on_a_stand_in(base_model, capsys):
    arguments = [str(tiny.SAMPLE), "--model", str(base_model), "--seeds", "0", "--epochs", "1"]
    tacred.main(arguments)
    table = capsys.readouterr().out
    cells = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [(row[0], row[3]) for row in cells] == [
        ("1%", "50.4"),
        ("5%", "65.3"),
        ("10%", "68.7"),
        ("100%", "73.6"),
    ]
    assert all(0 <= float(row[1]) <= 100 for row in cells)
    tacred.main(arguments)  # finished runs are not done again, which would refuse to overwrite
    assert capsys.readouterr().out == table


@pytest.fixture
def tiny_roberta(monkeypatch):
    tokenizer = tiny.tokenizer("bart")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "initializer_range": 0.3}
    config = transformers.RobertaConfig(
        vocab_size=len(tokenizer), num_hidden_layers=1, num_attention_heads=2, **sizes
    )
    transformers.RobertaModel(config).save_pretrained("roberta")
    tokenizer.save_pretrained("roberta")
    monkeypatch.setattr(marker_classifier, "MODEL", "roberta")


def test_the_baseline_scores_a_row_alike_in_any_batch(tiny_roberta, monkeypatch):
    monkeypatch.setattr(marker_classifier.hardware, "uses_bf16", lambda device: False)
    schema = load_schema("tacred")
    rows = read_labelled(tiny.SAMPLE / "train.json", schema)[:5]
    model = marker_classifier.Classifier(schema, None).eval()
    torch.testing.assert_close(model(rows), torch.cat([model([row]) for row in rows]))


def test_the_stage_table_resumes_only_its_own_work(
    base_model, tiny_roberta, run, monkeypatch, capsys
):
    for folder in ("gold/kbp", "text/wikipedia-2018", "wikidata"):
        Path("data", folder).mkdir(parents=True)
    for split in ("train", "dev", "test"):
        shutil.copy(tiny.SAMPLE / f"{split}.json", "data/gold/kbp")
    first, *others = (tiny.SAMPLE / "corpus.jsonl").read_bytes().splitlines(keepends=True)
    Path("data/text/wikipedia-2018/a.jsonl").write_bytes(first)
    Path("data/text/wikipedia-intros.jsonl.gz").write_bytes(gzip.compress(b"".join(others)))
    graph = (tiny.SAMPLE / "wikidata.json").read_bytes()
    Path("data/wikidata/slice.json.gz").write_bytes(gzip.compress(graph))
    arguments = [
        "data",
        "work",
        "--seeds",
        "0",
        "--gold-rows",
        "0",
        "8",
        "--model",
        str(base_model),
    ]

    monkeypatch.setattr(stages, "dsre_command", lambda *command: run(*command).stdout)
    stages.main(arguments)
    table = capsys.readouterr().out
    cells = [line.strip("| ").split(" | ") for line in table.splitlines()[2:]]
    assert [row[:2] for row in cells] == [
        *([start, "0"] for start in ("Silver", "Weighted silver")),
        *([start, "8"] for start in ("Silver", "Weighted silver", "Gold only", "RoBERTa")),
    ]
    assert all(0 <= float(row[3]) <= 100 and row[6] == "0" for row in cells)

    monkeypatch.setattr(stages, "dsre_command", None)
    stages.main(arguments)
    assert capsys.readouterr().out == table
    shutil.copy(tiny.SAMPLE / "dev.json", "data/gold/kbp/test.json")
    with pytest.raises(SystemExit, match="other code, gold rows"):
        stages.main(arguments)


def test_the_speed_tables_need_neither_duckdb_nor_spacy():
    command = [sys.executable, "-c", WITHOUT_DUCKDB_OR_SPACY]
    result = subprocess.run(command, cwd=Path(__file__).parents[1], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert result.stdout.count("x |") == 8
