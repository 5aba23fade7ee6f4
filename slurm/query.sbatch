#!/usr/bin/env bash
#SBATCH --job-name=joinbench-query
#SBATCH --exclusive
#SBATCH --time=00:30:00
#
# One query. The arguments are those of joinbench query:
#   sbatch --nodes=2 slurm/query.sbatch --file query.sql --tables data.h5 --json query.json
set -euo pipefail

# Slurm runs a copy of this script, but knows where the original lies.
: "${JOINBENCH_SLURM_DIR:=$(squeue -h -j "$SLURM_JOB_ID" -o %o | sed -n '1s,/[^/]*\.sbatch.*,,p')}"
# shellcheck source-path=SCRIPTDIR source=lib/job.sh
source "${JOINBENCH_SLURM_DIR:?set it to the folder that holds site.sh}/lib/job.sh"

launch_script query "$@"
