"""Wikitext as prose with links. Tables, references, pictures and most templates are left out."""

import re
from collections.abc import Iterator

import mwparserfromhell
from mwparserfromhell import nodes
from mwparserfromhell.wikicode import Wikicode

from corpora.documents.mediawiki import page_title
from corpora.records import Document, Link

# A link's place is kept by three control characters while the text is tidied.
_OPEN, _TARGET, _CLOSE = "\x01", "\x02", "\x03"
_LINK = re.compile(f"{_OPEN}([^{_OPEN}{_TARGET}]*){_TARGET}(\\d+){_CLOSE}")
# These go before parsing: they are most of a page, and the parser takes any that are ill-formed
# for text.
_NOT_PROSE = re.compile(
    r"<!--.*?(?:-->|$)|<ref\b[^<>]*/>|__[A-Z]+__|'{2,}|[\x01-\x03]"
    r"|<(ref|gallery|math|timeline|imagemap|score|source|syntaxhighlight|table)\b.*?</\1\s*>",
    re.S | re.I,
)
_TABLE_EDGE = re.compile(r"^[ :]*(\{\||\|\}(?!\}))", re.M)
_NOT_A_PAGE = re.compile(r"\s*(?:(?i:file|image|category|media)|[a-z]{2,3}(?:-[a-z]+)*|simple)\s*:")
_SILENT_TAGS = {"table", "sup", "ref", "references", "pre", "code", "chem", "ce", "hiero"}
_DATE_TEMPLATE = re.compile(r"(birth|death|start|end|film)[ -](date|year).*|bda|dob|dda|dts|date")
_SHOWS_LAST = {"lang", "transl", "nowrap", "nobr", "small", "smaller", "big", "sic", "linktext"}
_SHOWS_FIRST = {"nihongo", "flag", "abbr", "ill", "us$", "val", "mvar", "math"}
MONTHS = (
    *("January", "February", "March", "April", "May", "June", "July", "August"),
    *("September", "October", "November", "December"),
)
_SIGNS = {
    **dict.fromkeys(["ndash", "snd", "spnd", "snds", "spaced ndash"], " – "),
    **{"mdash": "—", "nbsp": " ", "'": "'", "'s": "'s"},
}
_TIDYING = [
    (re.compile(r"^[ \t]*[|!].*|\{\{|\}\}|\[\[|\]\]|</?[a-zA-Z][^<>\n]*>", re.M), ""),
    (re.compile(r"(?<=\()(?:[\s,;:]|or\b)+|[\s,;:]+(?=\))"), ""),  # what pronunciations leave
    (re.compile(r" ?\(\)"), ""),
    (re.compile(r"[^\S\n]{2,}"), " "),
]


def as_prose(page: Document) -> Document:
    targets: list[str] = []
    code = mwparserfromhell.parse(
        _without_tables(_NOT_PROSE.sub("", page.text)), skip_style_tags=True
    )
    text = _render(code, targets)
    for pattern, replacement in _TIDYING:
        text = pattern.sub(replacement, text)
    pieces = _LINK.split(text)  # text, then label, target number and text for each link
    links, prose = [], [_unmarked(pieces[0])]
    offset = len(prose[0])
    for label, number, after in zip(pieces[1::3], pieces[2::3], pieces[3::3], strict=True):
        if label.strip():
            links.append(Link(offset, offset + len(label), targets[int(number)]))
        prose += [label, _unmarked(after)]
        offset += len(label) + len(prose[-1])
    return Document(page.title, "".join(prose), tuple(links))


def _unmarked(text: str) -> str:
    return re.sub(f"{_OPEN}|{_TARGET}\\d*|{_CLOSE}", "", text)


def _without_tables(text: str) -> str:
    kept, depth, start = [], 0, 0
    for edge in _TABLE_EDGE.finditer(text):
        if edge[1] == "{|":
            kept += [] if depth else [text[start : edge.start()]]
            depth += 1
        elif depth:
            depth, start = depth - 1, edge.end()
    return "".join(kept) + ("" if depth else text[start:])


def _render(code: Wikicode, targets: list[str]) -> str:
    return "".join(_pieces(code, targets))


def _pieces(code: Wikicode, targets: list[str]) -> Iterator[str]:
    for node in code.nodes:
        if isinstance(node, nodes.Text):
            yield node.value
        elif isinstance(node, nodes.HTMLEntity):
            yield node.normalize()
        elif isinstance(node, nodes.Wikilink) and not _NOT_A_PAGE.match(title := str(node.title)):
            label = _unmarked(_render(node.text or node.title, [])).strip().removeprefix(":")
            targets.append(page_title(title))
            yield label if "#" in title else f"{_OPEN}{label}{_TARGET}{len(targets) - 1}{_CLOSE}"
        elif isinstance(node, nodes.ExternalLink):
            yield (
                _render(node.title, targets) if node.title else str(node.url) * (not node.brackets)
            )
        elif isinstance(node, nodes.Template):
            yield _template(node, targets)
        elif isinstance(node, nodes.Tag) and (tag := str(node.tag).lower()) not in _SILENT_TAGS:
            yield " " if tag == "br" else _render(node.contents, targets) if node.contents else ""


def _template(template: nodes.Template, targets: list[str]) -> str:
    name = str(template.name).strip().lower().replace("_", " ")
    is_date = bool(_DATE_TEMPLATE.fullmatch(name)) or name in ("as of", "circa", "c.")
    if not (is_date or name in _SHOWS_FIRST or name in _SHOWS_LAST or name in ("convert", "cvt")):
        return _SIGNS.get(name, "")
    values = [_render(p.value, targets).strip() for p in template.params if not p.showkey] or [""]
    if is_date:
        return {"as of": "As of ", "circa": "c. ", "c.": "c. "}.get(name, "") + _date(values, name)
    if name in ("convert", "cvt"):
        is_range = len(values) > 3 and values[1] in ("to", "-", "–", "and", "by", "x")
        return " ".join(values[: 4 if is_range else 2])
    return values[0 if name in _SHOWS_FIRST else -1]


def _date(values: list[str], name: str) -> str:
    year, month, day = (*values, "", "")[:3]
    if "year" in name or not month.isdecimal() or not 1 <= int(month) <= 12:
        return year
    day = f"{int(day)} " if day.isdecimal() else ""
    return f"{day}{MONTHS[int(month) - 1]} {year}"
