import json
import shutil
from pathlib import Path

import pytest
import spacy
import transformers

import dsre
from corpora.schema import load_schema
from tests import made, tiny

TRAIN, DEV, TEST = (tiny.SAMPLE / f"{name}.json" for name in ("train", "dev", "test"))


def scores(run, *arguments):
    return json.loads(run("evaluate", *arguments, "--json").stdout)


def test_evaluate_agrees_with_predict(run, trained_model):
    result = scores(run, trained_model, TRAIN)
    predictions = [
        json.loads(line) for line in run("predict", trained_model, TRAIN).stdout.splitlines()
    ]
    gold = json.loads(TRAIN.read_text())
    assert [p["id"] for p in predictions] == [row["id"] for row in gold]
    pairs = [(p["relation"], row["relation"]) for p, row in zip(predictions, gold, strict=True)]
    hits = sum(a == b != "no_relation" for a, b in pairs)
    assert result["precision"] == pytest.approx(
        100 * hits / sum(a != "no_relation" for a, _ in pairs)
    )
    assert result["recall"] == pytest.approx(100 * hits / sum(b != "no_relation" for _, b in pairs))
    assert result["micro_f1"] > 75
    assert all(0 < p["score"] <= 1 for p in predictions)


def test_evaluate_agrees_with_training(run, trained_model):
    assert scores(run, trained_model, TEST) == scores(run, trained_model, TEST, "--dev", TRAIN)
    result = dsre.finetune(TRAIN, "out", model=trained_model, dev=DEV, epochs=1, calibration=False)
    assert scores(run, "out", DEV)["micro_f1"] == pytest.approx(result.stage.dev_f1)


def test_a_pronoun_in_another_sentence_is_no_seen_triple(base_model):
    def file(name, *texts):
        rows = [
            made.tacred(token=text.split(), subj_start=0, subj_end=0, obj_start=4, obj_end=4)
            for text in texts
        ]
        return made.write_array(name, rows)

    train = file("train.json", "She was born in Ulm .", "Ada was born in Ulm .")
    dsre.finetune(train, "out", model=base_model, dev=train, epochs=1)
    others = ("She grew up in Ulm .", "Ada grew up in Ulm .", "she was born in Ulm")
    assert [dsre.evaluate("out", file("a.json", text)).seen_triples for text in others] == [0, 1, 1]


def test_evaluate_reports_what_was_trained_on_and_ruled_out(run, trained_model):
    seen, fresh = scores(run, trained_model, TRAIN), scores(run, trained_model, TEST)
    assert (seen["seen_sentences"], seen["seen_triples"], seen["unseen_f1"]) == (70, 70, None)
    assert (fresh["seen_sentences"], fresh["unseen_f1"]) == (0, fresh["micro_f1"])
    mistyped = made.write_array("a.json", [made.tacred("per:spouse"), made.tacred()])
    assert scores(run, trained_model, mistyped)["ruled_out"] == 1
    assert scores(run, trained_model, mistyped, "--no-constraints")["ruled_out"] == 0


def test_the_text_report_has_relations_confusions_and_the_context_test(run, trained_model):
    report = run("evaluate", trained_model, TEST, "--context-test").stdout
    for part in ("per:spouse", "Most common confusions", "names only", "types only", "Micro-F1"):
        assert part in report


def test_generation_finds_what_the_model_learned(run, base_model):
    other = made.tacred(
        "per:title", token=["Jo", "Ray", "is", "no", "bad", "poet"], obj_type="TITLE"
    )
    data = made.write_array("a.json", [made.tacred(), other] * 4)
    dsre.finetune(
        data, "out", model=base_model, dev=data, epochs=200, freeze="nothing", calibration=False
    )
    predictions = dsre.predict("out", data, method="generate", constraints=False)[:2]
    assert [(p.relation, p.score) for p in predictions] == [
        ("per:city_of_birth", 1),
        ("per:title", 1),
    ]


