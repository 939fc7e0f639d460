"""Cutting graph files into blocks of whole records, for the workers to decode."""

import codecs
from collections.abc import Iterator
from hashlib import blake2b
from pathlib import Path

from corpora.errors import DsreError
from corpora.files import MAX_LINE_BYTES, bytes_read, open_bytes, opening
from kg_alignment.shards import Task
from kg_alignment.wikidata import LAYOUT, read_block

BLOCK_BYTES = 16 << 20


def dump_tasks(path: Path, wanted: frozenset[str], folder: Path) -> Iterator[Task]:
    start = opening(path)
    if not start.startswith((b"[", b"{")):
        cause = "this is not UTF-8 Wikidata JSON." if start else "this file is empty."
        raise DsreError(f"{path}:1", cause, LAYOUT)
    first_record = start.removeprefix(b"[").lstrip().partition(b"\n")[0].strip()
    # An indented file, or an array that opens on a record's line, cannot be cut at line ends.
    whole = first_record == b"{" or start.replace(b" ", b"").startswith(b"[{")
    status = path.stat()
    identity = (
        str(path.resolve()),
        status.st_size,
        status.st_mtime_ns,
        sorted(wanted),
        BLOCK_BYTES,
    )
    name = blake2b(repr(identity).encode(), digest_size=8).hexdigest()
    line, ending, done = 1, b"", 0
    with open_bytes(path) as stream:
        size = MAX_LINE_BYTES if whole else BLOCK_BYTES
        while block := stream.read(size) + stream.readline(MAX_LINE_BYTES):
            if len(block) >= MAX_LINE_BYTES:
                raise DsreError(f"{path}:{line}", "a JSON text here is over 1 GiB.", LAYOUT)
            block = block.removeprefix(codecs.BOM_UTF8)
            arguments = (block, path, line, whole, wanted)
            yield Task(
                folder / f"graph-{name}-{line}", read_block, arguments, bytes_read(path) - done
            )
            done = bytes_read(path)
            line, ending = line + block.count(b"\n"), block[-4096:].strip()[-1:] or ending
    if start.startswith(b"[") and ending != b"]":
        raise DsreError(
            f"{path}:{line}",
            "the dump opens with [ and has no closing ], so it was cut short.",
            "Download it again. If you cut it on purpose, add a last line with ].",
        )
