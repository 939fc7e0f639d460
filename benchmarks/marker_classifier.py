"""The usual alternative to SuRE: RoBERTa with typed markers (Zhou and Chen 2022).

It classifies from the states at the two opening markers. Like dsre, it keeps to the schema's types,
and takes its epoch and its calibration from dev.
"""

import math
from itertools import batched

import numpy as np
import torch
import transformers

from corpora.labelled import read_labelled
from corpora.normalise import fingerprint, normalise
from corpora.schema import load_schema
from sure_model import hardware
from sure_model.calibration import calibrate, held_out_answers, micro_f1
from sure_model.constraints import Constraints, count_types
from sure_model.verbalize import source_text

MODEL = "FacebookAI/roberta-base"
BATCH_ROWS, LEARNING_RATE, HEAD_LEARNING_RATE = 8, 4e-5, 5e-4


class Classifier(torch.nn.Module):
    def __init__(self, schema, constraints):
        super().__init__()
        self.schema, self.constraints = schema, constraints
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
        self.encoder = transformers.AutoModel.from_pretrained(MODEL, add_pooling_layer=False)
        self.encoder.embeddings.word_embeddings.requires_grad_(False)
        width = self.encoder.config.hidden_size
        self.head = torch.nn.Sequential(
            torch.nn.Linear(2 * width, width),
            torch.nn.ReLU(),
            torch.nn.Dropout(0.1),
            torch.nn.Linear(width, len(schema.labels)),
        )

    def forward(self, rows):
        """The rows go end to end in one sequence. Padding would add two thirds to their length."""
        device = self.encoder.device
        texts = [source_text(normalise(row), "punct", self.schema) for row in rows]
        inputs = self.tokenizer(texts, padding=True, truncation=True, return_tensors="pt")
        markers = [
            [inputs.char_to_token(row, text.index(marker)) for marker in ("@ *", "# ^")]
            for row, text in enumerate(texts)
        ]
        owners, places = inputs.to(device).attention_mask.nonzero().T
        markers = (places == 0).nonzero() + torch.tensor(markers, device=device)
        with torch.autocast(device.type, torch.bfloat16, enabled=hardware.uses_bf16(device)):
            [states] = self.encoder(
                input_ids=inputs.input_ids[owners, places][None],
                position_ids=places[None] + self.tokenizer.pad_token_id + 1,
                attention_mask=(owners[:, None] == owners)[None, None],
            ).last_hidden_state
            return self.head(states[markers].flatten(1)).float()

    @torch.no_grad()
    def probabilities(self, rows):
        self.eval()
        logits = torch.cat([self(part) for part in batched(rows, BATCH_ROWS)]).cpu()
        ruled_out = torch.from_numpy(~self.constraints.candidates(rows))
        return logits.masked_fill(ruled_out, -math.inf).softmax(1).numpy()


def scores(train_file, dev_file, test_file, seed, negative_share):
    transformers.set_seed(seed)
    schema, device = load_schema("tacred"), hardware.best_device()
    train, dev, test = (read_labelled(file, schema) for file in (train_file, dev_file, test_file))

    def labels(rows):
        return np.array([schema.labels.index(row.relation) for row in rows])

    model = Classifier(schema, Constraints(schema, count_types(train))).to(device)
    groups = [{"params": model.head.parameters(), "lr": HEAD_LEARNING_RATE}]
    optimizer = torch.optim.AdamW(
        [*groups, {"params": model.encoder.parameters()}], LEARNING_RATE, fused=True
    )
    epochs, batches = 10 if len(train) < 500 else 5, math.ceil(len(train) / BATCH_ROWS)
    steps = epochs * batches
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, steps // 10, steps)
    best_f1, best_weights, best_dev = -1, None, None
    for epoch in range(1, epochs + 1):
        model.train()
        for part in np.array_split(np.random.permutation(len(train)), batches):
            rows = [train[row] for row in part]
            gold = torch.from_numpy(labels(rows)).to(device)
            torch.nn.functional.cross_entropy(model(rows), gold).backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
        if epoch > epochs // 2:
            on_dev = model.probabilities(dev), labels(dev), schema
            if (f1 := micro_f1(held_out_answers(*on_dev), labels(dev), schema.negative)) >= best_f1:
                best_f1, best_dev = f1, on_dev
                best_weights = {name: w.clone() for name, w in model.state_dict().items()}
    model.load_state_dict(best_weights)
    on_test, seen = model.probabilities(test), {fingerprint(row.text) for row in train}

    def f1_at(share):
        answers = calibrate(*best_dev, share).decide(on_test, schema)
        return micro_f1(answers, labels(test), schema.negative, share)

    return {
        "micro_f1": f1_at(None),
        "reweighted_f1": f1_at(negative_share),
        "seen_sentences": sum(fingerprint(row.text) in seen for row in test),
    }
