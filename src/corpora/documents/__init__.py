"""Readers of unlabelled text, told apart by content and, for plain text and tables, by suffix."""

import re
from collections.abc import Iterator
from pathlib import Path

from corpora.documents import mediawiki, plain, wikiextractor
from corpora.errors import DsreError
from corpora.files import inner_suffix, opening
from corpora.records import Document
from corpora.tables import TABLE_SUFFIXES


def read_documents(path: Path) -> Iterator[Document]:
    start, suffix = opening(path), inner_suffix(path)
    if start.startswith(b"PAR1"):
        return plain.read_parquet(path)
    if suffix == ".spacy":
        return plain.read_doc_bin(path)
    if mediawiki.is_dump(start):
        return mediawiki.read_pages(path)
    if start.startswith(b"<doc "):
        return wikiextractor.read_doc_tags(path)
    if not start or re.match(rb'[\[\s]*\{\s*"|\[\s*\]\s*$', start):
        return wikiextractor.read_json(path)
    if suffix in TABLE_SUFFIXES:
        return plain.read_csv(path)
    if suffix in (".txt", ".text", ".md"):
        return plain.read_text(path)
    raise DsreError(
        f"{path}:1",
        "this is not a corpus that dsre knows.",
        "Give JSON lines, a MediaWiki XML dump, WikiExtractor's output, Parquet, or a file named"
        " .csv, .tsv, .txt or .spacy. Move any other file out of a folder that is read.",
    )
