"""The Python API. The command line calls these same functions, and its options have the same names."""
