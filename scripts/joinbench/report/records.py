"""Turns the JSON of records and summaries into the model.

A field that is missing or of the wrong kind raises one of MALFORMED.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .model import STRATEGIES, Answer, Crossing, Json, Machine, Measurement, Plan, Run, Series, Size
from .units import size_text

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)

DATA_PARAMETERS = ("zipf", "match_rate", "fact_columns", "dim_columns", "dim_duplicates", "seed")


def _amount(value: Any) -> float:
    if not math.isfinite(value) or value < 0:
        raise ValueError(f"{value} is not an amount")
    return float(value)


def _optional(value: Any) -> float | None:
    return None if value is None else _amount(value)


def _plan(plan: Json) -> Plan:
    if plan["strategy"] not in STRATEGIES:
        raise ValueError(f"unknown strategy {plan['strategy']!r}")
    return Plan(plan["strategy"], plan["build_side"])


def _measurement(record: Json) -> Measurement:
    join, totals, ranks = record["seconds"]["join"], record["bytes"], record["per_rank"]
    if len(ranks) != record["ranks"]:
        raise ValueError("per_rank does not list every rank")
    traffic = None
    if ranks[0]["bytes_to"] is not None:
        traffic = np.array([rank["bytes_to"] for rank in ranks], float).reshape(-1, len(ranks))
    # With --repeat 0 there is only the first run.
    median = _amount(join["first"] if join["median"] is None else join["median"])
    return Measurement(
        median=median,
        low=_amount(join["low"] or median),
        high=_amount(join["high"] or median),
        confidence=_amount(join["confidence"] or 0),
        repeats=len(join["samples"]),
        phases={name: _amount(p["mean"]) for name, p in record["seconds"]["phases"].items()},
        bytes_moved=int(totals["broadcast"] + totals["shuffle_fact"] + totals["shuffle_dim"]),
        bytes_spilled=int(totals["spill"]),
        peak_memory=int(totals["peak_memory"]),
        rows_by_rank=np.array([_amount(rank["rows_probed"]) for rank in ranks]),
        busy_by_rank=np.array([sum(r["seconds"].values()) - r["seconds"]["wait"] for r in ranks]),
        traffic=traffic,
    )


def run_of(record: Json) -> Run:
    measured = None if record["status"] == "no_memory" else _measurement(record)
    return Run(_plan(record["plan"]), measured, str(record.get("message", "")))


def size_of(record: Json) -> Size:
    point, planner = record["point"], record["planner"]
    rows, size = int(point["dim_rows"]), int(point["dim_bytes"])
    return Size(rows, size, _plan(planner), str(planner["reason"]), bool(point["refined"]))


def _abridged(items: list[str]) -> str:
    return ", ".join(items if len(items) <= 8 else [*items[:6], "…", items[-1]])


def _node_text(node: Json) -> str:
    return (
        f"cores: {node['cores']}, hardware threads: {node['threads']}, "
        f"sockets: {node['packages']}, NUMA nodes: {node['numa_nodes']}, "
        f"memory: {size_text(node['memory'])}"
    )


def _machine(machine: Json) -> Machine:
    caches = [f"{name.upper()} {size_text(n)}" for name, n in machine["caches"].items() if n]
    facts = {
        "Simulated": machine["simulation"]["label"] if machine.get("simulation") else None,
        "Hosts": _abridged(machine["hosts"]),
        "CPU": machine["cpu"],
        "Each node": "; ".join(dict.fromkeys(map(_node_text, machine["nodes"]))),
        "Caches": ", ".join(caches),
        "Kernels": machine["simd"],
        **machine["libraries"],
        "Slurm job": machine["slurm_job"],
        "CPUs of each rank": _abridged([f"[{cpus}]" for cpus in machine["binding"]]),
    }
    warning = machine["timings_suspect"]
    return Machine(
        oversubscribed=bool(machine["oversubscribed"]),
        warning=str(warning) if warning else None,
        facts=tuple((name, str(value)) for name, value in facts.items() if value),
    )


def series_of(record: Json, folder: Path, answers: dict[str, Answer]) -> Series:
    point = record["point"]
    if record["ranks"] < 1:
        raise ValueError("it has no ranks")
    return Series(
        id=str(point["series_id"]),
        study_id=str(point["study_id"]),
        folder=folder,
        ranks=int(record["ranks"]),
        nodes=int(record["nodes"]),
        fact_rows=int(point["fact_rows"]),
        fact_bytes=int(point["fact_bytes"]),
        fact_grows_with_ranks="fact_rows_per_rank" in point,
        tables=[str(name) for name in point.get("tables", [])],
        settings={
            **({"simulated": str(point["simulated"]["label"])} if "simulated" in point else {}),
            **{name: str(point[name]) for name in ("how", "keys", "cpu") if name in point},
            **{name: _amount(point[name]) for name in DATA_PARAMETERS if name in point},
            **point["options"],
        },
        planner=str(record["config"]["planner"]),
        threshold=int(record["plan"]["threshold"]),
        memory_limit=int(record["memory_limit"]),
        machine=_machine(record["machine"]),
        answer=answers.get(point["series_id"]),
    )


def _crossing(entry: Json | None) -> Crossing | None:
    if entry is None:
        return None
    return Crossing(entry["outcome"], *(_optional(entry[end]) for end in ("bytes", "low", "high")))


def answer_of(entry: Json) -> Answer:
    loss, threshold = entry["planner_loss"], entry["recommended_threshold"]
    return Answer(
        sizes=int(entry["sizes"]),
        against_sort_merge=_crossing(entry["crossings"]["sort_merge"]),
        against_best_shuffle=_crossing(entry["crossings"]["best_shuffle"]),
        threshold=None if threshold is None else int(threshold),
        lost_seconds=_amount(loss["seconds"]),
        best_seconds=_amount(loss["best_seconds"]),
        worst_ratio=_amount(loss["worst_ratio"]),
        worst_bytes=_optional(loss["worst_bytes"]),
    )
