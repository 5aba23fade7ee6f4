"""Tables as h5py, pandas, PyTables, netCDF, MATLAB and Vaex save them: read right, or refused."""

import os
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
from harness import JOINBENCH, read_table, record, refusal, run

KEYS = [0, 1, 2]
TEXT = h5py.string_dtype()


@pytest.fixture(autouse=True)
def folder_with_keys(tmp_path, monkeypatch):
    """Each test works in a folder of its own, beside a dimension that has nothing but keys."""
    monkeypatch.chdir(tmp_path)
    save("keys.h5", key=KEYS)


@pytest.fixture
def pd():
    pytest.importorskip("tables")
    return pytest.importorskip("pandas")


def save(path, **columns):
    with h5py.File(path, "w", track_order=True) as file:
        for name, values in columns.items():
            file[name] = values


def carried(table, *options, key="key", ranks=1):
    """The table's columns after a left join that adds none, in the order of the key."""
    on = "key" if key == "key" else f"{key}=key"
    words = ["--on", on, "--how", "left", "--output", "out.h5", "--force", *options]
    run("run", table, "keys.h5", *words, ranks=ranks)
    columns = read_table("out.h5")
    columns.pop("key_dim" if key == "key" else "key", None)  # dim's, unless merged with fact's
    order = np.argsort(columns[key])
    return {name: [values[i] for i in order] for name, values in columns.items()}


def refused(table, *options):
    return refusal("run", table, "keys.h5", "--on", "key", *options)


def written_types():
    with h5py.File("out.h5") as file:
        return {name: item.dtype for name, item in file["result"].items() if name != "_valid"}


def written_text(name, attribute):
    with h5py.File("out.h5") as file:
        return np.bytes_(file["result"][name].attrs.get(attribute, "")).decode()


def written_times(name):
    """A column of the result in nanoseconds, by its `units`, in the order of the key."""
    unit, since, origin = written_text(name, "units").partition(" since ")
    code = {"days": "D", "hours": "h", "seconds": "s", "microseconds": "us", "nanoseconds": "ns"}
    columns = read_table("out.h5")
    ticks = np.array([columns[name][i] for i in np.argsort(columns["key"])], f"m8[{code[unit]}]")
    return ticks + (np.datetime64(origin, "ns") if since else np.timedelta64(0, "ns"))


def check_times(name, expected):
    """`expected` is an index, whose zone if any does not change the instants."""
    found = written_times(name)
    assert found.dtype.kind == expected.values.dtype.kind, name
    np.testing.assert_array_equal(found, expected.values, name)


def test_numbers_keep_their_values_and_types_in_either_byte_order():
    columns = {"key": np.array(KEYS, ">i2")}
    for order, label in (("<", "little"), (">", "big")):
        for code in ("i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"):
            limits = np.finfo(code) if code[0] == "f" else np.iinfo(code)
            columns[f"{label}_{code}"] = np.array([limits.min, 1, limits.max], order + code)
    save("t.h5", **columns)
    result = carried("t.h5", ranks=2)
    assert result == {name: values.tolist() for name, values in columns.items()}
    assert list(result) == list(columns)
    del columns["key"]
    assert all(written_types()[name] == v.dtype.newbyteorder("<") for name, v in columns.items())


def test_every_half_float_survives():
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    save("t.h5", key=np.arange(len(halves)), half=halves)
    assert carried("t.h5")["half"] == [None if np.isnan(x) else x for x in halves.tolist()]


def test_bools_and_enums_are_written_back_as_such():
    colours = {"red": -5, "dark green": 300, "blue": 7}
    colour = np.array([300, -5, 7], h5py.enum_dtype(colours, basetype=">i2"))
    save("t.h5", key=KEYS, flag=[True, False, True], colour=colour)
    assert carried("t.h5") == {"key": KEYS, "flag": [True, False, True], "colour": [300, -5, 7]}
    assert written_types()["flag"] == np.dtype(bool)
    assert h5py.check_enum_dtype(written_types()["colour"]) == colours


