"""Turns the JSON of records and summaries into the model.

A field that is missing or of the wrong kind raises one of MALFORMED.
"""

import math
from pathlib import Path
from typing import Any

import numpy as np

from .model import (
    STRATEGIES,
    Answer,
    Choices,
    Crossing,
    Json,
    Machine,
    Measurement,
    Plan,
    Run,
    Series,
    Size,
    Timeline,
    Traffic,
    Verdict,
)
from .units import size_text

MALFORMED = (LookupError, TypeError, ValueError, AttributeError, OverflowError)

DATA_PARAMETERS = ("zipf", "match_rate", "fact_columns", "dim_columns", "dim_duplicates", "seed")
LIBRARY_NAMES = {"mpi": "MPI", "hdf5": "HDF5", "commit": "Commit", "jansson": "Jansson"}


def amount(value: Any) -> float:
    if not math.isfinite(value) or value < 0:
        raise ValueError(f"{value} is not an amount")
    return float(value)


def _optional(value: Any) -> float | None:
    return None if value is None else amount(value)


def _plan(plan: Json) -> Plan:
    found = Plan(plan["strategy"], plan["build_side"])
    if found.curve not in STRATEGIES or ":" in found.strategy:
        raise ValueError(f"unknown strategy {found.curve!r}")
    return found


def _named_plan(name: str) -> Plan:
    strategy, _, side = name.partition(":")
    return _plan({"strategy": strategy, "build_side": side or None})


def _traffic(record: Json) -> Traffic | None:
    rows, party = [rank.get("bytes_to") for rank in record["per_rank"]], "rank"
    if not rows or rows[0] is None:
        if not (nodes := record.get("node_traffic")):
            return None
        rows, party = nodes["bytes_to"], "node" if nodes["nodes_per_row"] == 1 else "node group"
    return Traffic(np.array(rows, float).reshape(len(rows), len(rows)), party)


def _timeline(timeline: Json | None) -> Timeline | None:
    if not timeline:
        return None
    return {
        int(rank): [(str(phase), amount(start), amount(seconds)) for phase, start, seconds in spans]
        for rank, spans in zip(timeline["ranks"], timeline["spans"], strict=True)
    }


def _measurement(record: Json) -> Measurement:
    join, totals, ranks = record["seconds"]["join"], record["bytes"], record["per_rank"]
    # With --repeat 0 there is only the first run.
    median = amount(join["first"] if join["median"] is None else join["median"])
    return Measurement(
        median=median,
        low=amount(join["low"] or median),
        high=amount(join["high"] or median),
        confidence=amount(join["confidence"] or 0),
        repeats=len(join["samples"]),
        phases={name: amount(p["mean"]) for name, p in record["seconds"]["phases"].items()},
        bytes_moved=int(totals["broadcast"] + totals["shuffle_fact"] + totals["shuffle_dim"]),
        bytes_spilled=int(totals["spill"]),
        peak_memory=int(totals["peak_memory"]),
        rows_by_rank=np.array([amount(rank["rows_probed"]) for rank in ranks]),
        busy_by_rank=np.array([sum(r["seconds"].values()) - r["seconds"]["wait"] for r in ranks]),
        traffic=_traffic(record),
        timeline=_timeline(record.get("timeline")),
    )


def _run(record: Json) -> Run:
    measured = None if record["status"] == "no_memory" else _measurement(record)
    return Run(_plan(record["plan"]), measured, str(record.get("message", "")))


def runs_of(record: Json) -> list[Run]:
    if record["status"] != "no_memory" and len(record["per_rank"]) != record["ranks"]:
        raise ValueError("per_rank does not list every rank")
    other = record.get("other_side")
    return [_run(record), *([_run({**other, "per_rank": []})] if other else [])]


def size_of(record: Json) -> Size:
    point, planner = record["point"], record.get("planner") or record["plan"]
    rows, size = int(point["dim_rows"]), int(point["dim_bytes"])
    return Size(rows, size, _plan(planner), str(planner["reason"]), bool(point["refined"]))


def point_of(record: Json) -> Json:
    """What a sweep would have noted, for a record of run or compare."""
    config, fact, dim = record["config"], record["tables"]["fact"], record["tables"]["dim"]
    given = {name.replace("-", "_"): value for name, value in config.items()}
    data = ("how",) if config.get("fact") else ("how", "keys", *DATA_PARAMETERS)
    point = {name: given[name] for name in data if given.get(name) is not None}
    if config.get("fact"):
        point["tables"] = [fact["name"], dim["name"]]
    if record.get("simulated"):
        point["simulated"] = record["machine"]["simulation"]
    options = {n: v for n, v in config.items() if v and n.endswith(("-filter", "-select"))}
    point |= {"series_id": "record", "study_id": "record", "options": options, "refined": False}
    point |= {"fact_rows": fact["rows"], "fact_bytes": fact["bytes"]}
    return point | {"dim_rows": dim["rows"], "dim_bytes": dim["bytes"]}


