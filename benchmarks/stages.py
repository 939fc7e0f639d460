"""What each stage of the pipeline is worth, by micro-F1 on `gold/kbp`'s test split.

    python -m benchmarks.stages DATA WORK

Runs dsre's commands with their defaults, beside a RoBERTa classifier. Each result is kept in the
folder WORK, so an interrupted run goes on. `--score-on dev` is for choosing settings.
"""

import argparse
import json
from pathlib import Path
from statistics import mean, median

from benchmarks import marker_classifier
from benchmarks.common import dsre_command

SEEDS = [0, 100, 500]
DEV_ROWS, TACRED_NEGATIVE_SHARE = 200, 0.81
SILVER = {"Silver": ["--unweighted"], "Weighted silver": []}
STARTS = [*SILVER, "Gold only", "RoBERTa"]
# With no silver to start from, these did best on dev.
GOLD_ONLY = ["--style", "verbalize", "--freeze", "nothing"]


class Runs:
    def __init__(self, data, work, split):
        self.data, self.work, self.split = data, work, split
        self.dev = self.gold_file("dev", 0, DEV_ROWS)
        self.scored = self.gold_file(split, DEV_ROWS if split == "dev" else 0, None)

    def gold_file(self, split, start, stop):
        file = self.work / f"{split}-{start}-{stop or 'end'}.json"
        rows = json.loads((self.data / f"gold/kbp/{split}.json").read_bytes())
        file.write_text(json.dumps(rows[start:stop]))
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
        return self.trained(silver, seed, "pretrain", self.database(), *excluded, *SILVER[silver])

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
        options = ["--model", self.pretrained(start, seed)] if start in SILVER else GOLD_ONLY
        name = f"{start} and {gold_rows} rows"
        return self.evaluated(self.trained(name, seed, "finetune", "--train", train, *options))

    def result(self, start, gold_rows, seed):
        file = self.work / f"{start}, {gold_rows} rows, seed {seed}, {self.split}.json"
        if not file.exists():
            file.write_text(json.dumps(self.measure(start, gold_rows, seed)))
        return json.loads(file.read_bytes())


def spread(values):
    return f"{median(values):.1f}" + f" ({min(values):.1f} to {max(values):.1f})" * (
        len(values) > 1
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--gold-rows", type=int, nargs="+", default=[0, 200, 1000])
    parser.add_argument("--starts", nargs="+", choices=STARTS, default=STARTS)
    parser.add_argument("--score-on", choices=["test", "dev"], default="test")
    options = parser.parse_args()
    options.work.mkdir(parents=True, exist_ok=True)
    runs = Runs(options.data, options.work, options.score_on)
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