def test_strings_lose_their_declared_padding_only():
    save("t.h5", key=KEYS)
    stored = np.array([b"a\0b ", b"full", b"c   "])
    paddings = {
        "zero": h5py.h5t.STR_NULLPAD,
        "ended": h5py.h5t.STR_NULLTERM,
        "space": h5py.h5t.STR_SPACEPAD,
    }
    with h5py.File("t.h5", "a") as file:
        for name, padding in paddings.items():
            string = h5py.h5t.C_S1.copy()
            string.set_size(4)
            string.set_strpad(padding)
            dataset = h5py.h5d.create(file.id, name.encode(), string, h5py.h5s.create_simple((3,)))
            dataset.write(h5py.h5s.ALL, h5py.h5s.ALL, stored, string)
    result = carried("t.h5")
    assert result["zero"] == [b"a\0b ", b"full", b"c   "]
    assert result["ended"] == [b"a", b"full", b"c   "]
    assert result["space"] == [b"a\0b", b"full", b"c"]


@pytest.mark.parametrize("compression", [None, "gzip", "lzf"])
def test_records_with_variable_length_strings(compression):
    rows = 40_000
    types = [("a", TEXT), ("key", ">i4"), ("b", TEXT), ("one", "f4", (1,)), ("pair", "i1", (2,))]
    records = np.zeros(rows, types)
    records["key"] = np.arange(rows)
    records["a"] = ["é" * (i % 9) for i in range(rows)]
    records["b"] = ["long" * 20 if i == rows - 1 else str(i) for i in range(rows)]
    records["one"][:, 0] = np.arange(rows) / 2
    with h5py.File("t.h5", "w") as file:
        file.create_dataset("records", data=records, compression=compression)
    assert carried("t.h5:/records", ranks=2) == {
        "a": [text.encode() for text in records["a"]],
        "key": list(range(rows)),
        "b": [text.encode() for text in records["b"]],
        "one": [i / 2 for i in range(rows)],
    }


def test_variable_length_strings_in_unwritten_chunks_and_virtual_datasets():
    with h5py.File("t.h5", "w") as file:
        file["key"] = KEYS
        file.create_dataset("bare", (3,), TEXT, chunks=(1,))[1] = "abc"
        file.create_dataset("never", (3,), TEXT)
        file["whole"] = np.array(["a", "", "a longer one"], TEXT)
        layout = h5py.VirtualLayout((3,), TEXT)
        layout[:2] = h5py.VirtualSource(file["whole"])[1:]
        file.create_virtual_dataset("view", layout)
    result = carried("t.h5")
    assert result["bare"] == [b"", b"abc", b""]
    assert result["never"] == [b""] * 3
    assert result["view"] == [b"", b"a longer one", b""]


def test_unwritten_strings_with_a_fill_value_are_not_called_damaged():
    with h5py.File("t.h5", "w") as file:
        file["key"] = KEYS
        file.create_dataset("s", (3,), TEXT, chunks=(1,), fillvalue="none")[1] = "a"
    done = run("run", "t.h5", "keys.h5", "--on", "key", check=False)
    if done.returncode != 0:  # HDF5 1.10 to 2.1 fail on a file that is open for reading
        assert "never written" in done.stderr and "damaged" not in done.stderr
        with h5py.File("t.h5", "r+") as file:
            file["s"][:] = file["s"][:]
    assert carried("t.h5")["s"] == [b"none", b"a", b"none"]


