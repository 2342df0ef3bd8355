"""The questions, offers and notices that stand above a page."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.checks.unseen import unseen_labels
from gainly.core.evaluation.run import TEST_IS_HIDDEN, Run
from gainly.core.explain.segment_names import dropped_names, dropped_names_note
from gainly.core.i18n.messages import Message, msg, plural, rows_phrase, sentences
from gainly.core.learners.chaid.small_tables import smaller_sizes_advice
from gainly.core.learners.compact.grounds import nothing_found
from gainly.core.learners.screening.notes import flags_everyone_note
from gainly.core.preparing.checks.advice import Advice
from gainly.core.preparing.filters import filter_note
from gainly.core.recipe.fields import Changes
from gainly.core.recipe.first_tree import choosing_algorithm, is_quick
from gainly.core.recipe.hand_choices import RELEASING_ALL, about_hand_choices
from gainly.core.recipe.purposes import purpose_of
from gainly.core.workbench.edits.cells import clearing_edits, edits_note
from gainly.core.workbench.edits.purpose import PURPOSES
from gainly.core.workbench.edits.segments import forgetting_dropped_names
from gainly.core.workbench.edits.table import with_task
from gainly.core.workbench.guesses.reviewing import is_header_in_question
from gainly.core.workbench.guesses.target import guesses_of_regression
from gainly.core.workbench.opening.proposals import RANKING
from gainly.core.workbench.opening.quick_tree import without_quick_settings
from gainly.core.workbench.shown_tree import OpenedModel
from gainly.pages.controls.text import caption, notice, say, warning
from gainly.pages.controls.widgets import action, recipe_button
from gainly.pages.frame.guesses import show_guesses
from gainly.pages.frame.header import choose_target
from gainly.pages.frame.lesson import show_lesson
from gainly.pages.frame.notes import show_advice
from gainly.pages.server.kernels import is_search_compiling, rerun_when_the_search_is_ready
from gainly.pages.server.session import autosave, workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.header_line import choose_header_line
from gainly.pages.views.purpose import QUESTION, choose_purpose
from gainly.pages.views.reading import show_refused_upload


def _ask_for_target() -> None:
    current = workspace()
    with st.container(key="question", border=True, horizontal=True, vertical_alignment="center"):
        question = msg("Which column should the tree predict?")
        with st.container(key="first-question", width="content"):
            say(question)
        choose_target("first target", question, label_visibility="collapsed", width=220)
        if not current.run.recipe.is_regression:
            with st.container(key="second-question", width="content"):
                say(QUESTION)
            choose_purpose(st.selectbox, "first purpose", PURPOSES, width=170)
        action("keep target", msg("That one is right"), lambda: setattr(current, "asks_for_target", False))


def _offer_the_compact_tree(result: Run) -> None:
    """Offer to replace a quick, greedy tree with a searched one, or say that the search still compiles."""
    if is_search_compiling():
        notice(
            msg(
                "This is a quick, greedy tree. Gainly is still compiling its search for a better one, "
                "which will be offered here when it is ready."
            )
        )
        rerun_when_the_search_is_ready()
        return
    offer = msg("This is a quick, greedy tree. The search for a better small tree is ready.")
    changes: Changes = {("tree",): without_quick_settings(result.recipe.tree).as_dict()}
    show_advice("compact offer", Advice(offer, msg("Search for the better tree"), changes), notice)


def _say_once_that_nothing_is_stored() -> None:
    """Warn that a reload would lose the work on a visitor's own table. The next change ends the notice."""
    current = workspace()
    tab = visit()
    if autosave() or current.handover or current.sample:
        return
    tab.told_unstored_at = tab.told_unstored_at or current.state.history
    if tab.told_unstored_at is current.state.history:
        notice(
            msg(
                "Your work is not stored here, so a reload would lose it. To keep it, save the project "
                "under Export."
            )
        )


def _show_hand_edits(result: Run) -> None:
    """If the table was edited by hand, say so and offer to clear the edits."""
    if note := edits_note(result.recipe.read):
        with st.container(key="hand-edits", horizontal=True, vertical_alignment="center"):
            where_listed = msg("Data lists the cells under “Rows”.") if result.recipe.read.edits else None
            notice(sentences(note, where_listed))
            recipe_button(
                "clear edits", msg("Clear the edits"), partial(clearing_edits, result.recipe, result.sheet)
            )


def _show_hand_choices(result: Run) -> None:
    """If parts of the tree were chosen by hand, say so and offer to release them."""
    if note := about_hand_choices(result.recipe.tree, result.fit.lost_choices):
        with st.container(key="hand-choices", horizontal=True, vertical_alignment="center"):
            notice(note)
            about = msg("Let the algorithm choose the whole tree again.")
            recipe_button("release all", msg("Release all choices"), RELEASING_ALL.copy, help=about)


def _show_dropped_names(result: Run) -> None:
    if note := dropped_names_note(result.model):
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(note)
            about = msg("Until you do, a name comes back if its rule does.")
            forgetting = partial(forgetting_dropped_names, result.model)
            label = plural("Forget it", "Forget them", len(dropped_names(result.model)))
            recipe_button("forget names", label, forgetting, help=about)


