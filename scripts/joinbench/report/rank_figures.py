"""What happened inside the runs of one series: phases, timeline, traffic and imbalance."""

import math
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.collections import PolyCollection
from matplotlib.patches import Patch

from .canvas import MUTED, Canvas
from .labels import STRATEGY_NAMES, dim_text, series_text
from .model import Numbers, Series, Size, Timeline
from .studies import telling_sizes
from .style import LOOKS, Axes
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
    "aggregate": "#AA4499",
    "bloom": "#EE8866",
    "spill": "#999933",
    "wait": "#DDDDDD",
}
TRAFFIC_COLOURS = colormaps["Purples"]
MOST_RANKS_LABELLED = 4
MOST_RANKS_AS_BARS = 16
MOST_SPANS_AS_SHAPES = 3000


def _subtitle(series: Series, size: Size | None = None) -> str:
    dim = f"dim {dim_text(series, size)}, " if size else ""
    return dim + series_text(series) + (" (oversubscribed)" * series.machine.oversubscribed)


def _absence(size: Size, strategy: str) -> str:
    return "did not fit" if size.did_not_fit(strategy) else "not run"


def _draw_phases(
    canvas: Canvas, axes: Axes, series: Series, size: Size, phases: list[str], scale: float
) -> None:
    names = [name for name in series.strategies if name in size.runs]
    measured, narrow = [size.measured(name) for name in names], canvas.layout.is_narrow
    rows, ends = np.arange(len(measured)), np.zeros(len(measured))
    for phase in phases:
        widths = np.array([m.phases.get(phase, 0) / scale if m else 0 for m in measured])
        bars = [(left, width, row) for left, width, row in zip(ends, widths, rows, strict=True)]
        _draw_bars(axes, bars, 0.66, phase)
        ends += widths
    for row, (name, run) in enumerate(zip(names, measured, strict=True)):
        text = time_text(ends[row] * scale) if run else _absence(size, name)
        axes.text(ends[row], row, f" {text}", va="center", size="small", color=MUTED)
        seconds = {f"{phase}_seconds": t for phase, t in run.phases.items()} if run else {}
        canvas.rows.append({"dim_bytes": size.bytes, "strategy": name, **seconds})
    labels = [STRATEGY_NAMES[name] for name in names]
    axes.set_yticks(rows, [label.replace(" ", "\n", narrow) for label in labels])
    axes.set_xlim(0, ends.max() * (1.36 if narrow else 1.13) or 1)
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.locator_params(axis="x", nbins=round(canvas.layout.room))
    axes.grid(False, axis="y")
    axes.tick_params(left=False)
    axes.set_title(f"dim {dim_text(series, size)}", loc="left", weight="bold")


def _draw_bars(axes: Axes, bars: list[tuple[float, float, int]], height: float, phase: str) -> Any:
    """Each is its left end, its width and its row."""
    low, high = -height / 2, height / 2
    corners = [
        [(x, y + low), (x + width, y + low), (x + width, y + high), (x, y + high)]
        for x, width, y in bars
    ]
    colour = PHASE_COLOURS.get(phase, "black")
    return axes.add_collection(PolyCollection(corners, facecolors=colour, linewidths=0))


def _explain_phases(canvas: Canvas, phases: list[str]) -> None:
    for phase in dict.fromkeys([*PHASE_COLOURS, *phases]):
        if phase in phases:
            canvas.explain(phase, Patch(color=PHASE_COLOURS.get(phase, "black")))


def phases_figure(canvas: Canvas, series: Series) -> None:
    sizes = telling_sizes(series)
    bar = 0.36 if canvas.layout.is_narrow else 0.26
    height = 0.4 + len(sizes) * (0.55 + bar * len(series.strategies))
    canvas.name("Time by phase", _subtitle(series))
    shown = [run.measured for size in sizes for run in size.runs.values() if run.measured]
    phases = [
        phase
        for phase in dict.fromkeys([*PHASE_COLOURS, *shown[0].phases])
        if any(m.phases.get(phase, 0) > 0.002 * m.median for m in shown)
    ]
    unit, scale = time_unit(max(m.median for m in shown))
    column = canvas.grid(len(sizes), 1, height)[:, 0]
    for axes, size in zip(column, sizes, strict=True):
        _draw_phases(canvas, axes, series, size, phases, scale)
    column[-1].set_xlabel(f"Time, mean over ranks ({unit})")
    _explain_phases(canvas, phases)


def _draw_timeline(canvas: Canvas, axes: Axes, timeline: Timeline, scale: float) -> list[str]:
    """Returns the phases that it drew."""
    bars: dict[str, list[tuple[float, float, int]]] = {}
    for row, spans in enumerate(timeline.values()):
        for phase, start, seconds in spans:
            bars.setdefault(phase, []).append((start / scale, seconds / scale, row))
    many = sum(map(len, bars.values())) > MOST_SPANS_AS_SHAPES
    for phase, of_phase in bars.items():
        _draw_bars(axes, of_phase, 0.8 if len(timeline) <= 32 else 1, phase).set_rasterized(many)
    step = math.ceil(len(timeline) / 8)
    axes.set_yticks(range(0, len(timeline), step), list(timeline)[::step])
    axes.set_ylim(len(timeline) - 0.5, -0.5)
    axes.set_ylabel("Rank")
    axes.locator_params(axis="x", nbins=round(canvas.layout.room))
    axes.grid(False, axis="y")
    return list(bars)


