"""The settings that are left open, chosen so that they suit 50 rows and 70,000 alike."""

import math
from typing import Any

from msgspec.structs import replace
from torch import nn

from sure_model.options import Freeze, Settings
from sure_model.scorer import TrieScorer

# Scoring a dev row costs a third of training on one, so this spends a tenth of the time on dev.
_DEV_ROWS_PER_TRAINING_ROW = 0.3


def epochs_for(rows: int, knows_labels: bool = False) -> int:
    """A model that knows the labels needs half as many, and forgets less in them."""
    return min(max(round((25 if knows_labels else 50) / rows**0.3), 3), 20)


def completed(settings: Settings, rows: int, config: Any) -> Settings:
    epochs = settings.epochs or epochs_for(rows)
    batch_size = settings.batch_size or (8 if rows < 2_000 else 16 if rows < 20_000 else 32)
    # Wider models need smaller steps, and T5's weights are on a larger scale.
    rate = 6e-5 * (768 / config.d_model) ** 1.5 * (4 if config.model_type == "t5" else 1)
    warmup = settings.warmup_steps
    return replace(
        settings,
        epochs=epochs,
        batch_size=batch_size,
        learning_rate=settings.learning_rate or float(f"{min(rate, 3e-3):.1e}"),
        warmup_steps=min(epochs * math.ceil(rows / batch_size) // 10, 500)
        if warmup is None
        else warmup,
    )


def dev_epochs(epochs: int, rows: int, dev_rows: int) -> set[int]:
    """The epochs after which dev is scored: evenly spread, the last one always."""
    checks = max(round(_DEV_ROWS_PER_TRAINING_ROW * epochs * rows / dev_rows), 2)
    return {math.ceil(epochs * check / checks) for check in range(1, min(checks, 10**4) + 1)} | {
        epochs
    }


def rate_at(step: int, steps: int, settings: Settings) -> float:
    """Linear warm-up, then linear decay to zero."""
    peak, warmup = settings.learning_rate or 0.0, settings.warmup_steps or 0
    return peak * ((step + 1) / warmup if step < warmup else (steps - step) / (steps - warmup))


def trainable(scorer: TrieScorer, freeze: Freeze) -> dict[str, nn.Parameter]:
    """Freeze what is asked for, and return the other weights by name."""
    network = scorer.network.requires_grad_(True)
    embeddings = [module for module in network.modules() if isinstance(module, nn.Embedding)]
    frozen: list[nn.Module] = [m for m in embeddings if "Sinusoidal" in type(m).__name__]
    if freeze != "nothing":
        frozen += [*embeddings, network.lm_head]
    if freeze == "lower":  # no gradient then passes through the encoder's lower half at all
        blocks = scorer.encoder.blocks
        frozen += [block.module for block in blocks[: len(blocks) // 2]]
        frozen += [m for name, m in scorer.encoder.module.named_children() if "embed" in name]
    if freeze == "encoder":
        frozen.append(scorer.encoder.module)
    for module in frozen:
        module.requires_grad_(False)
    return {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
