"""Links that are right, among those whose span equals a gold one: dsre against the baseline.

    python -m benchmarks.link_accuracy DATA

The gold links are KnowledgeNet's ids and the XML dumps' hyperlinks, which both linkers are denied.
A hyperlink is judged where the graph can tell: it has the link's page, or the chosen entity's.
"""

import gzip
import json
import sys
import tempfile
from collections import Counter
from pathlib import Path

import duckdb

from benchmarks.alignment_baseline import Baseline
from corpora.documents import mediawiki
from corpora.documents.wikitext import as_prose
from corpora.records import Document
from corpora.schema import load_schema
from kg_alignment import pipeline
from kg_alignment.corpus import linked_sentences
from kg_alignment.index import Index
from kg_alignment.rules import Rules


def knowledge_net(data):
    """Documents, each with its gold entity by span. They have no titles."""
    with gzip.open(data / "gold/knowledgenet/train.json.gz") as file:
        for record in map(json.loads, file):
            text, gold = "", {}
            for passage in record["passages"]:
                shift = len(text) - passage["passageStart"]
                for fact, role in ((f, r) for f in passage["facts"] for r in ("subject", "object")):
                    if (entity := fact[f"{role}Uri"].rpartition("/")[2]).startswith("Q"):
                        gold[fact[f"{role}Start"] + shift, fact[f"{role}End"] + shift] = entity
                text += passage["passageText"] + " "
            yield Document("", text), gold


def hyperlinks(dumps):
    redirects = {
        title: target for dump in dumps for title, target in mediawiki.read_redirects(dump)
    }
    for page in (as_prose(page) for dump in dumps for page in mediawiki.read_pages(dump)):
        gold = {
            (link.start, link.end): redirects.get(link.target, link.target) for link in page.links
        }
        yield Document(page.title, page.text), gold


def dsre_links(index, ids, document):
    offset = 0
    for _, _, sentence, mentions in linked_sentences(
        index, [document], Counter(), every_sentence=True
    ):
        offset = document.text.index(sentence, offset)
        for mention in mentions:
            if mention.way != "literal":
                yield (
                    (offset + mention.start, offset + mention.end),
                    ids[mention.target],
                    mention.way,
                )


def baseline_links(baseline, document):
    for span in baseline.mentions(baseline.nlp.tokenizer(document.text)):
        yield (span.start_char, span.end_char), span.label_, "match"


def main(data):
    dump, schema = data / "wikidata/slice.json.gz", load_schema("tacred")
    dumps = sorted((data / "text/wikipedia-xml").iterdir())
    with tempfile.TemporaryDirectory() as scratch:
        files = pipeline.align(pipeline.Graph([dump]), [], schema, Path(scratch)).files
        index = Index(Path(files["ids"][0]).parent, Rules(schema))
        ids = dict(duckdb.read_parquet(files["ids"]).fetchall())
        titles = dict(
            duckdb.read_parquet(files["entities"])
            .filter("title NOTNULL")
            .select("id, title")
            .fetchall()
        )
    pages, baseline = set(titles.values()), Baseline(dump)

    def by_title(entity, page):
        return titles.get(entity) == page if entity in titles or page in pages else None

    def by_page_in_graph(entity, page):
        return titles.get(entity) == page if page in pages else None

    linked_pages = list(hyperlinks(dumps))
    linkers = {
        "dsre": lambda document: dsre_links(index, ids, document),
        "baseline": lambda document: baseline_links(baseline, document),
    }
    print("| Gold | Linker | Right | Wrong | Share |\n|---|---|---|---|---|")
    for name, documents, judge in (
        ("KnowledgeNet", list(knowledge_net(data)), str.__eq__),
        ("Hyperlinks", linked_pages, by_title),
        ("Hyperlinks to pages of the graph", linked_pages, by_page_in_graph),
    ):
        for linker, links in linkers.items():
            verdicts = Counter(
                judge(entity, gold[span])
                for document, gold in documents
                for span, entity, _ in links(document)
                if span in gold
            )
            right, wrong = verdicts[True], verdicts[False]
            print(f"| {name} | {linker} | {right:,} | {wrong:,} | {right / (right + wrong):.1%} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
