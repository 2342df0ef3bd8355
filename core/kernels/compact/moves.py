"""The moves of the search for a compact tree. Each takes a tree or a subtree, and the rows that reach it.

`layout.py` describes the matrix `nodes`. An estimate of the effort spent is added to `space.work`.
"""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compact.layout import (
    COLUMN,
    COLUMN_HELD,
    ENTROPY,
    HELD,
    SQUARES,
    TEST_HELD,
    Objective,
    Problem,
    Space,
)
from gainly.core.kernels.compact.two_way import (
    LEAF_AND_SUBTREE,
    TWO_LEAVES,
    TWO_SUBTREES,
    Aim,
    best_test,
    complete_shares,
    leaf_score,
    least_cost,
)
from gainly.core.kernels.compile import helper, lean_kernel, subroutine
from gainly.core.support.arrays import Flags, Floats, Ints

_STEPS_PER_MOVE = 2  # Sending a row to a child takes about as long as counting this many cells.

# The lines of `Space.losses`: each row's loss where it is, its loss where it might be sent, and a spare.
_CURRENT, _ALTERNATIVE, _SPARE = range(3)


class Layout(NamedTuple):
    """What is known of each node of a tree."""

    after: Ints  # the first node past its subtree
    span: Ints  # (nodes, 2) the start and the end of its rows
    sums: Floats  # (nodes, C + 2) its line of statistics, as in `Space`
    unit_losses: Floats  # (nodes, C + 1) at a leaf, the loss of a unit of each amount and of the weight
    as_leaf: Floats  # its score as a leaf
    kept: Flags  # The last pass of `refine` did not drop it.
    stack: Ints  # (nodes, 3) working space: a node, and the start and the end of the rows sent to it


@helper
def _copy(source: Ints, target: Ints) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@lean_kernel
def divide(problem: Problem, line: Ints, rows: Ints, space: Space) -> int:
    """Reorder `rows` so that those which `line` sends to the first child come first. Return their number.

    Each child's rows keep their order.
    """
    cells = problem.by_column[line[COLUMN]]
    spare = space.rows[1]
    n_first = n_second = np.uint64(0)
    for row in rows:
        side = np.uint64(line[cells[row]])
        rows[n_first] = spare[n_second] = row
        n_first = n_first + np.uint64(1) - side
        n_second = n_second + side
    _copy(spare[:n_second], rows[n_first:])
    space.work[0] += _STEPS_PER_MOVE * len(rows) + 20
    return np.int64(n_first)  # type: ignore[return-value]


@helper
def _sum_rows(problem: Problem, rows: Ints, sums: Floats) -> None:
    """Fill `sums` with the rows' line of statistics: each class's amount, the weight, and a loss of zero."""
    weight = 0.0
    for k in range(len(sums)):
        sums[k] = 0.0
    for row in rows:
        sums[problem.classes[row]] += problem.amounts[row]
        weight += problem.weights[row]
    sums[-2] = weight
    if problem.has_shares:
        complete_shares(sums)


@helper
def _note_losses(problem: Problem, rows: Ints, unit_losses: Floats, losses: Floats) -> None:
    """Write into `losses` each row's loss at a leaf that has these `unit_losses`."""
    for row in rows:
        losses[row] = problem.amounts[row] * unit_losses[problem.classes[row]]
        losses[row] += problem.weights[row] * unit_losses[-1]


