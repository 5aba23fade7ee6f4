"""The numbers behind a figure, as CSV and as text for people."""

import csv
import io

from .units import size_text, time_text

Cell = str | int | float | None
Row = dict[str, Cell]


def columns_of(rows: list[Row]) -> list[str]:
    return list(dict.fromkeys(name for row in rows for name in row))


def _inert(cell: Cell) -> Cell:
    """A spreadsheet would run a text that begins like a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        return "'" + cell
    return float(f"{cell:.9g}") if isinstance(cell, float) else cell


def csv_of(rows: list[Row]) -> bytes:
    text, columns = io.StringIO(), columns_of(rows)
    writer = csv.writer(text)
    writer.writerow(columns)
    writer.writerows([_inert(row.get(name)) for name in columns] for row in rows)
    return text.getvalue().encode(errors="replace")


def cell_text(column: str, cell: Cell) -> str:
    """A column's name gives its unit."""
    if cell is None or isinstance(cell, str):
        return cell or ""
    if "bytes" in column:
        return size_text(cell)
    if "seconds" in column:
        return time_text(cell)
    return f"{cell:,}" if isinstance(cell, int) else f"{cell:.3g}"
