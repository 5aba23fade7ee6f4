"""Submits the real batch scripts to a throwaway Slurm of two nodes."""

import csv
import json
import os
import re
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from harness import JOINBENCH, MPIEXEC, ROOT, environment, execute, read_table, run

pytestmark = pytest.mark.slurm

SRUN, MPIRUN = "srun --mpi=pmix", " ".join(MPIEXEC)
SMALL = ["--dim-sizes", "16KiB,64KiB", "--threshold", "32KiB", "--repeat", 1, "--refine", "off"]
AWKWARD_NAME = """it's a "name" $HOME 100%j"""


def clean_environment(extra=None):
    """An `env` command that passes on only what the programs need."""
    needed = re.compile(r"PATH|HOME|LD_LIBRARY_PATH|\w+SAN_OPTIONS|(OMPI|PRTE|HWLOC)_\w+")
    kept = {name: value for name, value in environment().items() if needed.fullmatch(name)}
    return ["env", "-i", *(f"{name}={value}" for name, value in (kept | (extra or {})).items())]


class Cluster:
    def __init__(self, pid, folder):
        guard = [ROOT / "tests/support/if-private", os.readlink("/proc/self/ns/net")]
        self.enter = ["nsenter", "--target", pid, "--net", "--uts", *guard]
        self.environment = {"SLURM_CONF": folder / "slurm.conf", "TMPDIR": folder}

    def call(self, *words, env=None, **options):
        return execute(
            [*self.enter, *clean_environment(self.environment | (env or {})), *words], **options
        )

    def queue(self, *words, **options):
        return self.call("sbatch", "--parsable", *words, **options).stdout.strip()

    def wait(self):
        wait_until(lambda: not self.call("squeue", "--noheader").stdout)

    def field(self, job, name):
        return re.search(rf"\b{name}=(\S*)", self.call("scontrol", "show", "job", job).stdout)[1]

    def finish(self, *words, cwd, state="COMPLETED", **options):
        """Runs a job to its end, and returns its log."""
        job = self.queue(*words, cwd=cwd, **options)
        self.wait()
        log = (cwd / f"slurm-{job}.out").read_text()
        assert self.field(job, "JobState") == state, log
        return log


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@contextmanager
def private_slurm(cpus_per_node, task_plugin):
    for program in ("sbatch", "slurmctld", "slurmd", "ip", "nsenter", "unshare"):
        if not shutil.which(program, path=f"{os.environ['PATH']}:/usr/sbin:/sbin"):
            pytest.skip(f"{program} is not installed")
    if execute(["unshare", "--net", "--pid", "--mount-proc", "-f", "true"], check=False).returncode:
        pytest.skip("making namespaces needs root")
    if usable_cores() < 2:
        pytest.skip("binding two ranks needs two cores")
    # Not under tmp_path, whose length would overflow the names of Slurm's sockets.
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        words = [ROOT / "tests/support/private-slurm", folder, str(cpus_per_node), task_plugin]
        words = [*clean_environment(), *words]
        with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            assert process.stdout.readline() == b"ready\n"
            yield Cluster(process.pid, Path(folder))


def usable_cores():
    return int(execute(["bash", "-c", '. "$0"; count_cores', ROOT / "slurm/lib/cores.sh"]).stdout)


@pytest.fixture(scope="module")
def cluster():
    with private_slurm(2, "task/affinity") as slurm:
        yield slurm


@pytest.fixture(scope="module")
def cluster_without_binding():
    with private_slurm(usable_cores() + 1, "task/none") as slurm:
        yield slurm


def copy_job_files(home):
    for name in ("slurm", "inputs"):
        shutil.copytree(ROOT / name, home / name)


@pytest.fixture
def checkout(tmp_path):
    home = tmp_path / "a checkout"
    copy_job_files(home)
    (home / "build").mkdir()
    (home / "build/joinbench").symlink_to(JOINBENCH)
    for name in ("scripts", "CMakeLists.txt"):
        (home / name).symlink_to(ROOT / name)
    return home


@pytest.fixture
def installed(tmp_path):
    prefix = tmp_path / "a prefix"
    copy_job_files(prefix / "share/joinbench")
    (prefix / "bin").mkdir()
    (prefix / "bin/joinbench").symlink_to(JOINBENCH)
    (prefix / "bin/joinbench-report").symlink_to(ROOT / "scripts/joinbench-report")
    return prefix / "share/joinbench/slurm"


def csv_rows(folder):
    return list(csv.DictReader((folder / "sweep.csv").read_text().splitlines()))


def records(folder):
    return [json.loads(line) for line in (folder / "runs.jsonl").read_text().splitlines()]


