"""Deciding what each name in a document stands for, by the most certain way that applies."""

import re
from collections.abc import Iterator

from corpora.records import Document
from kg_alignment import literals
from kg_alignment.boundaries import is_whole, with_closing_stop
from kg_alignment.index import ALIAS_NAME, DEMONYM, LABEL, Index, Meaning
from kg_alignment.mentions import Linked, Way, is_free
from kg_alignment.page_subject import PageSubject
from kg_alignment.tagger import tagged

_CAPITALISED = re.compile(r"[^\W\d_a-z][\w-]+")
_NO_SURNAME = re.compile(r" (?:of|the|[IVX]+)\b|,")
_MODIFIERS = ("noun", "demonym")  # these may stand right beside a name
_FAME_FOR_ONE_WORD = 20
_FAME_RATIO = 10
_MOST_CHECKED = 20


class Linker:
    """Links the sentences of one document, in order."""

    def __init__(
        self, index: Index, document: Document, subject: int | None, tagger: str | None
    ) -> None:
        self._tagger = tagger
        self._index, self._kinds = index, index.rules.kinds
        self._subject = None if subject is None else PageSubject(index, subject, document)
        self._page_entity = subject
        self._seen: set[int] = set()
        self._surnames: dict[str, int | None] = {}  # None where two people share one
        self._is_first = True
        if subject is not None:
            self._remember(subject, re.sub(r" \(.*", "", document.title))

    def link(
        self, text: str, linked: list[Linked], hits: list[tuple[int, int, int]], new_paragraph: bool
    ) -> list[Linked]:
        """Add to a sentence's hyperlinks. `hits` are the start, end and number of its names."""
        if self._is_first and self._subject:
            opening = self._subject.opening_name(text)
            linked += [opening] if opening and is_free(opening.start, opening.end, linked) else []
        self._is_first = False
        self._link_names(text, linked, list(self._whole_names(text, hits)))
        if self._tagger and any(is_free(start, end, linked) for start, end, _ in hits):
            self._link_tagged(self._tagger, text, linked)
        for mention in linked:
            if mention.target not in self._seen and self._kinds[mention.type] not in _MODIFIERS:
                self._remember(mention.target, text[mention.start : mention.end])
        if self._surnames:
            self._link_surnames(text, linked, hits)
        if self._subject and (reference := self._subject.reference(text, linked, new_paragraph)):
            linked.append(reference)
        self._add_literals(text, linked)
        return sorted(linked, key=lambda mention: mention.start)

    def _is_modifier(self, name: int) -> bool:
        meanings = self._index.meanings(name)
        return bool(meanings) and self._kinds[meanings[0].type] in _MODIFIERS

    def _whole_names(
        self, text: str, hits: list[tuple[int, int, int]]
    ) -> Iterator[tuple[int, int, tuple[Meaning, ...]]]:
        for i, (start, end, name) in enumerate(hits):
            if not (meanings := self._index.meanings(name)):
                continue
            if not text[start].islower():
                before = (
                    hits[i - 1] if i and 0 < start - hits[i - 1][1] <= len(" of the ") else None
                )
                after = hits[i + 1] if i + 1 < len(hits) and hits[i + 1][0] == end + 1 else None
                modifies = self._is_modifier(name)
                open_left = before is not None and (modifies or self._is_modifier(before[2]))
                open_right = after is not None and (modifies or self._is_modifier(after[2]))
                if not is_whole(text, start, end, open_left, open_right):
                    continue
            if meanings := self._plausible(text[start:end], meanings):
                yield start, with_closing_stop(text, start, end), meanings

    def _plausible(self, name: str, meanings: tuple[Meaning, ...]) -> tuple[Meaning, ...]:
        """A one-word alias, such as "Europe" for the EU or "Union", is mostly something else."""
        if not (name.istitle() and name.isalpha()):
            return meanings
        return tuple(
            m
            for m in meanings
            if m.origin != ALIAS_NAME
            or m.entity == self._page_entity
            or (m.entity in self._seen and len(meanings) == 1)
        )

    def _link_names(
        self, text: str, linked: list[Linked], names: list[tuple[int, int, tuple[Meaning, ...]]]
    ) -> None:
        def settle(start: int, end: int, meaning: Meaning, way: Way) -> None:
            if is_free(start, end, linked):
                linked.append(Linked(start, end, meaning.type, meaning.entity, way))

        waiting = []
        for start, end, meanings in names:
            known = [m for m in meanings if m.entity in self._seen]
            own = next((m for m in known if m.entity == self._page_entity), None)
            # A surname that is also a well-known place stays the place, but on the person's page.
            is_place = meanings[0].origin == LABEL and meanings[0].fame >= _FAME_FOR_ONE_WORD
            owner = self._surnames.get(text[start:end])
            if not own and owner is not None and (owner == self._page_entity or not is_place):
                continue
            if own or (len(known) == 1 and (known[0].origin == LABEL or end - start > 2)):
                settle(start, end, own or known[0], "page" if own else "seen")
            else:
                waiting.append((start, end, meanings, self._unique(text, start, end, meanings)))
        if not waiting:
            return
        anchors = {m.target for m in linked} | {self._page_entity}
        # A name with only one meaning anchors others too, so that two that the graph ties bear
        # each other out.
        likely = [
            unique or (len(meanings) == 1 and meanings[0]) for *_, meanings, unique in waiting
        ]
        anchors |= {m.entity for m in likely if m and self._kinds[m.type] not in _MODIFIERS}
        context = [entity for entity in anchors if entity is not None]
        for start, end, meanings, unique in waiting:
            if len(meanings) == 1 and unique:
                settle(start, end, unique, "unique")
            elif neighbour := self._neighbour(meanings, context):
                settle(start, end, neighbour, "neighbour")
            elif unique:
                settle(start, end, unique, "unique")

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
                if entity in neighbours(other):
                    support += 4 if other == self._page_entity else 2
                elif points_back and other in neighbours(entity) and not self._is_famous(other):
                    support += 1
            if support > best_support:
                best, best_support = meaning, support
        return best

    def _is_famous(self, entity: int) -> bool:
        """Much points to such an entity, a country say, so that tells little."""
        return entity != self._page_entity and self._index.fame(entity) >= 10 * _FAME_FOR_ONE_WORD

    def _unique(
        self, text: str, start: int, end: int, meanings: tuple[Meaning, ...]
    ) -> Meaning | None:
        """The meaning that a name has with no context, if one stands far above the others."""
        best = meanings[0]
        if best.origin == DEMONYM:
            return best
        if len(meanings) > 1 and best.fame < _FAME_RATIO * (meanings[1].fame + 1):
            return None
        kind, is_label = self._kinds[best.type], best.origin == LABEL
        if kind == "noun":
            return best if is_label and best.fame >= _FAME_FOR_ONE_WORD else None
        if " " in text[start:end]:
            return best if is_label or best.fame >= _FAME_FOR_ONE_WORD else None
        return best if is_label and kind != "person" and best.fame >= _FAME_FOR_ONE_WORD else None

    def _remember(self, entity: int, name: str) -> None:
        self._seen.add(entity)
        if self._kinds[self._index.type(entity)] != "person" or _NO_SURNAME.search(name):
            return
        _, *rest = re.sub(r" [JS]r\b.*", "", name).split() or [""]
        if rest and _CAPITALISED.fullmatch(surname := rest[-1]):
            owner = self._surnames.setdefault(surname, entity)
            if owner not in (entity, self._page_entity):  # an article keeps it for its subject
                self._surnames[surname] = None

    def _link_surnames(
        self, text: str, linked: list[Linked], hits: list[tuple[int, int, int]]
    ) -> None:
        if self._surnames.keys().isdisjoint(_CAPITALISED.findall(text)):
            return
        for word in _CAPITALISED.finditer(text):
            start, end = word.span()
            entity = self._surnames.get(word[0])
            if entity is None or not is_free(start, end, linked):
                continue
            in_longer_name = any(
                a <= start and end <= b and b - a > end - start for a, b, _ in hits
            )
            if not in_longer_name and is_whole(text, start, end, False, False):
                linked.append(Linked(start, end, self._index.type(entity), entity, "short"))

    def _add_literals(self, text: str, linked: list[Linked]) -> None:
        rules = self._index.rules
        subjects = [m.target for m in linked if m.type in rules.subject_types]
        if not subjects:
            return
        # Numbers and URLs are worth looking for only where the graph has one to compare.
        paths = {path for entity in subjects for path, _ in self._index.facts(entity).literals}
        wanted = {"date", *(rules.literal_kinds[path] for path in paths)}
        for kind in literals.LITERAL_KINDS:
            if kind in wanted and (name := rules.type_of_kind.get(kind)):
                for start, end, value in literals.find(kind, text):
                    if is_free(start, end, linked):
                        linked.append(Linked(start, end, name, value, "literal"))
