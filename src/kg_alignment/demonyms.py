"""What the people of each country are called."""

import tomllib
from functools import cache
from pathlib import Path


@cache
def countries_by_demonym() -> dict[str, list[str]]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
