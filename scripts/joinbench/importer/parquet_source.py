"""Parquet, through pyarrow."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from . import times
from .messages import Refusal, tell
from .names import choose_columns
from .options import Options
from .table import Array, Cells, Chunk, TableShape, rows_per_chunk, survey_chunks

FLOAT64_DIGITS = 15
MOST_BATCH_ROWS = 65536
READ_BUFFER_BYTES = 1 << 20

TEXT_TYPES = {"string", "large_string", "string_view", "binary", "large_binary", "binary_view"}


class ParquetSource:
    def __init__(self, path: Path, options: Options) -> None:
        self._options = options
        try:
            self._file = pq.ParquetFile(
                path,
                buffer_size=READ_BUFFER_BYTES,
                pre_buffer=False,
                coerce_int96_timestamp_unit="ns" if options.time_unit == "ns" else "us",
            )
        except pa.ArrowException as error:
            raise Refusal(f"{path} is not a whole Parquet file: {error}") from error
        self._schema = self._file.schema_arrow
        self._positions = choose_columns(self._schema.names, options)

    def survey(self) -> TableShape:
        shape = survey_chunks(list(self._positions), self.chunks())
        for name, position in self._positions.items():
            kind = self._schema.types[position]
            rounded = pa.types.is_decimal(kind) and kind.scale > 0
            if rounded and kind.precision > FLOAT64_DIGITS and name not in self._options.text:
                tell(
                    f"column {name!r}, a {kind}, becomes a float64, which keeps "
                    f"{FLOAT64_DIGITS} digits; --text {name!r} would keep them all"
                )
        return shape

    def chunks(self) -> Iterator[Chunk]:
        positions, names = self._positions, self._schema.names
        # Converting no rows first refuses a type at once, and gives an empty table its types.
        yield [
            self._cells(name, pa.nulls(0, self._schema.types[positions[name]]))
            for name in positions
        ]
        by_name = len(set(names)) == len(names)
        for batch in self._file.iter_batches(
            batch_size=min(MOST_BATCH_ROWS, rows_per_chunk(len(positions))),
            columns=[names[position] for position in positions.values()] if by_name else None,
        ):
            yield [
                self._cells(name, batch.column(names[position] if by_name else position))
                for name, position in positions.items()
            ]

    def _cells(self, name: str, array: pa.Array) -> Cells:
        if isinstance(array, pa.ExtensionArray):
            array = array.storage
        if pa.types.is_dictionary(array.type):
            array = array.dictionary_decode()
        if pa.types.is_nested(array.type):
            raise Refusal(
                f"column {name!r} is a {array.type}, not one value a row; "
                f"name the columns to import with --columns"
            )
        if name in self._options.text:
            array = array.cast(pa.large_string())
        elif pa.types.is_null(array.type):
            array = array.cast(pa.int64())
        if str(array.type) in TEXT_TYPES or pa.types.is_fixed_size_binary(array.type):
            array = array.cast(pa.large_binary())
        valid = _to_numpy(array.is_valid())
        present, kind = array.drop_null(), array.type

        if pa.types.is_date(kind):
            return times.date_cells(_to_numpy(present.cast(pa.date32())), valid)
        if pa.types.is_temporal(kind):
            ticks = present.view(pa.int32() if kind.bit_width == 32 else pa.int64())
            ticks, wanted = _to_numpy(ticks.cast(pa.int64())), self._options.time_unit
            return times.time_cells(name, ticks, valid, kind.unit, wanted, _origin(kind))
        if pa.types.is_decimal(kind):
            present = _decimals_as_numbers(name, present)
        return Cells.spread(_to_numpy(present), valid)


def _to_numpy(array: pa.Array) -> Array:
    values: Array = array.to_numpy(zero_copy_only=False)
    return values


def _origin(kind: pa.DataType) -> str:
    if pa.types.is_timestamp(kind):
        return times.SINCE_EPOCH
    return times.SINCE_MIDNIGHT if pa.types.is_time(kind) else times.DURATION


def _decimals_as_numbers(name: str, decimals: pa.Array) -> pa.Array:
    if decimals.type.scale > 0:
        # Through text, which gives the float that a CSV would; a direct cast may be a bit off.
        return decimals.cast(pa.string()).cast(pa.float64())
    try:
        return decimals.cast(pa.int64())
    except pa.ArrowInvalid as error:
        raise Refusal(
            f"column {name!r} has whole decimals beyond int64; keep them with --text {name!r}"
        ) from error
