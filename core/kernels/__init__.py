"""Compiled loops over plain arrays. Kernels that call each other share a file: numba caches by file."""