@helper
def _fill_unit_losses(sums: Floats, objective: Objective, has_shares: bool, unit_losses: Floats) -> None:
    """Work out what a leaf with these `sums` predicts, and fill in its `unit_losses`, as in `Layout`."""
    n_classes = len(sums) - 2
    weight = max(sums[-2], 1e-300)
    if objective.measure == SQUARES:
        unit_losses[0] = -2 * sums[0] / weight
        unit_losses[1] = (sums[0] / weight) ** 2
        return
    predicted = least_cost(sums, objective.costs)[0]
    smoothing = 0.0
    unit_losses[-1] = 0.0
    for k in range(n_classes):
        if len(objective.costs):
            unit_losses[k] = objective.costs[k, predicted]
        else:
            unit_losses[k] = 0.0 if k == predicted else 1.0
        smoothing += objective.prior[k]
    if objective.measure == ENTROPY:
        for k in range(n_classes):
            surprise = math.log((weight + smoothing) / (sums[k] + objective.prior[k]))
            unit_losses[k] = surprise + objective.error_weight * unit_losses[k]
    if has_shares:  # A row's whole weight is charged as class 0, and its amount pays the difference.
        unit_losses[-1] = unit_losses[0]
        for k in range(n_classes):
            unit_losses[k] -= unit_losses[-1]


@subroutine
def _note_subtree_losses(
    problem: Problem, nodes: Ints, top: int, rows: Ints, layout: Layout, space: Space
) -> None:
    """Send rows down the subtree of `top`, and note their losses there in `space.losses[_ALTERNATIVE]`."""
    sent = space.rows[0, : len(rows)]
    stack = layout.stack
    n_pending = 1
    _copy(rows, sent)
    stack[0, 0] = top
    stack[0, 1] = 0
    stack[0, 2] = len(rows)
    while n_pending:
        n_pending -= 1
        node = stack[n_pending, 0]
        start = stack[n_pending, 1]
        end = stack[n_pending, 2]
        while nodes[node, COLUMN] >= 0 and start < end:
            middle = start + divide(problem, nodes[node], sent[start:end], space)
            stack[n_pending, 0] = layout.after[node + 1]
            stack[n_pending, 1] = middle
            stack[n_pending, 2] = end
            node = node + 1
            end = middle
            n_pending = n_pending + 1
        _note_losses(problem, sent[start:end], layout.unit_losses[node], space.losses[_ALTERNATIVE])
    space.work[0] += 3 * _STEPS_PER_MOVE * len(rows)


@lean_kernel
def find_subtree_ends(nodes: Ints, after: Ints) -> None:
    """Fill `after` with the first node past each node's subtree."""
    for node in range(len(nodes) - 1, -1, -1):
        after[node] = node + 1 if nodes[node, COLUMN] < 0 else after[after[node + 1]]


@helper
def _price_of_splits(problem: Problem, objective: Objective, lines: Ints) -> float:
    """What the objective charges for the splits among these lines. A column with more tests costs more."""
    total = 0.0
    for node in range(len(lines)):
        total += problem.log_choices[lines[node, COLUMN]] if lines[node, COLUMN] >= 0 else 0.0
    return objective.price * total


@subroutine
def _note_other_side_losses(
    problem: Problem, nodes: Ints, node: int, rows: Ints, n_first: int, layout: Layout, space: Space
) -> None:
    """Note the loss that each of a split's rows would have on its other side, as its _ALTERNATIVE loss.

    The first `n_first` of `rows` are those of the first child.
    """
    _note_subtree_losses(problem, nodes, layout.after[node + 1], rows[:n_first], layout, space)
    _note_subtree_losses(problem, nodes, node + 1, rows[n_first:], layout, space)


@helper
def _added_loss(rows: Ints, space: Space) -> float:
    """How much the rows' total loss would rise if each had its _ALTERNATIVE loss."""
    added = 0.0
    for row in rows:
        added += space.losses[_ALTERNATIVE, row] - space.losses[_CURRENT, row]
    return added


