"""SemEval from all of its official train file, against the paper's official macro-F1 of 89.6.

    python -m benchmarks.semeval_full DATA WORK

The model is kept in the folder WORK, and an interrupted run resumes.
"""

import argparse
import json
from pathlib import Path

from benchmarks.common import dsre_command
from sure_model.options import GPU_MODEL

LINES_OF_A_ROW = 4


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--epochs", type=int, default=4)
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    train, test = (
        options.data / f"gold/semeval/{name}.TXT" for name in ("TRAIN_FILE", "TEST_FILE_FULL")
    )
    model, dev = options.work / f"semeval-{options.epochs}-epochs", options.work / "dev.txt"
    if not model.exists():
        # The task has no dev file. Some training rows stand in, so that none is held out.
        dev.write_bytes(b"".join(train.read_bytes().splitlines(True)[: 100 * LINES_OF_A_ROW]))
        dsre_command(
            *("finetune", "--model", GPU_MODEL, "--schema", "semeval", "--no-calibration"),
            *("--train", train, "--dev", dev, "--epochs", options.epochs, "-o", model),
        )
    scores = json.loads(dsre_command("evaluate", model, test, "--json"))
    print("| Epochs | Test micro-F1 | Official macro-F1 |\n|---|---|---|")
    print(f"| {options.epochs} | {scores['micro_f1']:.1f} | {scores['macro_f1']:.1f} |")


if __name__ == "__main__":
    main()
