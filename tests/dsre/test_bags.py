import json
import random

import numpy as np
import pytest

from dsre.bags import bag_scores
from tests import made, tiny


def test_each_way_to_combine_a_pairs_sentences():
    rows = [made.row(text) for text in ("[[A]] x ((B))", "[[a]] y ((B))", "[[C]] z ((D))")]
    scores = np.array([[0.9, 0.1], [0.1, 0.9], [0.7, 0.3]])
    result = bag_scores(rows, np.array([0, 1, 1]), scores, negative=1)
    assert (result.pairs, result.facts) == (2, 1)
    # The one fact scores 0.9, 0.5 or 0.82, and the other pair 0.7.
    assert {way: round(r.best_f1) for way, r in result.rankings.items()} == {
        "at_least_one": 100,
        "average": 67,
        "attention": 100,
    }
    assert result.rankings["average"].auc == 25


def test_a_pair_has_several_labels_and_pronouns_are_not_one_entity():
    texts = ("[[A]] x ((B))", "[[A]] x ((B))", "[[He]] x ((B))", "[[He]] y ((B))")
    result = bag_scores([made.row(t) for t in texts], np.array([1, 2, 1, 1]), np.ones((4, 3)), 0)
    assert (result.pairs, result.facts) == (3, 4)


@pytest.mark.parametrize("seed", range(3))
def test_measures_equal_a_plain_count_in_any_order(seed):
    chance = np.random.default_rng(seed)
    rows = [made.row(f"[[A{n % 70}]] {n} ((B))") for n in range(120)]
    gold, scores = chance.integers(4, size=120), chance.random((120, 4))
    facts = {(n % 70, label) for n, label in enumerate(gold) if label}
    best = {(n, k): scores[n::70, k].max() for n in range(70) for k in (1, 2, 3)}
    hits = np.cumsum([key in facts for key in sorted(best, key=best.get, reverse=True)])
    precision, recall = hits / np.arange(1, 211), hits / len(facts)
    order = random.Random(seed).sample(range(120), 120)
    result = bag_scores([rows[n] for n in order], gold[order], scores[order], 0)
    ranking = result.rankings["at_least_one"]
    assert ranking.auc == pytest.approx(
        50 * np.dot(np.diff(recall), precision[1:] + precision[:-1])
    )
    assert ranking.precision_at == pytest.approx({"100": hits[99], "200": hits[199] / 2})
    assert ranking.curve[-1][0] == 100


def test_the_command(run, trained_model):
    command = ("evaluate", trained_model, tiny.SAMPLE / "train.json", "--bags")
    assert "P@100" in run(*command).stdout
    assert json.loads(run(*command, "--json").stdout)["bags"]["rankings"]["average"]["auc"] > 70
