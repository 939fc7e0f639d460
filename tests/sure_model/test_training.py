import json
import shutil
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from msgspec.structs import replace
from safetensors.torch import load_file

import dsre
from corpora.schema import Relation, load_schema
from sure_model import checkpoint, recipe, training
from sure_model.calibration import Calibration
from sure_model.model import SureModel
from sure_model.options import Settings
from sure_model.scorer import TrieScorer
from tests import made, tiny

TRAIN, DEV = tiny.SAMPLE / "train.json", tiny.SAMPLE / "dev.json"
TEXT = "[[Ada]] and ((Paris))"
BORN, DIED = "per:city_of_birth", "per:city_of_death"

# Saves a checkpoint at every chance, and is killed outright at step 23, inside the third epoch.
KILLED = """
import os, signal, torch
from dsre.cli import main
from sure_model import checkpoint, recipe
torch.set_num_threads(1)
checkpoint.SECONDS_BETWEEN_SAVES, rate_at = 0, recipe.rate_at
def fatal(step, *rest):
    return os.kill(os.getpid(), signal.SIGKILL) if step == 23 else rate_at(step, *rest)
recipe.rate_at = fatal
main()
"""


def weights(folder):
    return load_file(Path(folder) / "model.safetensors")


def manifest(folder):
    return json.loads((Path(folder) / "dsre.json").read_text())


def test_a_killed_run_resumes_and_ends_with_the_same_weights(run, refusal, base_model):
    command = ["finetune", "--model", base_model, "--train", TRAIN, "--dev", DEV, "--epochs", "4"]
    killed = subprocess.run([sys.executable, "-c", KILLED, *command, "-o", "resumed"])
    assert killed.returncode == -signal.SIGKILL
    assert not Path("resumed").exists()
    namesake = tiny.save_model(Path("other") / base_model.name, spread=0.1)
    for change in (("--seed", 1), ("--no-calibration",), ("--model", namesake)):
        assert "other data or settings" in refusal(*command, "-o", "resumed", *change)
    shutil.copytree("resumed.partial", "dropped.partial")
    assert "Resuming" not in run(*command, "-o", "dropped", "--epochs", 1, "--overwrite").stderr

    assert "Resuming at step 20 of 36" in run(*command, "-o", "resumed").stderr
    run(*command, "-o", "whole")
    exact = {} if torch.cuda.is_available() else {"atol": 0, "rtol": 0}
    torch.testing.assert_close(weights("resumed"), weights("whole"), **exact)
    assert manifest("resumed") == manifest("whole")
    assert not Path("resumed.partial").exists()


