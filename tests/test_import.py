"""joinbench-import: what it writes for each kind of source, and what it refuses."""

import gzip
import os
import resource
import shutil
import subprocess
import sys
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import read_table, record, tool

ROOT = Path(__file__).resolve().parent.parent
PLAIN = "id,name,price\n1,Zoë,1.5\n2,,1234.25\n"
PLAIN_TABLE = {"id": [1, 2], "name": ["Zoë".encode(), None], "price": [1.5, 1234.25]}


def convert(source, table, *options, check=True):
    return tool("joinbench-import", source, table, *options, check=check)


def refused(source, table, *options, status=1):
    result = convert(source, table, *options, check=False)
    assert result.returncode == status
    assert len(result.stderr.splitlines()) == 1
    return result.stderr


def imported(source, *options):
    """The table that `source` gives, and the notices."""
    table = Path(str(source).split(":/")[0]).with_name("imported.h5")
    result = convert(source, table, "--force", *options)
    return read_table(table, "/"), result.stderr


@pytest.fixture
def csv(tmp_path):
    def write(content, name="source.csv"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


def test_the_samples_join(tmp_path):
    data = tmp_path / "data.h5"
    convert(ROOT / "inputs/sample/sales.csv", f"{data}:/fact")
    convert(ROOT / "inputs/sample/stores.csv", f"{data}:/dim")
    joined = record("run", f"{data}:/fact", f"{data}:/dim", "--on", "store_id")
    assert joined["result"]["rows"] == 10


def test_layout_is_native_contiguous_and_ordered(csv, tmp_path):
    convert(csv("z,a,m\n1,é,\n2,abc,3\n"), f"{tmp_path}/t.h5:/deep/table")
    with h5py.File(tmp_path / "t.h5") as file:
        table = file["deep/table"]
        assert [name for name in table if name != "_valid"] == ["z", "a", "m"]
        assert h5py.check_string_dtype(table["a"].dtype) == ("utf-8", 3)
        assert table["z"].chunks is None
        assert list(table["_valid"]) == ["m"]
        assert table["_valid/m"].dtype == np.uint8


def test_csv_values_stay_exact(csv):
    columns = {
        "signed": ([str(-(2**63)), "", str(2**63 - 1)], [-(2**63), None, 2**63 - 1]),
        "unsigned": ([str(2**64 - 1), "", "0"], [2**64 - 1, None, 0]),
        "too_wide": (["-1", str(2**63), ""], [b"-1", b"9223372036854775808", None]),
        "inexact": ([str(2**53 + 1), "0.5", ""], [b"9007199254740993", b"0.5", None]),
        "real": (["0.1", "-inf", " 1e300"], [0.1, -np.inf, 1e300]),
        "zip": (["02108", "10001", ""], [b"02108", b"10001", None]),
        "country": (["NA", "null", '"a ""b"",\nc"'], [b"NA", b"null", b'a "b",\nc']),
        "flag": (["TRUE", "false", ""], [True, False, None]),
        "day": (["1970-01-02", "9999-12-31", ""], [1, 2932896, None]),
        "no_day": (["2023-02-28", "2023-02-30", ""], [b"2023-02-28", b"2023-02-30", None]),
        "moment": (
            ["1970-01-01T02:00:00.5+02:00", "1969-12-31 23:59", "1970-01-02"],
            [500_000, -60_000_000, 86_400_000_000],
        ),
        "clock": (["00:00:01.25", "", "01:00:00"], [1_250_000, None, 3_600_000_000]),
        "nothing": (["", "", ""], [None, None, None]),
    }
    rows = zip(*([name, *cells] for name, (cells, _) in columns.items()), strict=True)
    table, notices = imported(csv("".join(",".join(row) + "\n" for row in rows)))
    assert table == {name: values for name, (_, values) in columns.items()}
    for name in ("too_wide", "inexact", "zip", "no_day"):
        assert f"column '{name}' is kept as text" in notices


def test_a_type_that_shows_only_in_a_later_chunk(csv, tmp_path):
    rows = 220_000
    source = csv("a,b,c,d,e\n" + "1,1,1,,1\n" * rows + f"0.5,other,{2**63},7,\n")
    notices = convert(source, tmp_path / "t.h5").stderr
    with h5py.File(tmp_path / "t.h5") as file:
        ends = {name: file[name][[0, rows]].tolist() for name in [*"abc", "_valid/d", "_valid/e"]}
    assert ends == {
        "a": [1, 0.5],
        "b": [b"1", b"other"],
        "c": [1, 2**63],
        "_valid/d": [0, 1],
        "_valid/e": [1, 0],
    }
    assert f"'other' on line {rows + 2}" in notices


def test_a_notice_gives_the_remedy_that_fits(csv):
    _, notices = imported(csv("zip,share,score,unused\n02108,5%,1,\n10001,7%,#N/A,\n"))
    remedies = ["leading zero", "percent", "--null '#N/A'", "--text 'unused'"]
    for notice, remedy in zip(notices.splitlines(), remedies, strict=True):
        assert remedy in notice


def test_a_second_source_is_not_taken_for_the_destination(csv):
    first, second = csv(PLAIN, "a.csv"), csv(PLAIN, "b.csv")
    assert "one source" in refused(first, second, "--force", status=2)
    assert second.read_bytes() == PLAIN.encode()


def test_null_text_and_columns_options(csv):
    source = csv("a,b,c\nNA,1,x\n2,2,y\n")
    table, notices = imported(source)
    assert table["a"] == [b"NA", b"2"]
    assert "--null" in notices
    table, _ = imported(source, "--null", "NA", "--text", "b", "--columns", "b,a")
    assert list(table.items()) == [("b", [b"1", b"2"]), ("a", [None, 2])]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("\ufeff" + PLAIN.replace("\n", "\r\n"), "a.csv"),
        ("\n,,\n" + PLAIN.replace("\n", ",,\n\n,,,,\n"), "a.csv"),
        (PLAIN.replace(",", "\t"), "a.tsv"),
        (PLAIN.replace(",", "\t"), "a.csv"),
        (PLAIN.replace(",", ";"), "a.csv"),
        (gzip.compress(PLAIN.encode()), "a.csv.gz"),
    ],
    ids=["bom-crlf", "blank-rows-and-padding", "tsv", "tabs", "semicolons", "gzip"],
)
def test_spreadsheet_habits_that_need_no_option(csv, content, name):
    assert imported(csv(content, name))[0] == PLAIN_TABLE


