"""The model card, filled in from what training recorded."""

import html
import json
import re

import msgspec

from corpora.schema import Schema
from sure_model.manifest import Manifest


def _text(value: object) -> str:
    """Users' names and templates, made inert for Markdown."""
    return re.sub(r"([\\`*_|\[\]])", r"\\\1", html.escape(" ".join(str(value).split()), False))


def model_card(manifest: Manifest, schema: Schema) -> str:
    threshold = manifest.calibration.threshold
    lines = [
        "---",
        f"base_model: {json.dumps(manifest.base_model)}",
        "tags: [dsre, relation-extraction]",
        "---",
        f"# Relation extraction for the schema {_text(schema.name)}",
        "",
        f"A SuRE model made with dsre from {_text(manifest.base_model)}. Run it with"
        " `dsre predict FOLDER FILE`, or from Python with `dsre.load(folder).predict(rows)`.",
        "",
        f"Input style: {manifest.style}."
        + ("" if threshold is None else f" Threshold on a relation's probability: {threshold}."),
    ]
    for stage in manifest.stages:
        lines += [
            "",
            f"## {stage.command}",
            "",
            f"- Data: {stage.rows:,} rows of {_text(stage.data)}",
        ]
        if stage.dev_f1 is not None:
            lines.append(
                f"- Micro-F1 on the {stage.dev_rows:,} dev rows that chose the epoch"
                f" ({stage.best_epoch}) and the calibration: {stage.dev_f1:.1f}"
            )
        for title, values in (
            ("Settings", msgspec.structs.asdict(stage.settings)),
            ("Versions", stage.versions),
        ):
            lines.append(f"- {title}: " + ", ".join(f"{k} {v}" for k, v in values.items()))
    lines += ["", "## Relations", "", "| Label | Template |", "|---|---|"]
    for label, template in zip(schema.labels, schema.templates(manifest.templates), strict=True):
        lines.append(f"| {_text(label)} | {_text(template)} |")
    return "\n".join(lines) + "\n"