def test_plain_sbatch_sweeps_across_the_threshold(cluster, checkout):
    cluster.finish("slurm/sweep.sbatch", "--fact-rows", 20000, *SMALL, cwd=checkout)
    results = checkout / "results/threshold"
    rows = csv_rows(results)
    assert len(rows) == 6
    assert {(r["ranks"], r["nodes"], r["rows"]) for r in rows} == {("2", "1", "20000")}
    picks = {r["dim_bytes"]: r["strategy"] for r in rows if r["chosen"] == "1"}
    assert picks == {"16384": "broadcast_hash", "65536": "sort_merge"}
    machine = records(results)[0]["machine"]
    assert machine["bound"] and len(set(machine["binding"])) == 2 and machine["slurm_job"]


@pytest.mark.parametrize(
    ("study", "launcher", "size_option", "fact_rows"),
    [
        ("strong-scaling", SRUN, "--fact-rows", ["9000", "9000"]),
        ("weak-scaling", MPIRUN, "--fact-rows-per-rank", ["18000", "36000"]),
    ],
)
def test_submit_queues_each_node_count_and_then_the_report(
    cluster, installed, tmp_path, study, launcher, size_option, fact_rows
):
    results = tmp_path / AWKWARD_NAME
    done = cluster.call(
        *[installed / "submit", study, "--nodes", "1,2", "--results", AWKWARD_NAME],
        *[size_option, 9000, "--label", AWKWARD_NAME, *SMALL],
        env={"JOINBENCH_LAUNCHER": launcher, "JOINBENCH_PARTITION": "other"},
        cwd=tmp_path,
    )
    jobs = re.findall(r"^Job (\d+)", done.stdout, re.MULTILINE)
    cluster.wait()
    logs = [path.read_text() for path in results.glob("*.log")]
    assert [cluster.field(job, "JobState") for job in jobs] == ["COMPLETED"] * 3, logs
    assert {cluster.field(job, "Partition") for job in jobs} == {"other"}
    assert sum(f"with {launcher}" in log for log in logs) == 2

    rows = csv_rows(results)
    assert len(rows) == 12
    assert {(r["nodes"], r["ranks"], r["rows"]) for r in rows} == {
        ("1", "2", fact_rows[0]),
        ("2", "4", fact_rows[1]),
    }
    assert all((r["bytes_off_node"] != "0") == (r["nodes"] == "2") for r in rows)
    assert all(r["config"]["label"] == AWKWARD_NAME for r in records(results))
    assert all(r["machine"]["bound"] for r in records(results))
    assert "scaling" in (results / "report.html").read_text()
    assert (results / "time.png").read_bytes().startswith(b"\x89PNG")


def test_submit_leaves_nothing_queued_when_a_job_is_refused(cluster, checkout):
    done = cluster.call(
        *["slurm/submit", "skew", "--nodes", "1,3"],
        env={"JOINBENCH_SBATCH_OPTIONS": "--hold"},
        cwd=checkout,
        check=False,
    )
    assert done.returncode == 1 and "refused the job for 3 nodes" in done.stderr
    assert cluster.field(re.match(r"Job (\d+)", done.stdout)[1], "JobState") == "CANCELLED"


def test_submit_runs_a_query_and_sweeps_it(cluster, installed, tmp_path):
    sql = "SELECT count(*) FROM supplier JOIN customer ON s_city = c_city"
    words = ["--nodes=2", "--ranks-per-node=1", "--schema", "ssb", "--scale", 0.01, "--repeat", 1]
    cluster.call(installed / "submit", "query", sql, *words, "--json", "q.json", cwd=tmp_path)
    cluster.call(installed / "submit", "threshold", "--query", sql, *words, cwd=tmp_path)
    cluster.wait()
    assert json.loads((tmp_path / "q.json").read_text())["machine"]["hosts"] == ["n1", "n2"]
    assert "SortMergeJoin" in (tmp_path / "results/threshold/report.html").read_text()


def test_join_loads_modules_and_spills_to_scratch(cluster, installed, tmp_path):
    run("generate", tmp_path / "a b.h5", "--fact-rows", 5000, "--dim-rows", 100)
    scratch = tmp_path / AWKWARD_NAME
    scratch.mkdir()
    cluster.finish(
        *["--nodes=2", "--ntasks-per-node=1", installed / "join.sbatch"],
        *["a b.h5:/fact", "a b.h5:/dim", "--on", "key", "--output", "out.h5", "--json", "run.json"],
        env={
            "JOINBENCH_SCRATCH": scratch,
            "JOINBENCH_MODULES": "gcc hdf5/1.10",
            "BASH_FUNC_module%%": '() { printf "%s," "$@" >loaded; }',
        },
        cwd=tmp_path,
    )
    record = json.loads((tmp_path / "run.json").read_text())
    assert record["machine"]["hosts"] == ["n1", "n2"] and record["ranks"] == 2
    assert record["config"]["spill-dir"] == str(scratch)
    assert len(read_table(tmp_path / "out.h5")["key"]) == 5000
    assert (tmp_path / "loaded").read_text() == "load,gcc,hdf5/1.10,"


