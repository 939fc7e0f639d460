"""Real signals and a real limit on file size, against the command in a process of its own."""

import json
import resource
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import dsre
from tests import made, tiny

SMALL_SHARDS = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts out deaf to it
from dsre.cli import main
from kg_alignment import corpus
corpus.SHARD_CHARACTERS = 20_000
main()
"""
ALL_ROWS = "from silver order by id"


@pytest.fixture
def align(sample_db):
    """Starts aligning new text into the sample's database."""
    documents = list(
        map(json.loads, (tiny.SAMPLE / "corpus.jsonl").read_text("utf-8").splitlines())
    )
    copies = (
        d | {"text": d["text"].replace(". ", f" ({n}). ")} for n in range(12) for d in documents
    )
    corpus = made.write_lines("more.jsonl", copies)
    command = [sys.executable, "-c", SMALL_SHARDS, "align", sample_db, "--corpus", corpus]
    command += ["--kg", tiny.SAMPLE / "wikidata.json"]

    def start(workers, **options):
        pipes = dict.fromkeys(["stdout", "stderr"], subprocess.PIPE)
        return psutil.Popen([*command, f"--workers={workers}"], text=True, **pipes, **options)

    return start


def finished_shards():
    return {p: p.stat().st_mtime_ns for p in Path().glob("work.duckdb.partial/text-*")}


def test_signals_and_a_dead_worker_lose_nothing(align, sample_db):
    before = dsre.sql(sample_db, ALL_ROWS)
    for victim, number in (
        ("all", signal.SIGINT),
        ("parent", signal.SIGKILL),
        ("worker", signal.SIGKILL),
    ):
        done, process = finished_shards(), align(2)
        while len(finished_shards()) == len(done) and process.poll() is None:
            time.sleep(0.002)
        workers = [child for child in process.children() if "spawn_main" in str(child.cmdline())]
        for target in {"all": [process, *workers], "parent": [process], "worker": workers[:1]}[
            victim
        ]:
            target.send_signal(number)
        message = process.communicate(timeout=30)[1]  # the pipes close when the workers end too
        assert process.returncode != 0
        assert "Traceback" not in message
        assert ("A worker died" in message) == (victim == "worker")
        assert dsre.sql(sample_db, ALL_ROWS) == before
        assert done.items() < finished_shards().items()
    assert "Added" in align(1).communicate()[0]
    assert len(dsre.sql(sample_db, ALL_ROWS)) > 5 * len(before)


@pytest.mark.parametrize("most_bytes", [2_000, 600_000])
def test_a_full_disk_loses_nothing(align, sample_db, most_bytes):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes, most_bytes))

    before, process = dsre.sql(sample_db, ALL_ROWS), align(1, preexec_fn=limit)
    message = process.communicate(timeout=60)[1]
    assert process.returncode == 1
    assert "space on the disk" in message
    assert "Traceback" not in message
    assert dsre.sql(sample_db, ALL_ROWS) == before
