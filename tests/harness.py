"""Starts the real programs, on real MPI ranks, and reads what they write."""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import pytest

ROOT = Path(__file__).resolve().parent.parent
JOINBENCH = Path(os.environ.get("JOINBENCH", ROOT / "build" / "joinbench")).resolve()
MPIEXEC = shlex.split(os.environ.get("JOINBENCH_MPIEXEC", "mpirun"))
TIMEOUT = 240

# For Open MPI 4 and 5: run as root and on too few cores, and skip the search for networks and GPUs.
MPI_ENVIRONMENT = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_btl": "^ofi,uct,openib,usnic",
    "OMPI_MCA_ess_singleton_isolated": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "HWLOC_PLUGINS_PATH": "/nonexistent",
}


# Isolated singletons all name their session folder alike, and the first to end removes it.
SESSIONS = tempfile.TemporaryDirectory(dir="/tmp", ignore_cleanup_errors=True)


def environment(extra=None):
    session = {"OMPI_MCA_orte_tmpdir_base": tempfile.mkdtemp(dir=SESSIONS.name)}
    given = {name: str(value) for name, value in (extra or {}).items()}
    return {**os.environ, **MPI_ENVIRONMENT, **session, **given}


def command(*args, ranks=1, wrapper=(), launcher_options=("--bind-to", "none")):
    launcher = [*MPIEXEC, *launcher_options, "-n", ranks] if ranks > 1 else []
    return [str(word) for word in (*launcher, *wrapper, JOINBENCH, *args)]


def execute(words, env=None, check=True, **options):
    done = subprocess.run(
        [str(word) for word in words],
        env=environment(env),
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=TIMEOUT,
        **options,
    )
    assert not check or done.returncode == 0, f"{shlex.join(done.args)}\n{done.stdout}{done.stderr}"
    return done


def run(*args, ranks=1, env=None, check=True, wrapper=(), **options):
    return execute(command(*args, ranks=ranks, wrapper=wrapper), env, check, **options)


def record(*args, **options):
    return json.loads(run(*args, "--json", "-", **options).stdout)


def refusal(*args, status=1, **options):
    done = run(*args, check=False, **options)
    assert done.returncode == status, done.stderr
    assert done.stderr.count("joinbench: error:") == 1, done.stderr
    assert "HDF5-DIAG" not in done.stderr
    return done.stderr


def tool(name, *args, check=True):
    return execute([sys.executable, ROOT / "scripts" / name, *args], check=check)


def simulate_command(*args, nodes=None, ranks_per_node=None, compute="off", platform=()):
    """`ranks_per_node` may be a list, for uneven nodes. `platform` has further options."""
    if not JOINBENCH.with_name("joinbench-smpi").exists():
        assert not os.environ.get("JOINBENCH_REQUIRE_SIMULATOR"), "the simulator was not built"
        pytest.skip("built without SimGrid (libsimgrid-dev), or with sanitizers")
    words = [sys.executable, JOINBENCH.with_name("joinbench-simulate"), "--compute", compute]
    if nodes:
        words += ["--nodes", nodes]
    if ranks_per_node:
        words += ["--ranks-per-node", ",".join(map(str, np.atleast_1d(ranks_per_node)))]
    return [str(word) for word in (*words, *platform, *args)]


def simulate(*args, env=None, check=True, **cluster):
    """Like `run`, on simulated ranks. Skips the test where the simulator was not built."""
    return execute(simulate_command(*args, **cluster), env, check)


def simulated_record(*args, **options):
    return json.loads(simulate(*args, "--json", "-", **options).stdout)


def read_table(path, group="/result"):
    """Columns in file order, as Python values with None for null."""
    with h5py.File(path) as file:
        table, columns = file[group], {}
        for name, dataset in table.items():
            if not isinstance(dataset, h5py.Dataset):
                continue
            values = dataset[()]
            valid = ~np.isnan(values) if values.dtype.kind == "f" else np.ones(len(values), bool)
            if "_valid" in table and name in table["_valid"]:
                valid &= table["_valid"][name][()] != 0
            columns[name] = [
                v if ok else None for v, ok in zip(values.tolist(), valid, strict=True)
            ]
        return columns
