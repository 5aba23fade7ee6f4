"""A small star of tables for the tests of queries, and pandas' answer to a query over it."""

import h5py
import numpy as np
import pandas as pd
from harness import read_table

SQL = """SELECT region, kind, sum(amount) AS total, count(*) AS n
FROM sales s JOIN shops h ON s.shop = h.id JOIN goods g ON s.good = g.id
WHERE region < 3 AND kind <> 'k1'
GROUP BY region, kind ORDER BY region, kind"""


def make_star(path, rows=60_000, hot_share=0.0):
    chance = np.random.default_rng(1)
    goods = chance.integers(0, 5_000, rows)
    goods[chance.random(rows) < hot_share] = 7
    frames = {
        "sales": {
            "id": np.arange(rows),
            "shop": chance.integers(0, 110, rows),
            "good": goods * 1_000_003,
            "amount": chance.integers(0, 1000, rows),
        },
        "shops": {"id": np.arange(100), "region": np.arange(100) % 7},
        "goods": {
            "id": np.arange(5_000) * 1_000_003,
            "kind": np.array([f"k{i % 5}" for i in range(5_000)], "S2"),
        },
    }
    with h5py.File(path, "w") as file:
        for name, columns in frames.items():
            for column, values in columns.items():
                file[f"{name}/{column}"] = values
    return {name: pd.DataFrame(columns) for name, columns in frames.items()}


def expected_rows(frames):
    joined = frames["sales"].merge(frames["shops"], left_on="shop", right_on="id")
    joined = joined.merge(frames["goods"], left_on="good", right_on="id")
    kept = joined[(joined.region < 3) & (joined.kind != b"k1")]
    totals = kept.groupby(["region", "kind"]).amount.agg(["sum", "count"])
    return [
        (*key, *figures) for key, figures in zip(totals.index, totals.values.tolist(), strict=True)
    ]


def written_rows(path):
    return list(zip(*read_table(path).values(), strict=True))
