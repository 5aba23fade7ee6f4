"""The Python package, as pip installs it."""

import json
import shutil
import sys
from importlib.util import find_spec

import pytest
from harness import ROOT, execute, read_table, run


@pytest.fixture(scope="module")
def venv(tmp_path_factory):
    """Without NumPy and the rest, so its commands must also find a Python that has them."""
    if not all(map(find_spec, ["setuptools", "wheel", "pip"])):
        pytest.skip("needs pip, setuptools and wheel")
    folder = tmp_path_factory.mktemp("package")
    source, venv = folder / "source", folder / "venv"
    shutil.copytree(ROOT / "scripts", source / "scripts")
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    execute([sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", venv])
    pip = [venv / "bin/python", "-m", "pip", "install", "--no-index", "--ignore-installed"]
    execute([*pip, "--no-build-isolation", "--no-deps", source])
    execute([sys.executable, "-m", "venv", "--without-pip", venv])
    shutil.rmtree(source)
    return venv


def test_the_commands_work(venv, tmp_path):
    python = {"JOINBENCH_PYTHON": sys.executable}
    (tmp_path / "keys.csv").write_text("key\n1\n2\n")
    (tmp_path / "numpy.py").write_text("raise SystemExit('taken from the working folder')")
    execute([venv / "bin/joinbench-import", "keys.csv", "keys.h5:/keys"], python, cwd=tmp_path)
    assert read_table(tmp_path / "keys.h5", "/keys") == {"key": [1, 2]}
    sweep = shutil.copytree(ROOT / "tests/samples/sweep-1", tmp_path / "sweep")
    execute([venv / "bin/joinbench-report", sweep], python)
    assert "<style>" in (sweep / "report.html").read_text()


def test_importing_it_loads_no_library():
    code = "import sys, json, joinbench; print(json.dumps(list(sys.modules)))"
    loaded = json.loads(execute([sys.executable, "-c", code], cwd=ROOT / "scripts").stdout)
    assert not {"numpy", "h5py", "pandas", "matplotlib", "pyarrow"} & set(loaded)


def test_the_package_the_program_and_the_citation_have_one_version(venv):
    code = "import importlib.metadata as m; print(m.version('joinbench'))"
    version = execute([venv / "bin/python", "-c", code], cwd=venv).stdout.strip()
    assert f"joinbench {version}" in run("--version").stdout
    assert f"\nversion: {version}\n" in (ROOT / "CITATION.cff").read_text()