def _show_waiting_files() -> None:
    """Mention a test table or recipe that is kept for the next table, and offer to discard it."""
    waiting = workspace().waiting
    setup = workspace().run.setup
    notes: dict[str, Message] = {}  # by the attribute of `waiting` that holds the file
    if waiting.test != setup.test and waiting.test:
        notes["test"] = msg("{file} waits to test the next table that you open.", file=waiting.test.name)
    if waiting.recipe != setup.recipe and waiting.recipe:
        notes["recipe"] = msg("A recipe waits for the next table that you open.")
    for kind, note in notes.items():
        with st.container(horizontal=True, vertical_alignment="center"):
            notice(note)
            action(f"discard {kind}", msg("Discard it"), partial(setattr, waiting, kind, None))


def _explain_a_new_regression() -> None:
    """If a new target has made the tree predict a number, say so. An upload has this among its guesses."""
    current = workspace()
    result = current.run
    has_other_target = current.previous and current.previous.model.target.name != result.recipe.target
    if has_other_target and result.recipe.is_regression and current.state.table.dismissed is None:
        for guess in guesses_of_regression(result.table, result.recipe):
            changes = with_task(result.recipe, result.table, "classification")
            show_advice("proposal", Advice(guess.message, guess.reversal, changes), notice)


def _say_if_nothing_is_found(result: Run) -> None:
    for message in nothing_found(result.model):
        notice(message)
    if advice := smaller_sizes_advice(result.fit):
        show_advice("smaller sizes", advice, notice)


def _say_if_everyone_is_flagged(result: Run) -> None:
    """If a rule clears nobody, say so, with what might help."""
    if (note := flags_everyone_note(result.model)) is None:
        return
    if result.fit.learner.algorithm.rule_learner:
        warning(sentences(note, msg("Ask for a lower share, or give it more rows or other columns.")))
        return
    advice = Advice(note, msg("Search with Compact"), choosing_algorithm(result.recipe.tree, "compact"))
    show_advice("search for a rule", advice)


def _offer_to_search_for_segments(result: Run) -> None:
    """If pruning has left no segments, offer the algorithm that looks for rates."""
    params = result.recipe.tree
    is_pruned_away = result.model.tree.n_leaves == 1 and result.fit.grown.tree.n_leaves > 1
    if purpose_of(result.recipe) == "segments" and result.fit.learner.prunes and is_pruned_away:
        message = msg("Pruning has removed every split. Compact also keeps those that change only a rate.")
        changes = choosing_algorithm(params, "compact") | RANKING
        show_advice("search for segments", Advice(message, msg("Search with Compact"), changes), notice)


def _show_filter(result: Run) -> None:
    """If a filter is on, say so on every page, and offer to remove it."""
    if note := filter_note(result.recipe):
        with st.container(key="filter-note", horizontal=True, vertical_alignment="center"):
            n_rows = result.table.n_rows
            count = msg(
                "That is {kept} of {rows}.", kept=n_rows - result.kept.filtered_out, rows=rows_phrase(n_rows)
            )
            caption(sentences(note, count))
            removal: Changes = {("rows", "keep"): None}
            recipe_button("remove filter", msg("Remove the filter"), removal.copy, type="tertiary")


def _say_if_test_is_hidden(result: Run) -> None:
    if result.is_test_hidden:
        with st.container(key="hidden-note", horizontal=True, vertical_alignment="center"):
            caption(TEST_IS_HIDDEN)
            reveal = partial(workspace().update_table_state, hides_test=False)
            action("show test", msg("Show them"), reveal, type="tertiary")


def presented_messages() -> None:
    """Show the few messages that an audience needs, to know which rows and whose tree they see."""
    result = workspace().run
    _show_filter(result)
    _show_hand_edits(result)
    _show_hand_choices(result)


def table_messages(page: str) -> None:
    """Show everything that stands between the scores and a page about the open table."""
    current = workspace()
    show_lesson(page)
    show_refused_upload()
    if current.asks_for_target:
        _ask_for_target()
    if is_header_in_question(current):
        choose_header_line("asked", current.run.sheet)
    show_guesses()
    _explain_a_new_regression()
    _say_if_nothing_is_found(current.run)
    _say_if_everyone_is_flagged(current.run)
    _offer_to_search_for_segments(current.run)
    _show_filter(current.run)
    _say_if_test_is_hidden(current.run)
    if not current.sample and is_quick(current.run.recipe.tree):
        _offer_the_compact_tree(current.run)
    _say_once_that_nothing_is_stored()
    _show_hand_edits(current.run)
    _show_hand_choices(current.run)
    _show_dropped_names(current.run)
    _show_waiting_files()
    if current.notices:
        notice(sentences(*current.notices))
    if current.run.label_advice:
        show_advice("label advice", current.run.label_advice)
    if current.opened:
        notice(msg("This page is about the table, and not the saved model {file}.", file=current.opened.name))


def model_messages(opened: OpenedModel) -> None:
    """Name a saved model's filter, and warn if the table that it is scored on has new labels."""
    if note := filter_note(opened.model.recipe):
        caption(note)
    if opened.scored and (advice := unseen_labels(opened.scored, opened.model.recipe)):
        warning(advice.message)
