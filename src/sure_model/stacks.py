"""The encoder and decoder of BART, PEGASUS and T5, run on packed tokens and on trees.

The weights stay in the Hugging Face modules. Their own `forward` is not used, because it pads
every layer and ignores the decoder's position ids.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from sure_model.layers import Packed, attention, dropout


class Attention(NamedTuple):
    query: nn.Module
    key: nn.Module
    value: nn.Module
    out: nn.Module
    heads: int
    scale: float
    rate: float


class Block(NamedTuple):
    module: nn.Module
    own: Attention
    cross: Attention | None
    feed_forward: Callable[[Tensor], Tensor]
    norms: list[nn.Module]  # one for each sublayer


class Memory(NamedTuple):
    """What a decoder reads of the encoder."""

    states: Tensor
    layout: Packed
    mask: Tensor


class Stack(ABC):
    """An encoder or a decoder. A family says where its weights are and how it embeds."""

    norm_first: bool
    blocks: list[Block]
    dropout_rate: float

    def __init__(self, module: Any) -> None:
        self.module = module

    @abstractmethod
    def embed(self, layout: Packed) -> Tensor: ...

    @abstractmethod
    def finish(self, states: Tensor) -> Tensor: ...

    def bias(self, layout: Packed) -> Tensor:
        return layout.mask()

    def __call__(self, layout: Packed, memory: Memory | None = None) -> Tensor:
        states, bias = self._drop(self.embed(layout), self.dropout_rate), self.bias(layout)
        for block in self.blocks:
            sublayers: list[Callable[[Tensor], Tensor]] = [
                partial(self._attend, block.own, layout, bias, None)
            ]
            if block.cross and memory:
                sublayers.append(partial(self._attend, block.cross, layout, memory.mask, memory))
            for sublayer, norm in zip([*sublayers, block.feed_forward], block.norms, strict=True):
                update = sublayer(norm(states) if self.norm_first else states)
                states = states + self._drop(update, self.dropout_rate)
                states = states if self.norm_first else norm(states)
        return self.finish(states)

    def _attend(
        self, layer: Attention, layout: Packed, bias: Tensor, memory: Memory | None, states: Tensor
    ) -> Tensor:
        read, read_layout = (memory.states, memory.layout) if memory else (states, layout)
        mixed = attention(
            layout.by_head(layer.query(states).mul_(layer.scale), layer.heads),
            read_layout.by_head(layer.key(read), layer.heads),
            read_layout.by_head(layer.value(read), layer.heads),
            bias,
            layer.rate if self.module.training else 0.0,
        )
        packed = mixed.transpose(1, 2).flatten(2).flatten(0, 1).index_select(0, layout.slots)
        output: Tensor = layer.out(packed)
        return output

    def _drop(self, states: Tensor, rate: float) -> Tensor:
        return dropout(states, rate) if self.module.training else states


class BartStack(Stack):
    norm_first = False

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.dropout_rate = module.dropout
        self.blocks = [self._block(layer) for layer in module.layers]

    def _block(self, layer: Any) -> Block:
        def weights(of: Any) -> Attention:
            projections = (of.q_proj, of.k_proj, of.v_proj, of.out_proj)
            return Attention(*projections, of.num_heads, of.scaling, of.dropout)

        def feed_forward(states: Tensor) -> Any:
            wide = layer.activation_fn(layer.fc1(states))
            return layer.fc2(self._drop(wide, layer.activation_dropout))

        norms, cross = [layer.self_attn_layer_norm, layer.final_layer_norm], None
        if hasattr(layer, "encoder_attn"):
            cross = weights(layer.encoder_attn)
            norms.insert(1, layer.encoder_attn_layer_norm)
        return Block(layer, weights(layer.self_attn), cross, feed_forward, norms)

    def embed(self, layout: Packed) -> Any:
        table = self.module.embed_positions
        positions = table.weight.index_select(0, layout.positions + table.offset)
        return self.module.layernorm_embedding(self.module.embed_tokens(layout.tokens) + positions)

    def finish(self, states: Tensor) -> Tensor:
        return states


class PegasusStack(BartStack):
    norm_first = True

    def embed(self, layout: Packed) -> Any:
        positions = self.module.embed_positions.weight.index_select(0, layout.positions)
        return self.module.embed_tokens(layout.tokens) * self.module.embed_scale + positions

    def finish(self, states: Tensor) -> Any:
        return self.module.layer_norm(states)


class T5Stack(Stack):
    norm_first = True

    def __init__(self, module: Any) -> None:
        super().__init__(module)
        self.dropout_rate = module.config.dropout_rate
        self.blocks = [self._block(block) for block in module.block]

    def _block(self, block: Any) -> Block:
        def weights(of: Any) -> Attention:
            return Attention(of.q, of.k, of.v, of.o, of.n_heads, 1.0, of.dropout)

        own, *cross, feed_forward = block.layer
        return Block(
            block,
            weights(own.SelfAttention),
            weights(cross[0].EncDecAttention) if cross else None,
            feed_forward.DenseReluDense,
            [layer.layer_norm for layer in block.layer],
        )

    def embed(self, layout: Packed) -> Any:
        return self.module.embed_tokens(layout.tokens)

    def bias(self, layout: Packed) -> Tensor:
        slots = layout.occupants.shape[1]  # no position reaches this
        table: Tensor = self.module.block[0].layer[0].SelfAttention.compute_bias(slots, slots)
        if self.module.is_decoder:  # in a tree, distance is a difference of depths
            depths = layout.positions[layout.occupants]
            pairs = depths[:, :, None] * slots + depths[:, None, :]
            picked = torch.index_select(table[0].flatten(1), 1, pairs.flatten())
            table = picked.view(-1, *pairs.shape).transpose(0, 1)
        return (table + layout.mask()).contiguous()

    def finish(self, states: Tensor) -> Tensor:
        states = self._drop(self.module.final_layer_norm(states), self.dropout_rate)
        if self.module.is_decoder and self.module.config.scale_decoder_outputs:
            return states * float(self.module.config.d_model**-0.5)
        return states


FAMILIES: dict[str, type[Stack]] = {"bart": BartStack, "pegasus": PegasusStack, "t5": T5Stack}
