"""Reads sweep folders, records and predictions, and refuses what it cannot understand."""

import json
import math
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import records
from .advice import NoAdvice, fresh_summary
from .frontiers import Frontier, prediction_of
from .messages import Refusal, tell
from .model import Answer, Json, Series, Size
from .query_model import QuerySeries, query_run_of

FORMAT = 1
WHAT_TO_NAME = (
    "name a sweep's --results folder, or the --json file of run, compare, query or predict"
)


@dataclass
class Sources:
    series: list[Series] = field(default_factory=list)
    predictions: list[Frontier] = field(default_factory=list)
    queries: list[QuerySeries] = field(default_factory=list)


@contextmanager
def _understanding(what: str, way_out: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Refusal(f"{what} is not valid JSON; {way_out}") from error
    except records.MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Refusal(f"{what} is not what joinbench writes ({cause}); {way_out}") from error


def _parse(text: bytes, what: str) -> Json:
    content: Json = json.loads(text.decode(errors="replace"))
    if content["format"] > FORMAT:
        raise Refusal(
            f"{what} has format {content['format']}, and this version reads format {FORMAT}; "
            "use the joinbench-report of the newer joinbench that wrote it"
        )
    return content


def _answers(text: bytes, what: str) -> dict[str, Answer]:
    with _understanding(what, "remove it, since the runs hold all that it says"):
        entries = _parse(text, what)["series"]
        return {entry["series_id"]: records.answer_of(entry) for entry in entries}


def _covers(answer: Answer | None, series: Series) -> bool:
    """Whether it was made from these very runs."""
    if answer is None or answer.choices.keys() != {size.rows for size in series.sizes}:
        return False
    for size in series.sizes:
        stated = answer.choices[size.rows].medians
        found = sorted(run.measured.median for run in size.runs.values() if run.measured)
        pairs = zip(stated, found, strict=False)
        if len(stated) != len(found) or not all(math.isclose(*p, rel_tol=1e-6) for p in pairs):
            return False
    return True


def _add_answers(folder: Path, every: list[Series]) -> None:
    path = folder / "summary.json"
    answers = _answers(path.read_bytes(), str(path)) if path.exists() else {}
    cause = "the runs changed while they were read; report again when the sweep has ended"
    if not all(_covers(answers.get(series.id), series) for series in every):
        try:
            answers = _answers(fresh_summary(folder), "the output of joinbench advise")
        except NoAdvice as lack:
            cause = str(lack)
    for series in every:
        if _covers(answers.get(series.id), series):
            series.answer = answers[series.id]
        else:
            series.why_no_advice = cause
    if not all(series.answer for series in every):
        tell(f"note: for {folder} there is no advice, since {cause}")


def _whole_lines(path: Path) -> Iterator[tuple[int, bytes]]:
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if not line.strip():
                continue
            if not line.endswith(b"\n"):
                try:
                    json.loads(line)
                except ValueError:
                    tell(f"note: the last line of {path} was cut short, and is left out")
                    return
            yield number, line


def _add_run(series: Series, sizes: dict[int, Size], record: Json) -> None:
    size = records.size_of(record)
    if sizes.setdefault(size.rows, size) is size:
        series.sizes.append(size)
    for run in records.runs_of(record):
        sizes[size.rows].add(run)


def _add_query_answers(folder: Path, every: dict[str, QuerySeries]) -> None:
    """From summary.json where that has timed all the runs, and otherwise made anew."""

    def add(text: bytes, what: str) -> None:
        with _understanding(what, "remove it, since the runs hold all that it says"):
            for entry in _parse(text, what)["series"]:
                timed = {
                    s["point_id"] for p in entry["points"] for s in p["ranges"] if s["seconds"]
                }
                series = every.get(entry["series_id"])
                if series and timed == {run.point_id for run in series.runs}:
                    series.answer = entry

    if (path := folder / "summary.json").exists():
        add(path.read_bytes(), str(path))
    try:
        if not all(series.answer for series in every.values()):
            add(fresh_summary(folder), "the output of joinbench advise")
    except NoAdvice as lack:
        tell(f"note: for {folder} there is no advice, since {lack}")


def _read_sweep(folder: Path) -> Sources:
    queries: dict[str, QuerySeries] = {}
    path = folder / "runs.jsonl"
    found: dict[str, tuple[Series, dict[int, Size]]] = {}
    for number, line in _whole_lines(path):
        what = f"line {number} of {path}"
        with _understanding(what, "remove that line"):
            record = _parse(line, what)
            name = record["point"]["series_id"]
            if record.get("kind") == "query":
                queries.setdefault(name, QuerySeries(name)).runs.append(query_run_of(record))
                continue
            if name not in found:
                found[name] = records.series_of(record, folder, is_record=False), {}
            _add_run(*found[name], record)
    if queries:
        _add_query_answers(folder, queries)
        return Sources(queries=list(queries.values()))
    if not found:
        raise Refusal(f"{path} holds no runs yet; let the sweep finish a size first")
    every = [series for series, _ in found.values()]
    for series in every:
        series.sizes.sort(key=lambda size: size.rows)
    _add_answers(folder, every)
    return Sources(every)


def _read_file(path: Path) -> Sources:
    with path.open("rb") as file:
        if not file.read(256).lstrip().startswith(b"{"):  # a table may be gigabytes
            raise Refusal(f"{path} is no record; {WHAT_TO_NAME}")
    with _understanding(str(path), WHAT_TO_NAME):
        content = _parse(path.read_bytes(), str(path))
        if content.get("kind") == "prediction":
            return Sources(predictions=[prediction_of(content)])
        if content.get("kind") == "query":
            return Sources(queries=[QuerySeries(path.stem, [query_run_of(content)])])
        if "runs" not in content and "status" not in content:
            raise Refusal(f"{path} holds no runs; {WHAT_TO_NAME}")
        runs = [{"config": content["config"], **run} for run in content.get("runs", [content])]
        point, sizes = records.point_of(runs[0]), dict[int, Size]()
        series = records.series_of(runs[0] | {"point": point}, path, is_record=True)
        for run in runs:
            _add_run(series, sizes, run | {"point": point})
        return Sources([series])


def _is_prediction(path: Path) -> bool:
    if not path.is_file() or not os.access(path, os.R_OK):
        return False
    with path.open("rb") as file:
        return re.search(rb'"kind":\s*"prediction"', file.read(256)) is not None


def _with_predictions(path: Path) -> list[Path]:
    if not path.exists():
        raise Refusal(f"{path} does not exist; {WHAT_TO_NAME}")
    if not path.is_dir():
        return [path]
    if not (path / "runs.jsonl").exists():
        inner = sorted(path.glob("*/runs.jsonl"))
        example = f", such as {inner[0].parent}" if inner else ""
        raise Refusal(f"{path} has no runs.jsonl; name the --results folder of a sweep{example}")
    return [path, *filter(_is_prediction, sorted(path.glob("*.json")))]


def read_sources(paths: list[Path]) -> Sources:
    every: dict[Path, Sources] = {}
    for given in paths:
        try:
            for path in _with_predictions(given):
                if path.resolve() not in every:
                    found = _read_sweep(path) if path.is_dir() else _read_file(path)
                    every[path.resolve()] = found
        except OSError as error:
            raise Refusal(f"cannot read {error.filename or given}: {error.strerror}") from error
    with_runs = [found for found in every.values() if found.series]
    for place, found in enumerate(with_runs if len(with_runs) > 1 else [], 1):
        for series in found.series:
            series.place = place
    return Sources(
        [series for found in with_runs for series in found.series],
        [prediction for found in every.values() for prediction in found.predictions],
        [query for found in every.values() for query in found.queries],
    )
