"""One stored column: what its values mean, and which of them are null."""

from decimal import Decimal
from typing import Any

import h5py
import numpy as np

from ..importer.decimals import WIDE_FORMAT
from ..importer.messages import Refusal
from ..importer.names import EXACT_GROUP, VALIDITY_GROUP
from ..importer.table import Array, Digits
from .time_units import parse_units

# What netCDF leaves where nothing was written. Bytes have no such value.
NETCDF_FILLS = {
    "i2": -32767,
    "u2": 65535,
    "i4": -2147483647,
    "u4": 4294967295,
    "i8": -9223372036854775806,
    "u8": 18446744073709551614,
    "f4": 9.969209968386869e36,
    "f8": 9.969209968386869e36,
}
HEAP_REFERENCE = np.dtype([("length", "<u4"), ("place", "V12")])
GUESSED_STRING_BYTES = 4096


def text_attribute(node: Any, name: str) -> str:
    value = node.attrs.get(name, "")
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    return value if isinstance(value, str) else ""


class Column:
    """`kind` says what `read` gives:

    number, bool      NumPy's
    text, enum        `bytes` objects
    decimal           unscaled int64s, with `digits`; for a wide one a pair in each row
    date, timestamp   datetime64
    time, duration    timedelta64
    """

    def __init__(self, group: h5py.Group, name: str) -> None:
        self.name = name
        self._dataset = dataset = group[name]
        self._mask = group.get(f"{VALIDITY_GROUP}/{name}")
        self._exact = group.get(f"{EXACT_GROUP}/{name}")
        exact_format = 1 if self._exact is None else self._exact.attrs.get("format", 1)
        if exact_format not in (1, WIDE_FORMAT):
            raise Refusal(f"column {name!r} is in format {exact_format}; use a newer joinbench")
        in_row = (2,) if exact_format == WIDE_FORMAT else ()
        for companion, shape in (
            (self._mask, dataset.shape),
            (self._exact, (*dataset.shape, *in_row)),
        ):
            if companion is not None and getattr(companion, "shape", None) != shape:
                raise Refusal(f"{companion.name} is not as long as column {name!r}")
        self.logical_type = text_attribute(dataset, "logical_type")
        self.time_zone = text_attribute(dataset, "time_zone") or None
        self.units, self.calendar = (text_attribute(dataset, key) for key in ("units", "calendar"))
        self.labels = {
            n: label for label, n in (h5py.check_enum_dtype(dataset.dtype) or {}).items()
        }
        self.digits = Digits(0, 0)
        self._is_packed = "scale_factor" in dataset.attrs or "add_offset" in dataset.attrs
        self._is_unsigned = text_attribute(dataset, "_Unsigned").lower() == "true"
        self._time = None
        if self._exact is not None:
            self.kind = "decimal"
            self.digits = Digits(*(int(self._exact.attrs[key].item()) for key in Digits._fields))
        elif h5py.check_string_dtype(dataset.dtype):
            self.kind = "text"
        elif self.labels or dataset.dtype.kind == "b":
            self.kind = "enum" if self.labels else "bool"
        elif dataset.dtype.kind in "iuf" and dataset.dtype.itemsize <= 8:
            is_float = dataset.dtype.kind == "f" or self._is_packed
            self._time = parse_units(self.units, self.calendar.lower() or "standard", is_float)
            self.kind = self._time.kind if self._time else "number"
        else:
            raise Refusal(
                f"column {name!r} is a {dataset.dtype}, which cannot be read; leave it out"
            )

    @property
    def is_binary(self) -> bool:
        return self.kind == "text" and ("binary" in self.logical_type or self.logical_type == "hex")

    def weights(self, start: int, stop: int) -> Array | int:
        """The bytes of each value, without reading any."""
        dataset = self._dataset
        if dataset.dtype.kind != "O":
            return int(dataset.dtype.itemsize)
        if (offset := dataset.id.get_offset()) is None:
            return GUESSED_STRING_BYTES
        # HDF5 tells a string's length only by reading it, but stores it first in its reference.
        offset += start * HEAP_REFERENCE.itemsize
        return np.fromfile(dataset.file.filename, HEAP_REFERENCE, stop - start, offset=offset)[
            "length"
        ]

    def read(self, start: int, stop: int) -> tuple[Array, Array]:
        """The values, and which of them are not null."""
        values = (self._dataset if self._exact is None else self._exact)[start:stop]
        valid = np.ones(len(values), bool) if self._mask is None else self._mask[start:stop] != 0
        if self.kind == "text":
            values = values.astype(object)
            if "_FillValue" in self._dataset.attrs:
                valid &= values != text_attribute(self._dataset, "_FillValue").encode()
            return self._binary(values) if self.is_binary else values, valid
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        if self.kind in ("decimal", "bool"):
            return values, valid
        values = self._as_meant(values)
        valid &= self._present(values)
        if self.kind == "enum":
            names = [self.labels.get(number, str(number)).encode() for number in values.tolist()]
            return np.array(names, object), valid
        if self._is_packed:
            values = self._unpacked(values)
        if self._time:
            try:
                values = self._time.convert(np.where(valid, values, values.dtype.type(0)))
            except OverflowError:
                raise Refusal(f"column {self.name!r} has times that overflow 64 bits") from None
        return values, valid

    def decimals(self, unscaled: Array) -> list[Decimal]:
        numbers = unscaled.tolist()
        if unscaled.ndim == 2:
            numbers = [low + (high << 64) for low, high in numbers]
        return [Decimal(f"{number}e{-self.digits.scale}") for number in numbers]

    def _binary(self, values: Array) -> Array:
        if self.logical_type == "hex":
            return np.array([bytes.fromhex(value.decode()) for value in values], object)
        width = int(self.logical_type.partition("[")[2].rstrip("]") or 0)
        return np.array([value.ljust(width, b"\0") for value in values], object)

    def _unpacked(self, values: Array) -> Array:
        """In float32 where the attributes are, as CF has it."""
        scale, offset = self._numbers("scale_factor"), self._numbers("add_offset")
        is_narrow = all(term.dtype.name == "float32" for term in scale + offset)
        kind = np.result_type(values.dtype, np.float32 if is_narrow else np.float64).type
        unpacked: Array = values.astype(kind) * kind(*scale[:1] or [1]) + kind(*offset[:1])
        return unpacked

    def _as_meant(self, values: Array) -> Array:
        if self._is_unsigned and values.dtype.kind == "i":
            return values.astype(f"u{self._dataset.dtype.itemsize}")
        return values

    def _numbers(self, attribute: str) -> list[Any]:
        values = np.ravel(self._dataset.attrs.get(attribute, []))
        return list(values) if values.dtype.kind in "iuf" else []

    def _present(self, values: Array) -> Array:
        def marks(attribute: str) -> Array:
            numbers = np.array(self._numbers(attribute))
            return (
                numbers.astype(values.dtype)
                if values.dtype.kind == "f"
                else self._as_meant(numbers)
            )

        present: Array = values == values
        fills = [*marks("_FillValue"), *marks("missing_value")]
        attributes = self._dataset.attrs
        in_netcdf = "DIMENSION_LIST" in attributes or "_Netcdf4Dimid" in attributes
        if in_netcdf and "_FillValue" not in attributes and values.dtype.str[1:] in NETCDF_FILLS:
            fills.append(values.dtype.type(NETCDF_FILLS[values.dtype.str[1:]]))
        for fill in fills:
            present &= values != fill

        def bounds(attribute: str) -> Array:
            """None where the stored type cannot hold them: those are of unpacked values."""
            given = self._as_meant(np.array(self._numbers(attribute)))
            are_unpacked = self._is_packed and given.dtype.kind == "f" != values.dtype.kind
            fit = not are_unpacked and (given.astype(values.dtype) == given).all()
            return given if fit else given[:0]

        both = bounds("valid_range")
        for least in both[:1] if len(both) == 2 else bounds("valid_min"):
            present &= values >= least
        for most in both[1:] if len(both) == 2 else bounds("valid_max"):
            present &= values <= most
        return present
