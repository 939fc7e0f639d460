"""Named-entity taggers: a Hugging Face model, or the user's spaCy pipeline."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
import transformers

from corpora.errors import DsreError
from kg_alignment.boundaries import with_closing_stop
from kg_alignment.tagger import load_tagger
from sure_model import folder, hardware
from sure_model.batching import classifier_batches

_FIX = "Give the folder or hub name of a token classifier with labels such as B-PER and I-PER."
_CORE = re.compile(r"(\w.*?)(?:['’]s)?[\s.,;:!?\"'”’)\]]*$")
_INITIALS = re.compile(r"(?:[A-Z]\.)+[A-Z]?")
_INSIDE_A_PERSON = re.compile(r"-| (?:bin|bint|ibn|de|da|del|van|van der|von) | [ae]l-")
_CAPITAL = re.compile(r"Washington, (?:DC|D\.?C?)")
_MOST_TOKENS = 512


class Tagged(NamedTuple):
    start: int
    end: int
    tag: str


Tagger = Callable[[Sequence[str]], list[list[Tagged]]]


def entities_of(doc: Any) -> list[Tagged]:
    """Of a spaCy `Doc`."""
    return [Tagged(entity.start_char, entity.end_char, entity.label_) for entity in doc.ents]


def spacy_tagger(name: str) -> Tagger:
    pipeline = load_tagger(name)
    return lambda sentences: [entities_of(doc) for doc in pipeline.pipe(sentences)]


class HubTagger:
    def __init__(self, name: str) -> None:
        self._device = hardware.best_device()
        with folder.explained_loading(name, _FIX):
            self._labels = transformers.AutoConfig.from_pretrained(
                name, trust_remote_code=False
            ).id2label
            if "O" not in self._labels.values():
                raise DsreError(name, "this model is no tagger: it lacks the label O.", _FIX)
            self._tokenizer, self._network = folder.read_classifier(
                name, transformers.AutoModelForTokenClassification, self._device
            )

    @torch.no_grad()
    def __call__(self, sentences: Sequence[str]) -> list[list[Tagged]]:
        found = {}
        for rows, inputs in classifier_batches(
            self._tokenizer, sentences, _MOST_TOKENS, self._device
        ):
            chosen = self._network(**inputs).logits.argmax(-1).tolist()
            for row, encoding, labels in zip(rows, inputs.encodings, chosen, strict=True):
                found[row] = _names(sentences[row], self._words(encoding, labels))
        return [found[row] for row in range(len(sentences))]

    def _words(self, encoding: Any, labels: list[int]) -> Iterator[Tagged]:
        """A word has the label of its first piece."""
        previous = None
        for word, label in zip(encoding.word_ids, labels, strict=True):
            if word is not None and word != previous:
                start, end = encoding.word_to_chars(word)
                yield Tagged(start, end, self._labels[label])
            previous = word


def _names(text: str, words: Iterable[Tagged]) -> list[Tagged]:
    """From words labelled B-PER, I-PER or O to whole names."""
    names: list[Tagged] = []
    for start, end, label in words:
        if label == "O":
            continue
        # A SentencePiece word takes in the space before it and the marks around it.
        if core := _CORE.search(text, start, end):
            start, end = core.span(1)
        place, tag = (label[0], label[2:]) if label[1:2] == "-" else ("I", label)
        gap = text[names[-1].end : start] if names else "?"
        same = bool(names) and names[-1].tag == tag
        # Taggers often begin anew, or change their mind, inside "U.S." or "O'Neill".
        in_initials = gap in ("", ".") and _INITIALS.fullmatch(text, names[-1].start, end)
        goes_on = gap in ("", ".") or (place in "IEL" and gap.isspace())
        in_person = tag.startswith("PER") and _INSIDE_A_PERSON.fullmatch(gap)
        in_capital = gap in (", ", ".", "") and _CAPITAL.fullmatch(text, names[-1].start, end)
        if in_initials or in_capital or (same and (goes_on or in_person)):
            names[-1] = names[-1]._replace(end=end)
        elif core:
            names.append(Tagged(start, end, tag))
    return [
        name._replace(end=with_closing_stop(text, name.start, name.end))
        for name in names
        if name.end - name.start > 1 and any(map(str.isalpha, text[name.start : name.end]))
    ]