def test_zero_shot_with_and_without_calibration(run, sensitive_models):
    model = sensitive_models["bart"]
    plain, fitted = scores(run, model, DEV), scores(run, model, DEV, "--dev", DEV)
    assert plain["threshold"] is None
    assert fitted["threshold"] is not None
    assert fitted["micro_f1"] > plain["micro_f1"]


def test_calibration_and_constraints_can_be_turned_off_in_training(run, base_model):
    common = ("finetune", "--model", base_model, "--train", TRAIN, "--dev", DEV, "--epochs", 1)
    run(*common, "-o", "on")
    run(*common, "-o", "off", "--no-calibration", "--no-constraints")
    mistyped = made.write_array("a.json", [made.tacred("per:spouse")])
    on, off = (scores(run, folder, mistyped) for folder in ("on", "off"))
    assert (off["threshold"], off["ruled_out"], on["ruled_out"]) == (None, 0, 1)
    assert on["threshold"] is not None
    assert scores(run, "off", mistyped, "--constraints")["ruled_out"] == 1
    assert scores(run, "on", mistyped, "--no-constraints")["threshold"] is None
    assert scores(run, "on", mistyped, "--no-calibration")["threshold"] is None


@pytest.mark.parametrize("negatives", [True, False])
def test_a_one_sided_dev_file_does_not_pass_for_a_calibration(run, trained_model, negatives):
    rows = json.loads(DEV.read_text())
    dev = made.write_array(
        "a.json", [r for r in rows if (r["relation"] == "no_relation") == negatives]
    )
    with pytest.raises(dsre.DsreError, match="all of one kind"):
        dsre.evaluate(trained_model, TEST, dev=dev)
    options = ("--model", trained_model, "--train", TRAIN, "--dev", dev, "--epochs", 1)
    assert "not calibrated" in run("finetune", *options, "-o", "out").stderr


def with_calibration(model, **fields):
    folder = shutil.copytree(model, "edited", dirs_exist_ok=True)
    manifest = json.loads((model / "dsre.json").read_text())
    Path(folder, "dsre.json").write_text(json.dumps(manifest | {"calibration": fields}))
    return folder


@pytest.mark.parametrize("fields", [{"slope": 0}, {"threshold": 50}, {"treshold": 0.5}])
def test_an_impossible_calibration_is_refused(trained_model, fields):
    with pytest.raises(dsre.DsreError, match="calibration"):
        dsre.load(with_calibration(trained_model, **fields))


def test_predict_and_extract_follow_the_biases(trained_model):
    model = dsre.load(with_calibration(trained_model, biases={"per:city_of_death": 99}))
    [prediction] = model.predict(made.write_array("a.json", [made.tacred()]))
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": "PERSON", "pattern": "Ada"}, {"label": "GPE", "pattern": "London"}]
    )
    nlp.to_disk("ruler")
    [triple] = model.extract("Ada was born in London.", spacy_model="ruler")
    assert prediction.relation == triple.relation == "per:city_of_death"


def test_a_model_folder_needs_nothing_outside_itself(run, base_model):
    relations = {"up": "{subj} | <b>is</b> over {obj}", "nothing": "{subj} and {obj}"}
    lines = [f'relations.{name}.template = "{text}"' for name, text in relations.items()]
    Path("mine.toml").write_text("\n".join(['no_relation = "nothing"', *lines]))
    rows = made.write_lines("a.jsonl", [made.tacred("up"), made.tacred("NA")])
    start = shutil.copytree(base_model, "start")
    run(
        "finetune",
        "--model",
        start,
        "--train",
        rows,
        "--schema",
        "mine.toml",
        "-o",
        "out",
        "--style",
        "marker",
        "--epochs",
        1,
    )
    before = run("predict", "out", rows).stdout
    shutil.rmtree(start)
    Path("mine.toml").unlink()
    moved = Path(shutil.move("out", "moved"))
    assert run("predict", moved, rows).stdout == before
    assert len({file.stat().st_mode for file in moved.iterdir()}) == 1
    assert transformers.AutoModelForSeq2SeqLM.from_pretrained(moved).config.model_type == "bart"
    assert r"{subj} \| &lt;b&gt;is" in (moved / "README.md").read_text()


