"""The paper's TACRED experiments, for someone who holds the licence: `make tacred TACRED=DIR`.

DIR holds train.json, dev.json and test.json. The paper takes its 1%, 5% and 10% splits of train
and dev from Sainz et al. 2021. Here they are drawn anew, with each relation's share kept.
Finished runs are kept in the output folder, and an interrupted one resumes.
"""

import argparse
import json
import logging
import random
from collections import defaultdict
from pathlib import Path
from statistics import median

import msgspec

import dsre
from corpora.outputs import staged
from sure_model.options import GPU_MODEL

# Micro-F1 in Table 1 of Lu et al. 2022, by percent of the data.
PAPER = {
    GPU_MODEL: {1: 50.4, 5: 65.3, 10: 68.7, 100: 73.6},
    "google/pegasus-large": {1: 52.0, 5: 64.9, 10: 70.7, 100: 75.1},
}


def split(source, percent, target):
    by_relation = defaultdict(list)
    for row in json.loads(source.read_text("utf-8")):
        by_relation[row["relation"]].append(row)
    chance, kept = random.Random(0), []
    for rows in by_relation.values():
        kept += chance.sample(rows, max(round(len(rows) * percent / 100), 1))
    target.write_text(json.dumps(kept), "utf-8")
    return target


def micro_f1(options, percent, seed):
    name = f"{Path(options.model).name}-{percent}-{seed}-{options.epochs or 'paper'}"
    run = options.output / name
    run.mkdir(parents=True, exist_ok=True)
    if not (run / "model").exists():
        train, dev = (
            split(options.folder / n, percent, run / n) for n in ("train.json", "dev.json")
        )
        preset = "paper-full" if percent == 100 else "paper-low-resource"
        settings = {
            "model": options.model,
            "preset": preset,
            "seed": seed,
            "epochs": options.epochs,
        }
        dsre.finetune(train, run / "model", dev=dev, **settings)
    if not (run / "scores.json").exists():
        with staged(run / "scores.json") as draft:
            scores = dsre.evaluate(run / "model", options.folder / "test.json")
            draft.write_bytes(msgspec.json.encode(scores))
    return json.loads((run / "scores.json").read_text())["micro_f1"]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=GPU_MODEL)
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 100, 500])
    parser.add_argument("--epochs", type=int, help="by default the paper's")
    parser.add_argument("--output", type=Path, default=Path("tacred-runs"))
    options = parser.parse_args(arguments)
    for name in ("train.json", "dev.json", "test.json"):
        if not (options.folder / name).is_file():
            parser.error(f"{options.folder} has no {name}. Name TACRED's data/json folder.")
    compared = options.model if options.model in PAPER else GPU_MODEL
    print(f"| Data | dsre, median | Each seed | Paper, {compared} |\n|---|---|---|---|")
    for percent, published in PAPER[compared].items():
        scores = [micro_f1(options, percent, seed) for seed in options.seeds]
        each = ", ".join(f"{score:.1f}" for score in scores)
        print(f"| {percent}% | {median(scores):.1f} | {each} | {published} |", flush=True)


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s")
    logging.getLogger("dsre").setLevel(logging.INFO)
    try:
        main()
    except dsre.DsreError as error:
        raise SystemExit(f"Error: {error}") from None
