"""Checks `joinbench query` against DuckDB. Tables and results are read with h5py alone."""

import datetime
import math
import tempfile
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import record

REASON = "needs DuckDB and pyarrow from conda-forge: bash .ci/run duckdb"
duckdb = pytest.importorskip("duckdb", reason=REASON)
pa = pytest.importorskip("pyarrow", reason=REASON)

TOLERANCE = 1e-9  # sums of floats depend on their order
ROWS_SHOWN = 5
TIME_UNITS = {"seconds": "s", "milliseconds": "ms", "microseconds": "us", "nanoseconds": "ns"}


def unscaled_integers(exact):
    if exact.ndim == 1:
        return exact[()].tolist()
    return [low + (high << 64) for low, high in exact[()].tolist()]


def read_column(group, name):
    dataset = group[name]
    is_null = np.zeros(len(dataset), bool)
    if f"_valid/{name}" in group:
        is_null = group["_valid"][name][()] == 0
    if f"_exact/{name}" in group:
        exact = group["_exact"][name]
        precision, scale = (int(exact.attrs[key]) for key in ("precision", "scale"))
        values = [Decimal(f"{number}e-{scale}") for number in unscaled_integers(exact)]
        return pa.array(values, pa.decimal128(precision, scale), mask=is_null)
    values = dataset[()]
    if h5py.check_string_dtype(dataset.dtype):
        return pa.array(values.tolist(), pa.binary(), mask=is_null).cast(pa.string())
    if values.dtype.kind == "f":
        is_null |= np.isnan(values)
    units = dataset.attrs.get("units", "")
    unit, _, origin = (units.decode() if isinstance(units, bytes) else units).partition(" since ")
    if origin.startswith("1970-01-01") and unit == "days":
        return pa.array(values.astype("i4"), mask=is_null).cast(pa.date32())
    if origin.startswith("1970-01-01"):
        return pa.array(values.astype("i8"), mask=is_null).cast(pa.timestamp(TIME_UNITS[unit]))
    return pa.array(values, mask=is_null)


def column_names(group):
    return [name for name, node in group.items() if isinstance(node, h5py.Dataset)]


def read_group(group):
    return pa.table({name: read_column(group, name) for name in column_names(group)})


def tables_in(source):
    """Names them as --tables does: a folder's by their files, and a file's by their groups."""
    source = Path(source)
    for path in sorted(source.glob("*.h5")) if source.is_dir() else [source]:
        with h5py.File(path) as file:
            groups = {path.stem: file} if column_names(file) else dict(file)
            for name, group in groups.items():
                yield path.stem if source.is_dir() else name, read_group(group)


def connect_to_arrow(tables):
    """A database of these tables, which sorts nulls as Spark does."""
    database = duckdb.connect(config={"threads": 1})
    database.execute("SET default_null_order = 'nulls_first_on_asc_last_on_desc'")
    for name, table in tables.items():
        database.from_arrow(table).create(name)
    return database


def connect(source):
    return connect_to_arrow(dict(tables_in(source)))


def result_rows(path):
    with h5py.File(path) as file:
        columns = read_group(file["result"]).columns
        return list(zip(*(column.to_pylist() for column in columns), strict=True))


def query(sql, source, *options, ranks=1):
    """The rows that the engine writes, and its record."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "result.h5"
        made = record("query", sql, "--tables", source, "--output", output, *options, ranks=ranks)
        return result_rows(output), made


def comparable(value):
    """DuckDB makes a timestamp of a date plus days."""
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date()
    return value


def sort_key(row):
    """Floats come last, and rounded, so that their last digits do not decide the order."""
    exact = [(0, "") if v is None or isinstance(v, float) else (1, order_text(v)) for v in row]
    rounded = [(1, float(f"{v:.6e}")) if isinstance(v, float) else (0, 0) for v in row]
    return exact, rounded


def order_text(value):
    return f"{Decimal(value):.38f}" if isinstance(value, int | Decimal) else str(value)


def values_agree(a, b):
    if isinstance(a, float) and isinstance(b, float):
        return math.isclose(a, b, rel_tol=TOLERANCE, abs_tol=TOLERANCE)
    return a == b


def difference(actual, expected, ordered=False):
    """None where the rows agree: floats nearly, and all else exactly."""
    sides = [[tuple(map(comparable, row)) for row in rows] for rows in (actual, expected)]
    if not ordered:
        sides = [sorted(rows, key=sort_key) for rows in sides]
    wrong = [
        f"row {number}: {ours}, expected {theirs}"
        for number, (ours, theirs) in enumerate(zip(*sides, strict=False))
        if len(ours) != len(theirs) or not all(map(values_agree, ours, theirs))
    ]
    if len(actual) != len(expected):
        wrong.insert(0, f"{len(actual)} rows, expected {len(expected)}")
    return "\n".join(wrong[:ROWS_SHOWN]) or None


def check(database, sql, source, *options, ranks=1, ordered=False):
    """Asserts that the engine gives DuckDB's rows, and returns its record."""
    rows, made = query(sql, source, *options, ranks=ranks)
    found = difference(rows, database.execute(sql).fetchall(), ordered)
    assert not found, f"{sql}\nat {ranks} ranks with {options}:\n{found}"
    return made
