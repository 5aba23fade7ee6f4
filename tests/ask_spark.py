"""Asks a real Spark for the rows in sql/*.sql and the plans in spark-queries.csv, and writes them.

micromamba create -p build/spark -c conda-forge pyspark=4.1.2 openjdk=17
micromamba run -p build/spark python tests/ask_spark.py
"""

import csv
import os
import random
import re
import tempfile

from spark_queries import PLANS, ROWS, join_text
from sql_files import FOLDER, TABLES, cases_in

QUERIES = 150
THRESHOLDS = [-1, 2**10, 2**15, 2**20, 10 * 2**20, 2**31]
# Spark and joinbench weigh a row differently, so a plan counts only if it holds this far each way.
MARGIN = 3
STRATEGIES = {
    "BroadcastHashJoin": "broadcast_hash",
    "SortMergeJoin": "sort_merge",
    "ShuffledHashJoin": "shuffle_hash",
    "BroadcastNestedLoopJoin": "broadcast_nested_loop",
    "CartesianProduct": "cartesian",
}
HINTS = [
    *["BROADCAST", "BROADCASTJOIN", "mapjoin", "MERGE", "SHUFFLE_MERGE", "MergeJoin"],
    *["SHUFFLE_HASH", "shuffle_hash", "SHUFFLE_REPLICATE_NL"],
]
JOINS = [*["JOIN"] * 5, "LEFT JOIN", "RIGHT JOIN", "FULL JOIN", "LEFT SEMI JOIN", "LEFT ANTI JOIN"]


def cell(value):
    return (
        "NULL" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    )


def write_rows(spark):
    for name, schema in TABLES.items():
        spark.read.csv(f"{FOLDER}/tables/{name}.csv", schema, header=True).createTempView(name)
    for path in set(FOLDER.glob("*.sql")) - {FOLDER / "errors.sql"}:
        blocks = []
        for case in cases_in(path):
            rows = [spark.sql(text) for text in case.sql.split(";")[:-1]][-1].collect()
            lines = [" | ".join(map(cell, row)) for row in rows]
            blocks.append(
                "\n".join([case.sql, "----", *(lines if case.is_ordered else sorted(lines))])
            )
        path.write_text("\n\n".join(blocks) + "\n")


def random_query(chance):
    names = chance.sample(sorted(ROWS), chance.randint(2, 5))
    by_commas = chance.random() < 0.3
    visible, source, conditions = names[:1], names[0], []
    for name in names[1:]:
        sign = "<" if chance.random() < 0.1 else "="
        condition = f"{chance.choice(visible)}.{name}_id {sign} {name}.id"
        kind = "JOIN" if by_commas else chance.choice(JOINS)
        conditions.append(condition)
        source += f" {kind} {name} ON {condition}"
        visible += [] if kind.endswith(("SEMI JOIN", "ANTI JOIN")) else [name]
    if by_commas:
        source = f"{', '.join(chance.sample(names, len(names)))} WHERE {' AND '.join(conditions)}"
    if chance.random() < 0.3:
        source += f" {'AND' if by_commas else 'WHERE'} {chance.choice(visible)}.v > 5"
    hints = [
        f"{chance.choice(HINTS)}({chance.choice(names)})"
        for _ in range(chance.choice([0, 0, 1, 2]))
    ]
    hint = f"/*+ {', '.join(hints)} */ " if hints else ""
    return f"SELECT {hint}{', '.join(f'{name}.v' for name in visible)} FROM {source}"


def tables_and_joins(node):
    if node.nodeName() == "Range":
        return [name for name, rows in ROWS.items() if rows == node.range().end()], []
    inputs = [tables_and_joins(node.children().apply(i)) for i in range(node.children().size())]
    joins = [join for _, below in inputs for join in below]
    if strategy := STRATEGIES.get(node.nodeName()):
        has_side = strategy not in ("sort_merge", "cartesian")
        side = node.buildSide().toString().removeprefix("Build").lower() if has_side else None
        joins.append(join_text(inputs[0][0], inputs[1][0], strategy, side))
    return [name for names, _ in inputs for name in names], joins


def plan_of(spark, sql, threshold):
    spark.conf.set("spark.sql.autoBroadcastJoinThreshold", max(int(threshold), -1))
    return "; ".join(sorted(tables_and_joins(spark.sql(sql)._jdf.queryExecution().sparkPlan())[1]))


def keeps_order(spark, sql, plan):
    """A hint keeps Spark from reordering a list of tables, which joinbench does not copy."""
    unhinted = plan_of(spark, re.sub(r"/\*.*\*/", "", sql), -1)
    sides = [{tuple(join.split()[::2]) for join in text.split("; ")} for text in (plan, unhinted)]
    return " JOIN " in sql or sides[0] == sides[1]


def write_plans(spark):
    columns = ["nullif(id, 0) AS id", "nullif(id, 1) AS v"]
    columns += [f"nullif(id, {2 + i}) AS {name}_id" for i, name in enumerate(ROWS)]
    for name, rows in ROWS.items():
        spark.range(rows).selectExpr(*columns).createTempView(name)
    chance, found = random.Random(1), []
    while len(found) < QUERIES:
        sql, threshold = random_query(chance), chance.choice(THRESHOLDS)
        near = [threshold / MARGIN, threshold * MARGIN] if threshold > 0 else []
        plan = plan_of(spark, sql, threshold)
        if keeps_order(spark, sql, plan) and all(plan_of(spark, sql, t) == plan for t in near):
            found.append([threshold, sql, plan])
    with PLANS.open("w") as file:
        csv.writer(file, lineterminator="\n").writerows([["threshold", "sql", "joins"], *found])


if __name__ == "__main__":
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    from pyspark.sql import SparkSession

    with tempfile.TemporaryDirectory() as folder:
        settings = {"spark.ui.enabled": "false", "spark.sql.warehouse.dir": folder}
        session = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
        write_rows(session)
        write_plans(session)
