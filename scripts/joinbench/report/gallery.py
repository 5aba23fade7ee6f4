"""Decides which figures a report has, and captions them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from . import studies
from .advice import sentences
from .canvas import Canvas
from .cluster_figures import crossing_figure, winner_figure
from .frontiers import Frontier, frontiers_of
from .labels import setting_text, setup_names
from .model import Series
from .overlay_figure import MOST_SETUPS, overlay_figure
from .rank_figures import imbalance_figure, phases_figure, timeline_figure, traffic_figure
from .size_figures import bytes_figure, memory_figure, time_figure
from .study_figures import PARAMETERS, scaling_figure, variation_figure
from .units import count_text

# These keep a folder of hundreds of series quick to report and to read.
MOST_OTHER_SERIES = 4
MOST_STUDIES = 2

KIND_MARKS = {
    "measured": "Filled marks are measured.",
    "simulated": "Hollow marks are simulated.",
    "predicted": "Hatched columns are predicted.",
}


@dataclass(frozen=True)
class Subject:
    name: str
    section: str
    caption: str
    draw: Callable[[Canvas], None]


def _marked(subject: Subject, series: Series) -> Subject:
    """Only its heading calls a figure of one study simulated; without that, the legend must."""

    def draw(canvas: Canvas) -> None:
        subject.draw(canvas)
        if series.is_simulated and not canvas.layout.titles:
            canvas.explain_line("simulated, not measured", linestyle="")

    return replace(subject, draw=draw)


def _numbered(name: str, number: int) -> str:
    return f"{name}-{number}" if number > 1 else name


def _timing_note(series: Series) -> str:
    if not series.measurements:
        return ""
    least = min(series.measurements, key=lambda measured: measured.confidence)
    if least.repeats < 2:
        return "Each point is a single run, so there are no intervals."
    return (
        f"Points are medians of {count_text(least.repeats, 'run')}, with their "
        f"{least.confidence:.0%} confidence intervals."
    )


def _against_size(series: Series) -> Iterator[Subject]:
    caption = (
        f"{_timing_note(series)} Every strategy was forced at every size. The bar on top shows "
        "which plan the planner picks, and a ring its time, where that plan was timed."
    )
    yield Subject("time", "time", caption, partial(time_figure, series=series))
    caption = "Payload that leaves one rank for another in one join, summed over the receivers."
    yield Subject("bytes", "costs", caption, partial(bytes_figure, series=series))
    if series.measurements:
        caption = "Peak memory includes the rank's share of the inputs, unless they are streamed."
        yield Subject("memory", "costs", caption, partial(memory_figure, series=series))


def _inside_runs(series: Series) -> Iterator[Subject]:
    # A broadcast of fact comes without its ranks, so it does not count here.
    fitting = [
        sum(bool(run.measured and len(run.measured.rows_by_rank)) for run in size.runs.values())
        for size in series.sizes
    ]
    if not max(fitting):
        return
    fullest = [s for s, count in zip(series.sizes, fitting, strict=True) if count == max(fitting)]
    size = studies.nearest_threshold(series, fullest)
    runs = [run.measured for run in size.runs.values() if run.measured]
    section = "time" if series.is_record else "costs"
    caption = "Each bar is one typical run, averaged over the ranks."
    caption += " Each size has its own scale." * (len(series.sizes) > 1)
    if series.is_record and not any(run.timeline for run in runs):
        caption += " For a timeline of the ranks, run the join again with --trace FILE."
    yield Subject("phases", section, caption, partial(phases_figure, series=series))
    if traced := [len(run.timeline) for run in runs if run.timeline]:
        caption = "One run, phase by phase."
        if traced[0] < series.ranks:
            caption += f" The record has {traced[0]} of the ranks, and the --trace file has all."
        yield Subject(
            "timeline", section, caption, partial(timeline_figure, series=series, size=size)
        )
    if series.ranks == 1:
        return
    if any(run.traffic for run in runs):
        caption = "Rows that stay on their rank are not traffic."
        yield Subject(
            "traffic", "ranks", caption, partial(traffic_figure, series=series, size=size)
        )
    caption = "The join ends when the slowest rank does, so flat lines are best."
    yield Subject(
        "imbalance", "ranks", caption, partial(imbalance_figure, series=series, size=size)
    )


def _differences(setups: list[Series]) -> str:
    described = [
        dict(s.machine.facts) | {n: setting_text(n, v) for n, v in s.settings.items()}
        for s in setups
    ]
    names = dict.fromkeys(name for facts in described for name in facts if name != "cpu")
    differing = [name for name in names if len({facts.get(name) for facts in described}) > 1]
    return f"They differ in: {', '.join(differing)}." if differing else ""


def _overlays(every: list[Series]) -> Iterator[Subject]:
    for number, found in enumerate(studies.comparisons(every)[:MOST_STUDIES], 1):
        setups = found[:MOST_SETUPS]
        caption = (
            f"The same data and join in {' and '.join(setup_names(setups))}. "
            f"{_differences(setups)} A ratio above 1 is slower than the first; its band runs "
            "between the ends of the two intervals."
        )
        draw = partial(overlay_figure, setups=setups)
        yield Subject(_numbered("comparison", number), "comparison", caption, draw)


def _across_jobs(frontiers: list[Frontier]) -> Iterator[Subject]:
    notes = dict.fromkeys(note for frontier in frontiers for note in frontier.notes)
    doubts = f" The prediction is extrapolated: {'; '.join(notes)}." if notes else ""
    if any(job.crossing for frontier in frontiers for job in frontier.jobs):
        caption = (
            "Where broadcast stops beating sort-merge. A bar is the crossing's interval, and a "
            f"band is where the predicted times are within the model's tolerance.{doubts}"
        )
        yield Subject("crossing", "cluster", caption, partial(crossing_figure, frontiers=frontiers))
    leaders = {frontier.kind: frontier for frontier in reversed(frontiers)}
    if shown := [f for f in frontiers if leaders[f.kind] is f]:
        caption = "The plan with the least time, of those that were tried. "
        caption += " ".join(KIND_MARKS[frontier.kind] for frontier in shown)
        yield Subject("winner", "cluster", caption, partial(winner_figure, frontiers=shown))


def _of_studies(every: list[Series]) -> Iterator[Subject]:
    kinds = (
        ("strong", studies.strong_scaling(every), "The same tables on more ranks"),
        ("weak", studies.weak_scaling(every), "The fact table grows with the ranks"),
    )
    for kind, found, meaning in kinds:
        for number, panels in enumerate(found[:MOST_STUDIES], 1):
            folders = dict.fromkeys(s.source_name for s, _ in panels[0].points if s.place)
            caption = (
                f"{meaning}{', from ' * bool(folders)}{' and '.join(folders)}. The ideal starts "
                "from each strategy's time on the fewest ranks; efficiency is the ideal time over "
                "the measured one."
            )
            draw = partial(scaling_figure, panels=panels, weak=kind == "weak")
            subject = Subject(_numbered(f"{kind}-scaling", number), "scaling", caption, draw)
            yield _marked(subject, panels[0].points[0][0])
    for parameter in PARAMETERS:
        for panels in studies.variations(every, parameter.setting)[:1]:
            vary = partial(variation_figure, panels=panels, parameter=parameter)
            first = panels[0].points[0][0]
            yield _marked(Subject(parameter.file_name, "shape", _timing_note(first), vary), first)


def subjects_of(every: list[Series], predictions: list[Frontier]) -> Iterator[Subject]:
    """The first of `every`, if any, is the main series."""
    for main in every[:1]:
        against_size = () if main.is_record else _against_size(main)
        yield from (_marked(subject, main) for subject in (*against_size, *_inside_runs(main)))
    yield from _overlays(every)
    yield from _across_jobs(frontiers_of(every, predictions))
    yield from _of_studies(every)
    others = [series for series in every[1:] if len(series.sizes) > 2]
    for number, series in enumerate(others[:MOST_OTHER_SERIES], 2):
        caption = f"{sentences(series)[0]} {_timing_note(series)}"
        draw = partial(time_figure, series=series)
        yield _marked(Subject(f"time-{number}", "others", caption, draw), series)
