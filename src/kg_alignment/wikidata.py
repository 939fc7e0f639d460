"""Wikidata's JSON records as flat tables. Only the fields named here are decoded."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import msgspec
import pyarrow as pa

from corpora.errors import DsreError
from corpora.json_files import decode
from kg_alignment.shards import Result, table

ENTITIES = pa.schema(
    {
        "id": pa.string(),
        "label": pa.string(),
        "aliases": pa.list_(pa.string()),
        "demonyms": pa.list_(pa.string()),
        "title": pa.string(),
    }
)
STATEMENTS = pa.schema(dict.fromkeys(["subject", "property", "object", "value"], pa.string()))
LAYOUT = "Give a Wikidata JSON dump or extract, or tables of names and triples as .csv or .tsv."

REDIRECT = "REDIRECT"  # stands as the property from a merged item to the one that it became
_DEMONYM, _SHORT_NAME = "P1549", "P1813"
_ID = re.compile(r"[QPLM]\d")
_TIME = re.compile(r"([+-]?\d+)-(\d\d)-(\d\d)")
_YEAR, _MONTH, _DAY = 9, 10, 11


class _Term(msgspec.Struct, gc=False):
    value: str


class _Labels(msgspec.Struct, gc=False):
    en: _Term | None = None
    mul: _Term | None = None


class _Aliases(msgspec.Struct, gc=False):
    en: tuple[_Term, ...] = ()
    mul: tuple[_Term, ...] = ()


class _Sitelink(msgspec.Struct, gc=False):
    title: str


class _Sitelinks(msgspec.Struct, gc=False):
    enwiki: _Sitelink | None = None


class _Value(msgspec.Struct, gc=False):
    """The fields of every kind of value. Which are set tells the kind, as `datatype` may not."""

    id: str | None = None
    number: int | None = msgspec.field(default=None, name="numeric-id")
    entity_type: str = msgspec.field(default="item", name="entity-type")
    time: str | None = None
    precision: float | None = None
    amount: str | None = None
    text: str | None = None
    language: str = ""


class _DataValue(msgspec.Struct, gc=False):
    value: str | _Value


class _Snak(msgspec.Struct, gc=False):
    datavalue: _DataValue | None = None  # an unknown value and "no value" have none


class _Statement(msgspec.Struct, gc=False):
    mainsnak: _Snak
    rank: str = "normal"


class _Entity(msgspec.Struct, gc=False):
    # Older data writes an empty map as [].
    id: str | None = None
    labels: _Labels | tuple[()] = ()
    aliases: _Aliases | tuple[()] = ()
    sitelinks: _Sitelinks | tuple[()] = ()
    claims: dict[str, list[_Statement]] | tuple[()] = ()
    entity: str | None = None  # with `redirect`, the record of an item merged into another
    redirect: str | None = None
    entities: dict[str, _Entity] | None = None  # the API wraps its records in this


_DECODER = msgspec.json.Decoder(_Entity)


def read_block(block: bytes, path: Path, line: int, whole: bool, wanted: dict[str, str]) -> Result:
    """Tables from lines of a dump that start at `line`, or from one `whole` JSON text.

    Every statement that points to an item is kept, and the literal values of `wanted` properties.
    """
    entities, statements = [], list[tuple[str, str, str | None, str | None]]()
    for entity in _records(block, path, line, whole):
        if entity.entity and entity.redirect:
            statements.append((entity.entity, REDIRECT, entity.redirect, None))
        if not entity.id or not entity.id.startswith(("Q", "P")):
            continue
        texts: dict[str, list[str]] = {_DEMONYM: [], _SHORT_NAME: []}
        for name, claims in entity.claims.items() if entity.claims else ():
            for claim in claims:
                if (data := claim.mainsnak.datavalue) is None or claim.rank == "deprecated":
                    continue
                value = data.value
                if isinstance(value, _Value):
                    if (value.id or value.number) and value.entity_type == "item":
                        statements.append((entity.id, name, value.id or f"Q{value.number}", None))
                        continue
                    if name in texts and value.text and value.language in ("en", "mul"):
                        texts[name].append(value.text)
                if name in wanted and (literal := _literal(value)):
                    statements.append((entity.id, name, None, literal))
        labels, aliases = entity.labels or _Labels(), entity.aliases or _Aliases()
        label, page = labels.en or labels.mul, entity.sitelinks.enwiki if entity.sitelinks else None
        names = [term.value for term in aliases.en + aliases.mul] + texts[_SHORT_NAME]
        entities.append(
            (entity.id, label and label.value, names, texts[_DEMONYM], page and page.title)
        )
    tables = {"entities": table(entities, ENTITIES), "statements": table(statements, STATEMENTS)}
    return Result(tables, Counter(entities=len(entities), statements=len(statements)))


def _records(block: bytes, path: Path, line: int, whole: bool) -> Iterator[_Entity]:
    for number, text in enumerate([block] if whole else io.BytesIO(block), line):
        text = text.strip(b" \t\r\n,")
        if text in (b"", b"[", b"]"):
            continue
        try:
            records = [_DECODER.decode(text)]
        except msgspec.DecodeError, UnicodeDecodeError, RecursionError:
            records = _slowly(text, path, number)
        for record in records:
            if record.entities is None and not _ID.match(record.id or record.entity or ""):
                raise DsreError(f"{path}:{number}", "this is not a Wikidata entity.", LAYOUT)
            yield record
            for asked, entity in (record.entities or {}).items():
                yield entity
                if entity.id and entity.id != asked:
                    yield _Entity(entity=asked, redirect=entity.id)


def _slowly(text: bytes, path: Path, line: int) -> list[_Entity]:
    """An array of entities, or else the message for what is wrong with the text."""
    parsed = decode(text, object, path, line)
    try:
        return msgspec.convert(parsed if isinstance(parsed, list) else [parsed], list[_Entity])
    except msgspec.ValidationError as error:
        cause = f"this is not a Wikidata entity: {error}."
        raise DsreError(f"{path}:{line}", cause, LAYOUT) from None


def _literal(value: str | _Value) -> str | None:
    """A date is YEAR-MM-DD, with 00 for what its precision leaves out. A decade is no date."""
    if isinstance(value, str):
        return value
    if value.time and (date := _TIME.match(value.time)):
        precision = _DAY if value.precision is None else value.precision
        month = date[2] if precision >= _MONTH else "00"
        day = date[3] if precision >= _DAY and month != "00" else "00"
        return f"{int(date[1])}-{month}-{day}" if precision >= _YEAR else None
    return value.amount.removeprefix("+") if value.amount else value.text
