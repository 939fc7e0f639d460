"""`dsre.json`: how a model reads its input and decides, and how it was made."""

import re
from pathlib import Path

import msgspec

from corpora.errors import DsreError
from sure_model.calibration import Calibration
from sure_model.confidence import Confidence
from sure_model.constraints import TypeCount
from sure_model.options import Settings, Style

FORMAT_VERSION = 1
MANIFEST = "dsre.json"
_MODEL_FILE = re.compile(
    r"(dsre|config|generation_config|tokenizer|tokenizer_config)\.json|schema\.toml|README\.md"
    r"|(seen|model|model-\d+-of-\d+)\.safetensors|model\.safetensors\.index\.json|\.DS_Store"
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
    calibration: Calibration = Calibration()
    confidence: Confidence = Confidence()
    stages: tuple[Stage, ...] = ()
    format: int = FORMAT_VERSION


def check_output(folder: Path, overwrite: bool) -> None:
    """Refuse, before any work, a place where saving a model would destroy something."""
    if folder.resolve().is_mount() or folder.resolve() == Path.cwd():
        cause = "a model is moved into place whole, and this folder cannot be replaced."
        raise DsreError(folder, cause, f"Name one inside it, such as {folder / 'model'}.")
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
        if not _MODEL_FILE.fullmatch(file.name):
            raise DsreError(
                file, "this is no part of the model, and would be lost.", "Move it, or change -o."
            )
