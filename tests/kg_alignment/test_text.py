import random

import pytest
from qwikidata.entity import WikidataItem
from qwikidata.json_dump import WikidataJsonDump

import dsre
from kg_alignment import hashing, literals, sentences
from tests import tiny


@pytest.mark.parametrize(
    "marked",
    [
        "J. R. R. Tolkien met Dr. Who on Feb. 15, 1988.| It rained!| Did it?",
        "Warner Bros. Pictures won.| He left Acme Inc.| He saw the U.S.| The U.S. Army came.",
        "It was No . 95 in Singapore 's chart .| St . Louis ( pop . Unknown ) is far .",
        'He said "Go."| "No," she said.| Yahoo! is a site.',
        "A heading|\nThe text.|\n\n  More",
    ],
)
def test_sentence_boundaries(marked):
    text = marked.replace("|", "")
    assert [text[a:b] for a, b in sentences.split(text)] == [s.strip() for s in marked.split("|")]


@pytest.mark.parametrize(
    ("written", "value"),
    [
        *((w, 18671107) for w in ("7 November 1867", "November 7 , 1867", "Nov. 7th, 1867")),
        *((w, 18671107) for w in ("7th of November, 1867", "1867-11-07")),
        ("November 1867", 18671100),
        ("1867", 18670000),
        ("15 March 44 BC", -440000 + 315),
    ],
)
def test_date_spellings(written, value):
    assert list(literals.find("date", f"On {written}, so")) == [(3, 3 + len(written), value)]


def test_other_numbers_are_not_dates():
    assert not list(literals.find("date", "the 1990s, $1999, 3.1415, 1867.5, 12000, A1984"))
    text = "In 1990 workers paid 1200 dollars, and 1500 employees won the 1992 elections."
    assert [text[a:b] for a, b, _ in literals.find("date", text)] == ["1990", "1992"]


def test_dates_agree_as_far_as_both_go():
    day = literals.stored_code("date", "1867-11-07")
    assert [literals.agree("date", d, day) for d in (18670000, 18671100, 18671107)] == [True] * 3
    assert [literals.agree("date", d, day) for d in (18680000, 18671000, 18671108)] == [False] * 3


def test_names_hash_alike_just_when_their_words_are_alike():
    chance = random.Random(0)
    words = ["J", "R", "Ré", "JR", "-", "O", "'", "Neil", "東京", "1"]
    names = sorted({" ".join(chance.choices(words, k=chance.randint(1, 4))) for _ in range(2000)})
    hashes = hashing.name_hashes(names)[0]
    assert len(set(hashes)) == len(names)
    respelled = [name.replace(" ", " .  ").replace("'", "’") for name in names]
    assert (hashing.name_hashes(respelled)[0] == hashes).all()


def test_the_dump_reader_agrees_with_qwikidata(sample_db):
    items = []
    for record in WikidataJsonDump(str(tiny.SAMPLE / "wikidata.json")):
        for claims in record.setdefault("claims", {}).values():
            for claim in claims:
                claim["id"] = ""  # qwikidata insists on fields that the sample leaves out
        items.append(WikidataItem({"descriptions": {}, "aliases": {}} | record))
    expected = {
        (item.entity_id, name, claim.mainsnak.datavalue.value["id"])
        for item in items
        for name, claims in item.get_claim_groups().items()
        for claim in claims
        if claim.mainsnak.value_datatype == "wikibase-entityid"
    }
    statements = dsre.sql(sample_db, "from statements where object is not null").to_pylist()
    assert {(s["subject"], s["property"], s["object"]) for s in statements} == expected
    names = {
        e["id"]: (e["label"], e["aliases"])
        for e in dsre.sql(sample_db, "from entities").to_pylist()
    }
    assert names == {item.entity_id: (item.get_label(), item.get_aliases()) for item in items}


def test_rare_characters_are_told_apart():
    first, second = hashing.name_hashes(["𠮷田 Taro", "𡈽田 Taro"])[0]
    assert first != second
