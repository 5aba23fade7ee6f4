"""What logical types mean in filters, messages, statistics and results."""

import json
from decimal import Decimal
from fractions import Fraction

import h5py
import numpy as np
import oracle
import pytest
from harness import ROOT, read_table, record, refusal, run

DAYS = "days since 1970-01-01"
COLOURS = h5py.enum_dtype({"RED": 1, "BLUE": 2}, "u1")


def write(path, **columns):
    """A column is its values, or a pair of them and attributes. Decimals have the same scale."""
    with h5py.File(path, "w") as file:
        for name, column in columns.items():
            values, attributes = column if isinstance(column, tuple) else (column, {})
            if isinstance(values[0], Decimal):
                scale = -values[0].as_tuple().exponent
                file[f"_exact/{name}"] = [int(v.scaleb(scale)) for v in values]
                digits = max(len(v.as_tuple().digits) for v in values)
                file[f"_exact/{name}"].attrs.update(precision=max(digits, scale), scale=scale)
                values = [float(v) if scale else int(v) for v in values]
            file.create_dataset(name, data=values).attrs.update(attributes)
    return path


def decimals(text):
    return [Decimal(word) for word in text.split()]


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    rows = np.arange(100)
    return write(
        tmp_path_factory.mktemp("types") / "t.h5",
        id=rows,
        day=(np.maximum(rows, 30).astype("i4") + 9832, {"units": DAYS}),
        hour=(rows / 24, {"units": "day since 1850-1-1 00:00:00.0 UTC"}),
        model=(rows, {"units": "days since 2000-01-01", "calendar": "360_day"}),
        clock=(rows * 500, {"units": "milliseconds since midnight"}),
        wait=(rows, {"units": "minutes"}),
        month=(rows, {"units": "months since 2000-01-01"}),
        price=[Decimal(int(i) - 10).scaleb(-2) for i in rows],
        heat=(rows.astype("i2"), {"scale_factor": -0.5, "add_offset": 300.0}),
        colour=(1 + (rows < 20)).astype(COLOURS),
        mode=np.array([b"AIR", b"RAIL", b"null", b"A OR B"] * 25),
    )


def filtered(table, text, command="run"):
    return (command, table, table, "--on", "id", "--dim-filter", text)


FILTERS = {
    "day=1997-01-01": 31,
    "day<1997-01-02T00:00:00.001Z": 32,
    "day=1997-01-01T12:00": 0,
    "day!=1997-01-01T12:00": 100,
    "hour<=1850-01-01T07:00": 8,
    "hour>1850-01-01T09:00+02:00": 92,
    "model<=2000-02-30": 60,
    "clock>=00:00:10.25": 79,
    "wait<1.5 hours": 90,
    "price<=0.29": 40,
    "price<-0.0500000000000000000001": 5,
    "price<1e40": 100,
    "heat>=290": 21,
    "colour=BLUE": 20,
}


@pytest.mark.parametrize(("text", "rows"), FILTERS.items())
def test_filters_and_their_estimates(table, text, rows):
    if not table.with_suffix(".h5.stats.json").exists():
        run("analyze", table)
    done = record(*filtered(table, text), "--repeat", 0)
    estimates = done["plan"]["estimated_bytes"]
    assert done["result"]["rows"] == rows
    assert 100 * estimates["dim"] / estimates["fact"] == pytest.approx(rows, abs=2)


@pytest.mark.parametrize(
    ("bare", "quoted", "way_out"),
    [
        ("mode=A OR B", "mode='A OR B'", "there is no OR"),
        ("mode=null", "mode='null'", "cannot test for nulls"),
        ("day<19970101", "day<'19970101'", "write a date as 1997-01-01"),
    ],
)
def test_a_likely_slip_warns_once_and_still_runs(table, bare, quoted, way_out):
    warned, quiet = (run(*filtered(table, text), "--json", "-") for text in (bare, quoted))
    assert warned.stderr.count(way_out) == 1 and "the filter" not in quiet.stderr
    assert json.loads(warned.stdout)["result"] == json.loads(quiet.stdout)["result"]


@pytest.mark.parametrize(
    ("on", "cause"),
    [("day=model", "360_day"), ("day<wait", "different kinds"), ("day=month", "no fixed length")],
)
def test_what_cannot_be_compared_is_refused_by_name(table, on, cause):
    message = refusal("run", table, table, "--on", on)
    assert cause in message and "column 'day' (date)" in message and f"'{on[4:]}'" in message


def test_enums_that_disagree_have_no_order(table, tmp_path):
    other = np.array([1, 2], h5py.enum_dtype({"RED": 2, "BLUE": 1}, "u1"))
    dim = write(tmp_path / "d.h5", colour=other)
    assert "share no order" in refusal("run", table, dim, "--on", "colour<colour")


def test_a_time_beside_a_plain_number_compares_as_stored_and_warns(table, tmp_path):
    done = run("run", table, write(tmp_path / "d.h5", n=[9862]), "--on", "day=n", "--json", "-")
    assert json.loads(done.stdout)["result"]["rows"] == 31
    assert done.stderr.count("has no unit of time") == 1


