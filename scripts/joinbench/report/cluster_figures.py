"""How the answer moves with the size of the job: the crossing, and the winner at each size."""

import math
from itertools import pairwise
from typing import Any

from matplotlib.colors import to_rgb
from matplotlib.patches import Patch, Rectangle

from .canvas import INK, MUTED, Canvas
from .frontiers import Frontier, Job
from .labels import STRATEGY_NAMES
from .style import LOOKS, THRESHOLD_LINE, Axes, count_x_axis, size_y_axis
from .tables import Row
from .units import size_text

# Shape, fill and dashes tell the kinds of evidence apart, also in grey.
KINDS: dict[str, dict[str, Any]] = {
    "measured": {"marker": "o", "linestyle": "-"},
    "simulated": {"marker": "s", "linestyle": (0, (4, 2)), "mfc": "white"},
    "predicted": {"marker": "x", "linestyle": ":"},
}
STUDY_COLOURS = ("#332288", "#882255", "#117733", "#997700", "#555555", "#44AA99")
HATCHES = {"broadcast_hash": "///", "sort_merge": "\\\\\\", "shuffle_hash": "..."}


def _counts(canvas: Canvas, frontiers: list[Frontier]) -> list[float]:
    return sorted({_x(canvas, job) for frontier in frontiers for job in frontier.jobs})


def _x(canvas: Canvas, job: Job) -> float:
    return canvas.layout.count(job.ranks, job.nodes)


def _job_row(frontier: Frontier, job: Job) -> Row:
    return {"kind": frontier.kind, "ranks": job.ranks, "nodes": job.nodes}


def _draw_thresholds(canvas: Canvas, axes: Axes, frontiers: list[Frontier]) -> list[float]:
    """Only where all of them share one."""
    shared = {frontier.threshold for frontier in frontiers if frontier.kind != "predicted"}
    if len(shared) != 1 or not (threshold := shared.pop()):
        return []
    axes.axhline(threshold, zorder=2.5, **THRESHOLD_LINE)
    canvas.explain_line(f"threshold, {size_text(threshold)}", **THRESHOLD_LINE)
    return [threshold]


def _draw_bound(canvas: Canvas, axes: Axes, x: float, job: Job, style: dict[str, Any]) -> float:
    """Where the curves never cross, an arrow leaves the last size that was tried."""
    wins = job.broadcast_wins_throughout
    size = (max if wins else min)(job.winners)
    axes.plot([x], [size], **(style | {"linestyle": ""}))
    arrow = {"arrowstyle": "<-", "color": style["color"], "shrinkA": 0, "shrinkB": 3}
    end = (0, 18 if wins else -18)
    axes.annotate("", (x, size), end, textcoords="offset points", arrowprops=arrow)
    label = f"no crossing: broadcast {'wins' if wins else 'loses'}"
    sign = r"$\uparrow$" if wins else r"$\downarrow$"
    canvas.explain_line(label, ls="", marker=sign, markersize=9, color=MUTED, mew=0.3)
    return size * (1.5 if wins else 1 / 1.5)


def _draw_crossings(canvas: Canvas, axes: Axes, frontier: Frontier, colour: str) -> list[float]:
    style = {"color": colour, "markersize": 5.5, "linewidth": 1.4, **KINDS[frontier.kind]}
    xs, ys, lows, highs, sizes = [], [], [], [], []
    for job in frontier.jobs:
        x, crossing = _x(canvas, job), job.crossing
        if crossing is None:
            continue
        at = crossing.bytes or math.nan
        xs.append(x)
        ys.append(at)
        # An interval without an end runs to the edge of what was tried.
        lows.append(crossing.low or min(job.winners) if crossing.bytes else at)
        highs.append(crossing.high or max(job.winners) if crossing.bytes else at)
        if not crossing.bytes and crossing.outcome != "tie":
            sizes.append(_draw_bound(canvas, axes, x, job, style))
        ends: Row = {"low_bytes": crossing.low, "high_bytes": crossing.high}
        row = {**_job_row(frontier, job), "crossing_bytes": crossing.bytes, **ends}
        canvas.rows.append({**row, "outcome": crossing.outcome, "study": frontier.label})
    if frontier.kind == "predicted" and len(xs) > 1:
        axes.fill_between(xs, lows, highs, color=colour, alpha=0.12, linewidth=0)
    else:
        axes.vlines(xs, lows, highs, color=colour, linewidth=0.9)
    axes.plot(xs, ys, zorder=4, **style)
    if xs:
        canvas.explain_line(f"{frontier.kind}: {frontier.label}", **style)
    return sizes + [size for size in lows + highs if not math.isnan(size)]


