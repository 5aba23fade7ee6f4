"""Decides which figures a report has, captions them, and renders them."""

import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

from matplotlib.figure import Figure

from . import studies
from .answer import headline
from .model import Series
from .rank_figures import imbalance_figure, phases_figure, traffic_figure
from .size_figures import bytes_figure, memory_figure, time_figure
from .study_figures import PARAMETERS, scaling_figure, variation_figure
from .style import use_style
from .units import count_text

# These keep a folder of hundreds of series quick to report and to read.
MOST_OTHER_SERIES = 4
MOST_SCALING_STUDIES = 2

PNG_DPI = 200


@dataclass(frozen=True)
class Picture:
    name: str
    section: str
    caption: str
    png: bytes
    svg: bytes


def _render(name: str, section: str, figure: Figure, caption: str) -> Picture:
    png, svg = io.BytesIO(), io.BytesIO()
    figure.savefig(png, format="png", dpi=PNG_DPI)
    figure.savefig(svg, format="svg", metadata={"Date": None})
    return Picture(name, section, caption, png.getvalue(), svg.getvalue())


def _timing_note(series: Series) -> str:
    if not series.measurements:
        return ""
    least = min(series.measurements, key=lambda measured: measured.confidence)
    if least.repeats < 2:
        return "Each point is a single run, so there are no intervals."
    return (
        f"Points are medians of {count_text(least.repeats, 'run')}, and bands are their "
        f"{least.confidence:.0%} confidence intervals."
    )


def _of_main_series(series: Series) -> Iterator[Picture]:
    caption = (
        f"{_timing_note(series)} Every strategy was forced at every size; the bar on top and the "
        "rings show which one the planner picks."
    )
    yield _render("time", "time", time_figure(series), caption)
    caption = "Payload that leaves one rank for another in one join, summed over the receivers."
    yield _render("bytes", "costs", bytes_figure(series), caption)
    if not series.measurements:
        return
    caption = "Each bar is one typical run, averaged over the ranks. Each size has its own scale."
    yield _render("phases", "costs", phases_figure(series), caption)
    caption = "Peak memory includes the rank's share of the input tables, unless they are streamed."
    yield _render("memory", "costs", memory_figure(series), caption)
    if series.ranks == 1:
        return
    fitting = [sum(bool(run.measured) for run in size.runs.values()) for size in series.sizes]
    fullest = [s for s, count in zip(series.sizes, fitting, strict=True) if count == max(fitting)]
    size = studies.nearest_threshold(series, fullest)
    if all(measured.traffic is not None for measured in series.measurements):
        caption = "Rows that stay on their rank are not traffic, so the diagonal is empty."
        yield _render("traffic", "ranks", traffic_figure(series, size), caption)
    caption = "The join ends when the slowest rank does, so flat lines are best."
    yield _render("imbalance", "ranks", imbalance_figure(series, size), caption)


def _of_studies(every: list[Series]) -> Iterator[Picture]:
    kinds = (
        ("strong", studies.strong_scaling(every), "The same tables on more ranks"),
        ("weak", studies.weak_scaling(every), "The fact table grows with the ranks"),
    )
    for kind, found, meaning in kinds:
        for number, panels in enumerate(found[:MOST_SCALING_STUDIES], 1):
            name = f"{kind}-scaling" + (f"-{number}" if number > 1 else "")
            caption = (
                f"{meaning}. The ideal starts from each strategy's time on the fewest ranks; "
                "efficiency is the ideal time over the measured one."
            )
            yield _render(name, "scaling", scaling_figure(panels, kind == "weak"), caption)
    for parameter in PARAMETERS:
        for panels in studies.variations(every, parameter.setting)[:1]:
            figure, note = variation_figure(panels, parameter), _timing_note(panels[0].points[0][0])
            yield _render(parameter.file_name, "data", figure, note)


def draw_pictures(every: list[Series]) -> list[Picture]:
    """The first of `every` is the main series."""
    use_style()
    with warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the page has it in full.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        pictures = [*_of_main_series(every[0]), *_of_studies(every)]
        others = [series for series in every[1:] if len(series.sizes) > 2]
        for number, series in enumerate(others[:MOST_OTHER_SERIES], 2):
            caption = f"{headline(series)} {_timing_note(series)}"
            pictures.append(_render(f"time-{number}", "others", time_figure(series), caption))
    return pictures