def timeline_figure(canvas: Canvas, series: Series, size: Size) -> None:
    canvas.name("Timeline of the ranks", _subtitle(series, size))
    traced = {n: m.timeline for n in series.strategies if (m := size.measured(n)) and m.timeline}
    height = sum(0.5 + min(3.2, 0.3 + 0.2 * len(timeline)) for timeline in traced.values())
    column = canvas.grid(len(traced), 1, 0.4 + height, sharex=True)[:, 0]
    spans = [(n, rank, *span) for n, t in traced.items() for rank in t for span in t[rank]]
    end = max((start + seconds for *_, start, seconds in spans), default=0) or 1
    unit, scale = time_unit(end)
    phases = []
    for axes, (strategy, timeline) in zip(column, traced.items(), strict=True):
        phases += _draw_timeline(canvas, axes, timeline, scale)
        axes.set_title(STRATEGY_NAMES[strategy], loc="left", weight="bold")
    column[-1].set_xlim(0, 1.01 * end / scale)
    column[-1].set_xlabel(f"Time since the join began ({unit})")
    _explain_phases(canvas, phases)
    names = ("strategy", "rank", "phase", "start_seconds", "seconds")
    canvas.rows = [dict(zip(names, span, strict=True)) for span in spans]


def _rank_ticks(axis: Any, ranks: int) -> None:
    step = 2 ** max(0, (ranks - 1).bit_length() - (3 if ranks <= 64 else 2))
    axis.set_ticks(range(0, ranks, step))


def _label_cells(axes: Axes, cells: Numbers, most: float) -> None:
    for (sender, receiver), value in np.ndenumerate(cells):
        ink, text = "white" if value > 0.55 * most else "black", number_text(round(value, 2))
        axes.text(receiver, sender, text, ha="center", va="center", size="small", color=ink)


def traffic_figure(canvas: Canvas, series: Series, size: Size) -> None:
    maps = {n: m.traffic for n in series.strategies if (m := size.measured(n)) and m.traffic}
    party = next(iter(maps.values())).party
    canvas.name(f"Traffic from {party} to {party}", _subtitle(series, size))
    most = max(float(traffic.sent.max()) for traffic in maps.values()) or 1
    unit, scale = size_unit(most)
    row = canvas.panels(len(maps), 2.9 if len(maps) > 1 else 3.6)
    for axes, (strategy, traffic) in zip(row, maps.items(), strict=True):
        cells = traffic.sent / scale
        image = axes.imshow(
            cells, cmap=TRAFFIC_COLOURS, vmin=0, vmax=most / scale, interpolation="none"
        )
        axes.set_title(f"{STRATEGY_NAMES[strategy]}\n{size_text(traffic.sent.sum())}")
        axes.set_xlabel(f"Receiving {party}")
        if axes is row[0] or canvas.layout.is_narrow:
            axes.set_ylabel(f"Sending {party}")
        axes.grid(False)
        axes.spines[:].set_visible(True)
        _rank_ticks(axes.xaxis, len(cells))
        _rank_ticks(axes.yaxis, len(cells))
        if len(cells) <= MOST_RANKS_LABELLED:
            _label_cells(axes, cells, most / scale)
        receivers = [f"bytes_to_{receiver}" for receiver in range(len(cells))]
        for sender, sent in enumerate(traffic.sent.astype(np.int64).tolist()):
            amounts = dict(zip(receivers, sent, strict=True))
            canvas.rows.append({"strategy": strategy, party.replace(" ", "_"): sender, **amounts})
    height = 1 / len(maps) if canvas.layout.is_narrow else 1
    label = f"Sent ({unit})"
    if len(maps) == 1:
        canvas.figure.colorbar(image, cax=row[0].inset_axes((1.05, 0.1, 0.05, 0.8)), label=label)
    else:
        canvas.figure.colorbar(image, ax=row, label=label, shrink=0.8 * height)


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


def imbalance_figure(canvas: Canvas, series: Series, size: Size) -> None:
    canvas.name("Work on each rank", _subtitle(series, size))
    rows, busy = canvas.panels(2, 2.9)
    measured = {n: m for n in series.strategies if (m := size.measured(n)) and len(m.rows_by_rank)}
    shares = {n: 100 * m.rows_by_rank / (m.rows_by_rank.mean() or 1) for n, m in measured.items()}
    _draw_ranks(canvas, rows, series, shares)
    rows.set_ylabel("Fact rows (% of the mean)")
    unit, scale = time_unit(max(m.median for m in measured.values()))
    _draw_ranks(canvas, busy, series, {n: m.busy_by_rank / scale for n, m in measured.items()})
    busy.set_ylabel(f"Time, less waiting ({unit})")
    for strategy in series.strategies:
        if size.did_not_fit(strategy):
            label = f"{STRATEGY_NAMES[strategy]}: did not fit"
            canvas.explain_line(label, ls="", marker="x", color=LOOKS[strategy].colour)
    canvas.rows = [
        {"strategy": name, "rank": rank, "fact_rows": int(count), "busy_seconds": float(seconds)}
        for name, m in measured.items()
        for rank, (count, seconds) in enumerate(zip(m.rows_by_rank, m.busy_by_rank, strict=True))
    ]
