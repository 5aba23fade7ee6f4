"""A query's records, or a sweep of them, as the report needs them."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from .model import Json, Machine
from .records import machine_of
from .units import count_text


@dataclass(frozen=True)
class Step:
    """The figures are None for an exchange or a sort that is counted with its join or aggregate."""

    depth: int
    name: str
    detail: str
    reason: str
    estimated_rows: int | None
    estimated_bytes: int | None
    rows: int | None
    bytes: int | None
    seconds: float | None
    moved: int | None


@dataclass(frozen=True)
class QueryRun:
    point_id: str
    sql: str
    job: str
    is_simulated: bool
    seconds: float
    rows: int
    steps: list[Step]
    machine: Machine


@dataclass
class QuerySeries:
    """A single record is a series of one run, without an answer."""

    id: str
    runs: list[QueryRun] = field(default_factory=list)
    answer: Json = field(default_factory=dict)  # its entry in summary.json

    @property
    def leading_run(self) -> QueryRun:
        """The fastest at the largest size."""
        best = self.answer["points"][-1]["best"]["point_id"] if self.answer else None
        return next((run for run in self.runs if run.point_id == best), self.runs[0])


def _steps(tree: Json, depth: int) -> Iterator[Step]:
    has_run = "rows" in tree
    yield Step(
        depth,
        str(tree["step"]),
        str(tree["detail"]),
        str(tree.get("reason", "")),
        estimated_rows=tree.get("estimated_rows"),
        estimated_bytes=tree.get("estimated_bytes"),
        rows=int(tree["rows"]) if has_run else None,
        bytes=int(tree["bytes"]) if has_run else None,
        seconds=float(tree["seconds"]) if has_run else None,
        moved=int(tree["broadcast"] + tree["shuffle"]) if has_run else None,
    )
    for branch in tree["inputs"]:
        yield from _steps(branch, depth + 1)


def query_run_of(record: Json) -> QueryRun:
    if "seconds" not in record:
        raise ValueError("it is of EXPLAIN, which measures nothing")
    times, is_simulated = record["seconds"]["query"], bool(record.get("simulated"))
    ranks = count_text(record["ranks"], "simulated rank" if is_simulated else "rank")
    return QueryRun(
        point_id=str(record.get("point", {}).get("id", "")),
        sql=str(record["sql"]),
        job=f"{ranks} on {count_text(record['nodes'], 'node')}",
        is_simulated=is_simulated,
        seconds=float(times["first"] if times.get("median") is None else times["median"]),
        rows=int(record["result"]["rows"]),
        steps=[step for tree in record["plan"]["final"] for step in _steps(tree, 0)],
        machine=machine_of(record),
    )
