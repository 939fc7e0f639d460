"""`dsre extract`."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import TextIO, Unpack, cast, overload

from msgspec.structs import replace

from corpora.documents import read_documents
from corpora.errors import DsreError
from corpora.files import PathArg, Paths, as_paths, bytes_read, files_under
from corpora.progress import log, progress
from corpora.schema import Schema
from dsre import triple_outputs
from dsre.defaults import THRESHOLD, TripleFormat
from dsre.extractor import Given, MentionOptions, check_threshold
from dsre.loading import check_names
from dsre.prediction import load
from dsre.records import Table, Triple
from sure_model.options import Precision

_STDIN = "stdin"


class ExtractionOptions(MentionOptions, total=False):
    """`dsre extract --help` describes these."""

    threshold: float
    schema: Schema | PathArg | None
    precision: Precision
    format: TripleFormat | None
    overwrite: bool


@overload
def extract(
    model: PathArg, paths: Paths, output: None = None, **options: Unpack[ExtractionOptions]
) -> Table[Triple]: ...


@overload
def extract(
    model: PathArg, paths: Paths, output: PathArg | TextIO, **options: Unpack[ExtractionOptions]
) -> None: ...


def extract(
    model: PathArg,
    paths: Paths,
    output: PathArg | TextIO | None = None,
    **options: Unpack[ExtractionOptions],
) -> Table[Triple] | None:
    """The triples of corpus files, where "-" is standard input. With `output` they stream there."""
    check_names(options, ExtractionOptions)
    threshold = options.get("threshold", THRESHOLD)
    check_threshold(threshold)
    with ExitStack() as stack:
        given = as_paths(paths)
        piped = stack.enter_context(_standard_input()) if Path("-") in given else None
        files = files_under(piped if piped and path == Path("-") else path for path in given)
        if isinstance(output, str | PathLike):
            output = Path(output)
            if output.resolve() in map(Path.resolve, files):
                raise DsreError(output, "this is among the inputs.", "Choose another -o.")
        write = output and triple_outputs.writer(
            output, options.get("format"), options.get("overwrite", False)
        )
        for file in files:  # a mistake should not wait for the models
            next(read_documents(file), None)
        loaded = load(
            model, schema=options.get("schema"), precision=options.get("precision", "auto")
        )
        sources = {k: v for k, v in options.items() if k in MentionOptions.__annotations__}
        extractor = loaded.extractor(cast(MentionOptions, sources))
        triples = extractor.triples(_documents(files, piped), threshold)
        result = write(triples) if write else Table(triples, Triple)
    counts = extractor.counts
    log.info(
        f"Found {counts['triples']:,} triples in {counts['sentences']:,} sentences of"
        f" {counts['documents']:,} documents. {counts['pairs'] - counts['triples']:,} pairs had no"
        f" relation that scored {threshold:g}, or lost to a rival. Skipped {counts['too_long']:,}"
        f" sentences for their length, and {counts['too_many_names']:,} for their number of names."
    )
    return result


@contextmanager
def _standard_input() -> Iterator[Path]:
    """As a file, since readers look at the start of their input first."""
    if sys.stdin.isatty():
        log.info("Reading standard input. End it with Ctrl-D.")
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / f"{_STDIN}.txt"
        with path.open("wb") as file:
            shutil.copyfileobj(sys.stdin.buffer, file)
        try:
            yield path
        except DsreError as error:
            place, cause, fix = error.args
            raise DsreError(place.replace(str(path), _STDIN), cause, fix) from None


def _documents(files: list[Path], piped: Path | None) -> Iterator[Given]:
    with progress("Extracting", sum(file.stat().st_size for file in files), "B") as bar:
        for file in files:
            done = 0
            for number, document in enumerate(read_documents(file), 1):
                name = document.id or document.title or f"{file}:{number}"
                name = name.replace(str(piped), _STDIN) if file == piped else name
                yield Given(replace(document, id=name))
                bar.update(bytes_read(file) - done)
                done = bytes_read(file)
