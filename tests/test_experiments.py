"""The ready experiments in inputs/, and the commands that run them without a Slurm."""

import csv
import json
import shlex

import pytest
from harness import JOINBENCH, ROOT, execute, run

SMALL = ["--dim-sizes", "16KiB,64KiB", "--repeat", 1, "--refine", "off"]


def csv_rows(folder):
    return list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))


@pytest.mark.parametrize("path", sorted(ROOT.glob("inputs/*.json")), ids=lambda path: path.stem)
def test_an_experiment_runs_scaled_down(path, tmp_path):
    config = json.loads(path.read_text())
    size = "--fact-rows-per-rank" if "fact-rows-per-rank" in config else "--fact-rows"
    run("sweep", "--config", path, size, 5000, *SMALL, "--results", tmp_path, ranks=2)
    rows = csv_rows(tmp_path)
    series = len(config.get("zipf", [0])) * len(config.get("fact-columns", [1]))
    series *= len(config.get("match-rate", [1]))
    assert len(rows) == series * 2 * 3
    expected = "5000" if size == "--fact-rows" else "10000"
    assert {(row["status"], row["rows"]) for row in rows if row["match_rate"] == "1"} == {
        ("ok", expected)
    }


def test_scaling_runs_both_studies_and_draws_the_report(tmp_path):
    results = tmp_path / "it's a folder"
    sizes = ["--fact-rows", 9000, "--fact-rows-per-rank=2000", *SMALL]
    words = [ROOT / "scripts/scaling", "--ranks", "1,3", "--results", results, *sizes]
    execute(words, {"JOINBENCH": JOINBENCH})
    assert {(row["ranks"], row["fact_rows"]) for row in csv_rows(results)} == {
        ("1", "9000"),
        ("3", "9000"),
        ("1", "2000"),
        ("3", "6000"),
    }
    report = (results / "report.html").read_text()
    assert "strong-scaling.png" in report and "weak-scaling.png" in report


def test_submit_prints_its_commands_in_a_dry_run(tmp_path):
    words = [ROOT / "slurm/submit", "skew", "--nodes=2,8", "--label", "it's $x", "--dry-run"]
    done = execute(words, {"JOINBENCH_ACCOUNT": "physics"}, cwd=tmp_path)
    small, large, report = map(shlex.split, done.stderr.splitlines())
    assert "--nodes=2" in small and "--nodes=8" in large
    config = str(ROOT / "inputs/skew.json")
    assert large[-6:] == ["--config", config, "--label", "it's $x", "--results", "results/skew"]
    assert {"--account=physics", "--dependency=afterany:JOB:JOB"} <= set(report)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["slurm/submit"], "name an experiment"),
        (["slurm/submit", "skwe"], "neither a ready experiment nor a file"),
        (["slurm/submit", "skew", "--nodes", "1,0"], "--nodes takes a list"),
        (["scripts/scaling", "--results"], "--results needs a value"),
        (["scripts/two-hosts", "--ranks-per-host", "x", "true"], "a whole number"),
        (["scripts/two-hosts", "--rate", "1gbit"], "a command is missing"),
    ],
)
def test_wrong_usage_is_refused(words, cause, tmp_path):
    done = execute([ROOT / words[0], *words[1:]], cwd=tmp_path, check=False)
    assert done.returncode == 2 and cause in done.stderr
