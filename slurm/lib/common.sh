# shellcheck shell=bash
# Messages, and the places of joinbench's files in a checkout or under PREFIX/share/joinbench.

joinbench_home=$(cd -P -- "$(dirname -- "${BASH_SOURCE[0]}")/../.." && pwd)

note() {
    printf 'joinbench: %s\n' "$*" >&2
}

fail() {
    note "error: $*"
    exit 1
}

refuse() {
    note "error: $*; see --help"
    exit 2
}

require_value() {
    [[ -n ${2-} ]] || refuse "$1 needs a value"
}

require_count() {
    [[ ${2-} =~ ^[1-9][0-9]*$ ]] || refuse "$1 takes a whole number above 0"
}

require_counts() {
    [[ ${2-} =~ ^[1-9][0-9]*(,[1-9][0-9]*)*$ ]] || refuse "$1 takes a list such as 1,2,4"
}

load_modules() {
    local modules
    read -ra modules <<<"$JOINBENCH_MODULES"
    ((${#modules[@]})) || return 0
    set +eu # Profiles and the module function are not written for strict mode.
    # shellcheck source=/dev/null
    type module &>/dev/null || source /etc/profile
    module load "${modules[@]}" || fail "cannot load the modules $JOINBENCH_MODULES"
    set -eu
}

# find_program NAME FOLDER_IN_A_CHECKOUT
find_program() {
    local path=$joinbench_home/../../bin/$1
    [[ ! -e $joinbench_home/CMakeLists.txt ]] || path=$joinbench_home/$2/$1
    if [[ -f $path ]]; then
        printf '%s\n' "$path"
    else
        type -P "$1" || fail "$1 is neither at $path nor on PATH; build or install joinbench first"
    fi
}

find_joinbench() {
    if [[ -n ${JOINBENCH-} ]]; then
        type -P -- "$JOINBENCH" || fail "JOINBENCH is $JOINBENCH, which is not a program"
    else
        find_program joinbench build
    fi
}

draw_report() {
    local script python candidates=(python3 /usr/bin/python3)
    script=$(find_program joinbench-report scripts)
    [[ -z ${JOINBENCH_PYTHON-} ]] || candidates=("$JOINBENCH_PYTHON")
    for python in "${candidates[@]}"; do
        if "$python" -c 'import matplotlib' 2>/dev/null; then
            "$python" "$script" "$@"
            return
        fi
    done
    fail "the report needs Matplotlib; set JOINBENCH_PYTHON to a Python that has it"
}
