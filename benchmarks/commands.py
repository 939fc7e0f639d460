"""Seconds for whole commands, start-up included, on small and large inputs.

python -m benchmarks.commands MODEL DATA/gold/kbp/train.json
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.common import dsre_command, timed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model folder")
    parser.add_argument("data", type=Path, help="a gold TACRED file")
    for name in ("predict", "evaluate", "finetune"):
        parser.add_argument(f"--{name}", type=int, nargs="*", default=[1, 100, 10_000])
    options = parser.parse_args()
    rows = json.loads(options.data.read_text("utf-8"))
    print("| Command | Rows | Seconds |\n|---|---|---|")
    print(f"| --help | | {timed(partial(dsre_command, '--help')):.2f} |")
    with tempfile.TemporaryDirectory() as scratch:
        file, output = Path(scratch) / "rows.json", Path(scratch) / "model"
        training = ("--model", options.model, "--train", file, "--epochs", 1, "-o", output)
        commands = {
            "predict": (options.model, file),
            "evaluate": (options.model, file),
            "finetune": (*training, "--overwrite"),
        }
        for name, arguments in commands.items():
            for size in getattr(options, name):
                file.write_text(json.dumps(rows[:size]))
                seconds = timed(partial(dsre_command, name, *arguments))
                print(f"| {name} | {len(rows[:size]):,} | {seconds:.1f} |", flush=True)


if __name__ == "__main__":
    main()
