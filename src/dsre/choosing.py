"""Which of a sentence's pairs are worth scoring, and which of its triples stand together."""

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from itertools import permutations
from typing import NamedTuple

from kg_alignment.mentions import UNLINKED, Linked

# Both were chosen on two folds of KnowledgeNet.
_MOST_RIVALS_BETWEEN = 1
_MOST_LOG_ODDS_BEHIND = 2.0
# Training rows hardly ever deny a fact, so models take "was not born in" for "was born in".
_DENIAL = re.compile(r"(?:\bnot(?! only| just| until)|n['’]t|\bnever)(?: (?!and |but )\w+){0,4} $")


class Claim(NamedTuple):
    subj: Linked
    obj: Linked
    relation: str
    log_odds: float  # against no relation


def pairs_of(
    text: str, mentions: Sequence[Linked], may_relate: Callable[[str, str], bool]
) -> list[tuple[Linked, Linked]]:
    """Of `mentions`, which are in the text's order. Repeated names give their nearest pair."""
    closest: dict[tuple[str, str], tuple[Linked, Linked]] = {}
    for i, j in sorted(
        permutations(range(len(mentions)), 2),
        key=lambda pair: abs(mentions[pair[0]].end - mentions[pair[1]].start),
    ):
        subj, obj = mentions[i], mentions[j]
        names = text[subj.start : subj.end], text[obj.start : obj.end]
        if may_relate(subj.type, obj.type) and not _are_one(subj, obj, *names):
            rivals = sum(other.type == subj.type for other in mentions[min(i, j) + 1 : max(i, j)])
            is_denied = _DENIAL.search(text, min(subj.end, obj.end), max(subj.start, obj.start))
            if rivals <= _MOST_RIVALS_BETWEEN and not is_denied:
                closest.setdefault(names, (subj, obj))
    return sorted(closest.values(), key=lambda pair: (pair[0].start, pair[1].start))


def _are_one(subj: Linked, obj: Linked, subject: str, other: str) -> bool:
    """A name and its repetition, its surname or its pronoun are in no relation."""
    if "pronoun" in (subj.way, obj.way):
        return subj.target == obj.target != UNLINKED
    short, long = sorted((subject, other), key=len)
    return short == long or (subj.type == obj.type and long.endswith(f" {short}"))


def consistent(claims: Sequence[Claim]) -> list[Claim]:
    """A model that sees "born in" tends to grant it to everyone near, and in both directions."""
    one_way = _leading(claims, lambda c: (c.relation, *sorted((c.subj.start, c.obj.start))), 0)
    return _leading(one_way, lambda c: (c.relation, c.obj.start), _MOST_LOG_ODDS_BEHIND)


def _leading(
    claims: Sequence[Claim], contest: Callable[[Claim], Hashable], margin: float
) -> list[Claim]:
    best: dict[Hashable, float] = defaultdict(lambda: float("-inf"))
    for claim in claims:
        best[contest(claim)] = max(best[contest(claim)], claim.log_odds)
    return [claim for claim in claims if claim.log_odds >= best[contest(claim)] - margin]
