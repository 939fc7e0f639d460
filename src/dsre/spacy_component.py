"""`nlp.add_pipe("dsre")`. spaCy finds it by an entry point, so torch loads only when it is used."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Self

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from corpora.errors import DsreError
from corpora.records import Document
from dsre.defaults import THRESHOLD
lazy from dsre.extractor import Given
lazy from dsre.mentions.taggers import entities_of
lazy from dsre.prediction import Model, load

Doc.set_extension("relations", default=None, force=True)


class RelationExtractor:
    """Uses `doc.ents` where an earlier component has set them, and else dsre's own tagger."""

    def __init__(self, model: str | None, threshold: float, tagger: str | None) -> None:
        self._source, self._threshold, self._tagger = model, threshold, tagger

    @cached_property
    def model(self) -> Model:
        if not self._source:
            fix = 'Add it as nlp.add_pipe("dsre", config={"model": "DIR"}).'
            raise DsreError(None, "The dsre component has no model.", fix)
        return load(self._source)

    def __getstate__(self) -> dict[str, object]:
        """Each process of `nlp.pipe(n_process=...)` loads the model for itself."""
        return {name: value for name, value in vars(self).items() if name != "model"}

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        extractor = self.model.extractor({"tagger": self._tagger})
        for docs in minibatch(stream, batch_size):
            given = []
            for number, doc in enumerate(docs):
                entities = entities_of(doc) if doc.has_annotation("ENT_IOB") else None
                given.append(Given(Document("", doc.text, id=str(number)), entities))
                doc._.relations = []
            for triple in extractor.triples(given, self._threshold):
                fields = asdict(triple)  # plain values, which DocBin can store
                docs[int(fields.pop("document"))]._.relations.append(fields)
            yield from docs

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        """The model is copied, so that the saved pipeline does not need the original folder."""
        self.model.sure.save(Path(path) / "model")

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        self._source = str(Path(path).resolve() / "model")
        vars(self).pop("model", None)
        return self


@Language.factory(
    "dsre",
    default_config={"model": None, "threshold": THRESHOLD, "tagger": None},
    assigns=["doc._.relations"],
)
def make_component(
    nlp: Language, name: str, model: str | None, threshold: float, tagger: str | None
) -> RelationExtractor:
    return RelationExtractor(model, threshold, tagger)
