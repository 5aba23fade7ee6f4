"""Builds a commit the way that the working tree was built."""

import hashlib
import os
import re
import tempfile
from pathlib import Path

from .bench import SCRIPTS, Bench, BenchmarkError

ROOT = SCRIPTS.parent
INHERITED_SETTINGS = [
    *("CMAKE_BUILD_TYPE", "CMAKE_C_COMPILER", "CMAKE_C_FLAGS", "CMAKE_PREFIX_PATH"),
    *("MPI_C_COMPILER", "HDF5_ROOT", "HDF5_DIR", "HDF5_C_COMPILER_EXECUTABLE"),
    *("JOINBENCH_CHECK_HDF5_MPI", "JOINBENCH_SANITIZE"),
]


def cmake_cache(build: Path) -> dict[str, str]:
    cache = build / "CMakeCache.txt"
    if not cache.exists():
        raise BenchmarkError(f"{build} is no build folder; build the working tree first")
    return dict(re.findall(r"^(\w+):\w+=(.+)(?<!NOTFOUND)$", cache.read_text(), re.MULTILINE))


def make(bench: Bench, build: Path) -> Path:
    cmake, jobs = cmake_cache(build)["CMAKE_COMMAND"], min(16, len(os.sched_getaffinity(0)))
    bench.call([cmake, "--build", build, "--parallel", jobs, "--target", "joinbench"])
    return build / "joinbench"


def exported(bench: Bench, commit: str) -> Path:
    """The commit's files, which appear whole or not at all."""
    git = ["git", "-C", ROOT]
    try:
        name = bench.call([*git, "rev-parse", "--verify", "--short=12", f"{commit}^{{commit}}"])
    except BenchmarkError:
        raise BenchmarkError(f"{ROOT} is no git checkout with a commit {commit}") from None
    source = ROOT / "build-release" / name.strip()
    if not source.exists():
        source.parent.mkdir(exist_ok=True)
        with tempfile.TemporaryDirectory(dir=source.parent) as staging:
            archive = Path(staging, "source.tar")
            bench.call([*git, "archive", "--prefix=source/", "--output", archive, source.name])
            bench.call(["tar", "-xf", archive, "-C", staging])
            Path(staging, "source").rename(source)
    return source


def build_both(bench: Bench, commit: str) -> Path:
    """Gives the commit's program. Ours is brought up to date too, since a stale one would pass."""
    ours = bench.program.resolve().parent
    cache, source = cmake_cache(ours), exported(bench, commit)
    settings = [f"-D{name}={cache[name]}" for name in INHERITED_SETTINGS if name in cache]
    # CMake keeps the libraries that it found first, so each stack gets a folder.
    build = source / f"build-{hashlib.sha256(repr(settings).encode()).hexdigest()[:8]}"
    make(bench, ours)
    bench.call(
        [cache["CMAKE_COMMAND"], "-S", source, "-B", build, "-DBUILD_TESTING=OFF", *settings]
    )
    return make(bench, build)
