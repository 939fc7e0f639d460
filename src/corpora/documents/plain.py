"""Corpora with no markup: text files, CSV, Parquet and spaCy's DocBin."""

import re
import zlib
from collections.abc import Iterator
from pathlib import Path

lazy from spacy.tokens import DocBin
lazy from spacy.vocab import Vocab

from corpora.errors import DsreError
from corpora.files import text_lines
from corpora.records import Document
from corpora.tables import find_header, parquet_rows, table_rows

HEADINGS = {
    "text": ("text", "content", "body", "article", "sentence"),
    "title": ("title", "headline"),
    "id": ("id", "doc id", "document id", "url"),
}
_NO_TEXT_COLUMN = ("no column is named text.", "Name the column of text so. `title` is optional.")
_PART_CHARACTERS = 200_000
_WRAPPED = range(50, 121)  # lengths of lines that an editor may have broken


def _is_wrapped(line: str) -> bool:
    return len(line) in _WRAPPED and line.rstrip("\"'”’)")[-1:] not in ".!?:"


def unwrapped(text: str) -> str:
    """With spaces for the line ends that an editor put inside sentences. Offsets stay the same."""
    return re.sub(
        r"(?m)^(.*?)(\r?\n)(?=[ \t]*\S)",
        lambda line: line[1] + " " * len(line[2]) if _is_wrapped(line[1].strip()) else line[0],
        text,
    )


def read_text(path: Path) -> Iterator[Document]:
    """The file's name is the title. A long file comes in parts, which end where lines do."""
    title = re.sub(r"(?i)\.(txt|text|md)(\.\w+)?$", "", path.name).replace("_", " ")
    parts, size, start = list[str](), 0, 0
    for _, line in text_lines(path):
        line = line.strip()
        wrapped = _is_wrapped(line)
        if parts and not line:
            parts[-1] = "\n"
        parts += [line, " " if wrapped else "\n"]
        size += len(line) + 1
        if size >= _PART_CHARACTERS * (1 + wrapped):
            yield Document(title, "".join(parts), start=start, id=str(path))
            parts, size, start = [], 0, start + size
    if parts:
        yield Document(title, "".join(parts), start=start, id=str(path))


def read_csv(path: Path) -> Iterator[Document]:
    if not (header := find_header(path, HEADINGS, {"text"})):
        raise DsreError(f"{path}:1", *_NO_TEXT_COLUMN)
    for _, cells in table_rows(path, header):
        yield Document(cells.get("title", ""), cells["text"], id=cells.get("id") or None)


def read_parquet(path: Path) -> Iterator[Document]:
    for _, cells in parquet_rows(path, HEADINGS, as_text=True):
        if "text" not in cells:
            raise DsreError(path, *_NO_TEXT_COLUMN)
        yield Document(cells.get("title") or "", cells["text"] or "", id=cells.get("id"))


def read_doc_bin(path: Path) -> Iterator[Document]:
    """A document's title is its `user_data["title"]`, if that was stored."""
    try:
        docs = DocBin(store_user_data=True).from_disk(path)
    except ValueError, KeyError, zlib.error:
        raise DsreError(
            path, "this is not a whole DocBin.", "Save it again with `to_disk`."
        ) from None
    for doc in docs.get_docs(Vocab()):
        yield Document(str(doc.user_data.get("title", "")), doc.text)
