import json
import math
import random
from collections import Counter
from pathlib import Path

import pytest

import dsre
from dsre import sampling
from dsre.weighing import needs_weighing
from tests import made

STATING = ["{} was born in {}.", "{}, a native of {}, sang."]
SILENT = ["{} once visited {}.", "{} wrote a song about {}.", "{} never liked {}."]


def aligned_births(people, name="births.duckdb"):
    """A quarter of the birthplace labels are wrong, and share their wordings with the negatives."""
    chance = random.Random(0)
    items = [made.item(f"Q{100 + n}", f"Port Town{n}", "city") for n in range(2)]
    documents = []
    for n in range(people):
        person, home, away = f"Ann Person{n}", f"Port Town{n % 2}", f"Port Town{1 - n % 2}"
        items.append(made.item(f"Q{1000 + n}", person, "person", P19=f"Q{100 + n % 2}"))
        wording = chance.choice(SILENT if n % 4 == 3 else STATING)
        text = f"{wording.format(person, home)} {chance.choice(SILENT).format(person, away)}"
        documents.append({"title": person, "text": text})
    dsre.align(name, made.write_array("kg.json", items), made.write_lines("text.jsonl", documents))
    return name


def test_labels_that_the_sentence_does_not_state_are_found():
    db = aligned_births(120)
    dsre.weigh(db)
    rows = dsre.sql(db, "from silver where relation = 'per:city_of_birth'").to_pylist()
    stated = [row for row in rows if "born" in row["text"] or "native" in row["text"]]
    silent = [row for row in rows if row not in stated]
    assert (len(stated), len(silent)) == (90, 30)
    assert min(row["weight"] for row in stated) > max(row["weight"] for row in silent)
    assert all(row["learned_epoch"] <= 2 and not row["likely_noisy"] for row in stated)
    assert all(row["likely_noisy"] for row in silent)
    [noise] = dsre.sql(db, "from noise_by_relation where relation != 'no_relation'").to_pylist()
    assert (noise["instances"], noise["likely_noisy"], noise["noise_rate"]) == (120, 30, 0.25)


@pytest.mark.parametrize(("people", "epochs"), [(1, 1), (5, 3)])
def test_tiny_sets_give_numbers_in_range(people, epochs):
    db = aligned_births(people)
    dsre.weigh(db, epochs=epochs)
    for row in dsre.sql(db, "from silver").to_pylist():
        assert 0 < row["quality"] < 1
        assert 0 < row["weight"] <= 1


def test_weighing_again_replaces_everything_and_is_repeatable(sample_db):
    dsre.weigh(sample_db, epochs=3)
    first = dsre.sql(sample_db, "from silver order by id")
    dsre.weigh(sample_db, epochs=5, seed=1)
    assert dsre.sql(sample_db, "from silver order by id") != first
    dsre.weigh(sample_db, epochs=3)
    assert dsre.sql(sample_db, "from silver order by id") == first
    curve = dsre.sql(sample_db, "from learning_curve where relation = 'per:spouse'").to_pydict()
    learned = [r["learned_epoch"] for r in first.to_pylist() if r["relation"] == "per:spouse"]
    assert curve["epoch"] == [1, 2, 3]
    assert curve["learned"] == [sum(0 < (k or 0) <= epoch for k in learned) for epoch in (1, 2, 3)]


def test_pretrain_weighs_first_and_again_after_new_rows(run, sample_db, base_model):
    command = (
        "pretrain",
        sample_db,
        "--model",
        base_model,
        "--limit",
        16,
        "-o",
        "out",
        "--overwrite",
    )
    run(*command, "--unweighted")
    assert needs_weighing(sample_db)
    assert "Weighing first" in run(*command).stderr
    assert "Weighing first" not in run(*command).stderr
    aligned_births(3, sample_db)
    assert "Weighing first" in run(*command).stderr
    assert json.loads(Path("out/dsre.json").read_text())["type_counts"] == []


def draw(db, size=200, share=0.25, weighted=True, excluded=(), seed=0):
    with sampling.drawn(Path(db), size, share, weighted, excluded, seed) as sample:
        return list(sample.shuffled(0))


def test_the_sample_is_seeded_balanced_and_prefers_good_rows(sample_db):
    dsre.weigh(sample_db)
    quality = {row["id"]: row["quality"] for row in dsre.sql(sample_db, "from silver").to_pylist()}
    rows, plain = draw(sample_db), draw(sample_db, weighted=False)
    assert rows == draw(sample_db) != draw(sample_db, seed=1)
    assert {row.relation for row in rows} == {row.relation for row in plain}
    assert (len(rows), sum(row.relation == "no_relation" for row in rows)) == (200, 50)
    assert {row.weight for row in plain} == {1}
    assert sum(row.weight for row in rows) == pytest.approx(200, abs=0.01)
    assert sum(quality[row.id] for row in rows) > sum(quality[row.id] for row in plain)
    assert len({row.relation for row in rows}) == len(dsre.sql(sample_db, "from noise_by_relation"))


