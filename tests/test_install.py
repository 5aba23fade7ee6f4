"""The installed tree, the man page, the source package, and set-up where things are missing."""

import os
import re
import shutil
import sys
import tarfile
from pathlib import Path

import pytest
from harness import JOINBENCH, MPIEXEC, ROOT, execute, simulate_command

BUILD = JOINBENCH.parent
DEBIAN_HDF5 = next(Path("/usr/lib").glob("*-linux-*/hdf5"), Path("/usr/lib/hdf5"))


def cached(name, build=BUILD):
    cache = build / "CMakeCache.txt"
    if not cache.exists():
        pytest.skip(f"{build} is no build folder")
    return re.search(rf"^{name}:\w+=(.*)$", cache.read_text(), re.MULTILINE)[1]


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    """Moved after installing, so that nothing in it can rely on where it was put."""
    folder = tmp_path_factory.mktemp("install")
    execute([cached("CMAKE_COMMAND"), "--install", BUILD, "--prefix", folder / "first"])
    return (folder / "first").rename(folder / "moved")


@pytest.mark.smoke
def test_the_installed_programs_import_join_sweep_and_report(prefix, tmp_path):
    def call(*words):
        return execute(words, {"JOINBENCH_PYTHON": sys.executable}, cwd=tmp_path).stdout

    joinbench = [*MPIEXEC, "--bind-to", "none", "-n", 2, prefix / "bin/joinbench"]
    (tmp_path / "keys.csv").write_text("key\n1\n2\n2\n")
    call(prefix / "bin/joinbench-import", "keys.csv", "keys.h5")
    call(prefix / "bin/joinbench-export", "keys.h5", "back.csv")
    assert (tmp_path / "back.csv").read_text() == '"key"\n1\n2\n2\n'
    assert '"rows": 5' in call(*joinbench, "run", "keys.h5", "keys.h5", "--on=key", "--json=-")
    sizes = ["--fact-rows=10000", "--dim-sizes=16KiB,64KiB", "--threshold=32KiB"]
    call(*joinbench, "sweep", *sizes, "--repeat=1", "--refine=off", "--results=out")
    call(prefix / "bin/joinbench-report", "out")
    assert (tmp_path / "out/time.png").read_bytes().startswith(b"\x89PNG")


def test_the_simulator_finds_its_engine_in_the_tree_and_from_another_prefix(prefix, tmp_path):
    arguments = simulate_command("run", "--fact-rows=9", nodes=2)[2:]
    done = execute([prefix / "bin/joinbench-simulate", *arguments])
    assert "2 simulated ranks" in done.stdout
    as_from_pip = tmp_path / "joinbench-simulate"
    as_from_pip.write_text("from joinbench.commands import simulate; simulate()")
    paths = {"PATH": prefix / "bin", "PYTHONPATH": prefix / "share/joinbench"}
    assert execute([sys.executable, as_from_pip, *arguments], paths).stdout == done.stdout


def test_the_installed_tree_is_whole_and_leans_on_no_checkout(prefix):
    for name in ("man/man1/joinbench.1", "doc/joinbench/docs/install.md", "joinbench/inputs"):
        assert (prefix / "share" / name).exists()
    assert os.access(prefix / "share/joinbench/slurm/submit", os.X_OK)
    assert not [path for path in prefix.rglob("*") if path.is_symlink()]


def test_the_man_page_describes_every_option_and_no_other():
    table = (ROOT / "src/cli/option_table.c").read_text()
    options = set(re.findall(r'^ *\{"([a-z-]+)",', table, re.MULTILINE))
    page = (ROOT / "man/joinbench.1").read_text().replace("\\-", "-")
    assert "threshold" in options
    assert set(re.findall(r"^\.TP\n\.BI? --([a-z-]+)", page, re.MULTILINE)) == options


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
def test_the_source_package_holds_the_last_commit_and_names_it(tmp_path):
    config = BUILD / "CPackSourceConfig.cmake"
    execute([cached("CMAKE_CPACK_COMMAND"), "--config", config], cwd=tmp_path)
    with tarfile.open(next(tmp_path.glob("joinbench-*.tar.gz"))) as archive:
        files = {item.name.partition("/")[2]: item for item in archive if not item.isdir()}
        commit = archive.extractfile(files["cmake/commit.txt"]).read().decode().strip()
    assert re.fullmatch("[0-9a-f]{40}", commit)
    tracked = execute(["git", "-C", ROOT, "ls-tree", "-r", "--name-only", commit]).stdout
    assert set(files) == set(tracked.splitlines())


