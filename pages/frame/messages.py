"""The questions, offers and notices that stand above a page."""

from functools import partial

import streamlit as st

from gainly.core.evaluation.run import Run
from gainly.core.evaluation.unseen import unseen_labels
from gainly.core.i18n.messages import msg, sentences
from gainly.core.preparing.checks.advice import Advice, Harm
from gainly.core.recipe.hand_choices import RELEASING_ALL, about_hand_choices
from gainly.core.workbench.edits.cells import clearing_edits, edits_note
from gainly.core.workbench.edits.table import offer_of_classes
from gainly.core.workbench.opening.proposals import why_it_ranks
from gainly.core.workbench.opening.quick_tree import compact_changes, is_quick
from gainly.core.workbench.shown_tree import OpenedModel
from gainly.pages.controls.text import notice, say, warning
from gainly.pages.controls.widgets import action, changing
from gainly.pages.frame.header import choose_target
from gainly.pages.frame.lesson import show_lesson
from gainly.pages.frame.notes import show_advice
from gainly.pages.server.kernels import is_search_compiling, rerun_when_the_search_is_ready
from gainly.pages.server.session import autosave, workspace
from gainly.pages.server.visit import visit
from gainly.pages.views.reading import show_refused_upload


def _ask_for_target() -> None:
    current = workspace()
    with st.container(key="question", border=True, horizontal=True, vertical_alignment="center"):
        question = msg("Which column should the tree predict?")
        with st.container(key="first-question", width="content"):
            say(question)
        choose_target("first target", question, label_visibility="collapsed", width=220)
        action("keep target", msg("That one is right"), lambda: setattr(current, "asks_for_target", False))


def _offer_the_compact_tree(result: Run) -> None:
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
    changes = compact_changes(result.table, result.recipe)
    show_advice("compact offer", Advice(offer, msg("Search for the better tree"), changes), notice)


def _say_once_that_nothing_is_stored() -> None:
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


def _hand_edits(result: Run) -> None:
    if note := edits_note(result.recipe.read):
        with st.container(key="hand-edits", horizontal=True, vertical_alignment="center"):
            notice(
                sentences(
                    note, msg("Data lists the cells under “Rows”.") if result.recipe.read.edits else None
                )
            )
            changing(
                "clear edits", msg("Clear the edits"), partial(clearing_edits, result.recipe, result.sheet)
            )


def _hand_choices(result: Run) -> None:
    if note := about_hand_choices(result.recipe.tree, result.fit.lost_choices):
        with st.container(key="hand-choices", horizontal=True, vertical_alignment="center"):
            notice(note)
            about = msg("Let the algorithm choose the whole tree again.")
            changing("release all", msg("Release all choices"), RELEASING_ALL.copy, help=about)


def _waiting_files() -> None:
    waiting = workspace().waiting
    setup = workspace().run.setup
    notes = {
        "test": waiting.test != setup.test
        and waiting.test
        and msg("{file} waits to test the next table that you open.", file=waiting.test.name),
        "recipe": waiting.recipe != setup.recipe
        and waiting.recipe
        and msg("A recipe waits for the next table that you open."),
    }
    for kind, note in notes.items():
        if note:
            with st.container(horizontal=True, vertical_alignment="center"):
                notice(note)
                action(f"discard {kind}", msg("Discard it"), partial(setattr, waiting, kind, None))


def table_messages(is_home: bool) -> None:
    current = workspace()
    show_lesson()
    show_refused_upload()
    if current.asks_for_target:
        _ask_for_target()
    is_new = current.asks_for_target or (
        current.previous and current.previous.model.target.name != current.run.recipe.target
    )
    if is_new and (offer := offer_of_classes(current.run.recipe, current.run.table)):
        show_advice("proposal", offer, notice)
    if is_new and (reason := why_it_ranks(current.run)):
        notice(reason)
    if not current.sample and is_quick(current.run.recipe.tree):
        _offer_the_compact_tree(current.run)
    _say_once_that_nothing_is_stored()
    _hand_edits(current.run)
    _hand_choices(current.run)
    _waiting_files()
    if current.notices:
        notice(sentences(*current.notices))
    if current.asks_for_target and is_home:
        for message in current.run.sheet.warnings:
            warning(message)
        urgent = [item for item in current.run.advice if item.alternative or item.harm == Harm.FLATTERS]
        for number, advice in enumerate(urgent):
            show_advice(f"first choice {number}", advice)
    if current.run.label_advice:
        show_advice("label advice", current.run.label_advice)
    if current.opened:
        notice(msg("This page is about the table, and not the saved model {file}.", file=current.opened.name))


def model_messages(opened: OpenedModel) -> None:
    if opened.scored and (advice := unseen_labels(opened.scored, opened.model.recipe)):
        warning(advice.message)
