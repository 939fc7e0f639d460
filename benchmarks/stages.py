"""What each stage of the pipeline is worth, by micro-F1 on `gold/kbp`'s test split.

    python -m benchmarks.stages DATA WORK

Runs dsre's commands with their defaults, beside a RoBERTa classifier. Each result is kept in the
folder WORK, so an interrupted run goes on. Once WORK has its database, runs with other `--seeds`
or `--starts` may share it. `--score-on dev` is for choosing settings.
"""

import argparse
import json
import sys
from hashlib import blake2b
from importlib.util import find_spec
from pathlib import Path
from statistics import mean, median

from benchmarks import marker_classifier
from benchmarks.common import dsre_command
from corpora.outputs import staged
from dsre.defaults import CPU_SAMPLE_ROWS
from sure_model.options import CPU_MODEL

PACKAGES = ["corpora", "dsre", "kg_alignment", "sure_model"]
SEEDS = [0, 100, 500]
DEV_ROWS, TACRED_NEGATIVE_SHARE = 200, 0.81
SILVER = {"Silver": ["--unweighted"], "Weighted silver": []}
STARTS = [*SILVER, "Gold only", "RoBERTa"]
# With no silver to start from, these did best on dev.
GOLD_ONLY = ["--style", "verbalize", "--freeze", "nothing"]


def write(file, content):
    with staged(file) as draft:
        draft.write_text(json.dumps(content))


def check_stamp(data, work, model):
    """Results are found by their names, so those of other code or data must not count."""
    packages = [Path(find_spec(name).origin).parent for name in PACKAGES]
    files = [file for folder in packages for file in sorted(folder.rglob("*.*"))]
    files += [Path(__file__), Path(marker_classifier.__file__), *sorted(data.glob("gold/kbp/*"))]
    contents = b"".join(file.read_bytes() for file in files if file.suffix != ".pyc")
    stamp, file = [model, blake2b(contents).hexdigest()], work / "stamp.json"
    if file.exists() and json.loads(file.read_bytes()) != stamp:
        sys.exit(
            f"{work} holds results of other code, gold rows or --model.\n"
            f"Name a new folder, or delete {file} if those results still hold."
        )
    write(file, stamp)


class Runs:
    def __init__(self, data, work, split, model):
        check_stamp(data, work, model)
        self.data, self.work, self.split, self.base = data, work, split, ["--model", model]
        self.dev = self.gold_file("dev", 0, DEV_ROWS)
        self.scored = self.gold_file(split, DEV_ROWS if split == "dev" else 0, None)

    def gold_file(self, split, start, stop):
        file = self.work / f"{split}-{start}-{stop or 'end'}.json"
        rows = json.loads((self.data / f"gold/kbp/{split}.json").read_bytes())
        write(file, rows[start:stop])
        return file

    def database(self):
        db, draft, text = self.work / "work.duckdb", self.work / "draft.duckdb", self.data / "text"
        if not db.exists():
            corpus = ["--corpus", text / "wikipedia-intros.jsonl.gz"]
            corpus += ["--corpus", text / "wikipedia-2018"]
            dsre_command("align", draft, "--kg", self.data / "wikidata/slice.json.gz", *corpus)
            dsre_command("weigh", draft)
            draft.rename(db)
        return db

    def trained(self, name, seed, *command):
        folder = self.work / f"{name}, seed {seed}"
        if not folder.exists():
            dsre_command(*command, "--dev", self.dev, "--seed", seed, "-o", folder)
        return folder

    def pretrained(self, silver, seed):
        splits = [self.data / f"gold/kbp/{split}.json" for split in ("dev", "test")]
        excluded = [part for file in splits for part in ("--exclude", file)]
        # A GPU's default would take all that each kind of silver has, and so unequal steps.
        options = [*self.base, "--limit", CPU_SAMPLE_ROWS, *excluded, *SILVER[silver]]
        return self.trained(silver, seed, "pretrain", self.database(), *options)

    def evaluated(self, folder):
        options = ["--dev", self.dev, "--negative-share", TACRED_NEGATIVE_SHARE, "--json"]
        return json.loads(dsre_command("evaluate", folder, self.scored, *options))

    def measure(self, start, gold_rows, seed):
        if not gold_rows:
            return self.evaluated(self.pretrained(start, seed))
        train = self.gold_file("train", 0, gold_rows)
        if start == "RoBERTa":
            return marker_classifier.scores(
                train, self.dev, self.scored, seed, TACRED_NEGATIVE_SHARE
            )
        options = [*self.base, *GOLD_ONLY]
        if start in SILVER:
            options = ["--model", self.pretrained(start, seed)]
        name = f"{start} and {gold_rows} rows"
        return self.evaluated(self.trained(name, seed, "finetune", "--train", train, *options))

    def result(self, start, gold_rows, seed):
        file = self.work / f"{start}, {gold_rows} rows, seed {seed}, {self.split}.json"
        if not file.exists():
            write(file, self.measure(start, gold_rows, seed))
        return json.loads(file.read_bytes())


def spread(values):
    return f"{median(values):.1f}" + f" ({min(values):.1f} to {max(values):.1f})" * (
        len(values) > 1
    )


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--gold-rows", type=int, nargs="+", default=[0, 200, 1000])
    parser.add_argument("--starts", nargs="+", choices=STARTS, default=STARTS)
    parser.add_argument("--score-on", choices=["test", "dev"], default="test")
    parser.add_argument("--model", default=CPU_MODEL, help="by default one of the baseline's size")
    options = parser.parse_args(arguments)
    runs = Runs(options.data, options.work, options.score_on, options.model)
    print("| Start | Gold rows | Seeds | Median F1 | Mean | At 81% negatives | Sentences seen |")
    print("|---|---|---|---|---|---|---|")
    for gold_rows in options.gold_rows:
        seeds = options.seeds[: 1 if gold_rows > 200 else None]
        for start in [start for start in options.starts if gold_rows or start in SILVER]:
            results = [runs.result(start, gold_rows, seed) for seed in seeds]
            plain, reweighted, seen = (
                [result[key] for result in results]
                for key in ("micro_f1", "reweighted_f1", "seen_sentences")
            )
            cells = [start, f"{gold_rows:,}", len(seeds), spread(plain), f"{mean(plain):.1f}"]
            print(
                "|", " | ".join(map(str, [*cells, spread(reweighted), max(seen)])), "|", flush=True
            )


if __name__ == "__main__":
    main()
