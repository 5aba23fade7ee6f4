# shellcheck shell=bash
# Supplies what is missing: from Debian's packages if it may, else from conda-forge.

: "${root:?}"
# shellcheck source=scripts/setup/needs.sh
source "$root/scripts/setup/needs.sh"

conda_environment=${JOINBENCH_CONDA_ENV:-$root/build-conda-env}

say() {
    printf '\n== %s\n' "$*"
}

fail() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# Asks for a password only at a terminal, and only of a user in a group that sudo usually admits.
can_install_debian_packages() {
    has_command apt-get || return
    ((EUID == 0)) && return
    has_command sudo || return
    sudo -n -l apt-get &>/dev/null && sudo -n true 2>/dev/null && return
    [[ -t 0 && " $(id -nG) " =~ \ (sudo|wheel|admin)\  ]] &&
        sudo -v -p "Password of %p, to install $*: "
}

install_debian_packages() {
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
    ((EUID == 0)) || apt=(sudo -n "${apt[@]}")
    say "Installing Debian packages: $*"
    # One unreachable source need not stop the others from serving.
    "${apt[@]}" update </dev/null || true
    "${apt[@]}" install -y --no-install-recommends "$@" </dev/null
}

conda_client() {
    local client
    for client in "${MAMBA_EXE:-}" micromamba mamba "${CONDA_EXE:-}" conda; do
        command -v "$client" && return
    done
    return 1
}

# The copy of environment.yml is written last, so it marks an environment as whole and current.
has_conda_environment() {
    cmp -s "$root/environment.yml" "$conda_environment/environment.yml"
}

create_conda_environment() {
    local client action=(create --yes)
    client=$(conda_client) || fail "this needs micromamba, mamba or conda, and found none"
    [[ -d $conda_environment/conda-meta ]] && action=(update)
    say "Installing environment.yml from conda-forge in $conda_environment (about 2 GB)"
    CONDA_ALWAYS_YES=true MAMBA_ALWAYS_YES=true "$client" env "${action[@]}" --quiet \
        --prefix "$conda_environment" --file "$root/environment.yml" </dev/null
    cp "$root/environment.yml" "$conda_environment/"
}

use_conda_environment() {
    has_conda_environment || create_conda_environment
    say "Using the conda environment $conda_environment"
    export PATH=$conda_environment/bin:$PATH CMAKE_PREFIX_PATH=$conda_environment
    export PKG_CONFIG_PATH=$conda_environment/lib/pkgconfig:$conda_environment/share/pkgconfig
    export CC=$conda_environment/bin/cc
    unset HDF5_ROOT
}

# The simulator is optional, so a lack of SimGrid is no reason to leave the stack at hand.
offer_simgrid() {
    has_library simgrid || ! can_install_debian_packages libsimgrid-dev ||
        install_debian_packages libsimgrid-dev || true
}

# Makes sure of everything that it takes to `run` or to `test`.
provide_for() {
    local missing
    if [[ ${JOINBENCH_STACK:-} == conda ]]; then
        use_conda_environment
        return
    fi
    mapfile -t missing < <(missing_packages "$1")
    ((${#missing[@]})) || {
        offer_simgrid
        return
    }
    if ! has_foreign_mpi_without_hdf5 && can_install_debian_packages "${missing[@]}"; then
        install_debian_packages "${missing[@]}" && [[ -z $(missing_packages "$1") ]] &&
            offer_simgrid && return
        mapfile -t missing < <(missing_packages "$1")
    fi
    if has_conda_environment || conda_client >/dev/null; then
        say "Missing here, by Debian's names: ${missing[*]}"
        use_conda_environment
    else
        fail "these are missing, by Debian's names: ${missing[*]}
Load them as modules, have them installed, or put micromamba, mamba or conda on PATH, and run this
again. See docs/install.md."
    fi
}
