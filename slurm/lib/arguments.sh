# shellcheck shell=bash disable=SC2034,SC2154
# What each batch script asks of joinbench, so that slurm/submit checks the very same words.
# Both functions set the array `command`.

# command_of_experiment NAME [ARGUMENT...]; a fixed folder lets the same command resume.
command_of_experiment() {
    command=(sweep --config "$joinbench_home/inputs/$1.json" --results "results/$1" "${@:2}")
}

# command_of SCRIPT [ARGUMENT...]
command_of() {
    if [[ $1 == join ]]; then
        command=(run "${@:2}")
    elif [[ $1 == query ]]; then
        command=("$@")
    elif [[ $1 != sweep ]]; then
        command_of_experiment "$@"
    elif [[ " $* " =~ \ --query(-file)?[\ =] ]]; then
        command=(sweep --results results/threshold "${@:2}")
    elif [[ ${2--} == -* ]]; then
        command_of_experiment threshold "${@:2}"
    else
        # The ready experiment sizes generated tables, which is refused beside tables of your own.
        command=(sweep --dim-sizes 64KiB..256MiB --results results/threshold "${@:2}")
    fi
}
