"""Attention and dropout over packed tokens: no padding passes through a linear layer."""

from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from sure_model.hardware import upload

_NOISE_POOL = 1 << 24
_HIDDEN = -1e9  # finite, so that a padding slot that sees nothing gives no NaN


class Packed(NamedTuple):
    """The tokens of several sequences end to end, and the way to and from [row, slot]."""

    tokens: Tensor
    positions: Tensor
    slots: Tensor  # [token]: its flat index in [row, slot]
    occupants: Tensor  # [row, slot]: the token there, or any token for padding
    visible: Tensor  # [row, slot or 1, slot]

    def mask(self) -> Tensor:
        return torch.where(self.visible, 0.0, _HIDDEN)[:, None]

    def by_head(self, states: Tensor, heads: int) -> Tensor:
        spread = states.index_select(0, self.occupants.flatten())
        return spread.view(*self.occupants.shape, heads, -1).transpose(1, 2)


def pack(
    tokens: np.ndarray,
    positions: np.ndarray,
    filled: np.ndarray,
    visible: np.ndarray,
    device: torch.device,
) -> Packed:
    occupants = filled.cumsum().reshape(filled.shape) - 1
    arrays = (tokens, positions, np.flatnonzero(filled), occupants, visible)
    return Packed(*(upload(array, device) for array in arrays))


def attention(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, rate: float) -> Tensor:
    """Unscaled attention over [row, head, slot, size], with dropout at `rate`."""
    bias = bias.to(query.dtype)
    if query.device.type != "cpu":
        return functional.scaled_dot_product_attention(query, key, value, bias, rate, scale=1.0)
    # On sentence-length input, the CPU's fused kernel is slower than these three steps.
    return dropout((query @ key.transpose(2, 3)).add_(bias).softmax(-1), rate) @ value


def dropout(states: Tensor, rate: float) -> Tensor:
    """Drawing fresh noise on a CPU can cost more than the layer itself, so reuse a slice."""
    if not rate:
        return states
    if states.device.type != "cpu" or states.numel() > _NOISE_POOL // 2:
        return functional.dropout(states, rate)
    start = int(torch.randint(_NOISE_POOL - states.numel(), ()))
    return states * _noise(rate, states.dtype)[start : start + states.numel()].view(states.shape)


@cache
def _noise(rate: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(_NOISE_POOL, generator=torch.Generator().manual_seed(0)) >= rate
    return (kept / (1 - rate)).to(dtype)
