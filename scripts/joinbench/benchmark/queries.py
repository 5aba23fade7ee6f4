"""Whole queries: the Star Schema Benchmark and TPC-H beside the peers, and the cost planner."""

import json
import math
import random
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

from .. import read
from .bench import (
    JOIN_PEERS,
    RANKS,
    REPEATS,
    SCRIPTS,
    Bench,
    BenchmarkError,
    Record,
    at_least,
    at_most,
    heading,
    row,
)
from .query_peers import totals

SSB_SCALE = 10
SSB_QUERIES = SCRIPTS.parent / "inputs" / "ssb"
SSB_TABLES = ("lineorder", "customer", "supplier", "part", "date")
PEER_NAMES = {
    "duckdb": "DuckDB",
    "polars": "Polars",
    "datafusion": "DataFusion",
    "pyspark": "Spark",
}
SHUFFLES = 3
WIDEST_SPREAD = 1.3
MOST_TURNS = 3
# A list of plain tables, with or without aliases.
FROM_LIST = re.compile(
    r"(?<=\bfrom)\s+(\w+(?: \w+)?(?:,\s*\w+(?: \w+)?)+)\s+(?=where)", re.IGNORECASE
)


@dataclass(frozen=True)
class Queries:
    title: str
    tables: Path
    texts: dict[str, str]


def _texts(bench: Bench, folder: Path) -> dict[str, str]:
    paths = sorted(folder.glob("q*.sql"))
    return {p.stem: p.read_text() for p in paths if not bench.only or p.stem in bench.only}


@contextmanager
def _ssb(bench: Bench) -> Iterator[Queries]:
    path, scale = bench.folder / "ssb.h5", SSB_SCALE / bench.shrink
    bench.joinbench("generate", path, "--schema", "ssb", "--scale", scale)
    try:
        yield Queries(f"SSB, scale {scale:g}", path, _texts(bench, SSB_QUERIES))
    finally:
        path.unlink()


def _tpch(bench: Bench) -> Queries:
    if not bench.tpch or not any(bench.tpch.glob("q*.sql")):
        raise BenchmarkError("this suite needs --tpch, a folder as docs/tpch.md makes it")
    return Queries("TPC-H", bench.tpch, _texts(bench, bench.tpch))


def _by_cost(bench: Bench) -> list[object]:
    path = bench.folder / "calibration.json"
    if not path.exists():
        bench.joinbench("calibrate", "--output", path)
    return ["--planner", "cost", "--calibration", path]


def _query(bench: Bench, queries: Queries, sql: str, *options: object) -> Record:
    return bench.joinbench(
        "query", sql, "--tables", queries.tables, "--repeat", REPEATS, *bench.tuning, *options
    )


def _best(record: Record) -> float:
    return float(record["seconds"]["query"]["min"])


def _own_answer(bench: Bench, queries: Queries, sql: str, options: list[object]) -> Record:
    result = bench.folder / "result.h5"
    record = _query(bench, queries, sql, *options, "--output", result, "--force")
    rows = list(read(f"{result}:/result").astype(object).itertuples(index=False))
    return {"seconds": _best(record), "totals": totals(rows)}


def _peer_answers(bench: Bench, peer: str, queries: Queries, folder: Path) -> list[Record]:
    request = {
        "peer": peer,
        "folder": str(folder),
        "queries": list(queries.texts.values()),
        "threads": RANKS,
        "repeats": REPEATS,
    }
    words = [sys.executable, "-m", "joinbench.benchmark.query_peers", json.dumps(request)]
    return list(
        json.loads(bench.call(words, PYTHONPATH=str(SCRIPTS), POLARS_MAX_THREADS=str(RANKS)))
    )


def _ratio_cells(ratios: list[float], target: float) -> list[str]:
    return [at_least(ratios[0], target), *(f"{ratio:.2f}" for ratio in ratios[1:])]


