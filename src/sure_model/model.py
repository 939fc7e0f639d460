"""A summarizer with a schema: loading it, scoring rows with it, and saving it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from msgspec.structs import replace

from corpora.errors import DsreError
from corpora.files import PathArg
from corpora.outputs import staged
from corpora.progress import log, progress
from corpora.records import Instance
from corpora.schema import DEFAULT_SCHEMA, Schema, load_schema
from sure_model import folder, hardware
from sure_model.batching import by_length
from sure_model.calibration import Calibration
from sure_model.constraints import Constraints
from sure_model.encoding import RowEncoder, Source
from sure_model.manifest import Manifest
from sure_model.options import (
    DEFAULT_MAX_LENGTH,
    DEFAULT_STYLE,
    Precision,
    Style,
    check_choice,
    check_positive,
)
from sure_model.scorer import TrieScorer, make_batch

MAIN_TEMPLATES = "main"
_ROWS_SORTED_TOGETHER = 8192
_BATCH_TOKENS = {"cpu": 2048, "mps": 8192, "cuda": 32768}


class Scored(NamedTuple):
    probabilities: np.ndarray  # [row, label]
    cut: int  # rows that were too long, and were cut around their entities


class SureModel:
    def __init__(
        self,
        network: Any,
        tokenizer: Any,
        stored: folder.Stored,
        device: torch.device | None = None,
        precision: Precision = "auto",
    ) -> None:
        self.device = device or hardware.best_device()
        self.bf16 = hardware.uses_bf16(self.device, precision)
        self.tokenizer = tokenizer
        self.scorer = TrieScorer(network).to(self.device).eval()
        self.manifest, self.schema, self.seen = stored
        self.update()

    @classmethod
    def load(
        cls,
        name: PathArg | None = None,
        *,
        schema: Schema | PathArg | None = None,
        style: Style | None = None,
        templates: str | None = None,
        max_length: int | None = None,
        constrained: bool | None = None,
        device: torch.device | None = None,
        precision: Precision = "auto",
    ) -> Self:
        """A model folder or hub name. Whatever is None stays as the folder has it."""
        device = device or hardware.best_device()
        name = str(name or hardware.default_model(device))
        stored = folder.read_stored(Path(name)) or _untrained(name)
        stored = _changed(stored, schema, style, templates, max_length, constrained)
        model = cls(*folder.read_network(name), stored, device, precision)
        log.info(f"Using {name} on {device.type} in {'bf16' if model.bf16 else 'fp32'}.")
        return model

    def update(self, **changes: Any) -> None:
        """Change fields of the manifest."""
        self.manifest = manifest = replace(self.manifest, **changes)
        self.constraints = Constraints(self.schema, manifest.type_counts)
        self.encoder = RowEncoder(
            self.tokenizer,
            self.scorer.network.config,
            self.schema,
            manifest.style,
            manifest.templates,
            manifest.max_length,
        )

    def save(self, path: Path) -> None:
        stored = folder.Stored(self.manifest, self.schema, self.seen)
        with staged(path) as draft:
            folder.write(draft, self.scorer.network, self.tokenizer, stored)

    def label_numbers(self, rows: Sequence[Instance]) -> np.ndarray:
        numbers = {label: number for number, label in enumerate(self.schema.labels)}
        return np.array([numbers[str(row.relation)] for row in rows], np.int64)

    def candidates(self, rows: Sequence[Instance], constrained: bool = True) -> np.ndarray:
        if constrained and self.manifest.constrained:
            return self.constraints.candidates(rows)
        return np.ones((len(rows), len(self.schema.labels)), bool)

    def autocast(self) -> torch.autocast:
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bf16)

    def batches(self, sources: list[Source]) -> Iterator[np.ndarray]:
        """The sources' numbers, in batches of similar length that fill a budget of tokens."""
        lengths = [len(source.tokens) for source in sources]
        # Short sentences still have a trie each, so they count as longer ones.
        least = max(len(self.schema.labels), 24)
        return by_length(lengths, _BATCH_TOKENS[self.device.type], least)

    def score(
        self, rows: Sequence[Instance], candidates: np.ndarray | None = None, quiet: bool = False
    ) -> Scored:
        """Each label's probability for each row."""
        candidates = self.candidates(rows) if candidates is None else candidates
        probabilities = candidates.astype(np.float32)  # right already where there is no choice
        choices = np.flatnonzero(candidates.sum(axis=1) > 1)
        probabilities[choices], cut = self.in_shares(
            None if quiet else "Scoring",
            [rows[row] for row in choices.tolist()],
            candidates[choices],
            self._score_window,
        )
        if np.isnan(probabilities).any():
            raise DsreError(
                None,
                "The model's scores are not numbers (NaN).",
                "Train it again with a lower --learning-rate, or try --precision fp32.",
            )
        return Scored(probabilities, cut)

    def in_shares(
        self,
        title: str | None,
        rows: Sequence[Instance],
        candidates: np.ndarray,
        work: Callable[[list[Source], np.ndarray, Any], np.ndarray],
    ) -> Scored:
        """Scores from `work`, which each process calls on its share of the rows, in windows."""
        scores = np.zeros(candidates.shape, np.float32)
        rank, processes = hardware.process_place()
        mine, cut = np.arange(rank, len(rows), processes), 0
        self.scorer.eval()
        with (
            progress(title, len(mine)) as bar,
            hardware.explained_memory_errors("Free some, or lower --max-length."),
            torch.no_grad(),
            self.autocast(),
        ):
            for start in range(0, len(mine), _ROWS_SORTED_TOGETHER):
                window = mine[start : start + _ROWS_SORTED_TOGETHER]
                sources = self.encoder.sources([rows[row] for row in window.tolist()])
                cut += sum(source.was_cut for source in sources)
                scores[window] = work(sources, candidates[window], bar)
        shares = hardware.from_all_processes((mine, scores[mine], cut))
        for share, theirs, _ in shares:
            scores[share] = theirs
        return Scored(scores, sum(share[2] for share in shares))

    def _score_window(self, sources: list[Source], candidates: np.ndarray, bar: Any) -> np.ndarray:
        # Results stay on the device until the end, so that the host prepares the next batch
        # while the device works on this one.
        batches, results = list(self.batches(sources)), []
        for rows in batches:
            chosen = [sources[row] for row in rows]
            batch = make_batch(self.encoder, chosen, candidates[rows], self.device)
            results.append(self.scorer(batch).log_probabilities)
            bar.update(len(rows))
        return torch.cat(results).exp().cpu()[np.argsort(np.concatenate(batches))].numpy()


