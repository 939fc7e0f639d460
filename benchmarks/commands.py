"""Seconds for each command, start-up included, and for its function, on a tiny and a large input.

    python -m benchmarks.commands MODEL DATA

A function is timed once its libraries are loaded. `extraction_speed` times extraction.
"""

import argparse
import json
import tempfile
from functools import partial
from pathlib import Path

import dsre
from benchmarks.common import dsre_command, timed
from tests import tiny


def data_calls(graph, corpus, gold, folder):
    """Each function with its arguments, and the command that does the same."""
    db, query = folder / "work.duckdb", "from noise_by_relation"
    yield partial(dsre.align, db, graph, corpus), ("align", db, "--kg", graph, "--corpus", corpus)
    yield partial(dsre.weigh, db), ("weigh", db)
    yield partial(dsre.sql, db, query), ("sql", db, query)
    yield partial(dsre.report, db, folder / "a.html"), ("report", db, "-o", folder / "a.html")
    for file in (folder / "rows.parquet", folder / "rows.json"):
        yield partial(dsre.export, db, file), ("export", db, "-o", file)
    yield partial(dsre.import_, folder / "b.duckdb", file), ("import", folder / "b.duckdb", file)
    yield partial(dsre.draft_schema, gold), ("schema", "draft", gold)
    yield partial(dsre.load_schema, "tacred"), ("schema", "check", "tacred")


def model_calls(model, rows, folder):
    file, db = folder / "gold.json", folder / "work.duckdb"
    file.write_text(json.dumps(rows))
    yield partial(dsre.predict, model, file), ("predict", model, file)
    yield partial(dsre.evaluate, model, file), ("evaluate", model, file)
    few, output = len(rows) // 10 + 1, folder / "model"
    settings = {"model": model, "limit": few, "epochs": 1, "overwrite": True}
    options = ("--model", model, "--limit", few, "--epochs", 1, "--overwrite", "-o", output)
    yield partial(dsre.finetune, file, output, **settings), ("finetune", "--train", file, *options)
    yield partial(dsre.pretrain, db, output, **settings), ("pretrain", db, *options)


def seconds(model, inputs, rows, as_command):
    with tempfile.TemporaryDirectory() as scratch:
        calls = [*data_calls(*inputs, Path(scratch)), *model_calls(model, rows, Path(scratch))]
        return {
            title(command): timed(partial(dsre_command, *command) if as_command else function)
            for function, command in calls
        }


def title(command):
    details = {"schema": command[1], "export": Path(str(command[-1])).suffix}
    return f"{command[0]} {details.get(command[0], '')}".strip()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model folder")
    parser.add_argument("data", type=Path)
    parser.add_argument(
        "--rows", type=int, default=10_000, help="gold rows to score; a tenth are trained on"
    )
    options = parser.parse_args()
    sample = [tiny.SAMPLE / name for name in ("wikidata.json", "corpus.jsonl", "train.json")]
    names = ("wikidata/slice.json.gz", "text/wikipedia-intros.jsonl.gz", "gold/kbp/train.json")
    large = [options.data / name for name in names]
    rows = json.loads(large[-1].read_bytes())
    columns = [
        seconds(options.model, inputs, rows[:size], as_command)
        for inputs, size in ((sample, 10), (large, options.rows))
        for as_command in (True, False)
    ]
    print("| | Tiny: command | Python | Large: command | Python |\n|---|---|---|---|---|")
    print(f"| `--help` | {timed(partial(dsre_command, '--help')):.2f} | | | |")
    for name in columns[0]:
        print(f"| `{name}` |", " | ".join(f"{column[name]:.2f}" for column in columns), "|")


if __name__ == "__main__":
    main()
