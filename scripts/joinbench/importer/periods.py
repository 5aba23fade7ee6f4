"""pandas' periods. Each is stored as the time at which it starts."""

from typing import Any

import numpy as np
import pandas as pd

from . import times
from .table import Array, Cells


def from_ordinals(ordinals: Array, frequency: str) -> Any:
    return pd.arrays.PeriodArray(ordinals, dtype=pd.PeriodDtype(frequency))


def period_cells(name: str, periods: Any, valid: Array, wanted: str) -> Cells:
    """`periods` is a PeriodArray without nulls."""
    unit = "ns" if periods.freq.name in ("N", "ns") else "us"
    ticks = periods.asfreq(pd.offsets.Nano() if unit == "ns" else pd.offsets.Micro(), "start").asi8
    cells = times.time_cells(name, ticks, valid, unit, wanted, times.SINCE_EPOCH)
    return cells.described(logical_type=f"period[{periods.freqstr}]")


def containing(moments: Array, frequency: str) -> Any:
    """The periods in which datetime64 `moments` lie."""
    fine = np.datetime_data(moments.dtype)[0] == "ns"
    ticks = moments.astype("M8[ns]" if fine else "M8[us]").astype(np.int64)
    return from_ordinals(ticks, "ns" if fine else "us").asfreq(frequency)
