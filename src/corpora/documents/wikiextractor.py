"""JSON lines, and WikiExtractor's output in both its forms."""

import html
import re
from collections.abc import Iterator
from pathlib import Path

import msgspec

from corpora.documents.mediawiki import page_title
from corpora.errors import DsreError
from corpora.files import text_lines
from corpora.json_files import convert, json_records
from corpora.records import Document, Link

_JSON_LAYOUT = 'A corpus has one {"title": ..., "text": ...} a line. The title is optional.'
_DOC_START = re.compile(r'<doc (?:.*?\btitle="(.*)"|.*)>\s*$')
_ANCHOR = re.compile(r'<a href="([^"]*)">(.*?)</a>')


class _JsonDocument(msgspec.Struct):
    text: str | None
    title: str | int | None = None
    id: object = None


def read_json(path: Path) -> Iterator[Document]:
    for place, record in json_records(path):
        if isinstance(record, dict) and not ("text" in record and "title" in record):
            record = {key.strip().lower(): value for key, value in record.items()}
        fields = convert(record, _JsonDocument, place, _JSON_LAYOUT)
        own_id = None if fields.id is None else str(fields.id)
        yield _document(str(fields.title or ""), fields.text or "", own_id)


def read_doc_tags(path: Path) -> Iterator[Document]:
    """WikiExtractor's default form is not XML: it has no root, and titles are not escaped."""
    title, opened, lines = "", 0, list[str]()
    for number, line in text_lines(path):
        if opened and line.rstrip() == "</doc>":
            repeats_title = bool(lines) and html.unescape(lines[0]).strip() == html.unescape(title)
            yield _document(title, "\n".join(lines[repeats_title:]))
            opened, lines = 0, []
        elif line.startswith("<doc ") and (tag := _DOC_START.match(line)):
            if opened:
                break
            title, opened = tag[1] or "", number
        elif line.strip():
            if not opened:
                raise DsreError(
                    f"{path}:{number}", "this text is outside <doc>.", "Mend or remove the line."
                )
            lines.append(line)
    if opened:
        raise DsreError(
            f"{path}:{opened}",
            "this <doc> has no </doc>.",
            "If the file was cut short, copy it again or remove the unfinished document.",
        )


def _document(title: str, text: str, own_id: str | None = None) -> Document:
    """Undo WikiExtractor's escaping, and turn its anchors into links."""
    # Only whole references count: `html.unescape` alone would also change "R&D&copy".
    title, text = (re.sub(r"&#?\w+;", lambda m: html.unescape(m[0]), s) for s in (title, text))
    links, removed = [], 0
    for anchor in _ANCHOR.finditer(text):
        start = anchor.start() - removed
        if anchor[2].strip():
            links.append(Link(start, start + len(anchor[2]), page_title(anchor[1])))
        removed += len(anchor[0]) - len(anchor[2])
    text = _ANCHOR.sub(r"\2", text) if removed else text
    return Document(title.strip(), text, tuple(links), id=own_id)
