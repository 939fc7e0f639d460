"""bzip2 on all cores. One core decodes it ten times more slowly than a dump can be parsed."""

import io
import os
from typing import Any, BinaryIO

import indexed_bzip2

_MOST_PADDING = 512


class ParallelBzip2(io.RawIOBase):
    """Reports damage as the standard library does, and keeps `raw` at the place reached."""

    def __init__(self, raw: BinaryIO) -> None:
        self._raw = raw
        self._stream = indexed_bzip2.open(raw.name, parallelization=os.cpu_count() or 1)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            size: int = self._stream.readinto1(buffer)
        except (RuntimeError, ValueError) as error:
            raise EOFError(str(error)) from None
        self._raw.seek(self._stream.tell_compressed() // 8)
        # The library takes a stream with a damaged header, and all that follows it, for padding.
        if not size and os.fstat(self._raw.fileno()).st_size - self._raw.tell() > _MOST_PADDING:
            raise EOFError("the rest of the file is no bzip2 stream")
        return size

    def close(self) -> None:
        self._stream.close()
        super().close()
