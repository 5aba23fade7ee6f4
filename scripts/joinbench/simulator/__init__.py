"""joinbench-simulate: the engine on a cluster that SimGrid simulates."""
