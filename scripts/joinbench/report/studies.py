"""Finds what can be compared: the main series, scaling studies, and parameters that vary."""

import json
import math
import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from pathlib import Path

from .labels import USUAL_SETTINGS
from .model import Series, Size
from .units import size_text

MOST_PANELS = 3
# With the tables, these say what is joined. Other settings only say how.
WORKLOAD_SETTINGS = ("how", "on", "resize", *USUAL_SETTINGS)
WORKLOAD_SUFFIXES = ("-select", "-filter")


@dataclass(frozen=True)
class Panel:
    """One dimension size, followed through several series."""

    title: str
    points: list[tuple[Series, Size]]


def by_importance(every: list[Series]) -> list[Series]:
    """The main series first. Oversubscribed or simulated timings lead only if all are so."""

    def order(series: Series) -> tuple[int, ...]:
        # How many sizes a sweep adds near a crossing is chance, so those do not count.
        sizes = sum(not size.refined for size in series.sizes)
        unusual = sum(value != USUAL_SETTINGS.get(name) for name, value in series.settings.items())
        doubts = series.is_record, series.machine.oversubscribed, series.is_simulated
        return *doubts, -sizes, -series.ranks, unusual

    return sorted(every, key=order)


def telling_sizes(series: Series) -> list[Size]:
    """The smallest, the one nearest the threshold, and the largest."""
    sizes = [size for size in series.sizes if any(run.measured for run in size.runs.values())]
    if len(sizes) <= MOST_PANELS:
        return sizes
    return [sizes[0], nearest_threshold(series, sizes[1:-1]), sizes[-1]]


def nearest_threshold(series: Series, sizes: list[Size]) -> Size:
    if not (threshold := series.threshold_place):
        return sizes[len(sizes) // 2]
    return min(sizes, key=lambda size: abs(math.log(max(size.bytes, 1) / threshold)))


def _settings_key(series: Series, without: str = "") -> str:
    kept = {name: value for name, value in series.settings.items() if name != without}
    return json.dumps(kept, sort_keys=True)


def groups_of(
    every: Iterable[Series],
    alike: Callable[[Series], Hashable],
    x: Callable[[Series], float],
    at_least: int = 2,
) -> list[list[Series]]:
    """Series that are alike but for `x`, the group of the earliest first.

    Folders complete each other, unless two hold the same `x`. Then each is a study of its own.
    """
    found: dict[Hashable, dict[Path, dict[float, Series]]] = defaultdict(dict)
    for series in every:
        if not series.is_record:
            found[alike(series)].setdefault(series.source, {}).setdefault(x(series), series)
    groups = []
    for by_folder in found.values():
        parts = [list(part.values()) for part in by_folder.values()]
        whole = [series for part in parts for series in part]
        groups += [whole] if len(set(map(x, whole))) == len(whole) else parts
    return [sorted(group, key=x) for group in groups if len(group) >= at_least]


def workload_key(series: Series) -> str:
    settings = {
        name: value
        for name, value in series.settings.items()
        if name in WORKLOAD_SETTINGS or name.endswith(WORKLOAD_SUFFIXES)
    }
    # Without their folders, which differ from machine to machine.
    tables = [re.sub(r"^[^:]*/", "", name) for name in series.tables]
    return json.dumps([settings, tables, series.fact_rows, series.fact_bytes], sort_keys=True)


def comparisons(every: list[Series]) -> list[list[Series]]:
    """One workload on one rank count, from several folders or labels, in the order given."""
    found: dict[Hashable, dict[Hashable, Series]] = defaultdict(dict)
    for series in every:
        setup = series.source, str(series.settings.get("label"))
        found[workload_key(series), series.ranks].setdefault(setup, series)
    groups = (sorted(group.values(), key=lambda s: s.place) for group in found.values())
    return [group for group in groups if sum(bool(series.measurements) for series in group) > 1]


def _panels(group: list[Series], per_rank: bool) -> list[Panel]:
    """A panel for each of the sizes that the most series share."""
    shared: dict[int, dict[Series, Size]] = defaultdict(dict)
    for series in group:
        for size in series.sizes:
            share = max(size.bytes, 1) / (series.ranks if per_rank else 1)
            # Sizes are cut to whole rows, so those within about 1% count as one.
            shared[round(math.log2(share) * 64)].setdefault(series, size)
    most = max(2, *map(len, shared.values()))
    panels = []
    for _, sizes in sorted(shared.items()):
        if len(sizes) == most:
            series, size = next(iter(sizes.items()))
            title = size_text(size.bytes / (series.ranks if per_rank else 1))
            panels.append(Panel(f"dim {title}{' per rank' * per_rank}", list(sizes.items())))
    return panels


def _spread(panels: list[Panel], count: int) -> list[Panel]:
    if len(panels) <= count:
        return panels
    step = (len(panels) - 1) / max(count - 1, 1)
    return [panels[-1 - round(i * step)] for i in reversed(range(count))]


def _fixed_dim_studies(groups: list[list[Series]]) -> list[list[Panel]]:
    studies = (_spread(_panels(group, per_rank=False), MOST_PANELS) for group in groups)
    return [panels for panels in studies if panels]


def strong_scaling(every: list[Series]) -> list[list[Panel]]:
    fixed = (series for series in every if not series.fact_grows_with_ranks)
    return _fixed_dim_studies(groups_of(fixed, lambda s: s.study_id, lambda s: s.ranks))


def weak_scaling(every: list[Series]) -> list[list[Panel]]:
    """The fact table grows with the ranks. The dimension table stays, or grows too."""

    def load(series: Series) -> Hashable:
        width = round(series.fact_bytes / max(series.fact_rows, 1))
        return _settings_key(series), round(series.fact_rows / series.ranks), width

    studies = []
    for group in groups_of(every, load, lambda s: s.ranks):
        fixed, growing = _panels(group, per_rank=False), _panels(group, per_rank=True)
        if fixed and growing and len(fixed[0].points) == len(growing[0].points):
            studies.append(_spread(fixed, MOST_PANELS - 1) + _spread(growing, 1))
        elif fixed or growing:
            wider = max(fixed, growing, key=lambda panels: len(panels[0].points) if panels else 0)
            studies.append(_spread(wider, MOST_PANELS))
    return studies


def variations(every: list[Series], parameter: str) -> list[list[Panel]]:
    groups = groups_of(
        (series for series in every if parameter in series.settings),
        lambda s: (_settings_key(s, without=parameter), s.ranks, s.nodes, s.fact_rows),
        lambda s: float(s.settings[parameter]),
    )
    return _fixed_dim_studies(groups)
