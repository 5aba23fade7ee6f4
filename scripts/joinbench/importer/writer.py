"""Writes the native layout: one contiguous dataset per column, and `_valid` for nulls."""

from collections.abc import Iterable
from typing import Any

import h5py
import numpy as np

from .destination import Destination
from .messages import Progress, Refusal
from .names import VALIDITY_GROUP
from .table import TEXT, Array, Chunk, ColumnShape, TableShape

LONGEST_STRING = 256 * 1024  # the engine's JB_MAX_STRING_BYTES
BYTES_PER_WRITE = 16 << 20
SOURCE_CHANGED = "the source changed while it was read; import it again"


def write_table(destination: Destination, shape: TableShape, chunks: Iterable[Chunk]) -> None:
    row_bytes = sum(_stored_type(column).itemsize + bool(column.nulls) for column in shape.columns)
    with destination.new_group(shape.rows * row_bytes) as group:
        datasets = [_create_datasets(group, column, shape.rows) for column in shape.columns]
        progress = Progress("wrote", shape.rows)
        for chunk in chunks:
            rows = len(chunk[0].valid)
            if progress.rows + rows > shape.rows:
                raise Refusal(SOURCE_CHANGED)
            for (values, mask), cells in zip(datasets, chunk, strict=True):
                _write(values, progress.rows, cells.values)
                if mask is not None:
                    _write(mask, progress.rows, cells.valid)
            progress.advance(rows)
        progress.finish()
        if progress.rows != shape.rows:
            raise Refusal(SOURCE_CHANGED)


def _stored_type(column: ColumnShape) -> np.dtype[Any]:
    if column.dtype != TEXT:
        return column.dtype
    if column.longest_text > LONGEST_STRING:
        raise Refusal(
            f"column {column.name!r} has a value of {column.longest_text:,} bytes, and the limit "
            f"is {LONGEST_STRING:,}; name the columns to import with --columns"
        )
    dtype: np.dtype[Any] = h5py.string_dtype("utf-8", max(column.longest_text, 1))
    return dtype


def _create_datasets(
    group: h5py.Group, column: ColumnShape, rows: int
) -> tuple[h5py.Dataset, h5py.Dataset | None]:
    values = group.create_dataset(column.name, (rows,), _stored_type(column))
    if column.units:
        values.attrs["units"] = column.units
    if not column.nulls:
        return values, None
    masks = group.require_group(VALIDITY_GROUP)
    return values, masks.create_dataset(column.name, (rows,), np.uint8)


def _write(dataset: h5py.Dataset, first: int, values: Array) -> None:
    """In pieces, since padding text to the longest value can multiply its size."""
    step = BYTES_PER_WRITE // dataset.dtype.itemsize
    for start in range(0, len(values), step):
        piece = values[start : start + step].astype(dataset.dtype, copy=False)
        dataset[first + start : first + start + len(piece)] = piece
