"""What the command line asks of a source."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Options:
    columns: list[str] | None
    text: list[str]
    float: list[str]
    hex: list[str]
    time_unit: str
    # The rest is for CSV.
    delimiter: str | None
    encoding: str
    skip_lines: int
    skip_spaces: bool
    names: list[str] | None
    decimal: str
    thousands: str | None
    null: list[str]
    date_format: list[str]
    exported: bool
