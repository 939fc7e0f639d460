"""Alignment as a user would write it today: qwikidata, and spaCy's PhraseMatcher on all names.

    python -m benchmarks.alignment_baseline DUMP CORPUS OUT.jsonl

A name goes to the entity that most statements point to, and one with that label comes first.
"""

import json
import sys
from collections import Counter, defaultdict
from itertools import islice, permutations
from multiprocessing import get_context
from pathlib import Path

import spacy
from qwikidata.entity import WikidataItem
from qwikidata.json_dump import WikidataJsonDump
from spacy.matcher import PhraseMatcher
from spacy.util import filter_spans

from corpora.documents import read_documents
from corpora.files import files_under
from corpora.schema import load_schema

EMPTY = {"labels": {}, "descriptions": {}, "aliases": {}, "claims": {}}


def read_graph(dump):
    """Each name's candidates, and the schema's properties between each pair of entities."""
    mapped = {p for relation in load_schema("tacred").relations.values() for p in relation.wikidata}
    names, facts, fame = defaultdict(list), defaultdict(list), Counter()
    for record in WikidataJsonDump(str(dump)):
        if record["type"] != "item":
            continue
        item = WikidataItem(EMPTY | record)
        for is_label, name in [(True, item.get_label()), *((False, a) for a in item.get_aliases())]:
            names[name].append((is_label, item.entity_id))
        for name in mapped.intersection(record.get("claims", ())):
            for statement in record["claims"][name]:
                statement.setdefault("id", "")  # qwikidata insists on one, and extracts drop it
            for claim in item.get_claim_group(name):
                snak = claim.mainsnak
                if claim.rank != "deprecated" and snak.value_datatype == "wikibase-entityid":
                    value = snak.datavalue.value
                    target = value.get("id") or f"Q{value['numeric-id']}"
                    facts[item.entity_id, target].append(name)
                    fame[target] += 1
    best = {
        n: max(options, key=lambda o: (o[0], fame[o[1]]))[1] for n, options in names.items() if n
    }
    return best, dict(facts)


class Baseline:
    def __init__(self, dump):
        names, self.facts = read_graph(dump)
        self.nlp = spacy.blank("en")
        self.nlp.add_pipe("sentencizer")
        self.matcher = PhraseMatcher(self.nlp.vocab)
        for entity, pattern in zip(names.values(), self.nlp.tokenizer.pipe(names), strict=True):
            self.matcher.add(entity, [pattern])

    def mentions(self, doc):
        return filter_spans(self.matcher(doc, as_spans=True))

    def rows(self, texts):
        lines = []
        for doc in self.nlp.pipe(line for text in texts for line in text.split("\n") if line):
            by_sentence = defaultdict(list)
            for span in self.mentions(doc):
                by_sentence[span.sent.start].append((span.label_, span))
            for mentions in by_sentence.values():
                for (head, subj), (tail, obj) in permutations(mentions, 2):
                    for name in self.facts.get((head, tail), ()):
                        lines.append(json.dumps([subj.sent.text, subj.text, obj.text, name]) + "\n")
        return lines


def rows(texts):
    return BASELINE.rows(texts)


if __name__ == "__main__":
    dump, corpus, output = sys.argv[1:]
    BASELINE = Baseline(dump)  # forked workers share it
    texts = (document.text for file in files_under(corpus) for document in read_documents(file))
    with get_context("fork").Pool() as pool, Path(output).open("w") as file:
        for lines in pool.imap(rows, iter(lambda: list(islice(texts, 50)), [])):
            file.writelines(lines)
