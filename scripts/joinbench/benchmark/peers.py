"""Times one join in DuckDB or Polars. Run as a program, it takes a JSON request and prints JSON.

The peers count the rows and reduce every column but the keys: numbers are summed, and strings are
hashed, which reads their bytes as joinbench's checksum does.
"""

import json
import re
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
import pyarrow.dataset  # DuckDB would import it while timed
import pyarrow.parquet

Request = dict[str, Any]
Totals = tuple[Any, ...]  # the count of rows, and then one for each payload


def read_table(name: str) -> Any:
    path, _, group = name.partition(":")
    with h5py.File(path) as file:
        table, columns = file[group or "/"], {}
        for column, dataset in table.items():
            if isinstance(dataset, h5py.Group):
                continue
            valid = table.get(f"_valid/{column}")
            values = pa.array(dataset[()], mask=None if valid is None else valid[()] == 0)
            columns[column] = values.cast(pa.string()) if dataset.dtype.kind in "SO" else values
        return pa.table(columns)


def terms(request: Request) -> list[list[str]]:
    """Each as fact's column, a sign, and dim's column."""
    return [
        re.split("([<=>]+)", term) if re.search("[<=>]", term) else [term, "=", term]
        for term in request["on"].split(",")
    ]


def payloads(request: Request, tables: list[Any]) -> list[tuple[str, bool]]:
    """Each column's name, and whether it is text."""
    keys = {name for term in terms(request) for name in term}
    return [(f.name, f.type == pa.string()) for t in tables for f in t.schema if f.name not in keys]


def timed(query: Callable[[], Totals]) -> tuple[float, Totals]:
    start = time.perf_counter()
    totals = query()
    return time.perf_counter() - start, totals


def best_of(request: Request, query: Callable[[], Totals]) -> tuple[float, Totals]:
    query()
    return min((timed(query) for _ in range(request["repeats"])), key=lambda run: run[0])


def answer(request: Request, tables: list[Any], seconds: float, totals: Totals) -> Request:
    pairs = zip(payloads(request, tables), totals[1:], strict=True)
    sums = {name: total for (name, is_text), total in pairs if not is_text}
    return {"seconds": seconds, "rows": totals[0], "sums": sums}


def sql(request: Request, tables: list[Any], fact: str, dim: str) -> str:
    reduced = [
        f"bit_xor(hash({n}))" if text else f"sum({n})" for n, text in payloads(request, tables)
    ]
    on = " and ".join(f"f.{left} {sign} d.{right}" for left, sign, right in terms(request))
    return (
        f"select count(*), {', '.join(reduced)} from {fact} f {request['how']} join {dim} d on {on}"
    )


def connect(request: Request, **config: str) -> Any:
    import duckdb

    return duckdb.connect(config={"threads": request["threads"], **config})


def time_duckdb(request: Request) -> Request:
    database = connect(request)
    start = time.perf_counter()
    tables = [read_table(request["fact"]), read_table(request["dim"])]
    database.register("arrow_fact", tables[0])
    database.register("arrow_dim", tables[1])

    def query(fact: str, dim: str) -> Callable[[], Totals]:
        text = sql(request, tables, fact, dim)
        return lambda: tuple(database.execute(text).fetchone())

    if request.get("times_files", True):
        query("arrow_fact", "arrow_dim")()
    from_file = time.perf_counter() - start
    database.execute("create table fact as from arrow_fact; create table dim as from arrow_dim")
    return answer(request, tables, *best_of(request, query("fact", "dim"))) | {
        "from_file": from_file
    }


def time_polars(request: Request) -> Request:
    import polars as pl

    start = time.perf_counter()
    tables = [read_table(request["fact"]), read_table(request["dim"])]
    fact, dim = (pl.DataFrame(table).lazy() for table in tables)
    left, _, right = zip(*terms(request), strict=True)
    reduced = [
        (pl.col(n).hash() if text else pl.col(n)).sum() for n, text in payloads(request, tables)
    ]
    plan = fact.join(dim, left_on=left, right_on=right, how=request["how"]).select(
        pl.len(), *reduced
    )
    loading = time.perf_counter() - start

    def query(engine: str) -> Callable[[], Totals]:
        return lambda: tuple(plan.collect(engine=engine).row(0))

    # Its two engines differ severalfold, so the faster gets the repeats.
    first, engine = min((timed(query(name))[0], name) for name in ("streaming", "in-memory"))
    fastest = min((timed(query(engine)) for _ in range(request["repeats"])), key=lambda run: run[0])
    return answer(request, tables, *fastest) | {"from_file": loading + first}


def time_limited_duckdb(request: Request) -> Request:
    """From uncompressed Parquet, with the given memory or else the least with which it finishes."""
    import duckdb

    with tempfile.TemporaryDirectory(dir=request["folder"]) as folder:
        tables = [read_table(request["fact"]), read_table(request["dim"])]
        paths = [f"{folder}/{name}.parquet" for name in ("fact", "dim")]
        for table, path in zip(tables, paths, strict=True):
            pyarrow.parquet.write_table(
                table, path, row_group_size=122880, compression="none", use_dictionary=False
            )
        text, mebibytes = (
            sql(request, tables, "read_parquet(?)", "read_parquet(?)"),
            request["mebibytes"],
        )

        def query() -> Totals:
            with connect(
                request, memory_limit=f"{mebibytes}MiB", temp_directory=folder
            ) as database:
                return tuple(database.execute(text, paths).fetchone())

        while True:
            try:
                return answer(request, tables, *best_of(request, query)) | {"mebibytes": mebibytes}
            except duckdb.OutOfMemoryException:
                mebibytes += 32


if __name__ == "__main__":
    tasks = {"duckdb": time_duckdb, "polars": time_polars, "limited duckdb": time_limited_duckdb}
    asked = json.loads(sys.argv[1])
    pa.array(np.zeros(1))  # the first call imports pandas
    print(json.dumps(tasks[asked["task"]](asked)))
