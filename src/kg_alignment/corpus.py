"""One shard of a corpus: from documents to labelled rows."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from hashlib import blake2b
from itertools import accumulate, pairwise
from pathlib import Path

import msgspec
import numpy as np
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
    for origin, (title, text, mentions) in enumerate(
        linked_sentences(index, documents, counts, tagger)
    ):
        pairs = counts["pairs"]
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
        counts["sentences/no_pair_of_the_right_types"] += counts["pairs"] == pairs
    return Result({"rows": table(rows, ROWS)}, counts)


def linked_sentences(
    index: Index, documents: list[Document], counts: Counter[str], tagger: str | None = None
) -> Iterator[tuple[str, str, list[Linked]]]:
    """The title, text and mentions of each sentence in the documents that could yield a row."""
    found = index.find_names("\n".join(document.text for document in documents))
    offsets = [0, *accumulate(len(document.text) + 1 for document in documents)]
    bounds = pairwise(np.searchsorted(found[:, 0], offsets).tolist())
    pages = index.pages([document.title for document in documents])
    names = index.names([page_subject.bare_title(document) for document in documents])
    subject_types = index.rules.subject_types
    for document, offset, (first, stop), subject, name in zip(
        documents, offsets, bounds, pages, names, strict=False
    ):
        hits = (found[first:stop] - (offset, offset, 0)).tolist()
        if subject is None and name >= 0:
            subject = page_subject.by_name(index, document, name, hits)
        if (
            document.links
            or subject is not None
            or any(m.type in subject_types for *_, hit in hits for m in index.meanings(hit))
        ):
            for text, mentions in _link_document(
                Linker(index, document, subject, tagger), index, document, hits, counts
            ):
                yield document.title, text, mentions
        else:
            counts[
                "documents/names_no_possible_subject"
                if document.text.strip()
                else "documents/empty"
            ] += 1


def _link_document(
    linker: Linker, index: Index, document: Document, hits: list[list[int]], counts: Counter[str]
) -> Iterator[tuple[str, list[Linked]]]:
    text = document.text.replace("\xa0", " ")  # offsets stay the same
    targets = index.pages([link.target for link in document.links]) if document.links else []
    links = [
        (link.start, link.end, page) for link, page in zip(document.links, targets, strict=True)
    ]
    next_hit = next_link = 0
    for start, end in sentences.split(text):
        counts["sentences"] += 1
        names, linked, elsewhere = [], [], []
        while next_link < len(links) and links[next_link][0] < end:
            first, last, page = links[next_link]
            next_link += 1
            if page is None:
                elsewhere.append((first, last))
            elif start <= first and last <= end:
                linked.append(Linked(first - start, last - start, index.type(page), page, "link"))
        while next_hit < len(hits) and hits[next_hit][0] < end:
            first, last, name = hits[next_hit]
            next_hit += 1
            # Part of a link to a page that the graph lacks is not a name of its own.
            inside = any(a <= first and last <= b and b - a > last - first for a, b in elsewhere)
            if last <= end and not inside:
                names.append((first - start, last - start, name))
        if end - start > MOST_CHARACTERS or len(names) > MOST_NAMES:
            counts["sentences/too_long"] += 1
            continue
        mentions = linker.link(text[start:end], linked, names, text[start - 1 : start] == "\n")
        counts["mentions"] += len(mentions)
        yield document.text[start:end], mentions
