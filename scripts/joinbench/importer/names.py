"""Column names: making them fit HDF5, and choosing among them."""

from collections.abc import Sequence

from .messages import Refusal, tell
from .options import Options

VALIDITY_GROUP = "_valid"
RESERVED = {".", VALIDITY_GROUP}


def choose_columns(given: Sequence[str], options: Options) -> dict[str, int]:
    """Maps the name of each column to import to its position in the source."""
    names = _dataset_names(given)
    for wanted in [*(options.columns or []), *options.text]:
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