def test_fill_values_and_masks_make_nulls():
    top = 2**64 - 1
    columns = {
        "small": (np.array([0, 25, 255], "u1"), -999, [0, 25, 255]),
        "large": (np.array([top - 1, top, 0], "u8"), np.uint64(top - 1), [None, top, 0]),
        "real": (np.array([1e20, 2, 3], ">f4"), 1e20, [None, 2, None]),
        "fixed": (np.array([b"NA", b"NAB", b"x"]), "NA", [None, b"NAB", None]),
        "text": (np.array(["", "-", "--"], TEXT), "-", [b"", None, b"--"]),
    }
    save("t.h5", key=KEYS, **{name: values for name, (values, _, _) in columns.items()})
    with h5py.File("t.h5", "a") as file:
        for name, (_, fill, _) in columns.items():
            file[name].attrs["_FillValue"] = fill
        file["_valid/real"] = file["_valid/fixed"] = np.array([1, 9, 0], "u1")
    expected = {name: values for name, (_, _, values) in columns.items()}
    assert carried("t.h5") == {"key": KEYS, **expected}
    with h5py.File("out.h5") as file:
        assert sorted(file["result/large"]) == [0, 0, top]


def test_columns_are_in_name_order_where_creation_order_is_not_tracked():
    with h5py.File("t.h5", "w", track_order=False) as file:
        file["z"] = file["key"] = file["a"] = KEYS
    assert list(carried("t.h5")) == ["a", "key", "z"]


def test_matlab_struct():
    save("t.h5", key=[[0.0, 1.0, 2.0]], ok=np.array([[1], [0], [1]], "u1"), none=[0, 0])
    with h5py.File("t.h5", "a") as file:
        file["title"] = np.array([[104], [105]], "u2")
        file["#refs#/a"] = [0, 0]
        for name, matlab_class in {"ok": "logical", "none": "double", "title": "char"}.items():
            file[name].attrs["MATLAB_class"] = np.bytes_(matlab_class)
        file["none"].attrs["MATLAB_empty"] = np.uint8(1)
    assert carried("t.h5") == {"key": KEYS, "ok": [True, False, True]}
    assert written_types()["ok"] == np.dtype(bool)


@pytest.mark.parametrize("keys", [KEYS, [1]])
def test_matlab_scalar_is_a_column_only_in_a_table_of_one_row(keys):
    save("t.h5", key=[keys], rate=[[0.5]])
    with h5py.File("t.h5", "a") as file:
        file["key"].attrs["MATLAB_class"] = file["rate"].attrs["MATLAB_class"] = np.bytes_("double")
    assert carried("t.h5") == {"key": keys, **({} if keys == KEYS else {"rate": [0.5]})}


def test_a_bitfield_is_a_bool_only_in_pytables():
    save("t.h5", key=KEYS)
    with h5py.File("t.h5", "a") as file:
        bits = h5py.h5d.create(file.id, b"bits", h5py.h5t.STD_B8LE, h5py.h5s.create_simple((3,)))
        bits.write(h5py.h5s.ALL, h5py.h5s.ALL, np.array([0, 6, 255], "u1"), h5py.h5t.STD_B8LE)
    assert carried("t.h5")["bits"] == [0, 6, 255]


def test_pytables_bools_and_times():
    tables = pytest.importorskip("tables")
    columns = {
        "key": tables.Int8Col(pos=0),
        "ok": tables.BoolCol(pos=1),
        "at": tables.Time32Col(pos=2),
    }
    with tables.open_file("t.h5", "w") as file:
        file.create_table("/", "t", columns).append([(0, True, -5), (1, False, 86400)])
    assert carried("t.h5:/t") == {"key": [0, 1], "ok": [True, False], "at": [-5, 86400]}
    assert written_types()["ok"] == np.dtype(bool)
    assert written_times("at").tolist() == np.array([-5, 86400], "M8[s]").astype("M8[ns]").tolist()


def test_the_only_table_of_a_file_needs_no_path():
    save("t.h5", version=3, **{"shop/orders/key": KEYS, "shop/orders/_valid/key": np.ones(3, "u1")})
    assert carried("t.h5", ranks=2) == {"key": KEYS}
    assert "has no columns in /shop;" in refused("t.h5:/shop")
    assert record("run", "out.h5", "keys.h5", "--on", "key")["result"]["rows"] == 3


