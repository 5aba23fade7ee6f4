"""netCDF files give the values and nulls that the netCDF4 library reads from them."""

import h5py
import numpy as np
import pytest
from harness import record, refusal, run
from test_layouts import KEYS, carried, folder_with_keys, refused, save  # noqa: F401

netcdf = pytest.importorskip("netCDF4")
pytestmark = pytest.mark.filterwarnings("ignore:(?s).*(valid_|missing_value|cast)")

TYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def create(rows, unlimited=False, **options):
    file = netcdf.Dataset("t.nc", "w", **options)
    file.createDimension("row", None if unlimited else rows)
    file.createVariable("key", "i4", "row")[:] = np.arange(rows)
    return file


def add(file, name, code, values, dimensions="row", fill_value=None, **attributes):
    """Stores the values as they are, whatever the attributes say."""
    variable = file.createVariable(name, code, dimensions, fill_value=fill_value)
    variable.set_auto_maskandscale(False)
    variable[: len(values)] = values
    variable.setncatts(attributes)


def as_netcdf_reads():
    with netcdf.Dataset("t.nc") as file:
        columns = {name: variable[:].tolist() for name, variable in file.variables.items()}
    return {n: [v.encode() if isinstance(v, str) else v for v in c] for n, c in columns.items()}


@pytest.mark.parametrize("code", TYPES)
def test_null_numbers(code):
    usual = netcdf.default_fillvals[code]
    values = np.array([0, 1, 5, 6, 7, 100, 101, usual], code)
    number = np.dtype(code).type
    marks = {
        "bare": {},
        "unfilled": {"fill_value": False},
        "filled": {"fill_value": 5},
        "missing": {"missing_value": number(6)},
        "list": {"missing_value": np.array([1, 7, 100], code), "fill_value": 0},
        "range": {"valid_range": np.array([1, 100], code), "valid_min": number(7)},
        "least": {"valid_min": number(5), "fill_value": 7},
        "most": {"valid_max": number(6)},
        "unfit": {"valid_min": 1.1},
    }
    with create(len(values)) as file:
        for name, attributes in marks.items():
            add(file, name, code, values, **attributes)
    assert carried("t.nc") == as_netcdf_reads()


def test_unsigned():
    with create(5, format="NETCDF4_CLASSIC") as file:
        for code in ("i1", "i2", "i4"):
            values = np.array([0, 9, -1, -2, netcdf.default_fillvals[code]], code)
            add(file, f"bare_{code}", code, values, _Unsigned="true")
            add(file, f"fill_{code}", code, values, fill_value=-1, _Unsigned="true")
            bounds = np.array([1, -2], code)
            add(
                file,
                f"range_{code}",
                code,
                values,
                fill_value=0,
                _Unsigned="true",
                valid_range=bounds,
            )
    assert carried("t.nc") == as_netcdf_reads()


def test_unsigned_false():
    with create(3) as file:
        add(file, "v", "i1", [0, -1, 5], _Unsigned="false")
    assert carried("t.nc")["v"] == [0, -1, 5]


def test_default_fills_and_dimensions_mean_nothing_in_h5py_files():
    fills = {code: np.array([netcdf.default_fillvals[code]] * 3, code) for code in TYPES}
    save("t.h5", key=KEYS, other=KEYS, **fills)
    with h5py.File("t.h5", "a") as file:
        file["key"].make_scale()
        file["other"].make_scale()
        for code in TYPES:
            file[code].dims[0].attach_scale(file["other"])
    assert carried("t.h5") == {"key": KEYS, "other": KEYS} | {
        c: v.tolist() for c, v in fills.items()
    }


def test_packed_values_are_masked_as_stored_and_keep_their_attributes():
    packing = {"scale_factor": np.float32(0.5), "add_offset": np.float32(200)}
    with create(3) as file:
        add(file, "t", "i2", [-4, 9, 400], valid_max=np.int16(300), units="K", **packing)
        add(file, "old", "i2", [-4, 9, 400], **packing)
    with h5py.File("t.nc", "a") as file:
        file["old"].attrs["valid_range"] = np.array([150, 400], "f4")
    assert carried("t.nc") == {"key": KEYS, "t": [-4, 9, None], "old": [-4, 9, 400]}
    with h5py.File("out.h5") as file:
        assert {name: file["result/t"].attrs[name] for name in packing} == packing
    for table in ("t.nc", "out.h5"):
        passed = record("run", table, "keys.h5", "--on", "key", "--fact-filter", "t=204.5")
        assert passed["result"]["rows"] == 1


@pytest.mark.parametrize("length", [7, 300])
def test_character_arrays(length):
    words = ["", "Tromsø", "x" * length]
    with create(3) as file:
        file.createDimension("letter", length)
        for name, encoding in {"utf": "utf-8", "latin": "iso-8859-1"}.items():
            letters = np.array([w.encode(encoding) for w in words], f"S{length}").view("S1")
            add(file, name, "S1", letters.reshape(3, -1), ("row", "letter"), _Encoding=encoding)
        add(file, "starred", "S1", [[b"a"] * length], ("row", "letter"), fill_value=b"*")
        add(file, "flag", "S1", np.array([b"y", b"n", b"y"]))
    assert carried("t.nc", ranks=2) == {
        "key": KEYS,
        **{name: [word.encode() for word in words] for name in ("utf", "latin")},
        "starred": [b"a" * length, None, None],
        "flag": [b"y", b"n", b"y"],
    }


def test_short_variables_on_an_unlimited_dimension():
    with create(70_000, unlimited=True) as file:
        add(file, "depth", "i2", [5, -1, 6], fill_value=-1)
        add(file, "row", "f8", np.arange(40_000))
        add(file, "site", str, np.array(["a", "", "ccc"], object))
        file.createVariable("never", "u1", "row")
    assert carried("t.nc", ranks=3) == as_netcdf_reads()


def test_a_dimension_is_as_long_as_any_variable_makes_it():
    with create(2, unlimited=True) as file:
        file.createDimension("level", 2)
        add(file.createGroup("inner"), "grid", "i1", np.ones((5, 2)), ("row", "level"))
    assert record("run", "t.nc", "keys.h5", "--on", "key", "--how", "anti")["result"]["rows"] == 3


@pytest.mark.parametrize("levels", [3, 2])
def test_the_named_columns_choose_among_dimensions(levels):
    with create(3) as file:
        file.createDimension("level", levels)
        add(file, "level", "i4", KEYS[:levels], "level")
        add(file, "v", "i4", [4, 5, 6])
        add(file, "grid", "i4", np.ones((3, levels)), ("row", "level"))
    assert carried("t.nc", ranks=2) == {"key": KEYS, "v": [4, 5, 6]}
    assert carried("t.nc", key="level") == {"level": KEYS[:levels]}
    assert "different dimensions, 'row' and 'level'" in refused("t.nc", "--fact-select", "level")
    assert "'level' (along another dimension" in run("analyze", "t.nc").stderr


@pytest.mark.parametrize("kind", ["CLASSIC", "64BIT_OFFSET", "64BIT_DATA"])
def test_netcdf_3_is_told_how_to_convert(kind):
    create(3, format=f"NETCDF3_{kind}").close()
    assert "nccopy -k nc4" in refusal("analyze", "t.nc")
