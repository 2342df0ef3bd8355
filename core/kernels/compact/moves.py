"""The moves of the search for a compact tree. Each takes a tree or a subtree, and the rows that reach it."""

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


class Layout(NamedTuple):
    """What is known of each node of a tree."""

    after: Ints  # the first node past its subtree
    span: Ints  # (nodes, 2) the start and the end of its rows
    sums: Floats  # (nodes, C + 2)
    unit_losses: Floats  # (nodes, C + 1) at a leaf, the loss of a unit of each amount and of the weight
    as_leaf: Floats  # its score as a leaf
    kept: Flags
    stack: Ints  # (nodes, 3)


@helper
def _copy(source: Ints, target: Ints) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@lean_kernel
def divide(problem: Problem, line: Ints, rows: Ints, space: Space) -> int:
    """Put the rows of the first child in front, in their order, and return how many they are."""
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
def _add_up(problem: Problem, rows: Ints, sums: Floats) -> None:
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
    for row in rows:
        losses[row] = problem.amounts[row] * unit_losses[problem.classes[row]]
        losses[row] += problem.weights[row] * unit_losses[-1]


@helper
def _predict(sums: Floats, objective: Objective, has_shares: bool, unit_losses: Floats) -> None:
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
        unit_losses[k] = objective.costs[k, predicted] if len(objective.costs) else 1.0 - (k == predicted)
        smoothing += objective.prior[k]
    for k in range(n_classes if objective.measure == ENTROPY else 0):
        surprise = math.log((weight + smoothing) / (sums[k] + objective.prior[k]))
        unit_losses[k] = surprise + objective.error_weight * unit_losses[k]
    if has_shares:
        unit_losses[-1] = unit_losses[0]
        for k in range(n_classes):
            unit_losses[k] -= unit_losses[-1]


@subroutine
def _send(problem: Problem, nodes: Ints, top: int, rows: Ints, layout: Layout, space: Space) -> None:
    """Note the loss that rows would have in the subtree of `top`."""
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
        _note_losses(problem, sent[start:end], layout.unit_losses[node], space.losses[1])
    space.work[0] += 3 * _STEPS_PER_MOVE * len(rows)


@lean_kernel
def find_ends(nodes: Ints, after: Ints) -> None:
    for node in range(len(nodes) - 1, -1, -1):
        after[node] = node + 1 if nodes[node, COLUMN] < 0 else after[after[node + 1]]


@helper
def _price(problem: Problem, objective: Objective, lines: Ints) -> float:
    total = 0.0
    for node in range(len(lines)):
        total += problem.log_choices[lines[node, COLUMN]] if lines[node, COLUMN] >= 0 else 0.0
    return objective.price * total


@subroutine
def _cross(
    problem: Problem, nodes: Ints, node: int, rows: Ints, n_first: int, layout: Layout, space: Space
) -> None:
    """Note the loss that each of a split's rows would have on its other side."""
    _send(problem, nodes, layout.after[node + 1], rows[:n_first], layout, space)
    _send(problem, nodes, node + 1, rows[n_first:], layout, space)


@helper
def _added_loss(rows: Ints, space: Space) -> float:
    added = 0.0
    for row in rows:
        added += space.losses[1, row] - space.losses[0, row]
    return added


