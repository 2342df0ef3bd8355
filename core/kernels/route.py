"""Send rows down a tree: to grow it, to prune it by estimated errors, and to predict."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel, lean_kernel
from gainly.core.kernels.fetching import fetch_cell
from gainly.core.kernels.layout import Codes, Data, Frontier, Nodes, Tests
from gainly.core.support.arrays import Flags, Floats, Ints, Numbers
from gainly.core.support.tolerances import EPSILON

PRUNING_SLACK = 0.1  # J48 takes the simpler tree unless it is estimated to make this many more errors.
# A row without a value is copied into every branch. So many copies are made at a time, and the others later.
FRAGMENTS_AT_ONCE = 500_000


@helper
def _code(codes: Codes, column: int, row: int) -> int:
    slot = codes.slot[column]
    return int(codes.narrow[slot, row] if slot >= 0 else codes.wide[~slot, row])


@helper
def _last_code_within(codes: Codes, column: int, threshold: float) -> int:
    """The highest code whose value is at most the threshold, or -1."""
    first = low = codes.value_start[column]
    high = codes.value_start[column + 1]
    while low < high:
        middle = (low + high) // 2
        if codes.values[middle] <= threshold:
            low = middle + 1
        else:
            high = middle
    return int(low - first - 1)


@helper
def _side(members: Ints, code: int) -> int:
    """The branch whose subset holds a code, or -1."""
    low, high = 0, len(members)
    while low < high:
        middle = (low + high) // 2
        if members[middle] < 2 * code:
            low = middle + 1
        else:
            high = middle
    return members[low] & 1 if low < len(members) and members[low] >> 1 == code else -1


@helper
def _read_branches(cells: Ints, rows: Ints, missing: int, is_cut: bool, cut: int, branch_of: Ints) -> None:
    for i in range(len(rows)):
        fetch_cell(cells, rows, i)
        code = cells[np.uint32(rows[i])]
        branch_of[i] = -1 if code == missing else int(code > cut) if is_cut else code


@helper
def _branches(codes: Codes, tests: Tests, node: int, rows: Ints, branch_of: Ints) -> None:
    """Fill in the branch that each row takes, or -1 if it has no value."""
    column, threshold = tests.column[node], tests.threshold[node]
    slot, missing, is_cut = codes.slot[column], codes.n_values[column], not math.isnan(threshold)
    cut = _last_code_within(codes, column, threshold)
    if slot >= 0:
        _read_branches(codes.narrow[slot], rows, missing, is_cut, cut, branch_of)
    else:
        _read_branches(codes.wide[~slot], rows, missing, is_cut, cut, branch_of)
    members = tests.members[tests.subset[node, 0] : tests.subset[node, 1]]
    for i in range(len(rows) if len(members) else 0):
        branch_of[i] = _side(members, branch_of[i])


@helper
def _majority(class_weights: Floats, tolerance: float) -> int:
    """The heaviest class; a tie goes to the first."""
    winner, best = 0, 0.0
    for k in range(len(class_weights)):
        if class_weights[k] - best > tolerance:
            winner, best = k, class_weights[k]
    return winner


@interpretable
@lean_kernel
def majorities(class_weights: Floats, tolerance: float, winners: Ints) -> None:
    for node in range(len(winners)):
        winners[node] = _majority(class_weights[node], tolerance)


@helper
def _total(weights: Floats) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


@helper
def _weigh(classes: Ints, rows: Ints, weights: Floats, class_weights: Floats) -> None:
    for k in range(len(class_weights)):
        class_weights[k] = 0.0
    last, total = 0, 0.0  # Rows come class by class, so the sum can stay in a register.
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        row_class = classes[np.uint32(rows[i])]
        if row_class != last:
            class_weights[last], total, last = total, class_weights[row_class], row_class
        total += weights[i]
    class_weights[last] = total


@helper
def _count_two(branch_of: Ints, counts: Ints) -> None:
    second, missing = 0, 0
    for i in range(len(branch_of)):
        second, missing = second + (branch_of[i] > 0), missing + (branch_of[i] < 0)
    counts[0], counts[1], counts[2] = len(branch_of) - second - missing, second, missing


@helper
def _deal_two(branch_of: Ints, rows: Ints, weights: Floats, children: Frontier) -> None:
    """Where every row has a value, both places can stay in registers."""
    left, right = 0, children.start[1]
    for i in range(len(rows)):
        branch = branch_of[i]
        at = np.uint64(left + (right - left) * branch)
        children.rows[at], children.weights[at] = rows[i], weights[i]
        left, right = left + 1 - branch, right + branch


@interpretable
@kernel
def partition(
    codes: Codes, tests: Tests, node: int, rows: Ints, weights: Floats, ahead: Floats, first: int, room: int
) -> Frontier:
    """Share rows among a split's branches. Without a branch for it, a missing value takes part of each.

    `ahead` is empty, or holds the weight of further rows that each branch has already.
    The branches given are the `first`, and as many after it as keep all their rows within `room`.
    """
    has_two = not math.isnan(tests.threshold[node]) or tests.subset[node, 1] > tests.subset[node, 0]
    missing = tests.missing[node]
    branches = 2 if has_two else max(codes.n_values[tests.column[node]], missing + 1)
    branch_of = np.empty(len(rows), np.int32)
    _branches(codes, tests, node, rows, branch_of)
    for i in range(len(rows) if missing >= 0 else 0):
        branch_of[i] = missing if branch_of[i] < 0 else branch_of[i]
    place, shares = np.empty(branches + 1, np.int64), np.empty(branches + 1, np.float64)
    for branch in range(branches + 1):
        place[branch], shares[branch] = 0, ahead[branch] if branch < len(ahead) else 0.0
    if branches == 2:
        _count_two(branch_of, place)
    for i in range(len(rows) if branches != 2 else 0):
        place[branch_of[i]] += 1  # -1 counts in the last place.
    for i in range(len(rows) if place[branches] else 0):
        shares[branch_of[i]] += weights[i]
    known = _total(shares[:branches])
    start = np.empty(branches + 1, np.int64)
    start[first], end = 0, first
    for branch in range(first, branches):
        shares[branch] = shares[branch] / known if known >= EPSILON else 1 / branches
        start[branch + 1] = start[branch] + place[branch] + place[branches] * (shares[branch] > EPSILON)
        if branch > first and start[branch + 1] > room:
            break
        place[branch], end = start[branch], branch + 1
    child_rows, child_weights = np.empty(start[end], np.int32), np.empty(start[end], np.float64)
    children = Frontier(start[first : end + 1], child_rows, child_weights)
    if branches == end - first == 2 and not place[branches]:
        _deal_two(branch_of, rows, weights, children)
        return children
    for i in range(len(rows)):
        branch = branch_of[i]
        if first <= branch < end:
            at = np.uint64(place[branch])
            place[branch] += 1
            child_rows[at], child_weights[at] = rows[i], weights[i]
        elif branch < 0:
            for branch in range(first, end):
                if shares[branch] > EPSILON:
                    child_rows[place[branch]], child_weights[place[branch]] = (
                        rows[i],
                        weights[i] * shares[branch],
                    )
                    place[branch] += 1
    return children


@interpretable
@kernel
def split_frontier(
    data: Data, level: Frontier, tests: Tests, branches: Ints, skipped: int, room: int, class_weights: Floats
) -> Frontier:
    """The children after the `skipped` ones, as many as have room. It fills in their `class_weights`."""
    parts, size, n_children = [], 0, 0
    for node in range(len(branches)):
        if skipped >= branches[node]:
            skipped -= branches[node]
            continue
        first, end = level.start[node], level.start[node + 1]
        rows, weights = level.rows[first:end], level.weights[first:end]
        parts.append(partition(data.codes, tests, node, rows, weights, weights[:0], skipped, room - size))
        size, n_children = size + len(parts[-1].rows), n_children + len(parts[-1].start) - 1
        if skipped + len(parts[-1].start) - 1 < branches[node] or size > room:
            break
        skipped = 0
    start = np.empty(n_children + 1, np.int64)
    rows, weights = np.empty(size, np.int32), np.empty(size, np.float64)
    start[0] = child = 0
    for part in parts:
        offset = start[child]
        part_rows, part_weights = rows[offset:], weights[offset:]
        for i in range(len(part.rows)):
            part_rows[i], part_weights[i] = part.rows[i], part.weights[i]
        for branch in range(len(part.start) - 1):
            first, end = start[child], offset + part.start[branch + 1]
            _weigh(data.classes, rows[first:end], weights[first:end], class_weights[child])
            child += 1
            start[child] = end
    return Frontier(start, rows, weights)


class ErrorPruning(NamedTuple):
    confidence: float
    z: float  # the normal quantile of 1 - confidence
    raising: bool
    stop: int  # the reason to record at a pruned node
    complete: Flags  # (N,) the rows that have a value in every column that the tree tests


class Estimates(NamedTuple):
    """What error-based pruning found at each node."""

    as_leaf: Floats
    as_split: Floats
    raised_over: Ints  # the column of the test that a raised one replaced


@helper
def _upper_errors(weight: float, errors: float, z: float) -> float:
    """The upper confidence bound on the errors of a leaf that makes at least one."""
    if errors + 0.5 >= weight:
        return max(weight, errors)
    rate = (errors + 0.5) / weight
    spread = z * math.sqrt(rate / weight - rate * rate / weight + z * z / (4 * weight * weight))
    return weight * (rate + z * z / (2 * weight) + spread) / (1 + z * z / weight)


@helper
def _estimated_errors(class_weights: Floats, rule: ErrorPruning) -> float:
    weight = _total(class_weights)
    if weight < EPSILON:
        return 0.0
    errors = weight - float(class_weights[_majority(class_weights, EPSILON)])
    if rule.confidence > 0.5:
        return errors
    if errors >= 1:
        return _upper_errors(weight, errors, rule.z)
    flawless = weight * (1 - math.pow(rule.confidence, 1 / weight))
    return errors + flawless + errors * (_upper_errors(weight, 1.0, rule.z) - 1 - flawless)


@helper
def _weigh_complete(
    classes: Ints, rows: Ints, weights: Floats, complete: Flags, class_weights: Floats
) -> float:
    for k in range(len(class_weights)):
        class_weights[k] = 0.0
    last, total = 0, 0.0
    for i in range(len(rows)):
        row = np.uint32(rows[i])
        if classes[row] != last:
            class_weights[last], total, last = class_weights[last] + total, 0.0, classes[row]
        total += weights[i] * complete[row]
    class_weights[last] += total
    return _total(class_weights)


@interpretable
@kernel
def prune_by_errors(
    data: Data, nodes: Nodes, protected: Flags, root: Frontier, rule: ErrorPruning, found: Estimates
) -> None:
    """Prune `nodes` in place, children first, raising a subtree where that is estimated to be best.

    One stack holds four kinds of step. VISIT weighs a node's rows and sends them on. Once its children are
    pruned, TRY starts a trial of all its rows on the largest child's subtree, which the TRIAL steps carry
    out without changing anything. DECIDE then compares leaf, split and trial. A raised node is visited anew.

    Complete rows that are in the largest child already would only go where they are, so a trial takes their
    tally from `settled` and sends just the other rows.
    """
    visit, try_, trial, decide = 0, 1, 2, 3
    codes, tests, n_nodes = data.codes, nodes.tests, len(nodes.stop)
    estimate, settled_weight = np.empty(n_nodes, np.float64), np.empty(n_nodes, np.float64)
    settled = np.empty((n_nodes, data.n_classes), np.float64)
    trial_weights = np.empty(data.n_classes, np.float64)
    trial_errors, largest = 0.0, 0
    none = int(np.int64(0))  # of a node's branches are done
    stack = [(visit, 0, root.rows, root.weights, none)]
    while stack:
        step, node, rows, weights, done = stack.pop()
        first, branches = nodes.first_child[node], nodes.branches[node]
        if step == visit and not done:
            _weigh(data.classes, rows, weights, nodes.statistics[node])
            settled_weight[node] = _weigh_complete(data.classes, rows, weights, rule.complete, settled[node])
            if nodes.stop[node]:
                estimate[node] = _estimated_errors(nodes.statistics[node], rule)
                continue
            stack.append((try_, node, rows, weights, none))
        elif step == trial and not done:
            if not len(rows) and _total(nodes.statistics[node]) == settled_weight[node]:
                trial_errors += estimate[node]
                continue
            if nodes.stop[node]:
                _weigh(data.classes, rows, weights, trial_weights)
                for k in range(data.n_classes):
                    trial_weights[k] += settled[node, k]
                trial_errors += _estimated_errors(trial_weights, rule)
                continue
        if step == visit or step == trial:  # noqa: SIM109
            ahead = settled_weight[first : first + branches * (step == trial)]
            parts = partition(codes, tests, node, rows, weights, ahead, done, len(rows) + FRAGMENTS_AT_ONCE)
            if done + len(parts.start) - 1 < branches:
                stack.append((step, node, rows, weights, done + len(parts.start) - 1))
            for branch in range(len(parts.start) - 1):
                start, end = parts.start[branch], parts.start[branch + 1]
                stack.append(
                    (step, first + done + branch, parts.rows[start:end], parts.weights[start:end], none)
                )
        elif step == try_:
            heaviest = 0.0
            for child in range(first, first + branches):
                weight = _total(nodes.statistics[child])
                if heaviest - weight < EPSILON:  # The last of tied children wins.
                    heaviest, largest = weight, child
            stack.append((decide, node, rows, weights, none))
            trial_errors = math.inf
            if rule.raising and not protected[node] and not nodes.stop[largest]:
                sent, sent_weights = np.empty(len(rows), np.int32), np.empty(len(rows), np.float64)
                _branches(codes, tests, node, rows, sent)
                trial_errors, n = 0.0, 0
                for i in range(len(rows)):
                    elsewhere = sent[i] != largest - first
                    sent[n], sent_weights[n] = rows[i], weights[i]
                    n += elsewhere | (not rule.complete[rows[i]])
                stack.append((trial, largest, sent[:n], sent_weights[:n], none))
        else:
            as_leaf = found.as_leaf[node] = _estimated_errors(nodes.statistics[node], rule)
            as_split = estimate[node] = found.as_split[node] = _total(estimate[first : first + branches])
            if as_leaf - (min(as_split, trial_errors) + PRUNING_SLACK) < EPSILON and not protected[node]:
                nodes.stop[node], estimate[node] = rule.stop, as_leaf
            elif trial_errors - (as_split + PRUNING_SLACK) < EPSILON:
                if found.raised_over[node] < 0:
                    found.raised_over[node] = tests.column[node]
                tests.column[node], tests.threshold[node] = tests.column[largest], tests.threshold[largest]
                tests.missing[node], nodes.first_child[node] = (
                    tests.missing[largest],
                    nodes.first_child[largest],
                )
                nodes.branches[node] = nodes.branches[largest]
                stack.append((visit, node, rows, weights, none))


class Routes(NamedTuple):
    """Where prediction took each row. `shares` and `arrivals` are filled only if they have room."""

    predicted: Numbers  # the heaviest class
    end: Ints  # the node that took most of the row
    unseen_at: Ints  # a node that met a category it never saw, or -1
    shares: Floats  # (rows, C), or (rows, 1) with the predicted number
    arrivals: Floats  # (nodes, groups) the amounts that reached each node, by the row's group


class Tally(NamedTuple):
    """What each row adds to `arrivals`."""

    group: Ints
    amount: Floats


@interpretable
@kernel
def route_rows(
    codes: Codes, nodes: Nodes, has_means: bool, rows: Ints, tally: Tally, tolerance: float, routes: Routes
) -> None:
    """Predict `rows`. A missing value follows every branch by weight, unless the split names one for it."""
    tests, statistics = nodes.tests, nodes.statistics
    n_nodes, n_shares = len(statistics), 1 if has_means else statistics.shape[1]
    weight_of, cut = np.empty(n_nodes, np.float64), np.empty(n_nodes, np.int64)
    for node in range(n_nodes):
        weight_of[node] = statistics[node, 0] if has_means else _total(statistics[node])
        if not nodes.stop[node]:
            cut[node] = _last_code_within(codes, tests.column[node], tests.threshold[node])
    pending, pending_part = np.empty(n_nodes, np.int64), np.empty(n_nodes, np.float64)
    shares = np.empty(n_shares, np.float64)
    tallying = len(routes.arrivals) > 0
    for i in range(len(rows)):
        for k in range(n_shares):
            shares[k] = 0.0
        pending[0], pending_part[0], n_pending, largest_part = 0, 1.0, 1, 0.0
        routes.unseen_at[i] = -1
        while n_pending:
            n_pending -= 1
            node, part = pending[n_pending], pending_part[n_pending]
            last_filled = node  # The last node on the way that holds training rows.
            while True:
                if tallying:
                    routes.arrivals[node, tally.group[i]] += part * tally.amount[i]
                if weight_of[node] >= EPSILON:
                    last_filled = node
                if nodes.stop[node] or last_filled != node:
                    break
                column, first = tests.column[node], nodes.first_child[node]
                code, has_subsets = (
                    _code(codes, column, rows[i]),
                    tests.subset[node, 1] > tests.subset[node, 0],
                )
                if code > codes.n_values[column]:
                    routes.unseen_at[i] = node
                if code == codes.n_values[column] and tests.missing[node] >= 0:
                    node = first + tests.missing[node]
                elif code == codes.n_values[column]:
                    for child in range(first + nodes.branches[node] - 1, first - 1, -1):
                        if weight_of[child] >= EPSILON:
                            pending[n_pending] = child
                            pending_part[n_pending] = part * weight_of[child] / weight_of[node]
                            n_pending += 1
                    part = 0.0
                    break
                elif has_subsets:
                    side = _side(tests.members[tests.subset[node, 0] : tests.subset[node, 1]], code)
                    node = first + (nodes.others[node] if side < 0 else side)
                elif code < codes.n_values[column]:
                    node = first + (code if math.isnan(tests.threshold[node]) else int(code > cut[node]))
                else:
                    break
            for k in range(n_shares):
                if has_means:
                    shares[k] += part * statistics[last_filled, 1]
                else:
                    shares[k] += part * statistics[last_filled, k] / weight_of[last_filled]
            if part > largest_part:
                routes.end[i], largest_part = node, part
        routes.predicted[i] = _majority(shares, tolerance)
        if len(routes.shares):
            for k in range(n_shares):
                routes.shares[i, k] = shares[k]
