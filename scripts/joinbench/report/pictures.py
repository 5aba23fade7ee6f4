"""Draws a figure for its files, for a wide screen and for a phone."""

import io
import warnings
from dataclasses import dataclass
from typing import Any

from .canvas import Canvas
from .gallery import Subject
from .layout import Layout
from .messages import tell
from .style import use_style
from .tables import Row, csv_of

PHONE_WIDTH = 3.8  # inches
PNG_WIDTH = 1600  # pixels, at the least
# Without dates, the same runs give the same files.
METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@dataclass(frozen=True)
class Picture:
    subject: Subject
    title: str
    rows: list[Row]
    files: dict[str, bytes]  # by name
    wide: bytes
    narrow: bytes


def _render(subject: Subject, layout: Layout, formats: set[str]) -> tuple[Canvas, dict[str, bytes]]:
    use_style(layout)
    canvas, files = Canvas(layout), {}
    subject.draw(canvas)
    figure, dpi = canvas.finish(), max(200, PNG_WIDTH / layout.width)
    for kind in sorted(formats):
        file = io.BytesIO()
        figure.savefig(file, format=kind, dpi=dpi, metadata=METADATA.get(kind))
        files[kind] = file.getvalue()
    return canvas, files


def draw_picture(subject: Subject, layout: Layout, formats: list[str]) -> Picture:
    """The page keeps its own widths and its titles, whatever the files have."""
    wide, narrow = Layout(axis=layout.axis), Layout(PHONE_WIDTH, axis=layout.axis)
    wanted = {wide: {"svg"}, narrow: {"svg"}}
    wanted.setdefault(layout, set()).update(formats)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("ignore")
        warnings.filterwarnings("always", "constrained_layout not applied")
        drawn = {each: _render(subject, each, kinds) for each, kinds in wanted.items()}
    if caught:
        tell(f"note: {subject.name} is too small for its labels; try a larger --width")
    canvas = drawn[wide][0]
    files = {f"{subject.name}.{kind}": drawn[layout][1][kind] for kind in formats}
    files[f"{subject.name}.csv"] = csv_of(canvas.rows)
    svgs = (drawn[each][1]["svg"] for each in (wide, narrow))
    return Picture(subject, canvas.title, canvas.rows, files, *svgs)
