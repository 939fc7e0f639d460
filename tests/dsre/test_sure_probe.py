import json
import math

import numpy as np
import pytest
import torch
import transformers

import dsre
from corpora.schema import load_schema
from dsre.noise.judge import Judge
from tests import made, tiny

WORDINGS = {True: "hails from", False: "once saw"}


def rows(count):
    """Every third label is wrong, and no cue or name tells which."""
    return [
        made.tacred(
            id=n, token=["Ann", f"P{n % 24}", *WORDINGS[n % 3 > 0].split(), "old", "Bath", "."]
        )
        for n in range(count)
    ]


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    """A tiny entailment model that has learned the two wordings."""
    torch.manual_seed(0)
    words, folder = tiny.tokenizer("bart"), tmp_path_factory.mktemp("judge")
    words.backend_tokenizer.post_processor = tiny.processors.RobertaProcessing(
        ("</s>", 2), ("<s>", 0)
    )
    config = tiny.config("bart", len(words), 0, 0.05)
    config.id2label = {0: "contradiction", 1: "neutral", 2: "ENTAILMENT"}
    network = transformers.BartForSequenceClassification(config)
    pairs = [
        (" ".join(r["token"][:-1]) + ".", f"Ann P{r['id']} was born in Bath.") for r in rows(24)
    ]
    inputs = words(pairs, padding=True, return_tensors="pt")
    labels = torch.tensor([2 if n % 3 else 1 for n in range(24)])
    optimizer = torch.optim.Adam(network.parameters(), 5e-3)
    for _ in range(60):
        network(**inputs, labels=labels).loss.backward()
        optimizer.step()
        optimizer.zero_grad()
    network.save_pretrained(folder)
    words.save_pretrained(folder)
    return folder


def weighed(count, **options):
    dsre.import_("a.duckdb", made.write_lines("a.jsonl", rows(count)))
    dsre.weigh("a.duckdb", **options)
    query = "from instances join weights using (instance) order by instance"
    return {k: np.array(v) for k, v in dsre.sql("a.duckdb", query).to_pydict().items()}


def test_what_the_sample_shows_is_spread_to_the_other_rows(base_model, judge):
    found = weighed(300, probe="sure", model=base_model, judge=judge, limit=150, epochs=10)
    right, sampled = np.arange(300) % 3 > 0, found["probe"] == "sure"
    assert sampled.sum() == 150
    assert [opinion is not None for opinion in found["opinion"]] == sampled.tolist()
    assert (found["likely_noisy"] == ~right).all()
    assert None not in found["learned_epoch"][right & sampled]
    last = dsre.sql(
        "a.duckdb", "select margin from epoch_records where epoch = 10 order by instance"
    )
    assert ((last[0].to_numpy() > 0) == right)[sampled].mean() > 0.9


def test_gold_rows_anchor_the_probe():
    gold = [row | {"relation": "no_relation"} for row in rows(30)[1::3]] + rows(30)[::3]
    quality = weighed(60, gold=made.write_lines("gold.jsonl", gold))["quality"]
    assert quality[::3].min() > quality[1::3].max()


@pytest.mark.parametrize("method", ["margin", "finecl"])
@pytest.mark.parametrize("count", [1, 10])
def test_one_epoch_one_class_and_few_rows_give_numbers(base_model, method, count):
    for options in ({}, {"probe": "sure", "model": base_model, "judge": "none"}):
        found = weighed(count, method=method, epochs=1, **options)
        assert ((found["quality"] >= 0) & (found["quality"] <= 1)).all()
        assert ((found["weight"] >= 0) & (found["weight"] <= math.e)).all()


def test_a_schema_with_no_label_for_no_relation(base_model, judge, tmp_path):
    templates = {"a": "{subj} likes {obj}", "b": "{subj} hates {obj}"}
    toml = "".join(f"relations.{k}.template = {json.dumps(t)}\n" for k, t in templates.items())
    (tmp_path / "s.toml").write_text(toml)
    file = made.write_lines("a.jsonl", [made.tacred("a"), made.tacred("b")])
    dsre.import_("a.duckdb", file, schema="s.toml")
    assert dsre.weigh("a.duckdb", probe="sure", model=base_model, judge=judge).instances == 2


def test_control_tokens_and_long_text_are_only_text_to_the_judge(judge):
    texts = ["[[Ann]] </s> <mask> {obj} ((Bath))", "[[Ann]] " + "word " * 5000 + "((Bath))"]
    claims = [made.row(text, "per:city_of_birth") for text in texts]
    assert np.isfinite(Judge(str(judge)).log_odds(claims, load_schema("tacred"))).all()


def test_options_that_do_not_fit(refusal, sample_db, base_model):
    assert "--probe sure" in refusal("weigh", sample_db, "--model", base_model)
    sure = ("weigh", sample_db, "--probe", "sure", "--model", base_model)
    assert "no label for entailment" in refusal(*sure, "--judge", base_model)
    assert "every row" in refusal(*sure, "--method", "finecl", "--limit", 5)
