"""Parquet, through pyarrow."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import times
from .arrow_column import ArrowColumn
from .messages import Refusal, cause_of
from .names import choose_columns
from .options import Options
from .parquet_parts import Part, batches, find_parts, named_range
from .table import Chunk, TableShape, survey_chunks


class ParquetSource:
    def __init__(self, path: Path, options: Options) -> None:
        self._options = options
        self._int96_unit = "ns" if options.time_unit == "ns" else "us"
        self._parts, partition_fields = find_parts(path, options.text)
        schemas, indexes = [], set()
        for part in self._parts:
            with part.open(self._int96_unit) as file:
                schemas.append(file.schema_arrow)
                indexes.add((named_range(file) or [None])[0])
        self._fields = list(_common_schema(path, schemas))
        stored = [field.name for field in self._fields]
        self._by_name = len(set(stored)) == len(stored)
        self._index = indexes.pop() if len(indexes) == 1 else None
        added = [pa.field(self._index, pa.int64())] if self._index is not None else []
        self._fields += [field for field in added + partition_fields if field.name not in stored]
        self._columns = {
            position: ArrowColumn(name, self._fields[position], options)
            for name, position in choose_columns([f.name for f in self._fields], options).items()
        }

    def survey(self) -> TableShape:
        self._convert_nothing()  # which refuses a type at once
        for part in self._parts:
            self._check_int96(part)
        wide = [position for position, column in self._columns.items() if column.is_wide_decimal]
        for arrays in self._arrays(wide) if wide else ():
            for position, array in zip(wide, arrays, strict=True):
                self._columns[position].measure(array)
        return survey_chunks([column.name for column in self._columns.values()], self.chunks())

    def chunks(self) -> Iterator[Chunk]:
        yield self._convert_nothing()  # which gives an empty table its types
        for arrays in self._arrays(list(self._columns)):
            pairs = zip(self._columns.values(), arrays, strict=True)
            yield [column.cells(array) for column, array in pairs]

    def _convert_nothing(self) -> Chunk:
        return [
            column.cells(pa.nulls(0, self._fields[position].type))
            for position, column in self._columns.items()
        ]

    def _arrays(self, positions: list[int]) -> Iterator[list[pa.Array]]:
        wanted = [self._fields[position].name for position in positions]
        for part in self._parts:
            with part.open(self._int96_unit, part.long_dictionaries(wanted)) as file:
                stored = file.schema_arrow.names
                names = [name for name in wanted if name in stored] or stored[:1]
                index, first = (named_range(file) or ("", range(0)))[1], 0
                for batch in batches(file, names if self._by_name else None):
                    rows = index[first : first + len(batch)]
                    yield [self._array(position, part, batch, rows) for position in positions]
                    first += len(batch)

    def _array(self, position: int, part: Part, batch: pa.RecordBatch, index: range) -> pa.Array:
        field = self._fields[position]
        if field.name in batch.schema.names:
            array = batch.column(field.name if self._by_name else position)
        elif field.name in part.partition:
            array = pa.repeat(part.partition[field.name], len(batch))
        elif field.name == self._index:
            array = pa.array(np.arange(index.start, index.stop, index.step))
        else:
            array = pa.nulls(len(batch), field.type)
        try:
            return array if array.type == field.type else array.cast(field.type)
        except pa.ArrowException as error:
            raise Refusal(
                f"column {field.name!r} of {part.path} does not fit {field.type}, "
                f"its type in other parts: {cause_of(error)}"
            ) from error

    def _check_int96(self, part: Part) -> None:
        """pyarrow silently rounds INT96 to microseconds, and wraps it as nanoseconds."""
        chosen = {self._fields[position].name for position in self._columns}
        with part.open("us") as coarse, part.open("ns") as fine:
            names = [c.path for c in coarse.schema if c.physical_type == "INT96"]
            for name in chosen.intersection(names):
                for pair in zip(batches(coarse, [name]), batches(fine, [name]), strict=True):
                    micro, nano = (
                        pc.drop_null(b.column(0)).cast(pa.int64()).to_numpy() for b in pair
                    )
                    if self._int96_unit == "ns":
                        times.rescale(name, micro, "us", "ns")
                    else:
                        times.rescale(name, nano - micro * 1000, "ns", "us")


def _common_schema(path: Path, schemas: list[pa.Schema]) -> pa.Schema:
    if len(schemas) == 1:
        return schemas[0]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive")
    except pa.ArrowException as error:
        raise Refusal(f"the parts of {path} are not one table: {cause_of(error)}") from error
