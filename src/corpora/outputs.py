"""Writing results so that nothing is overwritten unasked and nothing is left half made."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A path to write a file or folder at. It takes the place of `target` if the block succeeds."""
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        if draft.is_dir() and target.is_dir():  # a rename cannot replace a folder with content
            shutil.move(target, Path(scratch) / f"{target.name}.replaced")
        draft.replace(target)
