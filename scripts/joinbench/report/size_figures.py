"""One series against the size of the dimension table: time, bytes moved, memory and spill."""

import math
from collections.abc import Callable
from itertools import groupby

from matplotlib.patches import Patch

from .canvas import INK, MUTED, Canvas
from .labels import pick_text, rival_name, series_text
from .model import Measurement, Series
from .style import (
    LOOKS,
    THRESHOLD_LINE,
    Axes,
    Point,
    dodge,
    draw_curve,
    draw_times,
    run_row,
    shifted,
    size_x_axis,
    size_y_axis,
    time_row,
    time_y_axis,
)
from .units import size_text

CROSSING_COLOUR = "#8a6d00"
CROSSING_BAND = "#F0E442"


def _points(series: Series) -> list[Point]:
    return [Point(max(size.bytes, 1), series, size) for size in series.sizes]


def _size_x_axis(canvas: Canvas, axes: Axes, series: Series, panels: int = 1) -> None:
    shown, threshold = [point.x for point in _points(series)], series.threshold_place
    if threshold and shown[0] / 4 <= threshold <= shown[-1] * 4:
        shown.append(threshold)
    size_x_axis(canvas, axes, shown, panels)


def _letter_width(canvas: Canvas) -> float:
    """Of a bold letter, as a share of a plot that spans the figure."""
    return 0.085 / (canvas.layout.room - 0.8)


def _place(axes: Axes, size: float) -> float:
    """From 0 at the left edge to 1 at the right."""
    low, high = axes.get_xlim()
    return math.log(size / low) / math.log(high / low)


def _draw_threshold(axes: Axes, series: Series) -> float | None:
    threshold = series.threshold_place
    if not threshold or not 0 < _place(axes, threshold) < 1:
        return None
    axes.axvline(threshold, zorder=2.5, **THRESHOLD_LINE)
    return threshold


def _label_line(
    canvas: Canvas, axes: Axes, size: float, text: str, colour: str, left: bool, low: bool
) -> None:
    """Beside a vertical line, on the side asked for if there is room."""
    room = _letter_width(canvas) * max(map(len, text.splitlines()))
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
        bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 1},
        zorder=2.8,
        size=canvas.layout.small_font,
    )


def _draw_landmarks(canvas: Canvas, axes: Axes, series: Series) -> None:
    crossing = series.answer.crossing if series.answer else None
    at = crossing.bytes if crossing else None
    threshold = _draw_threshold(axes, series)
    crossing_is_left = at is not None and threshold is not None and at < threshold
    if threshold:
        text = f"threshold\n{size_text(series.threshold)}"
        if abs(threshold / series.threshold - 1) > 0.02:
            text += "\nas planned"
        _label_line(canvas, axes, threshold, text, INK, bool(at) and not crossing_is_left, True)
    if crossing is None or not at:
        return
    left, right = axes.get_xlim()
    band = {"facecolor": CROSSING_BAND, "alpha": 0.22, "linewidth": 0}
    axes.axvspan(crossing.low or left, crossing.high or right, zorder=0.4, **band)
    axes.axvline(at, color=CROSSING_COLOUR, linewidth=1.3, zorder=2.5)
    # Near an edge a label changes sides, and could then run into the other.
    lines = [at, threshold] if threshold else [at]
    edge = 10 * _letter_width(canvas)
    cramped = any(not edge < _place(axes, size) < 1 - edge for size in lines)
    text = (
        f"crossing\n{size_text(at)}" if crossing.low and crossing.high else "crossing,\nuncertain"
    )
    on_left = _place(axes, at) > 0.5 if cramped else crossing_is_left
    _label_line(canvas, axes, at, text, CROSSING_COLOUR, on_left, low=not cramped)
    label = f"interval of the crossing with {rival_name(series)}"
    canvas.explain("crossing's interval" if canvas.layout.is_narrow else label, Patch(**band))


def _draw_pick_strip(canvas: Canvas, strip: Axes, series: Series) -> None:
    """A bar above the plot that changes colour where the plan flips."""
    points = _points(series)
    stretches = [list(same) for _, same in groupby(points, lambda p: p.size.pick.curve)]
    start, end = strip.get_xlim()
    # Beyond the threshold the plan would differ, so the bar stops there if nothing was measured.
    threshold = series.threshold_place or 0
    if start < threshold < points[0].x:
        start = threshold
    if points[-1].x <= threshold < end:
        end = threshold
    for stretch, following in zip(stretches, [*stretches[1:], None], strict=True):
        stop = end
        if following:
            before, after = stretch[-1].x, following[0].x
            stop = threshold if before <= threshold <= after else math.sqrt(before * after)
        strategy = stretch[0].size.pick.curve
        strip.axvspan(start, stop, facecolor=LOOKS[strategy].colour, edgecolor="white", lw=1.5)
        name = pick_text(stretch[0].size.pick)
        room = (_place(strip, stop) - _place(strip, start)) / _letter_width(canvas)
        name = name if len(name) < room else name.replace("broadcast hash", "broadcast")
        if len(name) < room:
            ink = INK if strategy in ("broadcast_nested_loop", "cartesian") else "white"
            middle = math.sqrt(start * stop)
            strip.text(middle, 0.47, name, ha="center", va="center", color=ink, weight="bold")
        start = stop
    strip.set_ylabel(
        "Planner\npicks", rotation=0, ha="right", va="center", size=canvas.layout.small_font
    )
    strip.set_yticks([])
    strip.tick_params(bottom=False)
    strip.grid(False)
    strip.spines[:].set_visible(False)


