"""The options with which every command loads a model."""

from collections.abc import Mapping
from typing import TypedDict

from corpora.files import PathArg
from corpora.schema import Schema
from sure_model.model import SureModel
from sure_model.options import Precision, Style


class ModelOptions(TypedDict, total=False):
    """What is None stays as the model has it."""

    style: Style | None
    templates: str | None
    max_length: int | None
    constraints: bool | None
    calibration: bool
    precision: Precision


def check_names(options: Mapping[str, object], known: type) -> None:
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")


def load_with(model: PathArg | None, schema: Schema, options: ModelOptions) -> SureModel:
    return SureModel.load(
        model,
        schema=schema,
        style=options.get("style"),
        templates=options.get("templates"),
        max_length=options.get("max_length"),
        constrained=options.get("constraints"),
        precision=options.get("precision", "auto"),
    )
