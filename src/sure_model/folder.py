"""The model folder: a Hugging Face folder, plus what dsre needs to use it as it was trained."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
import torch
import transformers
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.schema import DEFAULT_SCHEMA, Schema, load_schema
from sure_model.card import model_card
from sure_model.hardware import uses_bf16
from sure_model.manifest import FORMAT_VERSION, MANIFEST, Manifest
from sure_model.stacks import FAMILIES

_SCHEMA, _SEEN = "schema.toml", "seen.safetensors"
_MODEL_FIX = "Give a model folder, or the hub name of a BART, PEGASUS or T5 model."


class Stored(NamedTuple):
    manifest: Manifest
    schema: Schema
    seen: np.ndarray


def read_stored(folder: Path) -> Stored | None:
    """dsre's part of a folder, or None for a hub name or a plain Hugging Face folder."""
    if not (folder / MANIFEST).is_file():
        return None
    try:
        fields = msgspec.json.decode((folder / MANIFEST).read_bytes(), type=dict[str, Any])
        if fields.get("format") != FORMAT_VERSION:
            raise DsreError(
                folder, f"model format {fields.get('format')} is unknown.", "Upgrade dsre."
            )
        manifest = msgspec.convert(fields, Manifest)
        seen = load_file(folder / _SEEN)["hashes"]
    except (msgspec.DecodeError, OSError, SafetensorError) as error:
        raise DsreError(folder, f"this model is damaged: {error}.", "Copy it again.") from None
    return Stored(manifest, load_schema(folder / _SCHEMA), seen)


def schema_of(model: PathArg | None, given: Schema | PathArg | None) -> Schema:
    """The schema that a model would be loaded with, so that files can be checked before it is."""
    stored = read_stored(Path(model)) if model and not given else None
    return stored.schema if stored else load_schema(given or DEFAULT_SCHEMA)


@contextmanager
def explained_loading(name: str, fix: str) -> Iterator[None]:
    """Around the calls that load a model from a folder or the hub."""
    if Path(name).exists() and not (Path(name) / "config.json").is_file():
        raise DsreError(name, "this is not a model folder: it has no config.json.", fix)
    if not Path(name).exists() and not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", name):
        raise DsreError(name, "no such folder.", fix)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        yield
    except DsreError:
        raise
    except Exception as error:  # a damaged file can come out of these libraries as anything
        found = "cannot load this model" if Path(name).exists() else "no such folder or hub model"
        detail = str(error).strip().partition("\n")[0]
        raise DsreError(name, f"{found} ({detail})", fix) from None


def read_network(name: str) -> tuple[Any, Any]:
    """The fp32 network and its tokenizer. Weights come from safetensors only, never a pickle."""
    with explained_loading(name, _MODEL_FIX):
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type not in FAMILIES:
            raise DsreError(name, f"dsre cannot score a {config.model_type!r} model.", _MODEL_FIX)
        network, report = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            name, dtype=torch.float32, use_safetensors=True, output_loading_info=True
        )
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
    # These two are computed, so checkpoints may leave them out.
    missing = [k for k in report["missing_keys"] if not re.search("logits_bias|embed_positions", k)]
    if missing or len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        lacking = f"the weights {min(missing)}" if missing else "its tokenizer files"
        raise DsreError(name, f"this model lacks {lacking}.", _MODEL_FIX)
    return network, tokenizer


def read_classifier(name: str, kind: Any, device: torch.device) -> tuple[Any, Any]:
    """The tokenizer and network of a model that is only asked, never trained."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(
        name, split_special_tokens=True, trust_remote_code=False
    )
    precision = torch.bfloat16 if uses_bf16(device) else torch.float32
    network = kind.from_pretrained(name, dtype=precision, use_safetensors=True)
    return tokenizer, network.to(device).eval()


def write(folder: Path, network: Any, tokenizer: Any, stored: Stored) -> None:
    network.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    save_file({"hashes": stored.seen}, folder / _SEEN)
    (folder / _SCHEMA).write_text(stored.schema.to_toml(), "utf-8")
    (folder / "README.md").write_text(model_card(stored.manifest, stored.schema), "utf-8")
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(stored.manifest)))
    for file in folder.glob("*.safetensors"):  # these are made readable by their owner alone
        shutil.copymode(folder / MANIFEST, file)
