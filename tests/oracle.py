"""Trie scoring the slow and obvious way: one full Hugging Face forward pass at every fork."""

import re

import torch


def fill(template, row):
    names = {"subj": row.subject, "obj": row.object}
    return re.sub(r"\{(subj|obj)\}", lambda match: names[match[1]], template)


@torch.no_grad()
def per_fork_probabilities(network, tokenizer, source, summaries):
    """The probability of each summary of the text `source`."""

    def tokens(text):
        return tokenizer(text, split_special_tokens=True)["input_ids"]

    def tensor(ids):
        return torch.tensor([ids], device=network.device)

    paths = [(network.config.decoder_start_token_id, *tokens(summary)) for summary in summaries]
    children = {}
    for path in paths:
        for depth in range(1, len(path)):
            children.setdefault(path[:depth], set()).add(path[depth])
    probabilities = [1 / paths.count(path) for path in paths]
    for prefix, options in children.items():
        if len(options) == 1:
            continue
        output = network(input_ids=tensor(tokens(source)), decoder_input_ids=tensor(prefix))
        shares = output.logits[0, -1, sorted(options)].float().softmax(0).tolist()
        share_of = dict(zip(sorted(options), shares, strict=True))
        for i, path in enumerate(paths):
            if path[: len(prefix)] == prefix:
                probabilities[i] *= share_of[path[len(prefix)]]
    return probabilities
