"""Shape the selected node's split by hand: its column, and its edges or groups. Each edit applies at once."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import streamlit as st

from gainly.core.explain.columns.histograms import histogram
from gainly.core.explain.working.branch_sums import how_to_read_sums, steps_along, sums_by_code, sums_by_group
from gainly.core.explain.working.branching import Branching
from gainly.core.explain.working.candidates import ranked_candidates
from gainly.core.explain.working.node import NodeExplanation
from gainly.core.i18n.messages import Message, msg
from gainly.core.learners.learner import Candidate
from gainly.core.models.node_tests import node_test
from gainly.core.preparing.features import NumberFeature
from gainly.core.preparing.information import class_counts
from gainly.core.recipe.fields import Changes
from gainly.core.render.palette import colours_of
from gainly.core.support import limits
from gainly.core.support.typed_numbers import numbers_as_typed, typed_numbers
from gainly.core.workbench.edits.splits import forcing_split
from gainly.pages.components.mount import Gesture, mount
from gainly.pages.controls.refusals import show_refusal
from gainly.pages.controls.text import caption
from gainly.pages.controls.widgets import (
    choice_options,
    disclosure,
    recipe_button,
    recipe_widget,
    remembered_widget,
)
from gainly.pages.server.session import workspace
from gainly.pages.views.editors import CHIP_WORDS, histogram_data_and_words

IS_OPEN = "shaping"  # the key in `PageState.choices` of the switch that shows the editor
_MOST_CANDIDATES = 500
_OUTCOME_WORDS = {
    "yours": msg("This split"),
    "branch": msg("branch"),
    "rows": msg("rows"),
    "or": msg(" or "),
    "anyValue": msg("any value"),
    "ratio": msg("gain ratio"),
    "over": msg("over {low}", low="{}"),
    "upTo": msg("up to {high}", high="{}"),
    "lacking": msg("(missing)"),
    "sharedOut": msg("Rows without a value are shared among the branches, and not counted here."),
}
Data = dict[str, Any]


def _has_split(working: NodeExplanation) -> bool:
    return not working.tree.stop[working.node]


def _present_branching(working: NodeExplanation) -> Branching:
    return Branching.of_test(working, node_test(working.tree.tests, working.node))


def _subject(branching: Branching) -> str:
    """Name the node and the column, so that a gesture that comes late cannot reach another."""
    working = branching.working
    return repr((working.model.path_to(working.node), branching.feature.name))


def _choose_column(working: NodeExplanation, candidates: Sequence[Candidate]) -> Branching:
    """Show the ranked menu of columns. Give the node's own split on the chosen one, or else the best."""
    features = working.model.features
    by_name = {features[candidate.column].name: candidate for candidate in candidates[:_MOST_CANDIDATES]}
    options: dict[str, Message | str] = {
        name: msg("{column} ({score})", column=name, score=candidate.score)
        for name, candidate in by_name.items()
    }
    tested = working.model.split(working.node).feature.name if _has_split(working) else None
    if tested is not None:
        options.setdefault(tested, tested)
    choices = workspace().pages.choices
    occasion = repr((working.model.path_to(working.node), tested, working.fit.recipe.tree.forced))
    if choices.get("occasion of split on") != occasion:  # Another node, or an edit, ends a look at a column.
        choices.pop("split on", None)
        choices["occasion of split on"] = occasion
    name = remembered_widget(
        st.selectbox,
        "split on",
        msg("Split on"),
        tested or next(iter(options)),
        help=msg("The columns are ranked from the best down, each by its best split of this node's rows."),
        **choice_options(options),
    )
    if name == tested:
        return _present_branching(working)
    return Branching.of_test(working, by_name[name].best_test())


