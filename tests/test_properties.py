"""Random schemas, nulls, conditions, filters, plans and rank counts, checked row for row."""

import os

import numpy as np
import oracle
import pytest
from harness import read_table, record

NUMBERS = ["i1", "u1", ">i2", "u2", "i4", ">u4", "i8", "u8", "f4", ">f8", "f8", "?"]
STRINGS = ["S1", "S3", "S8", "S10", "S20", "S37"]
EDGES = [-(2**63), -129, -1, 255, 2**31, 2**53, 2**53 + 1, 2**63 - 1, 2**63, 2**64 - 1]
FLOAT_EDGES = [-0.0, 0.5, 0.1, np.nan, np.inf, -np.inf, 2.0**53, 2.0**63, -(2.0**63), 2.0**64]
WORDS = [b"", b"a", b"a ", b"ab", b"\xc3\xa9", b"12345678", b"123456789", b"x" * 16, b"x" * 30]
SEEDS = range(int(os.environ.get("JOINBENCH_PROPERTY_SEEDS", 100)))


def random_column(random, dtype, rows, distinct):
    dtype = np.dtype(dtype)
    if dtype.kind == "S":
        pool = WORDS + [b"k%d" % i for i in range(distinct)]
    elif dtype.kind == "f":
        pool = FLOAT_EDGES + list(range(distinct))
    elif dtype.kind == "b":
        pool = [False, True]
    else:
        limits = np.iinfo(dtype)
        pool = [v for v in EDGES + list(range(distinct)) if limits.min <= v <= limits.max]
    if random.random() < 0.3:
        pool = pool[-distinct:]
    picks = random.integers(len(pool), size=rows)
    if random.random() < 0.2:  # a hot key
        picks[random.random(rows) < 0.5] = len(pool) - 1
    values = np.array(pool, dtype)[picks]
    return (
        np.ma.masked_array(values, random.random(rows) < 0.2) if random.random() < 0.3 else values
    )


class Trial:
    def __init__(self, seed, folder):
        random = self.random = np.random.default_rng(seed)
        self.how = random.choice(oracle.JOIN_TYPES)
        sizes = [int(random.choice([0, 3, 70, 300, 1100], p=[0.05, 0.1, 0.3, 0.35, 0.2]))]
        sizes.append(int(random.choice([0, 2, 40, 150], p=[0.05, 0.1, 0.45, 0.4])))
        random.shuffle(sizes)
        distinct = int(random.choice([3, 20, 200]))
        types, self.terms, self.written = [{}, {}], [], []
        for i in range(random.choice([1, 2, 3], p=[0.5, 0.35, 0.15])):
            family = STRINGS if random.random() < 0.3 else NUMBERS
            op = "=" if random.random() < 0.7 else random.choice(list(oracle.OPERATORS))
            bare = op == "=" and random.random() < 0.5
            left, right = (f"k{i}", f"k{i}") if bare else (f"a{i}", f"b{i}")
            types[0][left] = random.choice(family)
            types[1][right] = types[0][left] if random.random() < 0.4 else random.choice(family)
            self.terms.append((left, op, right))
            self.written.append(left if bare else f"{left}{op}{right}")
        for side in types:
            side.update(
                {f"p{i}": random.choice(NUMBERS + STRINGS) for i in range(random.integers(6))}
            )
        self.types = types
        fact, dim = (
            {name: random_column(random, dtype, rows, distinct) for name, dtype in side.items()}
            for side, rows in zip(types, sizes, strict=True)
        )
        self.path = folder / "tables.h5"
        self.arguments = [*oracle.write_tables(self.path, fact=fact, dim=dim)]
        self.arguments += ["--on", ",".join(self.written), "--how", self.how]
        self.rows = [self.filtered("fact", types[0]), self.filtered("dim", types[1])]
        self.carried = [self.selected("fact", types[0]), self.selected("dim", types[1])]

    def filtered(self, side, types):
        rows = oracle.as_rows(read_table(self.path, side))
        if self.random.random() < 0.7:
            return rows
        name = self.random.choice(list(types))
        op = self.random.choice(list(oracle.OPERATORS))
        choices = (
            [b"a", b"k1", b"123456789"] if "S" in types[name] else [1, 2.5, -1, 2**53 + 1, 2**63]
        )
        value = choices[self.random.integers(len(choices))]
        literal = f"'{value.decode()}'" if isinstance(value, bytes) else value
        self.arguments += [f"--{side}-filter", f"{name} {op} {literal}"]
        return [row for row in rows if oracle.holds(row[name], op, value)]

    def selected(self, side, types):
        if self.random.random() < 0.7:
            return list(types)
        chosen = [name for name in types if name[0] == "p" and self.random.random() < 0.5]
        self.arguments += [f"--{side}-select", ",".join(chosen)]
        return [name for name in types if name[0] != "p" or name in chosen]

    def is_merged(self, name):
        if name[0] != "k":
            return False
        a, b = (np.dtype(side[name]) for side in self.types)
        return a.kind == b.kind and (a.kind == "S" or a.itemsize == b.itemsize)

    def expected(self):
        fact_names, dim_names = self.carried
        dim_names = [] if self.how in ("semi", "anti") else dim_names
        dim_names = [name for name in dim_names if not self.is_merged(name)]
        names = fact_names + [name + "_dim" * (name in fact_names) for name in dim_names]
        rows = [
            [fact[n] if fact else dim[n] if self.is_merged(n) else None for n in fact_names]
            + [dim[n] if dim else None for n in dim_names]
            for fact, dim in oracle.join_rows(*self.rows, self.terms, self.how)
        ]
        return names, oracle.bag(rows)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_join(tmp_path, seed):
    trial, output = Trial(seed, tmp_path), tmp_path / "result.h5"
    random = trial.random
    plans = oracle.plans_for(trial.how, any(op == "=" for _, op, _ in trial.terms))
    done = record(
        *("run", *trial.arguments, "--output", output, "--repeat", 0),
        *("--strategy", random.choice(plans), "--simd", random.choice(["auto", "portable"])),
        *("--round-size", random.choice(["auto", "512"])),
        *("--broadcast-scope", random.choice(["rank", "node"])),
        *("--bloom-filter", random.choice(["on", "off"])),
        ranks=int(random.choice([1, 2, 3, 5])),
    )
    found = read_table(output)
    assert (list(found), oracle.bag(zip(*found.values(), strict=True))) == trial.expected()
    assert done["result"] == oracle.result_of(oracle.read_arrays(output, "result"))

    strategies = ",".join(sorted({plan.split(":")[0] for plan in plans}))
    runs = record("compare", *trial.arguments, "--strategies", strategies, "--repeat", 1)["runs"]
    assert [one["result"] for one in runs] == [done["result"]] * (strategies.count(",") + 1)