@pytest.mark.parametrize(
    ("content", "needed", "given"),
    [
        ("Prices\n\n" + PLAIN, ["--skip-lines", "1"], []),
        ("Prices,,\n" + PLAIN, ["--skip-lines", "1"], []),
        (PLAIN.encode("latin-1"), ["--encoding", "cp1252"], []),
        (PLAIN.encode("utf-16"), ["--encoding", "utf-16"], []),
        (PLAIN.replace(",", ";").replace(".", ","), ["--decimal", ","], []),
        (PLAIN.replace("1234.25", '"1,234.25"'), ["--thousands", ","], []),
    ],
    ids=["title", "padded-title", "latin-1", "utf-16", "decimal-comma", "thousands"],
)
def test_spreadsheet_habits_whose_option_is_named(csv, tmp_path, content, needed, given):
    source = csv(content)
    assert needed[0] in refused(source, tmp_path / "t.h5", *given)
    assert imported(source, *given, *needed)[0] == PLAIN_TABLE


def test_spaces_after_delimiters_are_pointed_out(csv):
    source = csv(PLAIN.replace(",", ", "))
    assert "--skip-spaces" in imported(source)[1]
    assert imported(source, "--skip-spaces") == (PLAIN_TABLE, "")


def test_awkward_names_are_changed_with_a_notice(csv):
    table, notices = imported(csv(",km/h,a,a,a_2,_valid\n1,2,3,4,5,6\n"))
    assert list(table) == ["column_1", "km_h", "a", "a_3", "a_2", "_valid_2"]
    assert list(table.values()) == [[1], [2], [3], [4], [5], [6]]
    assert len(notices.splitlines()) == 4


def test_a_header_alone_gives_an_empty_table(csv):
    assert imported(csv("a,b\n"))[0] == {"a": [], "b": []}


@pytest.mark.parametrize(
    ("content", "options", "status", "words"),
    [
        ("", [], 1, "no header"),
        ("a,b\n1,2\n3\n", [], 1, "line 3"),
        ('a,b\n1,"open\n2,3\n', [], 1, "quotes"),
        ("a\n" + "x" * (2**24 + 1), [], 1, "limit"),
        ("t\n2024-01-01 00:00:00.123456789\n", [], 1, "--time-unit ns"),
        (PLAIN, ["--columns", "cost"], 1, "id, name, price"),
        (PLAIN, ["--encoding", "klingon"], 2, "--encoding"),
    ],
    ids=["empty", "short-row", "open-quote", "long-text", "nanoseconds", "column", "usage"],
)
def test_a_refusal_leaves_nothing(csv, tmp_path, content, options, status, words):
    source = csv(content)
    assert words in refused(source, tmp_path / "t.h5", *options, status=status)
    assert list(tmp_path.iterdir()) == [source]


def test_tables_share_a_file_and_only_force_replaces(csv, tmp_path):
    data, other = tmp_path / "data.h5", csv("x\n7\n", "other.csv")
    convert(csv(PLAIN), f"{data}:/fact")
    convert(csv(PLAIN), f"{data}:/dim")
    before = data.read_bytes()
    assert "--force" in refused(other, f"{data}:/dim")
    assert "--force" in refused(other, data)
    assert "not a plain group" in refused(other, f"{data}:/dim/id/inner")
    assert "line 2" in refused(csv("a,b\n1\n"), f"{data}:/dim", "--force")
    assert data.read_bytes() == before
    convert(other, f"{data}:/dim", "--force")
    assert read_table(data, "/fact") == PLAIN_TABLE
    assert read_table(data, "/dim") == {"x": [7]}


