"""TACRED, OpenNRE and FewRel."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from corpora.errors import DsreError
from corpora.json_files import convert, json_records
from corpora.labelled.spans import mention, token_span
from corpora.normalise import fingerprint
from corpora.records import Instance, Mention

_TACRED = "A TACRED row has token, subj_start, subj_end, obj_start, obj_end and relation."
_OPENNRE = 'An OpenNRE row has token or text, relation, and h and t like {"pos": [0, 2]}.'
_FEWREL = 'A FewRel row has tokens, and h and t like ["name", "Q1", [[0, 1]]].'


class _TacredRow(msgspec.Struct):
    token: list[str]
    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    id: str | int | None = None
    relation: str | None = None
    relation_name: str | None = None
    subj_type: str | None = None
    obj_type: str | None = None
    subj_id: str | None = None
    obj_id: str | None = None


class _OpenNreEntity(msgspec.Struct):
    pos: tuple[int, int]
    name: str | None = None
    id: str | int | None = None
    type: str | None = None


class _OpenNreRow(msgspec.Struct):
    h: _OpenNreEntity
    t: _OpenNreEntity
    token: list[str] = []
    text: str | None = None
    id: str | int | None = None
    relation: str | None = None
    relation_name: str | None = None


class _FewRelRow(msgspec.Struct):
    tokens: list[str]
    h: tuple[str, str, list[list[int]]]
    t: tuple[str, str, list[list[int]]]


def read_json(path: Path, id_prefix: str) -> Iterator[Instance]:
    """Rows with no id of their own are numbered from 0, after `id_prefix` if there is one."""
    for number, (place, record) in enumerate(json_records(path)):
        index = f"{id_prefix}{number}" if id_prefix else number
        fields = record if isinstance(record, dict) else {}
        if "h" in fields or "t" in fields:
            yield _opennre(convert(record, _OpenNreRow, place, _OPENNRE), index, place)
        elif "token" in fields or "subj_start" in fields:
            yield _tacred(convert(record, _TacredRow, place, _TACRED), index, place)
        elif fields and all(isinstance(rows, list) for rows in fields.values()):
            yield from _fewrel(fields, place)
        else:
            raise DsreError(place, "this is not a sentence with two marked entities.", _TACRED)


def _tacred(row: _TacredRow, index: str | int, place: str) -> Instance:
    text = " ".join(row.token)
    subj = token_span(row.token, row.subj_start, row.subj_end, "subject", place, inclusive=True)
    obj = token_span(row.token, row.obj_start, row.obj_end, "object", place, inclusive=True)
    return Instance(
        index if row.id is None else row.id,
        text,
        mention(text, subj, "subject", place, row.subj_type, row.subj_id),
        mention(text, obj, "object", place, row.obj_type, row.obj_id),
        row.relation or None,
        place=place,
        relation_name=row.relation_name,
    )


def _opennre(row: _OpenNreRow, index: str | int, place: str) -> Instance:
    text = " ".join(row.token) if row.text is None else row.text

    def located(entity: _OpenNreEntity, role: str) -> Mention:
        span = entity.pos
        if row.text is None:
            span = token_span(row.token, *span, role, place, inclusive=False)
        entity_id = None if entity.id is None else str(entity.id)
        found = mention(text, span, role, place, entity.type, entity_id)
        _check_name(entity.name, text, found, role, place)
        return found

    subj, obj = located(row.h, "subject"), located(row.t, "object")
    row_id = index if row.id is None else row.id
    return Instance(
        row_id, text, subj, obj, row.relation or None, place=place, relation_name=row.relation_name
    )


def _check_name(name: str | None, text: str, found: Mention, role: str, place: str) -> None:
    """Refuse a span that stops short of the name that it begins: its end was meant inclusively.

    Other differences pass, since `name` may be the graph's label and not the text's wording.
    """
    given, spanned = fingerprint(name or ""), fingerprint(text[found.start : found.end])
    if len(given) > len(spanned) and fingerprint(text[found.start :]).startswith(given):
        raise DsreError(
            place,
            f"the {role} is named {name!r}, but its span holds {text[found.start : found.end]!r}.",
            "The end of `pos` is exclusive: it is one past the name.",
        )


def _fewrel(relations: dict[str, list[Any]], file_place: str) -> Iterator[Instance]:
    for relation, records in relations.items():
        for index, record in enumerate(records):
            place = f"{file_place} ({relation}, row {index + 1})"
            row = convert(record, _FewRelRow, place, _FEWREL)
            text = " ".join(row.tokens)
            pair = []
            for role, (_, entity, mentions) in (("subject", row.h), ("object", row.t)):
                if not mentions or not mentions[0]:
                    raise DsreError(place, f"the {role} has no token positions.", _FEWREL)
                first, last = mentions[0][0], mentions[0][-1]
                span = token_span(row.tokens, first, last, role, place, inclusive=True)
                pair.append(mention(text, span, role, place, entity=entity))
            yield Instance(f"{relation}-{index}", text, pair[0], pair[1], relation, place=place)
