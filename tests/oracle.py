"""Joins and checksums written from the manual, sharing nothing with the engine."""

import operator
from collections import Counter, defaultdict

import h5py
import numpy as np

OPERATORS = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
JOIN_TYPES = ["inner", "left", "right", "full", "semi", "anti"]
KEYED_PLANS = [
    "broadcast_hash:dim",
    "broadcast_hash:fact",
    "sort_merge",
    "shuffle_hash:dim",
    "shuffle_hash:fact",
]
LOOP_PLANS = ["broadcast_nested_loop:dim", "broadcast_nested_loop:fact"]
RANGE_PLANS = ["broadcast_range:dim", "broadcast_range:fact"]


def plans_for(how, has_equality=True):
    return KEYED_PLANS * has_equality + LOOP_PLANS + RANGE_PLANS + ["cartesian"] * (how == "inner")


def write_tables(path, **tables):
    """Each table maps names to arrays; a masked array gets a `_valid` dataset."""
    with h5py.File(path, "w") as file:
        for table, columns in tables.items():
            group = file.create_group(table, track_order=True)
            for name, values in columns.items():
                group[name] = np.ma.getdata(values)
                if np.ma.isMaskedArray(values):
                    group[f"_valid/{name}"] = (~np.ma.getmaskarray(values)).astype("u1")
    return [f"{path}:/{table}" for table in tables]


def read_arrays(path, group):
    with h5py.File(path) as file:
        table = file[group]
        columns = {name: table[name][()] for name in table if name not in ("_valid", "_exact")}
        for name, valid in table.get("_valid", {}).items():
            columns[name] = np.ma.masked_array(columns[name], valid[()] == 0)
        return columns


def holds(a, op, b):
    """Python compares ints and floats exactly, as the manual asks."""
    return a is not None and b is not None and OPERATORS[op](a, b)


def join_rows(fact, dim, terms, how):
    """Row by row, on lists of dicts. Gives (fact row or None, dim row or None) pairs."""
    keys = [(left, right) for left, op, right in terms if op == "="]
    candidates = defaultdict(list)
    for number, row in enumerate(dim):
        if all(row[right] is not None for _, right in keys):
            candidates[tuple(row[right] for _, right in keys)].append(number)
    pairs, matched = [], set()
    for row in fact:
        partners = [
            number
            for number in candidates[tuple(row[left] for left, _ in keys)]
            if all(holds(row[left], op, dim[number][right]) for left, op, right in terms)
        ]
        matched.update(partners)
        if how not in ("semi", "anti"):
            pairs += [(row, dim[number]) for number in partners]
        if how in (("semi",) if partners else ("left", "full", "anti")):
            pairs.append((row, None))
    if how in ("right", "full"):
        pairs += [(None, row) for number, row in enumerate(dim) if number not in matched]
    return pairs


def as_rows(columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def bag(rows):
    """Rows in any order. Their text tells -0.0 from 0.0, and 1 from 1.0."""
    return Counter(repr(tuple(row)) for row in rows)


def join_arrays(fact, dim, how="inner"):
    """The same on NumPy columns, for large tables with a `key` that is never null."""
    order = np.argsort(dim["key"], kind="stable")
    starts = np.searchsorted(dim["key"][order], fact["key"], "left")
    counts = np.searchsorted(dim["key"][order], fact["key"], "right") - starts
    if how in ("semi", "anti"):
        return {name: values[(counts > 0) == (how == "semi")] for name, values in fact.items()}
    left = np.repeat(np.arange(len(counts)), counts)
    right = order[np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(len(left))]
    lone_fact = np.flatnonzero((counts == 0) & (how in ("left", "full")))
    lone_dim = np.flatnonzero(~np.isin(dim["key"], fact["key"]) & (how in ("right", "full")))

    def column(*parts):
        return np.ma.concatenate(parts)

    def nulls(values, count):
        return np.ma.masked_array(np.zeros(count, values.dtype), True)

    result = {n: column(v[left], v[lone_fact], nulls(v, len(lone_dim))) for n, v in fact.items()}
    for name, values in dim.items():
        result[name] = column(values[right], nulls(values, len(lone_fact)), values[lone_dim])
    result["key"] = column(fact["key"][left], fact["key"][lone_fact], dim["key"][lone_dim])
    return result


def scramble(x):
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        x = (x ^ x >> shift) * factor % 2**64
    return np.uint64(x ^ x >> 31)


def stir(x):
    return x + (x & np.uint64(0xFFFFFFFF)) * (x >> np.uint64(32))


def words_of(values):
    if values.dtype.kind == "O":
        values = values.astype("S")
    if values.dtype.kind == "S":
        count = -(-values.dtype.itemsize // 8)
        return values.astype(f"S{8 * count}").view("<u8").reshape(len(values), count).T
    wide = {"f": "<f8", "i": "<i8"}.get(values.dtype.kind, "<u8")
    return [values.astype(wide).view("<u8")]


def result_of(columns):
    """The record's `result` for a table, by docs/metrics.md."""
    rows = len(next(iter(columns.values())))
    sums = np.zeros(rows, "u8")
    for number, name in enumerate(sorted(columns, key=str.encode), 1):
        values, null = np.ma.getdata(columns[name]), np.ma.getmaskarray(columns[name])
        if values.dtype.kind == "f":
            null = null | np.isnan(values)
        terms = np.zeros(rows, "u8")
        for part, words in enumerate(words_of(values), 1):
            salt = np.array([scramble(number * 2**32 + part)])
            terms += stir(words ^ salt) - stir(salt)
        sums += np.where(null, scramble(number * 2**32), terms)
    total = stir(sums ^ np.uint64(0x9E3779B97F4A7C15)).sum(dtype="u8")
    return {"rows": rows, "checksum": f"{int(total):016x}"}