def _compare(
    bench: Bench,
    queries: Queries,
    folder: Path,
    rivals: list[str],
    options: list[object],
    targets: tuple[float, float],
) -> None:
    """Only `rivals` count for the ratio. `targets` are for its mean and its least."""
    peers = [name for name in bench.peers if name in rivals or name not in JOIN_PEERS]
    if not set(rivals) <= set(peers):
        raise BenchmarkError(f"this suite needs {' and '.join(rivals)}; see --help")
    answers = {peer: _peer_answers(bench, peer, queries, folder) for peer in peers}
    has_avx512 = bench.joinbench("topology")["machine"]["best_simd"] == "avx512"
    lesser = ["avx2"] if has_avx512 and not bench.tuning else []
    names = [*(PEER_NAMES[peer] for peer in peers), "Times as fast", *["With AVX2"] * len(lesser)]
    heading(queries.title, "Query", "joinbench", *names)
    ratios: list[list[float]] = []
    for number, (name, sql) in enumerate(queries.texts.items()):
        own, theirs = (
            _own_answer(bench, queries, sql, options),
            {p: answers[p][number] for p in peers},
        )
        for peer, answer in theirs.items():
            pairs = zip(own["totals"], answer["totals"], strict=True)
            if not all(math.isclose(*pair, rel_tol=1e-6) for pair in pairs):
                raise BenchmarkError(
                    f"{name}: {peer} has the totals {answer['totals']}, not {own['totals']}"
                )
        rival = min(theirs[peer]["seconds"] for peer in rivals)
        others = [_best(_query(bench, queries, sql, *options, "--simd", simd)) for simd in lesser]
        ratios.append([rival / seconds for seconds in (own["seconds"], *others)])
        times = [answer["seconds"] for answer in (own, *theirs.values())]
        row(name, *times, *_ratio_cells(ratios[-1], targets[1]))
    means = [geometric_mean(column) for column in zip(*ratios, strict=True)]
    row("Geometric mean", *[""] * (1 + len(peers)), *_ratio_cells(means, targets[0]))


def ssb(bench: Bench) -> None:
    with _ssb(bench) as queries:
        export = [sys.executable, SCRIPTS / "joinbench-export", "--force"]
        for table in SSB_TABLES:
            bench.call([*export, f"{queries.tables}:/{table}", bench.folder / f"{table}.parquet"])
        _compare(bench, queries, bench.folder, ["duckdb", "polars"], [], (3, 1.5))


def tpch(bench: Bench) -> None:
    queries = _tpch(bench)
    _compare(bench, queries, queries.tables, ["duckdb"], _by_cost(bench), (1.5, 0.6))


def _shuffled(sql: str, chance: random.Random) -> str:
    def shuffle(match: re.Match[str]) -> str:
        tables = re.split(r",\s*", match[1])
        return f" {', '.join(chance.sample(tables, len(tables)))} "

    return FROM_LIST.sub(shuffle, sql)


def _time_orders(bench: Bench, queries: Queries, orders: list[str]) -> list[float]:
    """A whole launch can fall in a slow spell. More turns undo that, but not a worse plan."""
    times = [math.inf] * len(orders)
    for _ in range(MOST_TURNS):
        turn = [_best(_query(bench, queries, sql, *_by_cost(bench))) for sql in orders]
        times = [min(pair) for pair in zip(times, turn, strict=True)]
        if max(times) <= WIDEST_SPREAD * min(times):
            break
    return times


def _judge_planner(bench: Bench, queries: Queries) -> Iterator[float]:
    heading(
        f"{queries.title}: the cost planner",
        "Query",
        "Its time",
        "Best threshold's",
        "Ratio",
        "Slowest over fastest order of FROM",
    )
    for name, sql in queries.texts.items():
        chance = random.Random(name)
        folder = bench.folder / f"sweep-{name}"
        words = ["sweep", "--query", sql, "--tables", queries.tables, "--repeat", REPEATS]
        bench.joinbench(*words, "--results", folder)
        best = min(
            _best(json.loads(line)) for line in (folder / "runs.jsonl").read_text().splitlines()
        )
        orders = dict.fromkeys([sql, *(_shuffled(sql, chance) for _ in range(SHUFFLES))])
        times = _time_orders(bench, queries, list(orders))
        spread = at_most(max(times) / min(times), WIDEST_SPREAD) if len(times) > 1 else "no list"
        row(name, times[0], best, f"{times[0] / best:.2f}", spread)
        yield times[0] / best


def query_planner(bench: Bench) -> None:
    ratios = list(_judge_planner(bench, _tpch(bench)))
    if _texts(bench, SSB_QUERIES):
        with _ssb(bench) as queries:
            ratios += _judge_planner(bench, queries)
    print(f"\nGeometric mean of the ratios: {at_most(geometric_mean(ratios), 1.15)}")
