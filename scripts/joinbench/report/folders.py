"""Reads the folders that sweeps wrote, and refuses what it cannot understand."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from . import records
from .messages import Refusal, tell
from .model import Answer, Json, Series, Size

FORMAT = 1
REWRITE_SUMMARY = "run the same joinbench sweep again, which rewrites it and keeps what is measured"


@contextmanager
def _understanding(what: str, way_out: str) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise Refusal(f"{what} is not valid JSON; {way_out}") from error
    except records.MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise Refusal(f"{what} is not what a sweep writes ({cause}); {way_out}") from error


def _parse(text: bytes, what: str) -> Json:
    content: Json = json.loads(text.decode(errors="replace"))
    if content["format"] > FORMAT:
        raise Refusal(
            f"{what} has format {content['format']}, and this version reads format {FORMAT}; "
            "use the joinbench-report of the newer joinbench that wrote it"
        )
    return content


def _read_answers(path: Path) -> dict[str, Answer]:
    if not path.exists():
        raise Refusal(f"{path} is missing; {REWRITE_SUMMARY}")
    with _understanding(str(path), REWRITE_SUMMARY):
        entries = _parse(path.read_bytes(), str(path))["series"]
        return {entry["series_id"]: records.answer_of(entry) for entry in entries}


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


def _read_folder(folder: Path) -> list[Series]:
    path = folder / "runs.jsonl"
    if not folder.exists():
        raise Refusal(f"{folder} does not exist; name the --results folder of a joinbench sweep")
    if not folder.is_dir():
        raise Refusal(f"{folder} is a file; name the --results folder of a joinbench sweep")
    if not path.exists():
        inner = sorted(folder.glob("*/runs.jsonl"))
        example = f", such as {inner[0].parent}" if inner else ""
        raise Refusal(f"{folder} has no runs.jsonl; name the --results folder of a sweep{example}")

    answers = _read_answers(folder / "summary.json")
    found: dict[str, Series] = {}
    sizes: dict[tuple[str, int], Size] = {}
    for number, line in _whole_lines(path):
        what = f"line {number} of {path}"
        with _understanding(what, "remove that line"):
            record = _parse(line, what)
            name = record["point"]["series_id"]
            if name not in found:
                found[name] = records.series_of(record, folder, answers)
            size, run = records.size_of(record), records.run_of(record)
            if sizes.setdefault((name, size.rows), size) is size:
                found[name].sizes.append(size)
            sizes[name, size.rows].runs[run.plan.strategy] = run
    if not found:
        raise Refusal(f"{path} holds no runs yet; let the sweep finish a size first")

    for series in found.values():
        series.sizes.sort(key=lambda size: size.rows)
        if series.answer and series.answer.sizes != len(series.sizes):
            series.answer = None
    if not all(series.answer for series in found.values()):
        tell(
            f"note: {folder / 'summary.json'} does not match the runs, so some series have no "
            f"answer; if the sweep has ended, {REWRITE_SUMMARY}"
        )
    return list(found.values())


def read_folders(folders: list[Path]) -> list[Series]:
    every: dict[Path, list[Series]] = {}
    for folder in folders:
        try:
            if folder.resolve() not in every:
                every[folder.resolve()] = _read_folder(folder)
        except OSError as error:
            raise Refusal(f"cannot read {error.filename or folder}: {error.strerror}") from error
    return [series for found in every.values() for series in found]
