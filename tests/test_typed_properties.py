"""Random joins on times, decimals, packed numbers and enums, against exact fractions."""

import os
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from fractions import Fraction

import h5py
import numpy as np
import oracle
import pytest
from harness import record

SEEDS = range(int(os.environ.get("JOINBENCH_PROPERTY_SEEDS", 100)) * 2 // 5)
EPOCH = datetime(1970, 1, 1)
TICKS = {"days": 86400, "Hour": 3600, "min": 60, "s": 1, "ms": Fraction(1, 1000)}
TICKS["nanoseconds"] = Fraction(1, 10**9)
ORIGINS = {
    "1970-01-01": EPOCH,
    "1970-01-01T00:00:00Z": EPOCH,
    "2000-1-1 12:00:00.0 UTC": datetime(2000, 1, 1, 12),
    "1850-01-01 00:00 -06:00": datetime(1850, 1, 1, 6),
}


@dataclass
class Column:
    """Distinct stored values, and what each means."""

    stored: np.ndarray
    meant: list
    attributes: dict = field(default_factory=dict)
    scale: int | None = None

    def write(self, group, name, picks, valid):
        values = self.stored[picks]
        if self.scale is not None:
            exact = group.create_dataset(f"_exact/{name}", data=values)
            exact.attrs.update(precision=18, scale=self.scale)
            values = np.array([float(v) for v in self.meant])[picks] if self.scale else values
        group.create_dataset(
            name, data=values, dtype=self.stored.dtype if self.scale is None else None
        )
        group[name].attrs.update(self.attributes)
        group[f"_valid/{name}"] = valid.astype("u1")


def pick(random, choices):
    return list(choices)[random.integers(len(choices))]


def integers(dtype, wanted):
    limits = np.iinfo(dtype)
    edges = {limits.min, limits.max, 0, 1}
    return np.array(
        sorted({int(v) for v in wanted if limits.min <= v <= limits.max} | edges), dtype
    )


def times(random, distinct, is_instant):
    unit, origin = pick(random, TICKS), pick(random, ORIGINS)
    start = int((ORIGINS[origin] - EPOCH).total_seconds()) * is_instant
    first = 11000 * 86400 * is_instant - 86400
    seconds = [first + 21600 * i + (i % 5 == 4) * Fraction(1, 10) for i in range(distinct)]
    ticks = [Fraction(s - start) / TICKS[unit] for s in seconds]
    attributes = {"units": f"{unit} since {origin}" if is_instant else unit}
    if random.random() < 0.3 and unit != "nanoseconds":
        stored = np.array([float(t) for t in ticks] + [np.inf])
        return Column(stored, [*seconds, np.inf], attributes)
    stored = integers(pick(random, ["i8", "i8", "i4", "u8"]), ticks)
    return Column(stored, [start + v * TICKS[unit] for v in stored.tolist()], attributes)


def amounts(random, distinct):
    kind = pick(random, ["decimal", "decimal", "decimal", "packed", "integer", "float"])
    wanted = [Fraction(i - 8, 20) for i in range(distinct)] + [2**53 + 1, 2**53, 10**14 + 1]
    wanted += [10**14 + Fraction(i, 1000) for i in range(3)]
    if kind == "decimal":
        scale = pick(random, [0, 1, 2, 3, 18])
        unscaled = {int(v * 10**scale) for v in wanted} | {10**18 - 1}
        stored = np.array(sorted(v for v in unscaled if abs(v) < 10**18))
        meant = [Decimal(v).scaleb(-scale) if scale else v for v in stored.tolist()]
        return Column(stored, meant, scale=scale)
    if kind == "packed":
        real = pick(random, [np.float32, np.float64])
        scale, offset = real(pick(random, [0.25, -0.5, 0.05])), real(pick(random, [0, 2]))
        stored = np.arange(-12, min(distinct, 30000), dtype="i2")
        meant = (stored.astype(real) * scale + offset).tolist()
        return Column(stored, meant, {"scale_factor": scale, "add_offset": offset})
    stored = integers("i8", wanted) if kind == "integer" else np.array(wanted, float)
    return Column(stored, stored.tolist())


def enums(random, _):
    names = [str(name) for name in random.permutation(list("ABCDEFG"))[:5]]
    dtype = h5py.enum_dtype({n: 3 * i for i, n in enumerate(names)}, pick(random, ["u1", "i4"]))
    return Column(np.arange(0, 15, 3).astype(dtype), names)


FAMILIES = {
    "instants": lambda random, distinct: times(random, distinct, True),
    "durations": lambda random, distinct: times(random, distinct, False),
    "amounts": amounts,
    "enums": enums,
}


def comparable(column, other):
    """Beside a float, a decimal is its nearest double."""
    if column.scale and isinstance(other.meant[0], float):
        return [float(v) for v in column.meant]
    return column.meant


def literal_for(random, family, column):
    """A literal that is, or lies near, one of the column's values; and what it means."""
    value = pick(random, column.meant)
    if family == "enums":
        return value, value
    if family == "amounts":
        value = value + pick(random, [0, Decimal("1e-9")]) if column.scale else value
        return str(value), value
    seconds = 21600 * int(random.integers(8)) + pick(random, [0, 0, Decimal("0.1")])
    if family == "durations":
        return f"{seconds - 86400} seconds", Fraction(seconds - 86400)
    seconds += 10999 * 86400
    when = EPOCH + timedelta(milliseconds=int(seconds * 1000))
    return when.isoformat(), Fraction(seconds)


def make_tables(random, path, families, sizes, distinct):
    """Returns each side's rows by meaning, and the arguments that name and filter the tables."""
    pairs = [[FAMILIES[family](random, distinct) for _ in sizes] for family in families]
    sides, arguments = [], []
    with h5py.File(path, "w") as file:
        for number, (side, rows) in enumerate(zip(("fact", "dim"), sizes, strict=True)):
            group = file.create_group(side)
            group[side] = np.arange(rows)
            arguments.append(f"{path}:/{side}")
            columns, passing = {side: range(rows)}, np.ones(rows, bool)
            for term, pair in enumerate(pairs):
                column, name = pair[number], f"k{term}"
                picks = random.integers(len(column.stored), size=rows)
                valid = random.random(rows) < 0.9
                column.write(group, name, picks, valid)
                meant = comparable(column, pair[1 - number])
                columns[name] = [
                    meant[p] if ok else None for p, ok in zip(picks, valid, strict=True)
                ]
                if term == 0 and rows < 1000 and random.random() < 0.5:
                    text, value = literal_for(random, families[0], column)
                    op = operator_for(random, families[0])
                    arguments += [f"--{side}-filter", f"{name}{op}{text}"]
                    passes = np.array([oracle.holds(v, op, value) for v in column.meant])
                    passing = valid & passes[picks]
            sides.append([r for r, ok in zip(oracle.as_rows(columns), passing, strict=True) if ok])
    return sides, arguments


def operator_for(random, family):
    return pick(random, ["=", "!="] if family == "enums" else oracle.OPERATORS)


def check_join(folder, sides, arguments, operators, how, ranks):
    terms = [(f"k{i}", op, f"k{i}") for i, op in enumerate(operators)]
    on = ",".join(left if op == "=" else left + op + right for left, op, right in terms)
    output = folder / "result.h5"
    options = ("--on", on, "--how", how, "--output", output, "--force", "--repeat", 0)
    done = record("run", *arguments, *options, ranks=ranks)
    found = oracle.read_arrays(output, "result")
    names = ["fact"] if how in ("semi", "anti") else ["fact", "dim"]
    expected = [
        [row[name] if row else None for name, row in zip(names, pair, strict=False)]
        for pair in oracle.join_rows(*sides, terms, how)
    ]
    pairs = zip(*(found[name].tolist() for name in names), strict=True)
    assert oracle.bag(pairs) == oracle.bag(expected)
    assert done["result"] == oracle.result_of(found)
    return done


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_typed_join(tmp_path, seed):
    random = np.random.default_rng(seed)
    weighted = [*FAMILIES, "instants", "amounts"]
    families = [pick(random, weighted) for _ in range(pick(random, [1, 1, 2]))]
    operators = ["=" if random.random() < 0.6 else operator_for(random, f) for f in families]
    sides, arguments = make_tables(random, tmp_path / "t.h5", families, (150, 60), 24)
    how = pick(random, oracle.JOIN_TYPES)
    arguments += ["--strategy", pick(random, oracle.plans_for(how, "=" in operators))]
    check_join(tmp_path, sides, arguments, operators, how, pick(random, [1, 1, 3]))


@pytest.mark.parametrize(
    ("family", "plan", "seed"), [("instants", "sort_merge", 1), ("amounts", "shuffle_hash", 2)]
)
def test_converted_keys_are_partitioned_and_spilled(tmp_path, family, plan, seed):
    random = np.random.default_rng(seed)
    sides, arguments = make_tables(random, tmp_path / "t.h5", [family], (60000, 40000), 40000)
    with h5py.File(tmp_path / "t.h5", "a") as file:
        for side, rows in zip(("fact", "dim"), sides, strict=True):
            file[side]["load"] = np.full(len(rows), b"x" * 200)
    arguments += ["--strategy", plan, "--memory-limit", "12M"]
    done = check_join(tmp_path, sides, arguments, ["="], "full", 2)
    assert done["bytes"]["spill"] > 0
    assert done["result"]["rows"] != sum(map(len, sides))
