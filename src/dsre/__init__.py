"""Relation extraction from much text and few labels. Each command is a function here."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from corpora.errors import DsreError
from corpora.records import Instance, Mention

if TYPE_CHECKING:
    from dsre.alignment import align
    from dsre.demonstration import demo
    from dsre.evaluation import evaluate
    from dsre.importing import import_
    from dsre.prediction import load, predict
    from dsre.pretraining import pretrain
    from dsre.querying import sql
    from dsre.reporting import report
    from dsre.training import finetune
    from dsre.weighing import weigh

__all__ = [
    "DsreError",
    "Instance",
    "Mention",
    "align",
    "demo",
    "evaluate",
    "finetune",
    "import_",
    "load",
    "predict",
    "pretrain",
    "report",
    "sql",
    "weigh",
]

_HOMES = {
    "align": "alignment",
    "demo": "demonstration",
    "evaluate": "evaluation",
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
