"""Opening users' files, plain or compressed."""

import codecs
import io
import lzma
import zlib
from collections.abc import Iterable, Iterator
from compression.zstd import ZstdError
from contextlib import contextmanager, suppress
from os import PathLike
from pathlib import Path
from typing import BinaryIO, cast
from weakref import WeakValueDictionary

from isal import isal_zlib
from xopen import xopen

from corpora.errors import DsreError
from corpora.parallel_bzip2 import ParallelBzip2

PathArg = str | PathLike[str]
Paths = PathArg | Iterable[PathArg]

MAX_LINE_BYTES = 1 << 30
NOT_UTF8 = ("this is not UTF-8 text.", "Check that it is the right file, and save it as UTF-8.")
_BYTES_FOR_THREADS = 1 << 20
_ISAL_ERROR = cast(type[Exception], isal_zlib.error)
_being_read: WeakValueDictionary[Path, BinaryIO] = WeakValueDictionary()


class DamagedFile(DsreError):
    """A compressed stream that breaks off."""


def inner_suffix(path: Path) -> str:
    """The suffix in lower case, under that of any compression."""
    compressed = path.suffix.lower() in (".gz", ".bz2", ".xz", ".zst")
    return (path.with_suffix("") if compressed else path).suffix.lower()


def as_paths(paths: Paths) -> list[Path]:
    return [Path(paths)] if isinstance(paths, str | PathLike) else [Path(p) for p in paths]


def require_file(path: Path) -> Path:
    if path.is_dir():
        raise DsreError(path, "this is a folder.", "Name one file.")
    if not path.exists():
        raise DsreError(path, "no such file.", "Check the path.")
    return path


def files_under(paths: Paths) -> list[Path]:
    """The given files and the visible files in the given folders, each once, in a fixed order."""
    found: dict[Path, Path] = {}
    for path in as_paths(paths):
        if path.is_dir():
            inside = [
                file
                for file in sorted(path.rglob("*"))
                if file.is_file() and not any(p[0] == "." for p in file.relative_to(path).parts)
            ]
            if not inside:
                raise DsreError(path, "this folder holds no files.", "Check the path.")
        else:
            inside = [require_file(path)]
        for file in inside:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _decompressed(raw: BinaryIO, path: Path) -> BinaryIO:
    if path.suffix.lower() == ".bz2" and path.stat().st_size > _BYTES_FOR_THREADS:
        return io.BufferedReader(ParallelBzip2(raw), 1 << 18)
    return xopen(raw, "rb", threads=0)


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """The decompressed content of a file. A damaged stream becomes a message."""
    require_file(path)
    try:
        with path.open("rb") as raw, _decompressed(raw, path) as stream:
            _being_read[path] = raw
            yield cast(io.BufferedIOBase, stream)
    except PermissionError:
        raise DsreError(path, "you may not read this file.", "Check its permissions.") from None
    except (EOFError, OSError, zlib.error, lzma.LZMAError, ZstdError, _ISAL_ERROR) as error:
        raise DamagedFile(
            path, f"the file is damaged or cut short ({error}).", "Download or copy it again."
        ) from None


def bytes_read(path: Path) -> int:
    """How far the reader of a file has come on disk. Unlike its content, that has a known end."""
    raw = _being_read.get(path)
    return path.stat().st_size if raw is None or raw.closed else raw.tell()


def numbered_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    """Lines end in LF, CRLF or CR."""
    number = 0
    with open_bytes(path) as stream:
        while part := stream.readline(MAX_LINE_BYTES):
            if len(part) == MAX_LINE_BYTES:
                raise DsreError(
                    f"{path}:{number + 1}", "this line is over 1 GiB.", "Write one record a line."
                )
            for line in (part if number else part.removeprefix(codecs.BOM_UTF8)).splitlines(True):
                number += 1
                yield number, line


def text_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Numbered lines without their line ends."""
    for number, line in numbered_lines(path):
        try:
            yield number, line.decode().rstrip("\r\n")
        except UnicodeDecodeError:
            raise DsreError(f"{path}:{number}", *NOT_UTF8) from None


def opening(path: Path) -> bytes:
    """The first bytes that are not white space, by which a format is recognised."""
    start = b""
    # Damage past the start is left for the reader, which can say on which line it is.
    with open_bytes(path) as stream, suppress(EOFError):
        while len(start) < 1 << 16 and (part := stream.read1(4096)):
            start += part
    return start.removeprefix(codecs.BOM_UTF8).lstrip()
