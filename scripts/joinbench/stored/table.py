"""Finds a table's columns, and cuts its rows into pieces of bounded size."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np

from ..importer.messages import Refusal, cause_of
from ..importer.names import RESERVED, split_table_name
from ..importer.table import rows_per_chunk
from .column import Column, text_attribute

PIECE_BYTES = 16 << 20
BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable"


@dataclass
class Table:
    files: set[Path]  # with those that it links to
    rows: int
    columns: list[Column]
    skipped: list[str]

    def pieces(self) -> Iterator[tuple[int, int]]:
        start = 0
        while start < self.rows:
            stop = min(self.rows, start + rows_per_chunk(len(self.columns)))
            weights = np.zeros(stop - start, np.int64)
            for column in self.columns:
                weights += column.weights(start, stop)
            stop = start + max(1, int(np.searchsorted(weights.cumsum(), PIECE_BYTES)))
            yield start, stop
            start = stop


@contextmanager
def open_table(name: str, wanted: list[str] | None) -> Iterator[Table]:
    """Refuses, at the end, a table that was changed meanwhile."""
    path, key = split_table_name(name)
    if not path.exists():
        raise Refusal(f"{path} does not exist")
    try:
        file = h5py.File(path, "r")
    except OSError as error:
        raise Refusal(f"cannot read {path} as HDF5: {cause_of(error)}") from error
    with file:
        group = _find_group(path, file, key)
        names = _column_names(group)
        for column in wanted or []:
            if column not in names:
                raise Refusal(f"there is no column {column!r}; the columns are {', '.join(names)}")
        chosen = list(dict.fromkeys(wanted or names))
        lengths = {len(group[column]): column for column in chosen}
        if len(lengths) > 1:
            sizes = ", ".join(f"{column!r} has {rows:,} rows" for rows, column in lengths.items())
            raise Refusal(f"the columns of {name} differ in length: {sizes}")
        files = {path, *(Path(group[column].file.filename) for column in chosen)}
        stamps = _stamps(files)
        others = [] if wanted else sorted(set(group) - set(names) - RESERVED)
        skipped = [other for other in others if not _is_bare_dimension(group.get(other))]
        yield Table(files, min(lengths), [Column(group, column) for column in chosen], skipped)
        if _stamps(files) != stamps:
            raise Refusal(f"{path} changed while it was read; try again")


def _stamps(files: set[Path]) -> list[tuple[int, int]]:
    return [(file.stat().st_size, file.stat().st_mtime_ns) for file in sorted(files)]


def _is_bare_dimension(node: object) -> bool:
    return node is not None and text_attribute(node, "NAME").startswith(BARE_DIMENSION)


def _column_names(group: h5py.Group) -> list[str]:
    return [
        name
        for name, node in group.items()
        if isinstance(node, h5py.Dataset) and node.ndim == 1 and not _is_bare_dimension(node)
    ]


def _find_group(path: Path, file: h5py.File, key: str | None) -> h5py.Group:
    group = file.get(key or "/")
    if group is None or (key is None and not _column_names(group)):
        tables = []

        def note(name: str, node: object) -> None:
            if isinstance(node, h5py.Group) and name.split("/")[-1] not in RESERVED:
                tables.extend([f"/{name}"] if _column_names(node) else [])

        file.visititems(note)
        if key or len(tables) != 1:
            listed = f"its tables are {', '.join(tables)}" if tables else "it has no others"
            raise Refusal(f"{path} has no table at {key or 'its root'}; {listed}")
        group = file[tables[0]]
    is_native = isinstance(group, h5py.Group) and "pandas_type" not in group.attrs
    if not is_native or not _column_names(group):
        raise Refusal(
            f"{path}:{group.name} is not a group of 1-D datasets, as results and imported tables "
            f"are; pass it through joinbench-import or joinbench run --output first"
        )
    return group
