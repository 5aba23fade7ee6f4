# shellcheck shell=bash source-path=SCRIPTDIR
# What the batch scripts share: from a Slurm allocation to running ranks.

# shellcheck source=launch.sh
source "$(dirname -- "${BASH_SOURCE[0]}")/launch.sh"
# shellcheck source=arguments.sh
source "$joinbench_home/slurm/lib/arguments.sh"
# shellcheck source=../site.sh
source "$joinbench_home/slurm/site.sh"

# After sbatch --export=NONE, the ranks would otherwise start without the modules.
export SLURM_EXPORT_ENV=ALL

# Turns Slurm's notation, such as 4(x3),2, into a line per node, the least first.
counts_in_order() {
    tr , '\n' <<<"$1" | awk -F '[(x)]+' '{ do print $1; while (--$2 > 0) }' | sort -n
}

# A job that was queued from inside another inherits each variable that Slurm does not set anew.
forget_outer_job() {
    local job tasks
    job=$(scontrol show job "$SLURM_JOB_ID")
    tasks=$(counts_in_order "$SLURM_TASKS_PER_NODE" | paste -sd +)
    [[ ${SLURM_NTASKS-} == $((tasks)) ]] || unset SLURM_NTASKS SLURM_NPROCS
    [[ $job == *NtasksPerN:B:S:C=[1-9]* ]] || unset SLURM_NTASKS_PER_NODE
    [[ $job == *MinMemoryNode=[1-9]* ]] || unset SLURM_MEM_PER_NODE
    [[ $job == *MinMemoryCPU=[1-9]* ]] || unset SLURM_MEM_PER_CPU
    [[ $job == *MemPerTres=* ]] || unset SLURM_MEM_PER_GPU
    [[ $job == *TresPerTask=* ]] || unset SLURM_TRES_PER_TASK
    [[ $job =~ CPUs/Task=([0-9]+) && ${BASH_REMATCH[1]} -gt 1 ]] || unset SLURM_CPUS_PER_TASK
    [[ ${SRUN_CPUS_PER_TASK-} == "${SLURM_CPUS_PER_TASK-}" ]] || unset SRUN_CPUS_PER_TASK
    unset "${!SLURM_CPU_BIND@}"
    forget_implied_task_count "$job"
}

# With --hint=nomultithread or --threads-per-core, Slurm makes up a count of one task a node.
forget_implied_task_count() {
    [[ $1 =~ ReqB:S:C:T=[^\ ]*:[1-9] && ${SLURM_NTASKS-} == "$SLURM_JOB_NUM_NODES" ]] || return 0
    [[ -z ${SLURM_NTASKS_PER_NODE-}${SLURM_CPUS_PER_TASK-} ]] || return 0
    note "starting a rank on each core; for one a node, ask for --ntasks-per-node=1"
    unset SLURM_NTASKS SLURM_NPROCS
    export SLURM_TASKS_PER_NODE=$SLURM_JOB_CPUS_PER_NODE # mpirun counts its slots by this
}

# Sets `ranks`, `most_per_node` and, where the job named no task count, `ranks_per_node`.
count_ranks() {
    ranks_per_node=
    if [[ -n ${SLURM_NTASKS-} ]]; then
        ranks=$SLURM_NTASKS
        most_per_node=$(counts_in_order "$SLURM_TASKS_PER_NODE" | tail -n 1)
        return
    fi
    local cores cpus
    cores=$(count_cores)
    cpus=$(counts_in_order "$SLURM_JOB_CPUS_PER_NODE" | sed -n 1p)
    ranks_per_node=${SLURM_NTASKS_PER_NODE:-$((cores < cpus ? cores : cpus))}
    most_per_node=$ranks_per_node
    ranks=$((ranks_per_node * SLURM_JOB_NUM_NODES))
}

add_srun_options() {
    launcher+=(--ntasks="$ranks" --kill-on-bad-exit=1)
    [[ -z $ranks_per_node ]] || launcher+=(--ntasks-per-node="$ranks_per_node")
    if ((most_per_node > $(count_cores))); then
        share_cores
        launcher+=(--cpu-bind=none)
    elif [[ $(scontrol show config | grep '^TaskPlugin ') == *affinity* ]]; then
        launcher+=(--threads-per-core=1 --cpu-bind=cores)
    else
        launcher+=("$BASH" "$joinbench_home/slurm/lib/pin-rank" SLURM_LOCALID)
    fi
}

add_mpirun_options() {
    launcher+=(-n "$ranks")
    if [[ -n $ranks_per_node ]]; then
        if launcher_is_open_mpi; then
            launcher+=(--map-by "ppr:$ranks_per_node:node")
        else
            launcher+=(-ppn "$ranks_per_node")
        fi
    fi
    add_mpirun_binding "$most_per_node"
}

choose_launcher() {
    read -ra launcher <<<"$JOINBENCH_LAUNCHER"
    if ((${#launcher[@]} == 0)); then
        launcher=(mpirun)
        [[ $(srun --mpi=list 2>&1) != *pmix* ]] || launcher=(srun --mpi=pmix)
    fi
    if [[ ${launcher[0]##*/} == srun ]]; then
        add_srun_options
    else
        add_mpirun_options
    fi
}

warn_of_unfit_scratch() {
    case $(stat --file-system --format=%T -- "$1" 2>/dev/null) in
    nfs* | lustre | gpfs | fhgfs | ceph | panfs | tmpfs)
        note "warning: $1 is not a local disk; set JOINBENCH_SCRATCH if this job may spill"
        ;;
    esac
}

# launch_joinbench COMMAND [ARGUMENT...]; of two equal options, the later one wins.
launch_joinbench() {
    local program scratch
    load_modules
    program=$(find_joinbench)
    scratch=${JOINBENCH_SCRATCH:-${SLURM_TMPDIR:-${TMPDIR:-/tmp}}}
    warn_of_unfit_scratch "$scratch"
    forget_outer_job
    count_ranks
    choose_launcher
    note "starting $ranks ranks on $SLURM_JOB_NODELIST with ${launcher[*]}"
    check_world_size "$program" "$ranks"
    "${launcher[@]}" "$program" "$1" --spill-dir "$scratch" "${@:2}"
}

# launch_script SCRIPT [ARGUMENT...]
launch_script() {
    command_of "$@"
    launch_joinbench "${command[@]}"
}

# launch_experiment NAME [ARGUMENT...]; for batch scripts of your own, with any file of inputs/.
launch_experiment() {
    command_of_experiment "$@"
    launch_joinbench "${command[@]}"
}
