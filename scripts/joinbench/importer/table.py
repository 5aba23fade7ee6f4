"""What every source gives the writer: the shape of a table, then its rows in chunks."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .messages import Progress

CELLS_PER_CHUNK = 1 << 20

Array: TypeAlias = NDArray[Any]
TEXT = np.dtype(object)


class Digits(NamedTuple):
    precision: int
    scale: int


@dataclass
class Cells:
    """Part of one column. Text is an array of `bytes` objects, so one long value costs little."""

    values: Array
    valid: Array
    attributes: dict[str, str] = field(default_factory=dict)
    unscaled: Array | None = None  # of a decimal, as is `digits`
    digits: Digits | None = None

    @classmethod
    def spread(cls, present: Array, valid: Array) -> "Cells":
        """From the values that are not null. Under a null goes NaN, empty text or 0."""
        if len(present) == len(valid):
            return cls(present, valid)
        filler = {"f": np.nan, "O": b""}.get(present.dtype.kind, 0)
        values = np.full(len(valid), filler, present.dtype)
        values[valid] = present
        return cls(values, valid)

    def described(self, **attributes: str | None) -> "Cells":
        self.attributes.update({name: text for name, text in attributes.items() if text})
        return self


Chunk = list[Cells]


@dataclass
class ColumnShape:
    name: str
    dtype: np.dtype[Any] = TEXT
    attributes: dict[str, str] = field(default_factory=dict)
    digits: Digits | None = None
    nulls: int = 0
    longest_text: int = 0  # bytes
    text_bytes: int = 0
    has_zero_byte: bool = False
    ends_in_zero_byte: bool = False

    def take_type(self, cells: Cells) -> None:
        self.dtype, self.attributes, self.digits = (
            cells.values.dtype,
            cells.attributes,
            cells.digits,
        )

    def measure(self, texts: list[bytes]) -> None:
        self.longest_text = max(self.longest_text, max(map(len, texts), default=0))
        joined = b"".join(texts)
        self.text_bytes += len(joined)
        if b"\0" in joined:
            self.has_zero_byte = True
            self.ends_in_zero_byte |= any(text.endswith(b"\0") for text in texts)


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
            column.take_type(cells)
            column.nulls += len(cells.valid) - int(np.count_nonzero(cells.valid))
            if column.dtype == TEXT:
                column.measure(cells.values.tolist())
        progress.advance(len(chunk[0].valid))
    progress.finish()
    return TableShape(progress.rows, columns)
