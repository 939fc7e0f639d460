"""Held-out measures: each entity pair is judged as a whole, by the facts that are known of it."""

from collections.abc import Sequence

import msgspec
import numpy as np

from corpora.normalise import name_key
from corpora.records import Instance, Mention

_RANKS = (100, 200, 300)
_CURVE_POINTS = 101


class Ranking(msgspec.Struct, frozen=True):
    """How well all (pair, relation) scores rank the facts, from 0 to 100."""

    auc: float
    best_f1: float
    precision_at: dict[str, float]  # of the top 100, 200 and 300, where there are so many
    curve: list[tuple[float, float]]  # recall and precision


class BagScores(msgspec.Struct, frozen=True):
    pairs: int
    facts: int
    rankings: dict[str, Ranking]  # by the way in which a pair's sentences are combined


def bag_scores(
    rows: Sequence[Instance], gold: np.ndarray, scores: np.ndarray, negative: int | None
) -> BagScores:
    """`scores` is [row, label]. A pair has every label that one of its rows has."""
    numbers: dict[tuple[str, str], int] = {}
    bags = np.array(
        [numbers.setdefault((_key(r, r.subj), _key(r, r.obj)), len(numbers)) for r in rows]
    )
    facts = np.zeros((len(numbers), scores.shape[1]), bool)
    facts[bags, gold] = True
    # A sentence that is listed once for each of its labels is still one sentence.
    once = list({(r.text, r.subj, r.obj): number for number, r in enumerate(rows)}.values())
    once.sort(key=bags.__getitem__)
    starts = np.flatnonzero(np.diff(bags[once], prepend=-1))
    sentences = scores[once].astype(np.float64)
    totals = np.add.reduceat(sentences, starts)
    combined = {
        "at_least_one": np.maximum.reduceat(sentences, starts),
        "average": totals / np.bincount(bags[once])[:, None],
        # Each sentence is attended to in proportion to its own score for the relation.
        "attention": np.add.reduceat(sentences**2, starts) / np.maximum(totals, 1e-300),
    }
    relations = np.arange(scores.shape[1]) != negative
    facts = facts[:, relations]
    rankings = {way: _ranking(table[:, relations], facts) for way, table in combined.items()}
    return BagScores(len(numbers), int(facts.sum()), rankings)


def _key(row: Instance, mention: Mention) -> str:
    return mention.entity or name_key(row, mention)


def _ranking(scores: np.ndarray, facts: np.ndarray) -> Ranking:
    # Among equal scores the facts come last, so that the order of the file decides nothing.
    hits = facts.ravel()[np.lexsort((facts.ravel(), -scores.ravel()))].cumsum()
    taken = np.arange(1, len(hits) + 1)
    precision, recall = 100 * hits / taken, 100 * hits / max(hits[-1], 1)
    points = np.unique(np.searchsorted(hits, np.linspace(0, hits[-1], _CURVE_POINTS)))
    return Ranking(
        auc=float(np.trapezoid(precision, recall)) / 100,
        best_f1=float((200 * hits / (taken + hits[-1])).max()),
        precision_at={str(k): float(precision[k - 1]) for k in _RANKS if k <= len(hits)},
        curve=[(float(recall[point]), float(precision[point])) for point in points],
    )
