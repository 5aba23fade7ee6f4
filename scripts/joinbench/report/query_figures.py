"""A query's time against the threshold, and the time of each of its steps."""

import textwrap
from functools import partial

from matplotlib import colormaps

from .canvas import MUTED, Canvas
from .gallery import Subject
from .messages import printable
from .model import Json
from .query_model import QueryRun, QuerySeries
from .style import LOOKS, THRESHOLD_LINE, Axes, size_x_axis, time_y_axis
from .units import size_text, time_text, time_unit

MOST_STEPS = 12
MARGIN = 4  # how far the axis goes past the outermost change of plan


def _draw_ranges(axes: Axes, point: Json, edges: list[float], colour: object) -> None:
    for span, low, high in zip(point["ranges"], edges, edges[1:], strict=False):
        if seconds := span["seconds"]:
            width = 3.2 if span["is_best"] else 1.5
            axes.plot(
                [low, high],
                [seconds["median"]] * 2,
                color=colour,
                linewidth=width,
                solid_capstyle="butt",
            )
            axes.fill_between(
                [low, high], seconds["low"], seconds["high"], color=colour, alpha=0.18, linewidth=0
            )


def threshold_figure(series: QuerySeries, canvas: Canvas) -> None:
    points, in_force = series.answer["points"], series.answer["threshold"]
    spans = [span for point in points for span in point["ranges"]]
    marks = [max(span["from_threshold"], 1) for span in spans if span["from_threshold"] >= 0]
    marks += [max(in_force, 1)]
    ends = [max(min(marks) / MARGIN, 0.5), max(marks) * MARGIN]
    canvas.name("Query time against the broadcast threshold", series.runs[0].job)
    axes = canvas.plot(3.6)[0]
    for number, point in enumerate(points):
        colour = colormaps["viridis"](0.85 * number / max(len(points) - 1, 1))
        starts = [max(span["from_threshold"], 1) for span in point["ranges"][1:]]
        _draw_ranges(axes, point, [ends[0], *starts, ends[1]], colour)
        if point["dim_bytes"] is not None:
            canvas.explain_line(
                f"{series.answer['grow']} at {size_text(point['dim_bytes'])}", color=colour
            )
        canvas.rows += [
            {
                "dim_bytes": point["dim_bytes"],
                "from_threshold_bytes": max(span["from_threshold"], 0),
                **{f"{name}_seconds": value for name, value in (span["seconds"] or {}).items()},
                "plan": span["plan"],
            }
            for span in point["ranges"]
        ]
    axes.axvline(max(in_force, ends[0]), **THRESHOLD_LINE)
    canvas.explain_line("the threshold in force", **THRESHOLD_LINE)
    canvas.explain_line("the best, within noise", color=MUTED, linewidth=3.2)
    size_x_axis(canvas, axes, ends)
    axes.set_xlim(*ends)
    axes.set_xlabel("Broadcast threshold")
    time_y_axis(axes, [value for span in spans for value in (span["seconds"] or {}).values()])
    axes.set_ylabel(axes.get_ylabel().replace("Join", "Query"))


def steps_figure(run: QueryRun, canvas: Canvas) -> None:
    timed = sorted((s for s in run.steps if s.seconds), key=lambda s: -(s.seconds or 0))
    steps, seconds = timed[:MOST_STEPS], [step.seconds or 0 for step in timed[:MOST_STEPS]]
    unit, scale = time_unit(max(seconds, default=0))
    canvas.name("The steps that take the longest", f"{run.job}, {time_text(run.seconds)} in all")
    axes = canvas.grid(1, 1, 0.7 + 0.36 * len(steps))[0, 0]
    bars = axes.barh(
        range(len(steps)), [t / scale for t in seconds], 0.66, color=LOOKS["broadcast_hash"].colour
    )
    axes.bar_label(bars, [time_text(t) for t in seconds], padding=3, size="small", color=MUTED)
    letters = round(6 * canvas.layout.room)
    details = [
        textwrap.shorten(printable(s.detail).replace(",", ", "), letters, placeholder=" …")
        for s in steps
    ]
    axes.set_yticks(
        range(len(steps)), [f"{s.name}\n{d}".strip() for s, d in zip(steps, details, strict=True)]
    )
    axes.set_ylim(max(len(steps), 1) - 0.5, -0.5)
    axes.margins(x=0.25)
    axes.grid(False, axis="y")
    axes.set_xlabel(f"Time ({unit})")
    canvas.rows += [{"step": s.name, "detail": s.detail, "seconds": s.seconds} for s in timed]


def query_subjects(series: QuerySeries) -> list[Subject]:
    caption = "Each step without its inputs, as the mean over the ranks in the median run."
    steps = Subject("steps", "steps", caption, partial(steps_figure, series.leading_run))
    if not series.answer:
        return [steps]
    caption = "A line is one plan's median time, and its band the confidence interval."
    return [Subject("threshold", "time", caption, partial(threshold_figure, series)), steps]
