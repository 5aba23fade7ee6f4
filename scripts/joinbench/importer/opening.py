"""Chooses the reader for a source."""

from collections.abc import Callable
from pathlib import Path

from .csv_source import CsvSource
from .messages import Refusal, UsageError
from .options import Options
from .table import Source

FORMAT_BY_SUFFIX = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "pandas"),
}
WORKBOOK_SUFFIXES = {".xlsx", ".xls", ".ods"}
SOURCE_ONLY_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".gz",
    ".parquet",
    ".parq",
    ".pq",
    *WORKBOOK_SUFFIXES,
}


def open_source(
    path: Path,
    key: str | None,
    kind: str | None,
    options: Options,
    require: Callable[[list[str]], None],
) -> Source:
    """`require` is told which modules the reader needs, before it is imported."""
    suffix = path.suffix.lower()
    if not kind and suffix in WORKBOOK_SUFFIXES:
        raise Refusal(f"{path} is a workbook; save the sheet as CSV, and import that")
    if not path.is_file():
        if kind not in (None, "parquet") or suffix in SOURCE_ONLY_SUFFIXES - set(FORMAT_BY_SUFFIX):
            raise Refusal(f"{path} is a folder or a pattern; only Parquet may come in parts")
        kind = "parquet"
    kind = kind or FORMAT_BY_SUFFIX.get(suffix, "pandas" if key else "csv")
    if key and kind != "pandas":
        raise UsageError(f"only a pandas store has keys such as {key}; name {path} alone")
    # These readers are imported only when used, so that CSV needs neither of their libraries.
    if kind == "parquet":
        require(["numpy", "h5py", "pyarrow"])
        from .parquet_source import ParquetSource

        return ParquetSource(path, options)
    if kind == "pandas":
        require(["numpy", "h5py", "pandas", "tables"])
        from .pandas_source import PandasSource

        return PandasSource(path, key, options)
    return CsvSource(path, options)
