#!/usr/bin/env bash
#SBATCH --job-name=joinbench-join
#SBATCH --exclusive
#SBATCH --time=00:30:00
#
# One join. The arguments are those of joinbench run:
#   sbatch --nodes=2 slurm/join.sbatch data.h5:/fact data.h5:/dim --on key --json run.json
set -euo pipefail

# Slurm runs a copy of this script, but knows where the original lies.
: "${JOINBENCH_SLURM_DIR:=$(squeue -h -j "$SLURM_JOB_ID" -o %o | sed -n '1s,/[^/]*\.sbatch.*,,p')}"
# shellcheck source-path=SCRIPTDIR source=lib/job.sh
source "${JOINBENCH_SLURM_DIR:?set it to the folder that holds site.sh}/lib/job.sh"

launch_script join "$@"
