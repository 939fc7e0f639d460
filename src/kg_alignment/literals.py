"""Dates, numbers and URLs: finding them in text, and comparing them with a graph's values.

A value is held as one integer. For a date that is YYYYMMDD, with 00 for what is not known.
"""

import re
import zlib
from collections.abc import Iterator

LITERAL_KINDS = ("date", "url", "number")  # where two overlap, the earlier kind wins

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(?:January|February|March|April|May|June|July|August|September|October|November|December"
    r"|(?:Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec)(?: ?\.)?)"
)
_DAY, _ORDINAL = r"(?:[12]\d|3[01]|0?[1-9])", r"(?:st|nd|rd|th)?"
_NO_MORE_DIGITS = r"(?![\w%]|[.,:]\d)"
# A year is found first, since that is quick, and then the day and month before it.
_YEAR = re.compile(
    rf"(?<![\w$£€#])(?<!\d[.,:])(?:(?P<ancient>\d{{1,4}})\s(?:(?P<bce>BCE?)|AD|CE)\b"
    rf"|(?P<year>1\d{{3}}|20\d\d)(?:-(?P<month>0[1-9]|1[012])-(?P<day>[0-3]\d))?{_NO_MORE_DIGITS})"
)
_DIGITS = re.compile("[0-9][0-9]*")
_BEFORE_YEAR = re.compile(
    rf"\b(?:(?P<day>{_DAY}){_ORDINAL}\s(?:of\s)?)?(?P<month>{_MONTH})"
    rf"(?:\s(?P<late_day>{_DAY}){_ORDINAL})?(?:\s?,|\sof)?\s$"
)
_COUNTED = re.compile(
    r" (?:dollars|euros|pounds|yen|people|persons|employees|workers|staff|members|students|soldiers"
    r"|troops|men|women|children|residents|inhabitants|years|hours|miles|(?:kilo)?met(?:re|er)s"
    r"|km|m|feet|ft|acres|tons|tonnes|kg|copies|pages|votes|points|seats|jobs|stores)\b(?!['’])"
)
_BEFORE_YEARS = ("In ", " in ", "By ", "Since ", " since ", " until ", "During ", " during ")
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_NUMBER = re.compile(
    rf"(?<![\w$£€#.,])((?:\d{{1,3}}(?:,\d{{3}})+|\d+)(?:\.\d+)?){_NO_MORE_DIGITS}"
    rf"(?: ({'|'.join(_SCALES)})\b)?"
)
_URL = re.compile(
    r"(?<![\w@.-])(?:(?:https?://|www\.)[^\s<>\"()]*[\w/]|[a-z0-9][\w.-]*\.(?:com|org|net|edu|gov)\b)"
)
_STORED_DATE = re.compile(r"(-?\d{1,9})-(\d\d)-(\d\d)")


def find(kind: str, text: str) -> Iterator[tuple[int, int, int]]:
    """The start, end and value of each literal of this kind."""
    if kind == "date":
        yield from _dates(text)
    elif kind == "url":
        yield from ((*match.span(), _url_code(match[0])) for match in _URL.finditer(text))
    else:
        for match in _NUMBER.finditer(text):
            value = float(match[1].replace(",", "")) * _SCALES.get(match[2], 1)
            yield *match.span(), _number_code(value)


def _dates(text: str) -> Iterator[tuple[int, int, int]]:
    done = 0
    for digits in _DIGITS.finditer(text):
        if digits.start() < done or not (match := _YEAR.match(text, digits.start())):
            continue
        done = match.end()
        year = int(match["year"] or match["ancient"]) * (-1 if match["bce"] else 1)
        start, month, day = match.start(), int(match["month"] or 0), int(match["day"] or 0)
        if not month and (before := _BEFORE_YEAR.search(text, max(start - 24, 0), start)):
            start, month = before.start(), _MONTHS.index(before["month"][:3].lower()) + 1
            day = int(before["late_day"] or before["day"] or 0)
        is_bare = match["year"] and not month and not text.endswith(_BEFORE_YEARS, 0, start)
        if is_bare and _COUNTED.match(text, done):
            continue
        yield start, match.end(), year * 10_000 + month * 100 + day


def stored_code(kind: str, value: str) -> int | None:
    """A graph's value as an integer, or None if it is not of this kind."""
    if kind == "date":
        date = _STORED_DATE.fullmatch(value)
        return int(date[1]) * 10_000 + int(date[2]) * 100 + int(date[3]) if date else None
    if kind == "url":
        return _url_code(value)
    return _number_code(float(value)) if re.fullmatch(r"-?\d+(\.\d+)?", value) else None


def agree(kind: str, written: int, stored: int) -> bool:
    """Dates are compared as far as both go: 1867 agrees with 7 November 1867."""
    if kind != "date":
        return written == stored
    for part in (10_000, 100):
        if not (written % part and stored % part):
            return written // part == stored // part
    return written == stored


def _number_code(value: float) -> int:
    return round(max(min(value, 1e15), -1e15) * 1000)


def _url_code(url: str) -> int:
    return zlib.crc32(re.sub(r"^(https?://)?(www\.)?|/+$", "", url.lower()).encode())
