"""The records that pass between the stages. Offsets count characters and exclude the end."""

import msgspec


class Link(msgspec.Struct, frozen=True, gc=False):
    """A hyperlink in a document's text, to the page titled `target`."""

    start: int
    end: int
    target: str


class Document(msgspec.Struct, frozen=True, gc=False):
    """A text to align. `title` names what the text is about, and may be empty."""

    title: str
    text: str
    links: tuple[Link, ...] = ()
    wikitext: bool = False  # the text is still markup, since parsing it is work for a worker
    id: str | None = None  # the file's own
    start: int = 0  # where the text begins, if it is one part of a long file


class Mention(msgspec.Struct, frozen=True, gc=False):
    """A span that names something, with its type and graph id where they are known."""

    start: int
    end: int
    type: str | None = None
    entity: str | None = None


class Instance(msgspec.Struct, frozen=True, gc=False):
    """A sentence, an ordered pair of mentions in it, and the pair's label if it has one."""

    id: str | int
    text: str
    subj: Mention
    obj: Mention
    relation: str | None = None
    weight: float = 1.0
    place: str = ""  # file and line, for messages
    relation_name: str | None = None  # the label in words, where a file gives that
    document: str | None = None

    @property
    def subject(self) -> str:
        return self.text[self.subj.start : self.subj.end]

    @property
    def object(self) -> str:
        return self.text[self.obj.start : self.obj.end]
