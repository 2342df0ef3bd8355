"""List a leaf's best splits, by the same arithmetic of the criterion as the other growers.

Under regression, a row is shared between two classes, by its number's place between the leaf's lowest and
highest. Their Gini index then ranks splits as the squared error does.
"""

import math

import numpy as np

from gainly.core.kernels.compile import helper, subroutine
from gainly.core.kernels.growing.ordering import sort_positions
from gainly.core.kernels.impurity import class_term, purity
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.kernels.trends.layout import (
    ABOVE,
    BELOW,
    CANDIDATES_PER_COLUMN,
    LARGER_SIDE,
    MISSING_SIDE,
    NUMBER,
    STRETCHES,
    Growth,
    Problem,
    Queue,
    Space,
)
from gainly.core.support.arrays import Floats, Ints

_LEAST_SHARE_GAINED = 1e-9  # the gain that a candidate needs, for each unit of its leaf's weight
_MISSING, _TOTAL, _BEFORE = range(3)  # lines of `Space.by_class`

Spread = tuple[float, float]  # a leaf's lowest target, and the distance to its highest


@helper
def spread_of_targets(problem: Problem, tree: Growth, node: int) -> Spread:
    if problem.positive >= 0:
        return 0.0, 1.0
    lowest = math.inf
    highest = -math.inf
    for row in tree.rows[tree.start[node] : tree.end[node]]:
        lowest = min(lowest, problem.numbers[row])
        highest = max(highest, problem.numbers[row])
    return lowest, highest - lowest


@helper
def _clear(line: Floats) -> None:
    for k in range(len(line)):
        line[k] = 0.0


@helper
def _add_row(problem: Problem, row: int, spread: Spread, table: Floats, line: int) -> None:
    weight = problem.weights[np.uint32(row)]
    if problem.positive >= 0:
        table[np.uint32(line), np.uint32(problem.classes[np.uint32(row)])] += weight
    else:
        place = (problem.numbers[np.uint32(row)] - spread[0]) / spread[1]
        table[np.uint32(line), 0] += weight * (1 - place)
        table[np.uint32(line), 1] += weight * place


@helper
def _sum_sorted_rows(problem: Problem, space: Space, cells: Ints, rows: Ints, spread: Spread) -> int:
    """Add rows that ascend by code to `space.table`, which must be clear. Count the codes that they have."""
    n_present = 0
    last_code = -1
    for i in range(len(rows)):
        fetch_cell(cells, rows, i)
        fetch_cell(problem.weights, rows, i)
        code = cells[np.uint32(rows[i])]
        n_present += code != last_code
        last_code = code
        space.present[np.uint32(n_present - 1)] = code
        _add_row(problem, rows[i], spread, space.table, n_present - 1)
    return n_present


@helper
def _sum_by_value(
    problem: Problem, tree: Growth, space: Space, node: int, column: int, spread: Spread
) -> int:
    """Fill `space.table` and `space.present` for the codes that a leaf's rows have, and count those."""
    codes = problem.codes
    slot = codes.slot[column]
    table = space.table
    if slot < 0:
        rows = tree.by_code[~slot, tree.start[node] : tree.end[node]]
        most_present = min(len(rows), codes.n_values[column] + 1)
        _clear(space.cells[: most_present * table.shape[1]])
        return _sum_sorted_rows(problem, space, codes.wide[~slot], rows, spread)
    n_present = 0
    n_rows = space.order  # by code
    for code in range(codes.n_values[column] + 1):
        n_rows[code] = 0
    for row in tree.rows[tree.start[node] : tree.end[node]]:
        code = codes.narrow[slot, row]
        if not n_rows[code]:
            _clear(table[code])
        n_rows[code] += 1
        _add_row(problem, row, spread, table, code)
    for code in range(codes.n_values[column] + 1):
        if n_rows[code]:
            space.present[n_present] = code
            for k in range(table.shape[1]):
                table[n_present, k] = table[code, k]
            n_present += 1
    return n_present


@helper
def _sum_in_order(space: Space, n_known: int) -> None:
    """Sum the class weights of the known values, into the line for the total."""
    total = space.by_class[_TOTAL]
    for k in range(len(total)):
        weight = 0.0
        for place in range(n_known):
            weight += space.table[np.uint64(space.order[place]), k]
        total[k] = weight


@subroutine
def order_values(problem: Problem, tree: Growth, space: Space, node: int, column: int, spread: Spread) -> int:
    """List a column's known values at a leaf in the order in which they are cut, and count them.

    Values without an order of their own go by their share of the commonest class.
    """
    n_known = _sum_by_value(problem, tree, space, node, column, spread)
    missing = space.by_class[_MISSING]
    total = space.by_class[_TOTAL]
    _clear(missing)
    if space.present[n_known - 1] == problem.codes.n_values[column]:
        n_known -= 1
        for k in range(len(missing)):
            missing[k] = space.table[n_known, k]
    for place in range(n_known):
        space.order[place] = place
    if not problem.codes.is_ordered[column]:
        _sum_in_order(space, n_known)
        commonest = 0
        for k in range(len(total)):
            commonest = k if total[k] > total[commonest] else commonest
        for place in range(n_known):
            weight = 0.0
            for k in range(len(total)):
                weight += space.table[place, k]
            space.keys[place] = space.table[place, commonest] / weight
        sort_positions(space.keys, space.order[:n_known])
    _sum_in_order(space, n_known)
    for k in range(len(total)):
        total[k] += missing[k]
    return n_known


