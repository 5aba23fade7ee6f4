"""Several series side by side: scaling, and time against a parameter of the data."""

from dataclasses import dataclass

from matplotlib.figure import Figure

from .labels import fact_text, series_text, workload_text
from .model import STRATEGIES
from .studies import Panel
from .style import LOOKS, MUTED, Axes, Canvas, Point, draw_curve, draw_times, set_ticks, time_y_axis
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


def _count_x_axis(axes: Axes, counts: list[float]) -> None:
    """Logarithmic where it can be, with ticks at the counts measured as far as there is room."""
    if counts[0] <= 0:
        return
    axes.set_xscale("log", base=2)
    axes.set_xlim(counts[0] / 1.2, counts[-1] * 1.2)
    gap = (counts[-1] / counts[0]) ** (1 / 8)
    ticks = counts[:1]
    for count in counts[1:]:
        if count >= ticks[-1] * gap:
            ticks.append(count)
    set_ticks(axes.xaxis, ticks, lambda count: f"{count:.0f}")


def _draw_scaling(
    canvas: Canvas, time: Axes, efficiency: Axes, strategy: str, points: list[Point], weak: bool
) -> list[float]:
    times = draw_times(canvas, time, strategy, points)
    fitted = {m: point.x for point in points if (m := point.size.measured(strategy))}
    if not fitted:
        return times
    base, base_ranks = next(iter(fitted.items()))
    ideal = {m: base.median * (1 if weak else base_ranks / ranks) for m, ranks in fitted.items()}
    time.plot(list(fitted.values()), list(ideal.values()), color=LOOKS[strategy].colour, **IDEAL)
    draw_curve(canvas, efficiency, strategy, points, lambda m: 100 * ideal[m] / (m.median or 1))
    return [*times, *ideal.values()]


def scaling_figure(panels: list[Panel], weak: bool) -> Figure:
    first = panels[0].points[0][0]
    per_rank = f"{count_text(round(first.fact_rows / first.ranks), 'fact row')} per rank"
    subtitle = f"{per_rank if weak else fact_text(first)}, {workload_text(first)}"
    canvas = Canvas("Weak scaling" if weak else "Strong scaling", subtitle, 5.0)
    top, bottom = canvas.grid(
        2, len(panels), sharex="col", sharey="row", gridspec_kw={"height_ratios": [3, 2]}
    )
    times = []
    for time, efficiency, panel in zip(top, bottom, panels, strict=True):
        points = [Point(series.ranks, series, size) for series, size in panel.points]
        _count_x_axis(efficiency, [point.x for point in points])
        for strategy in _strategies(panel):
            times += _draw_scaling(canvas, time, efficiency, strategy, points, weak)
        time.set_title(panel.title)
        efficiency.axhline(100, color=MUTED, **IDEAL)
        efficiency.set_xlabel("MPI ranks")
    time_y_axis(top[0], times)
    bottom[0].set_ylim(0, max(115, bottom[0].get_ylim()[1]))
    bottom[0].set_ylabel("Parallel efficiency (%)")
    canvas.explain_line("ideal", color=MUTED, **IDEAL)
    return canvas.finish()


def variation_figure(panels: list[Panel], parameter: Parameter) -> Figure:
    first = panels[0].points[0][0]
    subtitle = series_text(first, without=parameter.setting)
    if parameter.setting == "fact_columns":
        subtitle = subtitle.replace(fact_text(first), count_text(first.fact_rows, "fact row"))
    canvas = Canvas(f"Join time against {parameter.noun}", subtitle, 3.4)
    row = canvas.grid(1, len(panels), sharey=True)[0]
    times = []
    for axes, panel in zip(row, panels, strict=True):
        points = [Point(s.settings[parameter.setting], s, size) for s, size in panel.points]
        if parameter.is_count:
            _count_x_axis(axes, [point.x for point in points])
        for strategy in _strategies(panel):
            times += draw_times(canvas, axes, strategy, points)
        axes.set_title(panel.title)
        axes.set_xlabel(parameter.axis_label)
    time_y_axis(row[0], times)
    return canvas.finish()
