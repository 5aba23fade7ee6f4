"""joinbench.query: stores the tables where need be, launches the ranks, and reads the result."""

import json
import os
import re
import signal
import subprocess
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import h5py
import pandas as pd

from . import QueryError
from .frames import read_table
from .importer.destination import Destination
from .importer.messages import Refusal
from .importer.names import split_table_name
from .importer.opening import open_source
from .importer.options import Options
from .importer.pandas_source import FrameSource
from .importer.table import Source
from .importer.writer import write_table
from .program import HOW_TO_SUPPLY, find_program

SECONDS_TO_END = 10
EXPLAIN = re.compile(r"(^|;)(\s|--.*\n|/\*[\s\S]*?\*/)*explain\b", re.IGNORECASE)
# Open MPI 4 and 5. The engine warns where ranks share cores.
LAUNCHER_SETTINGS = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
}


@dataclass(frozen=True)
class Result:
    frame: Any  # a DataFrame; None after EXPLAIN
    plan: str
    record: dict[str, Any] = field(repr=False)


def _source_of(table: Any, scratch: Path) -> Source | None:
    """None for a table that the engine reads itself, or will refuse in its own words."""
    if isinstance(table, pd.DataFrame):
        return FrameSource(table, Options())
    if isinstance(table, (str, os.PathLike)):
        path, key = split_table_name(os.fspath(table))
        if key or not path.exists() or (path.is_file() and h5py.is_hdf5(path)):
            return None
    elif hasattr(table, "__arrow_c_stream__") or type(table).__module__.startswith("pyarrow"):
        import pyarrow as pa
        import pyarrow.parquet

        path = scratch.with_suffix(".parquet")
        pyarrow.parquet.write_table(pa.table(table), path, compression="none")
    else:
        raise TypeError(f"a table is a DataFrame, an Arrow table or a path, not {type(table)}")
    return open_source(path, None, None, Options(), lambda _: None)


def _table_words(tables: Any, folder: Path) -> Iterator[str]:
    if not isinstance(tables, Mapping):
        yield f"--tables={os.fspath(tables)}"
        return
    for number, (name, table) in enumerate(tables.items()):
        if not name or re.search("[=/]", name):
            raise ValueError(f"{name!r} cannot name a table: it is empty, or has = or /")
        stored = folder / f"table-{number}.h5"
        try:
            source = _source_of(table, stored)
            if source:
                destination = Destination(stored, None, stored.with_suffix(".none"), False)
                write_table(destination, source.survey(), source.chunks())
        except Refusal as refusal:
            raise QueryError(f"cannot use the table {name}: {refusal}") from None
        yield f"--tables={name}={stored if source else os.fspath(table)}"


def _option_words(options: Mapping[str, object]) -> Iterator[str]:
    for name, given in options.items():
        for value in given if isinstance(given, (list, tuple)) else [given]:
            text = ("on" if value else "off") if isinstance(value, bool) else value
            if value is not None:
                yield f"--{name.replace('_', '-')}={text}"


def _end(launcher: "subprocess.Popen[str]") -> None:
    """The launcher passes the signal on to the ranks."""
    with suppress(ProcessLookupError):
        launcher.terminate()
        try:
            launcher.communicate(timeout=SECONDS_TO_END)
        except (subprocess.TimeoutExpired, KeyboardInterrupt):
            os.killpg(launcher.pid, signal.SIGKILL)


def _launch(words: list[str], folder: Path) -> None:
    # In a session of its own, so that Ctrl-C reaches this process alone, which ends it in order.
    with subprocess.Popen(
        words,
        env={**LAUNCHER_SETTINGS, **os.environ, "TMPDIR": str(folder)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        errors="replace",
        start_new_session=True,
    ) as launcher:
        try:
            said = launcher.communicate()[1]
        except BaseException:
            _end(launcher)
            raise
    if launcher.returncode:
        error = re.search(r"^joinbench: error: (.*?)(^-{20}|\Z)", said, re.MULTILINE | re.DOTALL)
        cause = error[1] if error else said or f"{words[0]} ended with status {launcher.returncode}"
        raise QueryError(cause.strip())
    for warning in re.findall(r"^(?:joinbench: )?warning: (.*)", said, re.MULTILINE):
        warnings.warn(warning, stacklevel=4)


def run_query(sql: str, tables: Any, ranks: int | None, options: Mapping[str, object]) -> Result:
    program = find_program()
    if not program:
        raise QueryError(f"this needs the program joinbench; {HOW_TO_SUPPLY}")
    words = [os.environ.get("JOINBENCH_MPIEXEC", "mpirun")]
    words += [] if ranks is None else ["-n", str(ranks)]
    with tempfile.TemporaryDirectory(prefix="joinbench-") as name:
        folder = Path(name)
        text, record_file, result = (folder / n for n in ("query.sql", "record.json", "result.h5"))
        text.write_text(sql, "utf-8")
        words += [program, "query", *_option_words(options), *_table_words(tables, folder)]
        words += [f"--file={text}", f"--json={record_file}"]
        explains = EXPLAIN.search(re.sub(r"'[^']*'|\"[^\"]*\"", "", sql))
        try:
            _launch(words if explains else [*words, f"--output={result}"], folder)
        except FileNotFoundError:
            raise QueryError(f"{words[0]} is not on PATH; name it in $JOINBENCH_MPIEXEC") from None
        record = json.loads(record_file.read_bytes())
        frame = None if explains else read_table(f"{result}:/result", None)
    return Result(frame, "\n".join(record["plan"]["text"]), record)
