"""Names of tables and columns: reading them, making them fit HDF5, and choosing among them."""

import argparse
import csv
import re
from collections.abc import Sequence
from pathlib import Path

from .messages import Refusal, UsageError, tell
from .options import Options

VALIDITY_GROUP = "_valid"
EXACT_GROUP = "_exact"
RESERVED = {".", VALIDITY_GROUP, EXACT_GROUP}


def name_list(text: str) -> list[str]:
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]
    if not names:
        raise argparse.ArgumentTypeError("it needs at least one name")
    return names


def split_table_name(name: str) -> tuple[Path, str | None]:
    file, colon, path = name.rpartition(":/")
    if Path(name).exists():
        return Path(name), None
    if colon:
        return Path(file), "/" + path.strip("/")
    if re.search(r"\.(h5|hdf5?):", name):
        raise UsageError(f"in {name!r}, the path after the colon must start with a slash")
    return Path(name), None


def choose_columns(given: Sequence[str], options: Options) -> dict[str, int]:
    """Maps the name of each column to import to its position in the source."""
    names = _dataset_names(given)
    for wanted in [*(options.columns or []), *options.text, *options.float, *options.hex]:
        if wanted not in names:
            raise Refusal(f"there is no column {wanted!r}; the columns are {', '.join(names)}")
    if not names:
        raise Refusal("the source has no columns")
    chosen = {name: names.index(name) for name in options.columns or names}
    for name, position in chosen.items():
        if name != given[position]:
            tell(f"column {position + 1}, {given[position]!r}, is imported as {name!r}")
    return chosen


def _dataset_names(given: Sequence[str]) -> list[str]:
    """A name that is fine stays with the first column that has it."""
    untouchable = RESERVED | set(given)
    names: dict[str, None] = {}
    for position, original in enumerate(given):
        name = stem = original.replace("/", "_").replace("\0", "_") or f"column_{position + 1}"
        copy = 1
        while name in names or name in (RESERVED if name == original else untouchable):
            copy += 1
            name = f"{stem}_{copy}"
        names[name] = None
    return list(names)
