"""The Python side of joinbench, an MPI benchmark and engine for distributed joins.

The commands import this before they have chosen a Python, so it must import nothing heavy.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .queries import Result

__version__ = "1.0.0"  # CMake and pyproject.toml read it here


class QueryError(Exception):
    """A query was refused, or failed. The message is the engine's."""


def query(sql: str, tables: Any, *, ranks: int | None = None, **options: object) -> Result:
    """Runs `joinbench query` on `ranks` ranks, or one for each core.

    `tables` maps names to DataFrames, Arrow tables, or HDF5, CSV and Parquet files; or it is one
    path, as `--tables` takes it. `options` are the command's, as in `memory_limit="1GiB"`.
    """
    from .queries import run_query

    return run_query(sql, tables, ranks, options)


def read(table: str | os.PathLike[str], columns: list[str] | None = None) -> Any:
    """The table `FILE` or `FILE:/path` as a pandas DataFrame, with its types and nulls."""
    from .frames import read_table

    return read_table(os.fspath(table), columns)


def read_sweep(folder: str | os.PathLike[str]) -> Any:
    """A pandas DataFrame with a row for each record of a sweep, and a column for each field."""
    from .frames import read_records

    return read_records(os.fspath(folder))
