"""SemEval from 1% and 10% of its training rows, with the commands' defaults.

python -m benchmarks.semeval DATA WORK [--splits 0.01 0.1] [--seeds 0 100 500]
"""

import argparse
import json
from pathlib import Path

from benchmarks.common import dsre_command


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="models are kept here, so that a rerun goes on")
    parser.add_argument("--splits", nargs="+", default=["0.01", "0.1"])
    parser.add_argument("--seeds", nargs="+", default=["0", "100", "500"])
    options = parser.parse_args()
    files = options.data / "gold/semeval/opennre"
    print("| Share of train | Seed | Test micro-F1 | Official macro-F1 |\n|---|---|---|---|")
    for split in options.splits:
        for seed in options.seeds:
            model = options.work / f"semeval-{split}-{seed}"
            if not model.exists():
                data = ("--train", files / f"train_{split}.txt", "--dev", files / "dev.txt")
                dsre_command("finetune", "--schema", "semeval", *data, "--seed", seed, "-o", model)
            scores = json.loads(dsre_command("evaluate", model, files / "test.txt", "--json"))
            figures = f"{scores['micro_f1']:.1f} | {scores['macro_f1']:.1f}"
            print(f"| {float(split):.0%} | {seed} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
