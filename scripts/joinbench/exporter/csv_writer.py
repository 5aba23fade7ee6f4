"""CSV, as RFC 4180 has it, in which no text is a formula to a spreadsheet."""

import re
from collections.abc import Callable
from decimal import Decimal
from pathlib import Path

import numpy as np

from ..importer.messages import Progress, Refusal
from ..importer.table import Array
from ..importer.text_column import ESCAPE
from ..importer.times import TICKS_PER_SECOND
from ..stored.column import Column
from ..stored.table import Table

# Formulas, also in full-width signs; what reads as null; and what would lose its own first sign.
_NEEDS_ESCAPE = re.compile(rf"[\s\0\ufeff]*(?:[=+\-@\uff1d\uff0b\uff0d\uff20]|\Z)|[\t\r\n{ESCAPE}]")


def write_csv(table: Table, path: Path) -> None:
    progress = Progress("wrote", table.rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        file.write(",".join(_quoted(column.name) for column in table.columns) + "\r\n")
        for start, stop in table.pieces():
            cells = [_cells(column, *column.read(start, stop)) for column in table.columns]
            # An empty line would be no row at all.
            file.writelines((",".join(row) or '""') + "\r\n" for row in zip(*cells, strict=True))
            progress.advance(stop - start)
    progress.finish()


def import_options(table: Table) -> list[str]:
    """What joinbench-import needs to read the file back, since CSV has no types."""
    options = ["--exported"]
    if texts := [column.name for column in table.columns if column.kind in ("text", "enum")]:
        quoted = ('"{}"'.format(n.replace('"', '""')) if re.search('[,"]', n) else n for n in texts)
        options.append(f"--text={','.join(quoted)}")
    if any(column.read(0, 0)[0].dtype.name.endswith("[ns]") for column in table.columns):
        options.append("--time-unit=ns")
    return options


def _quoted(text: str) -> str:
    """Always in quotes, so that no other delimiter inside it starts a cell."""
    return '"' + (ESCAPE if _NEEDS_ESCAPE.match(text) else "") + text.replace('"', '""') + '"'


def _cells(column: Column, values: Array, valid: Array) -> list[str]:
    texts = iter(_SPELLERS[column.kind](column, values[valid]))
    return [next(texts) if present else "" for present in valid.tolist()]


def _texts(column: Column, values: Array) -> list[str]:
    try:
        return [_quoted(value.hex() if column.is_binary else value.decode()) for value in values]
    except UnicodeDecodeError as error:
        raise Refusal(
            f"column {column.name!r} is not UTF-8 text; export to Parquet, which keeps its bytes, "
            f"or name the columns to export with --columns"
        ) from error


def _moments(column: Column, values: Array) -> list[str]:
    zone = "Z" if column.time_zone and column.kind == "timestamp" else ""
    return [text.replace("T", " ") + zone for text in np.datetime_as_string(values).tolist()]


def _times_of_day(column: Column, values: Array) -> list[str]:
    if ((values < np.timedelta64(0, "s")) | (values >= np.timedelta64(1, "D"))).any():
        return _durations(column, values)
    return [text[11:] for text in np.datetime_as_string(np.datetime64(0, "s") + values).tolist()]


def _durations(_: Column, values: Array) -> list[str]:
    """ISO 8601's, with the sign inside, where it starts no formula."""
    ticks = TICKS_PER_SECOND[np.datetime_data(values.dtype)[0]]
    return [f"PT{Decimal(value) / ticks:f}S" for value in values.astype(np.int64).tolist()]


_SPELLERS: dict[str, Callable[[Column, Array], list[str]]] = {
    "number": lambda _, values: list(map(repr, values.tolist())),
    "bool": lambda _, values: ["true" if value else "false" for value in values.tolist()],
    "decimal": lambda column, values: [f"{number:f}" for number in column.decimals(values)],
    "text": _texts,
    "enum": _texts,
    "date": _moments,
    "timestamp": _moments,
    "time": _times_of_day,
    "duration": _durations,
}
