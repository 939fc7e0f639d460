"""`dsre evaluate`."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import Unpack

import msgspec
import numpy as np
from tabulate import tabulate

from corpora.files import PathArg, Paths
from corpora.progress import log
from corpora.records import Instance
from dsre import metrics
from dsre.ablations import ablations
from dsre.bags import BagScores, bag_scores
from dsre.gold import read_gold
from dsre.prediction import Model, ScoringOptions, load
from sure_model import seen
from sure_model.calibration import Calibration, micro_f1
from sure_model.folder import schema_of
from sure_model.options import check_share

_CONFUSIONS_SHOWN = 10


class RelationScore(msgspec.Struct, frozen=True):
    relation: str
    precision: float
    recall: float
    f1: float
    gold: int
    predicted: int


class Confusion(msgspec.Struct, frozen=True):
    gold: str
    predicted: str
    count: int


class Evaluation(msgspec.Struct, frozen=True):
    """Scores are from 0 to 100. `dsre evaluate --json` prints these fields."""

    precision: float
    recall: float
    micro_f1: float
    macro_f1: float
    unseen_f1: float | None  # micro-F1 without the rows whose gold triple was trained on
    reweighted_f1: float | None  # micro-F1 with the negatives at the share that was asked for
    rows: int
    seen_triples: int
    seen_sentences: int
    ruled_out: int  # gold labels that the type constraints do not allow
    cut: int
    threshold: float | None
    relations: list[RelationScore]
    confusions: list[Confusion]
    context_test: dict[str, float] | None
    bags: BagScores | None

    def __str__(self) -> str:
        parts = [_table(self.relations), "Most common confusions:\n" + _table(self.confusions)]
        if self.context_test:
            parts.append(tabulate(self.context_test.items(), ["input", "micro-F1"], floatfmt=".1f"))
        if self.bags:
            parts.append(_bag_table(self.bags))
        if self.reweighted_f1 is not None:
            parts.append(f"Micro-F1 with the negatives reweighted: {self.reweighted_f1:.1f}")
        unseen = "none left" if self.unseen_f1 is None else f"{self.unseen_f1:.1f}"
        parts.append(
            f"Of {self.rows:,} rows, {self.ruled_out:,} have a label that their types rule out,"
            f" {self.cut:,} were cut for length, and {self.seen_sentences:,} have a sentence"
            f" that was trained on.\nMicro-F1 without the {self.seen_triples:,} rows whose triple"
            f" was trained on: {unseen}\nPrecision {self.precision:.1f}  Recall {self.recall:.1f}"
            f"  Micro-F1 {self.micro_f1:.1f}  Macro-F1 {self.macro_f1:.1f}"
        )
        return "\n\n".join(parts)


def _table(rows: Sequence[msgspec.Struct]) -> str:
    return str(tabulate(msgspec.to_builtins(rows), "keys", floatfmt=".1f") or "none")


def _bag_table(bags: BagScores) -> str:
    rows = [
        {"sentences combined by": way.replace("_", " "), "AUC": r.auc, "best F1": r.best_f1}
        | {f"P@{rank}": precision for rank, precision in r.precision_at.items()}
        for way, r in bags.rankings.items()
    ]
    title = f"{bags.facts:,} facts of {bags.pairs:,} entity pairs (--json has the curves):"
    return f"{title}\n{tabulate(rows, 'keys', floatfmt='.1f')}"


def evaluate(
    model: PathArg,
    file: PathArg,
    *,
    patch: Paths = (),
    context_test: bool = False,
    bags: bool = False,
    negative_share: float | None = None,
    **options: Unpack[ScoringOptions],
) -> Evaluation:
    """Score a model folder, or a hub name zero-shot, on a gold file."""
    check_share(negative_share)
    schema, dev = schema_of(model, options.get("schema")), options.get("dev")
    rows, dev_rows = read_gold([file, dev], schema, patch)
    loaded = load(model, **(options | {"dev": None}))
    at_share = loaded.calibrate(dev_rows, negative_share) if dev_rows else None
    return evaluate_rows(loaded, rows, context_test, bags, negative_share, at_share)


def evaluate_rows(
    model: Model,
    rows: Sequence[Instance],
    context_test: bool = False,
    bags: bool = False,
    negative_share: float | None = None,
    at_share: Calibration | None = None,
) -> Evaluation:
    """`at_share` is the calibration to use with `negative_share`, if not the model's own."""
    calibration = model.calibration or Calibration()
    schema, gold = model.sure.schema, [str(row.relation) for row in rows]
    _warn_of_several_labels(rows)
    predicted, _, cut, scores = model.answer(rows)
    numbers = model.sure.label_numbers(rows)
    overall = metrics.micro(gold, predicted, schema)
    known = seen.triples_in(model.sure.seen, rows)
    unseen = metrics.micro(list(compress(gold, ~known)), list(compress(predicted, ~known)), schema)
    allowed = model.sure.candidates(rows)[np.arange(len(rows)), numbers]
    ablated = reweighted = None
    if negative_share is not None:
        answers = (at_share or calibration).decide(scores, schema)
        reweighted = micro_f1(answers, numbers, schema.negative, negative_share)
    if context_test:
        ablated = {"context and names": overall.f1} | {
            name: metrics.micro(gold, model.answer([ablate(row) for row in rows]).labels, schema).f1
            for name, ablate in ablations(schema).items()
        }
    return Evaluation(
        precision=overall.precision,
        recall=overall.recall,
        micro_f1=overall.f1,
        macro_f1=metrics.macro_f1(gold, predicted, schema),
        unseen_f1=unseen.f1 if unseen.gold else None,
        reweighted_f1=reweighted,
        rows=len(rows),
        seen_triples=int(known.sum()),
        seen_sentences=int(seen.sentences_in(model.sure.seen, rows).sum()),
        ruled_out=int((~allowed).sum()),
        cut=cut,
        threshold=calibration.threshold,
        relations=[
            RelationScore(label, c.precision, c.recall, c.f1, c.gold, c.predicted)
            for label, c in metrics.by_relation(gold, predicted, schema).items()
        ],
        confusions=[Confusion(*c) for c in metrics.confusions(gold, predicted)[:_CONFUSIONS_SHOWN]],
        context_test=ablated,
        bags=bag_scores(rows, numbers, calibration.corrected(scores, schema), schema.negative)
        if bags
        else None,
    )


def _warn_of_several_labels(rows: Sequence[Instance]) -> None:
    labels = defaultdict(set)
    for row in rows:
        labels[row.text, row.subj.start, row.subj.end, row.obj.start, row.obj.end].add(row.relation)
    if several := sum(len(given) > 1 for given in labels.values()):
        log.warning(
            f"Pairs with several gold labels in one sentence: {several:,}. A pair gets one answer,"
            " so its other rows count as wrong. --bags allows several labels."
        )
