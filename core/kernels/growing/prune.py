"""Prune by estimated errors, as C4.5 does."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel
from gainly.core.kernels.growing.partition import (
    FRAGMENTS_AT_ONCE,
    Sharing,
    count_shares,
    deal,
    find_branches,
    majority_of,
    total_of,
    weigh_classes,
)
from gainly.core.kernels.layout import Data, Frontier, Nodes
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.recipe.stop_reasons import StopReason
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import EPSILON

PRUNING_SLACK = 0.1  # J48 takes the simpler tree unless it is estimated to make this many more errors.


class ErrorPruning(NamedTuple):
    confidence: float
    z: float  # the normal quantile of 1 - confidence
    raising: bool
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
    weight = total_of(class_weights)
    if weight < EPSILON:
        return 0.0
    errors = weight - float(class_weights[majority_of(class_weights, EPSILON)])
    if rule.confidence > 0.5:
        return errors
    if errors >= 1:
        return _upper_errors(weight, errors, rule.z)
    flawless = weight * (1 - math.pow(rule.confidence, 1 / weight))
    return errors + flawless + errors * (_upper_errors(weight, 1.0, rule.z) - 1 - flawless)


@helper
def _weigh_all_and_complete(
    classes: Ints, rows: Ints, weights: Floats, complete: Flags, of_all: Floats, of_complete: Floats
) -> None:
    for k in range(len(of_all)):
        of_all[k] = of_complete[k] = 0.0
    last, total, part = 0, 0.0, 0.0  # Rows come class by class, so the sums can stay in registers.
    for i in range(len(rows)):
        fetch_cell(classes, rows, i)
        row = np.uint32(rows[i])
        if classes[row] != last:
            of_all[last] = total
            of_complete[last] = part
            last = classes[row]
            total = of_all[last]
            part = of_complete[last]
        total = total + weights[i]
        part = part + weights[i] * complete[row]
    of_all[last] = total
    of_complete[last] = part


@helper
def _settle(first: int, end: int, settled: Floats, is_settled: Flags, node: int) -> None:
    """Sum a node's complete rows from its children's, and say whether it has no others."""
    is_settled[node] = True
    for k in range(settled.shape[1]):
        settled[node, k] = 0.0
    for child in range(first, end):
        is_settled[node] &= is_settled[child]
        for k in range(settled.shape[1]):
            settled[node, k] += settled[child, k]


@helper
def _largest_child(nodes: Nodes, node: int) -> int:
    """The last of tied children wins."""
    heaviest = 0.0
    largest = 0
    for child in range(nodes.first_child[node], nodes.first_child[node] + nodes.branches[node]):
        weight = total_of(nodes.statistics[child])
        if heaviest - weight < EPSILON:
            heaviest = weight
            largest = child
    return largest


@helper
def _prune_without_rows(
    nodes: Nodes, live: Flags, protected: Flags, rule: ErrorPruning, found: Estimates, estimate: Floats
) -> None:
    """Prune the splits that need no trial, in themselves or below. Most of a tree's splits go in this way."""
    for node in range(len(estimate) - 1, -1, -1):
        if not live[node]:
            continue
        as_leaf = estimate[node] = _estimated_errors(nodes.statistics[node], rule)
        if nodes.stop[node]:
            continue
        first = nodes.first_child[node]
        as_split = estimate[node] = total_of(estimate[first : first + nodes.branches[node]])
        if protected[node] or (rule.raising and not nodes.stop[_largest_child(nodes, node)]):
            estimate[node] = math.nan  # No comparison holds with this, here or above.
            continue
        found.as_leaf[node] = as_leaf
        found.as_split[node] = as_split
        if as_leaf - (as_split + PRUNING_SLACK) < EPSILON:
            nodes.stop[node] = StopReason.ERROR
            estimate[node] = as_leaf


