"""The data behind the page's sliders, worded here so that the script only has to show it."""

import math

import numpy as np

from .labels import STRATEGY_NAMES, dim_text, plan_tree
from .model import STRATEGIES, Json, Plan, Run, Series, Size, Traffic
from .studies import nearest_threshold
from .style import LOOKS
from .units import count_text, size_text, time_text

# These bound the size of the page.
MOST_CELLS_A_SIDE = 32
MOST_CELLS = 1_000_000


def _map_json(traffic: Traffic) -> Json:
    """The mean over each block of senders and receivers."""
    parties = len(traffic.sent)
    block = math.ceil(parties / MOST_CELLS_A_SIDE)
    starts = np.arange(0, parties, block)
    counts = np.diff(starts, append=parties)
    sums = np.add.reduceat(np.add.reduceat(traffic.sent, starts, axis=0), starts, axis=1)
    cells = np.rint(sums / np.outer(counts, counts)).astype(np.int64).tolist()
    return {"cells": cells, "party": traffic.party, "parties": parties, "block": block}


def _run_json(curve: str, run: Run) -> Json:
    card: Json = {"plan": curve}
    if (measured := run.measured) is None:
        return card | {"time": "did not fit", "detail": run.failure, "traffic": None}
    details = [
        f"{time_text(measured.low)} to {time_text(measured.high)}",
        f"{size_text(measured.bytes_moved)} moved",
        f"{size_text(measured.peak_memory)} peak, {size_text(measured.bytes_spilled)} spilled",
    ]
    return card | {
        "seconds": measured.median,
        "time": time_text(measured.median),
        "detail": "\n".join(details if measured.repeats > 1 else details[1:]),
        "traffic": measured.traffic and _map_json(measured.traffic),
    }


def _picks(series: Series, size: Size) -> list[tuple[int, Plan]]:
    choices = series.answer.choices.get(size.rows) if series.answer else None
    return choices.picks if choices else [(-1, size.pick)]


def _size_json(series: Series, size: Size) -> Json:
    choices = series.answer.choices.get(size.rows) if series.answer else None
    facts = [count_text(size.rows, "row")]
    if choices and abs(choices.dim_bytes_planned - size.bytes) > 0.01 * size.bytes:
        facts.append(f"{size_text(choices.dim_bytes_planned)} to the planner")
    if choices and choices.match_rate is not None:
        facts.append(f"{choices.match_rate:.0%} of fact's rows match")
    return {
        "label": dim_text(series, size),
        "facts": ", ".join(facts),
        "picker": "--strategy forces" if size.reason.startswith("forced") else "The planner picks",
        "recorded": {"plan": size.pick.curve, "reason": size.reason},
        "picks": [
            {
                "from": start,
                "plan": plan.curve,
                "run": size.curve_of(plan),
                "tree": plan_tree(series, size, plan),
            }
            for start, plan in _picks(series, size)
        ],
        "runs": [
            _run_json(name, size.runs[name]) for name in series.strategies if name in size.runs
        ],
    }


def _thresholds(series: Series, advised: int | None) -> list[int]:
    """Where the slider stops: wherever a pick changes, and at powers of two between."""
    turns = {start for size in series.sizes for start, _ in _picks(series, size)} - {-1}
    if not turns:
        return [series.threshold]
    low, high = max(min(turns), 2).bit_length() - 2, max(turns).bit_length()
    stops = {-1, series.threshold, *turns, *(2**power for power in range(low, high + 1))}
    return sorted(stops if advised is None else {*stops, advised})


def _series_json(series: Series, label: str) -> Json:
    verdict = series.answer.verdict if series.answer else None
    advised = verdict.threshold if verdict else None
    return {
        "name": series.name,
        "label": label,
        "inForce": series.threshold,
        "advised": advised,
        "thresholds": _thresholds(series, advised),
        "start": series.sizes.index(nearest_threshold(series, series.sizes)),
        "sizes": [_size_json(series, size) for size in series.sizes],
    }


def slider_data(labels: dict[Series, str]) -> Json:
    shown, cells = [], 0
    for series, label in labels.items():
        if cells > MOST_CELLS:
            break
        cells += len(series.measurements) * min(series.ranks, MOST_CELLS_A_SIDE) ** 2
        shown.append(_series_json(series, label))
    plans = {n: {"name": STRATEGY_NAMES[n], "colour": LOOKS[n].colour} for n in STRATEGIES}
    return {"plans": plans, "series": shown}
