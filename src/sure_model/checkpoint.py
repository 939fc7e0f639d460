"""The state of an unfinished run, in one safetensors file that is replaced whole."""

import time
from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

from corpora.errors import DsreError
from corpora.outputs import staged
from sure_model.calibration import Calibration
from sure_model.confidence import Confidence

SECONDS_BETWEEN_SAVES = 120.0


class Position(msgspec.Struct):
    """How far a run has come. Data order and random state follow from the seed and the step."""

    step: int = 0
    cut: int = 0
    best_epoch: int = 0
    best_f1: float | None = None
    calibration: Calibration = Calibration()
    confidence: Confidence = Confidence()


@dataclass
class Checkpoint:
    path: Path
    run: str  # a digest of the model, data and settings
    weights: dict[str, nn.Parameter]
    optimizer: torch.optim.Optimizer
    position: Position = field(default_factory=Position)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    _saved_at: float = field(default_factory=time.monotonic)

    def save_if_due(self) -> None:
        if time.monotonic() - self._saved_at < SECONDS_BETWEEN_SAVES:
            return
        tensors = {f"best/{name}": weight for name, weight in self.best_weights.items()}
        for name, weight in self.weights.items():
            tensors[f"weight/{name}"] = weight.detach()
            tensors |= {f"{key}/{name}": v for key, v in self.optimizer.state[weight].items()}
        position = msgspec.json.encode(self.position).decode()
        with staged(self.path) as draft:
            save_file(tensors, draft, {"run": self.run, "position": position})
        self._saved_at = time.monotonic()

    def resume(self, overwrite: bool) -> None:
        """With `overwrite`, another run's checkpoint is passed over, and in time replaced."""
        if not self.path.exists():
            return
        fix = "Delete it to start afresh, or choose another -o."
        try:
            with safe_open(self.path, "pt") as file:
                metadata = file.metadata() or {}
                if metadata.get("run") != self.run:
                    if overwrite:
                        return
                    raise DsreError(
                        self.path.parent,
                        "this holds an unfinished run with another model, other data or settings.",
                        "Repeat that run's command to finish it, or add --overwrite to drop it.",
                    )
                tensors = {key: file.get_tensor(key) for key in file.keys()}  # noqa: SIM118
        except (SafetensorError, OSError) as error:
            raise DsreError(
                self.path.parent, f"the checkpoint is damaged ({error}).", fix
            ) from None
        self.position = msgspec.json.decode(metadata["position"], type=Position)
        for key, tensor in tensors.items():
            part, name = key.split("/", 1)
            weight = self.weights[name]
            if part == "weight":
                weight.data.copy_(tensor)
            elif part == "best":
                self.best_weights[name] = tensor.clone()
            else:
                self.optimizer.state[weight][part] = tensor.to(weight.device, copy=True)