def _listed(settings: Json | None) -> str:
    return ", ".join(f"{name}={value}" for name, value in (settings or {}).items())


def _abridged(items: list[str]) -> str:
    return ", ".join(items if len(items) <= 8 else [*items[:6], "…", items[-1]])


def _node_text(node: Json) -> str:
    return (
        f"cores: {node['cores']}, hardware threads: {node['threads']}, "
        f"sockets: {node['packages']}, NUMA nodes: {node['numa_nodes']}, "
        f"memory: {size_text(node['memory'])}"
    )


def machine_of(record: Json) -> Machine:
    machine = record["machine"]
    caches = [f"{name.upper()} {size_text(n)}" for name, n in machine["caches"].items() if n]
    facts = {
        "Date": record.get("date"),
        "Simulated": machine["simulation"]["label"] if machine.get("simulation") else None,
        "Hosts": _abridged(machine["hosts"]),
        "CPU": machine["cpu"],
        "Each node": "; ".join(dict.fromkeys(map(_node_text, machine["nodes"]))),
        "Caches": ", ".join(caches),
        "Kernels": machine["simd"],
        **{LIBRARY_NAMES.get(name, name): text for name, text in machine["libraries"].items()},
        "Build": _listed(machine.get("build")),
        "MPI settings": _listed(machine.get("mpi_settings")),
        "Slurm job": machine["slurm_job"],
        "CPUs of each rank": _abridged([f"[{cpus}]" for cpus in machine["binding"]]),
    }
    warning = machine["timings_suspect"]
    return Machine(
        oversubscribed=bool(machine["oversubscribed"]),
        warning=str(warning) if warning else None,
        facts=tuple((name, str(value)) for name, value in facts.items() if value),
    )


def series_of(record: Json, source: Path, is_record: bool) -> Series:
    point = record["point"]
    if record["ranks"] < 1:
        raise ValueError("it has no ranks")
    return Series(
        id=str(point["series_id"]),
        study_id=str(point["study_id"]),
        source=source,
        is_record=is_record,
        ranks=int(record["ranks"]),
        nodes=int(record["nodes"]),
        fact_rows=int(point["fact_rows"]),
        fact_bytes=int(point["fact_bytes"]),
        fact_grows_with_ranks="fact_rows_per_rank" in point,
        tables=[str(name) for name in point.get("tables", [])],
        settings={
            **({"simulated": str(point["simulated"]["label"])} if "simulated" in point else {}),
            **{name: str(point[name]) for name in ("how", "keys", "cpu") if name in point},
            **{name: amount(point[name]) for name in DATA_PARAMETERS if name in point},
            **point["options"],
        },
        planner=str(record["config"]["planner"]),
        threshold=int(record["plan"]["threshold"]),
        memory_limit=int(record["memory_limit"]),
        machine=machine_of(record),
    )


def crossing_of(entry: Json | None) -> Crossing | None:
    if entry is None:
        return None
    return Crossing(entry["outcome"], *(_optional(entry[end]) for end in ("bytes", "low", "high")))


def _verdict(verdict: Json) -> Verdict:
    threshold, option = verdict["threshold"], verdict["option"]
    first, *others = map(str, verdict["sentences"])
    return Verdict(
        action=str(verdict["action"]),
        threshold=None if threshold is None else int(threshold),
        option=None if option is None else str(option),
        reason=str(verdict["reason"]),
        sentences=[first, *others],
    )


def _choices(point: Json) -> Choices:
    first, *others = ((int(p["from_threshold"]), _named_plan(p["plan"])) for p in point["picks"])
    return Choices(
        dim_bytes_planned=int(point["planner_bytes"]["dim"]),
        match_rate=_optional(point["match_rate"]),
        medians=sorted(amount(timed["median"]) for timed in point["seconds"].values() if timed),
        picks=[first, *others],
    )


def _swept_crossing(entry: Json, rival: str) -> Crossing | None:
    crossing = crossing_of(entry["crossings"][rival])
    is_tie = crossing and entry.get("clear_sizes", {}).get(rival) == 0
    return Crossing("tie", None, None, None) if is_tie else crossing


def answer_of(entry: Json) -> Answer:
    return Answer(
        against_sort_merge=_swept_crossing(entry, "sort_merge"),
        against_best_shuffle=_swept_crossing(entry, "best_shuffle"),
        verdict=_verdict(entry["verdict"]) if "verdict" in entry else None,
        choices={int(point["dim_rows"]): _choices(point) for point in entry.get("points", [])},
    )
