import bz2
import csv
import random
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from xopen import xopen

from corpora.documents import read_documents
from corpora.documents.wikitext import as_prose
from corpora.errors import DsreError
from corpora.records import Document
from tests import made

DOCUMENTS = [("Zoë", '"Go," she said; twice.\nA second\tparagraph.'), ("", "No title.")]


def read(name):
    return [(document.title, document.text) for document in read_documents(Path(name))]


@pytest.mark.parametrize(("name", "separator"), [("a.csv", ","), ("a.CSV", ";"), ("a.tsv", "\t")])
def test_tables_as_spreadsheets_save_them(name, separator):
    with Path(name).open("w", encoding="utf-8-sig", newline="") as file:
        rows = [
            ["My export"],
            [],
            ["Date", " Title", "TEXT"],
            *(["1", *d] for d in DOCUMENTS),
            ["", "", ""],
        ]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert read(name) == DOCUMENTS


def test_a_table_whose_lines_end_in_carriage_returns():
    Path("a.csv").write_bytes(b'title,text\rAda,"One.\rTwo."\rBob,Three.\r')
    assert read("a.csv") == [("Ada", "One.\nTwo."), ("Bob", "Three.")]


def test_quotes_in_a_bare_tsv_are_text():
    Path("a.tsv").write_text('title\ttext\nA\t"Go," she said.\nB\t"Open\nC\tEnd.\n')
    assert read("a.tsv") == [("A", '"Go," she said.'), ("B", '"Open'), ("C", "End.")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title,words\na,b\n", "a.csv:1: no column is named text"),
        ('title,text\na,"b\nc"\nd,e,f\n', "a.csv:4: this row has 3 cells"),
        ('title,text\na,b\nc,"d\n', "a.csv:3: cannot read this row"),
    ],
)
def test_bad_tables(content, message):
    Path("a.csv").write_text(content)
    with pytest.raises(DsreError, match=message):
        read("a.csv")


def test_parquet_and_doc_bin():
    from spacy.tokens import Doc, DocBin
    from spacy.vocab import Vocab

    pq.write_table(
        pa.Table.from_pylist([{"title": t or None, "text": x} for t, x in DOCUMENTS]), "a"
    )
    docs = [Doc(Vocab(), [text], [False], user_data={"title": title}) for title, text in DOCUMENTS]
    DocBin(docs=docs, store_user_data=True).to_disk("a.spacy")
    assert read("a") == read("a.spacy") == DOCUMENTS
    for name in ("a", "a.spacy"):
        Path(name).write_bytes(Path(name).read_bytes()[:-20])
        with pytest.raises(DsreError, match=name):
            read(name)


def test_text_files_are_unwrapped_and_long_ones_come_in_parts():
    wrapped = "[1] Ada Byron, who wrote the first program, was born in the city of"
    Path("Ada_Byron.txt").write_text(f"Heading\n{wrapped}\nLondon.\nNext.\n")
    assert read("Ada_Byron.txt") == [("Ada Byron", f"Heading\n{wrapped} London.\nNext.\n")]
    Path("long.txt").write_text("A line.\n" * 60_000)
    assert [len(text) for _, text in read("long.txt")] == [200_000, 200_000, 80_000]


def test_wikitext_becomes_prose_with_links():
    page = as_prose(
        Document(
            "Ada",
            "{{Infobox|a={{b|[[C]]}}\n|}}\n'''Ada''' ({{IPA|x}}; {{birth date|1815|12|10|df=y}}"
            "{{snd}}{{death year and age|1852|1815}}) lived {{convert|5|mi|km}} from [[london]]"
            "<ref name=a>{{cite|[[D]]}}</ref><ref name=a/> with [[William_King|her&nbsp;''man'']]."
            "<!-- no -->\n== Work ==\n[[File:a.jpg|thumb|A [[E]].]]\n{| class=x\n| [[F]]\n|}\n"
            "* [[Note]]s on [http://example.org engines] and [[G#h|i]].[[Category:J]][[fr:K]]",
        )
    )
    assert [line.strip() for line in page.text.splitlines() if line.strip()] == [
        "Ada (10 December 1815 – 1852) lived 5 mi from london with her\xa0man.",
        "Notes on engines and i.",
    ]
    assert [(page.text[link.start : link.end], link.target) for link in page.links] == [
        ("london", "London"),
        ("her\xa0man", "William King"),
        ("Note", "Note"),
    ]


def test_an_xml_dump_that_is_cut_short():
    Path("a.bz2").write_bytes(bz2.compress(b"<mediawiki>\n<page>\n<title>A"))
    with pytest.raises(DsreError, match=r"a\.bz2:3: cannot read the XML"):
        read("a.bz2")


def test_a_large_bzip2_file_is_read_whole_or_refused():
    chance = random.Random(0)
    texts = [chance.randbytes(500).hex() for _ in range(2400)]
    content = bz2.compress(made.write_lines("a", [{"text": t} for t in texts]).read_bytes(), 1)
    Path("a.jsonl.bz2").write_bytes(content)
    assert [document.text for document in read_documents(Path("a.jsonl.bz2"))] == texts
    Path("a.jsonl.bz2").write_bytes(content + bz2.compress(b'{"text": "a"}') + bz2.compress(b""))
    assert len(list(read_documents(Path("a.jsonl.bz2")))) == len(texts) + 1
    for damaged in (content[:-100], content + b"X" + content[1:]):
        Path("a.jsonl.bz2").write_bytes(damaged)
        with pytest.raises(DsreError, match="cut short"):
            list(read_documents(Path("a.jsonl.bz2")))


@pytest.mark.parametrize("suffix", ["gz", "bz2", "xz", "zst"])
def test_each_compression_is_read_and_its_damage_named(suffix):
    path = Path(f"a.jsonl.{suffix}")
    with xopen(path, "w") as file:
        file.write('{"text": "Zoë"}\n')
    assert read(path) == [("", "Zoë")]
    path.write_bytes(path.read_bytes()[:6] + b"\xff" * 40)
    with pytest.raises(DsreError, match="damaged"):
        read(path)