def test_an_excluded_files_sentences_and_pairs_are_left_out(sample_db):
    gold = [
        made.row("[[She]] once went hiking in the Alps with ((someone)) ."),
        made.row("((WARSAW)) knew [[marie curie]]"),
        made.row(
            "[[She]] married Pierre Curie , and the two shared a ((laboratory)) for a decade ."
        ),
    ]

    def leaks(rows):
        pair = [
            r for r in rows if r.object == "Warsaw" and r.subject in ("She", "she", "Marie Curie")
        ]
        return len(pair), sum(row.text.startswith("She married Pierre") for row in rows)

    assert all(leaks(draw(sample_db, 10_000, weighted=False)))
    assert leaks(draw(sample_db, 10_000, weighted=False, excluded=gold)) == (0, 0)


def test_finecls_rule(sample_db):
    result = dsre.weigh(sample_db, method="finecl", epochs=12)
    rows = dsre.sql(sample_db, "from silver").to_pylist()
    orders = {row["learned_epoch"] for row in rows}
    assert {None, 1, 2} < orders
    assert max(orders - {None}) > 5
    for row in rows:
        k = row["learned_epoch"]
        assert row["weight"] == pytest.approx(math.exp((5 - min(k, 5)) / (5 - 1)) if k else 0)
    dropped = {row["id"] for row in rows if not row["learned_epoch"]}
    assert result.dropped == len(dropped)
    assert dropped.isdisjoint(row.id for row in draw(sample_db, 10_000))


def test_views_of_misleading_wordings_and_unsupported_facts():
    db = aligned_births(120)
    dsre.weigh(db)
    query = "select wording from wordings where mean_quality < 0.5 and relation like 'per:%'"
    assert set(dsre.sql(db, query)[0].to_pylist()) == {
        wording.format("{subj}", "{obj}").removesuffix(".") for wording in SILENT
    }
    subjects = dsre.sql(db, "select subject from unsupported_facts")[0].to_pylist()
    assert set(subjects) == {f"Ann Person{n}" for n in range(3, 120, 4)}


def test_no_relation_is_starved_in_the_loss(sample_db):
    dsre.weigh(sample_db)
    rows = draw(sample_db)
    for relation, count in Counter(row.relation for row in rows).items():
        weights = [row.weight for row in rows if row.relation == relation]
        assert sum(weights) == pytest.approx(count, abs=0.01)


def test_a_false_negative_is_noise_too():
    db = aligned_births(120)
    made.write_lines("missed.jsonl", [made.tacred("no_relation")])
    dsre.import_(db, "missed.jsonl")
    dsre.weigh(db)
    noisy = dsre.sql(db, "select id from silver where relation = 'no_relation' and likely_noisy")
    assert noisy[0].to_pylist() == ["a"]


def test_a_negative_that_states_a_relation_is_taught_as_that():
    db = aligned_births(120)
    made.write_lines("missed.jsonl", [made.tacred("no_relation")])
    dsre.import_(db, "missed.jsonl")
    dsre.weigh(db)
    query = "select id, relation, likelier_relation from silver where likelier_relation notnull"
    assert [tuple(row.values()) for row in dsre.sql(db, query).to_pylist()] == [
        ("a", "no_relation", "per:city_of_birth")
    ]
    for weighted, label in ((True, "per:city_of_birth"), (False, "no_relation")):
        rows = draw(db, 10_000, 0.9, weighted)
        assert [row.relation for row in rows if row.id == "a"] == [label]


def test_exclusion_follows_a_pair_with_a_date_and_never_a_pronoun():
    graph = [made.item("Q1", "Ada Byron", "person", P569=made.date("+1815-12-10"))]
    text = "Ada Byron was born in 1815. Byron arrived in 1815. She appeared in 1815."
    documents = made.write_lines("a.jsonl", [{"title": "Ada Byron", "text": text}])
    dsre.align("a.duckdb", made.write_lines("kg.json", graph), documents)

    def left(marked):
        with sampling.drawn(Path("a.duckdb"), 9, 0.3, False, [made.row(marked)], 0) as sample:
            return len(sample), sample.leaks

    assert left("[[Ada Byron]] of ((1815))") == (0, 3)
    assert left("[[She]] of ((1815))") == (3, 0)
