"""A pretrained entailment model's opinion of whether a sentence states a relation."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
import transformers

from corpora.errors import DsreError
from corpora.normalise import normalise
from corpora.progress import progress
from corpora.records import Instance
from corpora.schema import Schema
from sure_model import folder, hardware
from sure_model.batching import classifier_batches
from sure_model.verbalize import around_entities, as_format

_FIX = "Give the folder or hub name of a model that was trained on entailment, such as on MNLI."
_MOST_TOKENS, _CHARACTERS_AROUND = 256, 200
_AS_SUBJECT = {"his": "he", "him": "he", "her": "she", "its": "it"}


class Judge:
    def __init__(self, name: str) -> None:
        self._device = hardware.best_device()
        with folder.explained_loading(name, _FIX):
            labels = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False).id2label
            self._entails = np.array(
                [labels[n].lower().startswith("entail") for n in sorted(labels)]
            )
            if self._entails.sum() != 1:
                raise DsreError(name, "this model has no label for entailment.", _FIX)
            self._tokenizer, self._network = folder.read_classifier(
                name, transformers.AutoModelForSequenceClassification, self._device
            )

    def log_odds(self, rows: Sequence[Instance], schema: Schema) -> np.ndarray:
        """That each row's sentence entails the template of its label."""
        claims = {label: _claim(schema, label) for label in schema.labels}
        pairs = []
        for row in rows:
            row = normalise(around_entities(row, _CHARACTERS_AROUND))
            subject = _AS_SUBJECT.get(row.subject.lower(), row.subject)
            pairs.append((row.text, claims[str(row.relation)].format(subject, row.object)))
        distinct, found = sorted(set(pairs)), dict[tuple[str, str], float]()
        with (
            progress("Judging", len(distinct)) as bar,
            hardware.explained_memory_errors("Free some, or choose a smaller --judge."),
        ):
            for batch, inputs in classifier_batches(
                self._tokenizer, distinct, _MOST_TOKENS, self._device
            ):
                found.update(zip((distinct[n] for n in batch), self._judged(inputs), strict=True))
                bar.update(len(batch))
        return np.array([found[pair] for pair in pairs])

    @torch.no_grad()
    def _judged(self, inputs: Mapping[str, torch.Tensor]) -> np.ndarray:
        logits = self._network(**inputs).logits.float().cpu().numpy()
        others = np.logaddexp.reduce(logits[:, ~self._entails], axis=1)
        return np.asarray(logits[:, self._entails][:, 0] - others)


def _claim(schema: Schema, label: str) -> str:
    """The template less its type, as in "born in the city X": a sentence need not state that."""
    relation = schema.relations[label]
    template = relation.template
    for name in relation.object:
        for word in ("in", "on", "of"):
            template = template.replace(f" {word} the {schema.type_word(name)} {{", f" {word} {{")
    return as_format(template) + "."
