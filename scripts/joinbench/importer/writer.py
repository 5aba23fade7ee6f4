"""Writes the native layout: one contiguous dataset per column, `_valid` and `_exact`."""

from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np

from .destination import Destination
from .messages import Progress, Refusal
from .names import EXACT_GROUP, VALIDITY_GROUP
from .table import TEXT, Array, Chunk, ColumnShape, TableShape

LONGEST_STRING = 16 << 20  # the engine's JB_MAX_STRING_BYTES
BYTES_PER_WRITE = 16 << 20
SOURCE_CHANGED = "the source changed while it was read; import it again"


def write_table(destination: Destination, shape: TableShape, chunks: Iterable[Chunk]) -> None:
    size = sum(_stored_bytes(column, shape.rows) for column in shape.columns)
    with destination.new_group(size) as group:
        datasets = [_create_datasets(group, column, shape.rows) for column in shape.columns]
        progress = Progress("wrote", shape.rows)
        for chunk in chunks:
            rows = len(chunk[0].valid)
            if progress.rows + rows > shape.rows:
                raise Refusal(SOURCE_CHANGED)
            for (values, mask, exact), cells in zip(datasets, chunk, strict=True):
                _write(values, progress.rows, cells.values)
                if mask is not None:
                    _write(mask, progress.rows, cells.valid)
                if exact is not None and cells.unscaled is not None:
                    _write(exact, progress.rows, cells.unscaled)
            progress.advance(rows)
        progress.finish()
        if progress.rows != shape.rows:
            raise Refusal(SOURCE_CHANGED)


def is_variable_length(column: ColumnShape, rows: int) -> bool:
    """The engine's rule for results. A variable-length string would end at a zero byte."""
    excess = (column.longest_text - 64) * rows - 2 * column.text_bytes
    return column.dtype == TEXT and excess > 64 << 10 and not column.has_zero_byte


def _stored_bytes(column: ColumnShape, rows: int) -> int:
    width: int = _stored_type(column, rows).itemsize
    heap = column.text_bytes + 32 * rows if is_variable_length(column, rows) else 0
    return heap + rows * (width + bool(column.nulls) + (8 if column.digits else 0))


def _stored_type(column: ColumnShape, rows: int) -> np.dtype[Any]:
    if column.dtype != TEXT:
        return column.dtype
    if column.longest_text > LONGEST_STRING:
        raise Refusal(
            f"column {column.name!r} has a value of {column.longest_text:,} bytes, and the limit "
            f"is {LONGEST_STRING:,}; name the columns to import with --columns"
        )
    # Values of one width stay distinct without their closing zeros.
    one_width = column.attributes.get("logical_type", "").startswith("fixed_size_binary")
    if column.ends_in_zero_byte and not one_width:
        raise Refusal(
            f"column {column.name!r} has values that end in a zero byte, which HDF5 takes for "
            f"padding; leave it out with --columns, or for Parquet pass --hex {column.name!r}"
        )
    width = None if is_variable_length(column, rows) else max(column.longest_text, 1)
    dtype: np.dtype[Any] = h5py.string_dtype("utf-8", width)
    return dtype


def _create_datasets(
    group: h5py.Group, column: ColumnShape, rows: int
) -> tuple[h5py.Dataset, h5py.Dataset | None, h5py.Dataset | None]:
    values = group.create_dataset(column.name, (rows,), _stored_type(column, rows))
    values.attrs.update(column.attributes)
    mask = exact = None
    if column.nulls:
        mask = group.require_group(VALIDITY_GROUP).create_dataset(column.name, (rows,), np.uint8)
    if column.digits:
        exact = group.require_group(EXACT_GROUP).create_dataset(column.name, (rows,), np.int64)
        exact.attrs.update(column.digits._asdict())
    return values, mask, exact


def _write(dataset: h5py.Dataset, first: int, values: Array) -> None:
    """In pieces, since padding text to the longest value can multiply its size."""
    step = BYTES_PER_WRITE // dataset.dtype.itemsize
    for start in range(0, len(values), step):
        piece = values[start : start + step].astype(dataset.dtype, copy=False)
        dataset[first + start : first + start + len(piece)] = piece
