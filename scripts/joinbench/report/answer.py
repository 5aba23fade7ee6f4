"""Puts what summary.json found into words."""

import math
from itertools import pairwise

from .labels import STRATEGY_NAMES, dim_text, pick_text
from .model import Answer, Crossing, Series
from .units import size_text, time_text

ALWAYS_WINS = "broadcast_always_wins"


def _interval_text(crossing: Crossing) -> str:
    if crossing.low and crossing.high:
        return f"{size_text(crossing.low)} to {size_text(crossing.high)}"
    if crossing.low:
        return f"above {size_text(crossing.low)}; no upper bound"
    if crossing.high:
        return f"below {size_text(crossing.high)}; no lower bound"
    return "within the noise at every size"


def crossing_text(crossing: Crossing | None) -> str:
    if crossing is None:
        return "not compared"
    if crossing.bytes:
        return f"{size_text(crossing.bytes)} ({_interval_text(crossing)})"
    return f"none: broadcast {'wins' if crossing.outcome == ALWAYS_WINS else 'loses'}"


def threshold_text(answer: Answer) -> str | None:
    """A value for --threshold."""
    if answer.threshold is None:
        return None
    if answer.threshold < 1024:
        return str(answer.threshold)
    # A lower bound is rounded up, or it would not broadcast the largest table, which won.
    rounded = math.ceil if is_lower_bound(answer) else math.floor
    return f"{rounded(answer.threshold / 1024)}KiB"


def is_lower_bound(answer: Answer) -> bool:
    return answer.crossing is not None and answer.crossing.outcome == ALWAYS_WINS


def rival_name(series: Series) -> str:
    if "sort_merge" in series.strategies:
        return "sort-merge"
    return "the cartesian product" if "cartesian" in series.strategies else "shuffle hash"


def _range_text(series: Series) -> str:
    smallest, largest = size_text(series.sizes[0].bytes), size_text(series.sizes[-1].bytes)
    if len(series.sizes) == 1:
        return f"at the one size measured, {smallest}"
    return f"from {smallest} to {largest}"


def headline(series: Series) -> str:
    return "Simulated: " * series.is_simulated + _outcome(series)


def _outcome(series: Series) -> str:
    if series.answer is None:
        return "No answer yet: summary.json does not cover all of these runs."
    if not series.measurements:
        return "No strategy fitted in memory."
    if series.has_empty_table:
        return "A table is empty, so there is no tipping point to find."
    crossing, rival = series.answer.crossing, rival_name(series)
    if crossing is None:
        return "No crossing to report: this sweep did not compare a broadcast with a shuffle."
    if crossing.bytes:
        return f"Broadcast beats {rival} up to a dimension table of {size_text(crossing.bytes)}."
    verb = "beats" if crossing.outcome == ALWAYS_WINS else "loses to"
    return f"Broadcast {verb} {rival} {_range_text(series)}."


def advice(answer: Answer) -> str:
    """What follows the recommended option."""
    if is_lower_bound(answer):
        return " or more; larger sizes were not measured."
    return ", which never broadcasts." if answer.threshold == -1 else "."


def _certainty(crossing: Crossing) -> str:
    wins = f"is clearly faster at {size_text(crossing.low)}" if crossing.low else ""
    loses = f"clearly loses at {size_text(crossing.high)}" if crossing.high else ""
    if wins and loses:
        return f"Broadcast {wins} and {loses}, so the crossing lies between the two."
    if wins or loses:
        return f"Broadcast {wins or loses}; on the other side the difference is within the noise."
    return "The difference is within the noise on both sides, so this crossing is a rough guess."


def _picks(series: Series) -> str:
    flips = [a for a, b in pairwise(series.sizes) if pick_text(a) != pick_text(b)]
    last = pick_text(series.sizes[-1])
    if not flips:
        return f"The planner picks {last} {_range_text(series)}."
    steps = [f"{pick_text(size)} up to {dim_text(series, size)}" for size in flips]
    return f"The planner picks {', '.join(steps)}, then {last}."


def _loss(series: Series, answer: Answer) -> str:
    rule = f"The {size_text(series.threshold)} rule" if series.has_threshold else "The planner"
    if answer.best_seconds == 0:
        return "None of the planner's picks was among the plans that were timed."
    if answer.worst_bytes is None:
        return f"{rule} lost no time against the fastest strategy."
    return (
        f"{rule} lost {time_text(answer.lost_seconds)} over these sizes, on top of "
        f"{time_text(answer.best_seconds)} for the fastest strategy at each. At worst, at "
        f"{size_text(answer.worst_bytes)}, its pick took {answer.worst_ratio:.2f} times as long."
    )


def findings(series: Series) -> list[str]:
    sentences, answer = [], series.answer
    if answer and answer.crossing and answer.crossing.bytes:
        sentences.append(_certainty(answer.crossing))
    if answer and answer.against_sort_merge and "shuffle_hash" in series.strategies:
        best = answer.against_best_shuffle
        if best and best.bytes:
            sentences.append(f"Against the best shuffle, the crossing is at {crossing_text(best)}.")
        elif best:
            verb = "wins" if best.outcome == ALWAYS_WINS else "loses"
            sentences.append(f"Against the best shuffle, broadcast {verb} {_range_text(series)}.")
    sentences.append(_picks(series))
    if answer and answer.best_seconds > 0:
        sentences.append(_loss(series, answer))
    for strategy in series.strategies:
        if failed := [size for size in series.sizes if size.did_not_fit(strategy)]:
            sentences.append(
                f"{STRATEGY_NAMES[strategy].capitalize()} did not fit in "
                f"{size_text(series.memory_limit)} per rank at {len(failed)} of "
                f"{len(series.sizes)} sizes, the smallest being {size_text(failed[0].bytes)}."
            )
    return sentences
