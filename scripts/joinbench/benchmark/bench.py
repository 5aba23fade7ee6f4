"""What every suite needs: joinbench under mpirun, the peers in their own processes, tables."""

import json
import math
import os
import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Record = dict[str, Any]
RANKS = 2
REPEATS = 3
JOIN_PEERS = ("duckdb", "polars")
SCRIPTS = Path(__file__).resolve().parents[2]


class BenchmarkError(Exception):
    pass


@dataclass(frozen=True)
class Join:
    fact: str
    dim: str
    on: str = "key"
    how: str = "inner"

    @property
    def arguments(self) -> list[str]:
        return [self.fact, self.dim, "--on", self.on, "--how", self.how]


@dataclass(frozen=True)
class Bench:
    program: Path
    folder: Path
    peers: Sequence[str]
    tpch: Path | None
    shrink: int
    only: Sequence[str]
    tuning: Sequence[str] = ()  # options for each timed join or query

    def attempt(
        self, words: Sequence[object], folder: Path | None = None, /, **variables: str
    ) -> subprocess.CompletedProcess[str]:
        environment = {
            **os.environ,
            "OMPI_ALLOW_RUN_AS_ROOT": "1",
            "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
            "OMPI_MCA_rmaps_base_oversubscribe": "1",
            "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
            **variables,
        }
        return subprocess.run(
            [str(word) for word in words],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
        )

    def call(self, words: Sequence[object], **variables: str) -> str:
        done = self.attempt(words, **variables)
        if done.returncode != 0:
            raise BenchmarkError(f"{' '.join(done.args)} failed:\n{done.stderr.strip()}")
        return done.stdout

    def launcher(self, ranks: int = RANKS, may_bind: bool = True) -> list[object]:
        has_cores = ranks <= RANKS <= len(os.sched_getaffinity(0))
        binding = "core" if may_bind and has_cores else "none"
        return [os.environ.get("JOINBENCH_MPIEXEC", "mpirun"), "--bind-to", binding, "-n", ranks]

    def record(self, words: Sequence[object]) -> Record:
        return dict(json.loads(self.call([*words, "--json", "-"])))

    def joinbench(self, *words: object, launcher: Sequence[object] = ()) -> Record:
        return self.record([*(launcher or self.launcher()), self.program, *words])

    def simulated(self, nodes: int, ranks_per_node: int, *words: object) -> Record:
        """Communication alone, at 100 Gbit/s and 1 us."""
        cluster = ("--nodes", nodes, "--ranks-per-node", ranks_per_node, "--compute", "off")
        simulator = self.program.with_name("joinbench-simulate")
        return self.record([sys.executable, simulator, *cluster, *words])

    def run(self, join: Join, strategy: str, *options: object, ranks: int = RANKS) -> Record:
        words = [
            "run",
            *join.arguments,
            "--strategy",
            strategy,
            "--repeat",
            REPEATS,
            *self.tuning,
            *options,
        ]
        return self.joinbench(*words, launcher=self.launcher(ranks))

    def peer(self, task: str, join: Join, rows: int, **settings: object) -> Record:
        """Fails unless the peer finds `rows` rows too, and joinbench's sum of each column."""
        request = {"task": task, **vars(join), "threads": RANKS, "repeats": REPEATS, **settings}
        words = [sys.executable, "-m", "joinbench.benchmark.peers", json.dumps(request)]
        answer = dict(
            json.loads(self.call(words, PYTHONPATH=str(SCRIPTS), POLARS_MAX_THREADS=str(RANKS)))
        )
        if answer["rows"] != rows:
            raise BenchmarkError(f"{task} found {answer['rows']} rows, and joinbench {rows}")
        for name, own in self.sums(join, list(answer["sums"])).items():
            theirs = answer["sums"][name]
            # Polars' sums of integers wrap around.
            if (own - theirs) % 2**32 if isinstance(theirs, int) else not math.isclose(own, theirs):
                raise BenchmarkError(f"{task} sums {name} to {theirs}, and joinbench to {own}")
        return answer

    def sums(self, join: Join, names: Sequence[str]) -> dict[str, Any]:
        """Of those of the columns that are numbers, and not times."""
        tables = ["--tables", f"f={join.fact}", "--tables", f"d={join.dim}", "--repeat", 0]
        terms = (re.sub(r"^(\w+)$", r"\1=\1", term) for term in join.on.split(","))
        on = " AND ".join(re.sub(r"(\w+)(\W+)", r"f.\1 \2 d.", term) for term in terms)
        source = f"FROM f {join.how} JOIN d ON {on}"
        columns = self.joinbench("query", "SELECT * FROM f JOIN d ON false LIMIT 0", *tables)[
            "result"
        ]["columns"]
        kinds = {
            c["name"]: c["type"] for c in columns if c["name"] in names and c["type"] != "date"
        }
        items = (
            f"sum(CAST({n} AS {'DECIMAL(38, 0)' if kind == 'bigint' else 'DOUBLE'}))"
            for n, kind in kinds.items()
        )
        sql = f"SELECT /*+ RANGE(d) */ {', '.join(items)} {source}"
        [texts] = self.joinbench("query", sql, *tables)["result"]["first_rows"]
        return {
            n: (int if kinds[n] == "bigint" else float)(text)
            for n, text in zip(kinds, texts, strict=True)
        }

    def rows(self, count: int) -> int:
        return max(1, count // self.shrink)

    @contextmanager
    def generated(self, fact_rows: int, dim_rows: int, options: str = "") -> Iterator[Join]:
        path = self.folder / f"{fact_rows}x{dim_rows}.h5"
        sizes = ["--fact-rows", self.rows(fact_rows), "--dim-rows", self.rows(dim_rows)]
        self.joinbench("generate", path, *sizes, *options.split())
        try:
            yield Join(f"{path}:/fact", f"{path}:/dim")
        finally:
            path.unlink()


def best(record: Record) -> float:
    return float(record["seconds"]["join"]["min"])


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells: object) -> None:
    texts = [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def at_least(value: float, target: float) -> str:
    return f"{value:.2f} ({'≥' if value >= target else '**missed:** ≥'} {target:g})"


def at_most(value: float, target: float) -> str:
    return f"{value:.2f} ({'≤' if value <= target else '**missed:** ≤'} {target:g})"
