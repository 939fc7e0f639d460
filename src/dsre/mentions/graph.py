"""A graph beside extraction: it links mentions, and says which triples it has already."""

import tempfile
from collections import Counter
from pathlib import Path

import pyarrow.parquet as pq

from corpora.files import Paths
from corpora.records import Document
from corpora.schema import Schema
from dsre.graph_inputs import read_offline
from kg_alignment import shards
from kg_alignment.corpus import linked_sentences
from kg_alignment.index import Index
from kg_alignment.index_builder import ENTITY_IDS, build_index
from kg_alignment.labelling import paths_between
from kg_alignment.mentions import UNLINKED, Linked
from kg_alignment.rules import Rules


class KnownGraph:
    def __init__(self, kg: Paths, schema: Schema) -> None:
        rules = Rules(schema)
        self._scratch = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        folder = Path(self._scratch.name)
        tables = read_offline(kg, schema, folder)
        build_index(tables, [], rules, folder / "index", shards.cores(None))
        self._index = Index(folder / "index", rules)
        self._ids = pq.read_table(folder / "index" / ENTITY_IDS).sort_by("number")["id"]

    def links(self, document: Document) -> dict[int, list[Linked]]:
        """The mentions of each sentence, by where it starts."""
        found = linked_sentences(self._index, [document], Counter(), every_sentence=True)
        return {sentence.start: sentence.mentions for sentence in found}

    def id_of(self, mention: Linked) -> str | None:
        if mention.target == UNLINKED or mention.way == "literal":
            return None
        return str(self._ids[mention.target])

    def has(self, subj: Linked, relation: str, obj: Linked) -> bool:
        if not self.id_of(subj) or obj.target == UNLINKED:
            return False
        implying = self._index.rules.schema.relations[relation].wikidata
        return any(path in implying for path in paths_between(self._index, subj, obj))
