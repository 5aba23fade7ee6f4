"""joinbench-import: a source is read twice, to learn its shape and then to copy its rows."""