def configure_on_debian(build, mpi, hdf5=None, options=()):
    cmake = Path("/usr/bin/cmake")  # conda's would find the HDF5 in its own prefix
    needs = [cmake, Path(f"/usr/bin/mpicc.{mpi}"), DEBIAN_HDF5 / (hdf5 or mpi) / "libhdf5.so"]
    if not all(path.exists() for path in needs):
        pytest.skip(f"needs Debian's CMake, {mpi} and its {hdf5 or mpi} HDF5")
    options = ["-DBUILD_TESTING=OFF", f"-DMPI_C_COMPILER=mpicc.{mpi}", *options]
    if hdf5:
        wrapper = "h5cc" if hdf5 == "serial" else f"h5pcc.{hdf5}"
        options.append(f"-DHDF5_C_COMPILER_EXECUTABLE=/usr/bin/{wrapper}")
    bare = ["env", "-i", "PATH=/usr/bin:/bin"]
    return execute([*bare, cmake, "-S", ROOT, "-B", build, *options], check=False)


@pytest.mark.parametrize(
    ("hdf5", "problem"), [("serial", "is serial"), ("mpich", "was built for another MPI")]
)
def test_an_unfit_hdf5_is_refused_when_configuring(tmp_path, hdf5, problem):
    done = configure_on_debian(tmp_path, "openmpi", hdf5)
    assert done.returncode != 0
    assert problem in " ".join(done.stderr.split())


def test_choosing_an_mpi_chooses_its_hdf5_and_its_launcher(tmp_path):
    done = configure_on_debian(tmp_path, "mpich")
    assert done.returncode == 0, done.stderr
    assert "hdf5/mpich" in cached("HDF5_C_LIBRARY_hdf5", tmp_path)
    assert cached("MPIEXEC_EXECUTABLE", tmp_path) == "/usr/bin/mpiexec.mpich"


def test_a_package_that_says_it_is_parallel_as_hdf5_2_does_is_accepted(tmp_path):
    (tmp_path / "hdf5-config.cmake").write_text(
        f"""set(HDF5_VERSION 2.0.0)
        set(HDF5_PROVIDES_PARALLEL ON)
        set(HDF5_INCLUDE_DIR /usr/include/hdf5/openmpi)
        add_library(hdf5-shared SHARED IMPORTED)
        set_target_properties(hdf5-shared PROPERTIES
            IMPORTED_LOCATION {DEBIAN_HDF5}/openmpi/libhdf5.so
            INTERFACE_INCLUDE_DIRECTORIES ${{HDF5_INCLUDE_DIR}})"""
    )
    options = [f"-DHDF5_ROOT={tmp_path}", f"-DHDF5_DIR={tmp_path}"]
    done = configure_on_debian(tmp_path / "build", "openmpi", options=options)
    assert done.returncode == 0 and 'version "2.0.0"' in done.stdout, done.stdout + done.stderr


def test_quickstart_names_what_is_missing_where_it_cannot_install(tmp_path):
    tools = tmp_path / "bin"
    tools.mkdir()
    for name in ("bash", "dirname", "env", "grep", "mkdir", "nproc", "realpath", "make"):
        (tools / name).symlink_to(shutil.which(name))
    settings = [f"PATH={tools}", f"JOINBENCH_BUILD={tmp_path}", f"JOINBENCH_CONDA_ENV={tmp_path}"]
    done = execute(["env", "-i", *settings, ROOT / "scripts/quickstart"], check=False)
    assert done.returncode == 1
    named = re.search("by Debian's names: (.*)", done.stderr)[1].split()
    assert {"gcc", "cmake", "libopenmpi-dev", "libhdf5-openmpi-dev"} <= set(named)
    assert "make" not in named
