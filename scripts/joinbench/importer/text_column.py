"""Finds the type of a column of CSV text, and converts it.

A column gets a type only if every value has that form and none would be damaged; else it stays
text. Each chunk is classified by itself, and the forms seen decide once all have been read.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from enum import Enum
from itertools import compress

import numpy as np

from . import decimals, times
from .messages import Refusal, tell
from .options import Options
from .table import Array, Cells, ColumnShape, Digits, text_array

ESCAPE = "'"  # what joinbench-export puts before text that would pass for a formula or a null

_WHOLE = r"(?:0|[1-9][0-9]*)"  # a leading zero marks an identifier
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
_SECONDS = r":[0-9]{2}(?:\.[0-9]{1,9})?"
_ZONE = r"(?:Z| ?UTC| ?[+-][0-9]{2}(?::?[0-9]{2})?)"
_ZONED = re.compile(rf":[0-9.]+{_ZONE}$")
_MOMENT = re.compile(rf"({_DATE}(?:[T ][0-9:]+)?)(?:\.([0-9]+))?({_ZONE})?")

# Numbers as some locale writes them: 1,5 or 1.234,5 or 1 234.
_LOCAL_NUMBER = re.compile(
    r"[+-]?(?:[0-9]+|[1-9][0-9]{0,2}(?:[,.' \u00a0\u202f\u2019][0-9]{2,3})*"
    r"[,.' \u00a0\u202f\u2019][0-9]{3})(?:[.,][0-9]+)?(?:[eE][+-]?[0-9]+)?"
)
# Text that a spreadsheet shows for a number or a date: $5.00, 12%, (3.50), 6 Jan 2024.
_FORMATTED = re.compile(r"[\W\d]*\d[\W\d]*|(?:\d\d?\W+\w{3,9}|\w{3,9}\W+\d\d?)\W+\d{2,4}")
_LARGEST_SAFE_FLOAT = 2**53
_SAFE_FLOAT_DIGITS = 15
_NULL_SPELLINGS = {"NA", "N/A", "#N/A", "NULL", "NONE", "\\N", "-", "?", "."}


class Form(Enum):
    """What all the values of a chunk look like. The first that fits is taken."""

    BOOL = re.compile(r"true|false", re.IGNORECASE)
    INTEGER = re.compile(r"[+-]?(?:0|[1-9][0-9]{0,99})")
    REAL = re.compile(
        rf"[+-]?(?:(?:{_WHOLE}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?|[iI]nf(?:inity)?)|nan|NaN"
    )
    DATE = re.compile(_DATE)
    TIMESTAMP = re.compile(rf"{_DATE}(?:[T ][0-9]{{2}}:[0-9]{{2}}(?:{_SECONDS})?{_ZONE}?)?")
    TIME = re.compile(rf"(?:[01][0-9]|2[0-3]):[0-9]{{2}}{_SECONDS}")
    DURATION = re.compile(r"PT-?[0-9]{1,18}(?:\.[0-9]{1,9})?S")  # only with --exported
    TEXT = re.compile(r".*", re.DOTALL)

    def fits(self, values: Sequence[str]) -> bool:
        return all(map(self.value.fullmatch, values))


_WIDER = {Form.INTEGER: Form.REAL, Form.DATE: Form.TIMESTAMP}


def _common_form(a: Form | None, b: Form) -> Form:
    if a is None or a is b or _WIDER.get(a) is b:
        return b
    return a if _WIDER.get(b) is a else Form.TEXT


def _rounded_away(values: Sequence[str], numbers: Array) -> Iterator[str]:
    """The values whose whole part a float64 would change, other than those with an exponent."""
    for index in np.flatnonzero(np.abs(numbers) >= _LARGEST_SAFE_FLOAT):
        value, number = values[index], float(numbers[index])
        if ("e" not in value.lower() or np.isinf(number)) and Decimal(value) != Decimal(number):
            yield value


def _remedy(odd: str) -> str:
    """What the user can do about a value that kept its column from having a type."""
    if re.fullmatch(r"0[0-9]+", odd):
        return "a number would lose its leading zero"
    if odd.upper() in _NULL_SPELLINGS:
        return f"if that means null, pass --null {odd!r}"
    if _FORMATTED.fullmatch(odd) and re.search(r"[%$€£¥]", odd):
        return "save numbers without their percent or currency sign"
    return "for numbers see --null, --decimal and --thousands; for dates, --date-format"


def _zone_seconds(zone: str | None) -> int:
    digits = re.sub(r"\D", "", zone or "").ljust(4, "0")
    return (int(digits[:2]) * 3600 + int(digits[2:]) * 60) * (-1 if zone and "-" in zone else 1)


def _seconds_and_nanoseconds(values: Sequence[str], form: Form) -> tuple[Array, Array]:
    """Raises ValueError for a day or an hour that does not exist."""
    if form is Form.DURATION:
        pairs = [divmod(int(Decimal(value[2:-1]).scaleb(9)), 10**9) for value in values]
        whole, fraction = np.array(pairs, np.int64).reshape(-1, 2).T
        return whole, fraction
    day = "1970-01-01T" if form is Form.TIME else ""
    parts = [match.groups() for value in values if (match := _MOMENT.fullmatch(day + value))]
    seconds = np.array([part[0] for part in parts], "datetime64[s]").astype(np.int64)
    offsets = {zone: _zone_seconds(zone) for zone in {part[2] for part in parts}}
    seconds -= np.array([offsets[part[2]] for part in parts], np.int64)
    return seconds, np.array([int((part[1] or "").ljust(9, "0")) for part in parts], np.int64)


def _in_iso_form(value: str, spellings: Sequence[str]) -> str | None:
    for spelling in spellings:
        try:
            moment = datetime.strptime(value, spelling)
        except ValueError:
            continue
        # strptime would take the number 202411 for a date, as %Y%m%d.
        if not value.isdigit() or moment.strftime(spelling) == value:
            has_time = re.search("%[HIcX]", spelling)
            return moment.isoformat() if has_time else moment.date().isoformat()
    return None


class TextColumn:
    """Give it every chunk through `survey`, then ask for its `shape`, then `convert` chunks."""

    def __init__(self, name: str, options: Options) -> None:
        self._name = name
        self._options = options
        self._null_texts = {"", *options.null}
        self._kept_as_text = name in options.text
        self._form: Form | None = Form.TEXT if self._kept_as_text else None
        self._shape = ColumnShape(name)
        self._lowest = self._highest = 0
        self._digit_count = decimals.DigitCount()
        self._needs_decimal = False
        self._digits: Digits | None = None
        self._has_zone = False
        # The column holds --date-format's dates only if all its values are such.
        self._spellings = [] if self._kept_as_text else options.date_format
        self._spelt_form: Form | None = None
        self._inexact: str | None = None  # a value that a float64 would change
        self._first_value: str | None = None
        self._oddity: str | None = None  # the first value that is unlike those before it
        self._remedy = ""
        self._local_numbers = not self._kept_as_text

    def survey(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        valid = self._validity(cells)
        self._shape.nulls += valid.count(False)
        distinct = list(dict.fromkeys(compress(cells, valid)))
        if not distinct:
            return
        self._shape.measure(self._texts(list(compress(cells, valid))))
        if self._spellings:
            self._survey_spelt_dates(distinct, cells, lines)
        self._first_value = self._first_value or distinct[0]
        if self._form is not Form.TEXT:
            before = self._form
            self._form = _common_form(before, self._classify(self._plain(distinct)))
            if self._form is Form.TEXT:
                odd = self._first_misfit(distinct, before)
                self._oddity = f"{odd[:40]!r} on line {lines[cells.index(odd)]}"
                self._remedy = _remedy(odd.strip())
        if self._local_numbers and self._form is Form.TEXT:
            self._local_numbers = all(
                _LOCAL_NUMBER.fullmatch(value.strip()) and not re.match(r"\s*0[0-9]", value)
                for value in distinct
            )

    def shape(self) -> ColumnShape:
        if self._spellings and self._spelt_form:
            self._form = self._spelt_form
        elif self._form is None:
            tell(
                f"column {self._name!r} has no values, and becomes int64; "
                f"to join it with text, pass --text {self._name!r}"
            )
        elif self._form is Form.TEXT:
            self._explain_text()
        elif self._form is Form.REAL and self._inexact:
            self._fall_back_to_text(f"it has fractions, and a float64 cannot hold {self._inexact}")
        elif self._form is Form.INTEGER and self._integer_type() is None:
            self._fall_back_to_text("its integers fit neither int64 nor uint64")
        elif self._form is Form.REAL and self._needs_decimal:
            self._digits = self._digit_count.digits(self._name)
        self._shape.take_type(self.convert([]))
        return self._shape

    def convert(self, cells: Sequence[str]) -> Cells:
        flags = self._validity(cells)
        present, valid = list(compress(cells, flags)), np.array(flags, bool)
        if self._form is Form.TEXT:
            return Cells.spread(text_array(self._texts(present)), valid)
        if self._spellings:
            iso = {v: _in_iso_form(v.strip(), self._spellings) or "" for v in set(present)}
            values = [iso[value] for value in present]
        else:
            values = self._plain(present)
        if self._digits:
            return decimals.from_objects(list(map(Decimal, values)), valid, self._digits)
        if self._form is Form.BOOL:
            return Cells.spread(np.array([v.lower() == "true" for v in values], bool), valid)
        if self._form is Form.REAL:
            return Cells.spread(np.array(list(map(float, values)), np.float64), valid)
        if self._form is Form.DATE:
            return times.date_cells(np.array(values, "datetime64[D]"), valid)
        if self._form and self._form in (Form.TIMESTAMP, Form.TIME, Form.DURATION):
            return self._time_cells(values, valid, self._form)
        return Cells.spread(np.array(list(map(int, values)), self._integer_type()), valid)

    def _texts(self, cells: list[str]) -> list[bytes]:
        if self._options.exported:
            cells = [cell.removeprefix(ESCAPE) for cell in cells]
        return list(map(str.encode, cells))

    def _survey_spelt_dates(
        self, distinct: list[str], cells: Sequence[str], lines: Sequence[int]
    ) -> None:
        for value in distinct:
            iso = _in_iso_form(value.strip(), self._spellings)
            if iso is None:
                if self._spelt_form:
                    where = f"{value[:40]!r} on line {lines[cells.index(value)]}"
                    tell(f"column {self._name!r} is not read by --date-format, because of {where}")
                self._spellings = []
                return
            form = Form.DATE if Form.DATE.fits([iso]) else Form.TIMESTAMP
            self._spelt_form = _common_form(self._spelt_form, form)
            self._has_zone |= bool(_ZONED.search(iso))

    def _survey_numbers(self, values: Sequence[str], form: Form) -> None:
        numbers = np.array(list(map(float, values)))
        self._inexact = next(_rounded_away(values, numbers), None)
        if form is Form.REAL and not self._needs_decimal:
            self._needs_decimal = not all(
                decimals.float_keeps(value, number)
                for value, number in zip(values, numbers.tolist(), strict=True)
                if len(value) > _SAFE_FLOAT_DIGITS or number == 0
            )
        self._digit_count.add_texts(values)

    def _validity(self, cells: Sequence[str]) -> list[bool]:
        return [cell.strip() not in self._null_texts for cell in cells]

    def _plain(self, cells: Sequence[str]) -> list[str]:
        """Without the space around them, and with numbers spelt as Python reads them."""
        values = list(map(str.strip, cells))
        decimal, thousands = self._options.decimal, self._options.thousands
        if thousands:
            mark = r"\s" if thousands.isspace() else re.escape(thousands)
            grouped = re.compile(
                rf"[+-]?[0-9]{{1,3}}(?:{mark}[0-9]{{2,3}})*{mark}[0-9]{{3}}"
                rf"(?:{re.escape(decimal)}[0-9]*)?"
            )
            values = [re.sub(mark, "", v) if grouped.fullmatch(v) else v for v in values]
        if decimal == ",":
            # Swapped, so that 1.234 is no number here. A time's fraction may have either sign.
            swap = str.maketrans(",.", ".,")
            values = [v.replace(",", ".") if ":" in v else v.translate(swap) for v in values]
        return values

    def _classify(self, values: Sequence[str]) -> Form:
        form = next(form for form in Form if form.fits(values))
        if form is Form.INTEGER:
            integers = list(map(int, values))
            self._lowest = min(self._lowest, min(integers))
            self._highest = max(self._highest, max(integers))
        is_number = form in (Form.INTEGER, Form.REAL)
        if is_number and not self._inexact and self._name not in self._options.float:
            self._survey_numbers(values, form)
        if form is Form.DURATION and not self._options.exported:
            return Form.TEXT
        if form is Form.TIMESTAMP:
            self._has_zone = self._has_zone or any(map(_ZONED.search, values))
        if form in (Form.DATE, Form.TIMESTAMP, Form.TIME):
            try:
                _seconds_and_nanoseconds(values, form)
            except ValueError:
                return Form.TEXT
        return form

    def _first_misfit(self, cells: Sequence[str], form: Form | None) -> str:
        for cell in cells:
            form = _common_form(form, self._classify(self._plain([cell])))
            if form is Form.TEXT:
                return cell
        return cells[0]

    def _integer_type(self) -> str | None:
        if self._lowest >= -(2**63) and self._highest < 2**63:
            return "int64"
        return "uint64" if self._lowest >= 0 and self._highest < 2**64 else None

    def _time_cells(self, values: Sequence[str], valid: Array, form: Form) -> Cells:
        origins = {Form.TIME: times.SINCE_MIDNIGHT, Form.DURATION: times.DURATION}
        origin = origins.get(form, times.SINCE_EPOCH)
        wanted = self._options.time_unit
        seconds, nanoseconds = _seconds_and_nanoseconds(values, form)
        cells = times.time_cells(self._name, seconds, valid, "s", wanted, origin)
        fractions = times.time_cells(self._name, nanoseconds, valid, "ns", wanted, origin)
        if np.any(cells.values > np.iinfo(np.int64).max - fractions.values):
            raise Refusal(f"column {self._name!r} has times that overflow; pass --time-unit us")
        cells.values += fractions.values
        return cells.described(time_zone="UTC" if self._has_zone else None)

    def _fall_back_to_text(self, reason: str) -> None:
        self._form = Form.TEXT
        tell(f"column {self._name!r} is kept as text: {reason}")

    def _explain_text(self) -> None:
        """Speaks up where the user may have expected numbers or dates."""
        if self._kept_as_text or not self._first_value:
            return
        if self._local_numbers:
            raise Refusal(
                f"column {self._name!r} has numbers such as {self._oddity}; say what the signs "
                f"mean with --decimal and --thousands (--decimal , reads 1,5 as one and a half), "
                f"or keep them as they are with --text {self._name!r}"
            )
        first = self._first_value.strip()
        starts_typed = self._classify(self._plain([first])) is not Form.TEXT
        if starts_typed or _FORMATTED.fullmatch(first) or first.upper() in _NULL_SPELLINGS:
            tell(
                f"column {self._name!r} is kept as text, because of {self._oddity}; {self._remedy}"
            )
