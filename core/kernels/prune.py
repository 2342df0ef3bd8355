"""Prune by estimated errors, as C4.5 does."""

import math
from typing import NamedTuple

import numpy as np

from gainly.core.kernels.compile import helper, interpretable, kernel
from gainly.core.kernels.layout import Data, Frontier, Nodes
from gainly.core.kernels.partition import (
    FRAGMENTS_AT_ONCE,
    find_branches,
    majority_of,
    partition,
    total_of,
    weigh_classes,
)
from gainly.core.kernels.prefetch import fetch_cell
from gainly.core.support.arrays import Flags, Floats, Ints
from gainly.core.support.tolerances import EPSILON

PRUNING_SLACK = 0.1  # J48 takes the simpler tree unless it is estimated to make this many more errors.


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
            of_all[last], of_complete[last], last = total, part, classes[row]
            total, part = of_all[last], of_complete[last]
        total, part = total + weights[i], part + weights[i] * complete[row]
    of_all[last], of_complete[last] = total, part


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
            statistics = nodes.statistics[node]
            _weigh_all_and_complete(data.classes, rows, weights, rule.complete, statistics, settled[node])
            settled_weight[node] = total_of(settled[node])
            if nodes.stop[node]:
                estimate[node] = _estimated_errors(nodes.statistics[node], rule)
                continue
            stack.append((try_, node, rows, weights, none))
        elif step == trial and not done:
            if not len(rows) and total_of(nodes.statistics[node]) == settled_weight[node]:
                trial_errors += estimate[node]
                continue
            if nodes.stop[node]:
                weigh_classes(data.classes, rows, weights, trial_weights)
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
                weight = total_of(nodes.statistics[child])
                if heaviest - weight < EPSILON:  # The last of tied children wins.
                    heaviest, largest = weight, child
            stack.append((decide, node, rows, weights, none))
            trial_errors = math.inf
            if rule.raising and not protected[node] and not nodes.stop[largest]:
                sent, sent_weights = np.empty(len(rows), np.int32), np.empty(len(rows), np.float64)
                find_branches(codes, tests, node, rows, sent)
                trial_errors, n = 0.0, 0
                for i in range(len(rows)):
                    elsewhere = sent[i] != largest - first
                    sent[n], sent_weights[n] = rows[i], weights[i]
                    n += elsewhere | (not rule.complete[rows[i]])
                stack.append((trial, largest, sent[:n], sent_weights[:n], none))
        else:
            as_leaf = found.as_leaf[node] = _estimated_errors(nodes.statistics[node], rule)
            as_split = estimate[node] = found.as_split[node] = total_of(estimate[first : first + branches])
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
