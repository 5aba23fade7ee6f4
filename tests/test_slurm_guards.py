"""What must happen without a Slurm. Its clients are stand-ins here, which only log their calls."""

import os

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
