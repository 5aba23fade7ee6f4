#!/usr/bin/env bash
#SBATCH --job-name=joinbench-sweep
#SBATCH --exclusive
#SBATCH --time=00:30:00
#
# A sweep across the broadcast threshold, into results/threshold. Submit it again to resume.
#   sbatch [--nodes=N] slurm/sweep.sbatch [FACT DIM --on COND] [options of joinbench sweep]
set -euo pipefail

# Slurm runs a copy of this script, but knows where the original lies.
: "${JOINBENCH_SLURM_DIR:=$(squeue -h -j "$SLURM_JOB_ID" -o %o | sed -n '1s,/[^/]*\.sbatch.*,,p')}"
# shellcheck source-path=SCRIPTDIR source=lib/job.sh
source "${JOINBENCH_SLURM_DIR:?set it to the folder that holds site.sh}/lib/job.sh"

launch_script sweep "$@"
