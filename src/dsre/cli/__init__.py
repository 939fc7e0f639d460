"""The command line. Each command parses its options and makes one call of the Python API."""

import io
import logging
import os
import sys
from typing import Any

import click

from corpora.errors import DsreError
from corpora.progress import log
from dsre.cli import data, models, schemas


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # in the pipeline's order

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):
            sys.stdout.reconfigure(encoding="utf-8")
        handler = logging.StreamHandler()
        log.addHandler(handler)
        # Under a launcher, only the first process speaks.
        log.setLevel(logging.INFO if os.environ.get("RANK", "0") == "0" else logging.ERROR)
        try:
            result = super().invoke(ctx)
            sys.stdout.flush()
            return result
        except DsreError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            fix = "Check the path, its permissions, and the space on the disk."
            raise click.ClickException(f"{error}\n{fix}") from None
        finally:
            log.removeHandler(handler)


@click.group(
    cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True}
)
@click.version_option(package_name="dsre")
def main() -> None:
    """Relation extraction from much text and few labels. Start with `dsre demo`."""


for _command in (
    *(models.demo, data.align, data.import_, data.weigh, data.sql, data.report, data.export),
    *(models.pretrain, models.finetune, models.evaluate, models.predict, models.extract),
    schemas.schema,
):
    main.add_command(_command)
