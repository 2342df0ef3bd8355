"""The tree as indented text, and as rules."""

import math

from gainly.core.kernels.layout import EPSILON
from gainly.core.learned import Learned
from gainly.core.learning.tree import step_to
from gainly.core.numbers import rows_text, weight_text
from gainly.core.showing.rules import rules

_DEEPEST_INDENT = 60


def tree_text(learned: Learned) -> str:
    """A leaf shows its rows and, after a slash, those of other classes."""
    tree, lines = learned.tree, []
    for node, depth in tree.depth_first():
        indent = "|   " * (depth - 1) if depth <= _DEEPEST_INDENT else f"{'|   ' * _DEEPEST_INDENT}[{depth}] "
        line = indent + " ".join(step_to(tree, learned.features, node)) if node else ""
        if tree.stop[node]:
            wrong = f"/{weight_text(tree.errors[node])}" if tree.errors[node] > EPSILON else ""
            leaf = f"{learned.classes[tree.prediction[node]]} ({weight_text(tree.weight[node])}{wrong})"
            line = f"{line}: {leaf}" if node else leaf
        if line:
            lines.append(line)
    return "\n".join(lines) + "\n"


def rules_text(learned: Learned) -> str:
    lines = []
    for rule in rules(learned):
        premise = f"IF {' AND '.join(rule.conditions)} THEN" if rule.conditions else "ALWAYS"
        accuracy = "" if math.isnan(rule.accuracy) else f", accuracy {rule.accuracy:.1%}"
        figures = f"{rows_text(rule.rows)}, coverage {rule.coverage:.1%}{accuracy}"
        lines.append(f"{premise} {learned.target.name} = {rule.prediction}  [{figures}]\n")
    return "".join(lines)
