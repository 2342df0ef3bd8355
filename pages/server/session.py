"""The visitor's workspace, and the training of its pending changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import cast

import streamlit as st

from gainly.core.host.garbage import give_back_freed_memory
from gainly.core.host.siblings import n_processes
from gainly.core.i18n.messages import Message, msg
from gainly.core.kernels.compile import on_compiling
from gainly.core.learners.warmup import COMPILING_NOTICE
from gainly.core.recipe.parameters import in_force
from gainly.core.server.autosave import Autosave
from gainly.core.server.memory import MemoryBudget
from gainly.core.server.secret import secret_in
from gainly.core.server.storage import Storage
from gainly.core.support.cache import StageCache
from gainly.core.support.progress import Notice, Progress, repeating_at_checkpoints
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.next_sizes import differ_only_in_size, fit_sizes, next_sizes
from gainly.core.workbench.saving.links import open_linked_steps, workspace_for_link
from gainly.core.workbench.workspace import Workspace
from gainly.pages.controls.text import escaped, showing_errors
from gainly.pages.server.kernels import is_search_compiling
from gainly.pages.server.queues import WORK_QUEUE
from gainly.pages.server.streamlit_internals.scripts import connection_check
from gainly.pages.server.visit import visit
from gainly.pages.server.workers import NEXT_SIZES_WORKER

# Visitors share finished work. Its keys are digests of content, so one finds only what one could compute.
_CACHE = StageCache(128_000_000 // n_processes())
_LIGHT_UPLOAD_BYTES = 10_000_000  # Reading more than this counts as heavy work from the start.
_QUIET_SECONDS = 0.5  # Work that is done sooner shows no progress bar.
_SECONDS_BETWEEN_REPORTS = 0.1


@contextmanager
def showing_progress(quiet_seconds: float = _QUIET_SECONDS, is_heavy: bool = False) -> Iterator[Progress]:
    """Yield a callback for reports of progress, which shows a bar once `quiet_seconds` have passed.

    The work takes turns in the queue that all visitors share. Each report that is shown also lets Streamlit
    stop this run in favour of a newer one.
    """
    placeholder = st.empty()
    next_report_due = time.monotonic() + quiet_seconds
    notices: list[Message] = []

    def show(share_done: float, doing: Message) -> None:
        placeholder.progress(min(max(float(share_done), 0.0), 1.0), escaped(doing))

    def progress(share_done: float, doing: Message) -> None:
        nonlocal next_report_due
        if isinstance(doing, Notice):
            notices.append(doing)
        elif time.monotonic() >= next_report_due:
            text = msg("{doing}. {notice}", doing=doing, notice=notices[-1]) if notices else doing
            show(share_done, text)
            next_report_due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    try:
        with (
            on_compiling(lambda: show(0.0, COMPILING_NOTICE)),
            WORK_QUEUE.taking_turns(progress, is_heavy) as in_turn,
            repeating_at_checkpoints(in_turn) as listener,
        ):
            yield listener
    finally:
        placeholder.empty()


def workspace() -> Workspace:
    """Give this tab's workspace. It exists once `apply_pending` has run, at the start of the first page."""
    return cast(Workspace, st.session_state["workspace"])


def with_latest_recipe(editor: ColumnEditor) -> ColumnEditor:
    """Copy a column's editor with the latest recipe, which a callback needs: it may have changed since."""
    return replace(editor, recipe=workspace().recipe)


@cache
def memory_budget() -> MemoryBudget:
    return MemoryBudget.of_the_host()


@cache
def _storage() -> Storage | None:
    return Storage.of_the_host()


def autosave() -> Autosave | None:
    """Give this session's autosave, or None if the host stores nothing or the browser keeps no cookie."""
    if "autosave" not in st.session_state:
        secret = secret_in(st.context.cookies)
        st.session_state["autosave"] = None
        with showing_errors():
            if secret and (storage := _storage()):
                st.session_state["autosave"] = Autosave(storage.of_visitor(secret))
    return cast(Autosave | None, st.session_state["autosave"])


def start_afresh(notice: Message) -> None:
    """Replace the workspace with a new one, and show `notice` above the next page."""
    st.session_state["workspace"] = Workspace(_CACHE)
    workspace().notices = [notice]
    for name in ("autosave", "practice", "lesson draft"):
        st.session_state.pop(name, None)
    visit().has_model = False


def _workspace_from_address(progress: Progress) -> Workspace:
    """Open a new tab's workspace: the stored work that its address names, or else what its link holds."""
    parameters = st.query_params.to_dict()
    stored = autosave()
    is_class_link = bool(parameters.keys() & {"join", "view"})
    key = stored.key_for_address(parameters) if stored and not is_class_link else None
    is_stored_upload = key and "sample" not in parameters  # A link cannot hold its table.
    opened = workspace_for_link(_CACHE, {} if is_stored_upload else parameters, progress)
    if stored and key:
        stored.restore_on_arrival(opened, key)
        if "sample" in parameters:  # Stored work holds no lesson.
            open_linked_steps(opened, parameters)
    return opened


def save() -> None:
    """Store the workspace on the server, if this visitor's work is stored at all."""
    if stored := autosave():
        stored.save(workspace())


def apply_pending() -> None:
    """Bring the workspace up to date: open it in a new tab, train its pending changes, and store it."""
    if "workspace" not in st.session_state:
        with showing_progress() as progress:
            st.session_state["workspace"] = _workspace_from_address(progress)
    current = workspace()
    current.is_search_compiling = is_search_compiling
    has_work = current.is_released or not current.is_settled
    if has_work:
        is_large_upload = current.bytes_to_read > _LIGHT_UPLOAD_BYTES
        trained_recipe = current.state.history.current.setup.recipe
        if current.is_reading or not differ_only_in_size(current.recipe, trained_recipe):
            current.pages.results.next_sizes.drop()
        if is_large_upload:
            current.pages.results.yardsticks.drop()
        with showing_progress(is_heavy=is_large_upload) as progress:
            if is_large_upload:
                give_back_freed_memory()
            current.apply_pending(progress)
            current.ensure_run(progress)
    save()
    current.set_files_aside()
    with showing_errors():
        memory_budget().visit(current, has_work)


def precompute_next_sizes() -> None:
    """Have the compact trees of the next sizes found in the background, while this one is on screen."""
    current = workspace()
    earlier_size = in_force(current.previous.setup.recipe.tree).max_leaves if current.previous else None
    result = current.run
    sizes = next_sizes(result, earlier_size)
    if sizes and not is_search_compiling():
        work = partial(fit_sizes, result, sizes, current.cache)
        current.pages.results.next_sizes.ask(result.setup, NEXT_SIZES_WORKER, work, connection_check())
