"""What each label of a data set is called, as in FewRel's `pid2name.json`."""

from pathlib import Path

from corpora.json_files import convert, json_records

_LAYOUT = 'Give one JSON object, such as {"P19": "place of birth"}.'


def read_names(path: Path) -> dict[str, str]:
    """A label's value is its name, or a list that begins with it."""
    return {
        label: name if isinstance(name, str) else name[0]
        for place, record in json_records(path)
        for label, name in convert(record, dict[str, str | list[str]], place, _LAYOUT).items()
        if name
    }
