"""Can I trust the tree? Its yardsticks, its stability, its splits and its trends."""

from collections.abc import Sequence
from functools import partial

import streamlit as st

from gainly.core.evaluation.assessing.split_tests import (
    HOLDING_OUT,
    SplitTests,
    prunable_splits,
    pruning_at,
    splits_under,
)
from gainly.core.evaluation.assessing.stability import Stability, stability
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run
from gainly.core.explain.rules import rule_at
from gainly.core.explain.trust.review import QUESTIONS
from gainly.core.explain.trust.splits import about_a_split, about_pruning, about_splits
from gainly.core.explain.trust.stability import about_stability
from gainly.core.explain.trust.trends import about_trends
from gainly.core.explain.trust.yardsticks import about_yardsticks, scores_to_chart
from gainly.core.i18n.messages import msg, plural, sentences
from gainly.core.models.fitted import FittedModel
from gainly.core.render import trust_charts
from gainly.core.workbench.classroom.lessons import place_in_lesson
from gainly.core.workbench.opening.uploads import open_test
from gainly.pages.controls.refusals import show_refusal
from gainly.pages.controls.tables import chart
from gainly.pages.controls.text import caption, escaped, heading, say
from gainly.pages.controls.widgets import action, recipe_button, remembered_widget, sections
from gainly.pages.sections.tree.node import select
from gainly.pages.server.session import workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.studies import working_in_the_queue
from gainly.pages.views.tree import Look, selected_node, tree_view
from gainly.pages.views.trust import known_stability, splits_of, yardsticks_of

_TREES_SHOWN = 3
# The width and height of a tree in pixels, until the browser reports its own.
_SMALL_ROOM = (340, 400)
_ROOM = (1080, 400)


def _show_yardsticks(result: Run) -> None:
    yardsticks = yardsticks_of(result)
    say(about_yardsticks(result, yardsticks, workspace().cache))
    if yardsticks and result.test:
        chart(
            trust_charts.yardstick_chart(scores_to_chart(result, yardsticks), result.test.metric),
            "yardsticks",
        )
        caption(
            msg("A bar is a 95% interval. The larger models see every column without your bins and groups.")
        )


def _offer_resampling(result: Run) -> Stability | None:
    """Give the run's stability if it is known. Otherwise show the button that resamples the rows.

    During a lesson, the resampling starts without the button.
    """
    if known := known_stability(result):
        return known
    caption(
        msg("Gainly fits the same settings to other samples of the training rows, and compares the trees.")
    )
    is_in_lesson = place_in_lesson(workspace()) is not None
    if is_in_lesson or st.button(escaped(msg("Resample the rows")), key="resample", type="primary"):
        with working_in_the_queue("resample") as workers:
            return workspace().pages.results.stability.get(
                result.setup.unnamed, partial(stability, result, workers)
            )
    return None


def _show_stability(result: Run) -> None:
    resampled = _offer_resampling(result)
    if not resampled:
        return
    say(about_stability(resampled))
    left, right = st.columns(2, gap="medium")
    with left:
        caption(
            msg(
                "The share of the resampled trees in which a column is the first question, or is used at all:"
            )
        )
        chart(trust_charts.columns_chart(resampled), "stable columns")
    numeric_columns = [name for name in resampled.columns if result.model.by_name[name].has_thresholds]
    if numeric_columns:
        with right:
            name = remembered_widget(
                st.selectbox,
                "cuts of",
                msg("Where the trees cut"),
                numeric_columns[0],
                options=numeric_columns,
            )
            chart(trust_charts.cuts_chart(resampled, result, name), "stable cuts")