def save_decimals(unscaled, scale):
    shown = [int(u) / 10**scale if scale else u for u in unscaled]
    save("t.h5", key=np.arange(len(shown)), price=shown, **{"_exact/price": unscaled})
    with h5py.File("t.h5", "a") as file:
        file["_exact/price"].attrs.update(precision=18, scale=scale)


@pytest.mark.parametrize("scale", [0, 2, 18])
def test_decimals_are_read_exactly_and_refused_once_edited(scale):
    random = np.random.default_rng(scale)
    unscaled = random.integers(-(10**18), 10**18, 70_000) // 10 ** random.integers(0, 18, 70_000)
    save_decimals(unscaled, scale)
    carried("t.h5")
    with h5py.File("out.h5") as file:
        assert (file["result/_exact/price"][()] == unscaled[file["result/key"][()]]).all()
    with h5py.File("t.h5", "a") as file:
        file["price"][69_000] = 2 * file["price"][69_000] + 1
    message = refusal("run", "t.h5", "keys.h5", "--on", "key", ranks=2)
    assert all(words in message for words in ("'price'", "row 69000", "/_exact/price", "delete"))
    assert carried("t.h5", "--fact-select", "key")["key"] == list(range(70_000))


def test_null_decimals_and_other_edits():
    save_decimals([150, 0, 7], 2)
    with h5py.File("t.h5", "a") as file:
        file["price"][1:] = np.nan
    assert "row 2 disagrees" in refused("t.h5")
    with h5py.File("t.h5", "a") as file:
        file["_valid/price"] = np.array([1, 1, 0], "u1")
    assert carried("t.h5")["price"] == [1.5, None, None]
    with h5py.File("t.h5", "a") as file:
        del file["price"]
        file["price"] = [1, 2, 3]
    assert "differs in length or type" in refused("t.h5")


def test_an_ordinary_column_named_like_the_exact_values():
    save("t.h5", key=KEYS, _exact=[4, 5, 6])
    assert [4, 5, 6] in carried("t.h5").values()


def test_vaex_strings_and_bitmaps_across_ranks():
    words = [None if i % 3 == 0 else b"x" * (i % 5) for i in range(21)]
    with h5py.File("t.h5", "w") as file:
        columns = file.create_group("table/columns")
        columns.attrs["column_order"] = "word,key"
        columns["key/data"] = np.arange(21)
        columns["word/data"] = np.frombuffer(b"".join(w or b"" for w in words), "S1")
        columns["word/indices"] = np.cumsum([0] + [len(w or b"") for w in words], dtype="i4")
        columns["word/null_bitmap"] = np.packbits([w is not None for w in words], bitorder="little")
    result = carried("t.h5:/table", ranks=2)
    assert list(result.items()) == [("word", words), ("key", list(range(21)))]
    with h5py.File("t.h5", "a") as file:
        file["table/columns/word/indices"][5] = 1000
    assert "offsets" in refused("t.h5:/table")


