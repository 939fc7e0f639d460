"""Work split into shards, each done once: by a pool of processes, and not again after a crash."""

import gc
import glob
import json
import multiprocessing
import os
import signal
import sys
import threading
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq

from corpora.errors import DsreError
from corpora.outputs import staged

SQL_MEMORY = "4.5GB"  # past this, joins and sorts go to disk
_COUNTS = "counts.json"
_WORKER_DIED = (
    "A worker died, perhaps for lack of memory.",
    "Run the same command to go on from the finished shards, with fewer --workers if need be."
    ' In a script, call dsre.align under `if __name__ == "__main__":`.',
)


class Result(NamedTuple):
    tables: dict[str, pa.Table]
    counts: Counter[str]


class Task(NamedTuple):
    folder: Path  # where the result goes; its name stands for everything that the result rests on
    function: Callable[..., Result]
    arguments: tuple[Any, ...]
    size: int  # bytes of input on disk, for the progress bar


def table(rows: Sequence[Any], columns: pa.Schema) -> pa.Table:
    values = list(zip(*rows, strict=True)) or [()] * len(columns)
    return pa.table([pa.array(v, c.type) for v, c in zip(values, columns, strict=True)], columns)


def files(shards: Iterable[Path], name: str) -> list[str]:
    return [str(shard / f"{name}.parquet") for shard in shards]


def create_view(
    db: duckdb.DuckDBPyConnection, name: str, paths: list[str], filename: bool = False
) -> None:
    """A path is only a path: neither a pattern nor, with `key=value` in it, a partition."""
    db.execute(f"SET VARIABLE {name}_files = ?", [list(map(glob.escape, paths))])
    db.execute(
        f"""CREATE TEMP VIEW {name} AS FROM read_parquet(
            getvariable('{name}_files'), hive_partitioning = false, filename = {filename}
        )"""
    )


def write_counts(shard: Path, counts: Counter[str]) -> None:
    (shard / _COUNTS).write_text(json.dumps(counts))


def summed_counts(shards: Iterable[Path]) -> Counter[str]:
    return sum((Counter(json.loads((shard / _COUNTS).read_text())) for shard in shards), Counter())


def _do(task: Task) -> None:
    gc.disable()  # a shard makes millions of objects, and scanning them for cycles finds none
    try:
        result = task.function(*task.arguments)
    finally:
        gc.enable()
    with staged(task.folder) as draft:
        draft.mkdir()
        for name, content in result.tables.items():
            pq.write_table(content, draft / f"{name}.parquet", compression="zstd")
        write_counts(draft, result.counts)


@contextmanager
def _interrupt_held_back() -> Iterator[None]:
    """A worker that is started in this block cannot be hit by Ctrl-C while it loads."""
    if sys.platform == "win32":
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _start_worker() -> None:
    """Leave Ctrl-C to the parent, and end with the parent however that ends."""

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow_parent, daemon=True).start()


class Workers(NamedTuple):
    pool: Executor | None
    size: int

    def run(self, tasks: Iterable[Task], bar: Any) -> tuple[list[Path], Counter[str]]:
        """Do the tasks that have no result yet. Returns all their folders, and summed counts."""
        folders: list[Path] = []
        running: deque[tuple[Future[None], int]] = deque()

        def wait_until(at_most: int) -> None:
            while len(running) > at_most:
                future, size = running.popleft()
                future.result()
                bar.update(size)

        started = set()
        for task in tasks:
            folders.append(task.folder)
            if task.folder in started or task.folder.exists():
                bar.update(task.size)
            elif self.pool:
                with _interrupt_held_back():
                    running.append((self.pool.submit(_do, task), task.size))
                wait_until(2 * self.size)  # bounds the input that waits in memory
            else:
                _do(task)
                bar.update(task.size)
            started.add(task.folder)
        wait_until(0)
        return folders, summed_counts(folders)


@contextmanager
def _cluster(address: str) -> Iterator[Workers]:
    try:
        import distributed
    except ImportError:
        raise DsreError("--scheduler", "this needs Dask.", "Install dsre's `dask` extra.") from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DsreError(
            address, f"no Dask scheduler answers ({error}).", "Check the address."
        ) from None
    with client, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")  # a shard carries its input
        try:
            yield Workers(client.get_executor(pure=False), max(sum(client.nthreads().values()), 4))
        except distributed.KilledWorker:
            raise DsreError(None, *_WORKER_DIED) from None


def cores(asked: int | None) -> int:
    """How many cores to use: those asked for, or else all that this process may."""
    if asked is not None and asked < 1:
        raise DsreError("workers", f"{asked} is not above 0.", "Give a positive number.")
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return asked or usable or 1


@contextmanager
def workers(count: int | None, scheduler: str | None = None) -> Iterator[Workers]:
    """By default one for each core. A single worker is this process itself."""
    if scheduler:
        with _cluster(scheduler) as cluster:
            yield cluster
        return
    count = cores(count)
    if count == 1:
        yield Workers(None, 1)
        return
    # Forking a process that has DuckDB's or torch's threads running is not safe.
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker)
    try:
        yield Workers(pool, count)
    except BrokenExecutor:
        raise DsreError(None, *_WORKER_DIED) from None
    finally:
        pool.shutdown(cancel_futures=True)
