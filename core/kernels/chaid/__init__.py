"""The kernels of CHAID: merging a column's categories, and the tests that decide it."""
