"""The data behind the page's slider, worded here so that the script only has to show it."""

import math

import numpy as np

from .labels import STRATEGY_NAMES, dim_text, pick_text, plan_tree
from .model import Json, Numbers, Run, Series, Size
from .studies import nearest_threshold
from .style import LOOKS
from .units import count_text, size_text, time_text

# These bound the size of the page.
MOST_CELLS_A_SIDE = 32
MOST_CELLS = 1_000_000


def _ranks_per_cell(series: Series) -> int:
    return math.ceil(series.ranks / MOST_CELLS_A_SIDE)


def _coarsened(traffic: Numbers, ranks_per_cell: int) -> list[list[int]]:
    """The mean over each block of senders and receivers."""
    starts = np.arange(0, len(traffic), ranks_per_cell)
    counts = np.diff(starts, append=len(traffic))
    sums = np.add.reduceat(np.add.reduceat(traffic, starts, axis=0), starts, axis=1)
    cells: list[list[int]] = np.rint(sums / np.outer(counts, counts)).astype(np.int64).tolist()
    return cells


def _run_json(series: Series, size: Size, run: Run) -> Json:
    strategy, measured = run.plan.strategy, run.measured
    card: Json = {
        "name": STRATEGY_NAMES[strategy],
        "colour": LOOKS[strategy].colour,
        "picked": strategy == size.pick.strategy,
    }
    if measured is None:
        return card | {"time": "did not fit", "detail": run.failure, "traffic": None}
    details = [
        f"{time_text(measured.low)} to {time_text(measured.high)}",
        f"{size_text(measured.bytes_moved)} moved",
        f"{size_text(measured.peak_memory)} peak, {size_text(measured.bytes_spilled)} spilled",
    ]
    traffic = measured.traffic
    if traffic is None:
        details.append("Traffic is not recorded above 256 ranks.")
    return card | {
        "seconds": measured.median,
        "time": time_text(measured.median),
        "detail": "\n".join(details),
        "traffic": None if traffic is None else _coarsened(traffic, _ranks_per_cell(series)),
    }


def _size_json(series: Series, size: Size) -> Json:
    return {
        "label": dim_text(series, size),
        "rows": count_text(size.rows, "row"),
        "pick": pick_text(size),
        "colour": LOOKS[size.pick.strategy].colour,
        "tree": plan_tree(series, size, size.pick),
        "reason": size.reason,
        "runs": [
            _run_json(series, size, size.runs[n]) for n in series.strategies if n in size.runs
        ],
    }


def slider_data(labels: dict[Series, str]) -> list[Json]:
    shown, cells = [], 0
    for series, label in labels.items():
        if cells > MOST_CELLS:
            break
        cells += len(series.measurements) * min(series.ranks, MOST_CELLS_A_SIDE) ** 2
        shown.append(
            {
                "label": label,
                "ranks": series.ranks,
                "ranksPerCell": _ranks_per_cell(series),
                "start": series.sizes.index(nearest_threshold(series, series.sizes)),
                "sizes": [_size_json(series, size) for size in series.sizes],
            }
        )
    return shown
