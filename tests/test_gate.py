"""What `scripts/benchmark release` takes for a difference, and what not."""

import json
import sys

import pytest
from harness import ROOT

sys.path.insert(0, str(ROOT / "scripts"))
from joinbench.benchmark.differences import Outcome, outcome_differences, race


def sample():
    return json.loads((ROOT / "tests/samples/record-1.json").read_text())


def differences_after(edit):
    changed = sample()
    edit(changed)
    return outcome_differences(Outcome(0, {"runs": [sample()]}), Outcome(0, {"runs": [changed]}))


@pytest.mark.parametrize(
    ("edit", "field"),
    [
        (lambda r: r["result"].update(rows=34), "result.rows"),
        (lambda r: r["result"].update(checksum="0" * 16), "result.checksum"),
        (lambda r: r["plan"].update(strategy="shuffle_hash"), "plan.strategy"),
        (lambda r: r["plan"].update(build_side="dim"), "plan.build_side"),
        (lambda r: r["plan"].update(initial_reason="none"), "plan.initial_reason"),
        (lambda r: r["plan"]["estimated_bytes"].update(dim=1), "plan.estimated_bytes.dim"),
        (lambda r: r["per_rank"][1]["seconds"].pop("wait"), "per_rank[1].seconds.wait"),
        (lambda r: r["per_rank"].clear(), "per_rank"),
        (lambda r: r["bytes"].update(spill=0.0), "bytes.spill"),
        (lambda r: r["config"].update(bounds=0), "config.bounds"),
    ],
)
def test_a_changed_result_plan_or_field_is_named(edit, field):
    (found,) = differences_after(edit)
    assert found.startswith(f"runs[0].{field}")


def test_new_fields_and_other_times_are_no_difference():
    assert not differences_after(lambda r: r["result"].update(columns=3))
    assert not differences_after(lambda r: r["seconds"].update(load=9.5))


def test_a_corrected_field_may_change_its_value_but_not_its_type():
    def after(rows):
        changed = sample()
        changed["result"]["rows"] = rows
        return outcome_differences(Outcome(0, sample()), Outcome(0, changed), (), ["result.rows"])

    assert not after(34)
    assert after("34")


def test_exit_statuses_must_agree_and_messages_need_not():
    assert outcome_differences(Outcome(1), Outcome(2)) == ["exit status 1 became 2"]
    assert not outcome_differences(Outcome(1, message="one"), Outcome(1, message="another"))


@pytest.mark.parametrize(
    ("times", "is_lost", "rounds"),
    [([1.3, 1.09], False, 1), ([1.5, 1.5, 1.0, 1.5], False, 2), ([1.11] * 6, True, 3)],
)
def test_the_builds_take_turns_and_only_a_lasting_loss_counts(times, is_lost, rounds):
    turns, left = [], iter(times)
    result = race(lambda: turns.append("A") or 1.0, lambda: turns.append("B") or next(left))
    assert (result.is_lost, "".join(turns)) == (is_lost, "ABBA" * rounds)
