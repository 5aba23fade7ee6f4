"""Studies across job sizes, in one form whether they were measured, simulated or predicted."""

from dataclasses import dataclass
from itertools import groupby

from .labels import unusual_settings
from .model import Crossing, Json, Series, Size
from .records import amount, crossing_of
from .studies import groups_of, workload_key
from .units import count_text

MOST_FRONTIERS = 6
WINS_THROUGHOUT = ("broadcast_always_wins", "always_wins", "wins_while_it_fits")
PREDICTED_STRATEGIES = ("broadcast_hash", "sort_merge", "shuffle_hash")


@dataclass(frozen=True)
class Winner:
    strategy: str
    seconds: float
    is_clear: bool  # its interval lies below those of all the others


@dataclass(frozen=True)
class Job:
    ranks: int
    nodes: int
    crossing: Crossing | None  # with sort-merge
    winners: dict[int, Winner]  # by the dimension's bytes, rising

    @property
    def broadcast_wins_throughout(self) -> bool:
        return self.crossing is not None and self.crossing.outcome in WINS_THROUGHOUT

    def stretches(self) -> list[tuple[str, int, int]]:
        """Each winner in turn, with its first and last size."""
        turns = groupby(self.winners, lambda size: self.winners[size].strategy)
        spans = [(strategy, list(sizes)) for strategy, sizes in turns]
        return [(strategy, sizes[0], sizes[-1]) for strategy, sizes in spans]


@dataclass(frozen=True)
class Frontier:
    kind: str  # measured, simulated or predicted
    label: str
    jobs: list[Job]
    threshold: float | None = None
    notes: tuple[str, ...] = ()


def _winner(size: Size) -> Winner | None:
    timed = [(name, run.measured) for name, run in size.runs.items() if run.measured]
    if not timed:
        return None
    (name, best), *others = sorted(timed, key=lambda pair: pair[1].median)
    is_clear = all(best.repeats > 1 and best.high < other.low for _, other in others)
    return Winner(name, best.median, is_clear)


def _job(series: Series) -> Job:
    winners = {max(size.bytes, 1): w for size in series.sizes if (w := _winner(size))}
    crossing = series.answer.against_sort_merge if series.answer and winners else None
    return Job(series.ranks, series.nodes, crossing, winners)


def _rows_text(fact_rows: int, ranks: int, grows: bool) -> str:
    return count_text(fact_rows // (ranks if grows else 1), "fact row") + " per rank" * grows


def _of_study(study: list[Series], name_folder: bool) -> Frontier:
    first = study[0]
    grows = first.fact_grows_with_ranks
    parts = [_rows_text(first.fact_rows, first.ranks, grows), *unusual_settings(first, "simulated")]
    if first.settings.get("how", "inner") != "inner":
        parts.append(f"{first.settings['how']} join")
    if first.is_simulated:
        parts.append(first.settings["simulated"])
    label = ", ".join(parts)
    if name_folder:
        label += f" ({', '.join(dict.fromkeys(series.source_name for series in study))})"
    places = {series.threshold_place and round(series.threshold_place) for series in study}
    threshold = places.pop() if len(places) == 1 else None
    return Frontier(first.kind, label, [_job(series) for series in study], threshold)


def prediction_of(record: Json) -> Frontier:
    jobs, notes = [], list[str]()
    for job in sorted(record["jobs"], key=lambda job: job["ranks"]):
        winners = {}
        for at, size in enumerate(record["dim_sizes"]):
            times = {name: job["seconds_by_size"][name][at] for name in PREDICTED_STRATEGIES}
            if fitting := [(amount(t), name) for name, t in times.items() if t is not None]:
                seconds, strategy = min(fitting)
                winners[int(size)] = Winner(strategy, seconds, True)
        crossing = crossing_of(job["crossings"]["sort_merge"]) if winners else None
        jobs.append(Job(int(job["ranks"]), int(job["nodes"]), crossing, winners))
        notes += map(str, job["extrapolated"])
    first = record["jobs"][0]
    grows = record["config"].get("fact-rows-per-rank") is not None
    label = _rows_text(int(first["fact_rows"]), int(first["ranks"]), grows)
    if network := record["network"]:
        label += f", {network['bytes_per_second'] * 8 / 1e9:.3g} Gbit/s"
    return Frontier("predicted", label, jobs, notes=tuple(dict.fromkeys(notes)))


def frontiers_of(every: list[Series], predictions: list[Frontier]) -> list[Frontier]:
    """Studies on several rank counts, and lone series of the main workload. None for one job."""
    swept = [series for series in every if not series.is_record]
    studies = [
        study
        for study in groups_of(swept, lambda s: s.study_id, lambda s: s.ranks, at_least=1)
        if len(study) > 1 or workload_key(study[0]) == workload_key(swept[0])
    ]
    studies.sort(key=lambda study: len(study) == 1)
    predictions = predictions[: MOST_FRONTIERS // 2]
    several = len({series.source for series in swept}) > 1
    found = [_of_study(s, several) for s in studies[: MOST_FRONTIERS - len(predictions)]]
    counts = {job.ranks for frontier in found for job in frontier.jobs}
    return found + predictions if predictions or len(counts) > 1 else []
