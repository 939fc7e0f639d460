import os
import shutil

import pytest
from click.testing import CliRunner

os.environ["HF_HUB_OFFLINE"] = "1"  # no test may need the hub

import dsre
from dsre.cli import main
from tests import tiny


@pytest.fixture(scope="session", autouse=True)
def _one_thread():
    """Tiny models gain nothing from threads, and on a busy machine they lose much."""
    import torch

    torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def _in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def base_model(tmp_path_factory):
    return tiny.save_model(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="session")
def sensitive_models(tmp_path_factory):
    return {
        family: tiny.save_model(tmp_path_factory.mktemp(family), family, spread=0.3)
        for family in tiny.FAMILIES
    }


@pytest.fixture(scope="session")
def trained_model(tmp_path_factory, base_model):
    """Has learned the sample's training rows by heart."""
    folder, train = tmp_path_factory.mktemp("trained") / "model", tiny.SAMPLE / "train.json"
    dsre.finetune(
        train, folder, model=base_model, dev=train, epochs=25, freeze="nothing", loss="both"
    )
    return folder


@pytest.fixture(scope="session")
def _aligned(tmp_path_factory):
    path = tmp_path_factory.mktemp("aligned") / "work.duckdb"
    dsre.align(path, tiny.SAMPLE / "wikidata.json", tiny.SAMPLE / "corpus.jsonl")
    return path


@pytest.fixture
def sample_db(_aligned, tmp_path):
    return shutil.copy(_aligned, tmp_path / "work.duckdb")


@pytest.fixture
def run():
    """Run a command, which must succeed."""

    def invoke(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return invoke


@pytest.fixture
def refusal():
    """Run a command, which must fail with a message and no traceback. Returns the message."""

    def invoke(*arguments):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code != 0
        assert result.stdout == ""
        return result.stderr

    return invoke
