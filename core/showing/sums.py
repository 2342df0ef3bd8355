"""The working at a node as a student would write it out, in plain text."""

import numpy as np

from gainly.core.arrays import Floats
from gainly.core.information import entropy
from gainly.core.numbers import weight_text
from gainly.core.showing.working import Branches, Working

_MOST_TERMS = 12


def _exact(weight: float) -> str:
    return weight_text(weight).replace(",", "")


def _some(terms: list[str], joint: str) -> str:
    return joint.join(terms if len(terms) <= _MOST_TERMS else [*terms[:_MOST_TERMS], "…"])


def entropy_sum(weights: Floats) -> str:
    """For example: − 9/14 log₂(9/14) − 5/14 log₂(5/14) = 0.9403"""
    fractions = [f"{_exact(weight)}/{_exact(weights.sum())}" for weight in weights if weight > 0]
    terms = [f"− {fraction} log₂({fraction})" for fraction in fractions]
    return f"{_some(terms, ' ') or '0'} = {entropy(weights):.4f}"


def gain_sums(working: Working, column: int, branches: Branches) -> list[str]:
    """The terms come from the counts, and each result from the scores that chose the split."""
    scores, name = working.contest.scores, working.fit.dataset.features[column].name
    filled = [
        own for own in zip(branches.conditions, branches.class_weights, strict=True) if own[1].sum() > 0
    ]
    sizes, known = branches.class_weights.sum(axis=1), branches.class_weights.sum(axis=0)
    lines = [f"H({name} {condition}) = {entropy_sum(weights)}" for condition, weights in filled[:_MOST_TERMS]]
    if len(filled) > _MOST_TERMS:
        lines.append(f"… and {len(filled) - _MOST_TERMS:,} more branches")
    terms = [
        f"{_exact(weights.sum())}/{_exact(known.sum())} × {entropy(weights):.4f}" for _, weights in filled
    ]
    gain = f"{entropy(known):.4f} − ({_some(terms, ' + ') or '0'})"
    if branches.missing.any():
        lines.insert(0, f"H(rows with a value) = {entropy_sum(known)}")
        gain = f"{_exact(known.sum())}/{_exact(working.class_weights.sum())} × ({gain})"
        sizes = np.append(sizes, branches.missing.sum())
    lines.append(f"gain = {gain} = {scores.gain[column] + scores.penalty[column]:.4f}")
    if penalty := scores.penalty[column]:
        weight = working.class_weights.sum()
        cuts = f"log₂({2 ** (penalty * weight):.0f} thresholds)/{_exact(weight)}"
        lines.append(
            f"gain after the penalty = {scores.gain[column] + penalty:.4f} − {cuts} = "
            f"{scores.gain[column]:.4f}"
        )
    if scores.split_information[column] > 0:
        lines.append(f"split information = {entropy_sum(sizes)}")
        ratio = f"{scores.gain[column]:.4f} / {scores.split_information[column]:.4f}"
        lines.append(f"gain ratio = {ratio} = {scores.ratio[column]:.4f}")
    return lines
