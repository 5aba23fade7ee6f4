# shellcheck shell=bash
# Configures and builds joinbench in $build, after supplying what that needs.

: "${root:?}"
# shellcheck source=scripts/setup/install.sh
source "$root/scripts/setup/install.sh"

build=$(realpath -m "${JOINBENCH_BUILD:-$root/build}")
# A login node has many cores, and many other users.
jobs=$(env -u OMP_NUM_THREADS nproc)
((jobs <= 16)) || jobs=16

# CMake keeps the libraries that it found first, even after other modules have been loaded.
forget_another_stack() {
    local stack stamp=$build/stack.txt
    stack="$root $(command -v "${CC:-cc}" mpicc h5pcc || true) ${HDF5_ROOT:-}"
    if [[ -f $stamp && $(<"$stamp") != "$stack" ]]; then
        rm -rf "$build/CMakeCache.txt" "$build/CMakeFiles"
    fi
    echo "$stack" >"$stamp"
}

# Builds what it takes to `run` or to `test`.
build_for() {
    local options target=all
    mkdir -p "$build" 2>/dev/null || true
    [[ -w $build ]] || fail "cannot write to $build; set JOINBENCH_BUILD to a folder of your own"
    provide_for "$1"
    [[ $1 == test ]] || target=programs
    read -ra options <<<"${JOINBENCH_CMAKE_OPTIONS:-}"
    say "Building in $build"
    forget_another_stack
    cmake -S "$root" -B "$build" --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF "${options[@]}"
    cmake --build "$build" --parallel "$jobs" --target "$target"
}

# The launcher of the MPI that the build found, which need not be the first on PATH.
built_mpiexec() {
    sed -n 's/^MPIEXEC_EXECUTABLE:[A-Z]*=//p' "$build/CMakeCache.txt"
}
