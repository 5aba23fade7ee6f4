# shellcheck shell=bash
# The cores that this process may use.

# One line per core: the first of its hardware threads that is allowed.
list_cores() {
    local allowed range cpu siblings
    local -A seen=()
    allowed=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
    for range in ${allowed//,/ }; do
        for ((cpu = ${range%-*}; cpu <= ${range#*-}; cpu++)); do
            read -r siblings 2>/dev/null \
                <"/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list" || siblings=$cpu
            [[ -n ${seen[$siblings]-} ]] || echo "$cpu"
            seen[$siblings]=1
        done
    done
}

count_cores() {
    list_cores | wc -l
}
