"""The best subtrees of a tree by its training loss: at every price per leaf, and at every size."""

import heapq
import math

import numpy as np

from gainly.core.models.tree import Tree
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import CART_TIE


def protected_nodes(tree: Tree) -> Flags:
    """Forced splits and the splits above them, which no method removes."""
    protected = np.zeros(len(tree), bool)
    for node in np.flatnonzero(tree.forced & (tree.stop == StopReason.SPLIT)):
        protected[tree.lineage(int(node))] = True
    return protected


def open_splits(tree: Tree) -> Flags:
    return np.asarray(tree.live & (tree.stop == StopReason.SPLIT))


def weakest_links(tree: Tree) -> Floats:
    """For each split, the least cp at which it is pruned; 0 elsewhere (Breiman and others).

    Going up, a node takes over the links below it that outlast it. They wait in a heap, the strongest on top.
    """
    loss = tree.loss.tolist()
    first_child = tree.first_child.tolist()
    branches = tree.branches.tolist()
    strength = np.zeros(len(tree))
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    for node in np.flatnonzero(open_splits(tree))[::-1].tolist():
        children = range(first_child[node], first_child[node] + branches[node])
        *smaller, heap = sorted((heaps.pop(child, []) for child in children), key=len)
        for link in (link for other in smaller for link in other):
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
    for parents in tree.internal_nodes_by_level:
        below = tree.children_of(parents)
        strength[below] = np.minimum(strength[below], np.repeat(strength[parents], tree.branches[parents]))
    return strength


def _together(first: Floats, second: Floats, most: int) -> tuple[Floats, Ints]:
    """The least loss of two parts with each number of leaves in all, and how many of them the second has."""
    least = np.full(min(len(first) + len(second) - 1, most + 1), math.inf)
    share = np.zeros(len(least), np.int64)
    is_first_shorter = len(first) < len(second)
    shorter, longer = (first, second) if is_first_shorter else (second, first)
    # In either order, a tie gives the second part the fewest leaves.
    for size in np.flatnonzero(np.isfinite(shorter[: len(least)])).tolist()[:: -1 if is_first_shorter else 1]:
        sums = longer[: len(least) - size] + shorter[size]
        better = np.flatnonzero(sums < least[size : size + len(sums)])
        least[size + better] = sums[better]
        share[size + better] = better if is_first_shorter else size
    return least, share


def cuts_for_size(tree: Tree, most_leaves: int, loss: Floats) -> Flags:
    """Where to cut for the least loss within that many leaves, or within as few as forced splits allow."""
    is_open = open_splits(tree)
    protected = protected_nodes(tree)
    most = max(most_leaves, 1 + int((tree.branches[protected] - 1).sum()))
    spare = np.full(len(tree), most - 1)  # the leaves that a node may add, once those above it have theirs
    for parents in tree.internal_nodes_by_level:
        spare[tree.children_of(parents)] = np.repeat(
            spare[parents] - tree.branches[parents] + 1, tree.branches[parents]
        )
    least: dict[int, Floats] = {}
    shares: dict[int, list[Ints]] = {}
    for node in np.flatnonzero(is_open & (spare >= tree.branches - 1))[::-1].tolist():
        best = np.zeros(1)
        shares[node] = []
        for child in tree.children(node):
            best, share = _together(
                best, least.pop(child, np.array([math.inf, loss[child]])), spare[node] + 1
            )
            shares[node].append(share)
        best[1] = math.inf if protected[node] else loss[node]
        least[node] = best
    by_size = least.get(0, np.array([math.inf, 0.0]))
    cut = np.zeros(len(tree), bool)
    pending = [(0, int(np.argmax(by_size <= by_size.min() + CART_TIE * loss[0])))]
    for node, size in pending:
        cut[node] = size == 1 and is_open[node]
        for child, share in (
            reversed(list(zip(tree.children(node), shares[node], strict=True))) if size > 1 else ()
        ):
            pending.append((child, int(share[size])))
            size -= int(share[size])
    return cut
