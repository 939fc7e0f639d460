"""The one normalisation that gold and silver text pass through on their way to a model.

Treebank tokens, space-separated tokens and ordinary prose all come out as ordinary prose,
so that a model cannot tell them apart by their punctuation.
"""

import re
from collections.abc import Callable

from msgspec.structs import replace

from corpora.records import Instance, Mention

PRONOUNS = ("he", "his", "him", "she", "her", "it", "its", "they", "their", "them")
_SPELLINGS = {
    **{"-lrb-": "(", "-rrb-": ")", "-lsb-": "[", "-rsb-": "]", "-lcb-": "{", "-rcb-": "}"},
    **dict.fromkeys(["``", "''", "“", "”"], '"'),
    **dict.fromkeys(["`", "‘", "’"], "'"),
    **{"\\/": "/", "\\*": "*"},
}
_ODD = re.compile(r"(?i:-[lr][rsc]b-)|``|''|[`“”‘’]|\\[/*]|\s{2,}|[^\S ]")
_LOOSE = re.compile(
    r"^ | $| (?=[,;:!?%)\]}]|\.+(?!\w)|(?:'(?:s|re|ve|ll|d|m)|n't)\b)|(?<=[(\[{$]) |(?<=s) (?=' )"
)
_AFTER_QUOTE = re.compile(r'(?<=") | (?=")')


def normalise(instance: Instance) -> Instance:
    """The instance with normal text, and its mentions moved to match."""
    subj, obj = instance.subj, instance.obj
    text, offsets = instance.text, [subj.start, subj.end, obj.start, obj.end]
    text = _substitute(_ODD, lambda m: _SPELLINGS.get(m[0].lower(), " "), text, offsets)
    text = _substitute(_LOOSE, lambda m: "", text, offsets)
    if '"' in text and text.count('"') % 2 == 0:
        text = _substitute(_AFTER_QUOTE, _outside_quotes, text, offsets)
    return replace(
        instance,
        text=text,
        subj=replace(subj, start=offsets[0], end=offsets[1]),
        obj=replace(obj, start=offsets[2], end=offsets[3]),
    )


def fingerprint(text: str) -> str:
    """What stays of a sentence or name whatever its tokenisation and letter case."""
    return re.sub(r"-[lr][rsc]b-|[\W_]+?", "", text.lower())


def name_key(row: Instance, mention: Mention) -> str:
    """Equal names are one entity. Equal pronouns are so only within a sentence."""
    name = row.text[mention.start : mention.end]
    return fingerprint(row.text if name.lower() in PRONOUNS else name) or name


def _outside_quotes(space: re.Match[str]) -> str:
    return "" if space.string.count('"', 0, space.start()) % 2 else " "


def _substitute(
    pattern: re.Pattern[str], new: Callable[[re.Match[str]], str], text: str, offsets: list[int]
) -> str:
    """`pattern.sub`, which also moves `offsets` (start, end, start, end) along with the text."""
    original = offsets.copy()

    def edit(match: re.Match[str]) -> str:
        (start, end), replacement = match.span(), new(match)
        for i, offset in enumerate(original):
            if offset >= end:
                offsets[i] += len(replacement) - (end - start)
            elif offset > start:  # inside the edit: snap outwards
                offsets[i] += start - offset + (len(replacement) if i % 2 else 0)
        return replacement

    return pattern.sub(edit, text)
