"""The command line of joinbench-import."""

import argparse
import glob
import re
from dataclasses import fields
from datetime import datetime, timezone

from ..launch import Parser, require
from .destination import Destination
from .messages import PROGRAM, Refusal, UsageError, exit_status, printable
from .names import name_list, split_table_name
from .opening import SOURCE_ONLY_SUFFIXES, open_source
from .options import Options
from .table import TEXT, TableShape
from .times import UNIT_NAMES
from .writer import is_variable_length, write_table

EXAMPLES = """\
examples:
  joinbench-import sales.csv data.h5:/fact
  joinbench-import stores.parquet data.h5:/dim
  joinbench-import 'events/year=202*' events.h5
  joinbench-import frames.h5:/orders orders.h5
  joinbench-import export.csv export.h5 --decimal , --date-format %d.%m.%Y
"""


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


def _date_format(spelling: str) -> str:
    example = datetime(2001, 2, 1, tzinfo=timezone.utc)
    try:
        whole = datetime.strptime(example.strftime(spelling), spelling).date() == example.date()
    except (ValueError, re.error):
        whole = False
    if not whole:
        raise argparse.ArgumentTypeError(f"{spelling!r} does not spell a date, as %d/%m/%Y does")
    return spelling


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog=PROGRAM,
        usage="%(prog)s SOURCE TABLE [options]",
        description="Converts CSV, Parquet or a pandas store to an HDF5 table for joinbench.",
        examples=EXAMPLES,
    )
    add = parser.add_argument
    add(
        "source",
        metavar="SOURCE",
        help="a CSV file, a Parquet file, folder or pattern, or a store as FILE[:/key]",
    )
    add("table", metavar="TABLE", help="FILE, or FILE:/path to keep several tables in one file")
    add("--force", action="store_true", help="replace an existing table")
    add("--format", choices=["csv", "parquet", "pandas"], help="default: by the file's suffix")
    add("--columns", type=name_list, metavar="COLS", help="import only these, in this order")
    for option, meaning in {
        "--text": "keep these columns as text",
        "--float": "round these columns of decimals to float64",
        "--hex": "store these binary columns of Parquet as hexadecimal text",
    }.items():
        add(option, type=name_list, action="extend", default=[], metavar="COLS", help=meaning)
    add("--time-unit", choices=list(UNIT_NAMES), default="us", help="of times (default: us)")

    add = parser.add_argument_group("CSV options").add_argument
    add("--delimiter", type=_character, metavar="CHAR", help="default: the one in the header")
    add("--encoding", type=_encoding, default="utf-8", metavar="NAME", help="default: utf-8")
    add("--skip-lines", type=_line_count, default=0, metavar="N", help="lines above the header")
    add("--skip-spaces", action="store_true", help="drop spaces that follow a delimiter")
    add("--names", type=name_list, metavar="COLS", help="for a file that has no header")
    add("--decimal", choices=[".", ","], default=".", metavar="CHAR", help="a point or a comma")
    add("--thousands", type=_character, metavar="CHAR", help="the sign that groups digits")
    add("--null", action="append", default=[], metavar="TEXT", help="means null; repeatable")
    add(
        "--date-format",
        type=_date_format,
        action="append",
        default=[],
        metavar="FORMAT",
        help="another spelling of dates, such as %%d/%%m/%%Y; repeatable",
    )
    add("--exported", action="store_true", help="undo the escapes of joinbench-export")
    return parser


def _print_summary(destination: Destination, shape: TableShape) -> None:
    print(f"{destination}: {shape.rows:,} row{'' if shape.rows == 1 else 's'}")
    width = max(len(printable(column.name)) for column in shape.columns)
    for column in shape.columns:
        facts = [column.dtype.name]
        if column.digits:
            facts = ["decimal({},{})".format(*column.digits)]
        elif is_variable_length(column, shape.rows):
            facts = [f"string of variable length, up to {column.longest_text:,} bytes"]
        elif column.dtype == TEXT:
            facts = [f"string({max(column.longest_text, 1)})"]
        facts += column.attributes.values()
        if column.nulls:
            facts.append(f"{column.nulls:,} null")
        print(printable(f"  {printable(column.name):{width}}  {', '.join(facts)}"))


def _import_table(arguments: argparse.Namespace) -> None:
    options = Options(**{field.name: getattr(arguments, field.name) for field in fields(Options)})
    if options.thousands == options.decimal:
        raise UsageError("--thousands and --decimal must differ; pass both")
    path, key = split_table_name(arguments.source)
    file, group = split_table_name(arguments.table)
    if not path.exists() and not glob.glob(str(path), recursive=True):
        raise Refusal(f"{path} does not exist")
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise Refusal(f"{path} is a pipe or a device; the source must be a file, read twice")
    is_source = file.exists() and path.exists() and file.samefile(path)
    if file.suffix.lower() in SOURCE_ONLY_SUFFIXES and not is_source:
        # Swapped names, or two sources from a wildcard: --force would destroy the user's data.
        raise UsageError(
            f"{file} would be written as HDF5; name one source, then a table such as data.h5"
        )
    destination = Destination(file, group, path, arguments.force)
    source = open_source(path, key, arguments.format, options, require)
    shape = source.survey()
    write_table(destination, shape, source.chunks())
    _print_summary(destination, shape)


def main() -> int:
    arguments = _parser().parse_args()
    task = f"the import of {arguments.source} to {arguments.table}"
    return exit_status(PROGRAM, task, lambda: _import_table(arguments))
