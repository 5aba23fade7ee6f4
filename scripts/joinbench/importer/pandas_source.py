"""DataFrames, and what pandas saved with `to_hdf` in either format, through pandas itself."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date, datetime
from itertools import count
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd

from ..launch import HOW_TO_SUPPLY, restart_with
from . import decimals, periods, times
from .messages import Refusal
from .names import choose_columns
from .options import Options
from .table import Array, Cells, Chunk, TableShape, rows_per_chunk, survey_chunks, text_array

OBJECT_NUMBER_TYPES = {
    "boolean": np.bool_,
    "floating": np.float64,
    "decimal": np.float64,
}


class FrameSource:
    """A DataFrame in memory."""

    def __init__(self, frame: Any, options: Options) -> None:
        self._frame = _flatten(frame)
        self._choose(self._frame.columns, options)

    def _choose(self, labels: Any, options: Options) -> None:
        self._options = options
        self._positions = choose_columns([_label_text(label) for label in labels], options)

    def survey(self) -> TableShape:
        return survey_chunks(list(self._positions), self.chunks())

    def chunks(self) -> Iterator[Chunk]:
        for frame in self._frames():
            yield [self._cells(name, frame.iloc[:, at]) for name, at in self._positions.items()]

    def _frames(self) -> Iterator[Any]:
        yield self._frame

    def _cells(self, name: str, series: Any) -> Cells:
        valid = series.notna().to_numpy()
        if isinstance(series.dtype, pd.CategoricalDtype):
            categories = self._cells(name, series.cat.categories.to_series())
            codes = series.cat.codes.to_numpy()[valid]
            cells = replace(
                categories, values=Cells.spread(categories.values[codes], valid).values, valid=valid
            )
            if categories.unscaled is not None:
                cells.unscaled = Cells.spread(categories.unscaled[codes], valid).values
            is_text = cells.values.dtype == object and not cells.attributes
            return cells.described(logical_type="category") if is_text else cells
        present = series[valid]
        if name in self._options.text:
            texts = (value if isinstance(value, bytes) else str(value) for value in present)
            return Cells.spread(text_array(texts), valid)
        if isinstance(series.dtype, pd.PeriodDtype):
            return periods.period_cells(name, present.array, valid, self._options.time_unit)
        if series.dtype.kind in "Mm":
            zone = _zone_name(getattr(series.dtype, "tz", None))
            return self._time_cells(name, present.values, valid).described(time_zone=zone)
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
            cells = Cells.spread(text_array(values), valid)
            return cells.described(logical_type="binary" if kind == "bytes" else None)
        if kind == "decimal" and name not in self._options.float:
            digit_count = decimals.DigitCount()  # pickled objects come in one chunk
            for value in values:
                digit_count.add(value)
            return decimals.from_objects(values, valid, digit_count.digits(name))
        if kind == "period":
            return periods.period_cells(name, pd.array(values), valid, self._options.time_unit)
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


class PandasSource(FrameSource):
    def __init__(self, path: Path, key: str | None, options: Options) -> None:
        if not h5py.is_hdf5(path):
            raise Refusal(f"{path} is not an HDF5 file; name its kind with --format")
        _check_time_units(path, key)
        self._path = path
        with pd.HDFStore(path, mode="r") as store:
            self._key = _choose_key(path, key, store)
            self._in_one_piece = _is_in_one_piece(store, self._key)
            labels = self._select(store, stop=None if self._in_one_piece else 1).columns
        self._step = rows_per_chunk(len(labels))
        self._choose(labels, options)

    def _frames(self) -> Iterator[Any]:
        with pd.HDFStore(self._path, mode="r") as store:
            if self._in_one_piece:
                yield self._select(store)
                return
            for start in count(0, self._step):
                frame = self._select(store, start=start, stop=start + self._step)
                if len(frame) or start == 0:
                    yield frame
                if len(frame) < self._step:
                    return

    def _select(self, store: Any, **rows: int | None) -> Any:
        stored, storer = store.select(self._key, **rows), store.get_storer(self._key)
        # pandas gives a table's index of dates or durations back as bare numbers.
        kind = (
            storer.index_axes[0].kind if storer.is_table and stored.index.dtype.kind == "i" else ""
        )
        if kind == "date":
            stored.index = stored.index.map(date.fromordinal)
        elif kind.startswith("timedelta64"):
            spans = stored.index.to_numpy().view(kind if "[" in kind else "m8[ns]")
            stored.index = pd.Index(spans, name=stored.index.name)
        return _flatten(stored)


def _zone_name(zone: Any) -> str | None:
    """As Arrow names zones: Europe/Paris, or +01:00."""
    if zone is None:
        return None
    if name := getattr(zone, "key", None) or getattr(zone, "zone", None):
        return str(name)
    offset = zone.utcoffset(None)
    return datetime(2000, 1, 1, tzinfo=zone).isoformat()[19:25] if offset else "UTC"


def _check_time_units(path: Path, key: str | None) -> None:
    """pandas 1 knows only nanoseconds, and would misread the other units of later versions."""
    if not pd.__version__.startswith("1."):
        return

    def has_other_unit(_: str, node: Any) -> bool | None:
        names = [name for name in node.attrs if name.endswith(("kind", "_type", "_dtype"))]
        return any(re.search(r"64\[[mu]?s", str(node.attrs[name])) for name in names) or None

    with h5py.File(path, "r") as file:
        found = file.get(key or "/", file).visititems(has_other_unit)
    if found:
        restart_with(["h5py", "tables", "pandas.api.typing"])  # which pandas 1 lacks
        raise Refusal(f"{path} has times that need pandas 2.1 or newer; {HOW_TO_SUPPLY}")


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
