"""Times: from numbers with `units`, as the CF conventions write them, to NumPy's types."""

import re
from dataclasses import dataclass
from datetime import date
from decimal import Decimal

import numpy as np

from ..importer.table import Array

NANOSECONDS = {"D": 86400 * 10**9, "s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
CALENDARS = {"standard", "gregorian", "proleptic_gregorian"}

_TICKS = {
    name: nanoseconds
    for names, nanoseconds in {
        "week": 7 * NANOSECONDS["D"],
        "day d": NANOSECONDS["D"],
        "hour hr h": 3600 * 10**9,
        "minute min": 60 * 10**9,
        "second sec s": 10**9,
        "millisecond millisec msec ms": 10**6,
        "microsecond microsec usec us \u00b5s": 10**3,
        "nanosecond nanosec nsec ns": 1,
    }.items()
    for name in names.split()
}
_DURATIONS = {"seconds", "milliseconds", "microseconds", "nanoseconds"}
_UNITS = re.compile(r"(\d{0,9}) ?(\w+)(?: (?:since|after|from|ref) (.+))?")
_ORIGIN = re.compile(
    r"(\d{1,4})-(\d\d?)-(\d\d?)(?:[t ] *(\d\d?)(?::(\d\d?)(?::(\d\d?(?:\.\d*)?))?)?)?"
    r" *(?:z|utc|gmt)? *(?:([+-])(\d\d?):?(\d\d)?)?"
)


@dataclass
class TimeUnits:
    kind: str  # date, timestamp, time or duration
    unit: str  # NumPy's: the coarsest that holds the values
    scale: int  # how many of those a stored 1 is
    origin: int

    def convert(self, numbers: Array) -> Array:
        """Raises OverflowError. Floats are rounded to the unit."""
        for extreme in (numbers.min(initial=0).item(), numbers.max(initial=0).item()):
            if max(abs(extreme * self.scale), abs(extreme * self.scale + self.origin)) >= 2**63:
                raise OverflowError
        if numbers.dtype.kind == "f":
            fraction, whole = np.modf(numbers.astype(np.float64))
            ticks = whole.astype(np.int64) * self.scale + np.rint(fraction * self.scale).astype(
                np.int64
            )
        else:
            ticks = numbers.astype(np.int64) * self.scale
        code = "M" if self.kind in ("date", "timestamp") else "m"
        moments: Array = (ticks + self.origin).view(f"{code}8[{self.unit}]")
        return moments


def parse_units(units: str, calendar: str, is_float: bool) -> TimeUnits | None:
    """None for what is no time, or one that only its own calendar can place."""
    match = _UNITS.fullmatch(" ".join(units.lower().split()))
    if not match:
        return None
    multiple, name, since = match.groups("")
    tick = int(multiple or 1) * (_TICKS.get(name) or _TICKS.get(name.removesuffix("s"), 0))
    if not tick or calendar not in CALENDARS:
        return None
    if since == "midnight":
        kind, origin = "time", 0
    elif not since and name in _DURATIONS and not is_float:
        kind, origin = "duration", 0
    elif (moment := _origin_nanoseconds(since, calendar)) is not None:
        kind, origin = "timestamp", moment
    else:
        return None
    coarsest = NANOSECONDS["us" if is_float else "D" if kind == "timestamp" else "s"]
    unit, size = next(
        (unit, size)
        for unit, size in NANOSECONDS.items()
        if size <= coarsest and tick % size == origin % size == 0
    )
    return TimeUnits("date" if unit == "D" else kind, unit, tick // size, origin // size)


def _origin_nanoseconds(text: str, calendar: str) -> int | None:
    match = _ORIGIN.fullmatch("1970-01-01" if text == "epoch" else text)
    if not match:
        return None
    year, month, day, hour, minute = (int(part or 0) for part in match.groups()[:5])
    try:
        days = (date(year, month, day) - date(1970, 1, 1)).days
    except ValueError:
        return None
    if calendar != "proleptic_gregorian" and (year, month, day) < (1582, 10, 15):
        century = (year - (month < 3)) // 100  # the standard calendar was still Julian
        days += century - century // 4 - 2
    zone = (int(match[8] or 0) * 60 + int(match[9] or 0)) * (-1 if match[7] == "-" else 1)
    minutes = (days * 24 + hour) * 60 + minute - zone
    return minutes * 60 * 10**9 + int(Decimal(match[6] or 0).scaleb(9))
