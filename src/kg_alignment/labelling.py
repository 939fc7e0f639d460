"""Joining the mentions of a sentence with the graph's facts."""

from collections import Counter
from typing import NamedTuple

from corpora.normalise import fingerprint
from corpora.schema import ALIAS
from kg_alignment.index import Index
from kg_alignment.literals import agree
from kg_alignment.mentions import Linked


class Labelled(NamedTuple):
    subj: Linked
    obj: Linked
    relation: str
    path: str | None  # None for a negative
    contradicted: bool = False  # the graph knows another object of this kind for the subject


def label_pairs(
    index: Index, text: str, mentions: list[Linked], counts: Counter[str]
) -> list[Labelled]:
    """Every label of every pair. Each pair that gets none is counted by its reason."""
    rules, rows = index.rules, []
    pairs = _closest_pairs(index, text, mentions)
    for subj, obj in pairs:
        implied = rules.labels[subj.type, obj.type]
        paths, is_literal = paths_between(index, subj, obj), obj.way == "literal"
        labels = paths and {label: p for p in reversed(paths) for label in implied.get(p, ())}
        if labels:
            rows += [Labelled(subj, obj, label, path) for label, path in labels.items()]
            counts["positive_labels"] += len(labels)
        elif paths or (not is_literal and index.related(subj.target, obj.target)):
            counts["pairs/related_in_another_way"] += 1
        elif (subj.type, obj.type) not in rules.negative_pairs:
            counts["pairs/graph_cannot_rule_out_a_relation"] += 1
        else:
            contradicted = not index.facts(subj.target).paths.isdisjoint(implied)
            rows.append(Labelled(subj, obj, str(rules.schema.no_relation), None, contradicted))
    if pairs:
        counts["pairs"] += len(pairs)
        counts["labels"] += len(rows)
    else:
        counts["sentences/no_pair_of_the_right_types"] += 1
    return rows


def paths_between(index: Index, subj: Linked, obj: Linked) -> list[str]:
    """The schema's property paths that lead from one to the other in the graph."""
    facts = index.facts(subj.target)
    if obj.way == "literal":
        kind = index.rules.kinds[obj.type]
        return [path for path, value in facts.literals if agree(kind, obj.target, value)]
    return [ALIAS] if subj.target == obj.target else facts.entities.get(obj.target, [])


def _closest_pairs(index: Index, text: str, mentions: list[Linked]) -> list[tuple[Linked, Linked]]:
    """For two things that a sentence names several times, the two mentions nearest each other."""
    rules = index.rules
    closest: dict[tuple[int, int, str], tuple[int, Linked, Linked]] = {}
    for subj in mentions:
        if subj.type not in rules.subject_types:
            continue
        for obj in mentions:
            if obj is subj or (subj.type, obj.type) not in rules.labels:
                continue
            same = subj.target == obj.target and obj.way != "literal"
            if same and not _are_two_names(text, subj, obj):
                continue
            key, distance = (subj.target, obj.target, obj.type), abs(subj.start - obj.start)
            if key not in closest or distance < closest[key][0]:
                closest[key] = distance, subj, obj
    return [(subj, obj) for _, subj, obj in closest.values()]


def _are_two_names(text: str, first: Linked, second: Linked) -> bool:
    """A surname or a plural is not another name."""
    short, long = sorted((fingerprint(text[m.start : m.end]) for m in (first, second)), key=len)
    shortened = not {first.way, second.way}.isdisjoint(("short", "pronoun"))
    alike = long.endswith(short) or long == f"{short}s"
    return first.start < second.start and not alike and not shortened
