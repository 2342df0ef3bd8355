"""The full worked solution, as Markdown."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from gainly.core.exporting.text import tree_text
from gainly.core.fitting import Fit
from gainly.core.kernels.scan import ONE_VALUE
from gainly.core.learned import Learned
from gainly.core.learning.settings import ALGORITHM_NAMES
from gainly.core.numbers import rows_text, weight_text
from gainly.core.showing.reasons import pruning_table, split_reason, stop_reason
from gainly.core.showing.rules import conditions_at
from gainly.core.showing.sums import entropy_sum, gain_sums
from gainly.core.showing.working import Working, working_at

MOST_NODES = 2_000
_COLUMNS_WORKED = 25


def _code(text: str) -> str:
    """Inside a code span, Markdown leaves every character as it is."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " if "`" in text else ""
    return f"{fence}{padding}{' '.join(text.splitlines())}{padding}{fence}" if text else ""


def _block(lines: Iterable[str]) -> str:
    return "\n".join(f"    {line}" for text in lines for line in text.splitlines())


def _sentence(text: str) -> str:
    """Messages hold users' names in curly quotes. A name with such a quote of its own gets a block."""
    if re.search("“[^”]*“|”[^“]*”", text):
        return _block([text])
    return re.sub("“([^”]*)”", lambda match: _code(match[1]), text)


def _table(frame: pd.DataFrame) -> str:
    def cell(heading: object, value: object) -> str:
        if isinstance(value, float):
            return "" if pd.isna(value) else f"{value:.4f}"
        return (
            _code(str(value)).replace("|", "\\|")
            if heading in ("column", "node", "splits on")
            else str(value)
        )

    rows = [[cell(*pair) for pair in row.items()] for row in frame.to_dict("records")]
    return "\n".join(
        f"| {' | '.join(row)} |" for row in [list(frame.columns), ["---"] * frame.shape[1], *rows]
    )


def _section(grown: Learned, working: Working, number: int) -> Iterator[str]:
    node, weights = working.node, working.class_weights
    yield f"### {number}. {_code(' and '.join(conditions_at(grown, node))) or 'The root'}"
    mix = [f"{weight_text(w)} {_code(label)}" for label, w in zip(grown.classes, weights, strict=True) if w]
    yield f"{rows_text(weights.sum())}{': ' if mix else ''}{', '.join(mix)}."
    if len(mix) > 1:
        yield _block([f"H = {entropy_sum(weights)}"])
    if grown.tree.stop[node]:
        yield (
            f"A leaf that predicts {_code(grown.classes[grown.tree.prediction[node]])}. "
            f"{stop_reason(grown, node)}"
        )
        return
    usable = [own for own in working.ranked() if working.contest.scores.verdict[own] != ONE_VALUE]
    columns = sorted(usable[:_COLUMNS_WORKED])
    for column in columns:
        if branches := working.branches(column):
            yield f"{_code(grown.features[column].name)}:"
            yield _block(gain_sums(working, column, branches))
    yield _table(working.candidates.loc[columns])
    if len(usable) > len(columns):
        yield f"{len(usable) - len(columns):,} columns with lower scores are not shown."
    yield _sentence(split_reason(working))


def worked_solution(fit: Fit) -> str:
    grown = replace(fit.learned, tree=fit.grown.tree)
    algorithm = ALGORITHM_NAMES[fit.recipe.tree.algorithm]
    parts = [
        f"# Predicting {_code(grown.target.name)} with {algorithm}",
        "H is entropy, in bits.",
        "## Growing",
    ]
    pending, number = [working_at(fit, grown.tree, 0)], 0
    while pending and number < MOST_NODES:
        working, number = pending.pop(), number + 1
        parts += _section(grown, working, number)
        pending += [] if grown.tree.stop[working.node] else working.children()[::-1]
    if pending:
        parts.append(f"The working stops here, after {MOST_NODES:,} of {len(grown.tree):,} nodes.")
    if fit.judged.judge.any():
        judged = replace(fit.learned, tree=fit.judged)
        parts += ["## Pruning", _table(pruning_table(judged, len(fit.validation), MOST_NODES))]
    return "\n\n".join([*parts, "## The tree", _block([tree_text(fit.learned)])]) + "\n"
