import gzip
import json
import random
from pathlib import Path

import pytest

from corpora.errors import DsreError
from corpora.labelled import read_instances, read_labelled
from corpora.normalise import normalise
from corpora.schema import load_schema
from tests import made

TOKENS = ["Zoë", "😀", "Byron", "saw", "London", "."]
TEXT = " ".join(TOKENS)
OPENNRE = {"token": TOKENS, "h": {"pos": [0, 3]}, "t": {"pos": [4, 5]}, "relation": "Other"}
FORMATS = {
    "tacred": json.dumps(
        [made.tacred("Other", token=TOKENS, subj_end=2, obj_start=4, obj_end=4)], indent=1
    ),
    "opennre tokens": json.dumps(OPENNRE),
    "opennre text": json.dumps(
        {"text": TEXT, "h": {"pos": [0, 12]}, "t": {"pos": [15, 22]}, "relation": "Other"}
    ),
    "fewrel": json.dumps(
        {"Other": [{"tokens": TOKENS, "h": ["z", "Q1", [[0, 1, 2]]], "t": ["l", "Q2", [[4]]]}]}
    ),
    "semeval": '1\t"<e1>Zoë 😀 Byron</e1> saw <e2>London</e2> ."\nOther\nComment: none\n',
}


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(
    "saved",
    [
        str.encode,
        lambda s: f"\n{s}\n\n".replace("\n", "\r\n").encode("utf-8-sig"),
        lambda s: f"{s}\n\n".replace("\n", "\r").encode(),
        lambda s: gzip.compress(s.encode()),
    ],
    ids=["plain", "windows", "mac", "gzip"],
)
def test_each_format_is_recognised_however_it_was_saved(name, saved):
    Path("rows").write_bytes(saved(FORMATS[name]))
    [row] = read_instances("rows")
    assert (row.text, row.subject, row.object, row.relation) == (
        TEXT,
        "Zoë 😀 Byron",
        "London",
        "Other",
    )


def test_an_inclusive_end_in_opennre_is_named():
    made.write_lines("rows", [OPENNRE | {"h": {"name": "Zoë 😀 Byron", "pos": [0, 2]}}])
    with pytest.raises(DsreError, match="exclusive"):
        read_instances("rows")


@pytest.mark.parametrize("pos", [[16, 23], [19, 24], [4, 9], [15, 20]])
def test_offsets_that_count_in_another_way_are_named(pos):
    text = "Zoë 😀 Byron saw London town."
    row = {"text": text, "h": {"pos": [0, 3]}, "t": {"name": "London", "pos": [16, 22]}}
    assert read_instances(made.write_lines("rows", [row]))[0].object == "London"
    row["t"]["pos"] = [pos[0] + 1, pos[1] + 1]
    with pytest.raises(DsreError, match="rows:1: the object is named 'London', but its span"):
        read_instances(made.write_lines("rows", [row]))


def test_an_exclusive_end_in_tacred_is_named_if_the_row_gives_the_name():
    assert read_instances(made.write_lines("rows", [made.tacred(subject="Ada Byron")]))
    with pytest.raises(DsreError, match="holds 'Ada Byron was'"):
        read_instances(made.write_lines("rows", [made.tacred(subject="Ada Byron", subj_end=2)]))


def test_labels_and_types_take_the_schemas_spelling():
    made.write_lines(
        "rows", [made.tacred("NA", obj_type="city"), made.tacred(" PER:Age", obj_type="")]
    )
    rows = read_labelled("rows", load_schema("tacred"))
    assert [(r.relation, r.obj.type) for r in rows] == [("no_relation", "CITY"), ("per:age", None)]


def test_treebank_tokens_and_prose_normalise_alike():
    spellings = [
        "[[Ada]] 's book -LRB- `` ((Notes)) '' , 1843 -RRB- is n't long .",
        "[[Ada]] 's book ( \" ((Notes)) \" , 1843 ) is n't long .",
        "[[Ada]]’s  book (“((Notes))”, 1843) isn’t long.",
    ]
    expected = made.row("[[Ada]]'s book (\"((Notes))\", 1843) isn't long.")
    assert [normalise(made.row(text)) for text in spellings] == [expected] * 3


def test_spans_follow_their_names_through_normalisation():
    chance = random.Random(0)
    pieces = ["-LRB-", "-RRB-", "``", "''", ",", ".", "'s", "$", "  ", "\t", '"', "word", "é"]
    for _ in range(300):
        words = chance.choices(pieces, k=8)
        for name in ("[[Ada Byron]]", "((Ohio))"):
            words.insert(chance.randint(0, len(words)), name)
        row = normalise(made.row(" ".join(words)))
        assert (row.subject, row.object) == ("Ada Byron", "Ohio")


def test_exclusive_ends_with_no_names_are_told_by_the_whole_file():
    shifted = [made.tacred(subj_end=2, obj_end=6)] * 5
    assert len(read_instances(made.write_lines("rows", shifted + [made.tacred()] * 20))) == 25
    with pytest.raises(DsreError, match=r"(?s)rows:1: the span 'London \.'.*5 of the 5.*take 1"):
        read_instances(made.write_lines("rows", shifted))
    with pytest.raises(DsreError, match="exclusive, take 1"):
        read_instances(made.write_lines("rows", [made.tacred(obj_end=7)]))


def test_a_taggers_short_types_are_the_schemas_own():
    made.write_lines("rows", [made.tacred(subj_type="per", obj_type="GPE")])
    [row] = read_labelled("rows", load_schema("tacred"))
    assert (row.subj.type, row.obj.type) == ("PERSON", "LOCATION")


def test_a_list_of_labels_is_named():
    with pytest.raises(DsreError, match="one row for each"):
        read_instances(made.write_lines("rows", [made.tacred(["per:age", "per:title"])]))
