# shellcheck shell=bash
# Has joinbench check and size slurm/submit's jobs on this machine, without any Slurm client.

# Creates a folder and its parents until this shell ends, since a job's outputs may go there.
borrow_folder() {
    local folder=$1
    borrowed=()
    while [[ ! -e $folder ]]; do
        borrowed+=("$folder")
        folder=$(dirname -- "$folder")
    done
    trap 'rmdir -- "${borrowed[@]}" 2>/dev/null || true' EXIT
    mkdir -p -- "$1" || refuse "cannot create the folder $1"
}

# The check gives --json a value of its own, so joinbench never sees the job's.
check_record_name() {
    local path=-
    while (($#)); do
        case $1 in
        --json) path=${2-} ;;
        --json=*) path=${1#*=} ;;
        esac
        shift
    done
    [[ $path == - || (-n $path && ! -d $path && (-w $path || -w $(dirname -- "$path")/.)) ]] ||
        refuse "cannot write --json '$path'; name a file in a folder that you may write to"
}

# predict PROGRAM NODESxRANKS COMMAND [ARGUMENT...]; fails where joinbench gave no verdict.
predict() {
    local said words=("$1" "$3" --plan-for "$2")
    [[ -z $JOINBENCH_NODE_MEMORY ]] || words+=(--node-memory "$JOINBENCH_NODE_MEMORY")
    local nodes=${2%x*}
    shift 3
    while [[ ${1---} != -- ]]; do
        words+=("$1")
        shift
    done
    # The last --json wins, so that the job's own record is left alone.
    if said=$("${words[@]}" --json=/dev/null "$@" 2>&1 </dev/null); then
        printf '%s\n' "$said"
        return
    fi
    printf '%s\n' "$said" >&2
    [[ $said == *'joinbench: error:'* ]] || return 1
    note "the job for --nodes $nodes would fail, so nothing is queued"
    exit 2
}

# check_jobs NODE_COUNTS RANKS_PER_NODE RESULTS COMMAND [ARGUMENT...]; call it in a subshell.
# Prints the predictions, or exits with status 2. A login node that cannot run the program, such
# as one with another kind of CPU, gets a warning and can still submit.
check_jobs() {
    local program nodes said all='' unchecked="warning: joinbench does not run here, so its arguments are not checked"
    # Those of a job or a launcher around this one.
    unset "${!SLURM_@}" "${!PMI_@}" "${!OMPI_COMM_@}" "${!PMIX_SERVER_@}" PMIX_RANK PMIX_NAMESPACE
    [[ ${*:4} != *"${3%/}"/* ]] || borrow_folder "$3"
    check_record_name "${@:4}"
    program=$(load_modules >&2 && find_joinbench) || { note "$unchecked" && return; }
    load_modules >&2
    [[ -n $2 ]] || echo "Taking a node to have this machine's $(count_cores) cores; --ranks-per-node says otherwise."
    for nodes in ${1//,/ }; do
        said=$(predict "$program" "${nodes}x${2:-$(count_cores)}" "${@:4}") || case $? in
        2) exit 2 ;;
        *) note "$unchecked" && return ;;
        esac
        all+=$said$'\n'
    done
    LC_ALL=C awk '{ print } $1 == "Node-hours" { sum += $2; jobs++ }
        END { if (jobs > 1) printf "In all, %.2f node-hours at those limits.\n", sum }' <<<"${all%$'\n'}"
}
