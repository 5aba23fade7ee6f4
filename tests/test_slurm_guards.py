"""What must happen without a Slurm. Its clients are stand-ins here, which only log their calls."""

import os
import re

import pytest
from harness import JOINBENCH, ROOT, execute
from test_slurm import Cluster

CLIENTS = "sbatch srun salloc squeue sinfo scontrol scancel sacct slurmctld slurmd mpirun"


class StandIns:
    def __init__(self, folder):
        self.folder, self.log = folder, folder / "calls"
        folder.mkdir()
        self.log.touch()
        for name in [*CLIENTS.split(), "ip", "mount", "hostname"]:
            self.write(name, "")

    def write(self, name, body):
        (self.folder / name).write_text(f'#!/bin/bash\necho {name} "$@" >>"{self.log}"\n{body}\n')
        (self.folder / name).chmod(0o755)

    def calls(self):
        return [line.split() for line in self.log.read_text().splitlines()]


@pytest.fixture
def stand_ins(tmp_path, monkeypatch):
    programs = StandIns(tmp_path / "bin")
    monkeypatch.setenv("PATH", f"{programs.folder}:{os.environ['PATH']}")
    monkeypatch.setenv("JOINBENCH", str(JOINBENCH))
    return programs


def test_no_client_runs_where_the_namespace_was_not_entered(stand_ins, tmp_path):
    stand_ins.write("nsenter", 'exec "${@:5}"')
    with pytest.raises(AssertionError, match="not inside a private network namespace"):
        Cluster(os.getpid(), tmp_path).call("sbatch", "--version")
    assert [call[0] for call in stand_ins.calls()] == ["nsenter"]


def test_no_daemon_starts_where_the_namespace_was_not_made(stand_ins, tmp_path):
    stand_ins.write("unshare", 'while [[ $1 == --* ]]; do shift; done; exec "$@"')
    done = execute([ROOT / "tests/support/private-slurm", tmp_path, 2, "task/none"], check=False)
    assert done.returncode != 0 and "not inside a private network namespace" in done.stderr
    assert [call[0] for call in stand_ins.calls()] == ["unshare"]


def submit(*words, cwd, env=None):
    return execute([ROOT / "slurm/submit", *words], env, check=False, cwd=cwd)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("strong-scaling --nodes 256 --fact-rowz 1e11 --dim-sizes banana --dry-run", "fact-rowz"),
        ("strong-scaling --nodes 256 --dim-sizes banana", "--dim-sizes"),
        ("weak-scaling --nodes 1,4096 --ranks-per-node 64 --memory-limit 16MiB", "--nodes 4096"),
        ("threshold missing.h5 missing.h5 --on key", "missing.h5"),
        ("join --fact-rows 10 --dim-select nothing --output results/join/out.h5", "nothing"),
        ("join --fact-rows 10 --json missing/run.json", "missing/run.json"),
        ("skew --plan-for 2x2", "--dry-run"),
    ],
)
def test_wrong_arguments_reach_no_client(stand_ins, tmp_path, words, cause):
    done = submit(*words.split(), cwd=tmp_path)
    assert done.returncode == 2 and cause in done.stderr, done.stderr
    assert not stand_ins.calls() and os.listdir(tmp_path) == ["bin"]


def test_a_dry_run_sizes_each_job_and_calls_no_client(stand_ins, tmp_path):
    outer_job = {"SLURM_STEP_ID": 0, "SLURM_STEP_NUM_TASKS": 8, "SLURM_MEM_PER_NODE": 1}
    done = submit(
        *["weak-scaling", "--nodes=2,256", "--ranks-per-node=64", "--dry-run"],
        *["--calibration", ROOT / "tests/samples/calibration-1.json"],
        env={**outer_job, "JOINBENCH_NODE_MEMORY": "256GiB"},
        cwd=tmp_path,
    )
    assert done.returncode == 0, done.stderr
    assert "Predicted, not measured, for 16384 ranks on 256 nodes" in done.stdout
    assert all(done.stdout.count(f"  {line}") == 2 for line in ("Memory", "Scratch", "Time limit"))
    hours = [float(figure) for figure in re.findall(r"(?:Node-hours +|In all, )(\S+)", done.stdout)]
    assert hours[0] + hours[1] == pytest.approx(hours[2])
    assert not stand_ins.calls() and os.listdir(tmp_path) == ["bin"]


def test_a_check_leaves_the_jobs_outputs_alone(stand_ins, tmp_path):
    outputs = ["--output", "results/join/out.h5", "--json", "results/join/run.json"]
    done = submit("join", "--fact-rows", 10, *outputs, "--dry-run", "--", cwd=tmp_path)
    assert done.returncode == 0 and "Predicted" in done.stdout, done.stderr
    assert os.listdir(tmp_path) == ["bin"]


@pytest.mark.parametrize(
    ("option", "env"), [("--no-check", {}), ("--on=k", {"JOINBENCH": "false"})]
)
def test_a_job_can_be_queued_unchecked(stand_ins, tmp_path, option, env):
    done = submit("join", "later.h5", "later.h5", option, env=env, cwd=tmp_path)
    assert done.returncode == 0 and ("not checked" in done.stderr) == bool(env)
    assert [call[0] for call in stand_ins.calls()] == ["sbatch"]


def test_jobs_are_cancelled_on_the_cluster_that_took_them(stand_ins, tmp_path):
    stand_ins.write("sbatch", '[[ $* != *--nodes=2* ]] && echo "7;far"')
    done = submit("skew", "--nodes=1,2", cwd=tmp_path)
    assert done.returncode == 1 and done.stdout.startswith("Job 7: skew")
    assert stand_ins.calls()[-1] == ["scancel", "--clusters=far", "7"]
