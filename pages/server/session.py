"""The visitor's workspace, and the training of its pending changes."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import cast

import streamlit as st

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
from gainly.core.support.progress import Notice, Progress, repeating
from gainly.core.workbench.edits.column import ColumnEditor
from gainly.core.workbench.next_sizes import differ_only_in_size, fit_sizes, next_sizes
from gainly.core.workbench.saving.links import at_the_step, follow
from gainly.core.workbench.workspace import Workspace
from gainly.pages.controls.text import escaped, reporting
from gainly.pages.server.kernels import is_search_compiling
from gainly.pages.server.queues import WORK_QUEUE
from gainly.pages.server.streamlit_internals.scripts import presence
from gainly.pages.server.visit import visit
from gainly.pages.server.workers import GUESSING_WORKER

# Visitors share finished work. Its keys are digests of content, so one finds only what one could compute.
_CACHE = StageCache(128_000_000 // n_processes())
_LIGHT_UPLOAD_BYTES = 10_000_000
_QUIET_SECONDS = 0.5
_SECONDS_BETWEEN_REPORTS = 0.1


@contextmanager
def showing_progress(quiet_seconds: float = _QUIET_SECONDS, is_heavy: bool = False) -> Iterator[Progress]:
    """Each report also lets Streamlit stop this run in favour of a newer one."""
    place = st.empty()
    due = time.monotonic() + quiet_seconds
    notices: list[Message] = []

    def show(share_done: float, doing: Message) -> None:
        place.progress(min(max(float(share_done), 0.0), 1.0), escaped(doing))

    def progress(share_done: float, doing: Message) -> None:
        nonlocal due
        if isinstance(doing, Notice):
            notices.append(doing)
        elif time.monotonic() >= due:
            show(share_done, msg("{doing}. {notice}", doing=doing, notice=notices[-1]) if notices else doing)
            due = time.monotonic() + _SECONDS_BETWEEN_REPORTS

    try:
        with (
            on_compiling(lambda: show(0.0, COMPILING_NOTICE)),
            WORK_QUEUE.taking_turns(progress, is_heavy) as in_turn,
            repeating(in_turn) as listener,
        ):
            yield listener
    finally:
        place.empty()


def workspace() -> Workspace:
    return cast(Workspace, st.session_state["workspace"])


def latest(editor: ColumnEditor) -> ColumnEditor:
    """The editor with the changes that have come in since it was drawn, for use in a callback."""
    return replace(editor, recipe=workspace().recipe)


@cache
def memory_budget() -> MemoryBudget:
    return MemoryBudget.of_the_host()


@cache
def _storage() -> Storage | None:
    return Storage.of_the_host()


def autosave() -> Autosave | None:
    """This session's autosave, or None if the host stores nothing or the browser keeps no cookie."""
    if "autosave" not in st.session_state:
        st.session_state["autosave"], secret = None, secret_in(st.context.cookies)
        with reporting():
            if secret and (storage := _storage()):
                st.session_state["autosave"] = Autosave(storage.of_visitor(secret))
    return cast(Autosave | None, st.session_state["autosave"])


def start_afresh(notice: Message) -> None:
    st.session_state["workspace"] = Workspace(_CACHE)
    workspace().notices = [notice]
    for name in ("autosave", "practice"):
        st.session_state.pop(name, None)
    visit().has_model = False


def _arrival(progress: Progress) -> Workspace:
    """The stored work that the address stands for, or else what its link holds."""
    parameters = st.query_params.to_dict()
    stored = autosave()
    key = stored.key_for(parameters) if stored and "join" not in parameters else None
    opened = follow(_CACHE, {} if key and "sample" not in parameters else parameters, progress)
    if stored and key:
        stored.arrive(opened, key)
        if "sample" in parameters:  # Stored work holds no lesson.
            at_the_step(opened, parameters)
    return opened


def save() -> None:
    if stored := autosave():
        stored.save(workspace())


def apply_pending() -> None:
    if "workspace" not in st.session_state:
        with showing_progress() as progress:
            st.session_state["workspace"] = _arrival(progress)
    current = workspace()
    current.is_search_compiling = is_search_compiling
    if has_work := current.is_released or not current.is_settled:
        if current.is_reading or not differ_only_in_size(
            current.recipe, current.state.history.current.setup.recipe
        ):
            current.pages.results.next_sizes.drop()
        with showing_progress(is_heavy=current.bytes_to_read > _LIGHT_UPLOAD_BYTES) as progress:
            current.restored(progress)
            current.apply_pending(progress)
    with reporting():
        memory_budget().visit(current, has_work)
    save()


def look_ahead() -> None:
    """Have the trees of the next sizes found while the visitor looks at this one."""
    current = workspace()
    earlier = in_force(current.previous.setup.recipe.tree).max_leaves if current.previous else None
    if (sizes := next_sizes(result := current.run, earlier)) and not is_search_compiling():
        work = partial(fit_sizes, result, sizes, current.cache)
        current.pages.results.next_sizes.ask(result.setup, GUESSING_WORKER, work, presence())