@subroutine
def _rechoose_test(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    node: int,
    rows: Ints,
    n_first: int,
    columns: Ints,
    layout: Layout,
    space: Space,
    line: Ints,
) -> float:
    """Find the best test for a split whose subtrees stay. A child that is a leaf may change its prediction.

    Write the test into `line`, and return how much it lowers the score. `_note_other_side_losses` must have
    run.
    """
    own_losses = space.losses[_CURRENT]
    other_side_losses = space.losses[_ALTERNATIVE]
    spare = space.losses[_SPARE]
    second = layout.after[node + 1]
    is_leaf = (nodes[node + 1, COLUMN] < 0, nodes[second, COLUMN] < 0)  # for each side
    current_score = _price_of_splits(problem, objective, nodes[node : node + 1])
    counted = rows
    if is_leaf[0] or is_leaf[1]:
        for side in range(2):
            side_rows = rows[n_first:] if side else rows[:n_first]
            if is_leaf[side]:
                _sum_rows(problem, side_rows, space.sums[0])
                current_score += (
                    leaf_score(space.sums[0], objective, problem.n_log_n) if len(side_rows) else 0.0
                )
            for row in side_rows:
                spare[row] = other_side_losses[row] if is_leaf[side] else own_losses[row]
                current_score += 0.0 if is_leaf[side] else own_losses[row]
        sides = TWO_LEAVES if is_leaf[0] and is_leaf[1] else LEAF_AND_SUBTREE
    else:
        # Only the rows whose loss differs between the two subtrees bear on the choice.
        counted = space.rows[0]
        n_counted = 0
        sides = TWO_SUBTREES
        for i in range(len(rows)):
            row = rows[i]
            counted[n_counted] = row
            spare[row] = (
                own_losses[row] - other_side_losses[row]
                if i < n_first
                else other_side_losses[row] - own_losses[row]
            )
            current_score = current_score + spare[row] * (i < n_first)
            n_counted = n_counted + (spare[row] != 0)
        counted = counted[:n_counted]
    space.work[0] += 2 * _STEPS_PER_MOVE * len(rows)
    losses = spare[: 0 if sides == TWO_LEAVES else len(spare)]
    saved = current_score - best_test(
        problem, objective, Aim(sides, 0.0), counted, columns, losses, space, line
    )
    if is_leaf[1] and not is_leaf[0]:  # `best_test` puts the leaf first, so swap the sides.
        for code in range(COLUMN):
            line[code] ^= 1
    return saved


@helper
def _weigh_sides(problem: Problem, line: Ints, rows: Ints) -> tuple[float, float]:
    """The weights of the rows that the test in `line` sends to its first and its second side."""
    cells = problem.by_column[line[COLUMN]]
    first = 0.0
    second = 0.0
    for row in rows:
        weight = problem.weights[row] * line[cells[row]]
        first = first + problem.weights[row] - weight
        second = second + weight
    return first, second


@subroutine
def _improve_split(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    node: int,
    rows: Ints,
    columns: Ints,
    layout: Layout,
    space: Space,
    line: Ints,
) -> int:
    """Give a split a better test if there is one, and bring its rows' _CURRENT losses up to date.

    If it is better to drop one side together with the split itself, return that side, 0 or 1. Else return -1.
    """
    n_first = divide(problem, nodes[node], rows, space)
    held = nodes[node, HELD]
    second = layout.after[node + 1]
    _note_other_side_losses(problem, nodes, node, rows, n_first, layout, space)
    tried_columns = columns
    if held == COLUMN_HELD:
        tried_columns = space.order[2, :1].view(np.uint64)
        tried_columns[0] = nodes[node, COLUMN]
    saved = _rechoose_test(problem, objective, nodes, node, rows, n_first, tried_columns, layout, space, line)
    if not saved > objective.tie or min(_weigh_sides(problem, line, rows)) < objective.min_leaf:
        saved = 0.0
        _copy(nodes[node], line)
    dropped = -1
    weights = _weigh_sides(problem, line, rows)
    n_droppable_sides = 0 if held else 2
    for side in range(n_droppable_sides):
        subtree = nodes[second : layout.after[node]] if side else nodes[node + 1 : second]
        gain = _price_of_splits(problem, objective, subtree) + _price_of_splits(
            problem, objective, nodes[node : node + 1]
        )
        gain -= _added_loss(rows[n_first:] if side else rows[:n_first], space)
        if weights[side] < objective.min_leaf and weights[side] <= weights[1 - side]:
            gain = math.inf  # A side with too little weight must go.
        if gain > saved - objective.tie:
            dropped = side
            saved = gain
    _copy(line[: COLUMN + 1], nodes[node])
    cells = problem.by_column[line[COLUMN]]
    for i in range(len(rows)):
        row = rows[i]
        side = line[cells[row]] if dropped < 0 else 1 - dropped
        # A row that changes sides takes its _ALTERNATIVE loss (line 1). Any other keeps line 0.
        changes_side = side != (i >= n_first)
        space.losses[_CURRENT, row] = space.losses[np.uint64(changes_side), row]
    space.work[0] += 3 * _STEPS_PER_MOVE * len(rows)
    return dropped


