"""Tables and sweeps as pandas DataFrames, for pandas 1.5 and newer, without pyarrow."""

import json
from contextlib import suppress
from datetime import datetime, timezone
from pathlib import Path
from typing import Any
from uuid import UUID

import numpy as np
import pandas as pd

from .importer import periods
from .importer.messages import Refusal
from .importer.table import Array
from .stored.column import Column
from .stored.table import open_table
from .stored.time_units import NANOSECONDS

RECORD_FORMAT = 1


def read_table(name: str, columns: list[str] | None) -> Any:
    try:
        with open_table(name, columns) as table:
            return pd.DataFrame({c.name: _series(c, *c.read(0, table.rows)) for c in table.columns})
    except Refusal as refusal:
        raise ValueError(str(refusal)) from None


def read_records(folder: str) -> Any:
    path, records = Path(folder) / "runs.jsonl", []
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            try:
                record = json.loads(line.decode(errors="replace"))
            except ValueError:
                if not line.strip() or not line.endswith(b"\n"):  # a sweep was stopped there
                    continue
                raise ValueError(f"line {number} of {path} is not valid JSON") from None
            if not isinstance(record, dict) or record.get("format") != RECORD_FORMAT:
                raise ValueError(f"line {number} of {path} is no record of format {RECORD_FORMAT}")
            record.pop("per_rank", None)  # megabytes for each record, on a large cluster
            records.append(record)
    return pd.json_normalize(records)


def _series(column: Column, values: Array, valid: Array) -> Any:
    if column.kind in ("number", "bool"):
        if values.dtype.kind == "f":
            return np.where(valid, values, values.dtype.type("nan"))
        nullable = pd.arrays.BooleanArray if column.kind == "bool" else pd.arrays.IntegerArray
        return values if valid.all() else nullable(values, ~valid)
    if column.kind == "decimal":
        return _objects(column.decimals(values[valid]), valid)
    if column.kind == "date":
        return _objects(values[valid].tolist(), valid)
    if column.kind in ("text", "enum"):
        return _texts(column, values[valid].tolist(), valid)
    if column.kind == "time" and (values.astype("m8[us]") == values).all():
        moments = np.datetime64(0, "us") + values[valid].astype("m8[us]")
        return _objects([moment.time() for moment in moments.tolist()], valid)
    return _times(column, np.where(valid, values, np.array("NaT", values.dtype)), valid)


def _objects(present: list[Any], valid: Array) -> Any:
    values = np.full(len(valid), None, object)
    values[valid] = np.fromiter(present, object, len(present))
    return pd.Series(values, dtype=object)


def _texts(column: Column, present: list[Any], valid: Array) -> Any:
    if column.logical_type == "uuid":
        return _objects([UUID(value.decode()) for value in present], valid)
    if not column.is_binary:
        with suppress(UnicodeDecodeError):  # then it stays bytes
            present = [value.decode() for value in present]
    series = _objects(present, valid)
    if column.kind == "enum":
        labels = [label for _, label in sorted(column.labels.items())]
        return pd.Categorical(series, list(dict.fromkeys(labels + present)))
    return (
        series.astype("category") if column.logical_type == "category" else series.infer_objects()
    )


def _times(column: Column, values: Array, valid: Array) -> Any:
    if column.logical_type.startswith("period["):
        return periods.containing(values, column.logical_type[len("period[") : -1])
    most_ticks = (2**63 - 1) // NANOSECONDS[np.datetime_data(values.dtype)[0]]
    if pd.__version__.startswith("1.") and (abs(values[valid].view(np.int64)) > most_ticks).any():
        present = values[valid].tolist()  # pandas 1 has only nanoseconds, from 1677 to 2262
        if column.time_zone:
            present = [datetime.replace(moment, tzinfo=timezone.utc) for moment in present]
        return _objects(present, valid)
    series = pd.Series(values)
    if column.kind == "timestamp" and column.time_zone:
        return series.dt.tz_localize("UTC").dt.tz_convert(column.time_zone)
    return series
