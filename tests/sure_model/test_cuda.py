"""A GPU must give what the CPU gives. `make gpu-check` runs these."""

import pytest
import torch

from corpora.labelled import read_labelled
from sure_model.model import SureModel
from sure_model.options import Settings
from sure_model.scorer import make_batch
from sure_model.training import RowList, train
from tests import tiny

pytestmark = [
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
    pytest.mark.parametrize("family", tiny.FAMILIES),
]


def loaded(folder, device, precision="fp32"):
    model = SureModel.load(folder, device=torch.device(device), precision=precision)
    return model, read_labelled(tiny.SAMPLE / "train.json", model.schema)


def scores(*arguments):
    model, rows = loaded(*arguments)
    return model.score(rows, model.candidates(rows, constrained=False)).probabilities


def test_scores_agree(family, tmp_path):
    folder = tiny.save_model(tmp_path / family, family)
    assert scores(folder, "cuda") == pytest.approx(scores(folder, "cpu"), abs=1e-5)
    assert scores(folder, "cuda", "bf16") == pytest.approx(scores(folder, "cpu"), abs=0.05)


def test_gradients_agree(family, sensitive_models):
    def gradients(device):
        model, rows = loaded(sensitive_models[family], device)
        sources, gold = model.encoder.sources(rows), model.label_numbers(rows)
        batch = make_batch(
            model.encoder, sources, model.candidates(rows, False), model.device, gold
        )
        result = model.scorer(batch)
        (result.token_loss.mean() - result.log_probabilities.mean()).backward()
        return [
            weight.grad.cpu() for weight in model.scorer.parameters() if weight.grad is not None
        ]

    torch.testing.assert_close(gradients("cuda"), gradients("cpu"), atol=1e-3, rtol=1e-3)


def test_bf16_training_learns(family, tmp_path):
    model, rows = loaded(tiny.save_model(tmp_path / family, family), "cuda", "bf16")
    settings = Settings(epochs=25, loss="both", freeze="nothing")
    assert train(model, RowList(rows), rows, settings, tmp_path / "c").position.best_f1 > 60


def test_a_batch_never_makes_the_host_wait(family, sensitive_models):
    model, rows = loaded(sensitive_models[family], "cuda", "bf16")
    sources, candidates = model.encoder.sources(rows), model.candidates(rows)
    torch.cuda.set_sync_debug_mode("error")
    try:
        with torch.no_grad(), model.autocast():
            result = model.scorer(make_batch(model.encoder, sources, candidates, model.device))
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert result.log_probabilities.exp().sum().item() == pytest.approx(len(rows), abs=0.01)
