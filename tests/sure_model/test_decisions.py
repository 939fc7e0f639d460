"""Type constraints and calibration."""

import numpy as np
import pytest
from scipy.special import expit, softmax

from corpora.schema import EntityType, Relation, Schema, load_schema
from sure_model.calibration import Calibration, calibrate, held_out_answers, micro_f1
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


def schema_of(labels, negative=None):
    relations = {name: Relation(f"{{subj}} {name} {{obj}}") for name in labels}
    return Schema("s", relations, no_relation=None if negative is None else labels[negative])


def misjudged(seed, rows=6000):
    """True probabilities, labels drawn from them, and what a biased, too sure model states."""
    chance = np.random.default_rng(seed)
    logits = chance.normal(0, 1.5, (rows, 4))
    gold = (logits + chance.gumbel(size=logits.shape)).argmax(axis=1)
    stated = softmax(3 * logits + chance.permutation([-4, 0, 1, 4]), axis=1).astype(np.float32)
    return softmax(logits, axis=1), gold, stated


@pytest.mark.parametrize("negative", [0, 2, 3, None])
def test_calibration_recovers_the_true_probabilities(negative):
    (true, gold, stated), schema = misjudged(1), schema_of("abcd", negative)
    fitted = calibrate(stated, gold, schema)
    assert fitted.slope == pytest.approx(1 / 3, abs=0.03)
    assert np.abs(fitted.corrected(stated, schema) - true).max() < 0.06
    assert (fitted.threshold is None) == (negative is None)


@pytest.mark.parametrize("share", [None, 0.0, 0.8])
@pytest.mark.parametrize("seed", range(4))
def test_no_threshold_on_the_true_probabilities_does_clearly_better(seed, share):
    (true, gold, stated), schema = misjudged(seed), schema_of("abcd", seed)
    fitted = calibrate(stated[:1000], gold[:1000], schema, share)
    best = max(
        micro_f1(Calibration(threshold=threshold).decide(true, schema), gold, seed, share)
        for threshold in np.linspace(0, 1, 41)
    )
    assert micro_f1(fitted.decide(stated, schema), gold, seed, share) > best - 1


def test_calibration_never_picks_a_label_that_was_ruled_out():
    fitted = Calibration(0.05, {"a": 50.0, "b": -50.0}, threshold=0.0)
    scores = np.array([[0.0, 1.0, 0.0], [0.0, 0.5, 0.5]])
    assert fitted.decide(scores, schema_of("abc", 1)).tolist() == [1, 2]


def test_a_gold_label_that_was_ruled_out_does_not_move_the_biases():
    (_, gold, stated), schema = misjudged(0, 100), schema_of("abcd", 0)
    wider = np.vstack([stated, [[0.5, 0.5, 0, 0]]]), np.append(gold, 3)
    assert calibrate(*wider, schema).biases == calibrate(stated, gold, schema).biases


def test_biases_follow_labels_by_name():
    scores, fitted = np.array([[0.4, 0.3, 0.3]]), Calibration(biases={"b": 1.0})
    assert [fitted.decide(scores, schema_of(labels))[0] for labels in ("abc", "axb")] == [1, 2]


@pytest.mark.parametrize(("gold", "negative"), [([1, 2], 0), ([0, 0], 0), ([1, 1], None)])
def test_dev_rows_of_one_kind_change_nothing(gold, negative):
    scores = np.array([[0.8, 0.1, 0.1], [0.7, 0.2, 0.1]])
    assert calibrate(scores, np.array(gold), schema_of("abc", negative)) == Calibration()


def test_rows_that_their_types_decide_or_rule_out_are_of_no_kind():
    scores = np.array([[0.8, 0.2, 0], [0.7, 0.3, 0], [1, 0, 0]])
    for gold in ([0, 2, 1], [1, 1, 0]):
        assert calibrate(scores, np.array(gold), schema_of("abc", 0)) == Calibration()


def test_held_out_answers_are_as_good_when_every_fourth_row_has_a_relation():
    gold = (np.arange(200) % 4 == 0).astype(int)
    odds = np.where(gold, -1.0, -5.0)  # well apart, but all below even
    scores = np.stack([expit(-odds), expit(odds)], axis=1)
    assert held_out_answers(scores, gold, schema_of("ab", 0)).tolist() == gold.tolist()


def test_held_out_answers_do_not_know_their_own_labels():
    (_, gold, stated), schema = misjudged(0, 12), schema_of("abcd", 0)
    answers = held_out_answers(stated, gold, schema)
    for row in range(12):
        changed = np.where(np.arange(12) == row, (gold + 1) % 4, gold)
        assert held_out_answers(stated, changed, schema)[row] == answers[row]


def test_confidence_undoes_overconfidence():
    chance = np.random.default_rng(0)
    true_odds = chance.normal(0, 2, 4000)
    gold = (chance.random(4000) < expit(true_odds)).astype(int)
    stated = np.stack([expit(-4 * true_odds), expit(4 * true_odds)], axis=1)
    assert Confidence.fitted(stated, gold, 0) == pytest.approx((0.25, 0), abs=0.06)
    assert Confidence.fitted(stated, 1 - gold, 0).slope > 0
    assert Confidence.fitted(np.array([[1.0, 0.0]]), gold[:1], 0) == Confidence()
