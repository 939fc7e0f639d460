"""The part of Wikidata that a corpus calls for, written as a small dump."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from corpora.documents import read_documents
from corpora.documents.mediawiki import page_title
from corpora.documents.wikitext import as_prose
from corpora.outputs import staged
from corpora.schema import steps
from kg_alignment.wikidata_api import Record, WikidataApi

_WORD = r"[^\W\d_a-z][\w'’-]*"
_NAME = re.compile(rf"{_WORD}(?: (?:(?:of|the|de|van|von) )*{_WORD})+")
_VALID_TITLE = re.compile(r"[^|#<>\[\]{}\x00-\x1f]{1,200}")


def fetch_graph(api: WikidataApi, corpus: list[Path], paths: list[str], folder: Path) -> Path:
    """The entities of the corpus's titles, links and names; where `paths` lead; and all classes."""
    hops = [(i, step) for path in paths for i, step in enumerate(steps(path))]
    later = {"P31", "P279"} | {step.property for i, step in hops if i or step.repeats}
    followed = later | {step.property for _, step in hops}
    kind, keys = "titles", set(_titles(corpus))
    # The properties' own records give their names.
    reached = {name for name in followed if re.fullmatch(r"P[1-9]\d*", name)}
    asked, written, target = set[str](), set[str](), folder / "graph-fetched.jsonl"
    with staged(target) as draft, draft.open("w", encoding="utf-8") as dump:
        while keys:
            for key, record in api.entities(kind, keys):
                if kind == "ids" and key != record["id"]:
                    print(json.dumps({"entity": key, "redirect": record["id"]}), file=dump)
                if record["id"] not in written:
                    written.add(record["id"])
                    print(json.dumps(record), file=dump)
                    reached.update(_targets(record, followed))
            kind, keys, followed = "ids", reached - written - asked, later
            asked |= keys
        print(file=dump)
    return target


def _titles(corpus: list[Path]) -> Iterator[str]:
    """Names of several words are tried as titles too, since titles can be asked for in batches."""
    for document in (document for file in corpus for document in read_documents(file)):
        document = as_prose(document) if document.wikitext else document
        names = [re.sub(r"^The |['’]s$", "", name) for name in _NAME.findall(document.text)]
        for title in (document.title, *(link.target for link in document.links), *names):
            if _VALID_TITLE.fullmatch(title := page_title(title)):
                yield title


def _targets(record: Record, properties: set[str]) -> Iterator[str]:
    for name in properties.intersection(record.get("claims") or ()):
        for claim in record["claims"][name]:
            value = claim["mainsnak"].get("datavalue", {}).get("value")
            if isinstance(value, dict) and re.fullmatch(r"Q[1-9]\d*", value.get("id", "")):
                yield value["id"]