def _algorithms_choice(
    working: NodeExplanation, candidates: Sequence[Candidate]
) -> tuple[Data | None, Message]:
    """Describe the split to compare with, the algorithm's or else the best candidate, and give its title."""
    is_algorithms = _has_split(working) and not working.tree.forced[working.node]
    if not (is_algorithms or candidates):
        return None, msg("No column tells these rows apart.")
    own = (
        _present_branching(working)
        if is_algorithms
        else Branching.of_test(working, candidates[0].best_test())
    )
    learner = working.fit.learner
    names = {"algorithm": learner.algorithm.name, "column": own.feature.name}
    if is_algorithms:
        title = msg("{algorithm} chose {column:q}", **names)
    elif learner.fits_each_size:
        title = msg("The highest gain: {column:q}", column=own.feature.name)
    else:
        title = msg("The best for {algorithm}: {column:q}", **names)
    if own.n_known_branches > limits.SPLIT_GROUPS.most:
        return None, title
    shape = own.shape()
    split = shape.split(working.fit.dataset, names_missing=own.missing is not None)
    n_lines = shape.n_branches + 1
    sums = sums_by_group(working, shape.branch_of_code[own.row_codes] % n_lines, n_lines).tolist()
    branches = [{"label": str(split.condition(k).label()), "sums": sums[k]} for k in range(len(split))]
    return {"branches": branches, "sharedOut": sums[-1]}, title


def _outcome_data_and_words(
    branching: Branching, candidates: Sequence[Candidate], companion: float | str | None
) -> tuple[Data, dict[str, Message]]:
    """Describe the tables that follow a drag. `companion` is the value that the missing ones go with."""
    working = branching.working
    model = working.model
    own, title = _algorithms_choice(working, candidates)
    missing = {
        "sums": sums_by_code(branching)[-1].tolist(),
        "isApart": branching.has_missing_apart,
        "companion": companion,
    }
    if model.is_regression:
        figure = msg("mean")
    elif model.positive is None:
        figure = msg("commonest class")
    else:
        figure = msg("share of {label}", label=model.shown(model.positive))
    outcome = how_to_read_sums(working) | {"missing": missing, "own": own}
    data = {"column": _subject(branching), "outcome": outcome, "colours": colours_of(model)}
    gain = msg("gain")
    if working.fit.learner.algorithm.tests_splits:  # Nothing else on the page says what it is a gain in.
        gain = msg("gain in {impurity}", impurity=model.tree.target.criterion.impurity.name)
    return data, _OUTCOME_WORDS | {"own": title, "figure": figure, "gain": gain}


def _on_gesture(branching: Branching, edited: Callable[[Gesture], Branching]) -> Callable[[Gesture], None]:
    def apply(gesture: Gesture) -> None:
        with workspace().trying("shape"):
            if gesture["column"] == _subject(branching):
                workspace().change(forcing_split(edited(gesture)))

    return apply


def _show_edges(branching: Branching, candidates: Sequence[Candidate]) -> None:
    """Show the histogram of the node's rows, and the field for typed cut points."""
    working = branching.working
    feature = branching.feature
    assert isinstance(feature, NumberFeature)
    bars = histogram(working.fit, workspace().run.table, feature, working.rows)
    assert bars  # A column that has no value here is no candidate.
    data, words = histogram_data_and_words(bars, branching.edges, is_compact=True)
    outcome, outcome_words = _outcome_data_and_words(branching, candidates, branching.companion)
    data |= outcome | {"steps": steps_along(branching)}
    on_gesture = _on_gesture(branching, lambda gesture: branching.with_edges(gesture["edges"]))
    mount("bins", "shape", data, words | outcome_words, on_gesture)
    show_refusal("shape")
    if working.fit.learner.algorithm.j48_rules:
        caption(msg("The menu's figure is after J48's penalty for cut points, and these are before it."))
    recipe_widget(
        st.text_input,
        "cut points",
        msg("Cut points"),
        numbers_as_typed(branching.edges, feature.notation),
        lambda text: forcing_split(branching.with_edges(typed_numbers(text, feature.notation))),
        help=msg("A value on a cut point takes the branch below it."),
    )


def _branch_names(branching: Branching) -> dict[int, Message]:
    """Name the branches that take known values, by their numbers."""
    split = branching.shape().split(branching.working.fit.dataset, names_missing=False)
    return {branch: split.condition(branch).label() for branch in range(branching.n_known_branches)}


