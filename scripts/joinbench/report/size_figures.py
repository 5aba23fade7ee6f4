"""One series against the size of the dimension table: time, bytes moved, memory and spill."""

import math
from collections.abc import Callable
from itertools import groupby

from matplotlib.figure import Figure
from matplotlib.patches import Patch

from .answer import rival_name
from .labels import pick_text, series_text
from .model import Measurement, Series
from .style import (
    INK,
    LOOKS,
    MUTED,
    Axes,
    Canvas,
    Point,
    draw_curve,
    draw_times,
    set_ticks,
    size_ticks,
    size_y_axis,
    time_y_axis,
)
from .units import size_text

CROSSING_COLOUR = "#8a6d00"
CROSSING_BAND = "#F0E442"
THRESHOLD_LINE = {"color": INK, "linewidth": 1.1, "linestyle": (0, (5, 3))}


def _points(series: Series) -> list[Point]:
    return [Point(max(size.bytes, 1), series, size) for size in series.sizes]


def _size_x_axis(axes: Axes, series: Series, most_ticks: int = 9) -> None:
    shown = [point.x for point in _points(series)]
    if series.has_threshold and shown[0] / 4 <= series.threshold <= shown[-1] * 4:
        shown.append(series.threshold)
    margin = 1.3 if max(shown) >= 4 * min(shown) else 2.1
    low, high = min(shown) / margin, max(shown) * margin
    axes.set_xscale("log", base=2)
    axes.set_xlim(low, high)
    set_ticks(axes.xaxis, size_ticks(low, high, most_ticks), size_text)
    axes.set_xlabel("Dimension table size")


def _place(axes: Axes, size: float) -> float:
    """From 0 at the left edge to 1 at the right."""
    low, high = axes.get_xlim()
    return math.log(size / low) / math.log(high / low)


def _draw_threshold(axes: Axes, series: Series) -> bool:
    visible = series.has_threshold and 0 < _place(axes, series.threshold) < 1
    if visible:
        axes.axvline(series.threshold, zorder=2.5, **THRESHOLD_LINE)
    return visible


def _label_line(axes: Axes, size: float, text: str, colour: str, left: bool, low: bool) -> None:
    """Beside a vertical line, on the side asked for if there is room."""
    room = 0.012 * max(map(len, text.splitlines()))
    place = _place(axes, size)
    left = place > room if left else place > 1 - room
    axes.annotate(
        text,
        (size, 0.025 if low else 0.975),
        xycoords=axes.get_xaxis_transform(),
        xytext=(-5 if left else 5, 0),
        textcoords="offset points",
        ha="right" if left else "left",
        va="bottom" if low else "top",
        color=colour,
        weight="bold",
        size=9,
    )


def _draw_landmarks(canvas: Canvas, axes: Axes, series: Series) -> None:
    crossing = series.answer.crossing if series.answer else None
    at = crossing.bytes if crossing else None
    crossing_is_left = at is not None and at < series.threshold
    if has_line := _draw_threshold(axes, series):
        text = f"threshold\n{size_text(series.threshold)}"
        _label_line(
            axes, series.threshold, text, INK, at is not None and not crossing_is_left, True
        )
    if crossing is None or at is None:
        return
    left, right = axes.get_xlim()
    band = {"facecolor": CROSSING_BAND, "alpha": 0.22, "linewidth": 0}
    axes.axvspan(crossing.low or left, crossing.high or right, zorder=0.4, **band)
    axes.axvline(at, color=CROSSING_COLOUR, linewidth=1.3, zorder=2.5)
    # Near an edge a label changes sides, and could then run into the other.
    lines = [at, series.threshold] if has_line else [at]
    cramped = any(not 0.12 < _place(axes, size) < 0.88 for size in lines)
    text = f"crossing\n{size_text(at)}"
    _label_line(axes, at, text, CROSSING_COLOUR, crossing_is_left, low=not cramped)
    canvas.explain(f"interval of the crossing with {rival_name(series)}", Patch(**band))


