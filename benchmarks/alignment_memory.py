"""Peak memory of `dsre align`, all processes together, as the corpus and the graph grow.

    python -m benchmarks.alignment_memory DATA [ENTITIES]

Memory is the proportional set size, which counts a shared page once. It needs Linux.
"""

import gzip
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from xopen import xopen

_POINTER = '"%s":[{"mainsnak":{"datavalue":{"value":{"id":"Q%d"}}}}]'
_FIRST = 200_000_000  # above all real ids


def generate(path, count, class_number):
    """Named entities of one class. Each is married to the next and was born in Chicago."""
    with xopen(path, "wt", compresslevel=1, threads=0) as file:
        for n in range(_FIRST, _FIRST + count):
            pointers = (("P31", class_number), ("P26", n + 1), ("P19", 1297))
            claims = ",".join([_POINTER % pointer for pointer in pointers])
            name = f'{{"en":{{"value":"Given{n % 9973} Family{n}"}}}}'
            file.write(f'{{"id":"Q{n}","labels":{name},"claims":{{{claims}}}}}\n')
    return path


def measure(title, scratch, *options):
    db = Path(tempfile.mkdtemp(dir=scratch)) / "a.duckdb"
    command = [sys.executable, "-m", "dsre", "align", db, *options]
    start, peak = time.perf_counter(), 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
            time.sleep(0.25)
    if process.returncode:
        sys.exit(f"{title}: the command failed.")
    sizes = f"{peak >> 20:,} | {time.perf_counter() - start:.0f} | {db.stat().st_size >> 20:,}"
    print(f"| {title} | {sizes} |", flush=True)


def main(data, count):
    graph, articles = data / "wikidata/slice.json.gz", data / "text/wikipedia-2018"
    print("| Input | Peak MB | Seconds | Database MB |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        tenth = scratch / "tenth"
        tenth.write_bytes(
            b"".join(gzip.decompress(f.read_bytes()) for f in sorted(articles.glob("*/*"))[::10])
        )
        small = ("--kg", graph, "--corpus", tenth)
        measure("The slice, a tenth of the articles", scratch, *small)
        measure("The slice, all articles", scratch, "--kg", graph, "--corpus", articles)
        for kind, class_number in (("people", 5), ("stars", 523)):
            extra = generate(scratch / "generated.json.gz", count, class_number)
            measure(f"The first, and {count:,} {kind}", scratch, *small, "--kg", extra)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 10_000_000)
