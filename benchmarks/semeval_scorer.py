"""dsre's SemEval score beside the official scorer's, on the samples that come with the task.

python -m benchmarks.semeval_scorer DATA/gold/semeval/scorer-samples
"""

import re
import sys
from pathlib import Path

from corpora.schema import load_schema
from dsre.metrics import macro_f1


def answers(file):
    return dict(line.split() for line in file.read_text().splitlines() if line.strip())


def main(folder):
    schema, agree = load_schema("semeval"), []
    for number in (1, 2, 3, 5):
        key = answers(folder / f"answer_key{number}.txt")
        proposed = answers(folder / f"proposed_answer{number}.txt")
        report = (folder / f"result_scores{number}.txt").read_text()
        official = re.search(r"official score.*= *([\d.]+)%", report)[1]
        guesses = [proposed.get(row, schema.no_relation) for row in key]
        ours = f"{macro_f1(list(key.values()), guesses, schema):.2f}"
        print(f"Sample {number}: official {official}, dsre {ours}")
        agree.append(ours == official)
    return 0 if all(agree) else 1


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
