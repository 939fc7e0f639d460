"""One shard of a corpus: from documents to labelled rows."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import NamedTuple

import msgspec
import pyarrow as pa

from corpora.documents import read_documents
from corpora.documents.wikitext import as_prose
from corpora.files import bytes_read
from corpora.records import Document
from corpora.schema import Schema
from kg_alignment import page_subject, sentences
from kg_alignment.index import Index
from kg_alignment.labelling import label_pairs
from kg_alignment.linking import Linker
from kg_alignment.mentions import Linked
from kg_alignment.names import Hit, find_hits
from kg_alignment.rules import Rules
from kg_alignment.shards import Result, Task, table

SHARD_CHARACTERS = 2_000_000
MOST_CHARACTERS, MOST_NAMES = 1000, 40  # in a sentence; past these it is a list or a table

ROWS = pa.schema(
    {
        **dict.fromkeys(["document", "text"], pa.string()),
        **dict.fromkeys(["origin", "subj_start", "subj_end", "obj_start", "obj_end"], pa.int32()),
        **dict.fromkeys(["subj_number", "obj_number"], pa.int32()),
        **dict.fromkeys(["subj_type", "obj_type", "subj_link", "obj_link"], pa.string()),
        **dict.fromkeys(["relation", "property"], pa.string()),
        "contradicted": pa.bool_(),
    }
)


class Sentence(NamedTuple):
    title: str
    start: int  # in the document
    text: str
    mentions: list[Linked]


def corpus_tasks(
    files: Iterable[Path], index: Path, schema: Schema, tagger: str | None
) -> Iterator[Task]:
    """Shards follow from the documents alone, so the result is the same for any workers."""
    encoded_schema = msgspec.json.encode(schema)

    def task(documents: list[Document], size: int) -> Task:
        encoded = msgspec.msgpack.encode(documents)
        name = blake2b(f"{index.name} {tagger}".encode() + encoded, digest_size=10).hexdigest()
        arguments = (encoded, index, encoded_schema, tagger)
        return Task(index.with_name(f"text-{name}"), align_shard, arguments, size)

    documents, characters, earlier_files, reported = [], 0, 0, 0
    for file in files:
        for document in read_documents(file):
            documents.append(document)
            characters += len(document.text) + 1
            if characters >= SHARD_CHARACTERS:
                done = earlier_files + bytes_read(file)
                yield task(documents, done - reported)
                documents, characters, reported = [], 0, done
        earlier_files += file.stat().st_size
    if documents:
        yield task(documents, earlier_files - reported)


@lru_cache(1)
def open_index(folder: Path, schema: bytes) -> Index:
    return Index(folder, Rules(msgspec.json.decode(schema, type=Schema)))


def align_shard(encoded: bytes, index_folder: Path, schema: bytes, tagger: str | None) -> Result:
    index = open_index(index_folder, schema)
    documents = msgspec.msgpack.decode(encoded, type=list[Document])
    documents = [as_prose(document) if document.wikitext else document for document in documents]
    counts, rows = Counter(documents=len(documents)), []
    for origin, (title, _, text, mentions) in enumerate(
        linked_sentences(index, documents, counts, tagger)
    ):
        for subj, obj, *label in label_pairs(index, text, mentions, counts):
            spans = (subj.start, subj.end, obj.start, obj.end)
            entities = (subj.target, None if obj.way == "literal" else obj.target)
            rows.append(
                (
                    title,
                    text,
                    origin,
                    *spans,
                    *entities,
                    subj.type,
                    obj.type,
                    subj.way,
                    obj.way,
                    *label,
                )
            )
    return Result({"rows": table(rows, ROWS)}, counts)


def linked_sentences(
    index: Index,
    documents: list[Document],
    counts: Counter[str],
    tagger: str | None = None,
    every_sentence: bool = False,
) -> Iterator[Sentence]:
    """Each sentence of the documents that could yield a row."""
    pages = index.pages([document.title for document in documents])
    names = index.names([page_subject.bare_title(document) for document in documents])
    found = find_hits(index, [document.text for document in documents])
    for document, hits, subject, name in zip(documents, found, pages, names, strict=True):
        if subject is None and name >= 0:
            subject = page_subject.by_name(index, document, name, hits)
        has_subject = subject is not None or any(hit[2].may_be_subject for hit in hits)
        if every_sentence or document.links or has_subject:
            linker = Linker(index, document, subject, tagger, every_sentence)
            yield from _link_document(linker, index, document, hits, counts)
        else:
            counts[
                "documents/names_no_possible_subject"
                if document.text.strip()
                else "documents/empty"
            ] += 1


def _link_document(
    linker: Linker, index: Index, document: Document, hits: list[Hit], counts: Counter[str]
) -> Iterator[Sentence]:
    text = document.text.replace("\xa0", " ")  # offsets stay the same
    targets = index.pages([link.target for link in document.links]) if document.links else []
    links = [
        (link.start, link.end, page) for link, page in zip(document.links, targets, strict=True)
    ]
    spans, next_hit, next_link = list(sentences.split(text)), 0, 0
    hit_starts = [hit[0] for hit in hits]
    too_long = no_subject = mention_count = 0
    for start, end in spans:
        first_hit, next_hit = next_hit, bisect_left(hit_starts, end, next_hit)
        names = [
            (a - start, b - start, name) for a, b, name in hits[first_hit:next_hit] if b <= end
        ]
        linked = []
        while next_link < len(links) and links[next_link][0] < end:
            first, last, page = links[next_link]
            first, last, next_link = first - start, last - start, next_link + 1
            if page is None:  # part of a link to a page that the graph lacks is no name of its own
                names = [n for n in names if n[0] < first or last < n[1] or n[:2] == (first, last)]
            elif first >= 0 and last <= end - start:
                linked.append(Linked(first, last, index.type(page), page, "link"))
        if end - start > MOST_CHARACTERS or len(names) > MOST_NAMES:
            too_long += 1
        elif mentions := linker.link(text[start:end], linked, names, text[start - 1] == "\n"):
            mention_count += len(mentions)
            yield Sentence(document.title, start, document.text[start:end], mentions)
        else:
            no_subject += 1
    counts["sentences"] += len(spans)
    counts["sentences/too_long"] += too_long
    counts["sentences/names_no_possible_subject"] += no_subject
    counts["mentions"] += mention_count
