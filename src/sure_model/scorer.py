"""One pass through encoder and decoder that gives every candidate's probability and both losses."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from sure_model.encoding import PAD, RowEncoder, Source, padded
from sure_model.hardware import upload
from sure_model.layers import Packed, pack
from sure_model.stacks import FAMILIES, Memory
from sure_model.trie import grow


class Batch(NamedTuple):
    """All that a pass needs, on the device. The fields are those of `trie.Forest`."""

    source: Packed
    tree: Packed
    labels: int
    cells: Tensor  # [path]: its flat index in [row, label]
    forks: Tensor
    children: Tensor
    choices: Tensor
    copies: Tensor
    gold_nodes: Tensor
    gold_next: Tensor
    gold_rows: Tensor


class Scores(NamedTuple):
    log_probabilities: Tensor  # [row, label]; minus infinity where the label is no candidate
    token_loss: Tensor  # [row]: mean cross-entropy over the gold summary, or 0 if none is given


def pack_sources(sources: Sequence[Source], device: torch.device) -> Packed:
    tokens, filled = padded([source.tokens for source in sources])
    return pack(tokens[filled], np.nonzero(filled)[1], filled, filled[:, None], device)


def make_batch(
    encoder: RowEncoder,
    sources: Sequence[Source],
    candidates: np.ndarray,
    device: torch.device,
    gold: np.ndarray | None = None,
) -> Batch:
    """`candidates` is [row, label]. With `gold` labels, the tree holds their whole summaries."""
    rows, labels = np.nonzero(candidates)
    paths = encoder.paths([source.row for source in sources], candidates)
    forest = grow(paths, rows, np.zeros(len(rows), bool) if gold is None else labels == gold[rows])
    return Batch(
        pack_sources(sources, device),
        pack(forest.tokens, forest.depths, forest.filled, forest.visible, device),
        candidates.shape[1],
        upload(np.flatnonzero(candidates), device),
        **{name: upload(getattr(forest, name), device) for name in Batch._fields[4:]},
    )


class TrieScorer(nn.Module):
    def __init__(self, network: Any) -> None:
        super().__init__()
        self.network = network
        family = FAMILIES[network.config.model_type]
        self.encoder, self.decoder = family(network.get_encoder()), family(network.get_decoder())

    def forward(self, batch: Batch) -> Scores:
        memory = Memory(self.encoder(batch.source), batch.source, batch.source.mask())
        states = self.decoder(batch.tree, memory)
        rows = len(batch.source.occupants)
        paths = self._path_scores(states, batch)
        table = paths.new_full((rows * batch.labels,), -torch.inf).index_copy(0, batch.cells, paths)
        return Scores(table.view(rows, -1), self._token_loss(states, batch, rows))

    def _output_bias(self) -> Tensor | None:
        bias = getattr(self.network, "final_logits_bias", None)
        return None if bias is None else bias[0]

    def _path_scores(self, states: Tensor, batch: Batch) -> Tensor:
        """Only the output rows of a fork's children are multiplied, and in fp32."""
        children = batch.children.clamp(min=0)
        vectors = functional.embedding(children, self.network.lm_head.weight)
        logits = (vectors * states.index_select(0, batch.forks).float()[:, None]).sum(-1)
        if (bias := self._output_bias()) is not None:
            logits = logits + bias[children]
        steps = logits.masked_fill(batch.children == PAD, -torch.inf).log_softmax(-1)
        taken = functional.pad(steps.flatten(), (1, 0)).index_select(0, batch.choices.flatten())
        # Summaries that differ only in what the tokenizer drops share their probability.
        return taken.view_as(batch.choices).sum(1) - batch.copies.log()

    def _token_loss(self, states: Tensor, batch: Batch, rows: int) -> Tensor:
        zeros = states.new_zeros(rows, dtype=torch.float32)
        if not len(batch.gold_nodes):
            return zeros
        gold_states = states.index_select(0, batch.gold_nodes)
        logits = functional.linear(gold_states, self.network.lm_head.weight, self._output_bias())
        losses = functional.cross_entropy(logits.float(), batch.gold_next, reduction="none")
        lengths = zeros.index_add(0, batch.gold_rows, torch.ones_like(losses))
        return zeros.index_add(0, batch.gold_rows, losses) / lengths