def _show_groups_without_dragging(branching: Branching, labels: dict[int, str]) -> None:
    expander = disclosure("shape without dragging", msg("Group without dragging"))
    if not expander:
        return
    pages = workspace().pages
    values_key, branch_key = (
        f"{key} {_subject(branching)}" for key in ("values to move", "branch to move to")
    )
    codes = {label: code for code, label in labels.items()}
    branches = _branch_names(branching) | {branching.n_known_branches: msg("A new branch")}

    def moving() -> Changes:
        picked = [codes[label] for label in pages.choice(values_key, list[str]()) if label in codes]
        branch = min(pages.choice(branch_key, 0), branching.n_known_branches)
        changes = forcing_split(branching.with_values_moved(picked, branch))
        pages.choices.update({values_key: [], branch_key: 0})
        return changes

    with expander, st.container(horizontal=True, vertical_alignment="bottom"):
        remembered_widget(st.multiselect, values_key, msg("Values"), [], options=list(codes))
        remembered_widget(st.selectbox, branch_key, msg("Their branch"), 0, **choice_options(branches))
        recipe_button("move to branch", msg("Move"), moving)


def _show_groups(branching: Branching, candidates: Sequence[Candidate]) -> None:
    """Show the values of the node's rows as chips. A value in no group has a branch to itself."""
    working = branching.working
    feature = branching.feature
    fit = working.fit
    present = np.unique(branching.known_codes).tolist()
    labels = {code: str(feature.condition(feature.values[code]).label()) for code in present}
    codes = {label: code for code, label in labels.items()}
    shared = [group for group in branching.groups if len(group) > 1]
    names = [str(msg("Group {number}", number=number)) for number in range(1, len(shared) + 1)]
    group_of = {code: name for name, group in zip(names, shared, strict=True) for code in group}
    colours = fit.row_colour_numbers[working.rows.rows]
    n_colours = len(fit.model.colour_feature.values)
    counts = class_counts(
        branching.row_codes, len(feature.values) + 1, colours, n_colours, working.rows.weights
    )
    sums = sums_by_code(branching)
    values = [
        {
            "label": label,
            "counts": counts[code].tolist(),
            "sums": sums[code].tolist(),
            "group": group_of.get(code),
        }
        for code, label in labels.items()
    ]
    companion = None if branching.companion is None else labels[int(branching.companion)]
    data, words = _outcome_data_and_words(branching, candidates, companion)
    data |= {"values": values, "groups": names, "rest": None}

    def regrouped(gesture: Gesture) -> Branching:
        return branching.with_groups([codes[label] for label in branch] for branch in gesture["branches"])

    words = CHIP_WORDS | words | {"loose": msg("A branch each")}
    mount("chips", "shape", data, words, _on_gesture(branching, regrouped))
    show_refusal("shape")
    _show_groups_without_dragging(branching, labels)


def _choose_branch_for_missing(branching: Branching) -> None:
    branches = _branch_names(branching) | {branching.n_known_branches: msg("A branch of their own")}
    recipe_widget(
        st.selectbox,
        "branch for missing",
        msg("Missing values take"),
        branching.missing,
        lambda branch: forcing_split(branching.with_missing(branch)),
        **choice_options(branches),
    )


def show(working: NodeExplanation, loss_warning: Message | None) -> None:
    """Show the editor of a node's split. It starts from the node's own split, or from the best one."""
    candidates = ranked_candidates(working)
    if not (candidates or _has_split(working)):
        caption(msg("No column tells these rows apart."))
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        branching = _choose_column(working, candidates)
        is_in_force = (
            working.tree.forced[working.node] and working.tree.column[working.node] == branching.column
        )
        recipe_button(
            "split here",
            msg("Split here"),
            lambda: forcing_split(branching),
            type="primary",
            disabled=bool(is_in_force),
        )
    if loss_warning:
        caption(loss_warning)
    if len(np.unique(branching.known_codes)) > limits.SPLIT_GROUPS.most and branching.groups:
        caption(msg("This column has too many values to regroup here. Group them under Prepare first."))
        return
    if branching.feature.has_thresholds:
        _show_edges(branching, candidates)
    else:
        _show_groups(branching, candidates)
    if branching.missing is not None:
        _choose_branch_for_missing(branching)
