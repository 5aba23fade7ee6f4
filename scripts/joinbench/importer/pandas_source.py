"""What pandas saved with `to_hdf`, in either format, through pandas itself."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from . import times
from .messages import Refusal
from .names import choose_columns
from .options import Options
from .table import Array, Cells, Chunk, TableShape, rows_per_chunk, survey_chunks, text_array

OBJECT_NUMBER_TYPES = {
    "boolean": np.bool_,
    "floating": np.float64,
    "decimal": np.float64,
}


class PandasSource:
    def __init__(self, path: Path, key: str | None, options: Options) -> None:
        if not h5py.is_hdf5(path):
            raise Refusal(f"{path} is not an HDF5 file; name its kind with --format")
        self._path = path
        self._options = options
        with pd.HDFStore(path, mode="r") as store:
            self._key = _choose_key(path, key, store)
            self._in_one_piece = _is_in_one_piece(store, self._key)
            labels = _flatten(
                store.select(self._key, stop=None if self._in_one_piece else 1)
            ).columns
        self._step = rows_per_chunk(len(labels))
        self._positions = choose_columns([_label_text(label) for label in labels], options)

    def survey(self) -> TableShape:
        return survey_chunks(list(self._positions), self.chunks())

    def chunks(self) -> Iterator[Chunk]:
        for frame in map(_flatten, self._frames()):
            yield [self._cells(name, frame.iloc[:, at]) for name, at in self._positions.items()]

    def _frames(self) -> Iterator[Any]:
        with pd.HDFStore(self._path, mode="r") as store:
            if self._in_one_piece:
                yield store.select(self._key)
                return
            for start in count(0, self._step):
                frame = store.select(self._key, start=start, stop=start + self._step)
                if len(frame) or start == 0:
                    yield frame
                if len(frame) < self._step:
                    return

    def _cells(self, name: str, series: Any) -> Cells:
        valid = series.notna().to_numpy()
        if isinstance(series.dtype, pd.CategoricalDtype):
            categories = self._cells(name, series.cat.categories.to_series())
            codes = series.cat.codes.to_numpy()[valid]
            return Cells.spread(categories.values[codes], valid, categories.units)
        present = series[valid]
        if name in self._options.text:
            texts = (value if isinstance(value, bytes) else str(value) for value in present)
            return Cells.spread(text_array(texts), valid)
        if series.dtype.kind in "Mm":
            return self._time_cells(name, present.values, valid)
        if series.dtype.kind in "biuf":
            dtype = getattr(series.dtype, "numpy_dtype", series.dtype)
            return Cells.spread(present.to_numpy(dtype), valid)
        return self._object_cells(name, present.tolist(), valid)

    def _time_cells(self, name: str, values: Array, valid: Array) -> Cells:
        origin = times.SINCE_EPOCH if values.dtype.kind == "M" else times.DURATION
        unit, wanted = np.datetime_data(values.dtype)[0], self._options.time_unit
        return times.time_cells(name, values.astype(np.int64), valid, unit, wanted, origin)

    def _object_cells(self, name: str, values: list[Any], valid: Array) -> Cells:
        kind = pd.api.types.infer_dtype(values)
        if kind in ("string", "bytes", "empty"):
            return Cells.spread(text_array(values), valid)
        if kind in OBJECT_NUMBER_TYPES:
            return Cells.spread(np.array(values, OBJECT_NUMBER_TYPES[kind]), valid)
        if kind == "integer":
            integers = list(map(int, values))
            for dtype in (np.int64, np.uint64):
                if np.iinfo(dtype).min <= min(integers) and max(integers) <= np.iinfo(dtype).max:
                    return Cells.spread(np.array(integers, dtype), valid)
        if kind == "date" and not any(isinstance(value, datetime) for value in values):
            return times.date_cells(np.array(values, "datetime64[D]"), valid)
        if kind == "datetime":
            return self._time_cells(name, pd.to_datetime(values, utc=True).values, valid)
        if kind == "time":
            ticks = pd.to_timedelta([value.isoformat() for value in values]).values
            ticks, wanted = ticks.astype("m8[us]").astype(np.int64), self._options.time_unit
            return times.time_cells(name, ticks, valid, "us", wanted, times.SINCE_MIDNIGHT)
        raise Refusal(
            f"column {name!r} holds {kind} values that fit no one type; keep them with "
            f"--text {name!r}, or name the columns to import with --columns"
        )


def _choose_key(path: Path, key: str | None, store: Any) -> str:
    # A categorical column keeps its categories in a frame of their own.
    keys: list[str] = [name for name in store if not re.search(r"./meta/[^/]+/meta$", name)]
    if not keys:
        raise Refusal(f"{path} holds nothing that pandas wrote; joinbench may read it as it is")
    if key in keys or (key is None and len(keys) == 1):
        return key or keys[0]
    problem = f"has no {key}" if key else "holds several frames"
    raise Refusal(f"{path} {problem}; name one of {', '.join(keys)}, as in {path}:{keys[0]}")


def _is_in_one_piece(store: Any, key: str) -> bool:
    """The fixed format pickles a block of objects whole, and cannot slice a MultiIndex."""
    if store.get_storer(key).is_table:
        return False
    nodes = store.get_node(key)
    return any(
        type(node).__name__ == "VLArray" or "_level" in node.name or "shape" in node.attrs
        for node in nodes
    )


def _flatten(stored: Any) -> Any:
    """A frame whose index has become columns, unless it only numbers the rows."""
    frame = stored
    if isinstance(stored, pd.Series):
        frame = stored.to_frame("value" if stored.name is None else stored.name)
    index = frame.index
    numbers_rows = index.names == [None] and (index.dtype.kind in "iu" or len(index) == 0)
    return frame if numbers_rows else frame.reset_index(allow_duplicates=True)


def _label_text(label: object) -> str:
    parts = label if isinstance(label, tuple) else (label,)
    return "_".join(str(part) for part in parts if part != "")
