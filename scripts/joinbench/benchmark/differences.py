"""What counts as a change from a release: in an exit status, a record, or a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any

SLOWEST_RATIO = 1.10
MOST_ROUNDS = 3

# The fields whose values must stay, by their path. All others must only keep their types.
PINNED = [
    *("format", "status", "chosen", "result.*", "tables.*.rows", "tables.*.bytes"),
    *("plan.*strategy", "plan.*build_side", "plan.*reason", "plan.threshold"),
    *("plan.estimated_bytes.*", "plan.measured_bytes.*"),
]
# Whether these are null depends on the times that a sweep measures.
SOMETIMES_NULL = ["crossings.*", "recommended_threshold", "planner_loss.*"]


@dataclass(frozen=True)
class Outcome:
    status: int
    record: Any = None
    message: str = ""


def outcome_differences(
    old: Outcome, new: Outcome, pinned: Sequence[str] = (), corrected: Sequence[str] = ()
) -> list[str]:
    """The values of `corrected` fields may differ, pinned or not."""
    if old.status != new.status:
        return [f"exit status {old.status} became {new.status} {new.message}".strip()]

    def is_pinned(path: str) -> bool:
        return _is_among(path, [*PINNED, *pinned]) and not _is_among(path, corrected)

    return list(_differences(old.record, new.record, "", is_pinned))


def _is_among(path: str, patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(path, f"*.{pattern}") for pattern in patterns)


def _differences(old: Any, new: Any, path: str, is_pinned: Callable[[str], bool]) -> Iterator[str]:
    name = path.lstrip(".") or "the record"
    if None in (old, new) and _is_among(path, SOMETIMES_NULL):
        return
    if type(old) is not type(new):
        yield f"{name}: {old!r:.60} became {new!r:.60}, of another type"
    elif isinstance(old, dict):
        for key, value in old.items():
            if key in new:
                yield from _differences(value, new[key], f"{path}.{key}", is_pinned)
            else:
                yield f"{path}.{key} is missing".lstrip(".")
    elif isinstance(old, list):
        if len(new) < len(old):
            yield f"{name}: {len(old)} items became {len(new)}"
        for index, (before, after) in enumerate(zip(old, new, strict=False)):
            yield from _differences(before, after, f"{path}[{index}]", is_pinned)
    elif old != new and is_pinned(path):
        yield f"{name}: {old!r} became {new!r}"


@dataclass(frozen=True)
class Race:
    old: float
    new: float
    rounds: int

    @property
    def ratio(self) -> float:
        return self.new / self.old

    @property
    def is_lost(self) -> bool:
        return self.ratio > SLOWEST_RATIO


def race(time_old: Callable[[], float], time_new: Callable[[], float]) -> Race:
    """Rounds of old, new, new, old, so that a drift hits both. A loss must survive more rounds."""
    old: list[float] = []
    new: list[float] = []
    for rounds in range(1, MOST_ROUNDS + 1):
        old.append(time_old())
        new += [time_new(), time_new()]
        old.append(time_old())
        result = Race(min(old), min(new), rounds)
        if not result.is_lost:
            break
    return result
