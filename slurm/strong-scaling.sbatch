#!/usr/bin/env bash
#SBATCH --job-name=joinbench-strong-scaling
#SBATCH --exclusive
#SBATCH --time=00:30:00
#
# One node count of the strong scaling study, into results/strong-scaling. slurm/submit queues them all.
#   sbatch --nodes=N slurm/strong-scaling.sbatch [options of joinbench sweep]
set -euo pipefail

# Slurm runs a copy of this script, but knows where the original lies.
: "${JOINBENCH_SLURM_DIR:=$(squeue -h -j "$SLURM_JOB_ID" -o %o | sed -n '1s,/[^/]*\.sbatch.*,,p')}"
# shellcheck source-path=SCRIPTDIR source=lib/job.sh
source "${JOINBENCH_SLURM_DIR:?set it to the folder that holds site.sh}/lib/job.sh"

launch_experiment strong-scaling "$@"
