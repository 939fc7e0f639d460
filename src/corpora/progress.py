"""Messages and progress bars. Both go to standard error, through the `dsre` logger's level."""

import logging
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("dsre")


def progress(
    description: str | None,
    total: int | None,
    unit: str = "rows",
    over: Iterable[Any] | None = None,
) -> Any:
    """A bar with rate and time left. Short work shows none, and a log file gets few updates."""
    return tqdm(
        over,
        desc=description,
        total=total,
        unit=unit if unit == "B" else f" {unit}",
        unit_scale=unit == "B",
        delay=1,
        smoothing=0.05,
        mininterval=0.2 if sys.stderr.isatty() else 15,
        disable=not description or not log.isEnabledFor(logging.INFO),
    )
