"""Writing results so that nothing is overwritten unasked and nothing is left half made."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from corpora.errors import DsreError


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


def work_folder(target: Path, own_files: tuple[str, ...]) -> Path:
    """Where unfinished work on `target` is kept. `own_files` are how its files' names begin."""
    folder = target.resolve().with_name(f"{target.resolve().name}.partial")
    if folder.is_file() or any(
        not f.name.lstrip(".").startswith(own_files) for f in folder.glob("*")
    ):
        raise DsreError(folder, "dsre needs this name for unfinished work.", "Move it away.")
    return folder


@contextmanager
def resumable_work(target: Path, own_files: tuple[str, ...]) -> Iterator[Path]:
    """The work folder, which is removed if the block succeeds or has saved nothing."""
    folder = work_folder(target, own_files)
    folder.mkdir(parents=True, exist_ok=True)  # finds out now if the place cannot be written
    try:
        yield folder
    except BaseException:
        with suppress(OSError):
            folder.rmdir()
        raise
    shutil.rmtree(folder, ignore_errors=True)
