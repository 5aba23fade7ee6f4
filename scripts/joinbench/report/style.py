"""The look that all figures share: colours, axes and curves."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
from matplotlib import ticker
from matplotlib.transforms import ScaledTranslation

from .canvas import INK, MUTED, Canvas
from .labels import STRATEGY_NAMES
from .layout import Layout
from .model import Measurement, Series, Size
from .tables import Row
from .units import number_text, size_text, time_unit

# Matplotlib has type stubs only in its newer versions.
Axes = Any

THRESHOLD_LINE = {"color": INK, "linewidth": 1.1, "linestyle": (0, (5, 3))}


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str
    marker_size: float
    dashes: Any


# Okabe and Ito's palette. Markers and dashes tell apart curves that coincide, or are printed grey.
LOOKS = {
    "broadcast_hash": Look("#0072B2", "o", 5, "-"),
    "sort_merge": Look("#D55E00", "s", 5, "-"),
    "shuffle_hash": Look("#009E73", "^", 4.5, (0, (4, 2))),
    "broadcast_nested_loop": Look("#56B4E9", "D", 4.5, "-"),
    "cartesian": Look("#CC79A7", "v", 5, (0, (4, 2))),
    "broadcast_range": Look("#E69F00", "h", 5.5, "-"),
    "broadcast_range:fact": Look("#997700", "H", 5.5, ":"),
    "broadcast_hash:fact": Look("#332288", "P", 6, ":"),
    "shuffle_hash:fact": Look("#117733", "<", 4.5, ":"),
    "broadcast_nested_loop:fact": Look("#882255", "X", 6, ":"),
}

RC: dict[Any, Any] = {
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a table's name is a dollar sign
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "hatch.linewidth": 0.6,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "joinbench",  # the same runs give the same files
}


def use_style(layout: Layout) -> None:
    mpl.rcdefaults()
    mpl.rcParams.update(RC)
    mpl.rcParams.update({"font.size": layout.font_size, "axes.titlesize": layout.font_size})
    for name in ("xtick.labelsize", "ytick.labelsize", "legend.fontsize"):
        mpl.rcParams[name] = layout.small_font


def set_ticks(axis: Any, places: Sequence[float], text: Callable[[float], str]) -> None:
    axis.set_major_locator(ticker.FixedLocator(places))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: text(value)))
    axis.set_minor_locator(ticker.NullLocator())


def size_ticks(low: float, high: float, most: int) -> list[float]:
    powers = range(max(0, math.ceil(math.log2(low))), math.floor(math.log2(high)) + 1)
    step = next((step for step in (1, 2, 3, 4, 5) if len(powers) <= most * step), 10)
    return [2.0**power for power in powers if power % step == 0]


def size_x_axis(canvas: Canvas, axes: Axes, sizes: Sequence[float], panels: int = 1) -> None:
    margin = 1.3 if max(sizes) >= 4 * min(sizes) else 2.1
    low, high = min(sizes) / margin, max(sizes) * margin
    room = canvas.layout.room / (1 if canvas.layout.is_narrow else panels)
    axes.set_xscale("log", base=2)
    axes.set_xlim(low, high)
    set_ticks(axes.xaxis, size_ticks(low, high, max(2, round(1.1 * room))), size_text)
    axes.set_xlabel("Dimension table size")


def count_x_axis(
    canvas: Canvas, axes: Axes, counts: Sequence[float], panels: int = 1, margin: float = 1.25
) -> None:
    """Logarithmic where it can be, with ticks at the counts measured as far as there is room."""
    low, high = min(counts), max(counts)
    if low <= 0:
        return
    axes.set_xscale("log", base=2)
    axes.set_xlim(low / margin, high * margin)
    room = canvas.layout.room / (1 if canvas.layout.is_narrow else panels)
    gap = (high / low) ** ((len(f"{high:.0f}") + 1) / (10 * max(room - 0.8, 1)))
    ticks = [low]
    for count in sorted(counts):
        if count > ticks[-1] * gap:
            ticks.append(count)
    set_ticks(axes.xaxis, ticks, lambda count: f"{count:.0f}")


def size_y_axis(axes: Axes, values: Sequence[float], label: str, if_zero: str) -> None:
    """Logarithmic, with a linear foot where zero has to be shown."""
    positive = [value for value in values if value > 0]
    axes.set_ylabel(label)
    if not positive:
        axes.set_ylim(-0.1, 1)
        set_ticks(axes.yaxis, [0], size_text)
        backing = {"facecolor": "white", "linewidth": 0}  # the threshold's line may pass here
        axes.text(
            0.5,
            0.5,
            if_zero,
            transform=axes.transAxes,
            ha="center",
            color=MUTED,
            bbox=backing,
            zorder=9,
        )
        return
    low, high = 2.0 ** math.floor(math.log2(min(positive) / 1.1)), max(positive) * 2.1
    ticks = size_ticks(low, high, 8)
    if len(positive) < len(values):
        axes.set_yscale("symlog", base=2, linthresh=low, linscale=math.log2(high / low) / 14)
        low, ticks = -low / 3, [0, *ticks]
    else:
        axes.set_yscale("log", base=2)
    axes.set_ylim(low, high)
    set_ticks(axes.yaxis, ticks, size_text)


def time_y_axis(axes: Axes, seconds: Sequence[float], headroom: float = 0.08) -> None:
    """Logarithmic. `headroom` is the share of the values' span left free above them."""
    positive = [value for value in seconds if value > 0] or [1.0]
    span = max(max(positive) / min(positive), 2.5)
    low = min(positive) / span**0.07
    high = low * span ** (1.07 + headroom)
    unit, scale = time_unit(max(positive))
    decades = range(math.floor(math.log10(low)), math.ceil(math.log10(high)))
    steps = (1, 1.5, 2, 3, 5, 7) if span < 16 else (1, 2, 5) if span < 500 else (1,)
    ticks = [step * 10.0**decade for decade in decades for step in steps]
    axes.set_yscale("log")
    axes.set_ylim(low, high)
    set_ticks(axes.yaxis, ticks, lambda value: number_text(value / scale))
    axes.set_ylabel(f"Join time ({unit})")


