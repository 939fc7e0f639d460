"""Precision and recall of `extract` on KnowledgeNet's sentences, at several thresholds.

    python -m benchmarks.extraction_accuracy MODEL DATA

A sentence was labelled for some properties only, so only triples of those count. A triple is right
if both its names overlap those of a gold fact. The default threshold was chosen on `--folds 1 2`.
"""

import argparse
import gzip
import json
import time
from pathlib import Path

import dsre

THRESHOLDS = (0.4, 0.5, 0.6, 0.7, 0.8)
_PLACES = ("city", "stateorprovince", "country")
_RESIDENCES = ("cities", "stateorprovinces", "countries")
# The properties that mean what a relation of TACRED means. A minus swaps subject and object.
PROPERTIES = {
    "DATE_OF_BIRTH": ["per:date_of_birth"],
    "DATE_OF_DEATH": ["per:date_of_death"],
    "PLACE_OF_BIRTH": [f"per:{place}_of_birth" for place in _PLACES],
    "PLACE_OF_RESIDENCE": [f"per:{places}_of_residence" for places in _RESIDENCES],
    "NATIONALITY": ["per:origin"],
    "EMPLOYEE_OR_MEMBER_OF": ["per:employee_of", "-org:top_members/employees"],
    "EDUCATED_AT": ["per:schools_attended"],
    "CHILD_OF": ["per:parents", "-per:children"],
    "SPOUSE": ["per:spouse", "-per:spouse"],
    "DATE_FOUNDED": ["org:founded"],
    "HEADQUARTERS": [f"org:{place}_of_headquarters" for place in _PLACES],
    "SUBSIDIARY_OF": ["org:parents", "-org:subsidiaries"],
    "FOUNDED_BY": ["org:founded_by"],
}
PRONOUNS = {"he", "she", "his", "her", "him", "it", "its", "they", "their", "who", "which", "i"}


def passages(data, folds):
    with gzip.open(data / "gold/knowledgenet/train.json.gz") as file:
        documents = [document for document in map(json.loads, file) if document["fold"] in folds]
    for passage in (passage for document in documents for passage in document["passages"]):
        asked = {p["propertyName"] for p in passage["exhaustivelyAnnotatedProperties"]}
        if asked := asked & PROPERTIES.keys():
            yield passage | {"asked": asked}


def claims(triple, passage):
    """The triple as KnowledgeNet would state it, with offsets in the document."""
    start = passage["passageStart"] + triple.sentence_start
    subj = range(start + triple.subj_start, start + triple.subj_end)
    obj = range(start + triple.obj_start, start + triple.obj_end)
    for name in passage["asked"]:
        ways = [(subj, obj)] * (triple.relation in PROPERTIES[name])
        if ways := ways + [(obj, subj)] * (f"-{triple.relation}" in PROPERTIES[name]):
            yield name, ways


def states(fact, name, ways):
    def overlaps(span, role):
        return span.start < fact[f"{role}End"] and fact[f"{role}Start"] < span.stop

    same_names = any(overlaps(subj, "subject") and overlaps(obj, "object") for subj, obj in ways)
    return fact["propertyName"] == name and same_names


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data", type=Path)
    parser.add_argument("--folds", type=int, nargs="+", default=[3, 4])
    parser.add_argument("--sentences", type=int, help="take only so many, evenly spread")
    options = parser.parse_args()
    texts = list(passages(options.data, options.folds))
    texts = texts[:: len(texts) // (options.sentences or len(texts))]
    model, start = dsre.load(options.model), time.perf_counter()
    triples = model.extract([text["passageText"] for text in texts], threshold=min(THRESHOLDS))
    print(f"{len(texts):,} sentences, {len(texts) / (time.perf_counter() - start):.1f} a second")

    facts = [f for text in texts for f in text["facts"] if f["propertyName"] in text["asked"]]
    named = {
        id(fact)
        for fact in facts
        if PRONOUNS.isdisjoint([fact["subjectText"].lower(), fact["objectText"].lower()])
    }
    judged = []
    for triple in triples:
        text = texts[int(triple.document)]
        for claim in claims(triple, text):
            judged.append((triple.score, {id(f) for f in text["facts"] if states(f, *claim)}))
    print(f"{len(facts):,} facts, of which {len(named):,} have no pronoun")
    print("| Threshold | Triples | Precision | Recall | Recall with no pronoun |")
    print("|---|---|---|---|---|")
    for threshold in THRESHOLDS:
        matches = [matched for score, matched in judged if score >= threshold]
        found = set().union(*matches)
        shares = sum(map(bool, matches)) / max(len(matches), 1), len(found) / len(facts)
        cells = [f"{100 * share:.1f}" for share in (*shares, len(found & named) / len(named))]
        print(f"| {threshold} | {len(matches):,} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
