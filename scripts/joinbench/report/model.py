"""What sweeps measured: series, each of sizes, each of one run per strategy."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Numbers: TypeAlias = NDArray[np.float64]

STRATEGIES = ("broadcast_hash", "sort_merge", "shuffle_hash", "broadcast_nested_loop", "cartesian")


@dataclass(frozen=True, eq=False)
class Measurement:
    """Times are in seconds. `low` and `high` bound the median with the given confidence."""

    median: float
    low: float
    high: float
    confidence: float
    repeats: int
    phases: dict[str, float]  # the mean over ranks
    bytes_moved: int
    bytes_spilled: int
    peak_memory: int
    rows_by_rank: Numbers
    busy_by_rank: Numbers
    traffic: Numbers | None  # by sender, then receiver


@dataclass(frozen=True)
class Plan:
    strategy: str
    build_side: str | None


@dataclass(frozen=True)
class Run:
    plan: Plan
    measured: Measurement | None  # None where the strategy did not fit in memory
    failure: str


@dataclass
class Size:
    rows: int
    bytes: int
    pick: Plan
    reason: str
    refined: bool  # added by the sweep, near a crossing
    runs: dict[str, Run] = field(default_factory=dict)

    def measured(self, strategy: str) -> Measurement | None:
        return self.runs[strategy].measured if strategy in self.runs else None

    def did_not_fit(self, strategy: str) -> bool:
        return strategy in self.runs and self.runs[strategy].measured is None


@dataclass(frozen=True)
class Crossing:
    outcome: str
    bytes: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Answer:
    """One series' entry in summary.json."""

    sizes: int
    against_sort_merge: Crossing | None
    against_best_shuffle: Crossing | None
    threshold: int | None
    lost_seconds: float
    best_seconds: float
    worst_ratio: float
    worst_bytes: float | None

    @property
    def crossing(self) -> Crossing | None:
        """The one that the recommended threshold comes from."""
        return self.against_sort_merge or self.against_best_shuffle


@dataclass(frozen=True)
class Machine:
    oversubscribed: bool
    warning: str | None
    facts: tuple[tuple[str, str], ...]


@dataclass(eq=False)
class Series:
    """The points of one folder that differ only in the size of the dimension table."""

    id: str
    study_id: str
    folder: Path
    ranks: int
    nodes: int
    fact_rows: int
    fact_bytes: int
    fact_grows_with_ranks: bool
    tables: list[str]  # empty for generated ones
    settings: Json  # the data's parameters and the options that are not at their defaults
    planner: str
    threshold: int
    memory_limit: int
    machine: Machine
    answer: Answer | None
    sizes: list[Size] = field(default_factory=list)  # rising

    @property
    def strategies(self) -> list[str]:
        return [name for name in STRATEGIES if any(name in size.runs for size in self.sizes)]

    @property
    def measurements(self) -> list[Measurement]:
        return [run.measured for size in self.sizes for run in size.runs.values() if run.measured]

    @property
    def is_simulated(self) -> bool:
        return "simulated" in self.settings

    @property
    def has_empty_table(self) -> bool:
        return self.fact_rows == 0 or self.sizes[-1].bytes == 0

    @property
    def has_threshold(self) -> bool:
        return self.planner == "spark" and self.threshold > 0