@dataclass(frozen=True)
class Point:
    x: float
    series: Series
    size: Size


def run_row(point: Point, strategy: str) -> Row:
    series, size = point.series, point.size
    row: Row = {"ranks": series.ranks, "nodes": series.nodes, "kind": series.kind}
    row |= {"dim_rows": size.rows, "dim_bytes": size.bytes, "strategy": strategy}
    return row | {"status": "no_memory" if size.did_not_fit(strategy) else "ok"}


def time_row(point: Point, strategy: str) -> Row:
    row = run_row(point, strategy)
    if m := point.size.measured(strategy):
        row |= {"seconds": m.median, "seconds_low": m.low, "seconds_high": m.high}
    return row


def shifted(axes: Axes, points: float) -> Any:
    """The axes' own transform, moved to the right by so many typographic points."""
    if not points:
        return axes.transData
    return axes.transData + ScaledTranslation(points / 72, 0, axes.figure.dpi_scale_trans)


def dodge(points: Sequence[Point], strategy: str) -> float:
    """Error bars at a single place stand side by side, so that none hides another."""
    if len(points) > 1 or strategy not in (names := points[0].series.strategies):
        return 0
    return 16 * (names.index(strategy) - (len(names) - 1) / 2)


def draw_curve(
    canvas: Canvas,
    axes: Axes,
    strategy: str,
    points: Sequence[Point],
    value: Callable[[Measurement], float],
    shift: float = 0,
) -> None:
    """One strategy's curve: hollow where oversubscribed, and broken where it did not fit."""
    look, xs = LOOKS[strategy], [point.x for point in points]
    ys = [value(m) if (m := point.size.measured(strategy)) else math.nan for point in points]
    line = {"color": look.colour, "linestyle": look.dashes, "linewidth": 1.5}
    marker = {"marker": look.marker, "markersize": look.marker_size * min(1, canvas.layout.scale)}
    place = shifted(axes, shift)
    axes.plot(xs, ys, zorder=3, transform=place, **line)
    canvas.explain_line(STRATEGY_NAMES[strategy], **line, **marker)
    for crowded, face in ((False, look.colour), (True, "white")):
        at = [i for i, p in enumerate(points) if p.series.machine.oversubscribed == crowded]
        if not at:
            continue
        shown = [xs[i] for i in at], [ys[i] for i in at]
        axes.plot(*shown, ls="", color=look.colour, mfc=face, zorder=4, transform=place, **marker)
        if crowded:
            canvas.explain_line("oversubscribed", ls="", marker="o", color=MUTED, mfc="white")
    if failed := [point.x for point in points if point.size.did_not_fit(strategy)]:
        height = 0.965 - 0.04 * (list(LOOKS).index(strategy) % 3)  # at most three are compared
        cross = {"ls": "", "marker": "x", "mew": 1.6, "color": look.colour}
        axes.plot(failed, [height] * len(failed), transform=axes.get_xaxis_transform(), **cross)
        canvas.explain_line(f"{STRATEGY_NAMES[strategy]}: did not fit", **cross)


def draw_times(canvas: Canvas, axes: Axes, strategy: str, points: Sequence[Point]) -> list[float]:
    """Medians with their intervals. Returns the times that the axis has to span."""
    measured = [point.size.measured(strategy) for point in points]
    lows = [m.low if m else math.nan for m in measured]
    highs = [m.high if m else math.nan for m in measured]
    xs, colour = [point.x for point in points], LOOKS[strategy].colour
    shift = dodge(points, strategy)
    if sum(m is not None for m in measured) > 1:
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.16, linewidth=0)
    else:
        bar = {"marker": "_", "markersize": 8, "linewidth": 0.8, "transform": shifted(axes, shift)}
        for x, low, high in zip(xs, lows, highs, strict=True):
            axes.plot([x, x], [low, high], color=colour, **bar)
    draw_curve(canvas, axes, strategy, points, lambda m: m.median, shift)
    return [seconds for seconds in lows + highs if not math.isnan(seconds)]