def test_the_standard_calendar_is_julian_before_its_reform(tmp_path):
    # NCEP's reanalysis counts like this, and has 17,067,072 for the start of 1948.
    fact = write(tmp_path / "f.h5", t=([17067072.0], {"units": "hours since 1-1-1 00:00:0.0"}))
    days = np.array(["1948-01-01"], "M8[D]").astype(int)
    dim = write(tmp_path / "d.h5", t=(days, {"units": DAYS}))
    assert record("run", fact, dim, "--on", "t")["result"]["rows"] == 1


def test_analyze_shows_what_numbers_mean(table, tmp_path):
    shown = run("analyze", table, "--statistics", tmp_path / "s.json").stdout
    lines = {line.split()[0]: line for line in shown.splitlines() if line}
    saved = json.loads((tmp_path / "s.json").read_text())["tables"][0]["columns"]
    saved = {column["name"]: column for column in saved}
    for name, lowest, highest in [
        ("day", "1997-01-01", "1997-03-11"),
        ("hour", "1850-01-01", "1850-01-05T03:00:00"),
        ("model", "2000-01-01", "2000-04-10"),
        ("clock", "00:00:00", "00:00:49.5"),
        ("price", "-0.10", "0.89"),
        ("colour", "RED", "BLUE"),
    ]:
        assert lines[name].split().index(highest) == lines[name].split().index(lowest) + 1
        assert (saved[name]["min_text"], saved[name]["max_text"]) == (lowest, highest)
    assert "1997-01-01 (31%)" in lines["day"] and "decimal(2,2)" in lines["price"]


def test_a_hot_key_is_named_as_a_date(tmp_path):
    days = np.arange(200_000)
    fact = write(tmp_path / "f.h5", day=(np.where(days % 2, 9862, days), {"units": DAYS}))
    dim = write(tmp_path / "d.h5", day=(days * 24, {"units": "hours since 1970-01-01"}))
    options = ("--on", "day", "--strategy", "shuffle_hash", "--repeat", 0)
    assert '"1997-01-01' in json.dumps(record("run", fact, dim, *options, ranks=3))


def test_a_result_keeps_what_gives_its_numbers_meaning(table, tmp_path):
    output = tmp_path / "r.h5"
    run("run", table, table, "--on", "id", "--how", "semi", "--output", output, ranks=2)
    with h5py.File(table) as before, h5py.File(output) as file:
        after = file["result"]
        order = np.argsort(after["id"][()])
        for name in [*(set(before) - {"_exact"}), "_exact/price"]:
            assert after[name][()][order].tolist() == before[name][()].tolist()
            kept = {
                k: v.decode() if isinstance(v, bytes) else v for k, v in after[name].attrs.items()
            }
            assert kept == dict(before[name].attrs)


def test_a_result_shows_the_nearest_double_of_any_decimal(tmp_path):
    unscaled = np.random.default_rng(1).integers(-(10**18) + 1, 10**18, 3000)
    unscaled[:1500] >>= 12
    columns = {f"d{s}": [Decimal(int(v)).scaleb(-s) for v in unscaled] for s in range(1, 19)}
    source, output = write(tmp_path / "t.h5", **columns), tmp_path / "r.h5"
    done = record("run", source, source, "--on", "d1", "--how", "semi", "--output", output)
    with h5py.File(output) as file:
        for scale in range(1, 19):
            exact = file[f"result/_exact/d{scale}"][()].tolist()
            assert sorted(exact) == sorted(unscaled.tolist())
            nearest = [float(Fraction(v, 10**scale)) for v in exact]
            assert file[f"result/d{scale}"][()].tolist() == nearest
    assert done["result"] == oracle.result_of(oracle.read_arrays(output, "result"))


@pytest.mark.parametrize("plan", ["sort_merge", "broadcast_hash:dim", "broadcast_nested_loop:dim"])
@pytest.mark.parametrize("other", [decimals("1.250 2.125"), [1.25, 2.125]], ids=["scale", "float"])
def test_a_decimal_key_appears_once(tmp_path, other, plan):
    fact, dim = (
        write(tmp_path / "f.h5", k=decimals("1.25 30.50")),
        write(tmp_path / "d.h5", k=other),
    )
    output = tmp_path / "r.h5"
    options = ("--on", "k", "--how", "full", "--strategy", plan, "--output", output)
    done = record("run", fact, dim, *options)
    assert {n: sorted(v) for n, v in read_table(output).items()} == {"k": [1.25, 2.125, 30.5]}
    assert done["result"] == oracle.result_of({"k": np.array([1.25, 2.125, 30.5])})


def test_a_key_in_two_units_keeps_both_columns(tmp_path):
    hours = "hours since 1970-01-01"
    fact = write(tmp_path / "f.h5", k=([1, 2], {"units": DAYS}))
    dim = write(tmp_path / "d.h5", k=([24, 25], {"units": hours}))
    run("run", fact, dim, "--on", "k", "--how", "full", "--output", tmp_path / "r.h5")
    found = read_table(tmp_path / "r.h5")
    assert set(zip(found["k"], found["k_dim"], strict=True)) == {(1, 24), (2, None), (None, 25)}


def test_the_stored_sample_of_a_typed_result():
    sample = f"{ROOT}/tests/samples/typed-result-1.h5:/result"
    terms = "price>99999999999999.98,day=2000-02-30,heat=299.5"
    assert record(*filtered(sample, terms))["result"]["rows"] == 1
