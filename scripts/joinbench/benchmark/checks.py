"""The commands that a release and the working tree must answer alike.

Each build runs them in order, in a folder of its own, so later ones can read what earlier ones
wrote. The joins of generated tables therefore compare the generators too.
"""

import json
import shlex
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

from .bench import SCRIPTS

TESTS = SCRIPTS.parent / "tests"
JOIN_TYPES = ["inner", "left", "right", "full", "semi", "anti"]
KEYED = ["broadcast_hash", "broadcast_hash:fact", "sort_merge", "shuffle_hash", "shuffle_hash:fact"]
LOOPS = ["broadcast_nested_loop", "broadcast_nested_loop:fact"]
TABLES = {
    "plain": "--fact-rows 3000 --dim-rows 600 --match-rate 0.7 --dim-duplicates 2",
    "text": "--fact-rows 20000 --dim-rows 9000 --keys string --dim-columns 3 --match-rate 0.5",
    "dense": "--fact-rows 50000 --dim-rows 4000 --keys dense --fact-columns 4",
    "skewed": "--fact-rows 400000 --dim-rows 50000 --zipf 1.25 --match-rate 0.9",
    "large": "--fact-rows 1500000 --dim-rows 1000000 --match-rate 0.8",
}
PLANNER_OPTIONS = [
    "",
    "--threshold -1",
    "--threshold 4KiB --prefer-sort-merge off",
    "--threshold 4KiB --dim-filter 'd1<0' --adaptive-threshold 8KiB",
    "--threshold 4KiB --dim-estimate 1KiB",
    "--hint shuffle_hash:fact --fact-select ''",
    "--hint broadcast --how full",
    "--on 'f1<d1' --threshold -1",
    "--on 'key,f1<d1' --how left --broadcast-scope node",
    f"--planner cost --calibration {shlex.quote(str(TESTS / 'samples/calibration-1.json'))}",
]

# By a part of the command, the fields whose values were meant to change since the release.
CORRECTED = {
    # A variable-length string weighs its bytes, and no longer the width of the longest.
    "string_vlen_utf8": ["plan.measured_bytes.*"],
    "extra_vaex_nulls": ["plan.measured_bytes.*"],
    # The cost model tells links within a node from those between nodes.
    "--ranks 64 --planner cost": ["plan.*strategy", "plan.*reason"],
}


@dataclass(frozen=True)
class Check:
    command: str
    ranks: int = 1
    may_fail: bool = False
    pinned: tuple[str, ...] = ()  # more fields whose values must stay
    records_file: str = ""  # JSON lines to compare beside the printed record

    @property
    def corrected(self) -> list[str]:
        return [field for part in CORRECTED if part in self.command for field in CORRECTED[part]]


def join_of(table: str) -> str:
    return f"{table}.h5:/fact {table}.h5:/dim --on key"


def generated_tables() -> Iterator[Check]:
    for number, (name, options) in enumerate(TABLES.items()):
        yield Check(f"generate {name}.h5 {options}", 1 + number % 3)


def cases() -> Iterator[Check]:
    """Each with the planner's pick, and with one of the strategies on 1 to 3 ranks."""
    plans = KEYED + LOOPS
    for number, case in enumerate(json.loads((TESTS / "cases/cases.json").read_text())):
        tables = [str(TESTS / "cases" / case[side]) for side in ("fact", "dim")]
        run = shlex.join(["run", *tables, "--on", case["on"], "--how", case["how"], "--repeat=0"])
        yield Check(run, may_fail="error" in case)
        if "error" not in case:
            yield Check(f"{run} --strategy {plans[number % len(plans)]}", 1 + number % 3)


def strategies() -> Iterator[Check]:
    run = f"run {join_of('plain')} --repeat 1"
    for number, (how, plan) in enumerate(product(JOIN_TYPES, KEYED + LOOPS)):
        yield Check(f"{run} --how {how} --strategy {plan}", 1 + number % 3)
    for ranks in (1, 2, 3):
        yield Check(f"{run} --strategy cartesian", ranks)
    for table in ("text", "dense"):
        yield Check(f"compare {join_of(table)} --repeat 1", 2)


def memory_and_skew() -> Iterator[Check]:
    limited = f"run {join_of('large')} --repeat 0 --memory-limit 8MiB --spill-dir ."
    yield Check(f"{limited} --threshold 1GiB", 2)
    for number, plan in enumerate(["broadcast_hash", "sort_merge", "shuffle_hash"]):
        yield Check(f"{limited} --strategy {plan} --how full", 1 + number, may_fail=not number)
    for plan, how in product(["sort_merge", "shuffle_hash"], ["inner", "full", "anti"]):
        yield Check(f"run {join_of('skewed')} --repeat 1 --strategy {plan} --how {how}", 3)
    yield Check(f"run {join_of('skewed')} --repeat 1 --strategy shuffle_hash --skew off", 2)


def plans() -> Iterator[Check]:
    for options in PLANNER_OPTIONS:
        yield Check(f"explain {join_of('plain')} --ranks 64 {options}")
        yield Check(f"run {join_of('plain')} --repeat 0 {options}", 2)


def other_commands() -> Iterator[Check]:
    yield Check("topology", 2)
    yield Check("analyze dense.h5:/dim", 2, pinned=("rows", "columns*"))
    yield Check(f"explain {join_of('dense')} --dim-filter 'key<100'")
    yield Check(f"run {join_of('text')} --how full --bounds --output joined.h5", 2)
    yield Check("run joined.h5:/result text.h5:/dim --on key --how semi")
    for name, tables in (("made", "--fact-rows 5000"), ("read", join_of("dense"))):
        sweep = f"sweep {tables} --dim-sizes 4KiB,32KiB --threshold 8KiB --repeat 1 --refine off"
        yield Check(f"{sweep} --results {name}", 2, records_file=f"{name}/runs.jsonl")
    yield Check(f"run {join_of('plain')} --how sideways", 2, may_fail=True)
    yield Check("run absent.h5 absent.h5 --on key", 2, may_fail=True)


GROUPS = {
    "Generating tables": generated_tables,
    "tests/cases": cases,
    "Strategies and join types": strategies,
    "Memory limit and skew": memory_and_skew,
    "Plans": plans,
    "Other commands": other_commands,
}
