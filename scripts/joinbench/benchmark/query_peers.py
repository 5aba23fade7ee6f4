"""Times whole queries in another engine, with the tables in its memory.

Run as a program, it takes a JSON request, and prints each query's best time and totals.
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable, Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

Request = dict[str, Any]
Rows = list[tuple[Any, ...]]
# Given a query's text, the ways to run it, of which the fastest counts.
Engine = Callable[[str], list[Callable[[], Rows]]]


def totals(rows: Rows) -> list[float]:
    """The count of rows, and the sum of all their numbers."""
    numbers = (v for row in rows for v in row if isinstance(v, (int, float, Decimal)) and v == v)
    return [len(rows), sum(map(float, numbers))]


def parquet_files(request: Request) -> dict[str, str]:
    return {path.stem: str(path) for path in Path(request["folder"]).glob("*.parquet")}


def duckdb_engine(request: Request) -> Engine:
    import duckdb

    database = duckdb.connect(config={"threads": request["threads"]})
    for name, path in parquet_files(request).items():
        database.execute(f'create table "{name}" as from read_parquet(?)', [path])
    return lambda sql: [lambda: list(database.execute(sql).fetchall())]


def star_parts(sql: str, tables: dict[str, Any]) -> tuple[str, Any, list[tuple[Any, str, str]]]:
    """A star query over `joined`, its filtered fact table, and its dimensions with their keys.

    Polars keeps the written order of joins, so it gets the most selective dimension first.
    """
    import polars as pl

    match = re.search(r"FROM (.*?)\sWHERE (.*?)(GROUP BY|;)", sql, re.DOTALL)
    assert match
    conjuncts = [text.strip() for text in re.split(r"\n\s+AND ", match[2])]
    keys = [
        pair.groups() for c in conjuncts if (pair := re.fullmatch(r"(lo_\w+) = ([a-z]_\w+)", c))
    ]
    filters = [c for c in conjuncts if not re.fullmatch(r"lo_\w+ = [a-z]_\w+", c)]

    def filtered(name: str) -> Any:
        own = [c for c in filters if re.findall(r"\w+", c)[0] in tables[name].columns]
        return tables[name].lazy().filter(*map(pl.sql_expr, own or ["true"]))

    def share(name: str) -> float:
        return float(filtered(name).select(pl.len()).collect().item() / len(tables[name]))

    owners = {key: next(n for n in tables if key in tables[n].columns) for _, key in keys}
    ordered = sorted(keys, key=lambda pair: share(owners[pair[1]]))
    rest = f"{sql[: match.start()]}FROM joined {sql[match.start(3) :]}"
    return (
        rest,
        filtered("lineorder"),
        [(filtered(owners[key]), fact, key) for fact, key in ordered],
    )


def polars_engine(request: Request) -> Engine:
    import polars as pl

    tables = {name: pl.read_parquet(path) for name, path in parquet_files(request).items()}
    # Its sums of 32-bit integers wrap around.
    summed = ["lo_extendedprice", "lo_revenue", "lo_supplycost"]

    def ways(sql: str) -> list[Callable[[], Rows]]:
        rest, joined, dimensions = star_parts(sql, tables)
        for dimension, left, right in dimensions:
            joined = joined.join(dimension, left_on=left, right_on=right)
        plan = pl.SQLContext(joined=joined.with_columns(pl.col(summed).cast(pl.Int64))).execute(
            rest
        )
        return [
            lambda: list(plan.collect(engine="streaming").rows()),
            lambda: list(plan.collect(engine="in-memory").rows()),
        ]

    return ways


def datafusion_engine(request: Request) -> Engine:
    import datafusion
    import pyarrow.parquet

    threads = request["threads"]
    context = datafusion.SessionContext(datafusion.SessionConfig().with_target_partitions(threads))
    for name, path in parquet_files(request).items():
        batches = pyarrow.parquet.read_table(path).to_batches(max_chunksize=8192)
        context.register_record_batches(
            name, [part for i in range(threads) if (part := batches[i::threads])]
        )

    def rows(sql: str) -> Rows:
        return [tuple(row.values()) for row in context.sql(sql).to_pylist()]

    return lambda sql: [lambda: rows(sql)]


def spark_engine(request: Request) -> Engine:
    os.environ.setdefault("JAVA_HOME", f"{sys.prefix}/lib/jvm")
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.memory": "12g",
        "spark.ui.enabled": "false",
        "spark.sql.shuffle.partitions": 4 * request["threads"],
        "spark.sql.warehouse.dir": f"{request['folder']}/warehouse",
    }
    spark = (
        SparkSession.builder.master(f"local[{request['threads']}]")
        .config(map=settings)
        .getOrCreate()
    )
    for name, path in parquet_files(request).items():
        table = spark.read.parquet(path).cache()
        table.createTempView(name)
        table.count()
    return lambda sql: [lambda: [tuple(row) for row in spark.sql(sql).collect()]]


def timed(way: Callable[[], Rows]) -> tuple[float, Rows]:
    start = time.perf_counter()
    rows = way()
    return time.perf_counter() - start, rows


def answers(request: Request) -> Iterator[Request]:
    engines = {
        "duckdb": duckdb_engine,
        "polars": polars_engine,
        "datafusion": datafusion_engine,
        "pyspark": spark_engine,
    }
    engine = engines[request["peer"]](request)
    for sql in request["queries"]:
        fastest = min(engine(sql), key=lambda way: timed(way)[0])
        runs = [timed(fastest) for _ in range(request["repeats"])]
        yield {"seconds": min(seconds for seconds, _ in runs), "totals": totals(runs[0][1])}


if __name__ == "__main__":
    print(json.dumps(list(answers(json.loads(sys.argv[1])))))
