"""Cutting each kind of graph into blocks of whole records, for the workers to decode."""

import codecs
import json
from collections.abc import Iterable, Iterator
from hashlib import blake2b
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from corpora.errors import DsreError
from corpora.files import MAX_LINE_BYTES, DamagedFile, bytes_read, inner_suffix, open_bytes, opening
from corpora.progress import log
from corpora.tables import TABLE_SUFFIXES
from kg_alignment import graph_tables, wikidata
from kg_alignment.shards import Task

BLOCK_BYTES = 8 << 20
_BLOCK_OBJECTS = 2000


def shard_name(*identity: object) -> str:
    return "graph-" + blake2b(repr(identity).encode(), digest_size=10).hexdigest()


def file_identity(path: Path) -> tuple[str, int, int]:
    return str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns


def file_tasks(
    path: Path, wanted: dict[str, str], folder: Path, allow_partial: bool
) -> Iterator[Task]:
    """`wanted` has the properties whose literal values are kept, with the kind of each."""
    is_table = inner_suffix(path) in TABLE_SUFFIXES
    function = graph_tables.read_block if is_table else wikidata.read_block
    blocks = (
        ((rows,) for rows in graph_tables.blocks(path))
        if is_table
        else _dump_blocks(path, allow_partial)
    )
    done = 0
    for number, block in enumerate(blocks):
        name = shard_name(
            file_identity(path), sorted(wanted.items()), BLOCK_BYTES, number, len(block[0])
        )
        yield Task(folder / name, function, (*block, wanted), bytes_read(path) - done)
        done = bytes_read(path)


def object_tasks(entities: Iterable[Any], wanted: dict[str, str], folder: Path) -> Iterator[Task]:
    """From `qwikidata` entities, or the records that they wrap."""
    lines = (json.dumps(getattr(entity, "_entity_dict", entity)).encode() for entity in entities)
    line = 1
    while block := b"\n".join(islice(lines, _BLOCK_OBJECTS)):
        name = shard_name(blake2b(block).digest(), sorted(wanted.items()))
        yield Task(folder / name, wikidata.read_block, (block, Path("kg"), line, False, wanted), 0)
        line += _BLOCK_OBJECTS


def _dump_blocks(path: Path, allow_partial: bool) -> Iterator[tuple[Any, ...]]:
    start = opening(path)
    if not start.startswith((b"[", b"{")):
        cause = "this is not UTF-8 Wikidata JSON." if start else "this file is empty."
        raise DsreError(f"{path}:1", cause, wikidata.LAYOUT)
    first_record = start.removeprefix(b"[").lstrip().partition(b"\n")[0].strip()
    # An indented file, or an array that opens on a record's line, cannot be cut at line ends.
    whole = first_record == b"{" or start.replace(b" ", b"").startswith(b"[{")
    line, rest, ending, broken = 1, b"", b"", False
    for chunk in _chunks(path, MAX_LINE_BYTES if whole else BLOCK_BYTES):
        if chunk is None:
            broken = True
            break
        cut = len(chunk) if whole else chunk.rfind(b"\n") + 1
        block, rest = (rest + memoryview(chunk)[:cut], chunk[cut:]) if cut else (b"", rest + chunk)
        if max(len(block), len(rest)) >= MAX_LINE_BYTES:
            raise DsreError(f"{path}:{line}", "a JSON text here is over 1 GiB.", wikidata.LAYOUT)
        if block:
            yield block.removeprefix(codecs.BOM_UTF8), path, line, whole
            line, ending = line + block.count(b"\n"), block[-4096:].strip()[-1:] or ending
    if _is_json(rest.removeprefix(codecs.BOM_UTF8).strip().removesuffix(b",")):
        yield rest.removeprefix(codecs.BOM_UTF8), path, line, False
    elif rest.strip() not in (b"", b"]"):
        broken = True
    if broken or (start.startswith(b"[") and (rest.strip()[-1:] or ending) != b"]"):
        if not allow_partial:
            raise DsreError(
                f"{path}:{line}",
                "the dump is cut short or damaged here: it has no proper end.",
                "Download it again. To use the entities before this line, add --allow-partial.",
            )
        log.warning(f"{path} is cut short at line {line:,}. The entities before it are used.")


def _chunks(path: Path, size: int) -> Iterator[bytes | None]:
    """Chunks of about `size` bytes, and then None if the compressed stream breaks off."""
    parts, length = [], 0
    try:
        with open_bytes(path) as stream:
            while part := stream.read1(1 << 15):  # what a break loses is one such part
                parts.append(part)
                if (length := length + len(part)) >= size:
                    yield b"".join(parts)
                    parts, length = [], 0
        yield b"".join(parts)
    except DamagedFile:
        yield from (b"".join(parts), None)


def _is_json(text: bytes) -> bool:
    try:
        msgspec.json.decode(text, type=msgspec.Raw)
    except msgspec.DecodeError, RecursionError:
        return False
    return True
