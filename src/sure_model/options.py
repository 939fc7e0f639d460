"""The choices that users can make. Imports nothing heavy, so that `--help` can list them."""

from typing import Any, Literal, get_args

import msgspec

from corpora.errors import DsreError, choices

Style = Literal[
    "verbalize",
    "marker",
    "typed-marker",
    "punct",
    "verbalize+marker",
    "verbalize+typed-marker",
    "verbalize+punct",
]
Loss = Literal["token", "fork", "both"]
Freeze = Literal["nothing", "embeddings", "lower", "encoder"]
Precision = Literal["auto", "fp32", "bf16"]
Method = Literal["trie", "generate"]
Preset = Literal["paper-full", "paper-low-resource"]

DEFAULT_STYLE: Style = "punct"
DEFAULT_MAX_LENGTH = 256
GPU_MODEL = "facebook/bart-large-cnn"
CPU_MODEL = "facebook/bart-base"


class Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """How to train. What is None is chosen from the size of the data and of the model."""

    epochs: int | None = None
    batch_size: int | None = None
    accumulate: int = 1  # a batch is taken in this many passes, to save memory
    learning_rate: float | None = None
    warmup_steps: int | None = None
    weight_decay: float = 0.01
    loss: Loss = "token"
    freeze: Freeze = "lower"
    seed: int = 0


_PAPER: dict[str, Any] = {
    "weight_decay": 5e-6,
    "accumulate": 2,
    "loss": "token",
    "freeze": "nothing",
}
PAPER_STYLE: Style = "verbalize"
PRESETS: dict[str, dict[str, Any]] = {
    "paper-full": _PAPER | {"learning_rate": 1e-4, "epochs": 20, "warmup_steps": 1000},
    "paper-low-resource": _PAPER | {"learning_rate": 1e-5, "epochs": 100, "warmup_steps": 0},
}


def check_choice(option: str, value: str, kind: Any) -> None:
    if value not in get_args(kind):
        raise DsreError(option, f"{value!r} is unknown.", choices(value, get_args(kind)))


def check_positive(option: str, value: float | None) -> None:
    if value is not None and not value > 0:
        raise DsreError(option, f"{value} is not above 0.", "Give a positive number.")


def check_share(share: float | None) -> None:
    if share is not None and not 0 <= share < 1:
        raise DsreError("negative share", f"{share} is out of range.", "Give 0 to 0.99.")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**32:
        raise DsreError("seed", f"{seed} is out of range.", "Give one from 0 to 2^32 - 1.")


def settings_from(preset: Preset | None, **given: Any) -> Settings:
    """The defaults, under the preset, under whatever is given and not None."""
    if preset:
        check_choice("preset", preset, Preset)
    values = PRESETS.get(preset or "", {}) | {k: v for k, v in given.items() if v is not None}
    try:
        settings = msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        raise DsreError("training settings", f"{error}.", "See `dsre finetune --help`.") from None
    for name in ("epochs", "batch_size", "accumulate", "learning_rate"):
        check_positive(name, values.get(name))
    check_seed(settings.seed)
    return settings
