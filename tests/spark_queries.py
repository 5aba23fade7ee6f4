"""spark-queries.csv: the joins that Spark 4.1.2 plans for queries over these tables."""

from pathlib import Path

PLANS = Path(__file__).parent / "spark-queries.csv"
# Each has the columns id, v, and a_id to f_id.
ROWS = {"a": 10, "b": 300, "c": 9_000, "d": 270_000, "e": 8_100_000, "f": 243_000_000}


def join_text(left, right, strategy, side):
    return (
        f"{''.join(sorted(left))} {strategy}{f':{side}' if side else ''} {''.join(sorted(right))}"
    )