@subroutine
def _pass_down(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    columns: Ints,
    layout: Layout,
    space: Space,
    line: Ints,
) -> float:
    """Send the rows down the tree, improving each split on the way, and return the tree's score.

    The splits may test any of `columns`. If that is empty, the tree is only scored. Dropped nodes stay in
    `nodes`, and are marked in `layout.kept`.
    """
    find_subtree_ends(nodes, layout.after)
    score = 0.0
    span = layout.span
    span[0, 0] = 0
    span[0, 1] = len(rows)
    for node in range(len(nodes)):
        layout.kept[node] = True
    for node in range(len(nodes)):
        if not layout.kept[node]:
            continue
        start, end = span[node, 0], span[node, 1]
        if nodes[node, COLUMN] < 0:
            sums = layout.sums[node]
            _sum_rows(problem, rows[start:end], sums)
            _fill_unit_losses(sums, objective, problem.has_shares, layout.unit_losses[node])
            _note_losses(problem, rows[start:end], layout.unit_losses[node], space.losses[_CURRENT])
            score += leaf_score(sums, objective, problem.n_log_n) if end > start else 0.0
            space.work[0] += 3 * _STEPS_PER_MOVE * (end - start)
            continue
        second = layout.after[node + 1]
        dropped = -1
        if len(columns) and nodes[node, HELD] < TEST_HELD:
            dropped = _improve_split(
                problem, objective, nodes, node, rows[start:end], columns, layout, space, line
            )
        if dropped < 0:
            middle = start + divide(problem, nodes[node], rows[start:end], space)
            score += _price_of_splits(problem, objective, nodes[node : node + 1])
        else:
            middle = end if dropped else start
            layout.kept[node] = False
            first_gone = second if dropped else node + 1
            end_gone = layout.after[node] if dropped else second
            for gone in range(first_gone, end_gone):
                layout.kept[gone] = False
        span[node + 1, 0] = start
        span[node + 1, 1] = middle
        span[second, 0] = middle
        span[second, 1] = end
    return score


@lean_kernel
def refine(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    columns: Ints,
    passes: int,
    layout: Layout,
    space: Space,
    line: Ints,
) -> tuple[int, float]:
    """Improve a tree in place by alternating optimisation: re-choose each split while the others stay.

    This takes up to `passes` passes, and may drop nodes. Return how many nodes are left at the front of
    `nodes`, and their score. Afterwards `layout` describes every node, and the rows are in the order of its
    spans.
    """
    score = _pass_down(problem, objective, nodes, rows, columns[:0], layout, space, line)
    for _ in range(passes):
        previous_score = score
        n_kept = 0
        score = _pass_down(problem, objective, nodes, rows, columns, layout, space, line)
        for node in range(len(nodes)):
            if layout.kept[node]:
                _copy(nodes[node], nodes[n_kept])
                n_kept += 1
        if n_kept < len(nodes):
            nodes = nodes[:n_kept]
            score = _pass_down(problem, objective, nodes, rows, columns[:0], layout, space, line)
        if score > previous_score - objective.tie:
            break
    for node in range(len(nodes) - 1, -1, -1):
        sums = layout.sums[node]
        if nodes[node, COLUMN] >= 0:
            for k in range(len(sums)):
                sums[k] = layout.sums[node + 1, k] + layout.sums[layout.after[node + 1], k]
        layout.as_leaf[node] = leaf_score(sums, objective, problem.n_log_n) if sums[-2] > 0 else 0.0
    return len(nodes), score


