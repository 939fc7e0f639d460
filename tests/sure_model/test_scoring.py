"""Seeded property tests of the one-pass scorer, on random schemas and all model families."""

import random

import numpy as np
import pytest
import torch
import transformers

from corpora.errors import DsreError
from corpora.labelled import read_labelled
from corpora.schema import Relation, Schema
from sure_model.model import SureModel
from sure_model.scorer import make_batch
from sure_model.verbalize import source_text
from tests import made, oracle, tiny

WORDS = ["is", "the", "of", "has", "born", "in", "city", "parent", "a", "'s", ",", "founded"]
NAMES = ["Curie", "Marie Curie", "Paris", "the", "Walt Disney Company", "1867", "A"]

families = pytest.mark.parametrize("family", tiny.FAMILIES)


def random_schema(chance):
    templates = set()
    while len(templates) < chance.randint(2, 12):
        if templates and chance.random() < 0.3:  # one template is a prefix of another
            templates.add(f"{chance.choice(sorted(templates))} {chance.choice(WORDS)}")
            continue
        words = chance.choices(WORDS[: chance.randint(2, len(WORDS))], k=chance.randint(0, 4))
        for name in ("{subj}", "{obj}"):
            words.insert(chance.randint(0, len(words)), name)
        templates.add(" ".join(words))
    relations = {f"r{i}": Relation(template) for i, template in enumerate(sorted(templates))}
    return Schema("random", relations, chance.choice([None, *relations]))


def random_rows(chance, count):
    rows = []
    for _ in range(count):
        words = chance.choices(WORDS, k=chance.randint(0, 25))
        for marks in ("[[{}]]", "(({}))"):
            words.insert(chance.randint(0, len(words)), marks.format(chance.choice(NAMES)))
        rows.append(made.row(" ".join(words)))
    return rows


def random_case(folder, seed, count):
    chance = random.Random(seed)
    model = SureModel.load(folder, schema=random_schema(chance), precision="fp32")
    candidates = np.random.default_rng(seed).random((count, len(model.schema.labels))) < 0.7
    candidates[:, seed % 2] = True
    return model, random_rows(chance, count), candidates


def by_oracle(model, row, allowed):
    [source] = model.encoder.sources([row])
    templates = np.array(model.schema.templates())[allowed]
    return oracle.per_fork_probabilities(
        model.scorer.network,
        model.tokenizer,
        source_text(source.row, model.manifest.style, model.schema),
        [oracle.fill(template, source.row) for template in templates],
    )


@families
@pytest.mark.parametrize("seed", range(5))
def test_equals_the_per_fork_oracle_and_sums_to_one(sensitive_models, family, seed):
    model, rows, candidates = random_case(sensitive_models[family], seed, 5)
    probabilities = model.score(rows, candidates).probabilities
    for row, allowed, ours in zip(rows, candidates, probabilities, strict=True):
        assert ours[allowed] == pytest.approx(by_oracle(model, row, allowed), abs=1e-5)
    assert not probabilities[~candidates].any()
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)


@families
def test_equals_the_oracle_on_all_tacred_templates(sensitive_models, family):
    model = SureModel.load(sensitive_models[family], style="verbalize", precision="fp32")
    rows = read_labelled(tiny.SAMPLE / "test.json", model.schema)[:2]
    everything = model.candidates(rows, constrained=False)
    for row, allowed, ours in zip(rows, everything, model.score(rows, everything)[0], strict=True):
        assert ours == pytest.approx(by_oracle(model, row, allowed), abs=1e-5)


@families
def test_batch_make_up_and_padding_change_nothing(sensitive_models, family):
    model, rows, candidates = random_case(sensitive_models[family], 7, 12)
    together = model.score(rows, candidates).probabilities
    alone = [model.score([row], candidates[[i]]).probabilities[0] for i, row in enumerate(rows)]
    assert together == pytest.approx(np.array(alone), abs=1e-5)
    assert together == pytest.approx(model.score(rows[::-1], candidates[::-1])[0][::-1], abs=1e-5)


