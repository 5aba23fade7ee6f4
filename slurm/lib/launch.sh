# shellcheck shell=bash source-path=SCRIPTDIR
# Starting ranks. The functions build up, and then use, the words in the array `launcher`.

# shellcheck source=common.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/common.sh"
# shellcheck source=cores.sh
source "$joinbench_home/slurm/lib/cores.sh"

launcher=()

if ((EUID == 0)); then
    export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
fi

launcher_is_open_mpi() {
    [[ $("${launcher[0]}" --version 2>&1) =~ Open\ MPI|OpenRTE ]]
}

# Ranks that share a core would spin while they wait for each other.
share_cores() {
    note "warning: there are more ranks than cores, so they run unbound and timings are suspect"
    export OMPI_MCA_mpi_yield_when_idle=1
}

# add_mpirun_binding RANKS_ON_THE_FULLEST_NODE
add_mpirun_binding() {
    if (($1 <= $(count_cores))); then
        launcher+=(--bind-to core)
    else
        share_cores
        launcher+=(--bind-to none)
        if launcher_is_open_mpi; then
            launcher+=(--oversubscribe)
        fi
    fi
}

# check_world_size PROGRAM RANKS
# A launcher from another MPI can start every process as its own job of one rank, with no error.
check_world_size() {
    local topology sizes
    local advice="use srun --mpi=pmix, or the mpirun of the MPI that joinbench was built with"
    topology=$("${launcher[@]}" "$1" topology --json - </dev/null) ||
        fail "'${launcher[*]}' could not start one job of $2 ranks; $advice"
    sizes=$(sed -n 's/.*"ranks": \([0-9]*\).*/\1/p' <<<"$topology" | paste -sd ' ')
    [[ $sizes == "$2" ]] ||
        fail "asked for one job of $2 ranks, but '${launcher[*]}' started jobs of these sizes:" \
            "${sizes:-none}; $advice"
}
