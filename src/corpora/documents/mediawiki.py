"""MediaWiki XML dumps: their articles, still as wikitext, and their redirects."""

import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

from corpora.errors import DsreError
from corpora.files import open_bytes
from corpora.records import Document


def is_dump(opening: bytes) -> bool:
    return bool(re.match(rb"(<\?xml[^>]*>\s*)?<mediawiki\b", opening))


def page_title(target: str) -> str:
    """The title that MediaWiki takes a link's target to mean."""
    name = unicodedata.normalize("NFC", unquote(target)).partition("#")[0].replace("_", " ")
    name = " ".join(re.sub("^:|[\u200e\u200f]", "", name).split())
    return name if name.startswith("ß") else name[:1].upper() + name[1:]


def read_pages(path: Path) -> Iterator[Document]:
    return (
        Document(title, text, wikitext=True) for title, to, text in _articles(path) if to is None
    )


def read_redirects(path: Path) -> Iterator[tuple[str, str]]:
    """Each redirect's title and target. One to a section is left out: it names something else."""
    for title, target, text in _articles(path):
        if target and not re.match(r"[^\]]*\[\[[^\]]*#", text):
            yield title, page_title(target)


def _articles(path: Path) -> Iterator[tuple[str, str | None, str]]:
    """The title, redirect target and latest text of each page in the main namespace."""
    with open_bytes(path) as stream:
        try:
            events = ElementTree.iterparse(stream, ("start", "end"))
            _, root = next(events)
            for event, page in events:
                if event == "start" or page.tag.rpartition("}")[2] != "page":
                    continue
                if page.findtext("{*}ns", "0").strip() == "0":
                    redirect, texts = page.find("{*}redirect"), page.findall("{*}revision/{*}text")
                    target = None if redirect is None else redirect.get("title", "")
                    yield (
                        page.findtext("{*}title", ""),
                        target,
                        (texts[-1].text or "") if texts else "",
                    )
                root.clear()
        except ElementTree.ParseError as error:
            raise DsreError(
                f"{path}:{error.position[0]}",
                f"cannot read the XML here: {error}.",
                "If the file was cut short, download it again.",
            ) from None
