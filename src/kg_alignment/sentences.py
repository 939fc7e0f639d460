"""Sentence boundaries, in ordinary prose and in text with spaces around its punctuation."""

import re
from collections.abc import Iterator

_TITLES = "Mr|Mrs|Ms|Dr|Prof|St|Ste|Mt|Ft|Gen|Col|Lt|Maj|Capt|Sgt|Adm|Gov|Sen|Rep|Rev|Hon|Fr|Pres"
_LEADING = "vs?|cf|ca?|b|d|r|fl|lit|approx|est|pron|e\\.g|i\\.e"
_BEFORE_NUMBERS = "Nos?|no|Vol|vol|Op|pp?|Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept?|Oct|Nov|Dec"
NAME_ENDINGS = r"Inc|Ltd|Co|Corp|Bros|Jr|Sr|(?:[A-Za-z]+\.)*[A-Z]"
_STARTERS = "The|He|She|It|They|His|Her|Its|Their|In|On|At|As|After|During|This|These|Since|An?"

# Opening with one set of characters lets the search skip quickly to the next of them.
_STOP = re.compile(r"""[\n.!?](?:(?<=\n)\s*|(?:["'”’)\]]| [)\]”])*\s+(?=["'“‘(]? ?(\w)))""")
_ABBREVIATION = re.compile(
    rf"(?<![\w.])(?:(?P<open>{_TITLES}|{_LEADING})|(?P<number>{_BEFORE_NUMBERS})|{NAME_ENDINGS}) ?$"
)
_PLAIN_ENDING = re.compile(r"(?!prox|pron)[a-z\d]{4}")
_STARTER = re.compile(rf"(?:{_STARTERS}) (?![.])")
_LONGEST_ASIDE = 200


def split(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence. A line end always ends one."""
    start = len(text) - len(text.lstrip())
    for stop in _STOP.finditer(text):
        if "\n" in stop[0] or _ends_sentence(text, start, stop):
            if length := len(text[start : stop.end()].rstrip()):
                yield start, start + length
            start = stop.end()
    if length := len(text[start:].rstrip()):
        yield start, start + length


def _ends_sentence(text: str, start: int, stop: re.Match[str]) -> bool:
    at, following = stop.start(), stop[1]
    if following.islower():
        return False
    near = max(start, at - _LONGEST_ASIDE)
    if text.rfind("(", near, at) > text.rfind(")", near, stop.end()):
        aside = text[at : at + _LONGEST_ASIDE].partition("(")[0]
        if ")" in aside:
            return False
    if _PLAIN_ENDING.match(text, max(at - 4, 0), at):  # most sentences need no closer look
        return True
    if text[at] == "." and (short := _ABBREVIATION.search(text, max(start, at - 8), at)):
        if short["number"]:
            return not following.isdigit()
        return not short["open"] and bool(_STARTER.match(text, stop.end()))
    return True
