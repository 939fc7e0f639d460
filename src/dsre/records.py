"""What prediction and extraction return."""

from collections import UserList
from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

lazy import pyarrow as pa


@dataclass(frozen=True, slots=True)
class Prediction:
    id: str | int
    subject: str
    relation: str
    object: str
    score: float  # the relation's corrected probability, or with generation its ROUGE-L


@dataclass(frozen=True, slots=True)
class Triple:
    """Offsets count characters and exclude the end. Those of the two names count in `sentence`."""

    subject: str
    relation: str
    object: str
    score: float
    sentence: str
    document: str
    sentence_start: int  # in the document's text
    subj_start: int
    subj_end: int
    obj_start: int
    obj_end: int
    subj_type: str
    obj_type: str
    subj_id: str | None  # these three are None without a graph
    obj_id: str | None
    in_graph: bool | None


class Table[T](UserList[T]):
    """A list of records that `pandas.DataFrame` and `pyarrow.table` take."""

    def __init__(self, records: Iterable[T] = (), kind: type[T] | None = None) -> None:
        super().__init__(records)
        self._kind = kind  # gives an empty table its columns

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        kind = type(self[0]) if self else self._kind
        return to_arrow(self, kind).__arrow_c_stream__(requested_schema)


def to_arrow(records: Iterable[Any], kind: Any) -> pa.Table:
    types: dict[object, Any] = {float: pa.float64(), int: pa.int64(), bool | None: pa.bool_()}
    columns = {}
    for field in fields(kind) if kind else ():
        values = [getattr(record, field.name) for record in records]
        if field.type in types:
            columns[field.name] = pa.array(values, types[field.type])
        elif values and all(type(value) is int for value in values):  # ids that are numbers
            columns[field.name] = pa.array(values, pa.int64())
        else:
            columns[field.name] = pa.array(
                [v if v is None else str(v) for v in values], pa.string()
            )
    return pa.table(columns)
