"""Batches of similar length, so that little work is spent on padding."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch

# A classifier pads in every layer, so on a CPU its batches are as small as full speed allows.
_CLASSIFIER_TOKENS = {"cpu": 768, "mps": 4096, "cuda": 16384}


def by_length(lengths: Sequence[int], budget: int, least_length: int = 1) -> Iterator[np.ndarray]:
    """The rows' numbers, longest first, in batches that fill a budget of padded tokens."""
    order, start = np.argsort(np.negative(lengths), kind="stable"), 0
    while start < len(order):
        size = max(budget // max(lengths[int(order[start])], least_length), 1)
        yield order[start : start + size]
        start += size


def classifier_batches(
    tokenizer: Any, texts: Sequence[str | tuple[str, str]], most_tokens: int, device: torch.device
) -> Iterator[tuple[list[int], Any]]:
    """The numbers of some texts, and their input on the device."""
    if not texts:
        return
    cut = {"truncation": True, "max_length": most_tokens}
    lengths = tokenizer(list(texts), return_length=True, **cut)["length"]
    for rows in by_length(lengths, _CLASSIFIER_TOKENS[device.type]):
        inputs = tokenizer([texts[row] for row in rows], padding=True, return_tensors="pt", **cut)
        yield rows.tolist(), inputs.to(device)