def _draw_picks(canvas: Canvas, axes: Axes, points: list[Point]) -> None:
    """A pick that was not timed gets no ring."""
    picked = [m.median if (m := point.size.picked) else math.nan for point in points]
    if all(map(math.isnan, picked)):
        return
    size = (9 if canvas.layout.is_narrow else 11) * min(1, canvas.layout.scale)
    ring = {"ls": "", "marker": "o", "markersize": size, "mfc": "none", "mec": INK, "mew": 0.9}
    place = shifted(axes, dodge(points, points[0].size.pick.curve))
    axes.plot([point.x for point in points], picked, zorder=5, transform=place, **ring)
    canvas.explain_line("planner's pick", **ring)


def _runs(series: Series) -> list[tuple[Point, str]]:
    return [(p, name) for p in _points(series) for name in series.strategies if name in p.size.runs]


def time_figure(canvas: Canvas, series: Series) -> None:
    canvas.name("Join time against dimension size", series_text(series))
    strip, axes = canvas.plot(4.4, (1, 9 if canvas.layout.is_narrow else 13))
    points = _points(series)
    _size_x_axis(canvas, axes, series)
    times = [t for name in series.strategies for t in draw_times(canvas, axes, name, points)]
    failures = sum(any(s.did_not_fit(name) for s in series.sizes) for name in series.strategies)
    time_y_axis(axes, times, headroom=0.06 + 0.06 * failures)
    _draw_picks(canvas, axes, points)
    _draw_landmarks(canvas, axes, series)
    _draw_pick_strip(canvas, strip, series)
    canvas.rows = [
        time_row(point, name) | {"picked": int(point.size.runs[name].plan == point.size.pick)}
        for point, name in _runs(series)
    ]


def _draw_amounts(
    canvas: Canvas, axes: Axes, series: Series, column: str, value: Callable[[Measurement], float]
) -> list[float]:
    for strategy in series.strategies:
        draw_curve(canvas, axes, strategy, _points(series), value)
    if _draw_threshold(axes, series):
        canvas.explain_line(f"threshold, {size_text(series.threshold)}", **THRESHOLD_LINE)
    canvas.rows = canvas.rows or [run_row(point, name) for point, name in _runs(series)]
    for row, (point, name) in zip(canvas.rows, _runs(series), strict=True):
        row[column] = value(m) if (m := point.size.measured(name)) else None
    return [value(measured) for measured in series.measurements]


def bytes_figure(canvas: Canvas, series: Series) -> None:
    canvas.name("Bytes moved against dimension size", series_text(series))
    strip, axes = canvas.plot(3.9, (1, 8 if canvas.layout.is_narrow else 11.5))
    _size_x_axis(canvas, axes, series)
    moved = _draw_amounts(canvas, axes, series, "bytes_moved", lambda m: m.bytes_moved)
    nothing = "One rank has no one to send to" if series.ranks == 1 else "Nothing was sent"
    size_y_axis(axes, moved, "Bytes sent between ranks", nothing)
    _draw_pick_strip(canvas, strip, series)


def memory_figure(canvas: Canvas, series: Series) -> None:
    canvas.name("Memory and spill", series_text(series))
    memory, spill = canvas.panels(2, 3.2)
    for axes in (memory, spill):
        _size_x_axis(canvas, axes, series, panels=2)
    peaks = _draw_amounts(canvas, memory, series, "peak_bytes", lambda m: m.peak_memory)
    limit = f"limit {size_text(series.memory_limit)} per rank"
    if 0 < series.memory_limit <= 8 * max(peaks):
        line = {"color": MUTED, "linewidth": 1.4, "linestyle": ":"}
        memory.axhline(series.memory_limit, **line)
        canvas.explain_line("memory limit", **line)
        peaks.append(series.memory_limit)
    memory.set_title(f"Peak ({limit})")
    size_y_axis(memory, peaks, "Bytes on the fullest rank", "No memory was used")
    spilled = _draw_amounts(canvas, spill, series, "bytes_spilled", lambda m: m.bytes_spilled)
    spill.set_title("Spill")
    size_y_axis(spill, spilled, "Bytes spilled, in all", "Nothing was spilled")
