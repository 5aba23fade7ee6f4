# shellcheck shell=bash
# Your cluster's settings. Write a value after the ":=", or set the variable in the environment,
# which wins.

# What slurm/submit asks for. Empty leaves the choice to Slurm and the batch script.
: "${JOINBENCH_ACCOUNT:=}"
: "${JOINBENCH_PARTITION:=}"
: "${JOINBENCH_TIME:=}"
# More words for sbatch, such as "--qos=short --constraint=icelake".
: "${JOINBENCH_SBATCH_OPTIONS:=}"

# Loaded at the start of every job, such as "gcc openmpi hdf5 python".
: "${JOINBENCH_MODULES:=}"

# "srun --mpi=pmix" or "mpirun", with any further options. Empty picks srun where it has PMIx.
: "${JOINBENCH_LAUNCHER:=}"

# A folder on each node's own disk, for spill files. Empty means the job's $SLURM_TMPDIR, else its
# $TMPDIR, else /tmp.
: "${JOINBENCH_SCRATCH:=}"

# A compute node's memory, such as 256GiB, for slurm/submit's checks. Empty means this machine's.
: "${JOINBENCH_NODE_MEMORY:=}"

# The program. Empty means the one built or installed with these scripts, else the one on PATH.
: "${JOINBENCH:=}"
# The Python that draws the report. Empty means the first that has Matplotlib.
: "${JOINBENCH_PYTHON:=}"
