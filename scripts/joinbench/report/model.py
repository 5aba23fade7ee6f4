"""What sweeps measured: series, each of sizes, each of one run per strategy."""

import math
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Json = dict[str, Any]
Numbers: TypeAlias = NDArray[np.float64]

Timeline = dict[int, list[tuple[str, float, float]]]  # by rank: phase, start and seconds

# The names of curves. A broadcast without a side is that of dim.
STRATEGIES = (
    *("broadcast_hash", "sort_merge", "shuffle_hash", "broadcast_nested_loop", "cartesian"),
    "broadcast_range",
    *("broadcast_hash:fact", "shuffle_hash:fact", "broadcast_nested_loop:fact"),
    "broadcast_range:fact",
)


@dataclass(frozen=True, eq=False)
class Traffic:
    sent: Numbers  # by sender, then receiver
    party: str  # what sends and receives: a rank, a node or a group of nodes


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
    rows_by_rank: Numbers  # empty for the broadcast of a sweep's other side
    busy_by_rank: Numbers
    traffic: Traffic | None
    timeline: Timeline | None


@dataclass(frozen=True)
class Plan:
    strategy: str
    build_side: str | None

    @property
    def curve(self) -> str:
        """Shuffle hash builds whichever side is smaller, and stays one curve."""
        is_of_fact = self.build_side == "fact" and self.strategy.startswith("broadcast")
        return self.strategy + ":fact" * is_of_fact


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

    def add(self, run: Run) -> None:
        other = self.runs.get(run.plan.curve)
        if other and other.plan != run.plan:  # shuffle hash, on both sides
            run, self.runs["shuffle_hash:fact"] = sorted(
                (run, other), key=lambda each: each.plan.build_side == "fact"
            )
        self.runs[run.plan.curve] = run

    def curve_of(self, plan: Plan) -> str | None:
        """None unless this very plan ran, with the same side built."""
        return next((name for name, run in self.runs.items() if run.plan == plan), None)

    @property
    def picked(self) -> Measurement | None:
        return self.measured(self.curve_of(self.pick) or "")

    def did_not_fit(self, strategy: str) -> bool:
        return strategy in self.runs and self.runs[strategy].measured is None


@dataclass(frozen=True)
class Crossing:
    outcome: str
    bytes: float | None
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Verdict:
    """The advice, as joinbench worded it."""

    action: str  # set, keep or withheld
    threshold: int | None
    option: str | None
    reason: str
    sentences: list[str]


@dataclass(frozen=True)
class Choices:
    """What the planner does at one size."""

    dim_bytes_planned: int  # what it compares with the threshold
    match_rate: float | None
    medians: list[float]  # of the plans that fitted, rising
    picks: list[tuple[int, Plan]]  # each from its threshold on, rising


@dataclass(frozen=True)
class Answer:
    """One series' entry in summary.json. An older one has no verdict and no choices."""

    against_sort_merge: Crossing | None
    against_best_shuffle: Crossing | None
    verdict: Verdict | None
    choices: dict[int, Choices]  # by the dimension's rows

    @property
    def crossing(self) -> Crossing | None:
        """The one with the plan that the rules take above the threshold."""
        return self.against_sort_merge or self.against_best_shuffle


@dataclass(frozen=True)
class Machine:
    oversubscribed: bool
    warning: str | None
    facts: tuple[tuple[str, str], ...]


@dataclass(eq=False)
class Series:
    """The points of one folder that differ only in the dimension's size, or a record's runs."""

    id: str
    study_id: str
    source: Path  # the folder, or the record's file
    is_record: bool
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
    answer: Answer | None = None
    why_no_advice: str = ""
    place: int = 0  # of its source among the report's, from 1; 0 where there is only one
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
    def kind(self) -> str:
        return "simulated" if self.is_simulated else "measured"

    @property
    def source_name(self) -> str:
        return os.path.basename(os.path.abspath(self.source))

    @property
    def name(self) -> str:
        """What --series takes. Identifiers repeat from folder to folder."""
        return f"{self.place}:" * bool(self.place) + self.id[:8]

    @property
    def threshold_place(self) -> float | None:
        """The dimension size that the planner, which counts after filters, finds at its limit."""
        if self.planner != "spark" or self.threshold <= 0:
            return None
        choices = self.answer.choices if self.answer else {}
        pairs = [
            (choices[size.rows].dim_bytes_planned, size.bytes)
            for size in self.sizes
            if size.rows in choices and choices[size.rows].dim_bytes_planned > 0
        ]
        if not pairs:
            return self.threshold
        if len(pairs) > 1 and len({planned for planned, _ in pairs}) == 1:
            return None  # a given estimate, which no size moves
        planned, size = min(pairs, key=lambda pair: abs(math.log(pair[0] / self.threshold)))
        return self.threshold * size / planned
