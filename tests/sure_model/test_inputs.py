import random

import pytest

from corpora.errors import DsreError
from corpora.schema import load_schema
from sure_model.generation import rouge_l
from sure_model.model import SureModel
from sure_model.verbalize import source_text
from tests import made

TACRED = load_schema("tacred")
NAMED = "The subject entity is Ada. The object entity is Ohio. "
TYPED = NAMED + "The type of Ada is person. The type of Ohio is state or province. "
MARKERS = {
    "marker": ("In <e2> Ohio </e2>, <e1> Ada </e1> won.",) * 2,
    "typed-marker": (
        "In <e2-state or province> Ohio </e2-state or province>, <e1-person> Ada </e1-person> won.",
        "In <e2> Ohio </e2>, <e1> Ada </e1> won.",
    ),
    "punct": (
        "In # ^ state or province ^ Ohio #, @ * person * Ada @ won.",
        "In # Ohio #, @ Ada @ won.",
    ),
}
STYLES = {
    **MARKERS,
    "verbalize": (TYPED + "In Ohio, Ada won.", NAMED + "In Ohio, Ada won."),
    **{f"verbalize+{name}": (TYPED + a, NAMED + b) for name, (a, b) in MARKERS.items()},
}


@pytest.mark.parametrize("style", STYLES)
def test_each_style_with_and_without_types(style):
    text = "In ((Ohio)), [[Ada]] won."
    rows = (made.row(text, None, "PERSON", "STATE_OR_PROVINCE"), made.row(text))
    assert tuple(source_text(row, style, TACRED) for row in rows) == STYLES[style]


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("[[Bank of ((Ohio))]]", "<e1> Bank of <e2> Ohio </e2> </e1>"),
        ("(([[Ohio]] Bank))", "<e2> <e1> Ohio </e1> Bank </e2>"),
        ("[[Ohio]]((Bank))", "<e1> Ohio </e1><e2> Bank </e2>"),
    ],
)
def test_markers_nest(text, marked):
    assert source_text(made.row(text), "marker", TACRED) == marked


@pytest.mark.parametrize("style", ["punct", "verbalize"])
def test_long_input_is_cut_around_the_entities_and_counted(base_model, style):
    model, chance = SureModel.load(base_model, style=style, max_length=96), random.Random(0)
    rows = []
    for _ in range(12):
        words = ["was"] * chance.choice([120, 400, 50_000])
        for name in ("[[Marie Curie]]", "((Warsaw))"):
            words.insert(chance.randint(0, len(words)), name)
        rows.append(made.row(" ".join(words)))
    for source in model.encoder.sources(rows):
        assert 80 < len(source.tokens) <= 96
        assert (source.row.subject, source.row.object) == ("Marie Curie", "Warsaw")
        assert set(source.row.text.split()) <= {"was", "...", "Marie", "Curie", "Warsaw"}
    assert model.score([*rows, made.row("[[a]] ((b))")]).cut == len(rows)


def test_a_long_name_stays_whole_until_the_model_cannot_take_it(base_model):
    model = SureModel.load(base_model, max_length=16)
    [source] = model.encoder.sources([made.row(f"So [[{'was ' * 40}a]] met ((b)) there")])
    assert source.row.subject == "was " * 40 + "a"
    with pytest.raises(DsreError, match="two names alone need"):
        model.score([made.row(f"[[{'was ' * 600}a]] met ((b))")])


def test_rouge_l():
    assert rouge_l("Ada was born in Ohio", "ada was born in ohio.") == 1
    assert rouge_l("a b c d", "a c x y z d") == pytest.approx(2 * 3 / 10)
    assert rouge_l("", "") == 0
