"""joinbench-import: decimals, long text, spelt dates, pandas' times, and Parquet in parts."""

import gzip
from datetime import date, datetime
from decimal import Decimal

import h5py
import numpy as np
import pandas as pd
import pytest
from test_import import ROOT, convert, csv, imported, refused  # noqa: F401

# ruff: noqa: F811 (the fixture csv)
DAY = 86_400_000_000


@pytest.fixture
def pa():
    return pytest.importorskip("pyarrow", reason="pyarrow is not installed; Debian has none")


@pytest.fixture
def save(pa, tmp_path):
    def write(name, columns, **options):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        parquet = pytest.importorskip("pyarrow.parquet")
        parquet.write_table(pa.table(columns), tmp_path / name, **options)
        return tmp_path / name

    return write


def test_only_numbers_that_a_float_would_damage_become_decimals(csv, tmp_path):
    rows = ["a,printed,_exact", "20250106093000.0031,0.10000000000000001,1", f"-2,{0.1:.18e},2"]
    table, _ = imported(csv("\n".join(rows)))
    assert table == {"a": [20250106093000.0031, -2], "printed": [0.1, 0.1], "_exact_2": [1, 2]}
    with h5py.File(tmp_path / "imported.h5") as file:
        assert list(file["_exact"]) == ["a"]
        assert file["_exact/a"][:].tolist() == [202501060930000031, -20000]
        assert dict(file["_exact/a"].attrs) == {"precision": 18, "scale": 4}
    for number in ("0.33333333333333333333", "1e-400"):
        source = csv(f"a\n{number}\n")
        assert "--text 'a'" in refused(source, tmp_path / "t.h5")
        assert imported(source, "--float", "a")[0] == {"a": [float(number)]}


def test_one_long_string_does_not_pad_the_others(csv, tmp_path):
    long = "x" * 2**24
    table, _ = imported(csv("a,b\n" + "s,t\n" * 1000 + f",u\n{long},v\n"))
    assert table["a"] == [b"s"] * 1000 + [None, long.encode()]
    assert (tmp_path / "imported.h5").stat().st_size < 1.1 * len(long)


@pytest.mark.parametrize(
    ("content", "names"),
    [("name\na;b\nc;d\n", ["name"]), ("a,b;c,d\n1,2;3,4\n", ["a", "b;c", "d"])],
)
def test_a_semicolon_in_a_comma_file_splits_nothing(csv, content, names):
    assert list(imported(csv(content))[0]) == names


def test_date_formats(csv):
    source = csv(
        "a;b;id;odd\n02.01.1970;3/1/1970 00:00;19700102;02.01.1970\n;04.01.1970;197013;x\n"
    )
    formats = ("%d.%m.%Y", "%d/%m/%Y %H:%M", "%Y%m%d")
    table, notices = imported(source, *(f"--date-format={spelling}" for spelling in formats))
    assert table == {
        "a": [1, None],
        "b": [2 * DAY, 3 * DAY],
        "id": [19700102, 197013],
        "odd": [b"02.01.1970", b"x"],
    }
    assert "'x' on line 3" in notices


def test_damaged_files_are_named_and_escape_codes_spelt_out(csv, tmp_path):
    source, table = csv("\x1b[2Ja,b\n1,2\n"), tmp_path / "t.h5"
    assert "\\x1b[2Ja" in convert(source, table).stdout
    assert "\\x1b[2Ja" in refused(source, table, "--force", "--columns", "c")
    table.write_bytes(table.read_bytes()[:600])
    assert str(table) in refused(source, f"{table}:/more")
    cut = csv(gzip.compress(b"a\n" + b"1\n" * 99)[:-9], "cut.csv.gz")
    assert f"cannot read {cut}" in refused(cut, tmp_path / "u.h5")