@pytest.mark.parametrize("layout", ["fixed", "table"])
class TestPandas:
    def test_types_and_order(self, pd, layout):
        columns = {
            "x": [0.5, np.nan, 2],
            "é€\\🙂": [7, 8, 9],
            "ok": [True, False, True],
            "key": KEYS,
        }
        frame = pd.DataFrame(columns, index=[5, 6, 7])
        frame["when"] = np.array([10, "NaT", 30], "datetime64[ns]")
        frame.to_hdf("t.h5", key="t", format=layout, complevel=1)
        expected = {**columns, "x": [0.5, None, 2], "when": [10, None, 30]}
        assert list(carried("t.h5:/t").items()) == list(expected.items())
        assert written_types()["ok"] == np.dtype(bool)

    def test_integer_names(self, pd, layout):
        pd.DataFrame({10: KEYS, 2: [4, 5, 6]}).to_hdf("t.h5", key="t", format=layout)
        assert carried("t.h5:/t", key="10") == {"10": KEYS, "2": [4, 5, 6]}

    def test_levels_of_a_multiindex(self, pd, layout):
        frame = pd.DataFrame({"key": KEYS, "town": ["oslo", None, "bern"], "v": [1, 2, 3]})
        frame.set_index(["key", "town"]).to_hdf("t.h5", key="t", format=layout)
        assert carried("t.h5:/t") == {"key": KEYS, "town": [b"oslo", None, b"bern"], "v": [1, 2, 3]}

    def test_named_time_index_with_a_zone(self, pd, layout):
        index = pd.date_range("1970-01-01", periods=3, tz="UTC", name="day")
        pd.DataFrame({"key": KEYS}, index=index).to_hdf("t.h5", key="t", format=layout)
        assert carried("t.h5:/t") == {"day": index.asi8.tolist(), "key": KEYS}

    def test_times_keep_their_units_and_zones(self, pd, layout):
        when = pd.to_datetime(["1969-07-20 20:17", None, "2020-01-03 00:00"])
        took = pd.to_timedelta([-1, None, 3], "s")
        times = {"when": when, "took": took, "oslo": when.tz_localize("Europe/Oslo")}
        times["utc"] = when.tz_localize("UTC")
        index = when.tz_localize("Asia/Tokyo").rename("index_time")
        pd.DataFrame({"key": KEYS, **times}, index).to_hdf("t.h5", key="t", format=layout)
        carried("t.h5")
        for name, values in {**times, "index_time": index}.items():
            check_times(name, values)
            assert written_text(name, "time_zone") == str(getattr(values, "tz", None) or "")
        levels = pd.MultiIndex.from_arrays([when, took], names=["when", "took"])
        pd.DataFrame({"key": KEYS}, levels).to_hdf("t.h5", key="t", format=layout)
        carried("t.h5")
        check_times("when", when)
        check_times("took", took)

    @pytest.mark.parametrize("frequency", ["D", "2s", "M", "Q", "Y"])
    def test_periods_are_their_starts(self, pd, layout, frequency):
        index = pd.PeriodIndex(["1931-05-04", None, "2024-12-31"], freq=frequency, name="p")
        pd.DataFrame({"key": KEYS}, index).to_hdf("t.h5", key="t", format=layout)
        carried("t.h5")
        check_times("p", index.start_time)

    @pytest.mark.parametrize("frequency", ["W", "Q-MAR"])
    def test_other_periods_are_left_to_the_importer(self, pd, layout, frequency):
        index = pd.period_range("2024-01-01", periods=3, freq=frequency, name="p")
        pd.DataFrame({"key": KEYS}, index).to_hdf("t.h5", key="t", format=layout)
        assert all(word in refused("t.h5") for word in ("'p'", "periods", "joinbench-import"))

    def test_indexes_of_dates_and_of_business_days(self, pd, layout):
        workdays = pd.offsets.CustomBusinessDay(holidays=["1970-01-02"])
        days = pd.date_range("1969-12-31", periods=3, freq=workdays, name="day")
        for index in (days, pd.Index(days.date, name="day")):
            pd.DataFrame({"key": KEYS}, index).to_hdf("t.h5", key="t", format=layout)
            carried("t.h5")
            check_times("day", days)

    def test_encodings(self, pd, layout):
        towns = ["Tromsø", "Bern", "ÿÿÿÿÿÿ"]
        frame = pd.DataFrame({"key": KEYS, "größe": KEYS}, pd.Index(towns, name="town"))
        frame.to_hdf("t.h5", key="t", format=layout, encoding="latin-1")
        assert carried("t.h5") == {"town": [t.encode() for t in towns], "key": KEYS, "größe": KEYS}
        frame[["key"]].to_hdf("t.h5", key="t", format=layout, encoding="cp1252")
        assert all(word in refused("t.h5") for word in ("'town'", "cp1252", "joinbench-import"))

    def test_index_named_after_a_column(self, pd, layout):
        frame = pd.DataFrame({"v": [1, 2, 3], "key": KEYS}).set_index("key", drop=False)
        frame.to_hdf("t.h5", key="t", format=layout)
        assert list(carried("t.h5:/t").items()) == [("v", [1, 2, 3]), ("key", KEYS)]

    def test_series(self, pd, layout):
        series = pd.Series([4, 5, 6], pd.Index(KEYS, name="key"), name="v")
        series.to_hdf("t.h5", key="t", format=layout)
        assert carried("t.h5:/t") == {"key": KEYS, "v": [4, 5, 6]}


