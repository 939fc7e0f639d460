"""The paper's comparison: write a summary, and take the template nearest to it by ROUGE-L."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from corpora.records import Instance
from sure_model.encoding import Source, padded
from sure_model.hardware import upload
from sure_model.model import Scored, SureModel


def rouge_l(summary: str, reference: str) -> float:
    """The F-measure of the longest common subsequence of words."""
    ours, theirs = (re.findall(r"\w+", text.lower()) for text in (summary, reference))
    common = [0] * (len(theirs) + 1)
    for word in ours:
        previous = common.copy()
        for i, other in enumerate(theirs, 1):
            common[i] = previous[i - 1] + 1 if word == other else max(previous[i], common[i - 1])
    return 2 * common[-1] / max(len(ours) + len(theirs), 1)


def match_summaries(model: SureModel, rows: Sequence[Instance], candidates: np.ndarray) -> Scored:
    """Each candidate's ROUGE-L with the generated summary; -1 for the other labels."""
    return model.in_shares("Generating", rows, candidates, partial(_match_window, model))


def _match_window(
    model: SureModel, sources: list[Source], candidates: np.ndarray, bar: Any
) -> np.ndarray:
    scores = np.full(candidates.shape, -1.0, np.float32)
    for batch in model.batches(sources):
        named, allowed = [sources[row].row for row in batch], candidates[batch]
        longest = model.encoder.paths(named, allowed).shape[1]
        summaries = _generate(model, [sources[row] for row in batch], longest)
        references = model.encoder.summaries(named, allowed)
        for (row, label), reference in zip(np.argwhere(allowed), references, strict=True):
            scores[batch[row], label] = rouge_l(summaries[row], reference)
        bar.update(len(batch))
    return scores


def _generate(model: SureModel, sources: list[Source], max_length: int) -> list[str]:
    tokens, filled = padded([source.tokens for source in sources])
    # A news summarizer's own settings would force a long summary with no repeated words.
    generated = model.scorer.network.generate(
        input_ids=upload(np.where(filled, tokens, model.tokenizer.pad_token_id), model.device),
        attention_mask=upload(filled, model.device).long(),
        num_beams=1,
        do_sample=False,
        min_length=0,
        max_length=max_length,
        no_repeat_ngram_size=0,
    )
    return list(model.tokenizer.batch_decode(generated, skip_special_tokens=True))