DAYS = pd.to_datetime(["1970-01-02", "1970-01-05"])
MONTHS = pd.PeriodIndex(["1970-02", None], freq="M")
FRAMES = {
    "levels": ({}, pd.MultiIndex.from_arrays([DAYS, [1, 2]], names=["t", "n"]), [DAY, 4 * DAY]),
    "spans": ({}, pd.to_timedelta(["1D", None]).rename("t"), [DAY, None]),
    "periods": ({}, MONTHS.rename("t"), [31 * DAY, None]),
    "dates": ({}, pd.Index([date(1970, 1, 2), date(1970, 1, 5)], name="t"), [1, 4]),
    "business": (
        {},
        pd.date_range("1970-01-02", periods=2, freq=pd.offsets.CustomBusinessDay(), name="t"),
        [DAY, 4 * DAY],
    ),
    "latin": ({"t": ["Zoë", "é"]}, None, ["Zoë".encode(), "é".encode()]),
    "categories": ({"t": pd.Categorical(DAYS[::-1])}, None, [4 * DAY, DAY]),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("case", "layout"),
    [(case, "table") for case in FRAMES] + [(case, "fixed") for case in list(FRAMES)[:5]],
)
def test_pandas_stores_that_the_engine_leaves_to_the_importer(tmp_path, case, layout):
    columns, index, expected = FRAMES[case]
    frame = pd.DataFrame({"v": [1, 2], **columns}, index)
    frame.to_hdf(tmp_path / "s.h5", key="k", format=layout, encoding="latin-1")
    assert imported(tmp_path / "s.h5")[0]["t"] == expected


def test_parts_with_hive_partitions(save, tmp_path):
    save("t/day=1970-01-02/m=01/town=a%2Fb/part.10.parquet", {"x": [2], "late": ["v"]})
    save("t/day=1970-01-02/m=01/town=a%2Fb/part.9.parquet", {"x": np.int32([1])})
    save(f"t/day=__HIVE_DEFAULT_PARTITION__/m={2**40}/town=7/part.0.parquet", {"x": [3]})
    for name in ("_SUCCESS", ".part.crc"):
        (tmp_path / "t" / name).write_text("no Parquet")
    expected = {
        "x": [1, 2, 3],
        "late": [None, b"v", None],
        "day": [1, 1, None],
        "m": [1, 1, 2**40],
        "town": [b"a/b", b"a/b", b"7"],
    }
    assert imported(tmp_path / "t")[0] == expected
    convert(tmp_path / "t/*", tmp_path / "all.h5", "--text", "m")
    with h5py.File(tmp_path / "all.h5") as file:
        assert file["m"][:2].tolist() == [b"01", b"01"]
    assert "inside the source" in refused(tmp_path / "t", tmp_path / "t/t.h5")
    (tmp_path / "t/cut.parquet").write_text("PAR1")
    assert "cut.parquet" in refused(tmp_path / "t", tmp_path / "t.h5")
    (tmp_path / "t/_delta_log").mkdir()
    assert "Delta Lake" in refused(tmp_path / "t", tmp_path / "t.h5")


def test_int96_is_neither_rounded_nor_wrapped(pa, save, tmp_path):
    columns = {"far": [datetime(9999, 1, 1)], "fine": pa.array([-1001], pa.timestamp("ns"))}
    source = save("t.parquet", columns, use_deprecated_int96_timestamps=True, store_schema=False)
    assert "--time-unit ns" in refused(source, tmp_path / "t.h5")
    assert "overflow" in refused(source, tmp_path / "t.h5", "--time-unit=ns")
    assert imported(source, "--columns=fine", "--time-unit=ns")[0] == {"fine": [-1001]}
    assert imported(source, "--columns=far")[0] == {"far": [2932532 * DAY]}


def test_a_named_range_index_is_a_column(save):
    source = save(
        "t.parquet",
        pd.DataFrame({"x": [1, 2]}, pd.RangeIndex(9, 3, -3, name="id")),
        row_group_size=1,
    )
    assert imported(source)[0] == {"x": [1, 2], "id": [9, 6]}


def test_what_cannot_be_stored_names_its_option(pa, save, tmp_path):
    wide = pa.array([Decimal("1234567890.123456789")], pa.decimal128(38, 10))
    source = save("t.parquet", {"wide": wide, "raw": [b"\1\0"]})
    assert "--text 'wide'" in refused(source, tmp_path / "t.h5")
    assert "--hex 'raw'" in refused(source, tmp_path / "t.h5", "--text=wide")
    table, _ = imported(source, "--text=wide", "--hex=raw")
    assert table == {"wide": [b"1234567890.1234567890"], "raw": [b"0100"]}


def test_a_long_value_that_repeats_is_decoded_a_few_rows_at_a_time(pa, save, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from joinbench.importer.parquet_parts import Part, batches

    codes = pa.array([None] + [0] * 99 + [1] * 900, pa.int32())
    column = pa.DictionaryArray.from_arrays(codes, ["a", "x" * 2**20])
    part = Part(str(save("t.parquet", {"s": column}, store_schema=False)))
    with part.open("us", part.long_dictionaries(["s"])) as file:
        sizes = [len(batch) for batch in batches(file, ["s"])]
    assert sum(sizes) == 1000
    assert max(sizes[1:]) <= 16