@pytest.mark.parametrize("data_columns", [None, True])
def test_pandas_categories_and_missing_strings(pd, data_columns):
    frame = pd.DataFrame({"key": KEYS[::-1], "town": ["b", None, "a"], "rate": [0.5, 2, None]})
    frame = frame.astype("category").assign(note=["nan", None, ""])
    frame.to_hdf("t.h5", key="t", format="table", nan_rep="?", data_columns=data_columns)
    assert carried("t.h5:/t") == {
        "key": KEYS,
        "town": [b"a", None, b"b"],
        "rate": [None, 2, 0.5],
        "note": [b"", None, b"nan"],
    }


def test_pandas_categories_of_times_and_of_latin_1_text(pd):
    when = pd.to_datetime(["2020-01-03", None, "1950-01-01"]).tz_localize("Europe/Oslo")
    took = pd.to_timedelta([5, 1, None], "s")
    frame = pd.DataFrame({"when": when, "took": took, "town": ["é", None, "a"]}).astype("category")
    frame.assign(key=KEYS).to_hdf("t.h5", key="t", format="table", encoding="latin-1")
    assert carried("t.h5")["town"] == ["é".encode(), None, b"a"]
    check_times("when", when)
    check_times("took", took)


def test_vaex_times():
    times = np.array(["2020-01-03", "NaT", "1950-01-01"], "M8[us]")
    save("t.h5", **{"table/columns/key/data": KEYS, "table/columns/at/data": times.view("i8")})
    with h5py.File("t.h5", "a") as file:
        file["table"].attrs["type"] = "table"
        file["table/columns/at/data"].attrs["dtype"] = str(times.dtype)
    carried("t.h5")
    np.testing.assert_array_equal(written_times("at"), times)


@pytest.mark.filterwarnings("ignore:(?s).*pickle")
def test_pandas_empty_frame_keeps_its_types(pd):
    types = {"key": "i8", "small": "i2", "real": "f4", "ok": "bool"}
    frame = pd.DataFrame({name: np.array([], code) for name, code in {**types, "s": "O"}.items()})
    frame.to_hdf("t.h5", key="t")
    assert carried("t.h5:/t") == {name: [] for name in frame}
    assert written_types() == {**types, "s": "S1"}


@pytest.mark.filterwarnings("ignore:(?s).*pickle")
def test_pickled_column_is_refused_only_when_chosen(pd):
    pd.DataFrame({"key": KEYS, "town": list("abc"), "v": KEYS}).to_hdf("t.h5", key="t")
    message = refused("t.h5:/t")
    assert all(word in message for word in ("'town'", "--fact-select", "joinbench-import"))
    assert carried("t.h5:/t", "--fact-select", "v") == {"key": KEYS, "v": KEYS}


UNREADABLE = {
    "long doubles": np.zeros(3, np.longdouble),
    "complex": np.zeros(3, complex),
    "limit is 16": np.zeros(3, "S17000000"),
    "17,000,000 bytes": np.array(["", "x" * 17_000_000, ""], TEXT),
    "gone.h5": h5py.ExternalLink("gone.h5", "/column"),
}


