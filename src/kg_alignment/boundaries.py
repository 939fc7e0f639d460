"""Whether a name that was found is a whole name, or a piece of a longer one."""

import re

from kg_alignment.sentences import NAME_ENDINGS

# This reads the text backwards, which spares a search for where the word begins.
_WORD_BEFORE = re.compile(r"(?: eht fo | fo | ed | nov | nav | |-)([\w'’]*[^\W\d_]|\. ?[A-Z]\b)")
_WORD_AFTER = re.compile(r"( |-| de | von | van | ?['’]s )([^\W\d_]\w*)")
_CLOSING_STOP = re.compile(rf"\b(?:{NAME_ENDINGS})$")
_OPENERS = frozenset(
    """The A An In On At As After Before During Since When While With From By For To Of And But
    Although Though If Under Like Unlike Both Following Later Today Then Now Thus However Former
    Born Near Outside Because Once Between Among""".split()  # noqa: SIM905
)
_HONORIFICS = frozenset(
    """Sir Dame Lord Lady Mr Mrs Ms Dr King Queen Prince Princess Emperor Pope President Minister
    Senator Governor General Admiral Captain Colonel Professor Chancellor Secretary Judge Justice
    Mayor Chairman CEO Director Cardinal Bishop Reverend""".split()  # noqa: SIM905
)


def is_whole(text: str, start: int, end: int, open_left: bool, open_right: bool) -> bool:
    """ "York" is not whole in "New York", nor "Kenyatta" in "Kenyatta Airport".

    A side is open where a title or demonym stands, as in "Microsoft Chairman Bill Gates".
    """
    if not open_right and (after := _WORD_AFTER.match(text, end)):
        joint, word = after.groups()
        if word[0].isupper() and word not in _HONORIFICS and not joint.endswith("s "):
            return False
    if text.endswith(("University at ", "College at "), 0, start):
        return False
    if not open_left and (before := _WORD_BEFORE.match(text[max(start - 30, 0) : start][::-1])):
        word = before[1][::-1]
        if word[0].isupper() and not word.endswith(("'s", "’s")):
            return word in _OPENERS or word in _HONORIFICS
    return True


def with_closing_stop(text: str, start: int, end: int) -> int:
    """The name's end, moved past the full stop of "Inc." or "U.S."."""
    if text.startswith((".", " ."), end) and _CLOSING_STOP.search(text, start, end):
        past = text.index(".", end) + 1
        # A stop that ends the sentence belongs to "D.C." too, but not to "Henry V".
        is_dotted = past == end + 1 and text[end - 2 : end - 1] == "."
        return past if past < len(text) or is_dotted else end
    return end
