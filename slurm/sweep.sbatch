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

if [[ ${1--} == -* ]]; then
    launch_experiment threshold "$@"
else
    # The ready experiment sizes generated tables, which is refused beside tables of your own.
    launch_joinbench sweep --dim-sizes 64KiB..256MiB --results results/threshold "$@"
fi
