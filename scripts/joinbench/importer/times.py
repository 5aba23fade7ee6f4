"""The numeric form of dates and times, which is the same for every source so that they join."""

import numpy as np

from .messages import Refusal
from .table import Array, Cells

UNIT_NAMES = {"s": "seconds", "ms": "milliseconds", "us": "microseconds", "ns": "nanoseconds"}
TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}

SINCE_EPOCH = " since 1970-01-01 00:00:00"
SINCE_MIDNIGHT = " since midnight"
DURATION = ""


def date_cells(days: Array, valid: Array) -> Cells:
    return Cells.spread(days.astype(np.int32), valid).described(units="days since 1970-01-01")


def time_cells(name: str, ticks: Array, valid: Array, unit: str, wanted: str, origin: str) -> Cells:
    cells = Cells.spread(rescale(name, ticks, unit, wanted), valid)
    return cells.described(units=UNIT_NAMES[wanted] + origin)


def rescale(name: str, ticks: Array, unit: str, wanted: str) -> Array:
    """Converts int64 `ticks` from `unit` to `wanted`, exactly or not at all."""
    have, want = TICKS_PER_SECOND[unit], TICKS_PER_SECOND[wanted]
    if have > want:
        ticks, remainder = np.divmod(ticks, have // want)
        if remainder.any():
            raise Refusal(
                f"column {name!r} has times finer than {UNIT_NAMES[wanted]}; "
                f"pass --time-unit {unit}"
            )
    elif have < want:
        if np.any(np.abs(ticks) > np.iinfo(np.int64).max // (want // have)):
            raise Refusal(
                f"column {name!r} has times that overflow 64 bits as {UNIT_NAMES[wanted]}; "
                f"pass --time-unit {unit}"
            )
        ticks = ticks * (want // have)
    return ticks
