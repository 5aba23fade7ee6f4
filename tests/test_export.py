"""joinbench-export and joinbench.read: what is imported and joined comes back equal."""

import csv
import json
import resource
import shlex
import subprocess
import sys
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from uuid import UUID

import h5py
import numpy as np
import pandas as pd
import pytest
from harness import read_table, run, tool

SCRIPTS = Path(__file__).resolve().parent.parent / "scripts"
SAMPLES = Path(__file__).parent / "samples"
sys.path.insert(0, str(SCRIPTS))
import joinbench  # noqa: E402

TEXTS = ["=1+1", "+a", "-1", "@x", "\t=a", " =a", "'", "'a", "", " ", "007", 'a,"b"\r\nc;=d', None]


def export(*args, check=True):
    return tool("joinbench-export", *args, check=check)


def values_of(frame):
    return {name: [None if pd.isna(v) else v for v in frame[name].tolist()] for name in frame}


def self_join(table, output):
    run("run", table, table, "--on", "id", "--how", "semi", "--output", output, "--repeat", 0)
    return output


def test_text_is_no_formula_in_csv_and_comes_back(tmp_path):
    with h5py.File(tmp_path / "t.h5", "w", track_order=True) as file:
        file["=name"] = np.array([(text or "").encode() for text in TEXTS])
        file["_valid/=name"] = np.uint8([text is not None for text in TEXTS])
        file["n"] = [-1.5] * (len(TEXTS) - 1) + [np.nan]
    said = export(tmp_path / "t.h5", tmp_path / "t.csv").stdout
    with open(tmp_path / "t.csv", newline="") as file:
        header, *rows = csv.reader(file)
    assert header == ["'=name", "n"]
    assert not any(text.lstrip().startswith(tuple("=+-@")) for text, _ in rows)
    assert rows[0] == ["'=1+1", "-1.5"] and rows[-1] == ["", ""]
    command = shlex.split(said.partition("back: ")[2])
    tool(*(tmp_path / "back.h5" if word == "TABLE" else word for word in command))
    assert read_table(tmp_path / "back.h5", "/") == read_table(tmp_path / "t.h5", "/")
    assert values_of(joinbench.read(tmp_path / "back.h5"))["=name"] == TEXTS


TYPED_CSV = """\
id,day,moment,zoned,clock,span,exact,flag,big
1,9999-12-31,9999-12-31 23:59:59.999999,2025-01-06 13:30:00.000000Z,00:00:01.250000,PT-1.5S,\
20250106093000.0031,true,1152921504606846977
2,,,,,,,,
""".replace("\n", "\r\n")
TYPED_VALUES = {
    "id": [1, 2],
    "day": [date(9999, 12, 31), None],
    "moment": [datetime.max, None],
    "zoned": [pd.Timestamp("2025-01-06 13:30Z"), None],
    "clock": [time(0, 0, 1, 250000), None],
    "span": [timedelta(seconds=-1.5), None],
    "exact": [Decimal("20250106093000.0031"), None],
    "flag": [True, None],
    "big": [2**60 + 1, None],
}


def test_csv_is_imported_joined_and_exported_unchanged(tmp_path):
    (tmp_path / "a.csv").write_bytes(TYPED_CSV.encode())
    tool("joinbench-import", tmp_path / "a.csv", tmp_path / "a.h5", "--exported")
    result = self_join(tmp_path / "a.h5", tmp_path / "out.h5")
    export(result, tmp_path / "b.csv")
    lines = (tmp_path / "b.csv").read_text().replace('"', "").splitlines()
    assert sorted(lines) == sorted(TYPED_CSV.splitlines())
    assert values_of(joinbench.read(f"{result}:/result").sort_values("id")) == TYPED_VALUES


def test_parquet_is_imported_joined_and_exported_unchanged(tmp_path):
    pa = pytest.importorskip("pyarrow", reason="pyarrow is not installed; Debian has none")
    parquet = pytest.importorskip("pyarrow.parquet")
    moment = datetime(1969, 3, 4, 5, 6, 7)
    columns = [
        (pa.uint64(), 2**64 - 1),
        (pa.int8(), -128),
        (pa.float32(), 0.1),
        (pa.bool_(), False),
        (pa.string(), ""),
        (pa.large_string(), "Zoë"),
        (pa.dictionary(pa.int32(), pa.string()), "b"),
        (pa.binary(), b"\xff\0a"),
        (pa.binary(3), b"a\0\0"),
        (pa.uuid(), UUID(int=256).bytes),
        (pa.json_(), "[1]"),
        (pa.date32(), date(1, 1, 1)),
        (pa.timestamp("ms", "Asia/Tokyo"), moment),
        (pa.timestamp("ns"), moment),
        (pa.time32("ms"), time(1, 2, 3)),
        (pa.duration("s"), timedelta(days=-3)),
        (pa.decimal128(18, 3), Decimal("-999999999999999.999")),
        (pa.decimal128(5, 0), Decimal(-7)),
        (pa.decimal128(38, 18), Decimal("123456789012.345678")),
        (pa.decimal128(38, 0), Decimal(2**62)),
        (pa.decimal256(50, 2), Decimal("-0.07")),
    ]
    arrays = {f"c{at}": pa.array([value, None], kind) for at, (kind, value) in enumerate(columns)}
    arrays["month"] = pa.array(pd.Series(pd.PeriodIndex(["2024-02", None], freq="M")))
    parquet.write_table(pa.table({"id": [1, 2], **arrays}), tmp_path / "a.parquet")
    tool("joinbench-import", tmp_path / "a.parquet", tmp_path / "a.h5")
    for table in (tmp_path / "a.h5", self_join(tmp_path / "a.h5", tmp_path / "out.h5")):
        export(table, tmp_path / "b.parquet", "--force")
        before, after = (parquet.read_table(tmp_path / f"{name}.parquet") for name in "ab")
        assert after.schema.types == before.schema.types
        assert after.sort_by("id").to_pylist() == before.to_pylist()
        first = joinbench.read(table).sort_values("id").iloc[0]
        assert (first.month, first.c9) == (pd.Period("2024-02"), UUID(int=256))


