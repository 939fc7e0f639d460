"""Other ways to find wrong labels. Each returns a score for every row, and how many it scored."""

import numpy as np
import torch
import transformers
from cleanlab.rank import get_label_quality_scores
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_predict

from corpora.labelled import read_labelled
from corpora.normalise import normalise
from dsre import database
from dsre.noise import fast
from sure_model import hardware
from sure_model.verbalize import as_format

ENTAILMENT_MODEL = "facebook/bart-large-mnli"


def with_cleanlab(db):
    """Out-of-sample probabilities of a logistic regression on the fast probe's features."""
    with database.opened(db) as connection:
        schema = database.stored_schema(connection)
        evidence = fast.gather(connection, schema, [], 1, 0, plain=True)
    labels = np.unique(evidence.labels, return_inverse=True)[1]
    probabilities = cross_val_predict(
        LogisticRegression(max_iter=300),
        evidence.features.astype(float),
        labels,
        cv=KFold(5, shuffle=True, random_state=0),
        method="predict_proba",
    )
    return get_label_quality_scores(labels, probabilities), len(labels)


@torch.no_grad()
def entailment(file, schema, wanted):
    """The probability that the sentence entails the template, in batches of similar length."""
    device = hardware.best_device()
    kind = torch.bfloat16 if hardware.uses_bf16(device) else torch.float32
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENTAILMENT_MODEL)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(
        ENTAILMENT_MODEL, dtype=kind
    ).to(device)
    pairs = [
        (
            row.text,
            as_format(schema.relations[row.relation].template).format(row.subject, row.object)
            + ".",
        )
        for row in map(normalise, read_labelled(file, schema))
    ]
    order = sorted(np.flatnonzero(wanted), key=lambda row: len("".join(pairs[row])))
    scores = np.zeros(len(pairs))
    for rows in np.array_split(order, len(order) // 24):
        inputs = tokenizer([pairs[row] for row in rows], padding=True, return_tensors="pt")
        logits = network(**inputs.to(device), use_cache=False).logits.float()
        scores[rows] = logits.softmax(1)[:, network.config.label2id["entailment"]].cpu()
    return scores, len(order)
