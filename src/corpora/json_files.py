"""JSON lines and JSON arrays as a stream of records that know where they stand."""

import re
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from corpora.errors import DsreError
from corpora.files import NOT_UTF8, numbered_lines


def json_records(path: Path) -> Iterator[tuple[str, Any]]:
    """Each line of JSON lines, each item of an array, or the file's only value, with its place."""
    lines = numbered_lines(path)
    first = next(((number, line) for number, line in lines if line.strip()), None)
    if first is None:
        return
    number, line = first
    if not line.lstrip().startswith(b"[") and not line.rstrip().endswith((b"{", b"[", b",")):
        for number, line in chain([first], lines):
            if line.strip():
                yield f"{path}:{number}", decode(line, object, path, number)
        return
    content = line + b"".join(rest for _, rest in lines)
    if not content.lstrip().startswith(b"["):
        yield f"{path}:{number}", decode(content, object, path, number)
        return
    position = 0
    for row, raw in enumerate(decode(content, list[msgspec.Raw], path, number), 1):
        item = bytes(raw)
        start = content.find(item, position)
        number += content.count(b"\n", position, start)
        yield f"{path}:{number} (row {row})", decode(item, object, path, number)
        number, position = number + item.count(b"\n"), start + len(item)


def decode[T](content: bytes, kind: type[T], path: Path, line: int) -> T:
    """Parse JSON that starts on `line` of `path`."""
    try:
        return msgspec.json.decode(content, type=kind)
    except UnicodeDecodeError:
        raise DsreError(f"{path}:{line}", *NOT_UTF8) from None
    except RecursionError:
        raise DsreError(
            f"{path}:{line}", "a value is nested thousands of levels deep.", "Flatten or remove it."
        ) from None
    except msgspec.DecodeError as error:
        if "UTF-8" in str(error):
            raise DsreError(f"{path}:{line}", *NOT_UTF8) from None
        byte = re.search(r"\(byte (\d+)\)", str(error))
        line += content.rstrip().count(b"\n", 0, int(byte[1]) if byte else None)
        raise DsreError(
            f"{path}:{line}",
            f"cannot read the JSON here: {error}.",
            "Mend this line. If the file was cut short, copy it again.",
        ) from None


def convert[T](record: Any, kind: type[T], place: str, layout: str) -> T:
    """Check a parsed record's fields. `layout` tells the user what the format expects."""
    try:
        return msgspec.convert(record, kind, strict=False)
    except msgspec.ValidationError as error:
        raise DsreError(place, f"{error}.", layout) from None
