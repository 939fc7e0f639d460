"""Writing results so that nothing is overwritten unasked and nothing is left half made."""

import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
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
        replaced = Path(scratch) / f"{target.name}.replaced"
        try:
            if draft.is_dir() and target.is_dir():  # a rename cannot replace a folder with content
                target.rename(replaced)
            draft.replace(target)
        except BaseException:
            if replaced.exists() and not target.exists():
                replaced.rename(target)
            raise


@contextmanager
def resumable_work(target: Path, own_files: str) -> Iterator[Path]:
    """A folder for unfinished work on `target`, removed if the block succeeds or saved nothing.

    `own_files` is a pattern for the names in it. A folder that holds others is not dsre's.
    """
    folder = target.resolve().with_name(f"{target.resolve().name}.partial")
    own = re.compile(
        rf"{own_files}|\.(?:{own_files})\.\w{{8}}|\.DS_Store"
    )  # also as `staged` drafts
    if folder.is_file() or not all(own.fullmatch(file.name) for file in folder.glob("*")):
        raise DsreError(folder, "dsre needs this name for unfinished work.", "Move it away.")
    folder.mkdir(parents=True, exist_ok=True)  # finds out now if the place cannot be written
    try:
        yield folder
    except BaseException:
        with suppress(OSError):
            folder.rmdir()
        raise
    shutil.rmtree(folder, ignore_errors=True)


def check_new_file(path: Path, overwrite: bool) -> None:
    if path.is_dir():
        raise DsreError(path, "this is a folder.", "Name a file with -o.")
    if path.exists() and not overwrite:
        raise DsreError(path, "a file is here already.", "Choose another -o, or add --overwrite.")


def format_by_suffix(path: Path, formats: Mapping[str, str]) -> str:
    """Any other suffix is refused, so that a file's name never misstates its content."""
    if not (found := formats.get(path.suffix.lower())):
        fix = f"End the name in one of {', '.join(formats)}, or give --format."
        raise DsreError(path, "this name tells no format that this command writes.", fix)
    return found
