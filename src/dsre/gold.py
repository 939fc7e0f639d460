"""Gold files for training and evaluation, with the published corrections applied."""

from corpora.errors import DsreError, choices
from corpora.files import PathArg, Paths
from corpora.labelled import conform, read_instances
from corpora.labelled.patches import Patch
from corpora.progress import log
from corpora.records import Instance
from corpora.schema import Schema


def read_gold(
    files: list[PathArg | None], schema: Schema, patch: Paths = ()
) -> list[list[Instance]]:
    """The rows of each file; none where the file is None."""
    sets = [read_instances(file) if file else [] for file in files]
    if patch:
        corrections = Patch(patch)
        unlisted = [
            f for f, rows in zip(files, sets, strict=True) if f and not corrections.listed(rows)
        ]
        # TACREV leaves the training set alone, but a patch that touches nothing is a mistake.
        if unlisted and (corrections.relabelling or len(unlisted) == sum(map(bool, sets))):
            raise DsreError(
                unlisted[0],
                "the patch lists none of this file's ids.",
                "Give the folder with the patches of all splits, and TACRED with its own ids.",
            )
        patched = [corrections.apply(rows) for rows in sets]
        for file, before, after in zip(files, sets, patched, strict=True):
            if file:
                listed, dropped = corrections.listed(before), len(before) - len(after)
                log.info(f"{file}: the patch labels {listed:,} rows and drops {dropped:,}.")
        sets = patched
    sets = [[conform(row, schema) for row in rows] for rows in sets]
    types = {m.type for rows in sets for row in rows for m in (row.subj, row.obj) if m.type}
    if schema.types and (unknown := sorted(types - set(schema.types))):
        log.warning(
            f"The schema {schema.name!r} has no type {', '.join(unknown[:10])}, so any relation"
            f" may hold there. {choices(unknown[0], schema.types)}"
        )
    return sets
