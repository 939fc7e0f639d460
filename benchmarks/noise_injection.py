"""Hu et al.'s (2021) noise on FewRel: entity pairs are swapped into other relations' contexts.

python -m benchmarks.noise_injection DATA
"""

import random
import sys
import tempfile
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import dsre
from benchmarks import checked_sets, noise_baselines
from benchmarks.noise_detection import qualities
from corpora.labelled import read_instances
from corpora.labelled.names import read_names


def in_context(row, host):
    """The row's names and label, in the sentence of `host`."""
    text, spans, end = "", {}, 0
    for role, name in sorted(
        (("subj", row.subject), ("obj", row.object)), key=lambda pair: getattr(host, pair[0]).start
    ):
        text += host.text[end : getattr(host, role).start]
        spans[role] = replace(getattr(row, role), start=len(text), end=len(text) + len(name))
        text, end = text + name, getattr(host, role).end
    return replace(row, text=text + host.text[end:], **spans)


def with_noise(rows, names, share):
    chance = random.Random(0)
    right = np.array([chance.random() >= share for _ in rows])
    records = []
    for row, is_right in zip(rows, right, strict=True):
        if not is_right:
            hosts = iter(lambda: chance.choice(rows), None)
            row = in_context(row, next(host for host in hosts if host.relation != row.relation))
        ends = {key: {"pos": [m.start, m.end]} for key, m in (("h", row.subj), ("t", row.obj))}
        label = {"relation": row.relation, "relation_name": names[row.relation]}
        records.append({"id": row.id, "text": row.text, **ends, **label})
    return checked_sets.CheckedSet("FewRel", "wikidata", records, right, np.ones(len(rows)))


def main(data):
    rows = read_instances(data / "gold/fewrel/val_wiki.json.gz")
    names = read_names(data / "gold/fewrel/pid2name.json")
    print("| Noise | FineCL's rule | cleanlab | fast | Flagged by fast |\n|---|---|---|---|---|")
    for share in (0.1, 0.2, 0.3, 0.4, 0.5):
        noisy = with_noise(rows, names, share)
        with tempfile.TemporaryDirectory() as scratch:
            db = Path(scratch) / "a.duckdb"
            dsre.import_(db, noisy.write(Path(scratch) / "a.jsonl"), schema=noisy.schema)
            dsre.weigh(db, method="finecl")
            scores = [qualities(db, noisy), noise_baselines.with_cleanlab(db)[0]]
            flagged = dsre.weigh(db).likely_noisy / len(rows)
            areas = [f"{noisy.auroc(s, 1):.3f}" for s in (*scores, qualities(db, noisy))]
        print(f"| {share:.0%} | {' | '.join(areas)} | {flagged:.0%} |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
