"""The Python side of joinbench, an MPI benchmark and engine for distributed joins.

The commands import this before they have chosen a Python, so it must import nothing heavy.
"""

__version__ = "1.0.0"  # CMake and pyproject.toml read it here
