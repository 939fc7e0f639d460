"""Dump reading and the whole of `dsre align`, against the baseline; and the yield on the intros.

python -m benchmarks.alignment_speed DATA
"""

import bz2
import gc
import gzip
import json
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from timeit import timeit

import numpy as np

from benchmarks.alignment_baseline import read_graph
from corpora.progress import progress
from corpora.schema import load_schema
from kg_alignment import graph_sources, pipeline, shards


def seconds(*arguments):
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", *map(str, arguments)], check=True, capture_output=True)
    return time.perf_counter() - start


def dump_reading(data, scratch):
    """One core, on real entities of full size, repeated to 100 MB and compressed with gzip."""
    real = data / "wikidata/real"
    text = gzip.decompress((real / "wdsub/100lines.json.gz").read_bytes())
    text += bz2.decompress((real / "opentapioca/sample_wikidata_items.json.bz2").read_bytes())
    lines = [line.rstrip(b",") for line in text.splitlines() if line.startswith(b"{")]
    lines *= 100_000_000 // len(text) + 1
    content, dump = b"[\n" + b",\n".join(lines) + b"\n]\n", scratch / "dump.json.gz"
    dump.write_bytes(gzip.compress(content, 1))
    wanted = pipeline.wanted_literals(load_schema("tacred"))

    def ours():
        with tempfile.TemporaryDirectory() as folder:
            tasks = graph_sources.file_tasks(dump, wanted, Path(folder), False)
            shards.Workers(None, 1).run(tasks, progress("", None))

    contenders = (partial(read_graph, dump), ours)
    theirs, ours = np.min(
        [[timeit(work, gc.enable, number=1) for work in contenders] for _ in range(3)], 0
    )
    rates = [f"{len(content) / 1e6 / spent:.0f} MB/s" for spent in (theirs, ours)]
    print(
        f"| Dump reading, one core | {rates[0]} | {rates[1]} | {theirs / ours:.1f}x |", flush=True
    )


def main(data):
    dump, articles = data / "wikidata/slice.json.gz", data / "text/wikipedia-2018"
    print("| | Baseline | dsre | Ratio |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        dump_reading(data, scratch)

        def align(db, corpus, *options):
            return seconds(
                "dsre", "align", scratch / db, "--kg", dump, "--corpus", corpus, *options
            )

        theirs = seconds("benchmarks.alignment_baseline", dump, articles, scratch / "rows.jsonl")
        turns = [
            (align(f"a{turn}", articles), align(f"b{turn}", articles, "--workers", 1))
            for turn in range(2)
        ]
        ours, alone = np.mean(turns, 0)
        print(
            f"| Whole command, all cores | {theirs:.1f} s | {ours:.1f} s | {theirs / ours:.1f}x |"
        )
        print(
            f"| All cores against one worker | {alone:.1f} s | {ours:.1f} s | {alone / ours:.2f}x |"
        )

        spent = align("c", data / "text/wikipedia-intros.jsonl.gz")
        query = (
            "select count(*) as n, count(distinct relation) as r from silver where property notnull"
        )
        command = [sys.executable, "-m", "dsre", "sql", scratch / "c", query, "--format", "json"]
        [found] = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
        print(f"\nThe intros: {found['n']:,} positives of {found['r']} relations in {spent:.1f} s.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
