"""`dsre.json`: how a model reads its input and decides, and how it was made."""

from pathlib import Path

import msgspec

from corpora.errors import DsreError
from sure_model.constraints import TypeCount
from sure_model.options import Settings, Style

FORMAT_VERSION = 1
MANIFEST = "dsre.json"
_MODEL_FILES = (
    *(MANIFEST, "schema.toml", "seen.safetensors", "README.md", "model.safetensors", "model-0"),
    *("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"),
)


class Stage(msgspec.Struct, frozen=True):
    """One run of `pretrain` or `finetune`."""

    command: str
    data: str
    rows: int
    dev_rows: int
    dev_f1: float | None
    best_epoch: int
    settings: Settings
    versions: dict[str, str]


class Manifest(msgspec.Struct, frozen=True):
    base_model: str
    style: Style
    templates: str | None
    max_length: int
    type_counts: tuple[TypeCount, ...] = ()
    constrained: bool = True
    threshold: float | None = None
    stages: tuple[Stage, ...] = ()
    format: int = FORMAT_VERSION


def check_output(folder: Path, overwrite: bool) -> None:
    """Refuse, before any work, a place where saving a model would destroy something."""
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    if not (folder / MANIFEST).is_file():
        raise DsreError(
            folder, "this holds something that is not a dsre model.", "Choose another -o."
        )
    if not overwrite:
        raise DsreError(
            folder, "a model is here already.", "Choose another -o, or add --overwrite."
        )
    for file in folder.iterdir():
        if not file.name.startswith(_MODEL_FILES):
            raise DsreError(
                file, "this is no part of the model, and would be lost.", "Move it, or change -o."
            )
