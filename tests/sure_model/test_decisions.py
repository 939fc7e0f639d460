"""Type constraints and the no-relation threshold."""

import numpy as np
import pytest
from scipy.special import expit

from corpora.schema import EntityType, Relation, Schema, load_schema
from sure_model.calibration import calibrate, decide, micro_f1
from sure_model.confidence import Confidence
from sure_model.constraints import Constraints

TACRED = load_schema("tacred")
DATES = ["no_relation", "per:date_of_birth", "per:date_of_death"]


def labels(subj_type, obj_type, **counts):
    seen = [(subj_type, obj_type, f"per:{label}", count) for label, count in counts.items()]
    return Constraints(TACRED, seen).labels(subj_type, obj_type)


def test_a_few_rows_do_not_narrow_the_schema_but_many_do():
    assert labels("PERSON", "DATE") == labels("PERSON", "DATE", date_of_birth=200) == DATES
    assert labels("PERSON", "DATE", date_of_birth=600) == DATES[:2]


def test_one_mistyped_row_does_not_undo_the_constraints_but_a_habit_does():
    assert labels("PERSON", "DATE", spouse=1) == DATES
    assert labels("PERSON", "DATE", date_of_birth=5000, date_of_death=1, spouse=3) == DATES
    assert labels("PERSON", "DATE", spouse=2) == [*DATES, "per:spouse"]


def test_coarse_and_unseen_types():
    places = {f"per:{place}_of_birth" for place in ("city", "country", "stateorprovince")}
    assert places < set(labels("PERSON", "LOCATION"))
    assert "per:spouse" not in labels("PERSON", "LOCATION")
    assert labels(None, None) == labels("ALIEN", "MISC") == TACRED.labels
    assert labels("DATE", "URL") == ["no_relation"]


def test_with_no_negative_label_an_impossible_pair_keeps_every_label():
    relations = {name: Relation(f"{{subj}} {name} {{obj}}", subject=("A",)) for name in "xy"}
    schema = Schema("s", relations, types={"A": EntityType(), "B": EntityType()})
    assert Constraints(schema, []).labels("B", "B") == ["x", "y"]


@pytest.mark.parametrize("seed", range(20))
def test_the_threshold_is_the_best_one_wherever_the_negative_label_stands(seed):
    chance, negative = np.random.default_rng(seed), seed % 4
    probabilities = chance.dirichlet(np.ones(4), 40).round(1).astype(np.float32)  # with ties
    gold = chance.integers(4, size=40)
    threshold, f1 = calibrate(probabilities, gold, negative)
    tried = [None, *probabilities[:, negative]]
    assert f1 == pytest.approx(
        max(micro_f1(decide(probabilities, negative, t), gold, negative) for t in tried)
    )
    assert f1 == pytest.approx(micro_f1(decide(probabilities, negative, threshold), gold, negative))


def test_a_threshold_never_picks_a_label_that_was_ruled_out():
    assert decide(np.array([[0.0, 1.0, 0.0]]), 1, 1.0).tolist() == [1]


def test_a_dev_set_with_no_negatives_sets_no_threshold():
    assert calibrate(np.array([[0.9, 0.1], [0.8, 0.2]]), np.array([1, 1]), 0).threshold is None


def test_confidence_undoes_overconfidence():
    chance = np.random.default_rng(0)
    true_odds = chance.normal(0, 2, 4000)
    gold = (chance.random(4000) < expit(true_odds)).astype(int)
    stated = np.stack([expit(-4 * true_odds), expit(4 * true_odds)], axis=1)
    assert Confidence.fitted(stated, gold, 0) == pytest.approx((0.25, 0), abs=0.06)
    assert Confidence.fitted(stated, 1 - gold, 0).slope > 0
    assert Confidence.fitted(np.array([[1.0, 0.0]]), gold[:1], 0) == Confidence()