@pytest.mark.parametrize("cause", UNREADABLE)
def test_unreadable_column_is_refused_only_when_chosen(cause):
    save("t.h5", key=KEYS, odd=UNREADABLE[cause], v=KEYS)
    message = refused("t.h5")
    assert all(word in message for word in ("'odd'", cause, "--fact-select"))
    assert carried("t.h5", "--fact-select", "v") == {"key": KEYS, "v": KEYS}


def test_what_is_no_column_is_skipped_with_one_notice_and_refused_when_named():
    save("t.h5", key=KEYS, version=3, grid=np.eye(3), lost=h5py.SoftLink("/nowhere"))
    lines = run("run", "t.h5", "keys.h5", "--on", "key", ranks=2).stderr.splitlines()
    (notice,) = [line for line in lines if "skipping" in line]
    assert all(name in notice for name in ("'version'", "'grid'", "'lost'"))
    selected = run("run", "t.h5", "keys.h5", "--on", "key", "--fact-select", "key")
    assert "skipping" not in selected.stderr
    assert "3 x 3 matrix" in refused("t.h5", "--fact-select", "grid")


def test_unknown_names_list_those_that_exist():
    save("t.h5", **{"shop/orders/key": KEYS, "shop/orders/amount": KEYS})
    with h5py.File("t.h5", "a") as file:
        file["people"] = np.zeros(2, [("key", "i8")])
    for table in ("t.h5", "t.h5:/shop/order", "t.h5:/shop/orders/key"):
        assert "/shop/orders, /people" in refused(table)
    message = refused("t.h5:/shop/orders", "--fact-select", "price")
    assert all(name in message for name in ("price", "key", "amount"))


def test_columns_and_masks_of_unequal_length_are_refused():
    save("t.h5", key=KEYS, short=[1, 2])
    assert "'key' has 3 rows and 'short' has 2" in refused("t.h5")
    save("t.h5", key=KEYS, **{"_valid/key": np.ones(2, "u1")})
    assert "_valid/key" in refused("t.h5")


@pytest.mark.parametrize(("rows", "cause"), [(2**50, "limit"), (5 * 10**9, "never written")])
def test_absurd_shapes_are_refused(rows, cause):
    with h5py.File("t.h5", "w") as file:
        file.create_dataset("key", (rows,), "i8", chunks=(1024,))[:3] = KEYS
    assert cause in refused("t.h5")


def test_limits_on_columns_and_row_width():
    with h5py.File("t.h5", "w") as file:
        file["many/key"] = file["wide/key"] = KEYS
        for i in range(4096):
            file[f"many/c{i}"] = file["many/key"]
        file["wide/s"] = np.array([b"s" * 1000] * 3)
        for i in range(1100):
            file[f"wide/s{i}"] = file["wide/s"]
    assert "4,096 columns" in refused("t.h5:/many")
    assert "1 MiB a row" in refused("t.h5:/wide")


def test_file_names_with_colons():
    os.mkdir("12:")
    save("12:/at 10:30.h5", key=KEYS, **{"a:b/key": [1]})
    assert record("run", "12:/at 10:30.h5", "keys.h5", "--on", "key")["result"]["rows"] == 3
    assert carried("12:/at 10:30.h5:/a:b/") == {"key": [1]}


@pytest.mark.parametrize("output", ["at 10:30.h5", "nfs:/out.h5"])
def test_output_names_with_colons(output):
    os.mkdir("nfs:")
    run("run", "keys.h5", "keys.h5", "--on", "key", "--output", output, ranks=2)
    assert sorted(read_table(output)["key"]) == KEYS
    assert {str(path) for path in Path().rglob("*")} == {"keys.h5", "nfs:", output}


