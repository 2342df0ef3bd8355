"""Follow a tree's links up or down. A node's children lie side by side, after it."""

from gainly.core.kernels.compile import interpretable, lean_kernel
from gainly.core.support.arrays import Flags, Floats, Ints


@interpretable
@lean_kernel
def mark_live(branches: Ints, stop: Ints, live: Flags) -> None:
    """Set `live` for the nodes that are not below a pruned one. Nodes must be numbered level by level."""
    live[0] = True
    child = 1
    for node in range(len(branches)):
        for _ in range(branches[node]):
            live[child] = live[node] and stop[node] == 0
            child = child + 1


@interpretable
@lean_kernel
def sum_leaves_upwards(first_child: Ints, branches: Ints, stop: Ints, sums: Floats) -> None:
    """Replace each split's value in `sums` by the sum over the leaves under it."""
    for node in range(len(sums) - 1, -1, -1):
        if branches[node] and stop[node] == 0:
            sums[node] = 0.0
            for child in range(first_child[node], first_child[node] + branches[node]):
                sums[node] += sums[child]


@interpretable
@lean_kernel
def list_reached(first_child: Ints, branches: Ints, order: Ints) -> int:
    """List in `order` the nodes that can be reached from the root, level by level. Return their number."""
    order[0] = 0
    n_visited = 0
    n_listed = 1
    while n_visited < n_listed:
        node = order[n_visited]
        n_visited = n_visited + 1
        for branch in range(branches[node]):
            order[n_listed] = first_child[node] + branch
            n_listed = n_listed + 1
    return n_listed
