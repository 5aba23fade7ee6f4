"""Names for strategies, sizes and series."""

from .model import Plan, Series, Size
from .units import count_text, size_text

STRATEGY_NAMES = {
    "broadcast_hash": "broadcast hash",
    "sort_merge": "sort-merge",
    "shuffle_hash": "shuffle hash",
    "broadcast_nested_loop": "broadcast nested loop",
    "cartesian": "cartesian",
    "broadcast_range": "broadcast range",
    "broadcast_hash:fact": "broadcast hash of fact",
    "shuffle_hash:fact": "shuffle hash of fact",
    "broadcast_nested_loop:fact": "broadcast nested loop of fact",
    "broadcast_range:fact": "broadcast range of fact",
}
NODE_NAMES = {
    "broadcast_hash": "BroadcastHashJoin",
    "sort_merge": "SortMergeJoin",
    "shuffle_hash": "ShuffledHashJoin",
    "broadcast_nested_loop": "BroadcastNestedLoopJoin",
    "cartesian": "CartesianProduct",
    "broadcast_range": "BroadcastRangeJoin",
}
USUAL_SETTINGS = {
    "keys": "sparse",
    "zipf": 0,
    "match_rate": 1,
    "fact_columns": 1,
    "dim_columns": 1,
    "dim_duplicates": 1,
    "seed": 1,
}
UNSAID_SETTINGS = ("how", "cpu", "repeat", "strategies")
SIZE_OPTIONS = ("threshold", "estimate", "memory-limit", "round-size")


def job_text(series: Series) -> str:
    ranks = count_text(series.ranks, "simulated rank" if series.is_simulated else "rank")
    return f"{ranks} on {count_text(series.nodes, 'node')}"


def fact_text(series: Series) -> str:
    return f"{count_text(series.fact_rows, 'fact row')} ({size_text(series.fact_bytes)})"


def setting_text(name: str, value: object) -> str:
    if isinstance(value, list):
        value = " ".join(map(str, value))
    elif isinstance(value, int) and value >= 0 and name.endswith(SIZE_OPTIONS):
        value = size_text(value)
    elif isinstance(value, float):
        value = f"{value:.12g}"
    if name == "simulated":
        return f"simulated ({value})"
    return str(value) if name == "label" else f"{name.replace('_', ' ').replace('-', ' ')} {value}"


def unusual_settings(series: Series, without: str = "") -> list[str]:
    return [
        setting_text(name, value)
        for name, value in series.settings.items()
        if name not in (*UNSAID_SETTINGS, without) and value != USUAL_SETTINGS.get(name)
    ]


def workload_text(series: Series, without: str = "") -> str:
    tables = " of " + " and ".join(series.tables) if series.tables else ""
    join = f"{series.settings.get('how', 'inner')} join{tables}"
    return ", ".join([join, *unusual_settings(series, without)])


def series_text(series: Series, without: str = "") -> str:
    return f"{job_text(series)}, {fact_text(series)}, {workload_text(series, without)}"


def distinct_series_texts(every: list[Series]) -> dict[Series, str]:
    """Names the source where there are several, and the identifier where two would read alike."""
    texts = [
        f"{series.source_name}: " * bool(series.place) + series_text(series) for series in every
    ]
    return {
        series: text if texts.count(text) == 1 else f"{text} [{series.name}]"
        for series, text in zip(every, texts, strict=True)
    }


def dim_text(series: Series, size: Size) -> str:
    """Tells the size at the threshold from the one just above it."""
    text = size_text(size.bytes)
    first = next(other for other in series.sizes if size_text(other.bytes) == text)
    return text if first is size else f"{text} + {count_text(size.rows - first.rows, 'row')}"


def pick_text(plan: Plan) -> str:
    return STRATEGY_NAMES[plan.curve]


def rival_name(series: Series) -> str:
    if "sort_merge" in series.strategies:
        return "sort-merge"
    return "the cartesian product" if "cartesian" in series.strategies else "shuffle hash"


def setup_names(setups: list[Series]) -> list[str]:
    names = []
    for number, series in enumerate(setups, 1):
        parts = [series.source_name * bool(series.place), str(series.settings.get("label", ""))]
        text = ", ".join(filter(None, [*parts, "simulated" * series.is_simulated]))
        names.append(f"{number}. {text or 'no label'}")
    return names


def plan_tree(series: Series, size: Size, plan: Plan) -> str:
    """With Spark's node names, as joinbench explain prints them."""
    lines = [NODE_NAMES[plan.strategy] + (f", build {plan.build_side}" if plan.build_side else "")]
    inputs = (("fact", series.fact_rows, series.fact_bytes), ("dim", size.rows, size.bytes))
    for side, rows, table_bytes in inputs:
        steps = ["Sort"] if plan.strategy == "sort_merge" else []
        if plan.strategy in ("sort_merge", "shuffle_hash"):
            steps.append(f"Exchange hashpartitioning({series.ranks})")
        elif plan.strategy.startswith("broadcast") and plan.build_side == side:
            steps.append("BroadcastExchange")
        steps.append(f"Scan {side}: {count_text(rows, 'row')}, {size_text(table_bytes)}")
        branch, trunk = (":- ", ":  ") if side == "fact" else ("+- ", "   ")
        lines.append(branch + steps[0])
        lines += [f"{trunk}{'   ' * depth}+- {step}" for depth, step in enumerate(steps[1:])]
    return "\n".join(lines)