def test_attributes_give_numbers_their_meaning(tmp_path):
    columns = {
        "packed": (np.int16([4, -9]), {"scale_factor": 0.5, "add_offset": 1.0, "_FillValue": -9}),
        "unsigned": (np.int8([-2, -1]), {"_Unsigned": "true", "valid_max": np.int8(-2)}),
        "missing": (np.array([1.5, 0.1], ">f4"), {"missing_value": 0.1}),
        "hours": ([1.5, np.nan], {"units": "hours since 2000-1-1 0:0:0 -01:00"}),
        "julian": ([0, 1], {"units": "days since 1582-10-04"}),
        "model": ([59, 60], {"units": "days since 2000-01-01", "calendar": "noleap"}),
        "colour": (np.array([5, 2], h5py.enum_dtype({"red": 5, "blue": 2})), {}),
    }
    with h5py.File(tmp_path / "t.h5", "w", track_order=True) as file:
        for name, (values, attributes) in columns.items():
            file.create_dataset(name, data=values).attrs.update(attributes)
    export(tmp_path / "t.h5", tmp_path / "t.csv")
    assert (tmp_path / "t.csv").read_text().splitlines()[1:] == [
        '3.0,254,1.5,2000-01-01 02:30:00.000000,1582-10-14,59,"red"',
        ',,,,1582-10-15,60,"blue"',
    ]
    assert list(joinbench.read(tmp_path / "t.h5").colour.cat.categories) == ["blue", "red"]


def test_long_strings_are_exported_a_few_at_a_time(tmp_path):
    from joinbench.stored.table import open_table

    lengths = [1] * 1000 + [6 << 20] * 5
    with h5py.File(tmp_path / "t.h5", "w") as file:
        file.create_dataset("s", data=[b"x" * n for n in lengths], dtype=h5py.string_dtype())
    with open_table(str(tmp_path / "t.h5"), None) as table:
        assert list(table.pieces()) == [(0, 1002), (1002, 1004), (1004, 1005)]


def test_nothing_is_replaced_or_left_by_mistake(tmp_path):
    table, file = tmp_path / "t.h5", tmp_path / "t.csv"
    with h5py.File(table, "w") as stored:
        stored["a/x"], stored["b/x"] = np.arange(50_000), np.array([b"\xff"])
    file.write_text("mine")
    (tmp_path / "link.csv").symlink_to(table)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for words, *arguments in [
        ("--force", f"{table}:/a", file),
        ("is the input", f"{table}:/a", tmp_path / "link.csv", "--force"),
        (".parquet or .csv", file, table, "--force"),
        ("/a, /b", table, file, "--force"),
        ("UTF-8", f"{table}:/b", file, "--force"),
    ]:
        done = export(*arguments, check=False)
        assert done.returncode and words in done.stderr and done.stderr.count("\n") == 1
    done = subprocess.run(
        [sys.executable, SCRIPTS / "joinbench-export", f"{table}:/a", file, "--force"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000)),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1 and "File too large" in done.stderr
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_stored_samples_are_read():
    assert values_of(joinbench.read(SAMPLES / "imported-typed-1.h5")) == TYPED_VALUES
    assert isinstance(joinbench.read(SAMPLES / "imported-1.h5").day[0], date)
    stored = read_table(SAMPLES / "result-1.h5")
    assert values_of(joinbench.read(SAMPLES / "result-1.h5")) == {
        name: [v.decode() if isinstance(v, bytes) else v for v in values]
        for name, values in stored.items()
    }


def test_a_sweep_is_a_row_for_each_whole_record(tmp_path):
    text = (SAMPLES / "sweep-1/runs.jsonl").read_text()
    (tmp_path / "runs.jsonl").write_text(text + text[:100])
    frame, records = joinbench.read_sweep(tmp_path), list(map(json.loads, text.splitlines()))
    assert list(frame["seconds.join.median"]) == [r["seconds"]["join"]["median"] for r in records]
    assert list(frame["plan.strategy"]) == [r["plan"]["strategy"] for r in records]


def test_importing_the_package_needs_no_library():
    subprocess.run([sys.executable, "-S", "-E", "-c", "import joinbench"], cwd=SCRIPTS, check=True)
