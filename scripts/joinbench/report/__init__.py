"""joinbench-report: figures and a page from the folders of sweeps."""
