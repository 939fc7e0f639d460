"""The official text format of SemEval-2010 Task 8."""

import re
from collections.abc import Iterator
from pathlib import Path

from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import text_lines
from corpora.labelled.spans import mention
from corpora.records import Instance

SENTENCE_LINE = re.compile(r"\s*(\d+)\s+(.*</?e[12]>.*?)\s*$", re.I)
_TAG = re.compile(r"</?e[12]>", re.I)
_LAYOUT = 'A record is a line like 1<TAB>"A <e1>x</e1> of <e2>y</e2>.", then its label.'


def read_semeval(path: Path) -> Iterator[Instance]:
    row: Instance | None = None
    for number, line in text_lines(path):
        place = f"{path}:{number}"
        if not line.strip() or line.lstrip().lower().startswith("comment"):
            continue
        if match := SENTENCE_LINE.match(line):
            if row:
                yield row
            row = _sentence(match[1], match[2], place)
        elif line.lstrip()[0].isdigit() or (row and row.relation):
            raise DsreError(place, "a sentence with <e1> and <e2> should stand here.", _LAYOUT)
        elif row:
            row = replace(row, relation="".join(line.split()))
    if row:
        yield row


def _sentence(row_id: str, tagged: str, place: str) -> Instance:
    if tagged[0] == tagged[-1] == '"':
        tagged = tagged[1:-1]
    offsets, removed = {}, 0
    tags = list(_TAG.finditer(tagged))
    for tag in tags:
        offsets[tag[0].lower()] = tag.start() - removed
        removed += len(tag[0])
    if not len(tags) == len(offsets) == 4:
        raise DsreError(place, "each of <e1>, </e1>, <e2> and </e2> must occur once.", _LAYOUT)
    text = _TAG.sub("", tagged)
    subj = mention(text, (offsets["<e1>"], offsets["</e1>"]), "subject", place)
    obj = mention(text, (offsets["<e2>"], offsets["</e2>"]), "object", place)
    return Instance(row_id, text, subj, obj, place=place)
