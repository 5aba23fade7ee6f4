"""The Python tools that come with joinbench."""
