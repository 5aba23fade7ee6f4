"""Parquet, through pyarrow, in the types that the columns had before they were imported."""

import json
import re
from pathlib import Path
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from ..importer.messages import Progress, Refusal, cause_of
from ..stored.column import Column
from ..stored.table import Table


class _DoesNotFit(Exception):
    """A column's values do not all fit its logical type, or its bytes are not UTF-8."""


def write_parquet(table: Table, path: Path) -> None:
    while True:
        try:
            return _write(table, path)
        except _DoesNotFit as misfit:
            column = misfit.args[0]
            plainer = "binary" if column.kind == "text" else ""
            if column.logical_type == plainer:
                cause = cause_of(misfit.__cause__ or misfit)
                raise Refusal(f"column {column.name!r} does not fit Parquet: {cause}") from misfit
            column.logical_type = plainer


def _write(table: Table, path: Path) -> None:
    schema = pa.schema([_field(column) for column in table.columns])
    progress = Progress("wrote", table.rows)
    with pq.ParquetWriter(path, schema) as writer:
        for start, stop in table.pieces():
            arrays = [_array(column, start, stop) for column in table.columns]
            writer.write_table(pa.Table.from_arrays(arrays, schema=schema))
            progress.advance(stop - start)
    progress.finish()


def _frequency(column: Column) -> str | None:
    match = re.fullmatch(r"period\[(.+)\]", column.logical_type)
    return match[1] if match and column.kind == "timestamp" else None


def _field(column: Column) -> pa.Field:
    metadata = {}
    if frequency := _frequency(column):
        metadata["ARROW:extension:name"] = "pandas.period"
        metadata["ARROW:extension:metadata"] = json.dumps({"freq": frequency})
    elif column.kind == "number":
        metadata = {"units": column.units, "calendar": column.calendar}
    metadata = {key: text for key, text in metadata.items() if text}
    return pa.field(column.name, _array(column, 0, 0).type, metadata=metadata or None)


def _array(column: Column, start: int, stop: int) -> pa.Array:
    try:
        return _convert(column, start, stop)
    except (ValueError, pa.ArrowNotImplementedError) as error:
        raise _DoesNotFit(column) from error


def _convert(column: Column, start: int, stop: int) -> pa.Array:
    values, valid = column.read(start, stop)
    logical, nulls = column.logical_type, ~valid
    if frequency := _frequency(column):
        from ..importer import periods

        return pa.array(periods.containing(values, frequency).asi8, mask=nulls)
    if column.kind in ("text", "enum"):
        if logical == "uuid":
            values[valid] = np.array([UUID(text.decode()).bytes for text in values[valid]], object)
            return pa.array(values, pa.binary(16), nulls).cast(pa.uuid())
        return _text(column, pa.array(values, pa.binary(), nulls))
    if column.kind == "decimal":
        low, high = values.T if values.ndim == 2 else (values, 0)
        words = np.column_stack([low, high + (low >> 63)]).astype(np.int64)
        buffers = [pa.array(valid).buffers()[1], pa.py_buffer(words.tobytes())]
        array = pa.Array.from_buffers(pa.decimal128(*column.digits), len(values), buffers)
        array.validate(full=True)
    elif column.kind == "time":
        unit = "ns" if np.datetime_data(values.dtype)[0] == "ns" else "us"
        array = pa.array(values.astype(f"m8[{unit}]").view(np.int64), pa.time64(unit), nulls)
    else:
        array = pa.array(values, mask=nulls)
    if digits := re.fullmatch(r"decimal\((\d+),(\d+)\)", logical):
        decimal = pa.decimal128 if int(digits[1]) <= 38 else pa.decimal256
        return array.cast(decimal(int(digits[1]), int(digits[2])))
    if logical.startswith(column.kind):
        array = array.cast(pa.type_for_alias(logical))
    if column.kind == "timestamp":
        return array.cast(pa.timestamp(array.type.unit, column.time_zone))
    return array


def _text(column: Column, array: pa.Array) -> pa.Array:
    logical = column.logical_type
    if width := re.fullmatch(r"fixed_size_binary\[(\d+)\]", logical):
        return array.cast(pa.binary(int(width[1])))
    if column.is_binary:
        return array.cast(pa.large_binary()) if logical == "large_binary" else array
    array = array.cast(pa.large_string() if logical == "large_string" else pa.string())
    if column.kind == "enum" or logical == "category":
        return array.dictionary_encode()
    return array.cast(pa.json_()) if logical == "json" else array
