"""Find the subtree of least loss with a given number of leaves, by dynamic programming.

A table holds a least loss for each number of leaves, from 0. Each node has two, which lie end to end in one
array: its own, and a joint one for itself together with its earlier siblings.
"""

import math
from typing import NamedTuple

from gainly.core.kernels.compile import helper, lean_kernel
from gainly.core.support.arrays import Floats, Ints


class Tables(NamedTuple):
    """Where each node's two tables lie."""

    start: Ints
    length: Ints
    joint_start: Ints
    joint_length: Ints


@lean_kernel
def lay_out_tables(first_child: Ints, branches: Ints, most_leaves: Ints, tables: Tables) -> int:
    """Fill in `tables`, and give the room that they take together. `most_leaves` has a limit for each node.

    A first child's joint table is its own, and a split's own table is the joint one of its last child.
    """
    room = 0
    for node in range(len(branches) - 1, -1, -1):
        tables.start[node] = room
        tables.length[node] = 2
        room += 2 * (branches[node] == 0)
        for child in range(first_child[node], first_child[node] + branches[node]):
            if child == first_child[node]:
                tables.joint_start[child] = tables.start[child]
                length = tables.length[child]
            else:
                tables.joint_start[child] = room
                length = min(tables.joint_length[child - 1] + tables.length[child] - 1, most_leaves[node] + 1)
                room += length
            tables.joint_length[child] = length
            tables.start[node] = tables.joint_start[child]
            tables.length[node] = length
    return room


@helper
def _combine(shorter: Floats, longer: Floats, joint: Floats) -> None:
    """Fill `joint` with the least loss of two parts of a tree together, by their total number of leaves."""
    for size in range(len(joint)):
        joint[size] = math.inf
    for size in range(1, min(len(shorter), len(joint))):
        loss = shorter[size]
        totals = joint[size:]
        for other_size in range(min(len(longer), len(totals))):
            total = loss + longer[other_size]
            totals[other_size] = total if total < totals[other_size] else totals[other_size]


@lean_kernel
def fill_tables(first_child: Ints, branches: Ints, loss: Floats, tables: Tables, losses: Floats) -> None:
    """Fill in every table from the bottom up. `loss` is each node's as a leaf, infinite if it may be none."""
    for node in range(len(branches) - 1, -1, -1):
        for child in range(first_child[node] + 1, first_child[node] + branches[node]):
            earlier = losses[tables.joint_start[child - 1] :][: tables.joint_length[child - 1]]
            own = losses[tables.start[child] :][: tables.length[child]]
            joint = losses[tables.joint_start[child] :][: tables.joint_length[child]]
            if len(earlier) < len(own):
                _combine(earlier, own, joint)
            else:
                _combine(own, earlier, joint)
        losses[tables.start[node]] = math.inf
        losses[tables.start[node] + 1] = loss[node]


@lean_kernel
def deal_out_leaves(first_child: Ints, branches: Ints, tables: Tables, losses: Floats, sizes: Ints) -> None:
    """Deal the root's leaves in `sizes` out to the nodes below. A tie gives the later children fewer."""
    for node in range(len(branches)):
        left = sizes[node]
        if left <= 1:
            continue
        for child in range(first_child[node] + branches[node] - 1, first_child[node], -1):
            least = losses[tables.joint_start[child] + left]
            size = max(1, left - tables.joint_length[child - 1] + 1)
            while (
                losses[tables.joint_start[child - 1] + left - size] + losses[tables.start[child] + size]
                > least
            ):
                size += 1
            sizes[child] = size
            left -= size
        sizes[first_child[node]] = left
