"""The kernels that grow a greedy tree and prune it."""
