"""Relation extraction from much text and few labels. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corpora.errors import DsreError
from corpora.records import Instance, Mention
from corpora.schema import Schema, load_schema
from dsre.records import Prediction, Table, Triple

if TYPE_CHECKING:
    from dsre.alignment import align
    from dsre.demonstration import demo
    from dsre.evaluation import evaluate
    from dsre.exporting import export
    from dsre.extraction import extract
    from dsre.importing import import_
    from dsre.prediction import Model, load, predict
    from dsre.pretraining import pretrain
    from dsre.querying import sql
    from dsre.reporting import report
    from dsre.schemas import draft_schema
    from dsre.training import finetune
    from dsre.weighing import weigh

__all__ = [
    "DsreError",
    "Instance",
    "Mention",
    "Model",
    "Prediction",
    "Schema",
    "Table",
    "Triple",
    "align",
    "demo",
    "draft_schema",
    "evaluate",
    "export",
    "extract",
    "finetune",
    "import_",
    "load",
    "load_schema",
    "predict",
    "pretrain",
    "report",
    "sql",
    "weigh",
]

_HOMES = {
    "Model": "prediction",
    "align": "alignment",
    "demo": "demonstration",
    "draft_schema": "schemas",
    "evaluate": "evaluation",
    "export": "exporting",
    "extract": "extraction",
    "finetune": "training",
    "import_": "importing",
    "load": "prediction",
    "predict": "prediction",
    "pretrain": "pretraining",
    "report": "reporting",
    "sql": "querying",
    "weigh": "weighing",
}


def __getattr__(name: str) -> Any:
    """Import a function when it is first used: torch alone takes seconds."""
    if name not in _HOMES:
        raise AttributeError(f"module 'dsre' has no attribute {name!r}")
    return getattr(import_module(f"dsre.{_HOMES[name]}"), name)
