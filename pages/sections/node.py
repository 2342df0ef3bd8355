"""The selected node: its rule, why it is what it is, and the means to overrule that."""

from collections.abc import Callable, Sequence

import streamlit as st

from gainly.core.errors import GainlyError, quoted
from gainly.core.learned import Learned
from gainly.core.learning.tree import path_to
from gainly.core.numbers import number_list, rows_text, weight_text
from gainly.core.showing.images import find_pixels
from gainly.core.showing.outline import Card
from gainly.core.showing.palette import reading_order
from gainly.core.showing.reasons import pruning_verdict, split_reason, stop_reason
from gainly.core.showing.rules import conditions_at
from gainly.core.showing.stages import forcing, releasing
from gainly.core.showing.sums import entropy_sum
from gainly.core.showing.working import Working, working_at
from gainly.core.workbench.editing import Changes
from gainly.pages.parts.session import bench
from gainly.pages.parts.widgets import bound, changing, remembered, sections, worded
from gainly.pages.sections import working as panels

_NODES_LISTED = 300


def _rule(learned: Learned, node: int) -> str:
    return " and ".join(conditions_at(learned, node)) or "The root: all rows"


def _choose(learned: Learned, node: int, cards: Sequence[Card]) -> None:
    nodes = sorted({node, *(card.node for card in cards[:_NODES_LISTED] if card.node >= 0)})
    # Two paths can merge into one rule, so each also gets its number.
    rules = {own: f"{own + 1}. {_rule(learned, own)}" for own in nodes}

    def select(new: int) -> None:
        bench().selected = path_to(learned.tree, learned.features, new)

    bound(st.selectbox, "Node", node, select, **worded(rules), label_visibility="collapsed")


def _overrule(working: Working) -> None:
    fit, tree, node = working.fit, working.tree, working.node
    features = {fit.dataset.features[own].name: own for own in working.ranked()}
    with st.popover("Force a split", icon=":material/call_split:", disabled=not len(working.rows.rows)):
        name = remembered(st.selectbox, "Split on", next(iter(features)), options=list(features))
        has_thresholds = fit.dataset.features[features[name]].has_thresholds
        if has_thresholds:
            remembered(
                st.text_input, "At the threshold", "", key=f"threshold of {name}", placeholder="the best one"
            )

        def force() -> Changes:
            typed = number_list(bench().view.get(f"threshold of {name}", "")) if has_thresholds else []
            if len(typed) > 1:
                raise GainlyError("A split has one threshold. Type one number, with a point for decimals.")
            return forcing(fit, tree, node, name, typed[0] if typed else None)

        changing("Split here", force, type="primary")
    changing("Make it a leaf", lambda: forcing(fit, tree, node, None, None), disabled=bool(tree.stop[node]))
    path = path_to(tree, fit.dataset.features, node)
    if any(choice.path == path for choice in fit.recipe.tree.forced):
        changing("Release", lambda: releasing(fit, {path}), help="Let the algorithm choose here again.")


def _summary(learned: Learned, working: Working) -> None:
    tree, node, weights = learned.tree, working.node, working.class_weights
    present = [own for own in reading_order(learned.classes) if weights[own]]
    mix = [f"{weight_text(weights[own])} {quoted(learned.classes[own])}" for own in present]
    lines = [f"{rows_text(weights.sum())}{': ' * bool(mix)}{', '.join(mix[:30])}{', …' * (len(mix) > 30)}."]
    if tree.stop[node]:
        lines.append(
            f"A leaf that predicts {quoted(learned.classes[tree.prediction[node]])}. "
            f"{stop_reason(learned, node)}"
        )
    else:
        lines.append(split_reason(working))
    lines.append(pruning_verdict(tree, node, len(working.fit.validation)) or "")
    st.text(" ".join(lines).strip())
    if mix:
        st.code(f"entropy = {entropy_sum(weights)}", language=None, wrap_lines=True)


def show(learned: Learned, node: int, cards: Sequence[Card]) -> None:
    run = bench().run
    working = working_at(run.fit, learned.tree, node)
    with st.container(horizontal=True):
        _choose(learned, node, cards)
        _overrule(working)
    with st.container():
        _summary(learned, working)
    pixels = find_pixels(run.table, run.recipe.target)
    parts: dict[str, Callable[[], None]] = (
        {"Pictures": lambda: panels.pictures(working, pixels)} if pixels else {}
    )
    parts |= {
        "Candidates": lambda: panels.candidates(working),
        "The sums": lambda: panels.sums(working),
        "Rows": lambda: panels.rows(working),
        "Pruning": lambda: panels.pruning(run.fit),
    }
    part = sections("Part of the working", list(parts))
    if len(working.rows.rows) or part == "Pruning":
        parts[part]()
