"""Converts a column of Arrow's, and notes what an export needs to give its type back."""

import json
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..launch import require
from . import times
from .decimals import MOST_DIGITS, DigitCount, decimal_cells, too_many_digits
from .messages import Refusal
from .options import Options
from .table import Array, Cells, Digits, text_array

STRING_TYPES = {"string", "large_string", "string_view"}
BINARY_TYPES = {"binary", "large_binary", "binary_view"}


class ArrowColumn:
    """A wide decimal must `measure` all its arrays before any is converted to `cells`."""

    def __init__(self, name: str, field: pa.Field, options: Options) -> None:
        self.name = name
        self._options = options
        self._extension, self._parameters = _extension_of(field)
        self._count = DigitCount()
        self.is_wide_decimal = (
            pa.types.is_decimal(field.type)
            and field.type.precision > MOST_DIGITS
            and name not in options.text + options.float
        )
        if self._extension == "pandas.period":
            require(["numpy", "h5py", "pyarrow", "pandas"])

    def measure(self, array: pa.Array) -> None:
        for extreme in pc.min_max(array).as_py().values():
            if extreme is not None:
                self._count.add(extreme)

    def cells(self, array: pa.Array) -> Cells:
        if isinstance(array, pa.ExtensionArray):
            array = array.storage
        if pa.types.is_dictionary(array.type):
            cells = self.cells(array.dictionary_decode())
            is_text = str(array.type.value_type) in STRING_TYPES
            return cells.described(logical_type="category") if is_text else cells
        if pa.types.is_nested(array.type):
            raise Refusal(
                f"column {self.name!r} is a {array.type}, not one value a row; "
                f"name the columns to import with --columns"
            )
        as_text = self.name in self._options.text
        if pa.types.is_null(array.type):
            array = array.cast(pa.string() if as_text else pa.int64())
        kind, valid = array.type, _to_numpy(array.is_valid())
        if str(kind) in STRING_TYPES | BINARY_TYPES or pa.types.is_fixed_size_binary(kind):
            return self._text_cells(array.cast(pa.large_binary()).drop_null(), valid, kind)
        present = array.drop_null()
        if self._extension == "pandas.period":
            return self._period_cells(_to_numpy(present), valid)
        if as_text:
            return Cells.spread(
                _to_numpy(present.cast(pa.large_string()).cast("large_binary")), valid
            )
        if pa.types.is_date(kind):
            return times.date_cells(_to_numpy(present.cast(pa.date32())), valid)
        if pa.types.is_temporal(kind):
            return self._time_cells(present, valid)
        if pa.types.is_decimal(kind):
            return self._decimal_cells(present, valid)
        return Cells.spread(_to_numpy(present), valid)

    def _text_cells(self, present: pa.Array, valid: Array, kind: pa.DataType) -> Cells:
        values, logical = _to_numpy(present), None if kind == pa.string() else str(kind)
        if self._extension == "arrow.uuid":
            values, logical = text_array(str(UUID(bytes=value)) for value in values), "uuid"
        elif self.name in self._options.hex:
            values, logical = text_array(value.hex() for value in values), "hex"
        elif self._extension == "arrow.json":
            logical = "json"
        elif self.name in self._options.text:
            logical = None
        return Cells.spread(values, valid).described(logical_type=logical)

    def _period_cells(self, ordinals: Array, valid: Array) -> Cells:
        from . import periods

        present = periods.from_ordinals(ordinals, json.loads(self._parameters)["freq"])
        if self.name in self._options.text:
            return Cells.spread(text_array(map(str, present)), valid)
        return periods.period_cells(self.name, present, valid, self._options.time_unit)

    def _time_cells(self, present: pa.Array, valid: Array) -> Cells:
        kind, wanted = present.type, self._options.time_unit
        ticks = present.view(pa.int32() if kind.bit_width == 32 else pa.int64()).cast(pa.int64())
        origin = times.SINCE_MIDNIGHT if pa.types.is_time(kind) else times.DURATION
        zone, logical = None, str(kind)
        if pa.types.is_timestamp(kind):
            origin, zone, logical = times.SINCE_EPOCH, kind.tz, f"timestamp[{kind.unit}]"
        cells = times.time_cells(self.name, _to_numpy(ticks), valid, kind.unit, wanted, origin)
        return cells.described(
            time_zone=zone, logical_type=None if kind.unit == wanted else logical
        )

    def _decimal_cells(self, present: pa.Array, valid: Array) -> Cells:
        kind = present.type
        if self.name in self._options.float:
            # Through text, which gives the float that a CSV would; a direct cast may be a bit off.
            return Cells.spread(_to_numpy(present.cast(pa.string()).cast(pa.float64())), valid)
        digits, logical = Digits(kind.precision, kind.scale), None
        try:
            if self.is_wide_decimal:
                logical = f"decimal({kind.precision},{kind.scale})"
                if kind.scale == 0 and self._count.whole > MOST_DIGITS:
                    cells = Cells.spread(_to_numpy(present.cast(pa.int64())), valid)
                    return cells.described(logical_type=logical)
                # Closing zeros may go, but not the last place, which keeps the column a float64.
                room = max(MOST_DIGITS - self._count.whole, 1)
                digits = Digits(MOST_DIGITS, min(kind.scale, room))
            narrow = present.cast(pa.decimal128(*digits))
        except pa.ArrowInvalid as error:
            raise too_many_digits(self.name) from error
        words = np.frombuffer(narrow.buffers()[1] or b"", np.int64)
        low_words = words[2 * narrow.offset :: 2][: len(narrow)]
        return decimal_cells(low_words, valid, digits).described(logical_type=logical)


def _extension_of(field: pa.Field) -> tuple[str, bytes]:
    """Its name and parameters. One that nothing has registered stays in the field's metadata."""
    if isinstance(field.type, pa.ExtensionType):
        return field.type.extension_name, field.type.__arrow_ext_serialize__()
    if isinstance(field.type, pa.BaseExtensionType):
        return field.type.extension_name, b""
    metadata = field.metadata or {}
    name = metadata.get(b"ARROW:extension:name", b"").decode()
    return name, metadata.get(b"ARROW:extension:metadata", b"")


def _to_numpy(array: pa.Array) -> Array:
    values: Array = array.to_numpy(zero_copy_only=False)
    return values