def test_two_processes_train_and_score_like_one(run, sample_db, tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo0" if sys.platform == "darwin" else "lo")
    start = tiny.save_model(tmp_path / "start", dropout=0.0)
    # 17 rows in batches of 8 leave the second process nothing in each epoch's last batch.
    options = {"dev": str(DEV), "limit": 17, "epochs": 2, "loss": "both", "precision": "fp32"}
    Path("job.py").write_text(
        "import os, dsre\n"
        f"dsre.pretrain('work.duckdb', 'two', model='start', accumulate=2, **{options})\n"
        "from dsre.cli import main\n"
        f"main(['predict', 'two', {str(DEV)!r}, '--precision', 'fp32'])\n"
    )
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    address = ["--master-addr=127.0.0.1", f"--master-port={port}"]
    two = subprocess.run(
        [*launcher, *address, "job.py"], capture_output=True, text=True, timeout=150
    )
    assert two.returncode == 0, two.stderr

    dsre.pretrain(sample_db, "one", model=start, **options)
    # A key's bias has no gradient but rounding error, which Adam scales up.
    ours, theirs = (
        {k: v for k, v in weights(f).items() if "k_proj.bias" not in k} for f in ("one", "two")
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=0)
    assert max((ours[name] - weights(start)[name]).abs().max() for name in ours) > 1e-3
    alone = dsre.predict("two", DEV, precision="fp32")
    shared = [json.loads(line) for line in two.stdout.splitlines()]
    assert [(p["id"], p["relation"]) for p in shared] == [(p.id, p.relation) for p in alone]
    assert [p["score"] for p in shared] == pytest.approx([p.score for p in alone], abs=1e-5)


@pytest.mark.parametrize("loss", ["token", "fork", "both"])
@pytest.mark.parametrize("heavier", [BORN, DIED])
def test_each_loss_follows_the_rows_weights(base_model, loss, heavier):
    model = SureModel.load(base_model)
    rows = training.RowList(
        made.row(TEXT, label, "PERSON", "CITY", weight=1.9 if label == heavier else 0.1)
        for label in (BORN, DIED)
    )
    training.train(model, rows, [], Settings(epochs=60, loss=loss, freeze="nothing"), Path("c"))
    [probabilities] = model.score(rows[:1]).probabilities
    assert model.schema.labels[probabilities.argmax()] == heavier


@pytest.mark.parametrize("family", ["pegasus", "t5"])
def test_other_families_train_and_load_again(family, tmp_path):
    start, data = (
        tiny.save_model(tmp_path / family, family),
        made.write_array("a.json", [made.tacred(DIED)] * 4),
    )
    dsre.finetune(data, "out", model=start, epochs=20, loss="both")
    assert dsre.evaluate("out", data).micro_f1 == 100
    assert len(dsre.predict("out", data, method="generate")) == 4


def test_a_model_that_knows_the_labels_is_fine_tuned_its_own_way(base_model, trained_model):
    def chosen(**options):
        result = dsre.finetune(TRAIN, "out", dev=TRAIN, limit=16, overwrite=True, **options)
        return result.stage.settings.epochs, result.stage.settings.loss

    assert chosen(model=base_model) == (20, "token")
    assert chosen(model=trained_model) == (11, "both")
    assert chosen(model=trained_model, epochs=1, loss="fork") == (1, "fork")
    assert chosen(model=trained_model, epochs=1, preset="paper-full") == (1, "token")
    assert chosen(model=trained_model, epochs=1, templates="structural") == (1, "token")
    tacred = load_schema("tacred")
    wider = replace(tacred, relations={**tacred.relations, "new": Relation("{subj} saw {obj}")})
    assert chosen(model=trained_model, schema=wider) == (20, "token")


def test_the_best_dev_epoch_is_kept(base_model, monkeypatch):
    scores, states = iter([10.0, 30.0, 20.0]), []

    score = SureModel.score

    def watched(model, *arguments):
        states.append({k: v.cpu().clone() for k, v in model.scorer.network.state_dict().items()})
        return score(model, *arguments)

    monkeypatch.setattr(SureModel, "score", watched)
    monkeypatch.setattr(training, "micro_f1", lambda *_: next(scores))
    monkeypatch.setattr(training, "calibrate", lambda *_: Calibration(threshold=len(states) / 10))
    result = dsre.finetune(TRAIN, "out", model=base_model, epochs=3)
    assert (result.stage.best_epoch, result.stage.dev_f1, result.threshold) == (2, 30, 0.2)
    saved = weights("out")
    assert all(torch.equal(weight, states[1][name]) for name, weight in saved.items())
    assert not all(torch.equal(weight, states[2][name]) for name, weight in saved.items())


def test_a_model_is_saved_even_if_dev_f1_is_zero(base_model):
    dev = made.write_array("dev.json", [made.tacred("no_relation")])
    assert dsre.finetune(TRAIN, "out", model=base_model, dev=dev, epochs=1).stage.dev_f1 == 0
    assert len(dsre.predict("out", dev)) == 1


def test_with_no_dev_file_a_part_is_held_out(run, base_model):
    result = run("finetune", "--model", base_model, "--train", TRAIN, "-o", "out", "--epochs", 1)
    assert "10 of the 70 rows are held out" in result.stderr
    assert dsre.evaluate("out", TRAIN).seen_triples in range(60, 70)


def test_presets_hold_the_papers_settings_under_the_users_own(base_model):
    dsre.finetune(TRAIN, "out", model=base_model, preset="paper-full", epochs=1, limit=8)
    assert manifest("out")["style"] == "verbalize"
    assert manifest("out")["stages"][0]["settings"] == {
        **{"epochs": 1, "batch_size": 8, "accumulate": 2, "learning_rate": 1e-4, "seed": 0},
        **{"warmup_steps": 1000, "weight_decay": 5e-6, "loss": "token", "freeze": "nothing"},
    }


@pytest.mark.parametrize(("rows", "steps"), [(50, range(80, 200)), (70_000, range(4000, 9000))])
def test_defaults_suit_few_rows_and_many(rows, steps):
    settings = recipe.completed(Settings(), rows, tiny.config("bart", 10, 0.0, 1.0))
    assert settings.epochs * rows // settings.batch_size in steps
    assert settings.epochs in recipe.dev_epochs(settings.epochs, rows, 22_000)


def test_divergence_says_what_to_change(refusal, base_model, monkeypatch):
    monkeypatch.setattr(checkpoint, "SECONDS_BETWEEN_SAVES", 0)
    command = ("finetune", "--model", base_model, "--train", TRAIN, "-o", "out")
    assert "Lower --learning-rate" in refusal(*command, "--learning-rate", 1e20)
    assert "diverged" in refusal(*command, "--learning-rate", 1e30, "--limit", 5, "--epochs", 1)
    assert not list(Path().glob("out*"))


def test_lack_of_memory_says_what_to_change(refusal, base_model, monkeypatch):
    monkeypatch.setattr(TrieScorer, "forward", lambda *_: torch.empty(1 << 55))
    assert "--accumulate" in refusal(
        "finetune", "--model", base_model, "--train", TRAIN, "-o", "out"
    )
