"""The cost planner's logic. How well it predicts is a matter for scripts/benchmark."""

import json

import pytest
from harness import record, refusal, run

TABLES = "--fact-rows 100000 --dim-rows 10000"


@pytest.fixture(scope="module")
def measured(tmp_path_factory):
    path = tmp_path_factory.mktemp("calibration") / "machine.json"
    run("calibrate", "--output", path, "--memory-limit", "32MiB", ranks=2)
    return path


def with_costs(measured, folder, broadcast_per_byte):
    """A nanosecond a row, but two in a sort-merge join, and a nanosecond a shuffled byte."""
    costs = json.loads(measured.read_text())
    costs["broadcast"] = {"latency": 0, "per_byte": broadcast_per_byte}
    costs["all_to_all"] = {"latency": 0, "per_byte": 1e-9}
    for name, curves in costs["kernels"].items():
        row = 2e-9 if name == "sort_merge" else 1e-9
        curves[:] = [[{"table_bytes": 1, "per_build_row": row, "per_probe_row": row}]] * 2
    (folder / "costs.json").write_text(json.dumps(costs))
    return ("--planner", "cost", "--calibration", folder / "costs.json")


def test_probing_a_broadcast_never_gets_cheaper_with_its_size(measured):
    for curve in json.loads(measured.read_text())["kernels"]["broadcast_hash"]:
        costs = [point["per_probe_row"] for point in curve]
        assert len(costs) > 1 and costs == sorted(costs)


def test_a_measured_calibration_plans_a_run(generated, measured):
    tables, options = generated(TABLES), ("--planner", "cost", "--calibration", measured)
    predicted = record("explain", *tables.join, *options, "--ranks", 2, "--nodes", 1)["plan"][
        "predictions"
    ]
    seconds = {name: item["seconds"] for name, item in predicted.items() if item["seconds"]}
    done = record("run", *tables.join, *options, ranks=2)
    assert len(seconds) == 3 and done["plan"]["strategy"] == min(seconds, key=seconds.get)
    assert done["result"] == tables.expected()
    assert "extrapolated" in run("explain", *tables.join, *options, "--ranks", 512).stdout


def test_predictions_follow_the_manuals_formulas(generated, measured, tmp_path):
    options = with_costs(measured, tmp_path, 3e-9)
    options += ("--nodes", 1)
    predicted = record("explain", *generated(TABLES).join, *options, "--ranks", 4)["plan"][
        "predictions"
    ]
    assert predicted["broadcast_hash"]["seconds"] == pytest.approx(
        (10000 + 25000 + 160000 * 0.75 * 3) * 1e-9
    )
    assert predicted["sort_merge"]["seconds"] == pytest.approx(
        (27500 * 2 + 27500 * 16 * 0.75) * 1e-9,
        rel=0.02,  # the poll for hot keys
    )


@pytest.mark.parametrize(
    ("per_byte", "hint", "strategy"),
    [
        (1e-9, [], "broadcast_hash"),
        (1e-6, [], "shuffle_hash"),
        (1e-9, ["--hint", "merge"], "sort_merge"),
    ],
)
def test_the_lowest_time_wins_unless_there_is_a_hint(
    generated, measured, tmp_path, per_byte, hint, strategy
):
    options = (*with_costs(measured, tmp_path, per_byte), "--nodes", 1)
    assert (
        record("explain", *generated(TABLES).join, *options, *hint, "--ranks", 4)["plan"][
            "strategy"
        ]
        == strategy
    )


def test_a_damaged_calibration_is_refused(generated, measured, tmp_path):
    options = with_costs(measured, tmp_path, -1)
    assert "calibrate again" in refusal("run", *generated(TABLES).join, *options)


def test_a_calibration_is_replaced_only_with_force(measured):
    assert "--force" in refusal("calibrate", "--output", measured)
