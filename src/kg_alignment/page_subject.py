"""The entity that a document is about, and the ways in which the document refers to it."""

import re

from corpora.records import Document
from kg_alignment import literals
from kg_alignment.index import DEMONYM, LABEL, Index
from kg_alignment.mentions import Linked, is_free
from kg_alignment.names import Hit

_QUALIFIER = re.compile(r" \([^()]*\)$")
_PRONOUNS = {
    1: re.compile(r"[Hh](?<!\w.)(?:e|is)\b"),
    2: re.compile(r"[SsHh](?<!\w.)(?:(?<=[Ss])he|(?<=[Hh])er)\b"),
}
_BODIES = (
    "company|band|group|club|team|university|college|school|party|firm|label|bank|organi[sz]ation"
)
_THING = re.compile(rf"(?:(?:In|Since|As of) \d{{4}}(?: ?,)? )?((?i:its?|the ({_BODIES})))\b")
_EMPTY_IT = re.compile(r" (?:is|was|has been) (?:\w+ ){1,2}that\b")
_RELATIVE = re.compile(
    r"(?:His|Her) (?:\w+ )?(?:father|mother|brother|sister|son|daughter|uncle|aunt|grand\w+)\b"
)
_NAME_WORD = r"(?:[^\W\d_a-z][\w'’-]*(?: ?\.)?|\" ?\w+ ?\"|de|da|del|di|van|von|der|la|y|bin)"
_FULL_NAME = re.compile(rf"{_NAME_WORD}(?: {_NAME_WORD}){{1,7}}(?= ?[(,]| is | was )")
_LEAD_CHARACTERS = 1500


def bare_title(document: Document) -> str:
    return _QUALIFIER.sub("", document.title)


def by_name(index: Index, document: Document, name: int, hits: list[Hit]) -> int | None:
    """Of the entities named like a page that none links to, the one that its lead bears out."""
    options = [
        m for m in index.meanings(name) if m.origin != DEMONYM and not index.has_page(m.entity)
    ]
    if not options:
        return None
    near = {
        m.entity for start, _, found in hits if start < _LEAD_CHARACTERS for m in found.meanings[:5]
    }
    dates = [date for *_, date in literals.find("date", document.text[:_LEAD_CHARACTERS])]

    def support(entity: int) -> int:
        values = [value for _, value in index.facts(entity).literals]
        agreeing = sum(any(literals.agree("date", date, v) for date in dates) for v in values)
        return len(index.neighbours(entity) & near - {entity}) + 2 * agreeing

    ranked = sorted(((support(m.entity), m) for m in options[:50]), reverse=True)
    (score, best), runner_up = ranked[0], ranked[1][0] if len(ranked) > 1 else -1
    # A qualifier means that the name is ambiguous, and an alias is weaker than a label.
    needed = (
        (best.origin != LABEL) + 2 * (bare_title(document) != document.title) + (len(ranked) > 1)
    )
    return best.entity if score >= min(needed, 2) and score > runner_up else None


class PageSubject:
    def __init__(self, index: Index, entity: int, document: Document) -> None:
        self.entity, self.type = entity, index.type(entity)
        self._index, self._title = index, bare_title(document)
        self._lead = document.text[:300].lower()
        self._is_person = index.rules.kinds[self.type] == "person"
        self._gender = index.gender(entity)
        if self._is_person and not self._gender:
            male, female = (len(_PRONOUNS[gender].findall(document.text)) for gender in (1, 2))
            self._gender = 1 if male > 2 * female else 2 if female > 2 * male else 0
        self._is_topic = True
        self._referring: tuple[int, int] | None = None

    def opening_name(self, sentence: str) -> Linked | None:
        """An article opens with its subject's name, often in a longer form than the graph has."""
        if self._is_person and (name := _FULL_NAME.match(sentence)):
            title = set(self._title.replace(",", "").split())
            if 2 * len(title & set(name[0].split())) >= len(title):
                return Linked(*name.span(), self.type, self.entity, "page")
        return None

    def may_be_meant(self, sentence: str, new_paragraph: bool) -> bool:
        """Called for every sentence: whether a pronoun or the like could stand for the subject."""
        self._is_topic |= new_paragraph
        self._referring = self._referring_words(sentence) if self._is_topic else None
        return self._referring is not None

    def reference(self, sentence: str, mentions: list[Linked]) -> Linked | None:
        """A pronoun or "the company", in a sentence that does not name the subject."""
        rivals = [m for m in mentions if m.target != self.entity and self._could_be(m)]
        named = any(m.target == self.entity for m in mentions)
        moves_on = any(m.start < 5 for m in rivals) or bool(_RELATIVE.match(sentence))
        self._is_topic = (self._is_topic or named) and not moves_on
        if named or not (span := self._referring):
            return None
        if any(m.start < span[0] for m in rivals) or not is_free(*span, mentions):
            return None
        return Linked(*span, self.type, self.entity, "pronoun")

    def _could_be(self, mention: Linked) -> bool:
        return mention.type == self.type and self._index.gender(mention.target) in (0, self._gender)

    def _referring_words(self, sentence: str) -> tuple[int, int] | None:
        if self._is_person:
            match = _PRONOUNS[self._gender].search(sentence) if self._gender else None
            return match.span() if match else None
        if self.type not in self._index.rules.subject_types:
            return None
        if not (match := _THING.match(sentence)) or _EMPTY_IT.match(sentence, match.end()):
            return None
        return match.span(1) if (match[2] or "").lower() in self._lead else None
