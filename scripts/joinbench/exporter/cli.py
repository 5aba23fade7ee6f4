"""The command line of joinbench-export."""

import argparse
import os
import secrets
import shlex
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ..importer.messages import Refusal, UsageError, exit_status, printable, tell
from ..importer.names import name_list
from ..launch import Parser, require
from ..stored.table import Table, open_table
from .csv_writer import import_options, write_csv

PROGRAM = "joinbench-export"
EXAMPLES = """\
examples:
  joinbench-export out.h5:/result out.parquet
  joinbench-export out.h5 out.csv --columns day,city,price
"""
PARQUET_SUFFIXES = {".parquet", ".parq", ".pq"}


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        usage="%(prog)s TABLE FILE [options]",
        description="Writes a result, or another table in joinbench's layout, as Parquet or CSV.",
        examples=EXAMPLES,
    )
    add = parser.add_argument
    add("table", metavar="TABLE", help="FILE:/path, or FILE if it holds one table")
    add("file", metavar="FILE", type=Path, help="a name that ends in .parquet or .csv")
    add("--columns", type=name_list, metavar="COLS", help="export only these, in this order")
    add("--force", action="store_true", help="replace an existing file")
    return parser


def _check_destination(file: Path, table: Table, force: bool) -> None:
    folder = file.resolve().parent
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise Refusal(f"cannot write {file}: the folder {folder} is missing or read-only")
    if not file.exists():
        return
    if any(map(file.samefile, table.files)):
        raise Refusal(f"{file} is the input, which is never changed; name another file")
    if not file.is_file() or not os.access(file, os.W_OK):
        raise Refusal(f"{file} is not a file that can be written; name another")
    if not force:
        raise Refusal(f"{file} exists; pass --force to replace it")


@contextmanager
def _draft_of(file: Path, force: bool) -> Iterator[Path]:
    """A new file, which takes the name `file` if the block succeeds."""
    file = file.resolve()
    draft = file.with_name(f".{file.name[:100]}.{secrets.token_hex(4)}.partial")
    try:
        yield draft
        with draft.open("rb") as written:
            os.fsync(written.fileno())
        if file.exists() and not force:
            raise Refusal(f"something else wrote {file} meanwhile; pass --force to replace it")
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _parquet_writer(table: Table) -> Callable[[Table, Path], None]:
    has_periods = any(column.logical_type.startswith("period[") for column in table.columns)
    require(["numpy", "h5py", "pyarrow", *(["pandas"] if has_periods else [])])
    from .parquet_writer import write_parquet

    return write_parquet


def _export_table(arguments: argparse.Namespace) -> None:
    file, is_csv = arguments.file, arguments.file.suffix.lower() == ".csv"
    if not is_csv and file.suffix.lower() not in PARQUET_SUFFIXES:
        raise UsageError(
            f"{file} must end in .parquet or .csv; name the table first, then the file"
        )
    # The table closes first, so that a change to it leaves no file.
    with ExitStack() as stack, open_table(arguments.table, arguments.columns) as table:
        _check_destination(file, table, arguments.force)
        write = write_csv if is_csv else _parquet_writer(table)
        if table.skipped:
            tell(f"not columns, and left out: {', '.join(table.skipped)}", PROGRAM)
        write(table, stack.enter_context(_draft_of(file, arguments.force)))
        way_back = shlex.join([str(file), "TABLE", *import_options(table)])
    print(printable(f"{file}: {table.rows:,} row{'' if table.rows == 1 else 's'}"))
    if is_csv:
        print(printable(f"  to read it back: joinbench-import {way_back}"))


def main() -> int:
    arguments = _parser().parse_args()
    task = f"the export of {arguments.table} to {arguments.file}"
    return exit_status(PROGRAM, task, lambda: _export_table(arguments))
