"""TACRED, OpenNRE, FewRel, and rows with the columns of `silver`."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from corpora.errors import DsreError
from corpora.json_files import convert
from corpora.labelled.spans import laid_out, mention, token_span
from corpora.normalise import fingerprint
from corpora.records import Instance, Mention

_TACRED = "A TACRED row has token, subj_start, subj_end, obj_start, obj_end and relation."
_SILVER = "To count characters, give text, subject and object in place of token."
_OPENNRE = 'An OpenNRE row has token or text, relation, and h and t like {"pos": [0, 2]}.'
_FEWREL = 'A FewRel row has tokens, and h and t like ["name", "Q1", [[0, 1]]].'


class _Row(msgspec.Struct, kw_only=True):
    id: str | int | None = None
    relation: str | None = None
    relation_name: str | None = None
    document: str | None = None

    def instance(
        self, text: str, subj: Mention, obj: Mention, index: str | int, place: str
    ) -> Instance:
        row_id, label = index if self.id is None else self.id, self.relation or None
        words, document = self.relation_name, self.document
        return Instance(
            row_id, text, subj, obj, label, place=place, relation_name=words, document=document
        )


class FlatRow(_Row):
    """With `token`, spans count tokens as in TACRED. Without, they count characters."""

    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    token: list[str] | None = None
    text: str | None = None
    subject: Any = None
    object: Any = None
    subj_type: str | None = None
    obj_type: str | None = None
    subj_id: str | None = None
    obj_id: str | None = None


class _OpenNreEntity(msgspec.Struct):
    pos: tuple[int, int]
    name: str | None = None
    id: str | int | None = None
    type: str | None = None


class _OpenNreRow(_Row):
    h: _OpenNreEntity
    t: _OpenNreEntity
    token: list[str] = []
    text: str | None = None


class _FewRelRow(msgspec.Struct):
    tokens: list[str]
    h: tuple[str, str, list[list[int]]]
    t: tuple[str, str, list[list[int]]]


def read_records(records: Iterable[tuple[str, Any]], id_prefix: str) -> Iterator[Instance]:
    """Rows with no id of their own are numbered from 0, after `id_prefix` if there is one."""
    for number, (place, record) in enumerate(records):
        index = f"{id_prefix}{number}" if id_prefix else number
        fields = record if isinstance(record, dict) else {}
        if isinstance(fields.get("relation"), list) and not all(
            isinstance(value, list) for value in fields.values()
        ):
            raise DsreError(place, "this row has a list of labels.", "Give one row for each.")
        if "h" in fields or "t" in fields:
            yield _opennre(convert(record, _OpenNreRow, place, _OPENNRE), index, place)
        elif "token" in fields or "subj_start" in fields:
            yield _flat(convert(record, FlatRow, place, _TACRED), index, place)
        elif fields and all(isinstance(rows, list) for rows in fields.values()):
            yield from _fewrel(fields, place)
        else:
            raise DsreError(place, "this is not a sentence with two marked entities.", _TACRED)


def _flat(row: FlatRow, index: str | int, place: str) -> Instance:
    tokens = row.token
    if tokens is None and (row.text is None or row.subject is None or row.object is None):
        # The names show that spans count characters, and not tokens that were left out.
        raise DsreError(place, "this row has no `token`.", f"{_TACRED} {_SILVER}")
    text, starts = (row.text or "", []) if tokens is None else laid_out(tokens, row.text)
    pair = []
    for role, name, span, *described in (
        ("subject", row.subject, (row.subj_start, row.subj_end), row.subj_type, row.subj_id),
        ("object", row.object, (row.obj_start, row.obj_end), row.obj_type, row.obj_id),
    ):
        if tokens is not None:
            span = token_span(tokens, starts, *span, role, place, inclusive=True)
            spanned = text[slice(*span)]
            if isinstance(name, str) and name in text and fingerprint(name) != fingerprint(spanned):
                cause = f"the {role} is named {name!r}, but its span holds {spanned!r}."
                raise DsreError(place, cause, "Spans count tokens from 0 and include the end.")
        elif (spanned := text[slice(*span)]).strip() != str(name).strip():
            cause = f"the {role} is named {name!r}, but its span holds {spanned!r}."
            raise DsreError(place, cause, "Offsets count characters from 0 and exclude the end.")
        pair.append(mention(text, span, role, place, *described))
    return row.instance(text, pair[0], pair[1], index, place)


def _opennre(row: _OpenNreRow, index: str | int, place: str) -> Instance:
    if row.text is None and not row.token:
        raise DsreError(place, "this row has neither `token` nor `text`.", _OPENNRE)
    text, starts = laid_out(row.token) if row.text is None else (row.text, [])

    def located(entity: _OpenNreEntity, role: str) -> Mention:
        span = entity.pos
        if row.text is None:
            span = token_span(row.token, starts, *span, role, place, inclusive=False)
        entity_id = None if entity.id is None else str(entity.id)
        found = mention(text, span, role, place, entity.type, entity_id)
        _check_name(entity.name, text, found, role, place)
        return found

    return row.instance(text, located(row.h, "subject"), located(row.t, "object"), index, place)


def _check_name(name: str | None, text: str, found: Mention, role: str, place: str) -> None:
    """Refuse a span that misses a name which the text has: its offsets count in another way.

    Other differences pass, since `name` may be the graph's label and not the text's wording.
    """
    start, end = found.start, found.end
    given, spanned = fingerprint(name or ""), fingerprint(text[start:end])
    if not name or given == spanned:
        return
    stops_short = len(given) > len(spanned) and fingerprint(text[start:]).startswith(given)
    cuts_a_word = any(at and text[at - 1 : at + 1].isalnum() for at in {start, end} - {len(text)})
    is_shifted = any(
        at.start() < start < at.end() < end or start < at.start() < end < at.end()
        for at in re.finditer(re.escape(name), text)
    )
    if stops_short or is_shifted or (cuts_a_word and name in text):
        raise DsreError(
            place,
            f"the {role} is named {name!r}, but its span holds {text[start:end]!r}.",
            "`pos` counts from 0, and its end is exclusive. It counts tokens, or with `text`"
            " characters: not bytes, and an emoji as one.",
        )


def _fewrel(relations: dict[str, list[Any]], file_place: str) -> Iterator[Instance]:
    for relation, records in relations.items():
        for index, record in enumerate(records):
            place = f"{file_place} ({relation}, row {index + 1})"
            row = convert(record, _FewRelRow, place, _FEWREL)
            text, starts = laid_out(row.tokens)
            pair = []
            for role, (_, entity, mentions) in (("subject", row.h), ("object", row.t)):
                if not mentions or not mentions[0]:
                    raise DsreError(place, f"the {role} has no token positions.", _FEWREL)
                first, last = mentions[0][0], mentions[0][-1]
                span = token_span(row.tokens, starts, first, last, role, place, inclusive=True)
                pair.append(mention(text, span, role, place, entity=entity))
            yield Instance(f"{relation}-{index}", text, pair[0], pair[1], relation, place=place)