def crossing_figure(canvas: Canvas, frontiers: list[Frontier]) -> None:
    title = f"The crossing against the number of {canvas.layout.axis}"
    canvas.name(title, "Below a curve, broadcast beats sort-merge")
    (axes,) = canvas.plot(3.9)
    count_x_axis(canvas, axes, _counts(canvas, frontiers))
    sizes = []
    for frontier, colour in zip(frontiers, STUDY_COLOURS, strict=False):
        sizes += _draw_crossings(canvas, axes, frontier, colour)
    sizes += _draw_thresholds(canvas, axes, frontiers)
    size_y_axis(axes, sizes, "Dimension size at the crossing", "Nothing was compared")
    axes.set_xlabel(canvas.layout.axis_label)


def _tint(colour: str, strength: float) -> list[float]:
    """Opaque, since SVG would fade the hatching with its ground."""
    return [1 - strength * (1 - part) for part in to_rgb(colour)]


def _draw_predicted(canvas: Canvas, axes: Axes, frontier: Frontier) -> None:
    """A hatched column for each job, so that runs can be seen on top."""
    counts = _counts(canvas, [frontier])
    gap = min([b / a for a, b in pairwise(counts)] + [2]) ** 0.46
    for job in frontier.jobs:
        x = _x(canvas, job)
        for strategy, low, high in job.stretches():
            colour = LOOKS[strategy].colour
            style: dict[str, Any] = {
                "facecolor": _tint(colour, 0.1),
                "edgecolor": _tint(colour, 0.4),
            }
            style |= {"hatch": HATCHES[strategy], "linewidth": 0, "zorder": 0.4}
            bottom, top = low / math.sqrt(2), high * math.sqrt(2)
            axes.add_patch(Rectangle((x / gap, bottom), x * (gap - 1 / gap), top - bottom, **style))
            canvas.explain(f"predicted: {STRATEGY_NAMES[strategy]}", Patch(**style))


def _draw_winners(canvas: Canvas, axes: Axes, frontier: Frontier, shift: float) -> None:
    places: dict[tuple[str, bool], list[tuple[float, int]]] = {}
    for job in frontier.jobs:
        for size, winner in job.winners.items():
            at = (_x(canvas, job) * shift, size)
            places.setdefault((winner.strategy, winner.is_clear), []).append(at)
    mark = canvas.layout.scale * (5.5 if canvas.layout.is_narrow else 7.5)
    for (strategy, is_clear), points in sorted(places.items()):
        look = LOOKS[strategy]
        face = "white" if frontier.kind == "simulated" else look.colour
        style = {"ls": "", "marker": look.marker, "color": look.colour, "mfc": face, "mew": 1.1}
        xs, ys = zip(*points, strict=True)
        axes.plot(xs, ys, markersize=mark if is_clear else mark / 2, zorder=4, **style)
        canvas.explain_line(f"{frontier.kind}: {STRATEGY_NAMES[strategy]}", markersize=7, **style)
    if not all(is_clear for _, is_clear in places):
        canvas.explain_line("small: within the noise", ls="", marker="o", markersize=3, color=INK)


def winner_figure(canvas: Canvas, frontiers: list[Frontier]) -> None:
    """Takes at most one frontier of each kind."""
    canvas.name("The fastest strategy", "; ".join(f"{f.kind}: {f.label}" for f in frontiers))
    (axes,) = canvas.plot(4.6)
    count_x_axis(canvas, axes, _counts(canvas, frontiers), margin=1.5)
    ran = [{_x(canvas, job) for job in f.jobs} for f in frontiers if f.kind != "predicted"]
    shifts = {"measured": 1 / 1.1, "simulated": 1.1} if len(ran) == 2 and ran[0] & ran[1] else {}
    for frontier in frontiers:
        if frontier.kind == "predicted":
            _draw_predicted(canvas, axes, frontier)
        else:
            _draw_winners(canvas, axes, frontier, shifts.get(frontier.kind, 1))
        for job in frontier.jobs:
            for size, winner in job.winners.items():
                row = {**_job_row(frontier, job), "dim_bytes": size, "winner": winner.strategy}
                clear = None if frontier.kind == "predicted" else int(winner.is_clear)
                canvas.rows.append({**row, "seconds": winner.seconds, "beyond_noise": clear})
    sizes: list[float] = [size for f in frontiers for job in f.jobs for size in job.winners]
    sizes += _draw_thresholds(canvas, axes, frontiers)
    size_y_axis(axes, sizes, "Dimension table size", "Nothing fitted")
    axes.set_xlabel(canvas.layout.axis_label)
