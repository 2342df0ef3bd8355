"""The best subtrees of a tree by its training loss: at every price per leaf, and at every size."""

import heapq
import math

import numpy as np

from gainly.core.kernels.growing.sizes import Tables, deal_out_leaves, fill_tables, lay_out_tables
from gainly.core.models.tree import Tree
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE


def protected_nodes(tree: Tree) -> Flags:
    """Mark the forced splits and the splits above them, which no pruning method removes."""
    protected = np.zeros(len(tree), bool)
    for node in np.flatnonzero(tree.forced & (tree.stop == StopReason.SPLIT)):
        protected[tree.lineage(int(node))] = True
    return protected


def open_splits(tree: Tree) -> Flags:
    """Mark the splits that are still in the tree: neither pruned nor below a pruned node."""
    return np.asarray(tree.live & (tree.stop == StopReason.SPLIT))


def weakest_links(tree: Tree) -> Floats:
    """Give each split the least cp at which it is pruned, and other nodes 0 (Breiman and others).

    A link is a group of splits that are pruned together. Its strength is the loss that it saves for each leaf
    that it adds. Going up, a split absorbs the links below it that are stronger than itself. The links wait
    in a heap, the strongest on top.
    """
    loss = tree.loss.tolist()
    first_child = tree.first_child.tolist()
    branches = tree.branches.tolist()
    strength = np.zeros(len(tree))
    heaps: dict[int, list[tuple[float, float, int]]] = {}  # A link is (-strength, loss saved, leaves added).
    for node in np.flatnonzero(open_splits(tree))[::-1].tolist():
        children = range(first_child[node], first_child[node] + branches[node])
        *smaller, heap = sorted((heaps.pop(child, []) for child in children), key=len)
        for smaller_heap in smaller:
            for link in smaller_heap:
                heapq.heappush(heap, link)
        saved = loss[node] - sum(loss[child] for child in children)
        added = max(len(children) - 1, 1)
        while heap and -heap[0][0] > saved / added:
            _, more_saved, more_added = heapq.heappop(heap)
            saved = saved + more_saved
            added = added + more_added
        heapq.heappush(heap, (-saved / added, saved, added))
        heaps[node] = heap
        strength[node] = max(saved / added, 0.0) / (loss[0] or 1)
    strength[protected_nodes(tree)] = math.inf
    # No split outlasts the one above it.
    for parents in tree.internal_nodes_by_level:
        below = tree.children_of(parents)
        strength[below] = np.minimum(strength[below], np.repeat(strength[parents], tree.branches[parents]))
    return strength


def _spare_leaves(tree: Tree, most_leaves: int) -> Ints:
    """Count the leaves that each node may still add, once the splits above it have added theirs."""
    spare = np.full(len(tree), most_leaves - 1)
    for parents in tree.internal_nodes_by_level:
        left_over = spare[parents] - tree.branches[parents] + 1
        spare[tree.children_of(parents)] = np.repeat(left_over, tree.branches[parents])
    return spare


def cuts_for_size(tree: Tree, most_leaves: int, loss: Floats) -> Flags:
    """Mark the splits to cut for the least loss within `most_leaves`, or as few as forced splits allow.

    `loss` is that of each node as a leaf. Among subtrees with equal loss, the smallest is chosen.
    """
    is_open = open_splits(tree)
    protected = protected_nodes(tree)
    fewest_leaves = 1 + int((tree.branches[protected] - 1).sum())
    spare = _spare_leaves(tree, max(most_leaves, fewest_leaves))
    branches = np.where(is_open & (spare >= tree.branches - 1), tree.branches, 0)
    tables = Tables(*np.zeros((4, len(tree)), np.int64))
    losses = np.empty(lay_out_tables(tree.first_child, branches, spare + 1, tables))
    fill_tables(tree.first_child, branches, np.where(protected, math.inf, loss), tables, losses)
    by_size = losses[tables.start[0] :][: tables.length[0]]
    sizes = np.zeros(len(tree), np.int64)
    sizes[0] = np.argmax(by_size <= by_size.min() + CART_TIE * loss[0])
    deal_out_leaves(tree.first_child, branches, tables, losses, sizes)
    return np.asarray(is_open & (sizes == 1))
