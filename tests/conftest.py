from dataclasses import dataclass
from functools import cache

import pytest
from harness import MPIEXEC, ROOT, execute, run
from oracle import join_arrays, read_arrays, result_of


@dataclass(frozen=True)
class Generated:
    path: str

    @property
    def join(self):
        return (f"{self.path}:/fact", f"{self.path}:/dim", "--on", "key")

    def columns(self, side):
        return read_arrays(self.path, side)

    def expected(self, how="inner"):
        return expected_result(self, how)


@cache
def expected_result(tables, how):
    return result_of(join_arrays(tables.columns("fact"), tables.columns("dim"), how))


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    """Makes tables from `generate` options, once for each set of them."""

    @cache
    def generate(options):
        path = tmp_path_factory.mktemp("generated") / "tables.h5"
        run("generate", path, *options.split())
        return Generated(str(path))

    return generate


@pytest.fixture(scope="session")
def open_mpi():
    version = execute([MPIEXEC[0], "--version"], check=False).stdout
    if "Open MPI" not in version and "OpenRTE" not in version:
        pytest.skip("needs Open MPI")


@pytest.fixture(scope="session")
def two_hosts(open_mpi):
    done = execute([ROOT / "scripts" / "two-hosts", "true"], check=False)
    if "is missing; install" in done.stderr or "cannot make network namespaces" in done.stderr:
        pytest.skip(done.stderr.strip())
    assert done.returncode == 0, done.stderr
