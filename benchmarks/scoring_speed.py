"""Rows scored a second: dsre against the paper's method, teacher forcing, and the encoder alone.

    python -m benchmarks.scoring_speed --data DATA/gold/kbp/dev.json

Every contender gets the same input text and candidates, and its time includes tokenizing.
"""

import argparse
import tempfile
from functools import partial

import numpy as np
import torch
from transformers.modeling_outputs import BaseModelOutput

from benchmarks import common
from sure_model.model import SureModel
from sure_model.scorer import pack_sources
from sure_model.verbalize import source_text
from tests.oracle import per_fork_probabilities


def texts_of(model, rows, candidates):
    rows = [source.row for source in model.encoder.sources(rows)]
    return [
        (
            source_text(row, model.manifest.style, model.schema),
            model.encoder.summaries([row], c[None]),
        )
        for row, c in zip(rows, candidates, strict=True)
    ]


def papers_method(model, rows, candidates):
    for source, summaries in texts_of(model, rows, candidates):
        per_fork_probabilities(model.scorer.network, model.tokenizer, source, summaries)


def teacher_forcing(model, rows, candidates):
    """Sorted by length, the encoder run once for a row, and every candidate's likelihood."""
    network, texts = model.scorer.network, texts_of(model, rows, candidates)
    texts = sorted((text for text in texts if len(text[1]) > 1), key=lambda text: len(text[0]))
    tokenize = partial(model.tokenizer, padding=True, return_tensors="pt")
    sequences = 32 if model.device.type == "cpu" else 2048
    size = max(round(sequences / candidates.sum(axis=1).mean()), 1)
    scores = []
    with torch.no_grad(), model.autocast():
        for start in range(0, len(texts), size):
            sources, summaries = zip(*texts[start : start + size], strict=True)
            inputs = tokenize(list(sources)).to(model.device)
            targets = tokenize([text for group in summaries for text in group]).to(model.device)
            owner = torch.tensor([i for i, group in enumerate(summaries) for _ in group]).to(
                model.device
            )
            states = network.get_encoder()(inputs.input_ids, inputs.attention_mask)[0]
            logits = network(
                encoder_outputs=BaseModelOutput(states[owner]),
                attention_mask=inputs.attention_mask[owner],
                decoder_input_ids=network.prepare_decoder_input_ids_from_labels(targets.input_ids),
                use_cache=False,
            ).logits
            taken = logits.gather(2, targets.input_ids[..., None])[..., 0] - logits.logsumexp(2)
            scores.append((taken * targets.attention_mask).sum(1))
    return torch.cat(scores).cpu()


def encoder_alone(model, rows, candidates):
    """dsre's own encoder, which pads nothing, so that the limit is a hard one."""
    sources = model.encoder.sources(
        [r for r, c in zip(rows, candidates, strict=True) if c.sum() > 1]
    )
    with torch.no_grad(), model.autocast():
        for batch in model.batches(sources):
            model.scorer.encoder(pack_sources([sources[row] for row in batch], model.device))


def compare(title, model, baseline, rows, constrained):
    """Both take the same rows in turn, twice, and each keeps its better time."""
    candidates = model.candidates(rows, constrained)
    contenders = [
        partial(baseline, model, rows, candidates),
        partial(model.score, rows, candidates),
    ]
    theirs, ours = np.min([[common.timed(work) for work in contenders] for _ in range(2)], 0)
    rates = f"{len(rows) / theirs:.2f} | {len(rows) / ours:.1f}"
    print(f"| {title} | {len(rows)} | {rates} | {theirs / ours:.2f}x |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    common.add_model_options(parser, rows=128)
    parser.add_argument("--style", help="by default dsre's own")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        model = SureModel.load(common.model_name(options, scratch), style=options.style)
        rows = common.first_rows(options.data, model, options.rows)
        model.score(rows[:8])
        common.print_machine(model)
        print("| Baseline | Rows | Its rows/s | dsre's rows/s | Ratio |\n|---|---|---|---|---|")
        few = rows[: 32 if model.device.type == "cpu" else 256]
        compare("The paper's method, fp32, type-constrained", model, papers_method, few, True)
        compare("Teacher forcing, type-constrained", model, teacher_forcing, rows, True)
        compare("Teacher forcing, all 42", model, teacher_forcing, rows[: len(rows) // 8], False)
        compare("The encoder alone, type-constrained", model, encoder_alone, rows, True)


if __name__ == "__main__":
    main()