@interpretable
@kernel
def prune_by_errors(
    data: Data,
    nodes: Nodes,
    live: Flags,
    protected: Flags,
    root: Frontier,
    rule: ErrorPruning,
    work: Sharing,
    found: Estimates,
) -> None:
    """Prune `nodes` in place, children first, raising a subtree where that is estimated to be best.

    One stack holds five kinds of step. VISIT sends a node's rows on to its children. Once its children are
    pruned, TRY starts a trial of all its rows on the largest child's subtree, which the TRIAL steps carry
    out without changing anything. DECIDE then compares leaf, split and trial. A raised node gets a
    REVISIT, which also weighs the rows anew.

    Complete rows that are in the largest child already would only go where they are, so a trial takes their
    tally from `settled` and sends just the other rows.
    """
    visit = 0
    revisit = 1
    try_ = 2
    trial = 3
    decide = 4
    codes = data.codes
    tests = nodes.tests
    n_nodes = len(nodes.stop)
    estimate = np.empty(n_nodes, np.float64)
    settled_weight = np.empty(n_nodes, np.float64)
    settled = np.empty((n_nodes, data.n_classes), np.float64)
    is_settled = np.empty(n_nodes, np.bool_)
    trial_weights = np.empty(data.n_classes, np.float64)
    trial_errors = 0.0
    largest = 0
    _prune_without_rows(nodes, live, protected, rule, found, estimate)
    none = int(np.int64(0))  # of a node's branches are done
    stack = [(visit, 0, root.rows, root.weights, none)]
    while stack:
        step, node, rows, weights, done = stack.pop()
        first = nodes.first_child[node]
        branches = nodes.branches[node]
        if step <= revisit and not done:
            statistics = nodes.statistics[node]
            if step == revisit or nodes.stop[node]:
                _weigh_all_and_complete(data.classes, rows, weights, rule.complete, statistics, settled[node])
            if nodes.stop[node]:
                settled_weight[node] = total_of(settled[node])
                is_settled[node] = total_of(statistics) == settled_weight[node]
                estimate[node] = _estimated_errors(statistics, rule)
                continue
            stack.append((try_, node, rows, weights, none))
        elif step == trial and not done:
            if not len(rows) and is_settled[node]:
                trial_errors += estimate[node]
                continue
            if nodes.stop[node]:
                weigh_classes(data.classes, rows, weights, trial_weights)
                for k in range(data.n_classes):
                    trial_weights[k] += settled[node, k]
                trial_errors += _estimated_errors(trial_weights, rule)
                continue
        if step != try_ and step != decide:
            ahead = settled_weight[first : first + branches * (step == trial)]
            room = len(rows) + FRAGMENTS_AT_ONCE
            last = count_shares(codes, tests, node, rows, weights, ahead, done, room, work)
            child_rows = rows
            child_weights = weights
            if len(rows):
                child_rows = np.empty(work.start[last], np.int32)
                child_weights = np.empty(work.start[last], np.float64)
                deal(rows, weights, done, last, branches, work, child_rows, child_weights)
            if last < branches:
                stack.append((step, node, rows, weights, last))
            for branch in range(done, last):
                start, end = work.start[branch], work.start[branch + 1]
                stack.append((step, first + branch, child_rows[start:end], child_weights[start:end], none))
        elif step == try_:
            largest = _largest_child(nodes, node)
            _settle(first, first + branches, settled, is_settled, node)
            settled_weight[node] = total_of(settled[node])
            stack.append((decide, node, rows, weights, none))
            trial_errors = math.inf
            if rule.raising and not protected[node] and not nodes.stop[largest]:
                sent = np.empty(len(rows), np.int32)
                sent_weights = np.empty(len(rows), np.float64)
                find_branches(codes, tests, node, rows, sent)
                trial_errors = 0.0
                n = 0
                for i in range(len(rows)):
                    elsewhere = sent[i] != largest - first
                    sent[n] = rows[i]
                    sent_weights[n] = weights[i]
                    n += elsewhere | (not rule.complete[rows[i]])
                stack.append((trial, largest, sent[:n], sent_weights[:n], none))
        else:
            as_leaf = found.as_leaf[node] = _estimated_errors(nodes.statistics[node], rule)
            as_split = estimate[node] = found.as_split[node] = total_of(estimate[first : first + branches])
            if as_leaf - (min(as_split, trial_errors) + PRUNING_SLACK) < EPSILON and not protected[node]:
                nodes.stop[node] = StopReason.ERROR
                estimate[node] = as_leaf
            elif trial_errors - (as_split + PRUNING_SLACK) < EPSILON:
                if found.raised_over[node] < 0:
                    found.raised_over[node] = tests.column[node]
                tests.column[node] = tests.column[largest]
                for k in range(tests.thresholds.shape[1]):
                    tests.thresholds[node, k] = tests.thresholds[largest, k]
                tests.missing[node] = tests.missing[largest]
                nodes.first_child[node] = nodes.first_child[largest]
                nodes.branches[node] = nodes.branches[largest]
                stack.append((revisit, node, rows, weights, none))