def _draw_pick_strip(strip: Axes, series: Series) -> None:
    """A bar above the plot that changes colour where the plan flips."""
    points = _points(series)
    stretches = [list(same) for _, same in groupby(points, lambda p: pick_text(p.size))]
    start, end = strip.get_xlim()
    # Beyond the threshold the plan would differ, so the bar stops there if nothing was measured.
    if series.has_threshold and start < series.threshold < points[0].x:
        start = series.threshold
    if series.has_threshold and points[-1].x <= series.threshold < end:
        end = series.threshold
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=True):
        stop = end
        if following:
            before, after = stretch[-1].x, following[0].x
            at_threshold = series.has_threshold and before <= series.threshold <= after
            stop = series.threshold if at_threshold else math.sqrt(before * after)
        strategy = stretch[0].size.pick.strategy
        strip.axvspan(start, stop, facecolor=LOOKS[strategy].colour, edgecolor="white", lw=1.5)
        name = pick_text(stretch[0].size)
        if _place(strip, stop) - _place(strip, start) > 0.0115 * len(name):
            ink = "white" if strategy.endswith(("hash", "merge")) else INK
            middle = math.sqrt(start * stop)
            strip.text(middle, 0.47, name, ha="center", va="center", color=ink, weight="bold")
        start = stop
    strip.set_ylabel("Planner\npicks", rotation=0, ha="right", va="center", size=8.5)
    strip.set_yticks([])
    strip.tick_params(bottom=False)
    strip.grid(False)
    strip.spines[:].set_visible(False)


def time_figure(series: Series) -> Figure:
    canvas = Canvas("Join time against dimension size", series_text(series), 4.9)
    strip, axes = canvas.grid(2, 1, sharex=True, gridspec_kw={"height_ratios": [1, 13]})[:, 0]
    points = _points(series)
    _size_x_axis(axes, series)
    times = [t for name in series.strategies for t in draw_times(canvas, axes, name, points)]
    failures = sum(any(s.did_not_fit(name) for s in series.sizes) for name in series.strategies)
    time_y_axis(axes, times, headroom=0.06 + 0.06 * failures)

    picked = [m.median if (m := s.measured(s.pick.strategy)) else math.nan for s in series.sizes]
    xs = [point.x for point in points]
    ring = {"marker": "o", "markersize": 11, "mfc": "none", "mec": INK, "mew": 0.9}
    axes.plot(xs, picked, zorder=5, linestyle="", **ring)
    canvas.explain_line("planner's pick", linestyle="", **ring)
    _draw_landmarks(canvas, axes, series)
    _draw_pick_strip(strip, series)
    return canvas.finish()


def _draw_amounts(
    canvas: Canvas, axes: Axes, series: Series, value: Callable[[Measurement], float]
) -> list[float]:
    for strategy in series.strategies:
        draw_curve(canvas, axes, strategy, _points(series), value)
    if _draw_threshold(axes, series):
        canvas.explain_line(f"threshold, {size_text(series.threshold)}", **THRESHOLD_LINE)
    return [value(measured) for measured in series.measurements]


def bytes_figure(series: Series) -> Figure:
    canvas = Canvas("Bytes moved against dimension size", series_text(series), 4.2)
    strip, axes = canvas.grid(2, 1, sharex=True, gridspec_kw={"height_ratios": [1, 11.5]})[:, 0]
    _size_x_axis(axes, series)
    moved = _draw_amounts(canvas, axes, series, lambda m: m.bytes_moved)
    nothing = "One rank has no one to send to" if series.ranks == 1 else "Nothing was sent"
    size_y_axis(axes, moved, "Bytes sent between ranks, in all", nothing)
    _draw_pick_strip(strip, series)
    return canvas.finish()


def memory_figure(series: Series) -> Figure:
    canvas = Canvas("Memory and spill", series_text(series), 3.6)
    memory, spill = canvas.grid(1, 2)[0]
    for axes in (memory, spill):
        _size_x_axis(axes, series, most_ticks=5)
    peaks = _draw_amounts(canvas, memory, series, lambda m: m.peak_memory)
    limit = f"limit {size_text(series.memory_limit)} per rank"
    if 0 < series.memory_limit <= 8 * max(peaks):
        line = {"color": MUTED, "linewidth": 1.4, "linestyle": ":"}
        memory.axhline(series.memory_limit, **line)
        canvas.explain_line("memory limit", **line)
        peaks.append(series.memory_limit)
    memory.set_title(f"Peak memory ({limit})")
    size_y_axis(memory, peaks, "Bytes in use on the fullest rank", "No memory was used")
    spilled = _draw_amounts(canvas, spill, series, lambda m: m.bytes_spilled)
    spill.set_title("Spill")
    size_y_axis(spill, spilled, "Bytes spilled, in all", "Nothing was spilled")
    return canvas.finish()
