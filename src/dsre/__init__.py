"""Relation extraction from much text and few labels. Each command is a function here.

The imports are lazy because torch alone takes seconds.
"""

from corpora.errors import DsreError
from corpora.records import Instance, Mention
from corpora.schema import Schema, load_schema
from dsre.records import Prediction, Table, Triple
lazy from dsre.alignment import align
lazy from dsre.demonstration import demo
lazy from dsre.evaluation import evaluate
lazy from dsre.exporting import export
lazy from dsre.extraction import extract
lazy from dsre.importing import import_
lazy from dsre.prediction import Model, load, predict
lazy from dsre.pretraining import pretrain
lazy from dsre.querying import sql
lazy from dsre.reporting import report
lazy from dsre.schemas import draft_schema
lazy from dsre.training import finetune
lazy from dsre.weighing import weigh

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
