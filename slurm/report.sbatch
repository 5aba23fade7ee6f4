#!/usr/bin/env bash
#SBATCH --job-name=joinbench-report
#SBATCH --ntasks=1
#SBATCH --time=00:10:00
#
# The plots and report.html. The arguments are those of joinbench-report:
#   sbatch slurm/report.sbatch results/threshold
set -euo pipefail

# Slurm runs a copy of this script, but knows where the original lies.
: "${JOINBENCH_SLURM_DIR:=$(squeue -h -j "$SLURM_JOB_ID" -o %o | sed -n '1s,/[^/]*\.sbatch.*,,p')}"
# shellcheck source-path=SCRIPTDIR source=lib/job.sh
source "${JOINBENCH_SLURM_DIR:?set it to the folder that holds site.sh}/lib/job.sh"

load_modules
draw_report "$@"