def _show_votes(result: Run) -> None:
    """Show how the resampled trees do when they vote together, and draw a few of them."""
    resampled = _offer_resampling(result)
    if not resampled:
        return
    say(
        msg(
            "Each tree follows some of the noise in its own rows. When many trees vote, that noise cancels "
            "out."
        )
    )
    vote_map = trust_charts.vote_map(resampled, result)
    votes_chart = trust_charts.votes_chart(resampled)
    figures = [figure for figure in (vote_map, votes_chart) if figure]
    for number, (figure, column) in enumerate(zip(figures, st.columns(2, gap="medium"), strict=False)):
        with column:
            chart(figure, f"votes {number}")
    if vote_map:
        caption(msg("The map keeps the other columns as in one training row."))
    if visit().hides_controls:  # A projector has no room for more.
        return
    caption(msg("These are three of the trees."))
    for number, column in enumerate(st.columns(_TREES_SHOWN)):
        with column:
            tree_view(resampled.others[number], Look(f"resampled {number}", _SMALL_ROOM))


def _offer_to_prune(result: Run, tests: SplitTests, highest_failing: Sequence[int]) -> None:
    """Show a button that prunes the `highest_failing` splits and all below them, if there are any."""
    removed = splits_under(result.model.tree, highest_failing)
    if removed:
        label = plural(
            "Prune {count} split that does not hold", "Prune {count} splits that do not hold", len(removed)
        )
        if any(tests.by_node[node].holds is None for node in removed):
            label = msg("Prune {count} splits that do not hold, or cannot be judged", count=len(removed))
        about = msg("The rest of the tree stays as it is. The test rows will then have helped to shape it.")
        recipe_button(
            "prune unsupported", label, partial(pruning_at, result.model, highest_failing), help=about
        )


def _offer_a_holdout() -> None:
    def hold_out() -> None:
        if workspace().run.setup.test:  # A test table is open, but it has no labels to test with.
            open_test(workspace(), None)
        workspace().change(HOLDING_OUT)

    action("hold out", msg("Hold out 30% of the rows"), hold_out)


def _show_evidence(model: FittedModel, tests: SplitTests, node: int) -> None:
    """Say how the selected node's split did in its test, or how to select a split."""
    hint = msg("Click a split to see its evidence.")
    if node not in tests.by_node:
        if tests.by_node:
            caption(hint)
        return
    name = model.split(node).feature.name
    evidence = about_a_split(model, tests.by_node[node])
    if node:
        chosen = msg(
            "The chosen split is on {column:q}, where {rule}.", column=name, rule=rule_at(model, node)
        )
        caption(sentences(chosen, evidence))
    else:
        chosen = msg("The chosen split is the first, on {column:q}.", column=name)
        caption(sentences(chosen, evidence, hint))


def _show_split_tests(result: Run) -> None:
    """Show which splits hold on unseen rows. Offer to prune the others, or to hold out rows to test on."""
    if result.is_test_hidden:
        say(TEST_IS_HIDDEN)
        return
    model = result.model
    tests = splits_of(result)
    with st.container(horizontal=True, vertical_alignment="center"):
        if tests.is_by_proxy:
            say(about_splits(tests))
            _offer_a_holdout()
        else:
            highest_failing = prunable_splits(result, tests)
            say(sentences(about_splits(tests), about_pruning(tests, highest_failing, model.tree)))
            _offer_to_prune(result, tests, highest_failing)
    node = selected_node(model)
    with st.container():
        _show_evidence(model, tests, node)
    look = Look(
        "tested", _ROOM, result.fit, selected=node, on_select=partial(select, model), shows_tests=True
    )
    tree_view(model, look)


def show(result: Run) -> None:
    parts = {
        "yardstick": (msg("Yardstick"), _show_yardsticks),
        "stability": (msg("Stability"), _show_stability),
        "splits": (msg("Splits"), _show_split_tests),
        "trends": (msg("Trends"), lambda _: say(about_trends(result.fit))),
        "votes": (msg("Many trees"), _show_votes),
    }
    part = sections("question of trust", msg("Question"), {key: name for key, (name, _) in parts.items()})
    heading(QUESTIONS.get(part) or msg("Why do many trees beat one?"))
    _, show_part = parts[part]
    show_part(result)
    show_refusal("resample")
