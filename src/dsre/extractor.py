"""From documents to triples: sentences, their mentions, the pairs worth scoring, the scores."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import batched
from typing import NamedTuple, TypedDict

import numpy as np
from msgspec.structs import replace

from corpora.documents.plain import unwrapped
from corpora.documents.wikitext import as_prose
from corpora.errors import DsreError
from corpora.files import PathArg, Paths
from corpora.progress import log
from corpora.records import Document, Instance, Mention
from dsre.choosing import Claim, consistent, pairs_of
from dsre.defaults import TAGGER
from dsre.mentions.finder import Finder
from dsre.mentions.graph import KnownGraph
from dsre.mentions.taggers import HubTagger, Tagged, Tagger, spacy_tagger
from dsre.records import Triple
from kg_alignment import sentences
from kg_alignment.corpus import MOST_CHARACTERS, MOST_NAMES
from kg_alignment.mentions import Linked
from sure_model.confidence import log_odds
from sure_model.model import SureModel

_SENTENCES_AT_ONCE = {"cpu": 256, "mps": 512, "cuda": 2048}


class MentionOptions(TypedDict, total=False):
    """Where mentions come from. `dsre extract --help` describes these."""

    tagger: PathArg | None
    spacy_model: PathArg | None
    kg: Paths | None


class Given(NamedTuple):
    document: Document  # its `id` is what its triples will name
    entities: list[Tagged] | None = None  # if it was tagged already


class _Sentence(NamedTuple):
    document: str
    start: int
    text: str
    linked: list[Linked]
    tagged: list[Tagged] | None


def check_threshold(threshold: float) -> None:
    if not 0 <= threshold <= 1:
        raise DsreError("threshold", f"{threshold} is out of range.", "Give one from 0 to 1.")


class Extractor:
    def __init__(self, sure: SureModel, options: MentionOptions) -> None:
        if options.get("tagger") and options.get("spacy_model"):
            raise DsreError(None, "Both a tagger and a spaCy model are named.", "Leave one out.")
        if sure.schema.no_relation is None:
            raise DsreError(
                None,
                f"The schema {sure.schema.name!r} has no label for no relation, so every pair in"
                " raw text would give a triple.",
                "Train with a schema that sets no_relation, on rows that include it.",
            )
        self._sure, self._options, self._finder = sure, options, Finder(sure.schema)
        self._relations = cache(self._allowed)
        self.counts: Counter[str] = Counter()
        kg = options.get("kg")
        self._graph = KnownGraph(kg, sure.schema) if kg else None
        if not kg and (lacking := self._finder.unfindable()):
            log.warning(
                f"The usual taggers find no mention of the type {', '.join(lacking)}. Add --kg, or"
                " give the type `tags` or `words` in the schema and name that with --schema."
            )

    @cached_property
    def tagger(self) -> Tagger:
        if name := self._options.get("spacy_model"):
            return spacy_tagger(str(name))
        return HubTagger(str(self._options.get("tagger") or TAGGER))

    def triples(self, documents: Iterable[Given], threshold: float) -> Iterator[Triple]:
        """In the order of the text, a batch of sentences at a time."""
        check_threshold(threshold)
        stream = (sentence for given in documents for sentence in self._sentences(*given))
        for batch in batched(stream, _SENTENCES_AT_ONCE[self._sure.device.type]):
            untagged = [sentence.text for sentence in batch if sentence.tagged is None]
            tags = iter(self.tagger(untagged) if untagged else ())
            pairs = [self._pairs(s, next(tags) if s.tagged is None else s.tagged) for s in batch]
            for sentence, claims in zip(batch, self._claims(batch, pairs), strict=True):
                for claim in consistent(claims):
                    if (score := self._sure.manifest.confidence.of(claim.log_odds)) >= threshold:
                        self.counts["triples"] += 1
                        yield self._triple(sentence, claim, score)

    def _sentences(self, document: Document, entities: list[Tagged] | None) -> Iterator[_Sentence]:
        name, offset = str(document.id), document.start
        self.counts["documents"] += not offset
        if document.wikitext:
            document = as_prose(document)
        else:
            document = replace(document, text=unwrapped(document.text))
        links = self._graph.links(document) if self._graph else {}
        starts = [entity.start for entity in entities or ()]
        for start, end in sentences.split(document.text):
            self.counts["sentences"] += 1
            if end - start > MOST_CHARACTERS:
                self.counts["too_long"] += 1
                continue
            tagged = entities and [
                Tagged(first - start, last - start, tag)
                for first, last, tag in entities[
                    bisect_left(starts, start) : bisect_left(starts, end)
                ]
                if last <= end
            ]
            text = document.text[start:end]
            yield _Sentence(name, offset + start, text, links.get(start, []), tagged)

    def _pairs(self, sentence: _Sentence, tagged: list[Tagged]) -> list[tuple[Linked, Linked]]:
        mentions = self._finder.mentions(sentence.text, tagged, sentence.linked)
        if len(mentions) > MOST_NAMES:
            self.counts["too_many_names"] += 1
            return []
        return pairs_of(sentence.text, mentions, lambda *types: bool(self._relations(*types).any()))

    def _allowed(self, subj_type: str, obj_type: str) -> np.ndarray:
        """[label]: whether it is a relation that may hold."""
        schema = self._sure.schema
        allowed = set(schema.allowed(subj_type, obj_type, strict=True)) - {schema.no_relation}
        return np.array([label in allowed for label in schema.labels])

    def _claims(
        self, batch: Sequence[_Sentence], pairs: list[list[tuple[Linked, Linked]]]
    ) -> Iterator[list[Claim]]:
        """For each sentence, the best relation of each of its pairs."""
        schema = self._sure.schema

        def plain(mention: Linked) -> Mention:
            return Mention(mention.start, mention.end, mention.type if schema.types else None)

        rows = [
            Instance(sentence.document, sentence.text, plain(subj), plain(obj))
            for sentence, own in zip(batch, pairs, strict=True)
            for subj, obj in own
        ]
        self.counts["pairs"] += len(rows)
        raw = self._sure.score(rows, quiet=True).probabilities
        scored = iter(self._sure.manifest.calibration.corrected(raw, schema))
        for own in pairs:
            claims = []
            for subj, obj in own:
                scores = next(scored)
                relations = scores * self._relations(subj.type, obj.type)
                if relations.any():
                    odds = float(log_odds(relations.max(), scores[schema.negative]))
                    claims.append(Claim(subj, obj, schema.labels[relations.argmax()], odds))
            yield claims

    def _triple(self, sentence: _Sentence, claim: Claim, score: float) -> Triple:
        (subj, obj, relation, _), graph = claim, self._graph
        return Triple(
            subject=sentence.text[subj.start : subj.end],
            relation=relation,
            object=sentence.text[obj.start : obj.end],
            score=round(score, 6),
            sentence=sentence.text,
            document=sentence.document,
            sentence_start=sentence.start,
            subj_start=subj.start,
            subj_end=subj.end,
            obj_start=obj.start,
            obj_end=obj.end,
            subj_type=subj.type,
            obj_type=obj.type,
            subj_id=graph.id_of(subj) if graph else None,
            obj_id=graph.id_of(obj) if graph else None,
            in_graph=graph.has(subj, relation, obj) if graph else None,
        )
