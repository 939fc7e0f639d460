import pytest

from corpora.schema import load_schema
from dsre import metrics
from dsre.ablations import ablations
from tests import made

TACRED, SEMEVAL = load_schema("tacred"), load_schema("semeval")


def test_a_right_negative_earns_nothing():
    gold = ["no_relation"] * 5 + ["per:age", "per:age", "per:title", "per:title"]
    guess = ["no_relation"] * 4 + ["per:age", "per:age", "no_relation", "per:title", "no_relation"]
    counts = metrics.micro(gold, guess, TACRED)
    assert (counts.precision, counts.recall, counts.f1) == pytest.approx((200 / 3, 50, 400 / 7))
    assert metrics.macro_f1(gold, guess, TACRED) == pytest.approx((50 + 200 / 3) / 2)
    assert metrics.confusions(gold * 2, guess * 2)[0] == ("no_relation", "per:age", 2)


def test_predicting_nothing_is_precise_and_scores_zero():
    counts = metrics.micro(["per:age"], ["no_relation"], TACRED)
    assert (counts.precision, counts.recall, counts.f1) == (100, 0, 0)


def test_semeval_pools_directions_but_a_hit_needs_the_right_one():
    forward, backward, topic = "Cause-Effect(e1,e2)", "Cause-Effect(e2,e1)", "Message-Topic(e1,e2)"
    gold = [forward, forward, backward, topic, "Other"]
    guess = [forward, backward, backward, "Other", "Entity-Origin(e1,e2)"]
    assert metrics.macro_f1(gold, guess, SEMEVAL) == pytest.approx((200 / 3 + 0) / 2)


def test_each_ablation_takes_away_what_it_says():
    row = made.row("In ((Ohio)), [[Ada]] won.", None, "PERSON", "CITY")
    found = {name: ablate(row) for name, ablate in ablations(TACRED).items()}
    assert {name: (r.text, r.subject, r.object, r.subj.type) for name, r in found.items()} == {
        "context and types": ("In city, person won.", "person", "city", "PERSON"),
        "context only": ("In Y, X won.", "X", "Y", None),
        "names only": ("Ohio Ada", "Ada", "Ohio", None),
        "types only": ("city person", "person", "city", "PERSON"),
    }
