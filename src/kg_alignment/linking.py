"""Deciding what each name in a document stands for, by the most certain way that applies."""

import re

from corpora.records import Document
from kg_alignment import literals
from kg_alignment.boundaries import is_whole, with_closing_stop
from kg_alignment.index import LABEL, Index, Meaning
from kg_alignment.mentions import Linked, Way, is_free
from kg_alignment.names import MODIFIERS, WELL_KNOWN, Hit, Name, Reading, reading
from kg_alignment.page_subject import PageSubject
from kg_alignment.tagger import tagged

_CAPITALISED = re.compile(r"[A-ZÀ-ÖØ-ÞĀ-ӿḀ-ỿ][\w-]+")
_NO_SURNAME = re.compile(r" (?:of|the|[IVX]+)\b|,")
_PARTICLE = re.compile(r"\b(?:(?:de|du|da|di|del|bin|von|van|van der|van den) |al-)$")
_SUFFIX = re.compile(r" [JS]r\b.*")
_BEFORE_NAMES = (" in ", " at ", " from ", " to ", " of ", " near ", " by ", " for ", " with ", "(")
_MOST_CHECKED = 20


class Linker:
    """Links the sentences of one document, in order."""

    def __init__(
        self,
        index: Index,
        document: Document,
        subject: int | None,
        tagger: str | None,
        always: bool,
    ) -> None:
        """With `always`, even a sentence that can yield no row is linked."""
        self._tagger, self._always = tagger, always
        self._index, self._kinds = index, index.rules.kinds
        self._subject = None if subject is None else PageSubject(index, subject, document)
        self._page_entity = subject
        self._seen: set[int] = set()
        self._surnames: dict[str, int | None] = {}  # None where two people share one
        self._is_first = True
        if subject is not None:
            self._remember(subject, re.sub(r" \(.*", "", document.title))

    def link(
        self, text: str, linked: list[Linked], hits: list[Hit], new_paragraph: bool
    ) -> list[Linked]:
        """Add to a sentence's hyperlinks. Empty if nothing in it could be a relation's subject."""
        subject, is_first = self._subject, self._is_first
        self._is_first = False
        referred_to = subject and subject.may_be_meant(text, new_paragraph)
        has_surname = self._surnames and not self._surnames.keys().isdisjoint(
            _CAPITALISED.findall(text)
        )
        needed = self._always or is_first or linked or referred_to or has_surname
        if not (needed or self._names_a_subject(hits)):
            return []
        if is_first and subject:
            opening = subject.opening_name(text)
            linked += [opening] if opening and is_free(opening.start, opening.end, linked) else []
        self._link_names(text, linked, hits)
        if self._tagger and any(is_free(start, end, linked) for start, end, _ in hits):
            self._link_tagged(self._tagger, text, linked)
        surnames = len(self._surnames)
        for mention in linked:
            if mention.target not in self._seen and self._kinds[mention.type] not in MODIFIERS:
                self._remember(mention.target, text[mention.start : mention.end])
        if has_surname or len(self._surnames) > surnames:
            self._link_surnames(text, linked, hits)
        if subject and (reference := subject.reference(text, linked)):
            linked.append(reference)
        self._add_literals(text, linked)
        return sorted(linked, key=lambda mention: mention.start)

    def _names_a_subject(self, hits: list[Hit]) -> bool:
        for _, _, name in hits:
            if name.may_be_subject or (name.doubtful and not self._seen.isdisjoint(name.doubtful)):
                return True
        return False

    def _reading(self, text: str, hits: list[Hit], i: int) -> Reading | None:
        """What a name may stand for here, unless it is only a piece of a longer name."""
        start, end, name = hits[i]
        found = name.reading
        if name.doubtful and not self._seen.isdisjoint(name.doubtful):
            meanings = name.meanings
            if len(meanings) > 1:  # then only the page's own subject is let in
                meanings = tuple(
                    m for m in meanings if m in found.meanings or m.entity == self._page_entity
                )
            found = reading(self._index, text[start:end], meanings)
        if not found.meanings or text.startswith("$", end):
            return None
        if text[start].islower():
            in_idiom = text.startswith(("-to-", "-on"), end) or text.endswith("-to-", 0, start)
            return None if in_idiom else found
        open_left = i > 0 and 0 < start - hits[i - 1][1] <= len(" of the ")
        open_right = i + 1 < len(hits) and hits[i + 1][0] - end in (1, 2)
        if not name.is_modifier:
            open_left = open_left and hits[i - 1][2].is_modifier
            open_right = open_right and hits[i + 1][2].is_modifier
        end = with_closing_stop(text, start, end)
        return found if is_whole(text, start, end, open_left, open_right) else None

    def _link_names(self, text: str, linked: list[Linked], hits: list[Hit]) -> None:
        def settle(start: int, end: int, meaning: Meaning, way: Way) -> None:
            end = with_closing_stop(text, start, end)
            if is_free(start, end, linked):
                linked.append(Linked(start, end, meaning.type, meaning.entity, way))

        waiting = []
        for i, (start, end, _) in enumerate(hits):
            if not (found := self._reading(text, hits, i)):
                continue
            meanings, unique = found
            if text.startswith(",", end) and i + 1 < len(hits) and hits[i + 1][0] <= end + 2:
                meanings = self._placed(meanings, hits[i + 1][2])
                if not meanings:
                    continue
                unique = unique if unique in meanings else None
            known = [m for m in meanings if m.entity in self._seen]
            own = known and [m for m in known if m.entity == self._page_entity]
            owner = self._surnames.get(text[start:end])
            # A surname that is also a well-known place stays the place, but on the person's page.
            if not own and owner is not None:
                is_place = meanings[0].origin == LABEL and meanings[0].fame >= WELL_KNOWN
                if owner == self._page_entity or not is_place:
                    continue
            if own or (len(known) == 1 and (known[0].origin == LABEL or end - start > 2)):
                settle(start, end, (own or known)[0], "page" if own else "seen")
            elif unique and len(meanings) == 1:
                settle(start, end, unique, "unique")
            else:
                waiting.append((start, end, meanings, unique))
        if not waiting:
            return
        anchors = {
            m.target for m in linked if m.way != "unique" or self._kinds[m.type] not in MODIFIERS
        } | {self._page_entity}
        # A name with only one meaning anchors others too, so that two that the graph ties bear
        # each other out.
        likely = [
            unique or (len(meanings) == 1 and meanings[0]) for *_, meanings, unique in waiting
        ]
        anchors |= {m.entity for m in likely if m and self._kinds[m.type] not in MODIFIERS}
        context = [entity for entity in anchors if entity is not None]
        for start, end, meanings, unique in waiting:
            if neighbour := self._neighbour(meanings, context):
                settle(start, end, neighbour, "neighbour")
            elif unique:
                settle(start, end, unique, "unique")
            elif self._is_only_name(text, start, end, meanings):
                settle(start, end, meanings[0], "unique")

    def _is_only_name(self, text: str, start: int, end: int, meanings: tuple[Meaning, ...]) -> bool:
        """A little-known word is enough where its capital and a preposition show it is a name."""
        best = meanings[0]
        return (
            self._kinds[best.type] == "name"
            and (best.origin == LABEL or (text[start:end].isupper() and end - start > 3))
            and len(meanings) == 1
            and best.fame > 0
            and text.endswith(_BEFORE_NAMES, 0, start)
        )

    def _placed(self, meanings: tuple[Meaning, ...], following: Name) -> tuple[Meaning, ...]:
        """ "Belfast, Maine" is no Belfast that the graph puts somewhere else."""
        region = next(iter(following.reading.meanings), None)
        if not (region and self._is_place(region) and region.type != meanings[0].type):
            return meanings
        return tuple(m for m in meanings if not self._is_place(m) or self._may_lie_in(m, region))

    def _may_lie_in(self, place: Meaning, region: Meaning) -> bool:
        index = self._index
        known, around = index.neighbours(place.entity), index.neighbours(region.entity)
        if not known or region.entity in known or place.entity in around:
            return True
        # Two states share a country, so that settles it only where the place has no state.
        alike = [other for other in known if index.type(other) == region.type]
        if alike:
            return any(index.related(other, region.entity) for other in alike)
        return not around.isdisjoint(known)

    def _is_place(self, meaning: Meaning) -> bool:
        is_subject = meaning.type in self._index.rules.subject_types
        return self._kinds[meaning.type] == "name" and not is_subject

    def _link_tagged(self, tagger: str, text: str, linked: list[Linked]) -> None:
        """A tagger's span and type make a name sure enough if one entity of the type has it."""
        spans = [span for span in tagged(tagger, text) if is_free(span[0], span[1], linked)]
        names = self._index.names([text[start:end] for start, end, _ in spans])
        for (start, end, types), name in zip(spans, names, strict=True):
            fitting = (
                [m for m in self._index.meanings(name) if m.type in types] if name >= 0 else []
            )
            if len(fitting) == 1:
                linked.append(Linked(start, end, fitting[0].type, fitting[0].entity, "tagger"))

    def _neighbour(self, meanings: tuple[Meaning, ...], context: list[int]) -> Meaning | None:
        """The meaning that the graph ties most closely to the page's subject and the sentence."""
        best, best_support = None, 0
        neighbours = self._index.neighbours
        for rank, meaning in enumerate(meanings):
            entity, support = meaning.entity, 0
            points_back = rank < _MOST_CHECKED and (meaning.origin == LABEL or len(meanings) == 1)
            for other in context:
                if entity in neighbours(other) and (rank == 0 or not self._is_famous(other)):
                    support += 4 if other == self._page_entity else 2
                elif points_back and other in neighbours(entity) and not self._is_famous(other):
                    support += 1
            if support > best_support:
                best, best_support = meaning, support
        return best

    def _is_famous(self, entity: int) -> bool:
        """Much points to such an entity, a country say, so that tells little."""
        return entity != self._page_entity and self._index.fame(entity) >= 10 * WELL_KNOWN

    def _remember(self, entity: int, name: str) -> None:
        self._seen.add(entity)
        if self._kinds[self._index.type(entity)] != "person" or _NO_SURNAME.search(name):
            return
        _, *rest = _SUFFIX.sub("", name).split() or [""]
        if rest and _CAPITALISED.fullmatch(surname := rest[-1]):
            owner = self._surnames.setdefault(surname, entity)
            if owner not in (entity, self._page_entity):  # an article keeps it for its subject
                self._surnames[surname] = None

    def _link_surnames(self, text: str, linked: list[Linked], hits: list[Hit]) -> None:
        for word in _CAPITALISED.finditer(text):
            start, end = word.span()
            entity = self._surnames.get(word[0])
            if entity is None or not is_free(start, end, linked):
                continue
            in_longer_name = any(
                a <= start and end <= b and b - a > end - start for a, b, _ in hits
            )
            if particle := _PARTICLE.search(text, max(start - 9, 0), start):
                start = particle.start() if is_free(particle.start(), end, linked) else start
            if not in_longer_name and is_whole(text, start, end, False, False):
                linked.append(Linked(start, end, self._index.type(entity), entity, "short"))

    def _add_literals(self, text: str, linked: list[Linked]) -> None:
        rules = self._index.rules
        subjects = [m.target for m in linked if m.type in rules.subject_types]
        if not subjects:
            return
        # Numbers and URLs are worth looking for only where the graph has one to compare.
        wanted = {"date"}.union(*[self._index.facts(entity).literal_kinds for entity in subjects])
        for kind in literals.LITERAL_KINDS:
            if kind in wanted and (name := rules.type_of_kind.get(kind)):
                for start, end, value in literals.find(kind, text):
                    if is_free(start, end, linked):
                        linked.append(Linked(start, end, name, value, "literal"))
