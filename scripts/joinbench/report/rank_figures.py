"""What happened inside the runs of one series: phases, traffic and imbalance."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .labels import STRATEGY_NAMES, dim_text, series_text
from .model import Numbers, Series, Size
from .studies import telling_sizes
from .style import LOOKS, MUTED, Axes, Canvas
from .units import number_text, size_text, size_unit, time_text, time_unit

# Paul Tol's muted palette, so that no phase has a strategy's colour.
PHASE_COLOURS = {
    "read": "#555555",
    "filter": "#FFAABB",
    "broadcast": "#332288",
    "partition": "#DDCC77",
    "exchange": "#88CCEE",
    "build": "#117733",
    "probe": "#44AA99",
    "sort": "#882255",
    "merge": "#CC6677",
    "spill": "#999933",
    "wait": "#DDDDDD",
}
TRAFFIC_COLOURS = colormaps["Purples"]
MOST_RANKS_LABELLED = 6
MOST_RANKS_AS_BARS = 16


def _subtitle(series: Series, size: Size | None = None) -> str:
    dim = f"dim {dim_text(series, size)}, " if size else ""
    return dim + series_text(series) + (" (oversubscribed)" * series.machine.oversubscribed)


def _absence(size: Size, strategy: str) -> str:
    return "did not fit" if size.did_not_fit(strategy) else "not run"


def _draw_phases(axes: Axes, series: Series, size: Size, phases: list[str], scale: float) -> None:
    measured = [size.measured(strategy) for strategy in series.strategies]
    rows, ends = np.arange(len(measured)), np.zeros(len(measured))
    for phase in phases:
        widths = np.array([m.phases.get(phase, 0) / scale if m else 0 for m in measured])
        axes.barh(rows, widths, 0.66, left=ends, color=PHASE_COLOURS.get(phase, "black"))
        ends += widths
    for row, strategy in enumerate(series.strategies):
        text = time_text(ends[row] * scale) if measured[row] else _absence(size, strategy)
        axes.text(ends[row], row, f" {text}", va="center", size=8.5, color=MUTED)
    axes.set_yticks(rows, [STRATEGY_NAMES[strategy] for strategy in series.strategies])
    axes.set_xlim(0, ends.max() * 1.11 or 1)
    axes.invert_yaxis()
    axes.grid(False, axis="y")
    axes.tick_params(left=False)
    axes.set_title(f"dim {dim_text(series, size)}", loc="left", weight="bold")


def phases_figure(series: Series) -> Figure:
    sizes = telling_sizes(series)
    height = 0.9 + len(sizes) * (0.55 + 0.26 * len(series.strategies))
    canvas = Canvas("Time by phase", _subtitle(series), height)
    shown = [run.measured for size in sizes for run in size.runs.values() if run.measured]
    phases = [
        phase
        for phase in dict.fromkeys([*PHASE_COLOURS, *shown[0].phases])
        if any(m.phases.get(phase, 0) > 0.002 * m.median for m in shown)
    ]
    unit, scale = time_unit(max(m.median for m in shown))
    column = canvas.grid(len(sizes), 1)[:, 0]
    for axes, size in zip(column, sizes, strict=True):
        _draw_phases(axes, series, size, phases, scale)
    column[-1].set_xlabel(f"Time, mean over ranks ({unit})")
    for phase in phases:
        canvas.explain(phase, Patch(color=PHASE_COLOURS.get(phase, "black")))
    return canvas.finish()


def _rank_ticks(axis: Any, ranks: int) -> None:
    step = 2 ** max(0, (ranks - 1).bit_length() - 3)
    axis.set_ticks(range(0, ranks, step))


def traffic_figure(series: Series, size: Size) -> Figure:
    canvas = Canvas("Traffic from rank to rank", _subtitle(series, size), 2.9)
    maps = {name: m.traffic for name in series.strategies if (m := size.measured(name))}
    most = max(float(traffic.max()) for traffic in maps.values() if traffic is not None) or 1
    unit, scale = size_unit(most)
    row = canvas.grid(1, len(series.strategies))[0]
    for axes, strategy in zip(row, series.strategies, strict=True):
        traffic, name = maps.get(strategy), STRATEGY_NAMES[strategy]
        cells = np.zeros((series.ranks, series.ranks)) if traffic is None else traffic / scale
        image = axes.imshow(
            cells, cmap=TRAFFIC_COLOURS, vmin=0, vmax=most / scale, interpolation="nearest"
        )
        total = _absence(size, strategy) if traffic is None else size_text(traffic.sum())
        axes.set_title(f"{name}: {total}")
        axes.set_xlabel("Receiving rank")
        axes.grid(False)
        axes.spines[:].set_visible(True)
        _rank_ticks(axes.xaxis, series.ranks)
        _rank_ticks(axes.yaxis, series.ranks)
        if traffic is not None and series.ranks <= MOST_RANKS_LABELLED:
            for (sender, receiver), value in np.ndenumerate(cells):
                ink = "white" if value > 0.55 * most / scale else "black"
                text = number_text(round(value, 2))
                axes.text(receiver, sender, text, ha="center", va="center", size=8, color=ink)
    row[0].set_ylabel("Sending rank")
    canvas.figure.colorbar(image, ax=row, label=f"Sent ({unit})", shrink=0.8)
    return canvas.finish()


def _draw_ranks(canvas: Canvas, axes: Axes, series: Series, values: dict[str, Numbers]) -> None:
    width = 0.8 / len(values)
    for place, (strategy, by_rank) in enumerate(values.items()):
        look, name = LOOKS[strategy], STRATEGY_NAMES[strategy]
        if series.ranks <= MOST_RANKS_AS_BARS:
            lefts = np.arange(series.ranks) - 0.4 + place * width
            canvas.explain(name, axes.bar(lefts, by_rank, width, align="edge", color=look.colour))
        else:
            style = {"color": look.colour, "linestyle": look.dashes, "linewidth": 1.2}
            canvas.explain(name, axes.plot(by_rank, drawstyle="steps-mid", **style)[0])
    axes.grid(False, axis="x")
    axes.set_xlim(-0.5, series.ranks - 0.5)
    axes.set_ylim(0, max(by_rank.max() for by_rank in values.values()) * 1.15 or 1)
    axes.set_xlabel("Rank")
    _rank_ticks(axes.xaxis, series.ranks)


def imbalance_figure(series: Series, size: Size) -> Figure:
    canvas = Canvas("Work on each rank", _subtitle(series, size), 3.2)
    rows, busy = canvas.grid(1, 2)[0]
    measured = {name: m for name in series.strategies if (m := size.measured(name))}
    shares = {n: 100 * m.rows_by_rank / (m.rows_by_rank.mean() or 1) for n, m in measured.items()}
    _draw_ranks(canvas, rows, series, shares)
    rows.set_ylabel("Fact rows joined (% of the mean)")
    unit, scale = time_unit(max(m.median for m in measured.values()))
    _draw_ranks(canvas, busy, series, {n: m.busy_by_rank / scale for n, m in measured.items()})
    busy.set_ylabel(f"Time at work, without waiting ({unit})")
    for strategy in series.strategies:
        if size.did_not_fit(strategy):
            label = f"{STRATEGY_NAMES[strategy]}: did not fit"
            canvas.explain_line(label, ls="", marker="x", color=LOOKS[strategy].colour)
    return canvas.finish()
