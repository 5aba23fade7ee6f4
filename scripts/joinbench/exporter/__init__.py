"""joinbench-export: writes a stored table as Parquet or CSV, a few rows at a time."""