@lean_kernel
def find_best_insertions(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    columns: Ints,
    layout: Layout,
    space: Space,
    tests: Ints,
    gains: Floats,
) -> None:
    """Find the best test to insert above each node, with a new leaf on its first side.

    Fill in each node's line of `tests`, and its `gains`: minus infinity if it is held or has no test.
    `refine` must just have run on this tree.
    """
    for node in range(len(nodes)):
        node_rows = rows[layout.span[node, 0] : layout.span[node, 1]]
        is_leaf = nodes[node, COLUMN] < 0
        current_score = layout.as_leaf[node] if is_leaf else 0.0
        losses = space.losses[_CURRENT, : 0 if is_leaf else len(space.losses[_CURRENT])]
        if not is_leaf:
            for row in node_rows:
                current_score += losses[row]
        aim = Aim(TWO_LEAVES if is_leaf else LEAF_AND_SUBTREE, 0.0)
        gains[node] = -math.inf
        if not nodes[node, HELD]:
            gains[node] = current_score - best_test(
                problem, objective, aim, node_rows, columns, losses, space, tests[node]
            )


@lean_kernel
def leaf_removal_costs(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    layout: Layout,
    space: Space,
    values: Floats,
) -> None:
    """Fill `values` with how much the score would rise if a leaf went, and its rows joined its sibling's.

    The values of splits, and of the leaves of held splits, are left alone. `refine` must just have run on
    this tree.
    """
    for node in range(len(nodes)):
        if nodes[node, COLUMN] < 0 or nodes[node, HELD]:
            continue
        for side in range(2):
            children = node + 1, layout.after[node + 1]
            leaf = children[side]
            sibling = children[1 - side]
            if nodes[leaf, COLUMN] < 0:
                leaf_rows = rows[layout.span[leaf, 0] : layout.span[leaf, 1]]
                _note_subtree_losses(problem, nodes, sibling, leaf_rows, layout, space)
                values[leaf] = _added_loss(leaf_rows, space)
                if nodes[sibling, COLUMN] < 0:
                    values[leaf] = layout.as_leaf[node] - layout.as_leaf[leaf] - layout.as_leaf[sibling]
                values[leaf] -= _price_of_splits(problem, objective, nodes[node : node + 1])


