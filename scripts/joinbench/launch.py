"""Starts a tool: under a Python that has the packages it needs, and with its arguments read.

The `python3` on PATH is often a private build that cannot see the system's packages. This module
runs before a Python has been chosen, so it keeps to the standard library and to older syntax.
"""

from __future__ import annotations

import argparse
import difflib
import importlib
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from typing import NoReturn

OLDEST_PYTHON = (3, 10)

# Debian 12 packages neither pyarrow nor pandas 2. The tools look for this environment themselves.
ENVIRONMENT = "~/.joinbench/python"
HOW_TO_SUPPLY = (
    f"this command supplies it: micromamba create -y -p {ENVIRONMENT} -c conda-forge "
    "pyarrow h5py pandas pytables"
)

# Run by a candidate with module names as arguments. The working folder must not supply them.
PROBE = f"""
import importlib, sys
sys.path = [folder for folder in sys.path if folder]
for name in sys.argv[1:]:
    importlib.import_module(name)
sys.exit(sys.version_info < {OLDEST_PYTHON})
"""

# Runs a command under another Python, to which pip has not given this package. The package's
# neighbours stay out of reach, since they were built for the first Python.
RESTART = """
import sys
sys.path = [folder for folder in sys.path if folder]
import importlib.util, runpy
spec = importlib.util.spec_from_file_location("joinbench", sys.argv[1])
sys.modules["joinbench"] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules["joinbench"])
del sys.argv[:2]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


class Parser(argparse.ArgumentParser):
    """Reports wrong usage in one line, as joinbench does."""

    def __init__(self, prog: str, usage: str, description: str, examples: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(
            prog, usage, description, examples, formatter_class=formatter, allow_abbrev=False
        )

    def error(self, message: str) -> NoReturn:
        advice = f"see {self.prog} --help"
        unknown = re.match(r"unrecognized arguments:.*? (-[\w-]+)", message)
        if unknown:
            known = re.findall(r"--[a-z-]+", self.format_help())
            for nearest in difflib.get_close_matches(unknown[1], known, 1, 0.7):
                message, advice = f"unknown option {unknown[1]!r}", f"did you mean {nearest}?"
        self.exit(2, f"{self.prog}: {message}; {advice}\n")


def launch(module: str, needs: Sequence[str]) -> NoReturn:
    """Runs the `main` of `module`, and exits with what it returns."""
    require(needs)
    sys.exit(importlib.import_module(module).main())


def require(modules: Sequence[str]) -> None:
    """Returns if this Python has `modules`. Else starts the tool again under one that has."""
    missing = [name for name in modules if not _can_import(name)]
    if sys.version_info < OLDEST_PYTHON:
        missing.insert(0, "Python {}.{} or newer".format(*OLDEST_PYTHON))
    if not missing:
        return
    restart_with(modules)
    advice = "install what is missing with apt, conda or pip"
    sys.exit(
        f"{os.path.basename(sys.argv[0])}: this needs {', '.join(missing)}, which "
        f"{sys.executable} lacks; set JOINBENCH_PYTHON to a Python that has {', '.join(modules)}, "
        f"or {HOW_TO_SUPPLY if 'pyarrow' in missing else advice}"
    )


def restart_with(modules: Sequence[str]) -> None:
    """Starts the tool again under a Python that has `modules`. Returns if there is none."""
    supplied = os.path.expanduser(f"{ENVIRONMENT}/bin/python")
    for python in (os.environ.get("JOINBENCH_PYTHON"), "python3", "/usr/bin/python3", supplied):
        if python and _has_modules(python, modules):
            package = os.path.join(os.path.dirname(__file__), "__init__.py")
            os.execvp(python, [python, "-c", RESTART, package, *sys.argv])


def _can_import(name: str) -> bool:
    try:
        importlib.import_module(name)
    except Exception:  # a package built for another NumPy raises more than ImportError
        return False
    return True


def _has_modules(python: str, modules: Sequence[str]) -> bool:
    try:
        probe = subprocess.run(
            [python, "-c", PROBE, *modules], stdin=subprocess.DEVNULL, capture_output=True
        )
    except OSError:
        return False
    return probe.returncode == 0
