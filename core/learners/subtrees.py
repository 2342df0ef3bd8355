"""The best subtrees of a tree by its training loss: at every price per leaf, and at every size."""

import heapq
import math

import numpy as np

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


def _combined_losses(first: Floats, second: Floats, most_leaves: int) -> tuple[Floats, Ints]:
    """Find the best way to share each total number of leaves between two parts of a tree.

    `first` and `second` hold each part's least loss by its number of leaves. Return, by the total, the least
    loss of both, and how many leaves the second part then has.
    """
    least = np.full(min(len(first) + len(second) - 1, most_leaves + 1), math.inf)
    second_leaves = np.zeros(len(least), np.int64)
    is_first_shorter = len(first) < len(second)
    shorter, longer = (first, second) if is_first_shorter else (second, first)
    sizes = np.flatnonzero(np.isfinite(shorter[: len(least)])).tolist()
    if is_first_shorter:
        sizes.reverse()  # In either order, a tie then gives the second part the fewest leaves.
    for size in sizes:
        sums = longer[: len(least) - size] + shorter[size]
        better = np.flatnonzero(sums < least[size : size + len(sums)])
        least[size + better] = sums[better]
        second_leaves[size + better] = better if is_first_shorter else size
    return least, second_leaves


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

    # From the bottom up, find each split's least loss with each number of leaves.
    least_losses: dict[int, Floats] = {}
    # By node and child: the child's leaves, indexed by those that it and the earlier children have in all.
    shares: dict[int, list[Ints]] = {}
    for node in np.flatnonzero(is_open & (spare >= tree.branches - 1))[::-1].tolist():
        best = np.zeros(1)
        shares[node] = []
        for child in tree.children(node):
            only_as_leaf = np.array([math.inf, loss[child]])
            best, share = _combined_losses(best, least_losses.pop(child, only_as_leaf), spare[node] + 1)
            shares[node].append(share)
        best[1] = math.inf if protected[node] else loss[node]
        least_losses[node] = best
    by_size = least_losses.get(0, np.array([math.inf, 0.0]))
    best_size = int(np.argmax(by_size <= by_size.min() + CART_TIE * loss[0]))

    # From the top down, deal those leaves out. A split that gets only one is cut.
    cut = np.zeros(len(tree), bool)
    pending = [(0, best_size)]
    for node, size in pending:
        cut[node] = size == 1 and is_open[node]
        if size > 1:
            for child, share in reversed(list(zip(tree.children(node), shares[node], strict=True))):
                child_size = int(share[size])
                pending.append((child, child_size))
                size -= child_size
    return cut