@families
def test_a_template_that_is_a_prefix_of_another_keeps_its_score(sensitive_models, family):
    relations = {"short": Relation("{subj} is {obj}"), "long": Relation("{subj} is {obj} of the")}
    model = SureModel.load(
        sensitive_models[family], schema=Schema("s", relations), precision="fp32"
    )
    row = made.row("[[Curie]] of ((Paris))")
    [ours] = model.score([row]).probabilities
    assert 0 < ours[0] < 1
    assert ours == pytest.approx(by_oracle(model, row, [True, True]), abs=1e-5)


def test_templates_that_fill_alike_share_their_probability(base_model):
    relations = {"ab": Relation("{subj} has {obj}"), "ba": Relation("{obj} has {subj}")}
    model = SureModel.load(base_model, schema=Schema("s", relations))
    assert model.score([made.row("[[Paris]] and ((Paris))")])[0].tolist() == [[0.5, 0.5]]


@families
def test_token_loss_and_its_gradient_equal_the_models_own(sensitive_models, family):
    model, rows, candidates = random_case(sensitive_models[family], 2, 3)
    network, sources = model.scorer.network, model.encoder.sources(rows)
    batch = make_batch(model.encoder, sources, candidates, model.device, np.zeros(3, int))
    ours = model.scorer(batch).token_loss
    theirs = torch.stack(
        [
            network(
                input_ids=torch.tensor([source.tokens], device=model.device),
                labels=model.tokenizer(
                    oracle.fill(model.schema.templates()[0], source.row), return_tensors="pt"
                )["input_ids"].to(model.device),
            ).loss
            for source in sources
        ]
    )
    torch.testing.assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    gradients = (torch.autograd.grad(loss.sum(), weights) for loss in (ours, theirs))
    torch.testing.assert_close(*gradients, atol=1e-3, rtol=1e-3)


@families
def test_bf16_stays_near_fp32(family, tmp_path):
    folder = tiny.save_model(tmp_path / family, family)
    rows = random_rows(random.Random(0), 4)
    exact, rough = (SureModel.load(folder, precision=p).score(rows)[0] for p in ("fp32", "bf16"))
    assert 0 < np.abs(exact - rough).max() < 0.05


@families
def test_control_tokens_and_placeholders_are_only_text(sensitive_models, family):
    model = SureModel.load(sensitive_models[family])
    row = made.row("[[{obj} <mask>]] said </s> <pad> to (({subj} {0} </s>)) <s>")
    [source] = model.encoder.sources([row])
    everything = model.candidates([row])
    control = {*model.tokenizer.all_special_ids} - {model.tokenizer.unk_token_id}
    assert control.isdisjoint(source.tokens[1:-1])
    for path in model.encoder.paths([row], everything):
        assert control.isdisjoint(path[path >= 0][2:-1].tolist())
    first = model.encoder.summaries([row], everything)[0]
    assert first == "{obj} <mask> has no known relations to {subj} {0} </s>"
    assert model.score([row]).probabilities.sum() == pytest.approx(1, abs=1e-2)


def test_an_unsupported_architecture_is_refused(tmp_path):
    transformers.MBartConfig().save_pretrained(tmp_path / "mbart")
    with pytest.raises(DsreError, match="cannot score a 'mbart' model"):
        SureModel.load(tmp_path / "mbart")


def test_a_checkpoint_without_its_decoder_is_refused(tmp_path):
    from safetensors.torch import load_file, save_file

    weights = tiny.save_model(tmp_path / "half") / "model.safetensors"
    kept = {k: v.clone() for k, v in load_file(weights).items() if "decoder.layers" not in k}
    save_file(kept, weights, {"format": "pt"})
    with pytest.raises(DsreError, match="lacks the weights"):
        SureModel.load(tmp_path / "half")
