"""A row as the text that the model reads, and a relation as the sentence that it writes."""

from msgspec.structs import replace

from corpora.records import Instance, Mention
from corpora.schema import Schema
from sure_model.options import Style

_GAP = " ... "


def source_text(row: Instance, style: Style, schema: Schema) -> str:
    """The input styles of the paper's Table 9. A mention with no type goes without it."""
    subj_type, obj_type = (m.type and schema.type_word(m.type) for m in (row.subj, row.obj))
    marker = style.removeprefix("verbalize").removeprefix("+")
    text = row.text
    if marker:
        text = _marked(row, _tags(marker, 0, subj_type), _tags(marker, 1, obj_type))
    if not style.startswith("verbalize"):
        return text
    context = f"The subject entity is {row.subject}. The object entity is {row.object}. "
    for name, type_word in ((row.subject, subj_type), (row.object, obj_type)):
        if type_word:
            context += f"The type of {name} is {type_word}. "
    return context + text


def _tags(marker: str, role: int, type_word: str | None) -> tuple[str, str]:
    if marker == "punct":
        edge, fence = ("#", "^") if role else ("@", "*")
        return f"{edge} {fence} {type_word} {fence} " if type_word else f"{edge} ", f" {edge}"
    tag = f"e{role + 1}-{type_word}" if type_word and marker == "typed-marker" else f"e{role + 1}"
    return f"<{tag}> ", f" </{tag}>"


def _marked(row: Instance, *tags: tuple[str, str]) -> str:
    # Where tags meet, ends come before starts and the longer mention stays outside.
    insertions = []
    for role, (mention, (start, end)) in enumerate(zip((row.subj, row.obj), tags, strict=True)):
        insertions.append((mention.start, 1, -mention.end, role, start))
        insertions.append((mention.end, 0, -mention.start, -role, end))
    text = row.text
    for offset, *_, tag in sorted(insertions, reverse=True):
        text = text[:offset] + tag + text[offset:]
    return text


def as_format(template: str) -> str:
    """The template for `str.format(subject, object)`. Braces in either stay text."""
    escaped = " ".join(template.split()).replace("{", "{{").replace("}", "}}")
    return escaped.replace("{{subj}}", "{0}").replace("{{obj}}", "{1}")


def around_entities(row: Instance, radius: int) -> Instance:
    """The row with only the whole words within `radius` characters of either mention."""
    first, second = sorted((row.subj, row.obj), key=lambda mention: mention.start)
    (start, end), (next_start, next_end) = (_window(row.text, m, radius) for m in (first, second))
    if next_start <= end + len(_GAP):
        start = min(start, next_start)
        text, shifts = row.text[start : max(end, next_end)], (-start, -start)
    else:
        text = row.text[start:end] + _GAP + row.text[next_start:next_end]
        shifts = (-start, end - start + len(_GAP) - next_start)

    def moved(mention: Mention) -> Mention:
        shift = shifts[mention is not first]
        return replace(mention, start=mention.start + shift, end=mention.end + shift)

    return replace(row, text=text, subj=moved(row.subj), obj=moved(row.obj))


def _window(text: str, mention: Mention, radius: int) -> tuple[int, int]:
    start, end = max(mention.start - radius, 0), min(mention.end + radius, len(text))
    if start > 0:
        start = text.find(" ", start - 1, mention.start) + 1 or start
    if end < len(text) and (space := text.rfind(" ", mention.end, end + 1)) >= 0:
        end = space
    return start, end
