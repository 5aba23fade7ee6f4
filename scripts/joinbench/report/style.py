"""The look that all figures share: colours, axes, curves and legends."""

import math
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from .labels import STRATEGY_NAMES
from .model import Measurement, Series, Size
from .units import number_text, size_text, time_unit

# Matplotlib has type stubs only in its newer versions.
Axes = Any

WIDTH = 8.0  # inches
INK, MUTED = "#1f2328", "#636c76"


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
}

RC: dict[Any, Any] = {
    "font.size": 9.5,
    "text.color": INK,
    "text.parse_math": False,  # a dollar sign in a table's name is a dollar sign
    "axes.titlesize": 9.5,
    "axes.edgecolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#e6e8eb",
    "grid.linewidth": 0.6,
    "xtick.labelsize": 8.5,
    "ytick.labelsize": 8.5,
    "legend.fontsize": 8.5,
    "legend.frameon": False,
    "svg.hashsalt": "joinbench",  # the same runs give the same files
}


def use_style() -> None:
    mpl.rcdefaults()
    mpl.rcParams.update(RC)


def _legend_fits(labels: list[str], columns: int) -> bool:
    """Matplotlib fills a legend column by column, and does not wrap one that is too wide."""
    lengths = np.array_split([len(label) + 10 for label in labels], columns)
    return columns == 1 or sum(int(column.max()) for column in lengths) <= 124


class Canvas:
    """A figure with a heading above its plots and one legend below them."""

    def __init__(self, title: str, subtitle: str, height: float) -> None:
        printable = "".join(sign if sign.isprintable() else " " for sign in subtitle)
        lines = textwrap.wrap(printable, 112, max_lines=3, placeholder=" …")
        self._heading = 0.38 + 0.16 * len(lines)
        self._height = height + self._heading
        self._legend: dict[str, Any] = {}
        self.figure: Any = Figure(figsize=(WIDTH, self._height))
        top = {"va": "top", "x": 0.012}
        self.figure.text(y=1 - 0.08 / self._height, s=title, size=12, weight="bold", **top)
        self.figure.text(
            y=1 - 0.33 / self._height, s="\n".join(lines), size=8.5, color=MUTED, **top
        )
        self.figure.set_layout_engine("constrained")

    def grid(self, rows: int, columns: int, **options: Any) -> Any:
        return self.figure.subplots(rows, columns, squeeze=False, **options)

    def explain(self, label: str, handle: Any) -> None:
        self._legend.setdefault(label, handle)

    def explain_line(self, label: str, **style: Any) -> None:
        self.explain(label, Line2D([], [], **style))

    def finish(self) -> Figure:
        """Lays the figure out once, so that saving it twice need not."""
        names = list(STRATEGY_NAMES.values())
        labels = sorted(self._legend, key=lambda n: names.index(n) if n in names else len(names))
        foot = 0.0
        if labels:
            columns = max(n for n in range(1, len(labels) + 1) if _legend_fits(labels, n))
            rows = math.ceil(len(labels) / columns)
            handles = [self._legend[label] for label in labels]
            columns = math.ceil(len(labels) / rows)
            self.figure.legend(handles, labels, loc="lower center", ncol=columns)
            foot = 0.14 + 0.19 * rows
        plots = (0.005, foot / self._height, 0.985, 1 - (foot + self._heading) / self._height)
        engine = self.figure.get_layout_engine()
        engine.set(rect=plots)
        engine.execute(self.figure)
        self.figure.set_layout_engine(None)
        figure: Figure = self.figure
        return figure


def set_ticks(axis: Any, places: Sequence[float], text: Callable[[float], str]) -> None:
    axis.set_major_locator(ticker.FixedLocator(places))
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: text(value)))
    axis.set_minor_locator(ticker.NullLocator())


def size_ticks(low: float, high: float, most: int) -> list[float]:
    powers = range(max(0, math.ceil(math.log2(low))), math.floor(math.log2(high)) + 1)
    step = next((step for step in (1, 2, 5) if len(powers) <= most * step), 10)
    return [2.0**power for power in powers if power % step == 0]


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


def draw_curve(
    canvas: Canvas,
    axes: Axes,
    strategy: str,
    points: Sequence[Point],
    value: Callable[[Measurement], float],
) -> None:
    """One strategy's curve: hollow where oversubscribed, and broken where it did not fit."""
    look, xs = LOOKS[strategy], [point.x for point in points]
    ys = [value(m) if (m := point.size.measured(strategy)) else math.nan for point in points]
    line = {"color": look.colour, "linestyle": look.dashes, "linewidth": 1.5}
    marker = {"marker": look.marker, "markersize": look.marker_size}
    axes.plot(xs, ys, zorder=3, **line)
    canvas.explain_line(STRATEGY_NAMES[strategy], **line, **marker)
    for crowded, face in ((False, look.colour), (True, "white")):
        at = [i for i, p in enumerate(points) if p.series.machine.oversubscribed == crowded]
        shown = [xs[i] for i in at], [ys[i] for i in at]
        axes.plot(*shown, ls="", color=look.colour, mfc=face, zorder=4, **marker)
        if at and crowded:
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
    if sum(m is not None for m in measured) > 1:
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.16, linewidth=0)
    else:
        axes.vlines(xs, lows, highs, color=colour, linewidth=0.8)
        axes.plot(xs + xs, lows + highs, linestyle="", marker="_", markersize=12, color=colour)
    draw_curve(canvas, axes, strategy, points, lambda m: m.median)
    return [seconds for seconds in lows + highs if not math.isnan(seconds)]