@subroutine
def _rechoose(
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
    """The best test at a split while its subtrees stay; a leaf may change its prediction.

    Write it into `line`, and return what it saves. `_cross` must have run.
    """
    here = space.losses[0]
    there = space.losses[1]
    spare = space.losses[2]
    is_leaf = nodes[node + 1, COLUMN] < 0, nodes[layout.after[node + 1], COLUMN] < 0
    now = _price(problem, objective, nodes[node : node + 1])
    counted = rows
    if is_leaf[0] or is_leaf[1]:
        for side in range(2):
            part = rows[n_first:] if side else rows[:n_first]
            if is_leaf[side]:
                _add_up(problem, part, space.sums[0])
                now += leaf_score(space.sums[0], objective, problem.n_log_n) if len(part) else 0.0
            for row in part:
                spare[row] = there[row] if is_leaf[side] else here[row]
                now += 0.0 if is_leaf[side] else here[row]
        sides = TWO_LEAVES if is_leaf[0] and is_leaf[1] else LEAF_AND_SUBTREE
    else:
        counted = space.rows[0]
        n = 0
        sides = TWO_SUBTREES
        for i in range(len(rows)):
            counted[n] = row = rows[i]
            spare[row] = here[row] - there[row] if i < n_first else there[row] - here[row]
            now = now + spare[row] * (i < n_first)
            n = n + (spare[row] != 0)
        counted = counted[:n]
    space.work[0] += 2 * _STEPS_PER_MOVE * len(rows)
    losses = spare[: len(spare) * (sides != TWO_LEAVES)]
    saved = now - best_test(problem, objective, Aim(sides, 0.0), counted, columns, losses, space, line)
    for code in range(COLUMN if is_leaf[1] and not is_leaf[0] else 0):
        line[code] ^= 1
    return saved


@helper
def _weigh_sides(problem: Problem, line: Ints, rows: Ints) -> tuple[float, float]:
    cells = problem.by_column[line[COLUMN]]
    first = 0.0
    second = 0.0
    for row in rows:
        weight = problem.weights[row] * line[cells[row]]
        first = first + problem.weights[row] - weight
        second = second + weight
    return first, second


@subroutine
def _improve(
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
    """Re-choose a split. Return the side that is better dropped, with the split itself, or -1."""
    n_first = divide(problem, nodes[node], rows, space)
    held = nodes[node, HELD]
    second = layout.after[node + 1]
    _cross(problem, nodes, node, rows, n_first, layout, space)
    tried = columns
    if held == COLUMN_HELD:
        tried = space.order[2, :1].view(np.uint64)
        tried[0] = nodes[node, COLUMN]
    saved = _rechoose(problem, objective, nodes, node, rows, n_first, tried, layout, space, line)
    if not saved > objective.tie or min(_weigh_sides(problem, line, rows)) < objective.min_leaf:
        saved = 0.0
        _copy(nodes[node], line)
    dropped = -1
    weights = _weigh_sides(problem, line, rows)
    for side in range(0 if held else 2):
        subtree = nodes[second : layout.after[node]] if side else nodes[node + 1 : second]
        gain = _price(problem, objective, subtree) + _price(problem, objective, nodes[node : node + 1])
        gain -= _added_loss(rows[n_first:] if side else rows[:n_first], space)
        gain = math.inf if weights[side] < objective.min_leaf and weights[side] <= weights[1 - side] else gain
        if gain > saved - objective.tie:
            dropped = side
            saved = gain
    _copy(line[: COLUMN + 1], nodes[node])
    cells = problem.by_column[line[COLUMN]]
    for i in range(len(rows)):
        row = rows[i]
        side = line[cells[row]] if dropped < 0 else 1 - dropped
        space.losses[0, row] = space.losses[np.uint64(side != (i >= n_first)), row]
    space.work[0] += 3 * _STEPS_PER_MOVE * len(rows)
    return dropped


@subroutine
def _go_down(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    columns: Ints,
    layout: Layout,
    space: Space,
    line: Ints,
) -> float:
    """Send the rows down, improving each split with `columns` if there are any. Return the tree's score."""
    find_ends(nodes, layout.after)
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
            _add_up(problem, rows[start:end], sums)
            _predict(sums, objective, problem.has_shares, layout.unit_losses[node])
            _note_losses(problem, rows[start:end], layout.unit_losses[node], space.losses[0])
            score += leaf_score(sums, objective, problem.n_log_n) if end > start else 0.0
            space.work[0] += 3 * _STEPS_PER_MOVE * (end - start)
            continue
        second = layout.after[node + 1]
        dropped = -1
        if len(columns) and nodes[node, HELD] != TEST_HELD:
            dropped = _improve(problem, objective, nodes, node, rows[start:end], columns, layout, space, line)
        if dropped < 0:
            middle = start + divide(problem, nodes[node], rows[start:end], space)
            score += _price(problem, objective, nodes[node : node + 1])
        else:
            middle = end if dropped else start
            layout.kept[node] = False
            for gone in range(second if dropped else node + 1, layout.after[node] if dropped else second):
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
    """Alternating optimisation, in place. Return how many nodes are left, and their score.

    Afterwards `layout` describes every node, and the rows are in the order of its spans.
    """
    score = _go_down(problem, objective, nodes, rows, columns[:0], layout, space, line)
    for _ in range(passes):
        before = score
        n = 0
        score = _go_down(problem, objective, nodes, rows, columns, layout, space, line)
        for node in range(len(nodes)):
            if layout.kept[node]:
                _copy(nodes[node], nodes[n])
                n += 1
        if n < len(nodes):
            nodes = nodes[:n]
            score = _go_down(problem, objective, nodes, rows, columns[:0], layout, space, line)
        if score > before - objective.tie:
            break
    for node in range(len(nodes) - 1, -1, -1):
        sums = layout.sums[node]
        for k in range(len(sums) if nodes[node, COLUMN] >= 0 else 0):
            sums[k] = layout.sums[node + 1, k] + layout.sums[layout.after[node + 1], k]
        layout.as_leaf[node] = leaf_score(sums, objective, problem.n_log_n) if sums[-2] > 0 else 0.0
    return len(nodes), score


@lean_kernel
def survey(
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
    """After `refine`: the best test to put above each node, with a new leaf first, and its gain."""
    for node in range(len(nodes)):
        part = rows[layout.span[node, 0] : layout.span[node, 1]]
        is_leaf = nodes[node, COLUMN] < 0
        now = layout.as_leaf[node] if is_leaf else 0.0
        losses = space.losses[0, : 0 if is_leaf else len(space.losses[0])]
        for row in part[: 0 if is_leaf else len(part)]:
            now += losses[row]
        aim = Aim(TWO_LEAVES if is_leaf else LEAF_AND_SUBTREE, 0.0)
        gains[node] = -math.inf
        if not nodes[node, HELD]:
            gains[node] = now - best_test(problem, objective, aim, part, columns, losses, space, tests[node])


@lean_kernel
def leaf_values(
    problem: Problem,
    objective: Objective,
    nodes: Ints,
    rows: Ints,
    layout: Layout,
    space: Space,
    values: Floats,
) -> None:
    """After `refine`: how much the score would rise if a leaf went, and its rows joined its sibling's."""
    for node in range(len(nodes)):
        for side in range(2 if nodes[node, COLUMN] >= 0 and not nodes[node, HELD] else 0):
            children = node + 1, layout.after[node + 1]
            leaf = children[side]
            sibling = children[1 - side]
            if nodes[leaf, COLUMN] < 0:
                part = rows[layout.span[leaf, 0] : layout.span[leaf, 1]]
                _send(problem, nodes, sibling, part, layout, space)
                values[leaf] = _added_loss(part, space)
                if nodes[sibling, COLUMN] < 0:
                    values[leaf] = layout.as_leaf[node] - layout.as_leaf[leaf] - layout.as_leaf[sibling]
                values[leaf] -= _price(problem, objective, nodes[node : node + 1])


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
    """Split the leaf that gains most until `lines` is full. Return how many `preorder` lists."""
    span = layout.span
    gains = layout.as_leaf
    depth = layout.after
    is_split = layout.kept
    span[0, 0] = 0
    span[0, 1] = len(rows)
    depth[0] = 0
    preorder[0] = 0
    n = 1
    n_scored = 0
    while n + 2 <= len(lines):
        for node in range(n_scored, n):
            part = rows[span[node, 0] : span[node, 1]]
            sums = layout.sums[node]
            _add_up(problem, part, sums)
            gains[node] = -math.inf
            is_split[node] = False
            is_pure = len(sums) > 3 and least_cost(sums, impurity.costs)[1] <= impurity.tie
            if depth[node] < most_depth and not is_pure:
                aim = Aim(TWO_LEAVES, balance)
                tried = columns if node else first_columns
                score = best_test(
                    problem, impurity, aim, part, tried, space.losses[0, :0], space, lines[node]
                )
                gains[node] = leaf_score(sums, impurity, problem.n_log_n) - score
        best = 0
        n_scored = n
        for node in range(n):
            best = node if gains[node] > gains[best] else best
        if gains[best] == -math.inf:
            break
        start = span[best, 0]
        end = span[best, 1]
        place = n - 1
        middle = start + divide(problem, lines[best], rows[start:end], space)
        span[n, 0] = start
        span[n, 1] = middle
        span[n + 1, 0] = middle
        span[n + 1, 1] = end
        depth[n] = depth[n + 1] = depth[best] + 1
        while preorder[place] != best:
            preorder[place + 2] = preorder[place]
            place = place - 1
        preorder[place + 1] = n
        preorder[place + 2] = n + 1
        gains[best] = -math.inf
        is_split[best] = True
        n = n + 2
    for node in range(n):
        lines[node, COLUMN] = lines[node, COLUMN] if node < n_scored and is_split[node] else -1
    return n


@helper
def _first_share(first: Floats, second: Floats, n_leaves: int) -> int:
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
    """After `refine`: each node's leaves in the best subtree, or 0 if it goes. By dynamic programming.

    least[node, size] is working space, and its width bounds the size.
    """
    most = least.shape[1] - 1
    after = layout.after
    for node in range(len(nodes) - 1, -1, -1):
        is_split = nodes[node, COLUMN] >= 0
        sizes[node] = 0
        for size in range(most + 1):
            least[node, size] = math.inf
        if not (is_split and nodes[node, HELD]):
            least[node, 1] = layout.as_leaf[node] + leaf_price
        if is_split:
            second = after[node + 1]
            price = _price(problem, objective, nodes[node : node + 1])
            for one in range(1, min((second - node) // 2, most) + 1):
                for other in range(1, min((after[node] - second + 1) // 2, most - one) + 1):
                    total = least[node + 1, one] + least[second, other] + price
                    least[node, one + other] = min(least[node, one + other], total)
    for size in range(1, most + 1):
        sizes[0] = size if least[0, size] < least[0, sizes[0]] - objective.tie else sizes[0]
    for node in range(len(nodes)):
        if sizes[node] > 1:
            sizes[node + 1] = _first_share(least[node + 1], least[after[node + 1]], sizes[node])
            sizes[after[node + 1]] = sizes[node] - sizes[node + 1]
