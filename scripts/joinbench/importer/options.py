"""What the command line asks of a source."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Options:
    columns: list[str] | None = None
    text: list[str] = field(default_factory=list)
    float: list[str] = field(default_factory=list)
    hex: list[str] = field(default_factory=list)
    time_unit: str = "us"
    # The rest is for CSV.
    delimiter: str | None = None
    encoding: str = "utf-8"
    skip_lines: int = 0
    skip_spaces: bool = False
    names: list[str] | None = None
    decimal: str = "."
    thousands: str | None = None
    null: list[str] = field(default_factory=list)
    date_format: list[str] = field(default_factory=list)
    exported: bool = False
