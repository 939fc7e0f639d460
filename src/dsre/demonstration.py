"""`dsre demo`: the whole pipeline on the built-in sample."""

import shlex
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import corpora
from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.normalise import normalise
from corpora.outputs import staged
from corpora.progress import log
from dsre.alignment import align
from dsre.defaults import DEMO_FOLDER
from dsre.evaluation import Evaluation, evaluate_rows
from dsre.gold import read_gold
from dsre.prediction import load
from dsre.pretraining import pretrain
from dsre.querying import sql
from dsre.training import finetune
from dsre.weighing import weigh

_SAMPLE = Path(corpora.__file__).parent / "sample"
_SILVER_ROWS, _GOLD_EPOCHS, _SHOWN = 480, 4, 6


@dataclass(frozen=True)
class Demo:
    folder: Path
    noisiest: list[str]
    predictions: list[str]
    evaluation: Evaluation

    def __str__(self) -> str:
        folder, scores = shlex.quote(str(self.folder)), self.evaluation
        return "\n".join(
            [
                "The silver labels that look most likely to be wrong:",
                *self.noisiest,
                "\nPredictions for test sentences:",
                *self.predictions,
                f"\nMicro-F1 on the {scores.rows} test rows: {scores.micro_f1:.1f}. The sample is"
                " model-written, and too small to measure a model.",
                f"The files are in {self.folder}. Next:",
                f"  dsre sql {folder}/work.duckdb",
                f"  dsre predict {folder}/gold {folder}/sample/test.json",
            ]
        )


def demo(folder: PathArg = DEMO_FOLDER, *, model: PathArg | None = None) -> Demo:
    """Run every stage in `folder`. In the folder of an earlier demo, finished stages are kept."""
    folder = Path(folder)
    sample, db, silver, gold = (folder / n for n in ("sample", "work.duckdb", "silver", "gold"))
    if folder.is_file() or (any(folder.glob("*")) and not (sample / "wikidata.json").exists()):
        raise DsreError(folder, "this holds something that is not a demo.", "Name a new folder.")
    if not sample.exists():
        with staged(sample) as draft:
            shutil.copytree(_SAMPLE, draft)

    stages: list[tuple[str, Path | None, Callable[[], object]]] = [
        ("align", db, lambda: align(db, sample / "wikidata.json", sample / "corpus.jsonl")),
        ("weigh", None, lambda: weigh(db)),
        (
            "pretrain",
            silver,
            lambda: pretrain(db, silver, model=model, dev=dev, limit=_SILVER_ROWS),
        ),
        (
            "finetune",
            gold,
            lambda: finetune(train, gold, model=silver, dev=dev, epochs=_GOLD_EPOCHS),
        ),
    ]
    train, dev = sample / "train.json", sample / "dev.json"
    for name, output, run in stages:
        log.info(f"\n== {name}")
        done = output is not None and output.exists()
        log.info(f"{output} is there already." if done else str(run()).rpartition("\nNext:")[0])

    log.info("\n== results")
    trained = load(gold)
    [test] = read_gold([sample / "test.json"], trained.sure.schema)
    examples = test[:: len(test) // _SHOWN][:_SHOWN]
    noisiest = sql(
        db,
        f"""SELECT DISTINCT ON (text) * FROM silver WHERE property IS NOT NULL
        ORDER BY quality, id LIMIT {_SHOWN}""",
    )
    return Demo(
        folder,
        [
            _shown(
                r["text"], r["subject"], r["relation"], r["object"], f"quality {r['quality']:.2f}"
            )
            for r in noisiest.to_pylist()
        ],
        [
            _shown(normalise(row).text, p.subject, p.relation, p.object, f"score {p.score:.2f}")
            for row, p in zip(examples, trained.predict(examples), strict=True)
        ],
        evaluate_rows(trained, test),
    )


def _shown(text: str, subject: str, relation: str, obj: str, figure: str) -> str:
    return f"  {text}\n      {subject} | {relation} | {obj}  ({figure})"
