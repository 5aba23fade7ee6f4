"""Finds the program joinbench."""

import os
import shutil
import sys
from pathlib import Path

HOW_TO_SUPPLY = "put it on PATH, or name it in $JOINBENCH"


def find_program() -> str | None:
    """$JOINBENCH, or the one beside this command, in this checkout's build, or on PATH."""
    tool = Path(sys.argv[0])
    folders = [tool.absolute().parent, tool.resolve().parent.parent / "build"]
    if tool.name.startswith("joinbench"):
        candidates = [str(folder / "joinbench") for folder in folders]
    else:
        candidates = [str(Path(__file__).resolve().parents[2] / "build" / "joinbench")]
    given = os.environ.get("JOINBENCH")
    return next(
        filter(None, map(shutil.which, [given] if given else [*candidates, "joinbench"])), None
    )
