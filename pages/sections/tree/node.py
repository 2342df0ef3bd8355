"""The selected node: its rule, why it is what it is, and the means to overrule that."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import streamlit as st

from gainly.core.evaluation.assessing.split_tests import SplitTest, one_split_tested
from gainly.core.explain.rules import rule_at
from gainly.core.explain.trust.splits import about_a_split
from gainly.core.explain.trust.stability import about_a_question
from gainly.core.explain.working.formulas import impurity_formula, typeset
from gainly.core.explain.working.node import NodeExplanation, explain_node
from gainly.core.explain.working.reasons import leaf_reason, pruning_verdict, split_reason
from gainly.core.explain.working.steps import changes_to_force, changes_to_release, choices_at, choices_under
from gainly.core.i18n.messages import Message, msg, sentences
from gainly.core.learners.training import TrainingResult
from gainly.core.models.fitted import FittedModel
from gainly.core.recipe.parameters import Forced
from gainly.core.recipe.purposes import purpose_of
from gainly.core.render.images import find_pixels
from gainly.core.render.tree.cards import Card
from gainly.core.workbench.classroom.lessons import hides_test
from gainly.core.workbench.edits.splits import is_being_built, waits_for_a_split
from gainly.pages.controls.refusals import tie_refusals_to
from gainly.pages.controls.text import caption, say, showing_errors
from gainly.pages.controls.widgets import (
    bound_widget,
    choice_options,
    recipe_button,
    remembered_widget,
    sections,
)
from gainly.pages.sections.tree import shaping
from gainly.pages.sections.tree import working as parts
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.node_rows import show_rows
from gainly.pages.views.one_segment import show_name_field, show_profile
from gainly.pages.views.trust import known_stability

_NODES_LISTED = 300


def select(model: FittedModel, node: int) -> None:
    workspace().update_table_state(selected=model.path_to(node))


def choose(model: FittedModel, node: int, cards: Sequence[Card]) -> None:
    """Show a menu of the drawn nodes, so that one can be selected without a click on the tree."""
    drawn = (one for card in cards[:_NODES_LISTED] if not card.is_stub for one in (card.node, *card.splits))
    nodes = sorted({node, *drawn})
    # Two paths can merge into one rule, so each also gets its number. It is the one that files give a leaf:
    # the live nodes count from 0, and the pruned ones follow them.
    live = model.tree.live
    numbers = np.where(live, live.cumsum(), live.sum() + (~live).cumsum()) - 1
    rules = {
        other: msg("Node {number:d}: {rule}", number=numbers[other], rule=rule_at(model, other))
        for other in nodes
    }
    bound_widget(
        st.selectbox,
        "node",
        msg("Node"),
        node,
        partial(select, model),
        label_visibility="collapsed",
        **choice_options(rules),
    )


def _node_location(model: FittedModel, node: int) -> Message:
    if node:
        return msg("This is the node where {rule}.", rule=rule_at(model, node))
    return msg("This is the root.")


def _show_overruling_controls(working: NodeExplanation) -> None:
    """Show the controls that force a split here, make the node a leaf, or release such a choice."""
    fit = working.fit
    model = working.model
    tree = working.tree
    node = working.node
    tie_refusals_to("node", model.path_to(node))
    choices_here = choices_at(fit, model, node)
    choices_below = [choice for choice in choices_under(fit, model, node) if choice not in choices_here]
    is_built = is_being_built(tree, node)
    loss_warning = None
    if any(choice.column or not is_built for choice in choices_below):
        loss_warning = msg("Another column here, or a leaf, removes your choices below this node.")
    with st.container(horizontal=True, vertical_alignment="center"):
        is_shaping = remembered_widget(st.toggle, shaping.IS_OPEN, msg("Force a split"), is_built)
        if waits_for_a_split(tree, node):
            release = msg("Let the algorithm finish this branch")
        else:
            release = msg("Release")
            make_leaf = partial(changes_to_force, fit, model, node, Forced())
            if not tree.stop[node]:
                recipe_button("make leaf", msg("Make it a leaf"), make_leaf, help=loss_warning)
        if choices_here:
            released = [*choices_here, *choices_below] if is_built else choices_here
            recipe_button(
                "release",
                release,
                lambda: changes_to_release(workspace().recipe, released),
                help=msg("Let the algorithm choose here again."),
            )
    if is_shaping:
        with st.container(border=True), showing_errors():
            shaping.show(working, loss_warning)


def _show_evidence(model: FittedModel, node: int) -> None:
    """Say whether the split holds on unseen rows, and how often resampled trees make it."""
    result = workspace().run
    run_node = result.model.node_at(model.path_to(node))
    if model.tree.stop[node] or run_node is None or not result.model.tree.branches[run_node]:
        return
    if result.test and len(result.test.folds) == 1:
        tested: SplitTest | None = one_split_tested(result.model, result.test, run_node)
    else:
        tests = workspace().pages.results.splits.result_for(result.setup.unnamed)
        tested = tests.by_node[run_node] if tests else None
    stability = known_stability(result)
    about_test = about_a_split(result.model, tested) if tested else None
    about_stability = about_a_question(stability, run_node) if stability else None
    if about_test or about_stability:
        caption(sentences(about_test, about_stability))


def show(fit: TrainingResult, model: FittedModel, node: int, says_rule: bool = True) -> None:
    """Explain a node, offer to overrule it, and show its working. `says_rule` starts with the node's rule."""
    working = explain_node(fit, model, node)
    table = workspace().run.table
    if model.tree.stop[node]:
        reason = sentences(leaf_reason(model, node), working.own_verdict())
    else:
        reason = split_reason(working)
    verdict = pruning_verdict(fit, model.tree, node)
    with st.container():  # The editor comes first, or a longer explanation would move it under the pointer.
        _show_overruling_controls(working)
    say(sentences(_node_location(model, node) if says_rule else None, model.contents(node), reason, verdict))
    if not (visit().hides_controls or hides_test(workspace())):
        _show_evidence(model, node)
    result = workspace().run
    leaf = result.model.node_at(model.path_to(node))  # The drawn tree may also hold the pruned branches.
    is_segment = bool(leaf and result.model.tree.stop[leaf])
    pixels = find_pixels(table, model.target.name)
    names = {"pictures": msg("Pictures")} if pixels else {}
    segment = {"segment": msg("Segment")} if is_segment else {}
    names |= (segment if purpose_of(fit.recipe) == "segments" else {}) | dict(fit.learner.working) | segment
    part = sections("part of the working", msg("Part of the working"), names)
    if part == "pruning":
        parts.show_pruning(fit)
    elif part == "segment" and leaf:
        show_name_field(result.model, leaf)
        show_profile(result, leaf)
    elif not len(working.rows.rows):
        caption(msg("There is nothing to work out without rows."))
    elif part == "pictures" and pixels:
        parts.show_pictures(working, table, pixels)
    elif part == "rows":
        show_rows(working, table)
    else:
        if note := fit.learner.notes.get(part):
            caption(note)
        if part == "sums":
            parts.show_sums(working)
        elif part == "candidates":
            parts.show_candidates(working)
        elif part == "others":
            parts.show_other_columns(working)
        else:
            parts.show_own_part(working, part)


def show_saved(model: FittedModel, node: int) -> None:
    """Show a node of a model file, which has each node's counts but not the rows behind them."""
    tree = model.tree
    if tree.stop[node]:
        reason = leaf_reason(model, node)
    else:
        reason = msg("It tests {column:q}.", column=model.split(node).feature.name)
    say(sentences(_node_location(model, node), model.contents(node), reason))
    st.latex(typeset([impurity_formula(tree.target, tree.statistics[node])]))
    caption(msg("The other candidates' scores need the training table, which a model file does not hold."))