def test_parts_of_a_virtual_dataset_are_inputs_and_must_exist():
    os.mkdir("data")
    layout = h5py.VirtualLayout((3,), "i8")
    for row in KEYS:
        save(f"data/part{row}.h5", key=[row])
        layout[row : row + 1] = h5py.VirtualSource(f"part{row}.h5", "key", (1,))
    with h5py.File("data/t.h5", "w") as file:
        file.create_virtual_dataset("key", layout)
    assert carried("data/t.h5", ranks=2) == {"key": KEYS}
    assert "input" in refused("data/t.h5", "--output", "data/part1.h5", "--force")
    save("data/part2.h5", other=[2])
    assert "part2.h5" in refused("data/t.h5")
    os.remove("data/part1.h5")
    assert "part1.h5 is missing" in refused("data/t.h5")


def test_target_of_an_external_link_is_an_input():
    save("far.h5", values=[4, 5, 6])
    save("t.h5", key=KEYS, v=h5py.ExternalLink("far.h5", "/values"))
    assert carried("t.h5") == {"key": KEYS, "v": [4, 5, 6]}
    assert "input" in refused("t.h5", "--output", "far.h5", "--force")


def test_damaged_chunk_is_one_error_and_leaves_no_output():
    with h5py.File("t.h5", "w") as file:
        key = file.create_dataset("key", data=np.arange(100), chunks=(50,), compression="gzip")
        key.id.write_direct_chunk((50,), b"not gzip")
    message = refusal("run", "t.h5", "keys.h5", "--on", "key", "--output", "out.h5", ranks=2)
    assert "'key'" in message
    assert "HDF5-DIAG" not in message
    assert sorted(os.listdir()) == ["keys.h5", "t.h5"]


def save_kind(kind):
    """A table of 12 columns, in table.h5 and perhaps part.h5."""
    columns = {name: np.arange(60) for name in ["key", *"abcdefghijk"]}
    save("part.h5", **columns)
    with h5py.File("table.h5", "w") as file:
        for name, values in columns.items():
            if kind == "virtual":
                layout = h5py.VirtualLayout((60,), values.dtype)
                layout[:] = h5py.VirtualSource("part.h5", name, (60,))
                file.create_virtual_dataset(name, layout)
            elif kind == "linked":
                file[name] = h5py.ExternalLink("part.h5", name)
            else:
                file.create_dataset(name, data=values, compression="gzip").attrs["units"] = "m"


@pytest.mark.parametrize("kind", ["compressed", "virtual", "linked"])
def test_rank_0_alone_reads_the_metadata(kind):
    save_kind(kind)
    counter = JOINBENCH.parent / "tests" / "libcount_reads.so"

    def reads_by_rank(ranks):
        log = Path(f"reads-{ranks}")
        wrapper = ("env", f"LD_PRELOAD={counter}", f"COUNT_READS={log}")
        run("explain", "table.h5", "keys.h5", "--on", "key", ranks=ranks, wrapper=wrapper)
        return Counter(log.read_text().split())

    two, five = reads_by_rank(2), reads_by_rank(5)
    assert two == five and list(five) == ["0"] and five["0"] > 12
    assert carried("table.h5", ranks=3)["k"] == list(range(60))


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"key": [7, 1, 2]}, None),
        ({"key": [0, 1]}, "the ranks see different tables"),
        ({"other": KEYS}, "no column 'key'"),
        (None, "cannot open table.h5"),
    ],
)
def test_a_rank_that_sees_another_file_reads_it_for_itself(columns, message):
    for rank in "01":
        os.mkdir(rank)
    save("0/table.h5", key=KEYS)
    if columns:
        save("1/table.h5", **columns)
    wrapper = ("sh", "-c", 'cd "$OMPI_COMM_WORLD_RANK" && exec "$@"', "sh")
    join = ("run", "table.h5", "../keys.h5", "--on", "key")
    if message:
        assert message in refusal(*join, ranks=2, wrapper=wrapper)
    else:
        assert record(*join, ranks=2, wrapper=wrapper)["result"]["rows"] == 3