def test_a_job_queued_from_inside_another_takes_its_own_size(cluster, checkout):
    run("generate", checkout / "t.h5", "--fact-rows", 100, "--dim-rows", 10)
    cluster.call(
        *["salloc", "--ntasks-per-node=1", "--mem-per-cpu=100", "srun", "--cpu-bind=cores"],
        *["slurm/submit", "join", "--nodes=2", "t.h5:/fact", "t.h5:/dim", "--on=key", "--json=r"],
        cwd=checkout,
    )
    cluster.wait()
    record = json.loads((checkout / "r").read_text())
    assert (record["nodes"], record["ranks"], record["machine"]["bound"]) == (2, 4, True)
    assert record["memory_limit"] > 100 << 20


def test_a_cancelled_sweep_resumes(cluster, checkout):
    sizes = ",".join(f"{size}KiB" for size in range(1, 13))
    words = ["slurm/sweep.sbatch", "--fact-rows", "1Mi", "--dim-sizes", sizes, "--refine", "off"]
    results = checkout / "results/threshold"
    job = cluster.queue(*words, cwd=checkout)
    wait_until(lambda: (results / "runs.jsonl").exists() and records(results))
    cluster.call("scancel", job)
    cluster.wait()
    before = records(results)
    assert len(before) < 36

    log = cluster.finish(*words, cwd=checkout)
    assert log.count("already measured") == len(before) // 3
    assert all(record in records(results) for record in before)
    assert len(csv_rows(results)) == 36
    assert not list(results.glob(".joinbench-scratch-*"))


@pytest.mark.parametrize("launcher", ["srun --mpi=none", "./one-rank-jobs"])
def test_a_wrong_launcher_is_caught_before_the_work(cluster, checkout, launcher):
    # This one sets none of the variables by which the program itself would notice.
    (checkout / "one-rank-jobs").write_text(
        "#!/bin/bash\n[[ $1 == --version ]] && exit\nfor _ in 1 2; do\n"
        '  env -i PATH="$PATH" OMPI_MCA_ess_singleton_isolated=1 "${@: -4}"\ndone\n'
    )
    (checkout / "one-rank-jobs").chmod(0o755)
    log = cluster.finish(
        "slurm/sweep.sbatch", env={"JOINBENCH_LAUNCHER": launcher}, cwd=checkout, state="FAILED"
    )
    assert "one job of 2 ranks" in log
    assert launcher.startswith("srun") or "jobs of these sizes: 1 1;" in log
    assert not (checkout / "results").exists()


@pytest.mark.parametrize(("launcher", "crowded"), [(SRUN, False), (SRUN, True), (MPIRUN, True)])
def test_binding_without_a_task_plugin(cluster_without_binding, checkout, launcher, crowded):
    run("generate", checkout / "own.h5", "--fact-rows", 5000, "--dim-rows", 5000)
    ranks = usable_cores() + crowded
    cluster_without_binding.finish(
        *["--nodes=1", f"--ntasks={ranks}", "slurm/sweep.sbatch"],
        *["own.h5:/fact", "own.h5:/dim", "--on", "key", *SMALL],
        env={"JOINBENCH_LAUNCHER": launcher},
        cwd=checkout,
    )
    machine = records(checkout / "results/threshold")[0]["machine"]
    assert machine["bound"] == (not crowded)
    assert len(set(machine["binding"])) == (1 if crowded else ranks)


@pytest.mark.parametrize(
    ("option", "launcher"), [("--hint=nomultithread", SRUN), ("--threads-per-core=1", MPIRUN)]
)
def test_asking_for_one_thread_a_core_still_fills_the_nodes(cluster, checkout, option, launcher):
    cluster.finish(
        *["--nodes=2", option, "slurm/join.sbatch", "--fact-rows", 100, "--json", "r"],
        env={"JOINBENCH_LAUNCHER": launcher},
        cwd=checkout,
    )
    assert json.loads((checkout / "r").read_text())["ranks"] == 4


def test_an_outer_jobs_cpus_per_task_do_not_leak(cluster, checkout):
    leaked = {"SRUN_CPUS_PER_TASK": 2, "SLURM_CPUS_PER_TASK": 2, "SLURM_TRES_PER_TASK": "cpu:2"}
    cluster.finish("slurm/join.sbatch", "--fact-rows", 100, "--json", "r", env=leaked, cwd=checkout)
    record = json.loads((checkout / "r").read_text())
    assert (record["ranks"], record["machine"]["bound"]) == (2, True)


def test_joinbench_works_alone_in_a_step_without_mpi(cluster):
    shell = ["srun", "--mpi=none", "bash", "-c", '"$0" run --fact-rows 100 --json - && true']
    record = json.loads(cluster.call(*shell, JOINBENCH).stdout)
    assert (record["ranks"], record["result"]["rows"]) == (1, 100)
    many = cluster.call("srun", "--mpi=none", "--ntasks=2", JOINBENCH, "topology", check=False)
    assert many.returncode != 0 and "use srun --mpi=pmix" in many.stderr
