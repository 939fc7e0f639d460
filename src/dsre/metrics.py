"""Scores of predicted labels against gold ones, from 0 to 100."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from corpora.schema import Schema


class Counts(NamedTuple):
    correct: int
    predicted: int
    gold: int

    @property
    def precision(self) -> float:
        """As in TACRED's scorer, predicting nothing is fully precise."""
        return 100 * self.correct / self.predicted if self.predicted else 100.0

    @property
    def recall(self) -> float:
        return 100 * self.correct / self.gold if self.gold else 0.0

    @property
    def f1(self) -> float:
        return 200 * self.correct / (self.predicted + self.gold) if self.correct else 0.0


def by_relation(gold: Sequence[str], predicted: Sequence[str], schema: Schema) -> dict[str, Counts]:
    """Every relation that is gold or predicted. A right "no relation" earns nothing."""
    correct = Counter(label for label, guess in zip(gold, predicted, strict=True) if label == guess)
    guesses, truths = Counter(predicted), Counter(gold)
    return {
        label: Counts(correct[label], guesses[label], truths[label])
        for label in schema.labels
        if label != schema.no_relation and (guesses[label] or truths[label])
    }


def total(relations: Sequence[Counts]) -> Counts:
    return Counts(*map(sum, zip(Counts(0, 0, 0), *relations, strict=True)))


def micro(gold: Sequence[str], predicted: Sequence[str], schema: Schema) -> Counts:
    return total(list(by_relation(gold, predicted, schema).values()))


def macro_f1(gold: Sequence[str], predicted: Sequence[str], schema: Schema) -> float:
    """The mean F1 of the relations that have gold rows.

    SemEval's official score pools a relation's two directions; a hit still needs the right one.
    """
    groups: dict[str, list[Counts]] = {}
    for label, counts in by_relation(gold, predicted, schema).items():
        name = label.partition("(")[0] if schema.macro_f1 == "semeval" else label
        groups.setdefault(name, []).append(counts)
    scores = [counts.f1 for counts in map(total, groups.values()) if counts.gold]
    return sum(scores) / len(scores) if scores else 0.0


def confusions(gold: Sequence[str], predicted: Sequence[str]) -> list[tuple[str, str, int]]:
    """Gold label, wrong prediction and count, the most common first."""
    wrong = Counter(pair for pair in zip(gold, predicted, strict=True) if pair[0] != pair[1])
    return [(*pair, count) for pair, count in wrong.most_common()]