def _untrained(name: str) -> folder.Stored:
    base = Path(name).resolve().name if Path(name).exists() else name
    manifest = Manifest(base, DEFAULT_STYLE, None, DEFAULT_MAX_LENGTH)
    return folder.Stored(manifest, load_schema(DEFAULT_SCHEMA), np.empty(0, np.uint64))


def _changed(
    stored: folder.Stored,
    schema: Schema | PathArg | None,
    style: Style | None,
    templates: str | None,
    max_length: int | None,
    constrained: bool | None,
) -> folder.Stored:
    """Apply the user's choices, and forget what was fitted to the earlier ones."""
    manifest, schema = stored.manifest, load_schema(schema or stored.schema)
    if schema.labels != stored.schema.labels:
        manifest = replace(manifest, type_counts=(), templates=None)
    if templates:
        manifest = replace(manifest, templates=None if templates == MAIN_TEMPLATES else templates)
    manifest = replace(manifest, style=style or manifest.style)
    check_choice("style", manifest.style, Style)
    check_positive("max length", max_length)
    manifest = replace(manifest, max_length=max_length or manifest.max_length)
    if constrained is not None:
        manifest = replace(manifest, constrained=constrained)

    def scored_by(of: Manifest, labels: Schema) -> object:
        return of.style, of.constrained, labels.templates(of.templates)

    changed = schema.labels != stored.schema.labels or scored_by(manifest, schema) != scored_by(
        stored.manifest, stored.schema
    )
    if changed and manifest.calibration != Calibration():
        log.info("The model's calibration does not fit these options, and is not used.")
        manifest = replace(manifest, calibration=Calibration())
    return folder.Stored(manifest, schema, stored.seen)