@lean_kernel
def overgrow(
    problem: Problem,
    impurity: Objective,
    balance: float,
    most_depth: int,
    rows: Ints,
    first_columns: Ints,
    columns: Ints,
    layout: Layout,
    space: Space,
    lines: Ints,
    preorder: Ints,
) -> int:
    """Grow a tree greedily into `lines`, always splitting the leaf that gains most, until `lines` is full.

    Growth also ends when no leaf can be split. The root may test `first_columns`, and the other nodes
    `columns`. The lines are in the order in which they were made, and `preorder` gets their numbers in
    preorder. Return the number of nodes.
    """
    # The arrays of `layout` serve as working space here, under other meanings.
    span = layout.span
    gains = layout.as_leaf
    depth = layout.after
    is_split = layout.kept
    span[0, 0] = 0
    span[0, 1] = len(rows)
    depth[0] = 0
    preorder[0] = 0
    n_nodes = 1
    n_scored = 0
    while n_nodes + 2 <= len(lines):
        for node in range(n_scored, n_nodes):
            node_rows = rows[span[node, 0] : span[node, 1]]
            sums = layout.sums[node]
            _sum_rows(problem, node_rows, sums)
            gains[node] = -math.inf
            is_split[node] = False
            has_classes = len(sums) > 3  # A number has one amount, beside the weight and the loss.
            is_pure = has_classes and least_cost(sums, impurity.costs)[1] <= impurity.tie
            if depth[node] < most_depth and not is_pure:
                aim = Aim(TWO_LEAVES, balance)
                tried_columns = columns if node else first_columns
                score = best_test(
                    problem,
                    impurity,
                    aim,
                    node_rows,
                    tried_columns,
                    space.losses[_CURRENT, :0],
                    space,
                    lines[node],
                )
                gains[node] = leaf_score(sums, impurity, problem.n_log_n) - score
        best = 0
        n_scored = n_nodes
        for node in range(n_nodes):
            best = node if gains[node] > gains[best] else best
        if gains[best] == -math.inf:
            break
        start = span[best, 0]
        end = span[best, 1]
        middle = start + divide(problem, lines[best], rows[start:end], space)
        span[n_nodes, 0] = start
        span[n_nodes, 1] = middle
        span[n_nodes + 1, 0] = middle
        span[n_nodes + 1, 1] = end
        depth[n_nodes] = depth[n_nodes + 1] = depth[best] + 1
        place = n_nodes - 1
        while preorder[place] != best:  # Open a gap for the two children, just after their parent.
            preorder[place + 2] = preorder[place]
            place = place - 1
        preorder[place + 1] = n_nodes
        preorder[place + 2] = n_nodes + 1
        gains[best] = -math.inf
        is_split[best] = True
        n_nodes = n_nodes + 2
    for node in range(n_nodes):
        if node >= n_scored or not is_split[node]:
            lines[node, COLUMN] = -1
    return n_nodes


@helper
def _leaves_for_first_child(first: Floats, second: Floats, n_leaves: int) -> int:
    """How many of `n_leaves` the first child should take for the least joint score."""
    share = 0
    least = math.inf
    for size in range(1, n_leaves):
        joint = first[size] + second[n_leaves - size]
        share = size if joint < least else share
        least = min(joint, least)
    return share


@lean_kernel
def best_subtree(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    leaf_price: float,
    layout: Layout,
    least: Floats,
    sizes: Ints,
) -> None:
    """Find the best way to prune a tree, by dynamic programming, when each leaf costs `leaf_price` more.

    Fill `sizes` with the number of leaves that each node keeps: 1 if it ends as a leaf, and 0 if it goes.
    `refine` must just have run on this tree.

    `least[node, size]` is working space for a node's least score with that many leaves. Its width bounds the
    size.
    """
    most_leaves = least.shape[1] - 1
    after = layout.after
    for node in range(len(nodes) - 1, -1, -1):
        is_split = nodes[node, COLUMN] >= 0
        sizes[node] = 0
        for size in range(most_leaves + 1):
            least[node, size] = math.inf
        if not (is_split and nodes[node, HELD]):
            least[node, 1] = layout.as_leaf[node] + leaf_price
        if is_split:
            second = after[node + 1]
            price = _price_of_splits(problem, objective, nodes[node : node + 1])
            n_first_leaves = (second - node) // 2
            n_second_leaves = (after[node] - second + 1) // 2
            for first_size in range(1, min(n_first_leaves, most_leaves) + 1):
                for second_size in range(1, min(n_second_leaves, most_leaves - first_size) + 1):
                    total = least[node + 1, first_size] + least[second, second_size] + price
                    least[node, first_size + second_size] = min(least[node, first_size + second_size], total)
    for size in range(1, most_leaves + 1):
        if least[0, size] < least[0, sizes[0]] - objective.tie:
            sizes[0] = size
    for node in range(len(nodes)):
        if sizes[node] > 1:
            sizes[node + 1] = _leaves_for_first_child(least[node + 1], least[after[node + 1]], sizes[node])
            sizes[after[node + 1]] = sizes[node] - sizes[node + 1]
