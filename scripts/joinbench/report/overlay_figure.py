"""The same join under several set-ups, such as two builds or two networks, in one plot."""

from collections.abc import Sequence
from typing import Any

from .canvas import INK, MUTED, Canvas
from .labels import STRATEGY_NAMES, fact_text, setup_names
from .model import STRATEGIES, Series
from .style import LOOKS, Axes, Look, Point, set_ticks, shifted, size_x_axis, time_row, time_y_axis
from .units import count_text

SETUP_DASHES = ("-", (0, (4, 2)), ":", (0, (5, 1.5, 1, 1.5)))
SETUP_FILLS = ("full", "none", "left", "bottom")
MOST_SETUPS = len(SETUP_DASHES)


def _draw_points(
    axes: Axes, points: Sequence[tuple[float, ...]], look: Look, style: dict[str, Any], shift: float
) -> None:
    """Each is a size, a value and the ends of its interval."""
    xs, ys, lows, highs = zip(*points, strict=True)
    placed = {"color": look.colour, "transform": shifted(axes, shift)}
    axes.plot(xs, ys, marker=look.marker, markersize=5, **placed, **style)
    if len(points) > 1:
        axes.fill_between(xs, lows, highs, color=look.colour, alpha=0.1, linewidth=0)
    else:
        axes.plot(xs + xs, lows + highs, linewidth=0.8, **placed)


def _draw_setup(
    canvas: Canvas, plots: tuple[Axes, Axes], setups: list[Series], place: int, name: str
) -> None:
    times, ratios = plots
    first, series = setups[0], setups[place]
    has_one_size = len({size.bytes for setup in setups for size in setup.sizes}) == 1
    before = {size.rows: size for size in first.sizes}
    style = {"linestyle": SETUP_DASHES[place], "fillstyle": SETUP_FILLS[place], "linewidth": 1.3}
    canvas.explain_line(name, color=INK, marker="o", **style)
    for strategy in series.strategies:
        look = LOOKS[strategy]
        curve, changes = [], []
        for size in series.sizes:
            if strategy not in size.runs:
                continue
            x, now = max(size.bytes, 1), size.measured(strategy)
            old = before[size.rows].measured(strategy) if size.rows in before else None
            row = {"setup": name} | time_row(Point(x, series, size), strategy)
            if now:
                curve.append((x, now.median, now.low, now.high))
            if place and now and old and old.low:
                changes.append((x, now.median / old.median, now.low / old.high, now.high / old.low))
                row |= zip(("ratio", "ratio_low", "ratio_high"), changes[-1][1:], strict=True)
            canvas.rows.append(row)
        for axes, points in ((times, curve), (ratios, changes)):
            if points:
                # Error bars stand side by side only where no other size gives the axis a scale.
                slot = series.strategies.index(strategy) - (len(series.strategies) - 1) / 2
                _draw_points(axes, points, look, style, (32 * slot + 8 * place - 4) * has_one_size)


def _ratio_y_axis(axes: Axes, ratios: list[float]) -> None:
    reach = max([1.25, *(max(ratio, 1 / ratio) for ratio in ratios if ratio > 0)])
    step = next((step for step in (1.25, 1.5, 2, 4, 10, 100) if step**1.6 > reach), 1000)
    reach = max(reach, step) ** 1.25
    axes.set_yscale("log")
    axes.set_ylim(1 / reach, reach)
    set_ticks(axes.yaxis, [1 / step, 1, step], lambda ratio: f"{ratio:.3g}")
    axes.axhline(1, color=MUTED, linewidth=1)
    axes.set_ylabel("Time over\nthe first's")


def overlay_figure(canvas: Canvas, setups: list[Series]) -> None:
    first = setups[0]
    canvas.name(
        "Join time under each set-up",
        f"{count_text(first.ranks, 'rank')}, {fact_text(first)}",
    )
    times, ratios = canvas.plot(5.2, (5, 2))
    size_x_axis(canvas, ratios, [max(size.bytes, 1) for series in setups for size in series.sizes])
    for place, name in enumerate(setup_names(setups)):
        _draw_setup(canvas, (times, ratios), setups, place, name)
    for strategy in STRATEGIES:
        if any(strategy in series.strategies for series in setups):
            look = LOOKS[strategy]
            canvas.explain_line(
                STRATEGY_NAMES[strategy], color=look.colour, marker=look.marker, linestyle=""
            )
    time_y_axis(times, [t for s in setups for m in s.measurements for t in (m.low, m.high)])
    _ratio_y_axis(ratios, [r for row in canvas.rows if isinstance(r := row.get("ratio"), float)])
