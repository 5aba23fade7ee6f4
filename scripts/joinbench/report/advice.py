"""The answers for a folder. joinbench makes all of them; this only fetches them."""

import subprocess
from pathlib import Path

from ..program import HOW_TO_SUPPLY, find_program
from .model import Series
from .units import count_text

SECONDS_TO_ADVISE = 300


class NoAdvice(Exception):
    """The message completes "There is no advice, since ..."."""


def fresh_summary(folder: Path) -> bytes:
    """What summary.json would hold now. The folder is only read."""
    program = find_program()
    if not program:
        raise NoAdvice(f"that needs the program joinbench; {HOW_TO_SUPPLY}")
    words = [program, "advise", str(folder.absolute()), "--json", "-"]
    try:
        done = subprocess.run(
            words, stdin=subprocess.DEVNULL, capture_output=True, timeout=SECONDS_TO_ADVISE
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise NoAdvice(f"joinbench advise failed ({error})") from error
    if done.returncode:
        cause = " ".join(done.stderr.decode(errors="replace").split())[:300]
        raise NoAdvice(f"joinbench advise failed ({cause or f'status {done.returncode}'})")
    return done.stdout


def sentences(series: Series) -> list[str]:
    """The first is the headline."""
    if series.is_record:
        runs = count_text(len(series.sizes[0].runs), "run")
        found = [f"{runs} of one join, from {series.source_name}"]
    elif series.answer and series.answer.verdict:
        found = series.answer.verdict.sentences
    else:
        found = ["A sweep without advice", f"There is no advice, since {series.why_no_advice}."]
    return ["Simulated: " * series.is_simulated + found[0], *found[1:]]
