"""The command line of joinbench-report."""

import argparse
import logging
import re
import signal
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from ..launch import Parser
from .advice import sentences
from .layout import Layout
from .messages import PROGRAM, Refusal, printable, tell
from .model import Series
from .output import write_files
from .sources import Sources, read_sources
from .studies import by_importance

if TYPE_CHECKING:
    from .gallery import Subject
    from .pictures import Picture

EXAMPLES = """\
examples:
  mpirun -n 2 joinbench sweep --dim-sizes 64KiB..256MiB --results results/a
  joinbench-report results/a
  joinbench-report results/before results/after prediction.json --output compared
  joinbench-report results/a --output paper --width 85mm --font-size 8 --titles off
  joinbench-report record.json
"""
FORMATS = ("png", "svg", "pdf")
UNITS_AN_INCH = {"in": 1, "cm": 2.54, "mm": 25.4, "pt": 72.27}
LEAST_ROOM = 3.0  # inches, in the usual font


def _source(text: str) -> Path:
    """As in joinbench diff, a folder's runs.jsonl stands for the folder."""
    path = Path(text)
    return path.parent if path.name == "runs.jsonl" else path


def _width(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?(in|cm|mm|pt)?", text)
    if not match or not 2 <= (inches := float(match[1]) / UNITS_AN_INCH[match[2] or "in"]) <= 30:
        raise argparse.ArgumentTypeError("takes 2 to 30 inches, as in 3.3in, 8.5cm, 85mm or 240pt")
    return inches


def _font_size(text: str) -> float:
    match = re.fullmatch(r"(\d+\.?\d*) ?(pt)?", text)
    if not match or not 4 <= float(match[1]) <= 40:
        raise argparse.ArgumentTypeError("takes 4 to 40 points")
    return float(match[1])


def _formats(text: str) -> list[str]:
    if not set(text.split(",")) <= set(FORMATS):
        raise argparse.ArgumentTypeError(f"takes a comma list of {', '.join(FORMATS)}")
    return text.split(",")


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        usage="%(prog)s DIR|FILE... [options]",
        description="Plots sweeps, records and predictions as figures with their numbers, and as\n"
        "one self-contained report.html.",
        examples=EXAMPLES,
    )
    add, usual = parser.add_argument, Layout()
    text = "the --results folder of a sweep, or the --json file of run, compare, query or predict"
    add("sources", type=_source, nargs="+", metavar="DIR|FILE", help=text)
    text = "where to write (default: the first DIR, or FILE's name with -report)"
    add("--output", type=Path, metavar="DIR", help=text)
    add(
        "--series",
        metavar="ID",
        help="the series to lead with, by the start of its series_id, after N: for the Nth folder "
        "(default: of those not oversubscribed, the one with the most sizes, then the most ranks)",
    )
    text = "draw only these, as a comma list such as time,crossing (default: all)"
    add("--figures", type=lambda names: names.split(","), metavar="NAMES", help=text)
    text = "the kinds of file for each figure (default: png,svg,pdf)"
    add("--formats", type=_formats, default=list(FORMATS), metavar="LIST", help=text)
    text = "of the figures' files, in in, cm, mm or pt (default: 8in)"
    add("--width", type=_width, default=usual.width, metavar="LENGTH", help=text)
    text = "in the figures' files (default: 9.5)"
    add("--font-size", type=_font_size, default=usual.font_size, metavar="POINTS", help=text)
    text = "whether the figures' files have headings (default: on)"
    add("--titles", choices=("on", "off"), default="on", help=text)
    text = "what scaling and the crossing are drawn against (default: ranks)"
    add("--axis", choices=("ranks", "nodes"), default=usual.axis, help=text)
    return parser


def _led_by(every: list[Series], name: str) -> list[Series]:
    place, _, prefix = name.rpartition(":")
    matches = [s for s in every if s.id.startswith(prefix) and place in ("", str(s.place or 1))]
    if len({series.id for series in matches}) != 1:
        raise Refusal(
            f"{'more than one' if matches else 'no'} series has an identifier that starts with "
            f"{name!r}; see series_id in sweep.csv, or the table in report.html"
        )
    return [matches[0], *(series for series in every if series is not matches[0])]


def _usual_output(sources: list[Path]) -> Path:
    folders = (path for path in sources if path.is_dir())
    return next(folders, None) or sources[0].with_name(f"{sources[0].stem}-report")


def _publish(
    arguments: argparse.Namespace,
    layout: Layout,
    offered: "list[Subject]",
    page: "Callable[[list[Picture]], bytes]",
    headline: str,
) -> None:
    from .pictures import draw_picture

    subjects = {subject.name: subject for subject in offered}
    names = dict.fromkeys(arguments.figures or subjects)
    if unknown := [name for name in names if name not in subjects]:
        raise Refusal(f"these runs give no figure {unknown[0]!r}, but {', '.join(subjects)}")
    pictures = [draw_picture(subjects[name], layout, arguments.formats) for name in names]
    files = {name: content for picture in pictures for name, content in picture.files.items()}
    plot = next(iter(files), None)
    files["report.html"] = page(pictures)
    output = arguments.output or _usual_output(arguments.sources)
    write_files(output, files)
    print(printable(headline))
    print(f"Report:    {printable(str(output / 'report.html'))}")
    if plot:
        print(f"Main plot: {printable(str(output / plot))}")


def _report_queries(sources: Sources, arguments: argparse.Namespace, layout: Layout) -> None:
    if sources.series or sources.predictions:
        raise Refusal("queries and single joins have different reports; name one kind at a time")
    leading = [series for series in sources.queries if series.id.startswith(arguments.series or "")]
    if not leading:
        raise Refusal(f"no series has an identifier that starts with {arguments.series!r}")
    every = [leading[0], *(series for series in sources.queries if series is not leading[0])]

    from .query_figures import query_subjects
    from .query_page import build_query_page, headline

    page = partial(build_query_page, every, sources=arguments.sources)
    _publish(arguments, layout, query_subjects(every[0]), page, headline(every[0]))


def _report_joins(sources: Sources, arguments: argparse.Namespace, layout: Layout) -> None:
    every = by_importance(sources.series)
    if arguments.series is not None:
        every = _led_by(every, arguments.series)

    # Most of Matplotlib is loaded only now, so that help and refusals come at once.
    from .gallery import subjects_of
    from .page import PREDICTED, build_page

    page = partial(build_page, every, sources=arguments.sources)
    headline = sentences(every[0])[0] if every else PREDICTED
    _publish(arguments, layout, list(subjects_of(every, sources.predictions)), page, headline)


def main() -> int:
    # A batch system's signal then unwinds like Ctrl-C, and the unfinished files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    logging.disable(logging.WARNING)  # what Matplotlib says of its fonts is of no use here
    parser = _parser()
    arguments = parser.parse_intermixed_args()
    layout = Layout(arguments.width, arguments.font_size, arguments.titles == "on", arguments.axis)
    if layout.room < LEAST_ROOM:
        largest = layout.font_size * layout.room / LEAST_ROOM - 0.05
        parser.error(f"at this --width, --font-size can be {largest:.1f} at most")
    try:
        sources = read_sources(arguments.sources)
        (_report_queries if sources.queries else _report_joins)(sources, arguments, layout)
    except Refusal as refusal:
        tell(str(refusal))
        return 1
    except KeyboardInterrupt:
        tell("interrupted")
        return 1
    except Exception as error:  # Matplotlib has many errors for values that no sweep writes
        tell(f"cannot draw these runs ({type(error).__name__}: {error}); were they edited?")
        return 1
    return 0
