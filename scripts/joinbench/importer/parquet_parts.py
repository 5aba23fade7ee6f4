"""The files of a Parquet table: one, or a folder or pattern of parts as Spark and Dask write."""

import glob
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import islice, pairwise, takewhile
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.dataset as ds
import pyarrow.fs
import pyarrow.parquet as pq

from .messages import Refusal, cause_of
from .table import Array, rows_per_chunk

MOST_BATCH_ROWS = 65536
BATCH_BYTES = 16 << 20
LONG_VALUE_BYTES = 512
READ_BUFFER_BYTES = 1 << 20
TABLE_LOGS = {"_delta_log": "Delta Lake", ".hoodie": "Hudi"}


@dataclass
class Part:
    path: str
    partition: dict[str, Any] = field(default_factory=dict)  # from the names of its folders

    @contextmanager
    def open(self, int96_unit: str, encoded: list[str] | None = None) -> Iterator[pq.ParquetFile]:
        try:
            with pq.ParquetFile(
                self.path,
                buffer_size=READ_BUFFER_BYTES,
                pre_buffer=False,
                read_dictionary=encoded,
                coerce_int96_timestamp_unit=int96_unit,
            ) as file:
                yield file
        except (pa.ArrowException, OSError) as error:
            raise Refusal(f"{self.path} is not a whole Parquet file: {cause_of(error)}") from error

    def long_dictionaries(self, wanted: list[str]) -> list[str]:
        """The columns to keep encoded: a long value that repeats is small only in the file."""
        with self.open("us") as file:
            texts = [f.name for f in file.schema_arrow if f.name in wanted and _is_text(f.type)]
        found: set[str] = set()
        with self.open("us", texts) as file:
            for index in range(file.num_row_groups if texts else 0):
                for batch in islice(file.iter_batches(1, [index], texts), 1):
                    for name, array in zip(batch.schema.names, batch.columns, strict=True):
                        if _entry_bytes(array).max(initial=0) > LONG_VALUE_BYTES:
                            found.add(name)
        return sorted(found)


def _is_text(kind: pa.DataType) -> bool:
    return kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary())


def _entry_bytes(array: pa.Array) -> Array:
    """The length of each value in a dictionary of text; nothing for another array."""
    if not pa.types.is_dictionary(array.type) or not _is_text(array.type.value_type):
        return np.zeros(0, np.int64)
    return np.asarray(pc.binary_length(array.dictionary).fill_null(0), np.int64)


def _decodable_slices(batch: pa.RecordBatch) -> Iterator[pa.RecordBatch]:
    weights = np.zeros(len(batch), np.int64)
    for array in batch.columns:
        if (entries := _entry_bytes(array)).size:
            weights += np.asarray(pa.array(entries).take(array.indices).fill_null(0))
    starts = np.flatnonzero(np.diff(weights.cumsum() // BATCH_BYTES, prepend=-1))
    for start, stop in pairwise([*starts.tolist(), len(batch)]):
        yield batch.slice(start, stop - start)


def batches(file: pq.ParquetFile, columns: list[str] | None) -> Iterator[pa.RecordBatch]:
    """A row group at a time, in batches that are shorter where its rows are long."""
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        fitting = BATCH_BYTES * group.num_rows // max(group.total_byte_size, 1)
        rows = min(MOST_BATCH_ROWS, rows_per_chunk(group.num_columns), max(fitting, 1))
        for batch in file.iter_batches(rows, [index], columns):
            yield from _decodable_slices(batch)


def named_range(file: pq.ParquetFile) -> tuple[str, range] | None:
    """A named RangeIndex, which pandas keeps in the metadata alone."""
    metadata = json.loads((file.schema_arrow.metadata or {}).get(b"pandas", "{}"))
    for index in metadata.get("index_columns", []):
        if isinstance(index, dict) and index.get("name") is not None:
            values = range(index["start"], index["stop"], index["step"])
            if len(values) == file.metadata.num_rows:
                return str(index["name"]), values
    return None


def find_parts(source: Path, as_text: list[str]) -> tuple[list[Part], list[pa.Field]]:
    """The parts in order, and the columns that their folders' names give."""
    if source.is_file():
        return [Part(str(source))], []
    base, files = _list_files(source.absolute())
    if not files:
        raise Refusal(f"{source} holds no Parquet files")

    folders = (name for file in files for name in Path(file).relative_to(base).parts[:-1])
    keys = dict.fromkeys(name.partition("=")[0] for name in folders if "=" in name)
    if not keys:
        return [Part(file) for file in files], []
    # As text first: pyarrow's own guess knows neither dates nor integers beyond 32 bits.
    hive = ds.partitioning(pa.schema([(key, pa.string()) for key in keys]), flavor="hive")
    found = ds.FileSystemDatasetFactory(
        pa.fs.LocalFileSystem(),
        files,
        ds.ParquetFileFormat(),
        ds.FileSystemFactoryOptions(str(base), hive),
    ).finish(hive.schema)
    parts = [
        Part(fragment.path, ds.get_partition_keys(fragment.partition_expression))
        for fragment in found.get_fragments()
    ]
    return parts, [_type_partition(key, parts, key in as_text) for key in keys]


def _list_files(source: Path) -> tuple[Path, list[str]]:
    base, matches = source, [source]
    if not source.exists():
        base = Path(*takewhile(lambda name: not re.search(r"[*?[]", name), source.parts))
        matches = [
            match
            for match in map(Path, glob.glob(str(source), recursive=True))
            if not any(name[0] in "._" for name in match.relative_to(base).parts)
        ]
    files: set[str] = set()
    for match in matches:
        for log, product in TABLE_LOGS.items():
            if (match / log).exists():
                raise Refusal(
                    f"{match} is a {product} table, whose parts include deleted rows; "
                    f"save it as plain Parquet, and import that"
                )
        files.update(ds.dataset(match, pa.schema([])).files if match.is_dir() else [str(match)])
    # Dask numbers its parts without leading zeros.
    return base, sorted(
        files, key=lambda file: (re.sub(r"\d+", lambda n: n[0].zfill(20), file), file)
    )


def _type_partition(key: str, parts: list[Part], as_text: bool) -> pa.Field:
    """Integers or dates, as for Spark, unless that would make two folders' values equal."""
    values = texts = pa.array([part.partition.get(key) for part in parts], pa.string())
    if not as_text and all(
        re.fullmatch(r"[0-9-]+", text) for text in texts.drop_null().to_pylist()
    ):
        for kind in (pa.date32(), pa.int64()):
            with suppress(pa.ArrowInvalid):
                if len(texts.cast(kind).unique()) == len(texts.unique()):
                    values = texts.cast(kind)
    for part, value in zip(parts, values, strict=True):
        part.partition[key] = value
    return pa.field(key, values.type)
