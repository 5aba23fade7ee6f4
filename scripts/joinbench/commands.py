"""The entry points, for pip's commands and for those in scripts/ alike."""

import logging
from typing import NoReturn

from .launch import launch


def import_table() -> NoReturn:
    launch("joinbench.importer.cli", needs=["numpy", "h5py"])


def export_table() -> NoReturn:
    launch("joinbench.exporter.cli", needs=["numpy", "h5py"])


def report() -> NoReturn:
    logging.disable(logging.WARNING)  # Matplotlib reports on its caches as it is imported
    launch("joinbench.report.cli", needs=["numpy", "matplotlib"])


def simulate() -> NoReturn:
    launch("joinbench.simulator.cli", needs=[])