def test_template_sets_are_stored_with_the_model(run, refusal, base_model):
    common = ("finetune", "--model", base_model, "--train", TRAIN, "--limit", 4, "--epochs", 1)
    run(*common, "-o", "out", "--templates", "structural")
    stored = run("predict", "out", DEV).stdout
    assert stored == run("predict", "out", DEV, "--templates", "structural").stdout
    assert stored != run("predict", "out", DEV, "--templates", "main").stdout
    assert "semantic2" in refusal(*common, "-o", "other", "--templates", "nope")


def test_patches_relabel_or_drop_rows(run, refusal, base_model):
    data = made.write_array("a.json", [made.tacred(id="a"), made.tacred(id="b")])
    tacrev = made.write_array("tacrev.json", [{"id": "a", "relation": "per:city_of_death"}])
    retacred = made.write_lines("retacred.json", [{"b": "per:identity"}])

    def gold(*options):
        return {
            r["relation"]: r["gold"]
            for r in scores(run, base_model, data, *options)["relations"]
            if r["gold"]
        }

    assert gold("--patch", tacrev) == {"per:city_of_birth": 1, "per:city_of_death": 1}
    assert gold("--patch", retacred, "--schema", "retacred") == {"per:identity": 1}
    assert "--schema retacred" in refusal("evaluate", base_model, data, "--patch", retacred)
    assert "none of this file's ids" in refusal("evaluate", base_model, TEST, "--patch", tacrev)


def test_the_python_api_predicts_rows_in_order(trained_model):
    model = dsre.load(trained_model)
    rows = [
        made.row("[[Ada]] " + "so " * n + "((1815))", None, "person", "date", n) for n in (9, 1, 5)
    ]
    predictions = model.predict(rows)
    assert [p.id for p in predictions] == [9, 1, 5]
    assert {p.relation for p in predictions} <= set(load_schema("tacred").allowed("PERSON", "DATE"))
    assert model.predict([]) == []
    with pytest.raises(dsre.DsreError, match="outside the 3 characters"):
        model.predict([dsre.Instance(0, "a b", dsre.Mention(0, 1), dsre.Mention(2, 9))])


def test_the_demo_runs_every_stage_and_leaves_its_files(run, refusal, base_model):
    result = run("demo", "here", "--model", base_model)
    assert result.stdout.count("(quality ") == result.stdout.count("(score ") == 6
    assert "model-written" in result.stdout
    stages = json.loads(Path("here/gold/dsre.json").read_text())["stages"]
    assert [stage["command"] for stage in stages] == ["pretrain", "finetune"]
    assert run("demo", "here").stdout == result.stdout
    assert "not a demo" in refusal("demo", "here/gold")


def test_reweighting_equals_repeating_the_negatives(run, trained_model):
    rows = json.loads(TEST.read_text())
    negatives = [row for row in rows if row["relation"] == "no_relation"]
    tripled = made.write_array("tripled.json", rows + 2 * negatives)
    share = 3 * len(negatives) / (len(rows) + 2 * len(negatives))
    result = scores(run, trained_model, TEST, "--negative-share", share)
    assert result["reweighted_f1"] == pytest.approx(scores(run, trained_model, tripled)["micro_f1"])
    assert result["reweighted_f1"] < result["micro_f1"]


def test_gold_files_that_would_mislead_are_named(run, refusal, trained_model):
    rows = [made.tacred(), made.tacred("per:city_of_death", obj_type="TOWN")]
    warned = run("evaluate", trained_model, made.write_lines("two", rows)).stderr
    assert "several gold labels in one sentence: 1" in warned
    assert "has no type TOWN" in warned
    dev = made.write_lines("dev", [made.tacred("no_relation")])
    assert "all of one kind" in refusal("evaluate", trained_model, TEST, "--dev", dev)
