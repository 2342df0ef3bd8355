"""The tree as indented text, and as rules."""

import math

from gainly.core.explain.flagging import limits_of_the_words, reasons_in_words
from gainly.core.explain.rules import Rule, as_texts, by_title, members_of_groups, rules
from gainly.core.explain.segment_names import names_of_leaves
from gainly.core.i18n.messages import Listing, Message, exact_rows_phrase, joined, msg, quoted
from gainly.core.models.fitted import FittedModel
from gainly.core.models.splits import branch_text
from gainly.core.preparing.features import CategoryFeature
from gainly.core.recipe.conditions import Equals
from gainly.core.recipe.purposes import purpose_of
from gainly.core.recipe.row_conditions import filter_in_words
from gainly.core.support.lines import one_line
from gainly.core.support.tolerances import EPSILON
from gainly.core.values.numbers import percent, weight_text

_DEEPEST_INDENT = 60  # levels. A deeper node is indented no further, and shows its depth as a number.


def _indent(depth: int) -> str:
    if depth <= _DEEPEST_INDENT:
        return "|   " * (depth - 1)
    return "|   " * _DEEPEST_INDENT + f"[{depth}] "


def _leaf_text(model: FittedModel, node: int) -> str:
    errors = model.misclassified(node)
    wrong = f"/{weight_text(errors)}" if errors > EPSILON else ""
    text = f"{model.written(model.tree.prediction[node])} ({weight_text(model.tree.weight[node])}{wrong})"
    name = names_of_leaves(model).get(node)
    return text if name is None else f"{text} {quoted(name)}"


def tree_text(model: FittedModel) -> str:
    """Write the tree as text. A leaf shows its rows and, after a slash, those of other classes."""
    lines = []
    for node, depth in model.tree.depth_first():
        parts = []
        if node != 0:  # No branch leads to the root.
            split, branch = model.branch_to(node)
            parts.append(f"{_indent(depth)}{split.feature.name} {branch_text(split, branch)}")
        if model.tree.stop[node]:
            parts.append(_leaf_text(model, node))
        if parts:
            lines.append(one_line(": ".join(parts)))
    return "\n".join(lines) + "\n"


def _rule_line(model: FittedModel, rule: Rule) -> Message:
    figures = [exact_rows_phrase(model.n_rows_at(rule.node))]
    if model.has_row_counts:
        figures.append(msg("weight {weight:w}", weight=rule.rows))
    figures.append(msg("coverage {share:.1%}", share=rule.coverage))
    if not math.isnan(rule.error):
        figures.append(model.error_text(rule.error))
        if model.positive is not None and purpose_of(model.recipe) != "predict":
            statistics = model.unweighted_statistics[rule.node]
            rate = percent(statistics[model.positive] / statistics.sum())
            figures.append(msg("{share} {label:q}", share=rate, label=model.written(model.positive)))
    if name := names_of_leaves(model).get(rule.node):
        figures.append(msg("segment {name:q}", name=name))
    outcome = Equals(rule.prediction).as_text(model.target.title)
    if not rule.conditions:
        return msg("ALWAYS {outcome}  [{figures}]", outcome=outcome, figures=figures)
    premise = joined(as_texts(by_title(model, rule.conditions)), msg(" AND "))
    return msg("IF {premise} THEN {outcome}  [{figures}]", premise=premise, outcome=outcome, figures=figures)


def group_definitions(model: FittedModel) -> list[Message]:
    """Lines that define the groups of the columns that the tree tests."""
    lines = []
    for feature in model.tested_features:
        for group, members in members_of_groups(feature).items():
            listed = Listing(tuple(members), None)
            lines.append(
                msg(
                    "GROUP {column} = {group} MEANS {members}",
                    column=feature.title,
                    group=group,
                    members=listed,
                )
            )
        if isinstance(feature, CategoryFeature) and feature.rest:
            lines.append(
                msg(
                    "GROUP {column} = {group} MEANS any other value", column=feature.title, group=feature.rest
                )
            )
    return lines


def rules_text(model: FittedModel) -> str:
    """Write the tree as IF ... THEN rules, one to a line, and then define their groups and columns."""
    lines = [_rule_line(model, rule) for rule in rules(model)]
    if model.flags_from:
        lines += [msg("FLAG IF {reason}", reason=reason) for reason in reasons_in_words(model)]
        lines += filter(None, [limits_of_the_words(model)])
    if model.recipe.rows.keep:
        lines.append(msg("LEARNED WHERE {filter}", filter=filter_in_words(model.recipe.rows.keep)))
    lines += group_definitions(model)
    for feature in (*model.tested_features, model.target):
        if feature.label:
            lines.append(msg("COLUMN {name} MEANS {label}", name=feature.name, label=feature.label))
    return "".join(f"{one_line(str(line))}\n" for line in lines)
