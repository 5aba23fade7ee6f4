"""The command line of joinbench-report."""

import argparse
import os
import signal
from pathlib import Path

from ..launch import Parser
from .answer import headline
from .folders import read_folders
from .messages import PROGRAM, Refusal, tell
from .model import Series
from .output import write_files
from .studies import by_importance

EXAMPLES = """\
examples:
  mpirun -n 2 joinbench sweep --dim-sizes 64KiB..256MiB --results results/a
  joinbench-report results/a
  joinbench-report results/strong results/weak --output paper/figures
"""


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        usage="%(prog)s DIR... [--output DIR] [--series ID]",
        description="Plots sweeps as PNG and SVG figures, and as one self-contained report.html.",
        examples=EXAMPLES,
    )
    add = parser.add_argument
    add("folders", type=Path, nargs="+", metavar="DIR", help="the --results folder of a sweep")
    add("--output", type=Path, metavar="DIR", help="where to write (default: the first DIR)")
    add(
        "--series",
        metavar="ID",
        help="the series to lead with, by the start of its series_id (default: of those not "
        "oversubscribed, the one with the most sizes, then the most ranks)",
    )
    return parser


def _led_by(every: list[Series], prefix: str) -> list[Series]:
    matches = [series for series in every if series.id.startswith(prefix)]
    if len({series.id for series in matches}) != 1:
        raise Refusal(
            f"{'more than one' if matches else 'no'} series has an identifier that starts with "
            f"{prefix!r}; see series_id in sweep.csv, or the table in report.html"
        )
    return [matches[0], *(series for series in every if series is not matches[0])]


def _report(arguments: argparse.Namespace) -> None:
    every = by_importance(read_folders(arguments.folders))
    if arguments.series is not None:
        every = _led_by(every, arguments.series)

    # Most of Matplotlib is loaded only now, so that help and refusals come at once.
    from .gallery import draw_pictures
    from .page import build_page

    pictures = draw_pictures(every)
    files = {f"{picture.name}.png": picture.png for picture in pictures}
    files |= {f"{picture.name}.svg": picture.svg for picture in pictures}
    files["report.html"] = build_page(every, pictures)
    output = arguments.output or arguments.folders[0]
    write_files(output, files)
    shown = Path(os.fsencode(output).decode(errors="replace"))
    print(headline(every[0]))
    print(f"Report:    {shown / 'report.html'}")
    print(f"Main plot: {shown / 'time.png'}")


def main() -> int:
    # A batch system's signal then unwinds like Ctrl-C, and the unfinished files are removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _report(_parser().parse_intermixed_args())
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
