"""Several series side by side: scaling, and time against a parameter of the data."""

from dataclasses import dataclass

from .canvas import MUTED, Canvas
from .labels import fact_text, series_text, workload_text
from .model import STRATEGIES
from .studies import Panel
from .style import LOOKS, Axes, Point, count_x_axis, draw_curve, draw_times, time_row, time_y_axis
from .units import count_text

IDEAL = {"linestyle": ":", "linewidth": 1.2}


@dataclass(frozen=True)
class Parameter:
    setting: str
    file_name: str
    noun: str
    axis_label: str
    is_count: bool


PARAMETERS = (
    Parameter("zipf", "skew", "skew", "Zipf exponent (0 is uniform)", False),
    Parameter("match_rate", "match-rate", "match rate", "Share of fact rows that match", False),
    Parameter(
        "fact_columns", "fact-width", "fact row width", "Fact payload (8-byte columns)", True
    ),
    Parameter("dim_columns", "dim-width", "dim row width", "Dim payload (8-byte columns)", True),
    Parameter("dim_duplicates", "duplicates", "duplicate keys", "Dim rows per key", True),
)


def _strategies(panel: Panel) -> list[str]:
    return [name for name in STRATEGIES if any(name in size.runs for _, size in panel.points)]


def _draw_scaling(
    canvas: Canvas, time: Axes, efficiency: Axes, strategy: str, points: list[Point], weak: bool
) -> list[float]:
    times = draw_times(canvas, time, strategy, points)
    fitted = {m: point for point in points if (m := point.size.measured(strategy))}
    ideal = {}
    if fitted:
        base, first = next(iter(fitted.items()))
        for m, point in fitted.items():
            ideal[m] = base.median * (1 if weak else first.series.ranks / point.series.ranks)
        xs = [point.x for point in fitted.values()]
        time.plot(xs, list(ideal.values()), color=LOOKS[strategy].colour, **IDEAL)
        draw_curve(canvas, efficiency, strategy, points, lambda m: 100 * ideal[m] / (m.median or 1))
    for point in points:
        row = time_row(point, strategy) | {"folder": point.series.source_name}
        if run := point.size.measured(strategy):
            row |= {"ideal_seconds": ideal[run], "efficiency": ideal[run] / (run.median or 1)}
        if strategy in point.size.runs:
            canvas.rows.append(row)
    return [*times, *ideal.values()]


def _scaling_plots(canvas: Canvas, count: int) -> tuple[list[Axes], list[Axes]]:
    """For each panel a plot of time, and one of efficiency below it."""
    if not canvas.layout.is_narrow:
        ratios = {"height_ratios": [3, 2]}
        top, bottom = canvas.grid(2, count, 4.6, sharex="col", sharey="row", gridspec_kw=ratios)
        return list(top), list(bottom)
    column = canvas.grid(2 * count, 1, 3.5 * count, gridspec_kw={"height_ratios": [3, 2] * count})
    return list(column[::2, 0]), list(column[1::2, 0])


def scaling_figure(canvas: Canvas, panels: list[Panel], weak: bool) -> None:
    first = panels[0].points[0][0]
    per_rank = f"{count_text(round(first.fact_rows / first.ranks), 'fact row')} per rank"
    subtitle = f"{per_rank if weak else fact_text(first)}, {workload_text(first)}"
    canvas.name("Weak scaling" if weak else "Strong scaling", subtitle)
    layout, times = canvas.layout, []
    top, bottom = _scaling_plots(canvas, len(panels))
    for time, efficiency, panel in zip(top, bottom, panels, strict=True):
        points = [Point(layout.count(s.ranks, s.nodes), s, size) for s, size in panel.points]
        for axes in (time, efficiency):
            count_x_axis(canvas, axes, [point.x for point in points], len(panels))
        for strategy in _strategies(panel):
            times += _draw_scaling(canvas, time, efficiency, strategy, points, weak)
        time.set_title(panel.title)
        efficiency.axhline(100, color=MUTED, **IDEAL)
        efficiency.set_xlabel(layout.axis_label)
    for at in range(len(panels) if layout.is_narrow else 1):
        time_y_axis(top[at], times)
        bottom[at].set_ylim(0, max(115, bottom[at].get_ylim()[1]))
        bottom[at].set_ylabel("Efficiency (%)")
    canvas.explain_line("ideal", color=MUTED, **IDEAL)


def variation_figure(canvas: Canvas, panels: list[Panel], parameter: Parameter) -> None:
    first = panels[0].points[0][0]
    subtitle = series_text(first, without=parameter.setting)
    if parameter.setting == "fact_columns":
        subtitle = subtitle.replace(fact_text(first), count_text(first.fact_rows, "fact row"))
    canvas.name(f"Join time against {parameter.noun}", subtitle)
    row = canvas.panels(len(panels), 3.1, sharey=True)
    times = []
    for axes, panel in zip(row, panels, strict=True):
        points = [Point(s.settings[parameter.setting], s, size) for s, size in panel.points]
        if parameter.is_count:
            count_x_axis(canvas, axes, [point.x for point in points], len(panels))
        for strategy in _strategies(panel):
            times += draw_times(canvas, axes, strategy, points)
            ran = [point for point in points if strategy in point.size.runs]
            canvas.rows += [{parameter.setting: p.x, **time_row(p, strategy)} for p in ran]
        axes.set_title(panel.title)
        axes.set_xlabel(parameter.axis_label)
    for axes in row if canvas.layout.is_narrow else row[:1]:
        time_y_axis(axes, times)
