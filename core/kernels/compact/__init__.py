"""The kernels of the search for a compact tree."""
