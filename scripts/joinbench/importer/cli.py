"""The command line of joinbench-import."""

import argparse
import csv
import os
import re
import signal
from dataclasses import fields
from pathlib import Path

from ..launch import Parser, require
from .csv_source import CsvSource
from .destination import Destination
from .messages import PROGRAM, Refusal, UsageError, tell
from .options import Options
from .table import TEXT, Source, TableShape
from .times import UNIT_NAMES
from .writer import write_table

EXAMPLES = """\
examples:
  joinbench-import sales.csv data.h5:/fact
  joinbench-import stores.parquet data.h5:/dim
  joinbench-import frames.h5:/orders orders.h5
  joinbench-import export.csv export.h5 --delimiter ';' --decimal , --encoding cp1252
"""

FORMAT_BY_SUFFIX = {
    **dict.fromkeys([".parquet", ".parq", ".pq"], "parquet"),
    **dict.fromkeys([".h5", ".hdf5", ".hdf"], "pandas"),
}
WORKBOOK_SUFFIXES = {".xlsx", ".xls", ".ods"}
SOURCE_ONLY_SUFFIXES = {
    ".csv",
    ".tsv",
    ".tab",
    ".gz",
    ".parquet",
    ".parq",
    ".pq",
    *WORKBOOK_SUFFIXES,
}


def _name_list(text: str) -> list[str]:
    names = [name.strip() for name in next(csv.reader([text], skipinitialspace=True), [])]
    if not names:
        raise argparse.ArgumentTypeError("it needs at least one name")
    return names


def _character(text: str) -> str:
    character = {"tab": "\t", r"\t": "\t", "space": " "}.get(text, text)
    if len(character) != 1 or character in '"\r\n' or character.isalnum():
        raise argparse.ArgumentTypeError(f"{text!r} is not one sign, 'tab' or 'space'")
    return character


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError as error:
        raise argparse.ArgumentTypeError(f"{name!r} is not a known text encoding") from error
    return name


def _line_count(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,18}", text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of lines")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        usage="%(prog)s SOURCE TABLE [options]",
        description="Converts CSV, Parquet or a pandas store to an HDF5 table for joinbench.",
        examples=EXAMPLES,
    )
    add = parser.add_argument
    add("source", metavar="SOURCE", help="a CSV, TSV or Parquet file, or a store as FILE[:/key]")
    add("table", metavar="TABLE", help="FILE, or FILE:/path to keep several tables in one file")
    add("--force", action="store_true", help="replace an existing table")
    add("--format", choices=["csv", "parquet", "pandas"], help="default: by the file's suffix")
    add("--columns", type=_name_list, metavar="COLS", help="import only these, in this order")
    add(
        "--text",
        type=_name_list,
        action="extend",
        default=[],
        metavar="COLS",
        help="keep these columns as text",
    )
    add("--time-unit", choices=list(UNIT_NAMES), default="us", help="of times (default: us)")

    add = parser.add_argument_group("CSV options").add_argument
    add("--delimiter", type=_character, metavar="CHAR", help="default: a comma; tab for .tsv")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="default: utf-8")
    add("--skip-lines", type=_line_count, default=0, metavar="N", help="lines above the header")
    add("--skip-spaces", action="store_true", help="drop spaces that follow a delimiter")
    add("--names", type=_name_list, metavar="COLS", help="for a file that has no header")
    add("--decimal", choices=[".", ","], default=".", metavar="CHAR", help="a point or a comma")
    add("--thousands", type=_character, metavar="CHAR", help="the sign that groups digits")
    add("--null", action="append", default=[], metavar="TEXT", help="means null; repeatable")
    return parser


def _split_table_name(name: str) -> tuple[Path, str | None]:
    file, colon, path = name.rpartition(":/")
    if Path(name).exists():
        return Path(name), None
    if colon:
        return Path(file), "/" + path.strip("/")
    if re.search(r"\.(h5|hdf5?):", name):
        raise UsageError(f"in {name!r}, the path after the colon must start with a slash")
    return Path(name), None


def _open_source(path: Path, key: str | None, kind: str | None, options: Options) -> Source:
    suffix = path.suffix.lower()
    if not kind and suffix in WORKBOOK_SUFFIXES:
        raise Refusal(f"{path} is a workbook; save the sheet as CSV, and import that")
    kind = kind or FORMAT_BY_SUFFIX.get(suffix, "pandas" if key else "csv")
    if key and kind != "pandas":
        raise UsageError(f"only a pandas store has keys such as {key}; name {path} alone")
    # These readers are imported only when used, so that CSV needs neither of their libraries.
    if kind == "parquet":
        require(["numpy", "h5py", "pyarrow"])
        from .parquet_source import ParquetSource

        return ParquetSource(path, options)
    if kind == "pandas":
        require(["numpy", "h5py", "pandas", "tables"])
        from .pandas_source import PandasSource

        return PandasSource(path, key, options)
    return CsvSource(path, options)


def _print_summary(destination: Destination, shape: TableShape) -> None:
    print(f"{destination}: {shape.rows:,} row{'' if shape.rows == 1 else 's'}")
    width = max(len(column.name) for column in shape.columns)
    for column in shape.columns:
        is_text = column.dtype == TEXT
        facts = [f"string({max(column.longest_text, 1)})" if is_text else column.dtype.name]
        if column.units:
            facts.append(column.units)
        if column.nulls:
            facts.append(f"{column.nulls:,} null")
        print(f"  {column.name:{width}}  {', '.join(facts)}")


def _import_table(arguments: argparse.Namespace) -> None:
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    if options.thousands == options.decimal:
        raise UsageError("--thousands and --decimal must differ; pass both")
    path, key = _split_table_name(arguments.source)
    file, group = _split_table_name(arguments.table)
    if not path.exists():
        raise Refusal(f"{path} does not exist")
    if not path.is_file():
        raise Refusal(f"{path} is a folder or a pipe; the source must be one file, read twice")
    if file.suffix.lower() in SOURCE_ONLY_SUFFIXES and not (file.exists() and file.samefile(path)):
        # Swapped names, or two sources from a wildcard: --force would destroy the user's data.
        raise UsageError(
            f"{file} would be written as HDF5; name one source, then a table such as data.h5"
        )
    destination = Destination(file, group, path, arguments.force)
    source = _open_source(path, key, arguments.format, options)
    shape = source.survey()
    write_table(destination, shape, source.chunks())
    _print_summary(destination, shape)


def _cause(error: BaseException) -> str:
    """One line. HDF5 buries the system's reason in several, and then fails again on closing."""
    if number := re.search(r"errno = ([0-9]+)", f"{error.__context__} {error}"):
        return os.strerror(int(number[1]))
    lines = str(error).strip().splitlines()
    return lines[-1] if lines else type(error).__name__


def main() -> int:
    # A batch system's signal then unwinds like Ctrl-C, and the unfinished file is removed.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        _import_table(_parser().parse_args())
    except Refusal as refusal:
        tell(str(refusal))
        return refusal.status
    except KeyboardInterrupt:
        tell("interrupted")
        return 1
    except Exception as error:  # each library has its own errors for damaged files and full disks
        tell(f"the import failed, and nothing was changed: {_cause(error)}")
        os._exit(1)  # HDF5 1.10 crashes in its clean-up after a failed write
    return 0
