# shellcheck shell=bash
# Looks for what a build needs, wherever it came from, and names the Debian package of what is absent.

has_command() {
    command -v "$1" >/dev/null
}

compiles() {
    "${CC:-cc}" -fsyntax-only -x c - <<<"#include <$1>" 2>/dev/null
}

has_library() {
    pkg-config --exists "$1" 2>/dev/null
}

has_recent_cmake() {
    has_command cmake &&
        printf 'cmake version 3.20\n%s\n' "$(cmake --version | head -n 1)" | sort --check=quiet -V
}

has_lzf() {
    local prefixes prefix
    IFS=: read -ra prefixes <<<"${CMAKE_PREFIX_PATH:-}"
    for prefix in "${prefixes[@]}"; do
        [[ -f $prefix/include/lzf.h || -f $prefix/include/liblzf/lzf.h ]] && return
    done
    compiles lzf.h || compiles liblzf/lzf.h
}

has_parallel_hdf5() {
    [[ -n ${HDF5_ROOT:-} ]] || has_command h5pcc || h5cc -showconfig 2>/dev/null |
        grep -iE 'Parallel HDF5: *(yes|on)' >/dev/null
}

# Debian's HDF5 is of no use to an MPI that was loaded as a module.
has_foreign_mpi_without_hdf5() {
    has_command mpicc && [[ ! $(command -v mpicc) -ef /usr/bin/mpicc ]] && ! has_parallel_hdf5
}

# Prints the first Python that has all the given modules. The one on PATH is often a private build
# that cannot see the system's packages.
python_with() {
    local python
    for python in ${JOINBENCH_PYTHON:+"$JOINBENCH_PYTHON"} python3 /usr/bin/python3; do
        if "$python" -c 'import importlib.util as util, sys
sys.exit(sys.version_info < (3, 10) or not all(map(util.find_spec, sys.argv[1:])))' "$@" 2>/dev/null
        then
            command -v "$python"
            return
        fi
    done
    return 1
}

missing_python_packages() {
    python_with "$@" >/dev/null && return
    local module
    for module; do
        /usr/bin/python3 -c "import $module" 2>/dev/null || echo "python3-${module,,}"
    done
}

missing_build_packages() {
    compiles stdio.h || printf '%s\n' gcc libc6-dev
    has_command make || echo make
    has_recent_cmake || echo cmake
    has_command bison || echo bison
    has_command flex || echo flex
    has_command pkg-config || echo pkg-config
    has_command mpicc || echo libopenmpi-dev
    has_command mpiexec || echo openmpi-bin
    if ! has_parallel_hdf5; then
        if [[ /usr/bin/mpicc -ef /usr/bin/mpicc.mpich ]]; then
            echo libhdf5-mpich-dev
        else
            echo libhdf5-openmpi-dev
        fi
    fi
    has_library 'hwloc >= 2.0' || echo libhwloc-dev
    has_library 'jansson >= 2.11' || echo libjansson-dev
    has_library libxxhash || echo libxxhash-dev
    has_lzf || echo liblzf-dev
}

# Prints what is missing in order to `run` or to `test`, a package to a line.
missing_packages() {
    local modules=(numpy h5py matplotlib)
    missing_build_packages
    if [[ $1 == test ]]; then
        has_library cmocka || echo libcmocka-dev
        modules+=(pandas tables netCDF4 pytest)
    fi
    missing_python_packages "${modules[@]}"
}
