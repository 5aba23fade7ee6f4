"""What every source gives the writer: the shape of a table, then its rows in chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .messages import Progress

CELLS_PER_CHUNK = 1 << 20

Array: TypeAlias = NDArray[Any]
TEXT = np.dtype(object)


@dataclass
class Cells:
    """Part of one column. Text is an array of `bytes` objects, so one long value costs little."""

    values: Array
    valid: Array
    units: str | None = None

    @classmethod
    def spread(cls, present: Array, valid: Array, units: str | None = None) -> "Cells":
        """From the values that are not null. Under a null goes NaN, empty text or 0."""
        if len(present) == len(valid):
            return cls(present, valid, units)
        filler = {"f": np.nan, "O": b""}.get(present.dtype.kind, 0)
        values = np.full(len(valid), filler, present.dtype)
        values[valid] = present
        return cls(values, valid, units)


Chunk = list[Cells]


@dataclass
class ColumnShape:
    name: str
    dtype: np.dtype[Any] = TEXT
    units: str | None = None
    nulls: int = 0
    longest_text: int = 0  # bytes


@dataclass
class TableShape:
    rows: int
    columns: list[ColumnShape]


class Source(Protocol):
    def survey(self) -> TableShape:
        """Reads the whole source once. It comes before `chunks`."""

    def chunks(self) -> Iterator[Chunk]: ...


def rows_per_chunk(columns: int) -> int:
    return max(1, CELLS_PER_CHUNK // max(columns, 1))


def text_array(values: Iterable[str | bytes]) -> Array:
    encoded = [value.encode() if isinstance(value, str) else value for value in values]
    return np.array(encoded, dtype=TEXT)


def survey_chunks(names: list[str], chunks: Iterable[Chunk]) -> TableShape:
    """The survey of a source that knows its types. It must give a chunk even if it has no rows."""
    columns = [ColumnShape(name) for name in names]
    progress = Progress("scanned")
    for chunk in chunks:
        for column, cells in zip(columns, chunk, strict=True):
            column.dtype, column.units = cells.values.dtype, cells.units
            column.nulls += len(cells.valid) - int(np.count_nonzero(cells.valid))
            if column.dtype == TEXT:
                longest = max(map(len, cells.values.tolist()), default=0)
                column.longest_text = max(column.longest_text, longest)
        progress.advance(len(chunk[0].valid))
    progress.finish()
    return TableShape(progress.rows, columns)