@helper
def _insert(queue: Queue, line: int, gain: float, fields: tuple[int, int, int, int, int]) -> None:
    """Put a candidate into a list, after those that gain as much. The last one may drop out."""
    length = queue.gains.shape[1]
    place = min(queue.n_found[line], length)
    queue.n_found[line] += 1
    while place and queue.gains[line, place - 1] < gain:
        if place < length:
            queue.gains[line, place] = queue.gains[line, place - 1]
            for field in range(queue.fields.shape[2]):
                queue.fields[line, place, field] = queue.fields[line, place - 1, field]
        place -= 1
    if place < length:
        queue.gains[line, place] = gain
        for field in (NUMBER, BELOW, ABOVE, MISSING_SIDE, LARGER_SIDE):
            queue.fields[line, place, field] = fields[field]


@helper
def _best_cut_of_stretch(
    problem: Problem, space: Space, start: int, end: int, share_of_missing: float, n_classes: int
) -> tuple[float, int, int]:
    """Move the values from `start` to `end` before the cut, one by one, and find the cut that gains most.

    Give its gain, its place or -1, and its larger side. The missing values go first by `share_of_missing`.
    """
    rule = problem.rule
    total = space.by_class[_TOTAL]
    before = space.by_class[_BEFORE]
    weight = 0.0
    terms = 0.0
    for k in range(len(total)):
        weight += total[k]
        terms += class_term(total[k], rule, problem.logs)
    unsplit = purity(weight, terms, rule, problem.logs)
    best_gain = _LEAST_SHARE_GAINED * weight
    best_place = -1
    larger_side = 0
    for place in range(start, end):
        line = np.uint64(space.order[np.uint64(place)])
        first_weight = 0.0
        first_terms = 0.0
        second_terms = 0.0
        for k in range(n_classes):
            before[k] += space.table[line, k]
            first = before[k] + share_of_missing * space.by_class[_MISSING, k]
            first_weight += first
            first_terms += class_term(first, rule, problem.logs)
            second_terms += class_term(total[k] - first, rule, problem.logs)
        second_weight = weight - first_weight
        first_purity = purity(first_weight, first_terms, rule, problem.logs)
        gain = first_purity + purity(second_weight, second_terms, rule, problem.logs) - unsplit
        if gain > best_gain and min(first_weight, second_weight) >= rule.min_leaf:
            best_gain = gain
            best_place = place
            larger_side = int(second_weight > first_weight)
    return best_gain, best_place, larger_side


@subroutine
def list_candidates(
    problem: Problem, tree: Growth, queue: Queue, space: Space, node: int, last_gain: float, last_number: int
) -> None:
    """Fill a leaf's list with the best candidates that come after the one with this gain and number."""
    line = queue.list_of[node]
    queue.position[line] = 0
    queue.n_found[line] = 0
    spread = spread_of_targets(problem, tree, node)
    n_classes = space.table.shape[1]
    unit = spread[1] ** 2  # It makes the gains of different leaves comparable.
    for column in range(len(problem.codes.slot) if spread[1] else 0):
        n_cuts = order_values(problem, tree, space, node, column, spread) - 1
        n_stretches = min(STRETCHES, n_cuts)
        has_missing = False
        for class_weight in space.by_class[_MISSING]:
            has_missing |= class_weight != 0
        for turn in range(2 if has_missing else 1):  # The missing values go first, and then second.
            _clear(space.by_class[_BEFORE])
            end = 0
            for stretch in range(n_stretches):
                start = end
                end += n_cuts // n_stretches + (stretch < n_cuts % n_stretches)
                if n_classes == 2:  # Given as a constant, it lets the compiler unroll the loop over classes.
                    best = _best_cut_of_stretch(problem, space, start, end, 1.0 - turn, int(np.int64(2)))
                else:
                    best = _best_cut_of_stretch(problem, space, start, end, 1.0 - turn, n_classes)
                gain, place, larger_side = best
                gain *= unit
                number = column * CANDIDATES_PER_COLUMN + turn * STRETCHES + stretch
                was_tried = gain > last_gain or (gain == last_gain and number <= last_number)
                if place < 0 or was_tried:
                    continue
                below = space.present[place] if problem.codes.is_ordered[column] else place
                missing_side = turn if has_missing else larger_side
                _insert(
                    queue, line, gain, (number, below, space.present[place + 1], missing_side, larger_side)
                )