def test_a_failed_write_leaves_nothing(csv, tmp_path):
    source = csv("a\n" + "1\n" * 50_000)
    result = subprocess.run(
        [sys.executable, ROOT / "scripts/joinbench-import", source, tmp_path / "t.h5"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 1
    task = f"the import of {source} to {tmp_path}/t.h5"
    assert result.stderr.splitlines() == [
        f"joinbench-import: {task} failed, and nothing was changed: File too large"
    ]
    assert list(tmp_path.iterdir()) == [source]


def test_the_source_is_never_replaced(csv, tmp_path):
    source = csv(PLAIN)
    (tmp_path / "link.h5").symlink_to(source)
    assert "is the source" in refused(source, tmp_path / "link.h5", "--force")
    assert source.read_bytes() == PLAIN.encode()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("layout", ["fixed", "table"])
def test_pandas_store(tmp_path, layout):
    pd = pytest.importorskip("pandas")
    pytest.importorskip("tables")
    frame = pd.DataFrame(
        {
            "big": np.array([2**64 - 1, 1], np.uint64),
            "name": ["Zoë", None],
            "real": [np.nan, 0.5],
            "when": pd.to_datetime(["1970-01-01 00:00:01", None], utc=True),
        },
        index=pd.Index([7, 8], name="id"),
    )
    expected = {
        "id": [7, 8],
        "big": [2**64 - 1, 1],
        "name": ["Zoë".encode(), None],
        "real": [None, 0.5],
        "when": [1_000_000, None],
    }
    if layout == "table":
        frame["grade"], expected["grade"] = pd.Categorical([None, "b"]), [None, b"b"]
    store = tmp_path / "store.h5"
    frame.to_hdf(store, key="frame", format=layout)
    assert list(imported(store)[0].items()) == list(expected.items())

    pd.Series([3, 4], name="count").to_hdf(store, key="series", format=layout)
    assert "/frame, /series" in refused(store, tmp_path / "t.h5")
    assert imported(f"{store}:/series")[0] == {"count": [3, 4]}


def test_parquet(tmp_path):
    pa = pytest.importorskip("pyarrow")
    parquet = pytest.importorskip("pyarrow.parquet")
    columns = {
        "big": (pa.array([2**64 - 1, None], pa.uint64()), [2**64 - 1, None]),
        "name": (pa.array(["Zoë", None]).dictionary_encode(), ["Zoë".encode(), None]),
        "blank": (pa.array(["", None]), [b"", None]),
        "flag": (pa.array([None, True]), [None, True]),
        "price": (pa.array([Decimal("0.07"), None], pa.decimal128(15, 2)), [0.07, None]),
        "whole": (pa.array([2**62 + 1, None], pa.decimal128(38, 0)), [2**62 + 1, None]),
        "day": (pa.array([date(1970, 1, 3), None]), [2, None]),
        "when": (pa.array([datetime(1970, 1, 1, 0, 1), None], pa.timestamp("ms")), [6e7, None]),
        "clock": (pa.array([time(0, 0, 2), None], pa.time32("ms")), [2_000_000, None]),
    }
    arrays = {name: array for name, (array, _) in columns.items()}
    source = tmp_path / "source.parquet"
    parquet.write_table(pa.table({**arrays, "tags": [[1], []]}), source, row_group_size=1)
    assert "--columns" in refused(source, tmp_path / "t.h5")
    table, _ = imported(source, "--columns", ",".join(columns))
    assert table == {name: values for name, (_, values) in columns.items()}


def test_an_installed_launcher_finds_its_package_and_another_python(csv, tmp_path):
    shutil.copytree(ROOT / "scripts/joinbench", tmp_path / "share/joinbench/joinbench")
    (tmp_path / "bin").mkdir()
    (tmp_path / "link").symlink_to(shutil.copy(ROOT / "scripts/joinbench-import", tmp_path / "bin"))
    without_packages = [sys.executable, "-S", "-E"]
    command = [*without_packages, tmp_path / "link", csv(PLAIN), tmp_path / "t.h5"]
    subprocess.run(command, env={**os.environ, "JOINBENCH_PYTHON": sys.executable}, check=True)
    assert read_table(tmp_path / "t.h5", "/") == PLAIN_TABLE


def test_a_package_that_no_python_has_is_named(csv, tmp_path, monkeypatch):
    (tmp_path / "pyarrow.py").write_text("raise ImportError\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    message = refused(csv("", "source.parquet"), tmp_path / "t.h5")
    assert "needs pyarrow," in message
    assert "JOINBENCH_PYTHON" in message
    assert "micromamba create" in message
