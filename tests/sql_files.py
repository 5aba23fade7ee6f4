"""The files in sql/: cases with a blank line between them, each a query, a line of ----, and its
rows. After "---- error" come parts of the message instead. ask_spark.py writes the rows."""

from dataclasses import dataclass
from pathlib import Path

FOLDER = Path(__file__).parent / "sql"
# The types that joinbench-import gives the columns.
TABLES = {
    "people": "id long, name string, city string, born date, height double, boss long",
    "orders": "id long, person long, day date, item string, quantity long, price double",
    "cities": "city string, country string, people long",
}


@dataclass(frozen=True)
class Case:
    name: str
    sql: str
    fails: bool
    lines: list[str]

    @property
    def is_ordered(self):
        return "ORDER BY" in self.sql


def cases_in(path):
    for number, block in enumerate(path.read_text().strip().split("\n\n"), 1):
        sql, _, rest = block.partition("\n----")
        mark, *lines = rest.split("\n")
        yield Case(f"{path.stem}-{number}", sql, mark == " error", lines)
